"""Geometry of sets of error vectors, in which lower is better on every axis."""

import math

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.runtime.threads import checkpoint

_POINTS_PER_LEAF = 8
_QUERIES_PER_CALL = 2048
# Sums of the same weights in different orders must count as the same error.
_DECIMALS = 13
# A ceiling for a search that asks only whether an excess is above zero.
_ANY_EXCESS = 1e-300
# A point is outside a hull if it is at least this far from it.
_OUTSIDE = 1e-10
_PRICES_AT_ONCE = 2_000_000
# Costs are made to suit at most about so many points.
_MOST_SUITED = 2000
_ITERATIONS_PER_COLUMN = 50
_AXES_AT_ONCE = 256
_CORNERS_PER_AXIS = 2


class CornerTree:
    """Points in a balanced tree, each of whose nodes knows its lowest corner."""

    def __init__(self, points: Floats) -> None:
        width = points.shape[1]
        depth = ((len(points) - 1) // _POINTS_PER_LEAF).bit_length()
        per_leaf = math.ceil(len(points) / 2**depth)
        # Some points are repeated to fill every leaf. The shape is (nodes, points, axes).
        nodes = points[np.arange(per_leaf * 2**depth) % len(points)][None]
        for _ in range(depth):
            # Halve each node at the median of its widest axis.
            widest = np.ptp(nodes, axis=1).argmax(axis=1)
            keys = np.take_along_axis(nodes, widest[:, None, None], axis=2)[:, :, 0]
            order = np.argpartition(keys, keys.shape[1] // 2, axis=1)
            nodes = nodes[np.arange(len(nodes))[:, None], order].reshape(2 * len(nodes), -1, width)
        levels = [nodes.min(axis=1)]
        for _ in range(depth):
            levels.append(levels[-1].reshape(-1, 2, width).min(axis=1))
        # The root is at 1 and node n's children at 2n and 2n + 1, so place 0 is only a filler.
        self._corners = np.concatenate([levels[-1], *levels[::-1]])
        self._points = nodes.reshape(-1, width)

    def excess(self, queries: Floats, ceiling: float = np.inf, others: bool = False) -> Floats:
        """Return how much each query must rise on every axis for some point to dominate it.

        No answer is above the `ceiling`. With `others`, a point equal to the query is passed over.
        """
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
    """Return the indices of the error vectors that no other beats, in their ascending order.

    Of equal vectors, only the first is given.
    """
    errors = errors.round(_DECIMALS)
    order = np.lexsort(errors.T[::-1])
    ordered = errors[order]
    if errors.shape[1] == 2:
        lowest_before = np.minimum.accumulate(np.r_[np.inf, ordered[:-1, 1]])
        return order[ordered[:, 1] < lowest_before]
    is_distinct = np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)]
    points = ordered[is_distinct]
    excess = CornerTree(points).excess(points, ceiling=_ANY_EXCESS, others=True)
    return order[is_distinct][excess > 0]


def hull_corners(errors: Floats) -> Ints:
    """Return the indices of the vectors that no mixture of the others matches.

    The vectors must be non-dominated and in ascending order. This is Clarkson's method: a point is
    tested against the corners known so far, and a failed test gives a direction whose best point
    is a new corner.
    """
    if errors.shape[1] == 2:
        return kernels.curves.upper_hull(errors[:, 0].copy(), -errors[:, 1])
    is_corner = _evident_corners(errors)
    corners = errors[is_corner]
    for point in np.random.default_rng(0).permutation(len(errors)):
        while not is_corner[point]:
            costs = _separating_costs(errors[point], corners)
            if costs is None:
                break
            prices = errors @ costs
            # The first of the tied is the least in the ascending order, and so a true corner.
            tied = np.flatnonzero((prices <= prices.min() + _OUTSIDE / 100) & ~is_corner)
            corner = tied[0] if len(tied) else point
            is_corner[corner] = True
            corners = np.vstack([corners, errors[corner]])
    return np.flatnonzero(is_corner)


def _separating_costs(point: Floats, corners: Floats) -> Floats | None:
    """Return costs that make the point cheaper than every corner, or None if a mixture matches it.

    The work grows with the square of the axes, of which 1,000 classes have a million. So only some
    are compared at first, and those on which the mixture then fails are added.
    """
    axes = np.arange(min(len(point), _AXES_AT_ONCE))
    while True:
        checkpoint()
        shares, shortfall, distance = _nearest_mixture(point[axes], corners[:, axes])
        if distance >= _OUTSIDE:
            costs = np.zeros(len(point))
            costs[axes] = shortfall / distance
            return costs
        excess = shares @ corners - point
        excess[axes] = 0
        worst = np.argsort(-excess)[:_AXES_AT_ONCE]
        failed = worst[excess[worst] >= _OUTSIDE]
        if not len(failed):
            return None
        axes = np.concatenate([axes, failed])


def _nearest_mixture(point: Floats, corners: Floats) -> tuple[Floats, Floats, float]:
    """Return the corners' shares in the mixture that comes nearest to matching the point.

    With them come the amount by which it is worse on each axis, and its distance. A mixture needs
    few corners, so the nearest are tried first, and those that would then help are added.
    """
    at_once = _CORNERS_PER_AXIS * len(point)
    gaps = np.maximum(corners - point, 0)
    tried = _least(np.einsum("ca,ca->c", gaps, gaps), at_once)
    while True:
        shares, residuals, distance = _least_squares(point, corners[tried])
        # How the squared distance changes as each corner is given a share.
        slopes = corners @ residuals[:-1] + residuals[-1]
        slopes[tried] = 0
        helpful = _least(slopes, at_once)
        helpful = helpful[slopes[helpful] < 0]
        if distance < _OUTSIDE or not len(helpful):
            all_shares = np.bincount(tried, shares, len(corners)).astype(np.float64)
            return all_shares, np.maximum(residuals[:-1], 0), distance
        tried = np.concatenate([tried, helpful])


def _least(values: Floats, count: int) -> Ints:
    """Return the indices of so many of the least values, or of all if there are no more."""
    return np.arange(len(values)) if len(values) <= count else values.argpartition(count)[:count]


def _least_squares(point: Floats, corners: Floats) -> tuple[Floats, Floats, float]:
    """Return the corners' best shares, the residuals by axis and in their sum, and the norm."""
    from scipy.optimize import nnls

    width = len(point)
    # The columns are the axes' directions and then the corners; the last row sums their shares.
    basis = np.zeros((width + 1, width + len(corners)))
    basis[:width, :width] = np.eye(width)
    basis[:width, width:] = corners.T
    basis[width, width:] = 1
    target = np.append(point, 1)
    shares, distance = nnls(basis, target, maxiter=_ITERATIONS_PER_COLUMN * basis.shape[1])
    return shares[width:], basis @ shares - target, distance


def _evident_corners(errors: Floats) -> Mask:
    """Return a mask of the first point, and of those that are alone the best for some costs."""
    is_corner: Mask = np.arange(len(errors)) == 0
    at_once = max(1, _PRICES_AT_ONCE // len(errors))
    for first in range(0, min(len(errors), _MOST_SUITED), at_once):
        for costs in _costs_to_suit(errors[first : first + at_once], errors):
            checkpoint()
            prices = costs @ errors.T
            margin = _OUTSIDE * costs.sum(axis=1)[:, None]
            is_tied = prices <= prices.min(axis=1, keepdims=True) + margin
            is_corner[prices.argmin(axis=1)[is_tied.sum(axis=1) == 1]] = True
    return is_corner


def _costs_to_suit(points: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Return two guesses at costs under which each point is the best of all the `errors`.

    One makes its small errors dear, and the other those in which it is better than the mean.
    """
    inverse = 1 / (points + errors.mean() / 20 + 1e-9)
    advantage = np.maximum(errors.mean(axis=0) - points, 0) ** 2
    return inverse, advantage
