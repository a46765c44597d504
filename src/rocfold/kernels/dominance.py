"""How far a point is from being dominated, by a search of a tree of lowest corners.

The excess of a point p over a query q is max(p − q) over the axes: how much q must rise on every
axis for p to dominate it. A node's lowest corner has no more excess than any of its points, so the
node can be skipped when even the corner is no better than the best point so far.
"""

import numpy as np

from rocfold.kernels.jit import Floats, kernel

# The stack grows by one node for each level of the tree, so this is ample.
_STACK_SIZE = 128


@kernel
def least_excess(
    corners: Floats,
    points: Floats,
    queries: Floats,
    floor: float,
    ceiling: float,
    skip_equal: bool,
) -> Floats:
    """Return the least excess of any point over each query, clipped to [floor, ceiling].

    `corners[node]` is the lowest corner of a node's points. The root is node 1, the children of
    node n are 2n and 2n + 1, and the leaves share `points` evenly. With `skip_equal`, a point equal
    to the query is passed over.
    """
    leaves = len(corners) // 2
    width = points.shape[1]
    per_leaf = len(points) // leaves
    excesses = np.empty(len(queries))
    stack = np.empty(_STACK_SIZE, dtype=np.int64)
    for query in range(len(queries)):
        least = ceiling
        depth = 1
        stack[0] = 1
        while depth > 0 and least > floor:
            depth -= 1
            node = stack[depth]
            excess = -np.inf
            for axis in range(width):
                excess = max(excess, corners[node, axis] - queries[query, axis])
            if excess >= least:
                continue
            if node < leaves:
                stack[depth] = 2 * node + 1
                stack[depth + 1] = 2 * node
                depth += 2
                continue
            for point in range((node - leaves) * per_leaf, (node - leaves + 1) * per_leaf):
                excess = -np.inf
                least_difference = 0.0
                for axis in range(width):
                    difference = points[point, axis] - queries[query, axis]
                    excess = max(excess, difference)
                    least_difference = min(least_difference, difference)
                    if excess >= least:
                        break
                # The point equals the query if its largest and least differences are both zero.
                if not (skip_equal and excess == 0 and least_difference == 0):
                    least = min(least, excess)
        excesses[query] = max(least, floor)
    return excesses
