"""The best place to stop along a path on which events change their decisions one by one."""

from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.functionals.margins import MarginMeasure, Margins
from rocfold.goals.objective import Objective
from rocfold.runtime.threads import checkpoint

# Every stop is judged up to this many confusion cells in all; beyond it, the search zooms in.
_CELLS_AT_ONCE = 1 << 18
_FEWEST_STOPS = 16
_MOST_CALLS = 256


@dataclass(frozen=True, eq=False)
class MoveSequence:
    """In order, each event leaves one cell of the flattened confusion and enters another.

    `stops` are the numbers of moved events at which a policy exists. The events that are not on
    the path stay in the cells `still`.
    """

    leaving: Ints
    entering: Ints
    weights: Floats
    stops: Ints
    still: Ints
    still_weights: Floats

    def best_stop(self, objective: Objective) -> tuple[int, float]:
        """The index in `stops` of the least merit, and that merit."""
        if isinstance(objective.measure, MarginMeasure) and not objective.limits:
            return self._best_by_margins(objective.measure, objective.totals)
        shape, size = objective.axes.shape, objective.axes.wrong.size
        fixed = np.bincount(self.still, self.still_weights, size)
        at_once = max(_FEWEST_STOPS, _CELLS_AT_ONCE // size)
        if not objective.vectorised:
            at_once = min(at_once, _MOST_CALLS)
        low, high, best, least = 0, len(self.stops) - 1, 0, np.inf
        while True:
            checkpoint()
            tried = np.linspace(low, high, min(at_once, high - low + 1)).round().astype(np.intp)
            counts = fixed + self._counts_at(self.stops[tried], size)
            merits = objective.merits(counts.reshape(-1, *shape))
            winner = int(merits.argmin())
            if merits[winner] < least:
                best, least = int(tried[winner]), float(merits[winner])
            if len(tried) == high - low + 1:
                return best, least
            low, high = tried[max(winner - 1, 0)], tried[min(winner + 1, len(tried) - 1)]
            at_once = min(at_once, _MOST_CALLS)

    def _counts_at(self, stops: Ints, size: int) -> Floats:
        """Sums of weights only: subtracting would leave dust in cells that should be empty."""
        lengths = np.diff(stops, prepend=0, append=len(self.weights))
        segment = np.repeat(np.arange(len(stops) + 1) * size, lengths)
        entered, left = (
            np.bincount(segment + cells, self.weights, (len(stops) + 1) * size).reshape(-1, size)
            for cells in (self.entering, self.leaving)
        )
        counts = np.cumsum(entered[:-1], axis=0) + np.cumsum(left[:0:-1], axis=0)[::-1]
        return np.asarray(counts, dtype=np.float64)

    def _best_by_margins(self, measure: MarginMeasure, totals: Floats) -> tuple[int, float]:
        checkpoint()
        width, functional = len(measure.axes.decisions), measure.functional
        cells = np.concatenate([self.leaving, self.still], dtype=np.int64)
        truth = cells // width
        decided = cells - truth * width
        scale = measure.mass_per_count(totals)
        masses = (
            np.concatenate([self.weights, self.still_weights]) * (scale / (scale @ totals))[truth]
        )
        right, entering = measure.axes.right[truth], self.entering.astype(np.int64) % width
        start = measure.margins_of_events(right, decided, masses)
        stop = kernels.margins.best_stop(
            getattr(kernels.margins, functional._path_kind), float(functional._power),
            start.hits.copy(), start.made.copy(), start.due,
            right, decided, entering, masses, self.stops,
        )  # fmt: skip
        moved = slice(self.stops[stop])
        lost, won = (
            measure.margins_of_events(right[moved], own[moved], masses[moved])
            for own in (decided, entering)
        )
        hits, made = start.hits - lost.hits + won.hits, start.made - lost.made + won.made
        # Subtraction leaves dust where a margin should be empty.
        dust = masses.min() / 2
        end = Margins(hits * (hits > dust), made * (made > dust), start.due)
        return stop, measure.sign * float(functional._formula(end))
