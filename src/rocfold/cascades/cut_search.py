"""The exact search for two cuts on one score and a threshold on another.

For one threshold, the best pair of cuts takes one pass over the events. The same pass bounds a
whole range of thresholds, so most of them are ruled out together: branch and bound.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats
from rocfold.goals.ties import improves
from rocfold.ordering.lines import Line
from rocfold.runtime.threads import checkpoint

# The budget is spent to within this share, so that rounding cannot break it.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Cuts:
    """A cascade, by the number of levels under each cut, and its total loss with the prices."""

    loss: float
    low: int
    high: int
    between: int


class Pair:
    """Two systems in one order of asking.

    `losses` has each event's loss as a negative and as a positive, and `shares` its share of a
    mean. Asking the first system adds `first_loss` to the total, and asking the second about all
    the events would add `second_loss`. At most the share `allowance` of them may ask it.
    """

    def __init__(
        self,
        lines: tuple[Line, Line],
        losses: Floats,
        shares: Floats,
        *,
        first_loss: float,
        second_loss: float,
        allowance: float,
    ) -> None:
        first, second = lines
        self.thresholds = len(second.levels) + 1
        self._edges = first.edges.astype(np.int64)
        self._second_ranks = second.ranks[first.order]
        losses = losses[first.order]
        shares = shares[first.order]
        self._losses = losses + second_loss * shares[:, None]
        as_negatives = np.r_[0, np.cumsum(losses[:, 0])][self._edges]
        as_positives = np.r_[np.cumsum(losses[::-1, 1])[::-1], 0][self._edges]
        self._outside = np.column_stack([as_negatives + first_loss, as_positives])
        under = np.r_[0, np.cumsum(shares)][self._edges]
        self._earliest = np.searchsorted(under, under - allowance * (1 + _ROUNDING))
        self._entering = np.empty(len(self._edges))
        self._queue = np.empty(len(self._edges), np.int64)

    def best_within(self, lowest: int, highest: int) -> Cuts:
        """Return the best cuts for one threshold, or a bound on the loss for a range of them."""
        loss, low, high = kernels.bands.best_band(
            self._edges,
            self._losses,
            self._second_ranks,
            lowest,
            highest,
            self._outside,
            self._earliest,
            self._entering,
            self._queue,
        )
        return Cuts(float(loss), int(low), int(high), lowest)


def best_cuts(pairs: Sequence[Pair], most_passes: int) -> tuple[int, Cuts, float]:
    """Return the index of the best pair, its cuts, and a loss that no cascade goes below.

    The two losses are equal unless the search needs more than `most_passes` over the events.
    """
    ranges: list[tuple[float, int, int, int]] = []
    best_index = 0
    best = Cuts(np.inf, 0, 0, 0)
    passes = 0

    def split(index: int, lowest: int, highest: int) -> None:
        """Try the middle threshold of a range, and bound those on each side of it."""
        nonlocal best, best_index, passes
        middle = (lowest + highest) // 2
        cuts = pairs[index].best_within(middle, middle)
        passes += 1
        if improves(cuts.loss, on=best.loss):
            best = cuts
            best_index = index
        for start, end in ((lowest, middle - 1), (middle + 1, highest)):
            if start <= end:
                bound = pairs[index].best_within(start, end).loss
                heapq.heappush(ranges, (bound, index, start, end))
                passes += 1

    for index, pair in enumerate(pairs):
        split(index, 0, pair.thresholds - 1)
    while ranges and improves(ranges[0][0], on=best.loss):
        if passes >= most_passes:
            return best_index, best, ranges[0][0]
        checkpoint()
        split(*heapq.heappop(ranges)[1:])
    return best_index, best, best.loss
