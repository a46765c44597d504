"""Two scores' events, laid out for searching the plane of their pairs of cuts.

A cut is the number of levels under it, and Q(i, j) is the weight of each class that passes both cut
i of the first score and cut j of the second. An axis is 0 for the first score and 1 for the second.
A side is 0 for the negatives and 1 for the positives.
"""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.ordering.lines import Line
from rocfold.runtime.threads import run_each

# A class's total weight is a whole number of this many bits, so that sums of weights are exact.
_WEIGHT_BITS = 49
# The coarse grid has about 2 to this power steps along its longer axis, at most.
_GRID_BITS = 8


class RankPlane:
    """Two scores' events, with each class's weights scaled to whole numbers.

    `units[side]` is the real weight of one scaled unit, and `totals[side]` is the class's scaled
    weight. `grid` has Q at every `grid_step` levels. The other attributes are the arrays that
    `kernels.rank_plane` describes.
    """

    def __init__(
        self, first: Line, second: Line, is_positive: Mask, weights: Floats | None
    ) -> None:
        self.event_count = len(is_positive)
        self.units, whole_weights = _as_whole_numbers(weights, is_positive)
        lines = [first, second]
        tags = np.empty((2, self.event_count), dtype=np.int32)

        def tag(axis: int) -> None:
            kernels.rank_plane.tag(lines[axis].order, lines[axis].edges, is_positive, tags[axis])

        run_each(tag, [0, 1])
        # On each axis, the cut that is above every score.
        self.last_cuts = np.array([len(first.edges), len(second.edges)]) - 1
        self.counts = np.zeros((2, self.last_cuts.max() + 1, 2), dtype=np.int32)
        self.margins: Ints = (
            self.counts if weights is None else np.zeros(self.counts.shape, np.int64)
        )
        positives = np.count_nonzero(is_positive)
        larger_side = max(positives, self.event_count - positives)
        self.others = np.empty((2, 2, larger_side), dtype=np.int32)
        self.weights = np.empty((2, 2, 0 if weights is None else larger_side), dtype=np.int64)

        def lay_out(axis: int) -> None:
            order = lines[axis].order
            kernels.rank_plane.lay_out(
                lines[axis].edges,
                tags[1 - axis].take(order),
                whole_weights if weights is None else whole_weights.take(order),
                self.counts[axis],
                self.margins[axis],
                self.others[axis],
                self.weights[axis],
            )

        run_each(lay_out, [0, 1])
        self.totals = self.margins[0, 0].astype(np.int64)
        self.grid_step, self.grid = self._coarse_grid(tags, whole_weights)

    def _coarse_grid(self, tags: Ints, whole_weights: Ints) -> tuple[int, Ints]:
        """Return a coarse grid's step in levels, and Q at its points, counted in one pass."""
        shift = max(0, int(self.last_cuts.max() - 1).bit_length() - _GRID_BITS)
        # A cell spans two steps, so each axis has an odd number of points.
        cells_per_axis = ((self.last_cuts - 1) >> shift) // 2 + 1
        rows, columns = 2 * cells_per_axis + 1
        in_cell = np.zeros((rows, columns, 2), dtype=np.int64)
        kernels.rank_plane.tally(tags, whole_weights, shift, in_cell)
        # The weight that passes a point is the sum from the far corner back to it.
        return 1 << shift, in_cell[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1].copy()


def _as_whole_numbers(weights: Floats | None, is_positive: Mask) -> tuple[Floats, Ints]:
    """Return each side's unit of weight, and the events' weights in those, which may be none."""
    if weights is None:
        return np.ones(2), np.empty(0, dtype=np.int64)
    class_totals = np.bincount(is_positive, weights, 2)
    units = 2.0 ** (np.ceil(np.log2(class_totals)) - _WEIGHT_BITS)
    whole = np.maximum(np.rint(weights / units[is_positive.view(np.int8)]), 1)
    return units, whole.astype(np.int64)
