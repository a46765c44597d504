"""The exact fused ROC curve of two scores under a Boolean rule.

The plane of cut pairs is halved level by level. A cell is dropped when even its most hopeful point
(the negatives that must alarm in it, the positives that can) is beaten by the curve so far.
"""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.ordering.lines import Line, sort_order
from rocfold.runtime.threads import checkpoint, run_each

_FEWEST_CELLS_AT_ONCE = 1 << 14
_EVENTS_PER_CALL = 1 << 27
# Nine terms of this size still add up exactly.
_WEIGHT_BITS = 49
_GRID_BITS = 8


class RankPlane:
    """Two scores' events, with each class's weights scaled to whole numbers."""

    def __init__(
        self, first: Line, second: Line, is_positive: Mask, weights: Floats | None
    ) -> None:
        self._size, self.units = len(is_positive), np.ones(2)
        if weights is not None:
            totals = np.bincount(is_positive, weights, 2)
            self.units = 2.0 ** (np.ceil(np.log2(totals)) - _WEIGHT_BITS)
            weights = np.maximum(np.rint(weights / self.units[is_positive.view(np.int8)]), 1)
        run_each(lambda line: line.ranks, [first, second])
        self._last = np.array([len(first.edges), len(second.edges)]) - 1
        self._margins = np.zeros((2, self._last.max() + 1, 2))

        def strip(axis: int) -> tuple[Ints, Floats]:
            line, other = (first, second) if axis == 0 else (second, first)
            by_class = np.empty((2, self._size))
            by_class[1] = is_positive.take(line.order)
            np.subtract(1, by_class[1], out=by_class[0])
            if weights is not None:
                by_class *= weights.take(line.order)
            for side in range(2):
                passing = np.cumsum(by_class[side, ::-1])[::-1]
                self._margins[axis, : self._last[axis], side] = passing.take(line.edges[:-1])
            return other.ranks.astype(np.int32).take(line.order), by_class

        self._edges = first.edges, second.edges
        self._others, self._weights = zip(*run_each(strip, [0, 1]))
        self.totals = self._margins[0, 0]
        self._step, self._grid = self._coarse_grid(first)

    def frontier(self, alarms: Ints) -> Floats:
        """Rows of (false alarms, hits, levels under each cut), by ascending false alarms."""
        points = self._explore(alarms, np.zeros(2), np.inf)
        assert points is not None
        return points

    def cheapest(
        self, alarms: Ints, costs: Floats, allowance: float
    ) -> tuple[int, int, float] | None:
        """The best cuts for these costs of a false alarm and a miss, and their loss.

        None if it takes more visits to events than the allowance, as a flat loss may.
        """
        points = self._explore(alarms, costs * self.units, allowance)
        if points is None:
            return None
        losses = self._losses(points, costs * self.units)
        return int(points[losses.argmin(), 2]), int(points[losses.argmin(), 3]), float(losses.min())

    def _losses(self, points: Floats, costs: Floats) -> Floats:
        return np.asarray(costs[0] * points[:, 0] + costs[1] * (self.totals[1] - points[:, 1]))

    def _coarse_grid(self, first: Line) -> tuple[int, Floats]:
        """The grid's step in levels, and Q at its points. Counting them all takes one pass."""
        shift = max(0, int(self._last.max() - 1).bit_length() - _GRID_BITS)
        rows, columns = 2 * (((self._last - 1) >> shift) // 2 + 1) + 1
        cells = np.repeat(np.arange(self._last[0]) >> shift, np.diff(first.edges)) * columns
        cells += self._others[0] >> shift
        counts = np.stack(
            [np.bincount(cells, own, rows * columns) for own in self._weights[0]], axis=1
        )
        backwards = counts.reshape(rows, columns, 2)[::-1, ::-1]
        return 1 << shift, backwards.cumsum(axis=0).cumsum(axis=1)[::-1, ::-1].astype(np.float64)

    def _coarse_points(self, rule: Floats) -> Floats:
        i, j = np.minimum(np.indices(self._grid.shape[:2]) * self._step, self._last[:, None, None])
        terms = self.totals, self._margins[0, i], self._margins[1, j], self._grid
        alarmed = sum(factor * term for factor, term in zip(rule, terms))
        return _non_dominated(np.dstack([alarmed, i, j]).reshape(-1, 4))

    def _explore(self, alarms: Ints, costs: Floats, allowance: float) -> Floats | None:
        rule, hopes = _coefficients(alarms.astype(np.float64)).T.flatten(), _hopes(alarms)
        # Depth first over batches of cells, so that memory stays linear in the events.
        waiting: list[tuple[int, Ints, Floats]] = []
        at_once, points = max(_FEWEST_CELLS_AT_ONCE, self._size // 8), self._coarse_points(rule)

        def keep_hopeful_quarters(half: int, origins: Ints, grids: Floats) -> None:
            least = self._losses(points, costs).min() if costs.any() else np.inf
            children = np.empty((4 * len(origins), 2), dtype=np.int64)
            corners = np.empty((len(children), 2, 2, 2))
            count = kernels.rank_plane.survivors(
                origins, grids, half, self._last, self._margins, hopes,
                *_searchable(points), costs, least, children, corners,
            )  # fmt: skip
            for first in range(0, count, at_once):
                batch = slice(first, min(first + at_once, count))
                waiting.append((half // 2, children[batch].copy(), corners[batch].copy()))

        if self._step > 1:
            windows = np.lib.stride_tricks.sliding_window_view(self._grid, (3, 3, 2))[::2, ::2, 0]
            origins: Ints = np.array(
                np.indices(windows.shape[:2]).reshape(2, -1).T * 2 * self._step, order="C"
            )
            keep_hopeful_quarters(self._step, origins, windows.reshape(-1, 3, 3, 2).copy())
        while waiting:
            half, origins, corners = waiting.pop()
            per_cell = min(2 * half * self._size / self._last.min(), 2 * self._size)
            if (allowance := allowance - len(origins) * (per_cell + 50)) < 0:
                return None
            grids, found, curve = np.empty((len(origins), 3, 3, 2)), [points], _searchable(points)
            step = max(1, int(_EVENTS_PER_CALL / (per_cell + 500)))
            for batch in (slice(first, first + step) for first in range(0, len(origins), step)):
                checkpoint()
                new = np.empty((5 * len(origins[batch]), 4))
                count = kernels.rank_plane.refine(
                    origins[batch], corners[batch], half, self._edges, self._others, self._weights,
                    self._margins, rule, *curve, grids[batch], new,
                )  # fmt: skip
                found.append(new[:count])
            points = _non_dominated(np.concatenate(found))
            if half > 1:
                keep_hopeful_quarters(half, origins, grids)
        return points


def _coefficients(values: Floats) -> Floats:
    """From a value per region of the plane to the coefficients of the weights that pass cuts."""
    return np.diff(np.diff(values, axis=0, prepend=0), axis=1, prepend=0)


def _hopes(alarms: Ints) -> Floats:
    """Within a cell, an event fails a cut for sure, may go either way, or passes for sure."""
    options = [[0], [0, 1], [1]]
    regions = [[alarms[np.ix_(x, y)] for y in options] for x in options]
    return np.array(
        [
            _coefficients(np.array([[extreme(own) for own in row] for row in regions], dtype=float))
            for extreme in (np.min, np.max)
        ]
    )


def _searchable(points: Floats) -> tuple[Floats, Floats]:
    return np.append(-1.0, points[:, 0]), np.append(-1.0, points[:, 1])


def _non_dominated(points: Floats) -> Floats:
    order, false_alarms = sort_order(points[:, 0])
    hits = points[order, 1]
    rising = np.flatnonzero(hits > np.maximum.accumulate(np.append(-1.0, hits[:-1])))
    last_of_its_kind = np.append(np.diff(false_alarms[rising]) > 0, True)
    return np.asarray(points[order[rising[last_of_its_kind]]])
