"""Limits that are shares of events, for which exact binomial bounds hold."""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.events import Events
from rocfold.goals.limits import Limit
from rocfold.inference.rates import effective_size, upper_bound

# The chance beyond each end of a 95% interval.
_TAIL = 0.025
_BISECTIONS = 50


@dataclass(frozen=True, eq=False)
class ShareLimit:
    """A limit, restated as a ceiling on a share of events.

    Of the events in the confusion's cells `among`, at most `ceiling` may be in the cells `bad`.
    """

    limit: Limit
    bad: Mask
    among: Mask
    ceiling: float

    @staticmethod
    def of(limit: Limit, events: Events) -> "ShareLimit | None":
        """Return the limit as a share, or None if its functional is no plain share of events."""
        cells = limit.functional.bind(events.axes).share_cells()
        if cells is None:
            return None
        counted, among = cells
        if limit.functional.direction == "min":
            return ShareLimit(limit, bad=counted, among=among, ceiling=limit.worst)
        return ShareLimit(limit, bad=among & ~counted, among=among, ceiling=1 - limit.worst)

    @property
    def covered_classes(self) -> Mask:
        """Which true classes have events that may count."""
        return np.asarray(self.among.any(axis=1))

    @property
    def is_rate_of_one_class(self) -> bool:
        """Whether the share is among all of one class's events, whatever is decided for them."""
        ignores_decisions = (self.among == self.among[:, :1]).all()
        return bool(ignores_decisions and self.covered_classes.sum() == 1)

    @property
    def _is_minimised(self) -> bool:
        return self.limit.functional.direction == "min"

    def at_most(self, ceiling: float) -> Limit:
        """Return the same limit with another ceiling on the share of bad events."""
        return replace(self.limit, worst=ceiling if self._is_minimised else 1 - ceiling)

    def observed(self, events: Events, decided: Ints) -> tuple[float, float]:
        """Return the share of bad events, and how many independent events it rests on."""
        is_among = self.among[events.codes, decided]
        if not is_among.any():
            return 0.0, 0.0
        is_bad = self.bad[events.codes, decided][is_among]
        rate = float(np.average(is_bad, weights=events.weights_or_ones[is_among]))
        return rate, effective_size(events, is_among)

    def is_shown(self, events: Events, decided: Ints, risk: float) -> bool:
        """Return whether these decisions show the limit to hold, with this risk of being wrong."""
        rate, size = self.observed(events, decided)
        return bool(upper_bound(rate, size, risk) <= self.ceiling)

    def interval(self, events: Events, decided: Ints, widening: float) -> tuple[float, float]:
        """Return the 95% interval of the limit's own functional, about `widening` times as wide."""
        bad_rate, size = self.observed(events, decided)
        value = bad_rate if self._is_minimised else 1 - bad_rate
        bounds = upper_bound(np.array([1 - value, value]), size / widening**2, _TAIL)
        complement_high, high = bounds.tolist()
        return 1 - complement_high, high

    def size(self, events: Events) -> float:
        """Return how many independent events the covered classes are worth."""
        return effective_size(events, self.covered_classes[events.codes])

    def highest_showable_rate(self, events: Events, risk: float) -> float:
        """Return the highest observed rate that shows the limit to hold, or −1 if none does."""
        size = self.size(events)
        if upper_bound(0.0, size, risk) > self.ceiling:
            return -1.0
        low = 0.0
        high = self.ceiling
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            if upper_bound(middle, size, risk) <= self.ceiling:
                low = middle
            else:
                high = middle
        return low
