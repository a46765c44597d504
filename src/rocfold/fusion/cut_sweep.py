"""The exact best pair of cuts on two scores under a Boolean rule, in O(n log n)."""

from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.goals.ties import near_best
from rocfold.ordering.lines import Line
from rocfold.runtime.threads import checkpoint

# A kernel cannot be interrupted, so it sweeps only this many levels at a time.
_LEVELS_PER_CALL = 1 << 18


@dataclass(frozen=True)
class CutPair:
    """A cut on each of two scores, as the number of levels under it, and their total loss."""

    below_first: int
    below_second: int
    loss: float


def best_pair(first: Line, second: Line, losses: Floats, alarms: Ints) -> CutPair:
    """Return the pair of cuts with the least loss. Among equal pairs, the cuts are the highest.

    `losses[0]` is each event's loss without an alarm and `losses[1]` with one. `alarms` is indexed
    by whether each score passes its cut.
    """
    in_second_order = losses.take(second.order, axis=1)
    least_by_first_cut = _sweep_first_cut(first, second, losses, in_second_order, alarms)
    below_first = int(near_best(least_by_first_cut)[-1])

    # The sweep does not record where the second cut was, so it is found again for this first cut.
    passes_first = first.ranks[second.order] >= below_first
    under, passing = np.where(passes_first, in_second_order[alarms[1]], in_second_order[alarms[0]])
    totals = np.r_[0, np.cumsum(under)] + np.r_[np.cumsum(passing[::-1])[::-1], 0]
    below_second = int(near_best(totals[second.edges])[-1])
    return CutPair(below_first, below_second, float(least_by_first_cut.min()))


def _sweep_first_cut(
    first: Line, second: Line, losses: Floats, in_second_order: Floats, alarms: Ints
) -> Floats:
    """Return, for each cut on the first score, the least loss over the cuts on the second.

    `in_second_order` is `losses` sorted by the second score. See `kernels.quadrants` for the tree.
    """
    event_count = losses.shape[1]
    level_count = len(first.levels)
    leaf_of_event = np.empty(event_count, dtype=np.int64)
    leaf_of_event[second.order] = np.arange(event_count)
    leaf_count = 1 << (event_count - 1).bit_length()
    tree = np.zeros((2 * leaf_count, 3))
    least = np.empty(level_count + 1)

    # The first cut starts above every score.
    under, passing = in_second_order[alarms[0]]
    least[-1] = kernels.quadrants.build_tree(tree, under, passing, second.starts)

    # As it comes down, each event that passes it takes on these losses.
    in_first_order = losses.take(first.order, axis=1)
    leaves = leaf_of_event[first.order]
    under = in_first_order[alarms[1, 0]]
    passing = in_first_order[alarms[1, 1]]
    for lowest in reversed(range(0, level_count, _LEVELS_PER_CALL)):
        checkpoint()
        edges = first.edges[lowest : lowest + _LEVELS_PER_CALL + 1]
        kernels.quadrants.sweep(tree, edges, leaves, under, passing, least[lowest:])
    return least
