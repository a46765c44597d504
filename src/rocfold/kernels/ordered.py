"""Dynamic programmes over events in ascending order of one score.

A level is a group of tied events: level i holds the events from `edges[i]` up to `edges[i + 1]`.
`extend_cuts` and `trace_cuts` find the best cuts between ordered decisions. `in_order` and
`placements` give the volume under the ROC surface, and each event's part in it.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, kernel

# Equal losses may differ by rounding, up to this factor.
_TIE_FACTOR = 1 + 1e-13


@kernel
def extend_cuts(
    edges: Ints, rows: Ints, weights: Floats, table: Floats, least: Floats, unused: Mask
) -> None:
    """Take more levels into the search for the best cuts, updating `least` and filling `unused`.

    Decisions may only rise with the score, and an event loses
    `weights[event] * table[rows[event], decision]`. `least[k]` is the least loss so far with no
    decision above the k-th. It is reached either by giving the latest level decision k, or as
    `least[k - 1]` is. `unused[level, k]` records the second case, which wins a tie.
    """
    width = len(least)
    for level in range(len(edges) - 1):
        for event in range(edges[level], edges[level + 1]):
            for decision in range(width):
                least[decision] += weights[event] * table[rows[event], decision]
        unused[level, 0] = False
        for decision in range(1, width):
            unused[level, decision] = least[decision - 1] <= least[decision] * _TIE_FACTOR
            least[decision] = min(least[decision - 1], least[decision])


@kernel
def trace_cuts(unused: Mask) -> Ints:
    """Return the number of levels under each best cut, from the record that `extend_cuts` made.

    It walks down from the highest level and decision, and cuts wherever a decision is unused.
    """
    levels, width = unused.shape
    levels_below = np.zeros(width - 1, dtype=np.int64)
    decision = width - 1
    for level in range(levels - 1, -1, -1):
        while unused[level, decision]:
            decision -= 1
            levels_below[decision] = level + 1
    return levels_below


@kernel
def in_order(edges: Ints, places: Ints, shares: Floats, classes: int, ties_count: bool) -> float:
    """Return the chance that one event drawn from each class comes out in the classes' order.

    `places` is each event's class by its place in the order, and `shares` its part of that class.
    With `ties_count`, ties are broken at random; without it, a tie is out of order.
    """
    # chance[k]: the first k classes lie among the levels so far, and in order.
    chance = np.zeros(classes + 1)
    level_shares = np.zeros(classes)
    chance[0] = 1.0
    for level in range(len(edges) - 1):
        first = edges[level]
        end = edges[level + 1]
        if end - first == 1:
            chance[places[first] + 1] += chance[places[first]] * shares[first]
            continue
        for event in range(first, end):
            level_shares[places[event]] += shares[event]
        # The classes from `start` to `last` may all be drawn from this level. Going downwards
        # leaves `chance[start]` as it was before the level until it has been read.
        for last in range(classes - 1, -1, -1):
            # A run of tied classes falls in order once in (its length)! tries.
            run_chance = 1.0
            for start in range(last, -1, -1):
                run_chance *= level_shares[start] / (last - start + 1)
                chance[last + 1] += chance[start] * run_chance
                if run_chance == 0 or not ties_count:
                    break
            level_shares[last] = 0.0
    return float(chance[classes])


@kernel
def placements(edges: Ints, places: Ints, shares: Floats, classes: int) -> Floats:
    """Return, for each event, the chance of `in_order` when it is the one drawn from its class.

    Ties are broken at random. A draw in order has three parts: the classes under the event's level,
    a run of classes tied in that level, and the classes above it. A pass downwards finds the
    chances of the last part, and a pass upwards combines them with the other two.
    """
    levels = len(edges) - 1
    # after[level, k]: the classes from the k-th on lie in the level or above it, and in order.
    after = np.zeros((levels + 1, classes + 1))
    # before[k]: the first k classes lie among the levels so far, and in order.
    before = np.zeros(classes + 1)
    level_shares = np.zeros(classes)
    by_class = np.empty(classes)
    by_event = np.empty(len(places))
    after[levels, classes] = 1.0
    before[0] = 1.0

    for level in range(levels - 1, -1, -1):
        for event in range(edges[level], edges[level + 1]):
            level_shares[places[event]] += shares[event]
        after[level, classes] = 1.0
        for start in range(classes):
            total = after[level + 1, start]
            run_chance = 1.0
            for last in range(start, classes):
                run_chance *= level_shares[last] / (last - start + 1)
                if run_chance == 0:
                    break
                total += run_chance * after[level + 1, last + 1]
            after[level, start] = total
            level_shares[start] = 0.0

    for level in range(levels):
        for event in range(edges[level], edges[level + 1]):
            level_shares[places[event]] += shares[event]
        for place in range(classes):
            by_class[place] = 0.0
        for last in range(classes - 1, -1, -1):
            run_chance = 1.0
            for start in range(last, -1, -1):
                run_chance *= level_shares[start] / (last - start + 1)
                if run_chance == 0:
                    break
                for place in range(start, last + 1):
                    # This class is known to be drawn from the level, so its share is divided out.
                    given_drawn = run_chance / level_shares[place]
                    by_class[place] += before[start] * given_drawn * after[level + 1, last + 1]
                before[last + 1] += before[start] * run_chance
        for place in range(classes):
            level_shares[place] = 0.0
        for event in range(edges[level], edges[level + 1]):
            by_event[event] = by_class[places[event]]
    return by_event
