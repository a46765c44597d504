"""Limits that are shares of events, for which exact binomial bounds hold."""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.events import Events
from rocfold.goals.limits import Limit
from rocfold.inference.rates import effective_size, upper_bound


@dataclass(frozen=True, eq=False)
class Share:
    """A limit as: of the events in the cells `among`, at most `ceiling` are in the cells `bad`."""

    limit: Limit
    bad: Mask
    among: Mask
    ceiling: float

    @staticmethod
    def of(limit: Limit, events: Events) -> "Share | None":
        cells = limit.functional.bind(events.axes).share_cells()
        if cells is None:
            return None
        counted, among = cells
        if limit.functional.direction == "min":
            return Share(limit, counted, among, limit.worst)
        return Share(limit, among & ~counted, among, 1 - limit.worst)

    @property
    def whole_classes(self) -> bool:
        return bool((self.among == self.among[:, :1]).all())

    def at_most(self, ceiling: float) -> Limit:
        minimised = self.limit.functional.direction == "min"
        return replace(self.limit, worst=ceiling if minimised else 1 - ceiling)

    def seen(self, events: Events, decided: Ints) -> tuple[float, float]:
        """The share of bad events, and how many independent events it rests on."""
        rows = self.among[events.codes, decided]
        if not rows.any():
            return 0.0, 0.0
        bad = self.bad[events.codes, decided][rows]
        return float(np.average(bad, weights=events.weights_or_ones[rows])), effective_size(
            events, rows
        )

    def is_shown(self, events: Events, decided: Ints, risk: float) -> bool:
        return bool(upper_bound(*self.seen(events, decided), risk) <= self.ceiling)

    def interval(self, events: Events, decided: Ints, widening: float) -> tuple[float, float]:
        """The 95% interval of the limit's own functional."""
        rate, size = self.seen(events, decided)
        rate = rate if self.limit.functional.direction == "min" else 1 - rate
        below, above = upper_bound(np.array([1 - rate, rate]), size / widening**2, 0.025).tolist()
        return 1 - below, above

    def size(self, events: Events) -> float:
        return effective_size(events, np.asarray(self.among.any(axis=1))[events.codes])

    def showable(self, events: Events, risk: float) -> float:
        """The highest rate seen that still shows the limit to hold; below 0 if none does."""
        size = self.size(events)
        if upper_bound(0.0, size, risk) > self.ceiling:
            return -1.0
        low, high = 0.0, self.ceiling
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (
                (middle, high) if upper_bound(middle, size, risk) <= self.ceiling else (low, middle)
            )
        return low
