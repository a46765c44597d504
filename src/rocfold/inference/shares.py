"""Limits that are shares of events, for which exact binomial bounds hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.goals.limits import Limit
from rocfold.inference.rates import Tally, upper_bound
from rocfold.inference.sizes import effective_size, heavy_weight
from rocfold.policies.dial import Mistake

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

    def as_mistake(self, axes: Axes) -> Mistake:
        """Return what the limit is on, if it `is_rate_of_one_class`."""
        code = int(self.covered_classes.argmax())
        return Mistake(truth=axes.labels[code], right=int(axes.right[code]), wrong=self.bad[code])

    def at_most(self, ceiling: float) -> Limit:
        """Return the same limit with another ceiling on the share of bad events."""
        return replace(self.limit, worst=self._as_worst(ceiling), worst_in_each=())

    def at_most_in_parts(self, ceilings: Floats) -> Limit:
        """Return the same limit with another ceiling for each of its `parts`."""
        limit = self.at_most(float(ceilings.max()))
        if not limit.in_each:
            return limit
        return replace(limit, worst_in_each=tuple(map(self._as_worst, ceilings.tolist())))

    def _as_worst(self, ceiling: float) -> float:
        return ceiling if self._is_minimised else 1 - ceiling

    def parts(self, events: Events) -> Sequence[tuple[Ints | slice, Events]]:
        """Return the rows and events in each of which it must hold: each condition's, or all."""
        if not self.limit.in_each or events.conditions is None:
            return [(slice(None), events)]
        return events.by_condition

    def is_shown(self, events: Events, decided: Ints, risk: float) -> bool:
        """Return whether these decisions show the limit to hold, with this risk of being wrong."""
        is_among = self.among[events.codes, decided]
        return self.is_shown_by(events, is_among, self.bad[events.codes, decided], risk)

    def is_shown_by(self, events: Events, is_among: Mask, is_bad: Mask, risk: float) -> bool:
        """Return whether the bad events are few enough, among those that count, to show the limit.

        With groups, what is shown is the mean of the groups' own shares. The share of all events
        must pass too, but cannot be promised: a group far longer than any here could upset it.

        A limit in each condition must pass in each, at the whole risk: a policy that breaks it
        anywhere is passed only if the test of that one condition errs.
        """
        return all(
            self._is_shown_in(part, is_among[rows], is_bad[rows], risk)
            for rows, part in self.parts(events)
        )

    def _is_shown_in(self, events: Events, is_among: Mask, is_bad: Mask, risk: float) -> bool:
        if not is_among.any():
            return False
        if Tally.of(events, is_among, is_bad).upper_bound(risk) > self.ceiling:
            return False
        if events.groups is None:
            return True
        groups = events.groups[is_among]
        weights = events.weights_or_ones[is_among]
        totals = np.bincount(groups, weights)
        shares = np.bincount(groups, weights * is_bad[is_among])[totals > 0] / totals[totals > 0]
        return bool(upper_bound(float(shares.mean()), len(shares), risk) <= self.ceiling)

    def interval(self, events: Events, decided: Ints, widening: float) -> tuple[float, float]:
        """Return the 95% interval of the limit's own functional, about `widening` times as wide."""
        cells = (events.codes, decided)
        tally = Tally.of(events, self.among[cells], self.bad[cells]).widened(widening)
        low = float(tally.lower_bound(_TAIL))
        high = float(tally.upper_bound(_TAIL))
        return (low, high) if self._is_minimised else (1 - high, 1 - low)

    def size(self, events: Events) -> float:
        """Return how many independent events the covered classes are worth."""
        return effective_size(events, self.covered_classes[events.codes])

    def size_for_a_guarantee(self, events: Events) -> float:
        """Return the same in the smallest part, if an unseen error may be on a heavy event."""
        return min(self._size_with_heavy_errors(part) for _, part in self.parts(events))

    def _size_with_heavy_errors(self, events: Events) -> float:
        rows = self.covered_classes[events.codes]
        if events.weights is None or not rows.any():
            return self.size(events)
        return min(self.size(events), events.weights[rows].sum() / heavy_weight(events, rows))

    def highest_showable_rate(self, events: Events, risk: float) -> float:
        """Return the highest observed rate that shows the limit to hold, or −1 if none does."""
        size = self.size_for_a_guarantee(events)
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


def limits_as_shares(goal: Goal, events: Events) -> list[ShareLimit]:
    """Return each limit of a guarantee as a share of events, or raise if one is not."""
    shares = []
    for limit in goal.limits:
        share = ShareLimit.of(limit, events)
        if share is None or share.ceiling <= 0:
            raise InputError(
                f"`guarantee=` cannot cover the limit on {limit.functional.name}. It covers shares "
                "of events that allow some errors: any rate of one class, and, without `priors=`, "
                "pooled rates and the likes of ppv."
            )
        shares.append(share)
    return shares
