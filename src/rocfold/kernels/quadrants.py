"""The best pair of cuts on two ranked scores, by a sweep over one and a tree over the other.

The leaves are the events in order of the second score; the root is node 1. A node holds its
events' loss if all are under the second cut, if all pass it, and the least with the cut at one of
them. Nothing is ever subtracted, so a huge cost cannot swamp the small ones.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, kernel

_UNDER, _PASSING, _LEAST = 0, 1, 2


@kernel
def _join(tree: Floats, node: int) -> None:
    low, high = 2 * node, 2 * node + 1
    tree[node, _UNDER] = tree[low, _UNDER] + tree[high, _UNDER]
    tree[node, _PASSING] = tree[low, _PASSING] + tree[high, _PASSING]
    tree[node, _LEAST] = min(
        tree[low, _LEAST] + tree[high, _PASSING], tree[low, _UNDER] + tree[high, _LEAST]
    )


@kernel
def plant(tree: Floats, under: Floats, passing: Floats, can_cut: Mask) -> float:
    """Fill a zeroed tree, and return its least loss."""
    width = len(tree) // 2
    for leaf in range(width):
        tree[width + leaf, _LEAST] = np.inf
    for leaf in range(len(under)):
        tree[width + leaf, _UNDER], tree[width + leaf, _PASSING] = under[leaf], passing[leaf]
        if can_cut[leaf]:
            tree[width + leaf, _LEAST] = passing[leaf]
    for node in range(width - 1, 0, -1):
        _join(tree, node)
    return float(min(tree[1, _LEAST], tree[1, _UNDER]))


@kernel
def sweep(
    tree: Floats, edges: Ints, leaves: Ints, under: Floats, passing: Floats, least: Floats
) -> None:
    """Bring the first cut down level by level, giving each level's events their new losses.

    The arrays are in order of the first score, and `edges` bounds its levels.
    """
    width = len(tree) // 2
    for level in range(len(edges) - 2, -1, -1):
        for event in range(edges[level], edges[level + 1]):
            node = width + leaves[event]
            tree[node, _UNDER], tree[node, _PASSING] = under[event], passing[event]
            if tree[node, _LEAST] < np.inf:
                tree[node, _LEAST] = passing[event]
            while node > 1:
                node //= 2
                _join(tree, node)
        least[level] = min(tree[1, _LEAST], tree[1, _UNDER])
