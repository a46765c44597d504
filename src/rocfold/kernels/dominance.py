"""How far a point is from being dominated, by a search of a tree of lowest corners."""

import numpy as np

from rocfold.kernels.jit import Floats, kernel


@kernel
def least_excess(
    corners: Floats, points: Floats, queries: Floats, floor: float, ceiling: float, others: bool
) -> Floats:
    """For each query q, the least over the points p of max(p − q), clipped to [floor, ceiling].

    `corners[node]` is the lowest corner of a node's points, with the root at 1; the leaves share
    `points` evenly. With `others`, a point equal to the query is passed over.
    """
    leaves, width = len(corners) // 2, points.shape[1]
    per_leaf = len(points) // leaves
    result, stack = np.empty(len(queries)), np.empty(128, dtype=np.int64)
    for query in range(len(queries)):
        least, depth = ceiling, 1
        stack[0] = 1
        while depth > 0 and least > floor:
            depth -= 1
            node, excess = stack[depth], -np.inf
            for axis in range(width):
                excess = max(excess, corners[node, axis] - queries[query, axis])
            if excess >= least:
                continue
            if node < leaves:
                stack[depth], stack[depth + 1] = 2 * node + 1, 2 * node
                depth += 2
                continue
            for point in range((node - leaves) * per_leaf, (node - leaves + 1) * per_leaf):
                excess, lowest = -np.inf, 0.0
                for axis in range(width):
                    excess = max(excess, points[point, axis] - queries[query, axis])
                    lowest = min(lowest, points[point, axis] - queries[query, axis])
                    if excess >= least:
                        break
                if not (others and excess == 0 and lowest == 0):
                    least = min(least, excess)
        result[query] = max(least, floor)
    return result
