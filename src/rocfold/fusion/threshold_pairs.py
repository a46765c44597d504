"""The exact best pair of cuts on two scores under a Boolean rule, in O(n log n)."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.core.ranks import Line
from rocfold.core.work import checkpoint

_LEVELS_PER_CALL = 1 << 18


def best_pair(first: Line, second: Line, changes: Floats, alarms: Ints) -> tuple[int, int]:
    """The number of levels under each cut that makes Σ changes over the alarms least.

    The rule is a + b·x + c·y + d·x·y, where x and y say whether each score passes its cut. So the
    sum is a term in the first cut alone, plus a suffix sum over the second score whose leaves
    change as the first cut comes down. Among equal pairs, the cuts are the highest.
    """
    of_first, of_second = alarms[1, 0] - alarms[0, 0], alarms[0, 1] - alarms[0, 0]
    of_both = alarms[1, 1] - alarms[1, 0] - of_second
    levels, leaves = len(first.levels), len(second.levels)

    tree = np.zeros((2 << (leaves - 1).bit_length(), 2))
    kernels.quadrants.plant(tree, _level_sums(second, of_second * changes))
    least = np.full(levels + 1, tree[1, 1])
    in_order = second.ranks[first.order], of_both * changes[first.order]
    for high in range(levels, 0, -_LEVELS_PER_CALL):
        checkpoint()
        low = max(0, high - _LEVELS_PER_CALL)
        kernels.quadrants.sweep(tree, first.edges, *in_order, least, low, high)
    below_first = _last_least(least + _suffix_sums(first, of_first * changes))

    slopes = of_second + of_both * (first.ranks >= below_first)
    return below_first, _last_least(_suffix_sums(second, slopes * changes))


def _level_sums(line: Line, values: Floats) -> Floats:
    return np.asarray(np.bincount(line.ranks, values, len(line.levels)), dtype=np.float64)


def _suffix_sums(line: Line, values: Floats) -> Floats:
    return np.append(np.cumsum(_level_sums(line, values)[::-1])[::-1], 0.0)


def _last_least(values: Floats) -> int:
    return len(values) - 1 - int(values[::-1].argmin())
