"""The best place to stop along a sequence of moves."""

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.core.moves import MoveSequence
from rocfold.goals.objective import Objective
from rocfold.runtime.threads import checkpoint

# Every stop is judged up to this many confusion cells in all; beyond it, the search zooms in.
_CELLS_AT_ONCE = 1 << 18
_FEWEST_STOPS = 16
_MOST_CALLS = 256


def best_stop(moves: MoveSequence, objective: Objective) -> tuple[int, float]:
    """Return the index in `moves.stops` of the least merit, and that merit."""
    if not objective.limits:
        shortcut = objective.measure.best_stop(moves, objective.totals)
        if shortcut is not None:
            return shortcut
    cells = objective.axes.wrong.size
    still = np.bincount(moves.still, moves.still_weights, cells)
    at_once = max(_FEWEST_STOPS, _CELLS_AT_ONCE // cells)
    if not objective.vectorised:
        at_once = min(at_once, _MOST_CALLS)
    low = 0
    high = len(moves.stops) - 1
    best = 0
    least = np.inf
    while True:
        checkpoint()
        span = high - low + 1
        tried = np.linspace(low, high, min(at_once, span)).round().astype(np.intp)
        counts = still + _counts_at(moves, moves.stops[tried], cells)
        merits = objective.merits(counts.reshape(-1, *objective.axes.shape))
        winner = int(merits.argmin())
        if merits[winner] < least:
            best = int(tried[winner])
            least = float(merits[winner])
        if len(tried) == span:
            return best, least
        low = tried[max(winner - 1, 0)]
        high = tried[min(winner + 1, len(tried) - 1)]
        at_once = min(at_once, _MOST_CALLS)


def _counts_at(moves: MoveSequence, stops: Ints, cells: int) -> Floats:
    """Return the flattened confusion of the moving events at each stop.

    Weights are only ever added: subtracting would leave rounding error in empty cells.
    """
    lengths = np.diff(stops, prepend=0, append=len(moves.weights))
    segments = len(stops) + 1
    segment_starts = np.repeat(np.arange(segments) * cells, lengths)

    def by_segment(places: Ints) -> Cells:
        weights = np.bincount(segment_starts + places, moves.weights, segments * cells)
        return weights.reshape(-1, cells)

    moved = np.cumsum(by_segment(moves.entering)[:-1], axis=0)
    unmoved = np.cumsum(by_segment(moves.leaving)[:0:-1], axis=0)[::-1]
    return np.asarray(moved + unmoved, dtype=np.float64)
