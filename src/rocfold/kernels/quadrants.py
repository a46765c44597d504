"""The best pair of cuts on two ranked scores, by a sweep over one and a tree over the other.

For a fixed first cut, each event has one loss if it is under the second cut and another if it
passes. A segment tree keeps the least total over all second cuts. Lowering the first cut changes
the losses of one level's events, and each change costs one walk up the tree.

The leaves are the events in order of the second score. The root is node 1, and the children of node
n are 2n and 2n + 1. Nothing is ever subtracted, so a huge cost cannot swamp the small ones.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, inner_kernel, kernel

# The columns of the tree: a node's loss if all of its events are under the second cut, if all pass
# it, and the least with the cut at one of them. That is infinite if the cut can be at none.
_UNDER = 0
_PASSING = 1
_LEAST = 2
_ROOT = 1


@inner_kernel
def _join(tree: Floats, node: int) -> None:
    """Compute a node from its two children."""
    low = 2 * node
    high = 2 * node + 1
    tree[node, _UNDER] = tree[low, _UNDER] + tree[high, _UNDER]
    tree[node, _PASSING] = tree[low, _PASSING] + tree[high, _PASSING]
    with_cut_in_low = tree[low, _LEAST] + tree[high, _PASSING]
    with_cut_in_high = tree[low, _UNDER] + tree[high, _LEAST]
    tree[node, _LEAST] = min(with_cut_in_low, with_cut_in_high)


@kernel
def build_tree(tree: Floats, under: Floats, passing: Floats, can_cut: Mask) -> float:
    """Fill a zeroed tree, and return its least loss.

    The arrays are in order of the second score. They give each event's loss under the second cut
    and past it, and whether the event begins a level, so that a cut can be made at it.
    """
    first_leaf = len(tree) // 2
    for leaf in range(first_leaf):
        tree[first_leaf + leaf, _LEAST] = np.inf
    for leaf in range(len(under)):
        node = first_leaf + leaf
        tree[node, _UNDER] = under[leaf]
        tree[node, _PASSING] = passing[leaf]
        if can_cut[leaf]:
            tree[node, _LEAST] = passing[leaf]
    for node in range(first_leaf - 1, 0, -1):
        _join(tree, node)
    # The cut may also be above every event.
    return float(min(tree[_ROOT, _LEAST], tree[_ROOT, _UNDER]))


@kernel
def sweep(
    tree: Floats, edges: Ints, leaves: Ints, under: Floats, passing: Floats, least: Floats
) -> None:
    """Bring the first cut down level by level, and fill in the `least` loss with it at each.

    The arrays are in order of the first score, and `edges` bounds its levels. `leaves` gives each
    event's leaf, and `under` and `passing` are its new losses once it passes the first cut.
    """
    first_leaf = len(tree) // 2
    for level in range(len(edges) - 2, -1, -1):
        for event in range(edges[level], edges[level + 1]):
            node = first_leaf + leaves[event]
            tree[node, _UNDER] = under[event]
            tree[node, _PASSING] = passing[event]
            if tree[node, _LEAST] < np.inf:
                tree[node, _LEAST] = passing[event]
            while node > _ROOT:
                node //= 2
                _join(tree, node)
        least[level] = min(tree[_ROOT, _LEAST], tree[_ROOT, _UNDER])
