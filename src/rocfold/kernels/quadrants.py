"""The best pair of cuts on two ranked scores, by a sweep over one and a tree over the other."""

from rocfold.kernels.jit import Floats, Ints, kernel

# The tree is an array of (sum, least suffix sum) per node, with the root at 1 and the leaves in
# its second half. The empty suffix counts, so a least suffix sum is never above zero.


@kernel
def _join(tree: Floats, node: int) -> None:
    low, high = 2 * node, 2 * node + 1
    tree[node, 0] = tree[low, 0] + tree[high, 0]
    tree[node, 1] = min(tree[high, 1], tree[high, 0] + tree[low, 1])


@kernel
def plant(tree: Floats, leaves: Floats) -> None:
    width = len(tree) // 2
    for leaf in range(len(leaves)):
        tree[width + leaf, 0] = leaves[leaf]
        tree[width + leaf, 1] = min(leaves[leaf], 0.0)
    for node in range(width - 1, 0, -1):
        _join(tree, node)


@kernel
def sweep(
    tree: Floats, edges: Ints, leaves: Ints, changes: Floats, least: Floats, low: int, high: int
) -> None:
    """Add the events of levels high−1 down to low; after each level, record the root's least.

    `leaves` and `changes` are in order of the swept score, and `edges` bounds its levels.
    """
    width = len(tree) // 2
    for level in range(high - 1, low - 1, -1):
        for event in range(edges[level], edges[level + 1]):
            node = width + leaves[event]
            tree[node, 0] += changes[event]
            tree[node, 1] = min(tree[node, 0], 0.0)
            while node > 1:
                node //= 2
                _join(tree, node)
        least[level] = tree[1, 1]
