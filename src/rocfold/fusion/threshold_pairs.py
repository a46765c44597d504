"""The exact best pair of cuts on two scores under a Boolean rule, in O(n log n)."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.goals.ties import near_best
from rocfold.ordering.lines import Line
from rocfold.runtime.threads import checkpoint

_LEVELS_PER_CALL = 1 << 18


def best_pair(first: Line, second: Line, losses: Floats, alarms: Ints) -> tuple[int, int, float]:
    """The number of levels under each cut, and the least loss, which they reach.

    `losses[0]` is each event's loss without an alarm and `losses[1]` with one. `alarms` is indexed
    by whether each score passes its cut. Among equal pairs, the cuts are the highest.
    """
    size, levels = losses.shape[1], len(first.levels)
    leaf_of = np.empty(size, dtype=np.int64)
    leaf_of[second.order] = np.arange(size)
    by_second, by_first = losses.take(second.order, axis=1), losses.take(first.order, axis=1)

    tree, least = np.zeros((2 << (size - 1).bit_length(), 3)), np.empty(levels + 1)
    under, passing = by_second[alarms[0]]
    least[-1] = kernels.quadrants.build_tree(tree, under, passing, second.starts)
    passed = leaf_of[first.order], by_first[alarms[1, 0]], by_first[alarms[1, 1]]
    for low in range(0, levels, _LEVELS_PER_CALL)[::-1]:
        checkpoint()
        edges = first.edges[low : low + _LEVELS_PER_CALL + 1]
        kernels.quadrants.sweep(tree, edges, *passed, least[low:])
    below_first = int(near_best(least)[-1])

    passes = first.ranks[second.order] >= below_first
    under, passing = np.where(passes, by_second[alarms[1]], by_second[alarms[0]])
    totals = np.r_[0, np.cumsum(under)] + np.r_[np.cumsum(passing[::-1])[::-1], 0]
    return below_first, int(near_best(totals[second.edges])[-1]), float(least.min())
