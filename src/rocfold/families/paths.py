"""The best place to stop along a path on which events change their decisions one by one."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.objective import Objective
from rocfold.core.work import checkpoint

# Every stop is judged up to this many confusion cells in all; beyond it, the search zooms in.
_CELLS_AT_ONCE = 1 << 18
_FEWEST_STOPS = 16
_MOST_CALLS = 256


@dataclass(frozen=True, eq=False)
class Path:
    """In order, each event leaves one cell of the flattened confusion and enters another.

    `stops` are the numbers of moved events at which a policy exists. `fixed` counts the events
    that are not on the path.
    """

    fixed: Floats
    leaving: Ints
    entering: Ints
    weights: Floats
    stops: Ints

    def counts_at(self, stops: Ints) -> Floats:
        """Sums of weights only: subtracting would leave dust in cells that should be empty."""
        size = self.fixed.size
        lengths = np.diff(stops, prepend=0, append=len(self.weights))
        segment = np.repeat(np.arange(len(stops) + 1) * size, lengths)
        entered, left = (
            np.bincount(segment + cells, self.weights, (len(stops) + 1) * size).reshape(-1, size)
            for cells in (self.entering, self.leaving)
        )
        counts = np.cumsum(entered[:-1], axis=0) + np.cumsum(left[:0:-1], axis=0)[::-1]
        return np.asarray(self.fixed + counts.reshape(-1, *self.fixed.shape))

    def best_stop(self, objective: Objective) -> tuple[int, float]:
        """The index in `stops` of the least merit, and that merit."""
        at_once = max(_FEWEST_STOPS, _CELLS_AT_ONCE // self.fixed.size)
        if not objective.vectorised:
            at_once = min(at_once, _MOST_CALLS)
        low, high, best, least = 0, len(self.stops) - 1, 0, np.inf
        while True:
            checkpoint()
            tried = np.linspace(low, high, min(at_once, high - low + 1)).round().astype(np.intp)
            merits = objective.merits(self.counts_at(self.stops[tried]))
            winner = int(merits.argmin())
            if merits[winner] < least:
                best, least = int(tried[winner]), float(merits[winner])
            if len(tried) == high - low + 1:
                return best, least
            low, high = tried[max(winner - 1, 0)], tried[min(winner + 1, len(tried) - 1)]
            at_once = min(at_once, _MOST_CALLS)
