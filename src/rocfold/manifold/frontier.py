"""Geometry of sets of error vectors, in which lower is better on every axis."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.runtime.threads import checkpoint

_PER_LEAF = 8
_QUERIES_PER_CALL = 2048
# Sums of the same weights in different orders must count as the same error.
_DECIMALS = 13
_OUTSIDE = 1e-10
_PRICES_AT_ONCE = 2_000_000
_MOST_SUITED = 2000


class CornerTree:
    """Points in a balanced tree, each of whose nodes knows its lowest corner."""

    def __init__(self, points: Floats) -> None:
        depth = ((len(points) - 1) // _PER_LEAF).bit_length()
        per_leaf, width = -(-len(points) // 2**depth), points.shape[1]
        nodes = points[np.arange(per_leaf * 2**depth) % len(points)][None]
        for _ in range(depth):
            widest = np.ptp(nodes, axis=1).argmax(axis=1)
            keys = np.take_along_axis(nodes, widest[:, None, None], axis=2)[:, :, 0]
            order = np.argpartition(keys, keys.shape[1] // 2, axis=1)
            nodes = nodes[np.arange(len(nodes))[:, None], order].reshape(2 * len(nodes), -1, width)
        corners = [nodes.min(axis=1)]
        for _ in range(depth):
            corners.append(corners[-1].reshape(-1, 2, width).min(axis=1))
        self._corners = np.concatenate([corners[-1], *corners[::-1]])
        self._points = nodes.reshape(-1, width)

    def excess(self, queries: Floats, ceiling: float = np.inf, others: bool = False) -> Floats:
        """How much each query must rise on every axis for some point to dominate it."""
        parts = []
        for first in range(0, len(queries), _QUERIES_PER_CALL):
            checkpoint()
            batch = np.ascontiguousarray(queries[first : first + _QUERIES_PER_CALL])
            parts.append(
                kernels.dominance.least_excess(
                    self._corners, self._points, batch, 0.0, ceiling, others
                )
            )
        return np.concatenate(parts)


def non_dominated(errors: Floats) -> Ints:
    """The first of each distinct error vector that no other beats, in ascending order."""
    errors = errors.round(_DECIMALS)
    order = np.lexsort(errors.T[::-1])
    ordered = errors[order]
    if errors.shape[1] == 2:
        lowest_before = np.minimum.accumulate(np.r_[np.inf, ordered[:-1, 1]])
        return order[ordered[:, 1] < lowest_before]
    distinct = np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)]
    points = ordered[distinct]
    return order[distinct][CornerTree(points).excess(points, 1e-300, others=True) > 0]


def _evident_corners(errors: Floats) -> Mask:
    """The first point, and those that are alone the best for costs made to suit them."""
    is_corner: Mask = np.arange(len(errors)) == 0
    at_once = max(1, _PRICES_AT_ONCE // len(errors))
    for first in range(0, min(len(errors), _MOST_SUITED), at_once):
        own = errors[first : first + at_once]
        for costs in (
            1 / (own + errors.mean() / 20 + 1e-9),
            np.maximum(errors.mean(axis=0) - own, 0) ** 2,
        ):
            checkpoint()
            prices = costs @ errors.T
            near = (
                prices <= prices.min(axis=1, keepdims=True) + _OUTSIDE * costs.sum(axis=1)[:, None]
            )
            is_corner[prices.argmin(axis=1)[near.sum(axis=1) == 1]] = True
    return is_corner


def hull_corners(errors: Floats) -> Ints:
    """Of non-dominated vectors in ascending order, those that no mixture of the others matches.

    Clarkson's method: a point is tested against the corners known so far, and a failed test gives
    a direction whose best point is a new corner.
    """
    if errors.shape[1] == 2:
        return kernels.curves.upper_hull(errors[:, 0].copy(), -errors[:, 1])
    from scipy.optimize import nnls

    size, width = errors.shape
    is_corner = _evident_corners(errors)
    # The columns are the axes' directions and then the corners; the last row sums their shares.
    columns = np.vstack([np.eye(width, width + 1), np.column_stack([errors, np.ones(size)])])
    basis = np.ascontiguousarray(columns[np.r_[[True] * width, is_corner]].T)
    for point in np.random.default_rng(0).permutation(size):
        checkpoint()
        while not is_corner[point]:
            shares, distance = nnls(basis, columns[width + point], maxiter=50 * basis.shape[1])
            if distance < _OUTSIDE:
                break
            prices = errors @ np.maximum(basis @ shares - columns[width + point], 0)[:-1] / distance
            # The first of the tied is the least in the ascending order, and so a true corner.
            tied = np.flatnonzero((prices <= prices.min() + _OUTSIDE / 100) & ~is_corner)
            corner = tied[0] if len(tied) else point
            is_corner[corner] = True
            basis = np.column_stack([basis, columns[width + corner]])
    return np.flatnonzero(is_corner)
