"""The exact fused ROC curve of two scores under a Boolean rule.

The plane of cut pairs is halved level by level. A cell is dropped when even its best case (only the
negatives that must alarm in it, and all the positives that can) is beaten by the curve so far.

A cut is the number of levels under it, and Q(i, j) is the weight of each class that passes both cut
i of the first score and cut j of the second. An axis is 0 for the first score and 1 for the second.
A side is 0 for the negatives and 1 for the positives. `alarms` is a rule's 2 × 2 array, indexed by
whether each score passes its cut.
"""

from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.fusion.cut_sweep import CutPair
from rocfold.ordering.lines import Line, sort_order
from rocfold.runtime.threads import checkpoint, run_each

# The columns of an array of points. The first two are the weight that alarms on each side.
FALSE_ALARMS = 0
HITS = 1
CUTS = slice(2, 4)
_POINT_WIDTH = 4

# A batch holds one cell for this many events, so that memory stays linear in the events.
_EVENTS_PER_BATCHED_CELL = 8
_FEWEST_CELLS_AT_ONCE = 1 << 14
# A kernel cannot be interrupted, so one call visits only about this many events.
_EVENTS_PER_CALL = 1 << 27
# A cell's fixed cost in visits to events, as charged to an allowance and as counted in a call.
_CELL_COST_IN_ALLOWANCE = 50
_CELL_COST_IN_CALL = 500
# A cell's 3 × 3 grid has this many points besides its corners.
_NEW_POINTS_PER_CELL = 5
# A class's total weight is a whole number of this many bits. Nine such terms still add up exactly.
_WEIGHT_BITS = 49
# The coarse grid has about 2 to this power steps along its longer axis, at most.
_GRID_BITS = 8


class RankPlane:
    """Two scores' events, with each class's weights scaled to whole numbers.

    `units[side]` is the real weight of one scaled unit, and `totals[side]` is the class's scaled
    weight. The other attributes are the arrays that `kernels.rank_plane` reads.
    """

    def __init__(
        self, first: Line, second: Line, is_positive: Mask, weights: Floats | None
    ) -> None:
        self.event_count = len(is_positive)
        self.units = np.ones(2)
        if weights is not None:
            class_totals = np.bincount(is_positive, weights, 2)
            self.units = 2.0 ** (np.ceil(np.log2(class_totals)) - _WEIGHT_BITS)
            weights = np.maximum(np.rint(weights / self.units[is_positive.view(np.int8)]), 1)

        # Each line keeps its ranks, so this sorts the two at once for the steps below.
        lines = [first, second]
        run_each(lambda line: line.ranks, lines)
        self.edges = (first.edges, second.edges)
        # On each axis, the cut that is above every score.
        self.last_cuts = np.array([len(first.edges), len(second.edges)]) - 1
        # By axis, cut and side, the weight that passes that one cut.
        self.margins = np.zeros((2, self.last_cuts.max() + 1, 2))
        # By axis, the events in order of that score: their ranks on the other, and their weights.
        self.other_ranks, self.class_weights = zip(
            *run_each(lambda axis: self._lay_out(axis, lines, is_positive, weights), [0, 1])
        )
        self.totals = self.margins[0, 0]
        self.grid_step, self.grid = self._coarse_grid()

    def frontier(self, alarms: Ints) -> Floats:
        """Return the curve as rows of (false alarms, hits, each cut), by ascending false alarms."""
        halving = _Halving(self, alarms, costs=np.zeros(2))
        halving.run(allowance=np.inf)
        return halving.curve

    def cheapest(self, alarms: Ints, costs: Floats, allowance: float) -> CutPair | None:
        """Return the best cuts for these costs of a false alarm and of a miss.

        It is None if that takes more visits to events than the allowance, as a flat loss may.
        """
        halving = _Halving(self, alarms, costs * self.units)
        if not halving.run(allowance):
            return None
        losses = halving.curve_losses()
        below_first, below_second = halving.curve[losses.argmin(), CUTS]
        return CutPair(int(below_first), int(below_second), float(losses.min()))

    def _lay_out(
        self, axis: int, lines: list[Line], is_positive: Mask, weights: Floats | None
    ) -> tuple[Ints, Floats]:
        """Fill in one axis's `margins`, and return its `other_ranks` and `class_weights`."""
        line = lines[axis]
        class_weights = np.empty((2, self.event_count))
        class_weights[1] = is_positive.take(line.order)
        np.subtract(1, class_weights[1], out=class_weights[0])
        if weights is not None:
            class_weights *= weights.take(line.order)
        for side in range(2):
            passing = np.cumsum(class_weights[side, ::-1])[::-1]
            self.margins[axis, : self.last_cuts[axis], side] = passing.take(line.edges[:-1])
        return lines[1 - axis].ranks.astype(np.int32).take(line.order), class_weights

    def _coarse_grid(self) -> tuple[int, Floats]:
        """Return a coarse grid's step in levels, and Q at its points, counted in one pass."""
        shift = max(0, int(self.last_cuts.max() - 1).bit_length() - _GRID_BITS)
        # A cell spans two steps, so each axis has an odd number of points.
        cells_per_axis = ((self.last_cuts - 1) >> shift) // 2 + 1
        rows, columns = 2 * cells_per_axis + 1
        bins = np.repeat(np.arange(self.last_cuts[0]) >> shift, np.diff(self.edges[0])) * columns
        bins += self.other_ranks[0] >> shift
        counts = np.stack(
            [np.bincount(bins, weights, rows * columns) for weights in self.class_weights[0]],
            axis=1,
        )
        # The weight that passes a point is the sum from the far corner back to it.
        backwards = counts.reshape(rows, columns, 2)[::-1, ::-1]
        return 1 << shift, backwards.cumsum(axis=0).cumsum(axis=1)[::-1, ::-1].astype(np.float64)


@dataclass(frozen=True, eq=False)
class _Batch:
    """Square cells of one size, which are waiting to be halved."""

    # Half of a cell's side, in levels.
    half: int
    # Each cell's lowest pair of cuts.
    origins: Ints
    # Q at each cell's four corners.
    corners: Floats


class _Halving:
    """One search of the plane under one rule. `curve` holds the non-dominated points so far.

    `costs` are those of a scaled false alarm and miss. Unless both are zero, it also drops the
    cells that cannot hold the least loss, and so finds only that part of the curve.
    """

    def __init__(self, plane: RankPlane, alarms: Ints, costs: Floats) -> None:
        self._plane = plane
        self._costs = costs
        # The coefficients of the total, each margin and Q in the weight that alarms.
        self._rule = _coefficients(alarms.astype(np.float64)).T.flatten()
        self._best_cases = _best_case_coefficients(alarms)
        self._batch_size = max(_FEWEST_CELLS_AT_ONCE, plane.event_count // _EVENTS_PER_BATCHED_CELL)
        self._waiting: list[_Batch] = []
        self.curve = self._coarse_curve()

    def run(self, allowance: float) -> bool:
        """Complete the curve, and return True, unless it takes more visits to events than this."""
        plane = self._plane
        if plane.grid_step > 1:
            self._queue_coarse_cells()
        # Depth first, so that few batches wait at any time.
        while self._waiting:
            batch = self._waiting.pop()
            # Halving a cell visits the events in one strip along each axis.
            visits_per_cell = min(
                2 * batch.half * plane.event_count / plane.last_cuts.min(), 2 * plane.event_count
            )
            allowance -= len(batch.origins) * (visits_per_cell + _CELL_COST_IN_ALLOWANCE)
            if allowance < 0:
                return False
            grids = self._halve(batch, visits_per_cell)
            if batch.half > 1:
                self._queue_promising_quarters(batch.half, batch.origins, grids)
        return True

    def curve_losses(self) -> Floats:
        """Return the loss at each point of the curve."""
        false_alarm_cost, miss_cost = self._costs
        positives = self._plane.totals[1]
        return np.asarray(
            false_alarm_cost * self.curve[:, FALSE_ALARMS]
            + miss_cost * (positives - self.curve[:, HITS])
        )

    def _coarse_curve(self) -> Floats:
        """Return the non-dominated points of the coarse grid."""
        plane = self._plane
        first_cuts, second_cuts = np.minimum(
            np.indices(plane.grid.shape[:2]) * plane.grid_step, plane.last_cuts[:, None, None]
        )
        terms = [
            plane.totals,
            plane.margins[0, first_cuts],
            plane.margins[1, second_cuts],
            plane.grid,
        ]
        alarmed = sum(coefficient * term for coefficient, term in zip(self._rule, terms))
        points = np.dstack([alarmed, first_cuts, second_cuts])
        return _non_dominated(points.reshape(-1, _POINT_WIDTH))

    def _queue_coarse_cells(self) -> None:
        """Start from the coarse grid, each 3 × 3 block of which is a cell that has been halved."""
        step = self._plane.grid_step
        blocks = np.lib.stride_tricks.sliding_window_view(self._plane.grid, (3, 3, 2))[::2, ::2, 0]
        origins = np.array(np.indices(blocks.shape[:2]).reshape(2, -1).T * 2 * step, order="C")
        self._queue_promising_quarters(step, origins, blocks.reshape(-1, 3, 3, 2).copy())

    def _halve(self, batch: _Batch, visits_per_cell: float) -> Floats:
        """Return Q on each cell's 3 × 3 grid, and add those of its points that count to `curve`."""
        plane = self._plane
        grids = np.empty((len(batch.origins), 3, 3, 2))
        candidates = [self.curve]
        false_alarms, hits = _searchable(self.curve)
        cells_per_call = max(1, int(_EVENTS_PER_CALL / (visits_per_cell + _CELL_COST_IN_CALL)))
        for start in range(0, len(batch.origins), cells_per_call):
            checkpoint()
            cells = slice(start, start + cells_per_call)
            origins = batch.origins[cells]
            new_points = np.empty((_NEW_POINTS_PER_CELL * len(origins), _POINT_WIDTH))
            count = kernels.rank_plane.refine(
                origins,
                batch.corners[cells],
                batch.half,
                plane.edges,
                plane.other_ranks,
                plane.class_weights,
                plane.margins,
                self._rule,
                false_alarms,
                hits,
                grids[cells],
                new_points,
            )
            candidates.append(new_points[:count])
        self.curve = _non_dominated(np.concatenate(candidates))
        return grids

    def _queue_promising_quarters(self, half: int, origins: Ints, grids: Floats) -> None:
        """Queue the quarters of these halved cells whose best case could improve on the curve."""
        least_loss = self.curve_losses().min() if self._costs.any() else np.inf
        false_alarms, hits = _searchable(self.curve)
        quarter_origins = np.empty((4 * len(origins), 2), dtype=np.int64)
        quarter_corners = np.empty((len(quarter_origins), 2, 2, 2))
        count = kernels.rank_plane.survivors(
            origins,
            grids,
            half,
            self._plane.last_cuts,
            self._plane.margins,
            self._best_cases,
            false_alarms,
            hits,
            self._costs,
            least_loss,
            quarter_origins,
            quarter_corners,
        )
        for start in range(0, count, self._batch_size):
            kept = slice(start, min(start + self._batch_size, count))
            # Copied, so that a waiting batch does not keep the whole of these arrays alive.
            batch = _Batch(half // 2, quarter_origins[kept].copy(), quarter_corners[kept].copy())
            self._waiting.append(batch)


def _coefficients(values: Floats) -> Floats:
    """Turn a value for each region of the plane into coefficients of the weights that pass cuts."""
    return np.diff(np.diff(values, axis=0, prepend=0), axis=1, prepend=0)


def _best_case_coefficients(alarms: Ints) -> Floats:
    """Return, for each side, the coefficients of the weight that alarms in a cell's best case.

    Within a cell, an event fails a cut for sure, may go either way, or passes for sure. In the best
    case a negative alarms only if it must, and a positive whenever it can.
    """
    possibilities = [[0], [0, 1], [1]]
    must_alarm = np.empty((3, 3))
    can_alarm = np.empty((3, 3))
    for row, column in np.ndindex(3, 3):
        possible_alarms = alarms[np.ix_(possibilities[row], possibilities[column])]
        must_alarm[row, column] = possible_alarms.min()
        can_alarm[row, column] = possible_alarms.max()
    return np.array([_coefficients(must_alarm), _coefficients(can_alarm)])


def _searchable(curve: Floats) -> tuple[Floats, Floats]:
    """Return the curve's false alarms and hits, each after a −1 at which a search must stop."""
    return np.append(-1.0, curve[:, FALSE_ALARMS]), np.append(-1.0, curve[:, HITS])


def _non_dominated(points: Floats) -> Floats:
    """Return the points that no other beats, by ascending false alarms."""
    order, false_alarms = sort_order(points[:, FALSE_ALARMS])
    hits = points[order, HITS]
    rising = np.flatnonzero(hits > np.maximum.accumulate(np.append(-1.0, hits[:-1])))
    # Of those with equal false alarms, the last has the most hits.
    is_last = np.append(np.diff(false_alarms[rising]) > 0, True)
    return np.asarray(points[order[rising[is_last]]])
