"""The exact fused ROC curve of two scores under a Boolean rule, or the part that a goal needs.

The plane of cut pairs is halved level by level. A cell is dropped when even its best case (only the
negatives that must alarm in it, and all the positives that can) is beaten by the curve so far.

The terms are those of `rank_plane`. `alarms` is a rule's 2 × 2 array, indexed by whether each score
passes its cut.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Ints, Mask
from rocfold.fusion.rank_plane import RankPlane
from rocfold.runtime.threads import checkpoint

# The columns of an array of points. The first two are the weight that alarms on each side.
FALSE_ALARMS = 0
HITS = 1
CUTS = slice(2, 4)
_POINT_WIDTH = 4
# It stands for the cuts of a point that another rule reaches.
_NO_CUT = -1

# Given the best cases of some cells and the curve so far, it says which cells could matter.
Sieve = Callable[[Ints, Ints], Mask]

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
# The guide to a curve has about this many buckets for each of its points, at most.
_BUCKETS_PER_POINT = 8
# Within a cell, an event fails a cut for sure, may go either way, or passes for sure.
_POSSIBILITIES = ([0], [0, 1], [1])
_EITHER_WAY = 1


@dataclass(frozen=True, eq=False)
class _Batch:
    """Square cells of one size, which are waiting to be halved."""

    # Half of a cell's side, in levels.
    half: int
    # Each cell's lowest pair of cuts.
    origins: Ints
    # Q at each cell's four corners.
    corners: Ints


class Halving:
    """One search of the plane under one rule.

    With a `sieve`, it finds only the part of the curve that the sieve lets through. With the alarms
    of `rivals`, it may leave out what one of those rules does as well.
    """

    def __init__(
        self,
        plane: RankPlane,
        alarms: Ints,
        *,
        sieve: Sieve | None = None,
        rivals: Sequence[Ints] = (),
    ) -> None:
        self._plane = plane
        self._sieve = sieve
        self._rule = _rule_coefficients(alarms)
        self._forms = _cell_forms(alarms)
        self._batch_size = max(_FEWEST_CELLS_AT_ONCE, plane.event_count // _EVENTS_PER_BATCHED_CELL)
        self._waiting: list[_Batch] = []
        points = [_coarse_points(plane, rule) for rule in (alarms, *rivals)]
        for of_rival in points[1:]:
            of_rival[:, CUTS] = _NO_CUT
        self._take_curve_from(points)

    @property
    def curve(self) -> Ints:
        """The points so far, in ascending order, as rows of (false alarms, hits, each cut)."""
        return np.asarray(self._best[self._best[:, CUTS.start] != _NO_CUT])

    def run(self, allowance: float = np.inf) -> bool:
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

    def _take_curve_from(self, points: list[Ints]) -> None:
        """Keep the best of these points, and the form in which the kernels look them up."""
        self._best = _non_dominated(np.concatenate(points))
        frontier = np.empty((len(self._best) + 1, 2), dtype=np.int64)
        frontier[0] = -1
        frontier[1:] = self._best[:, : HITS + 1]
        negatives = int(self._plane.totals[0])
        shift = (negatives // (_BUCKETS_PER_POINT * len(frontier))).bit_length()
        # A point counts from the first bucket that starts at or after it.
        buckets = -(-frontier[1:, FALSE_ALARMS] >> shift)
        guide = np.cumsum(np.bincount(buckets, minlength=(negatives >> shift) + 2))
        self._lookup = (frontier, guide, shift)

    def _queue_coarse_cells(self) -> None:
        """Start from the coarse grid, each 3 × 3 block of which is a cell that has been halved."""
        step = self._plane.grid_step
        blocks = np.lib.stride_tricks.sliding_window_view(self._plane.grid, (3, 3, 2))[::2, ::2, 0]
        origins = np.array(np.indices(blocks.shape[:2]).reshape(2, -1).T * 2 * step, order="C")
        self._queue_promising_quarters(step, origins, blocks.reshape(-1, 3, 3, 2).copy())

    def _halve(self, batch: _Batch, visits_per_cell: float) -> Ints:
        """Return Q on each cell's 3 × 3 grid, and add its points that count to the curve."""
        plane = self._plane
        grids = np.empty((len(batch.origins), 3, 3, 2), dtype=np.int64)
        found = []
        cells_per_call = max(1, int(_EVENTS_PER_CALL / (visits_per_cell + _CELL_COST_IN_CALL)))
        for start in range(0, len(batch.origins), cells_per_call):
            checkpoint()
            cells = slice(start, start + cells_per_call)
            origins = batch.origins[cells]
            new_points = np.empty((_NEW_POINTS_PER_CELL * len(origins), _POINT_WIDTH), np.int64)
            count = kernels.rank_plane.refine(
                origins,
                batch.corners[cells],
                batch.half,
                plane.last_cuts,
                plane.counts,
                plane.margins,
                plane.others,
                plane.weights,
                self._rule,
                *self._lookup,
                grids[cells],
                new_points,
            )
            if count:
                found.append(new_points[:count])
        if found:
            self._take_curve_from([self._best, *found])
        return grids

    def _queue_promising_quarters(self, half: int, origins: Ints, grids: Ints) -> None:
        """Queue the quarters of these halved cells whose best case could improve on the curve."""
        quarter_origins = np.empty((4 * len(origins), 2), dtype=np.int64)
        quarter_corners = np.empty((len(quarter_origins), 2, 2, 2), dtype=np.int64)
        best_cases = np.empty_like(quarter_origins)
        count = kernels.rank_plane.survivors(
            origins,
            grids,
            half,
            self._plane.last_cuts,
            self._plane.margins,
            self._forms,
            *self._lookup,
            quarter_origins,
            quarter_corners,
            best_cases,
        )
        kept = np.arange(count)
        if self._sieve is not None and count:
            kept = kept[self._sieve(best_cases[:count], self._best)]
        for start in range(0, len(kept), self._batch_size):
            cells = kept[start : start + self._batch_size]
            corners = quarter_corners.take(cells, axis=0)
            self._waiting.append(_Batch(half // 2, quarter_origins.take(cells, axis=0), corners))


def _coarse_points(plane: RankPlane, alarms: Ints) -> Ints:
    """Return the points of the coarse grid under a rule, but for most of the dominated ones."""
    rows, columns, _ = plane.grid.shape
    first_cuts = np.minimum(np.arange(rows) * plane.grid_step, plane.last_cuts[0])[:, None]
    second_cuts = np.minimum(np.arange(columns) * plane.grid_step, plane.last_cuts[1])[None, :]
    terms = [plane.totals, plane.margins[0, first_cuts], plane.margins[1, second_cuts], plane.grid]
    alarmed = sum(map(np.multiply, _rule_coefficients(alarms), terms))
    cuts = np.broadcast_arrays(first_cuts, second_cuts)
    points = np.dstack([alarmed, *cuts]).reshape(-1, _POINT_WIDTH)

    # A point is beaten by one with as many hits in an earlier range of false alarms.
    ranges = points[:, FALSE_ALARMS] // (plane.totals[0] // rows + 1)
    most_hits = np.full(rows + 1, -1)
    np.maximum.at(most_hits, ranges + 1, points[:, HITS])
    return np.asarray(points[points[:, HITS] > np.maximum.accumulate(most_hits)[ranges]])


def _coefficients(values: Ints) -> Ints:
    """Turn a value for each region of the plane into coefficients of the weights that pass cuts."""
    return np.diff(np.diff(values, axis=-2, prepend=0), axis=-1, prepend=0)


def _rule_coefficients(alarms: Ints) -> Ints:
    """Return the coefficients of the total, each margin and Q in the weight that alarms."""
    return _coefficients(alarms.astype(np.int64)).T.flatten()


def _cell_forms(alarms: Ints) -> Ints:
    """Return the `forms` that `kernels.rank_plane.survivors` describes.

    In the best case a negative alarms only if it must, and a positive whenever it can. Raising a
    cut harms a negative that starts to alarm, and a positive that stops.
    """
    regions = np.zeros((3, 2, 3, 3), dtype=np.int64)
    for row, column in np.ndindex(3, 3):
        possible = alarms[np.ix_(_POSSIBILITIES[row], _POSSIBILITIES[column])]
        regions[2, :, row, column] = possible.min(), possible.max()
        for axis, status in enumerate((row, column)):
            if status == _EITHER_WAY:
                on_raising = -np.diff(possible, axis=axis)
                regions[axis, :, row, column] = (on_raising > 0).any(), (on_raising < 0).any()
    return _coefficients(regions)


def _non_dominated(points: Ints) -> Ints:
    """Return the points that no other beats, by ascending false alarms; of equals, the first."""
    # The stable sort is quick on the long run that is in order already.
    order = np.argsort(points[:, FALSE_ALARMS], kind="stable")
    hits = points[:, HITS].take(order)
    rising = order[hits > np.maximum.accumulate(np.append(-1, hits[:-1]))]
    # Of those with equal false alarms, the last has the most hits.
    is_last = np.append(np.diff(points[:, FALSE_ALARMS].take(rising)) > 0, True)
    return np.asarray(points.take(rising[is_last], axis=0))
