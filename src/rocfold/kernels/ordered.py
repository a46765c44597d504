"""Dynamic programmes over events in order of one score. `edges` bounds the groups of ties."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, kernel


@kernel
def extend_cuts(
    edges: Ints, rows: Ints, weights: Floats, table: Floats, least: Floats, unused: Mask
) -> None:
    """Take in more levels. `least[k]` is the least loss so far with no decision above the k-th.

    `unused[level, k]` records that this least loss gives the level a lower decision than k.
    """
    width = len(least)
    for level in range(len(edges) - 1):
        for event in range(edges[level], edges[level + 1]):
            for k in range(width):
                least[k] += weights[event] * table[rows[event], k]
        unused[level, 0] = False
        for k in range(1, width):
            # Equal losses may differ by rounding.
            unused[level, k] = least[k - 1] <= least[k] * (1 + 1e-13)
            least[k] = min(least[k - 1], least[k])


@kernel
def trace_cuts(unused: Mask) -> Ints:
    """The number of levels under each cut."""
    levels, width = unused.shape
    below = np.zeros(width - 1, dtype=np.int64)
    k = width - 1
    for level in range(levels - 1, -1, -1):
        while unused[level, k]:
            k -= 1
            below[k] = level + 1
    return below


@kernel
def in_order(edges: Ints, places: Ints, shares: Floats, classes: int, ties_count: bool) -> float:
    """The chance that one event of each class comes out in order.

    `places` is each event's class by its place in the order, and `shares` its part of that class.
    """
    # chance[k]: the first k classes lie among the levels so far, and in order.
    chance, here = np.zeros(classes + 1), np.zeros(classes)
    chance[0] = 1.0
    for level in range(len(edges) - 1):
        first, end = edges[level], edges[level + 1]
        if end - first == 1:
            chance[places[first] + 1] += chance[places[first]] * shares[first]
            continue
        for event in range(first, end):
            here[places[event]] += shares[event]
        for last in range(classes - 1, -1, -1):
            # A run of tied classes falls in order once in (its length)! tries.
            run = 1.0
            for start in range(last, -1, -1):
                run *= here[start] / (last - start + 1)
                chance[last + 1] += chance[start] * run
                if run == 0 or not ties_count:
                    break
            here[last] = 0.0
    return float(chance[classes])


@kernel
def placements(edges: Ints, places: Ints, shares: Floats, classes: int) -> Floats:
    """For each event, the chance of `in_order` when it is the one drawn from its class."""
    levels = len(edges) - 1
    # after[level, k]: the classes from the k-th on lie above the level, and in order.
    after, before = np.zeros((levels + 1, classes + 1)), np.zeros(classes + 1)
    here, own, result = np.zeros(classes), np.empty(classes), np.empty(len(places))
    after[levels, classes] = before[0] = 1.0
    for level in range(levels - 1, -1, -1):
        for event in range(edges[level], edges[level + 1]):
            here[places[event]] += shares[event]
        after[level, classes] = 1.0
        for start in range(classes):
            total, run = after[level + 1, start], 1.0
            for last in range(start, classes):
                run *= here[last] / (last - start + 1)
                if run == 0:
                    break
                total += run * after[level + 1, last + 1]
            after[level, start], here[start] = total, 0.0
    for level in range(levels):
        for event in range(edges[level], edges[level + 1]):
            here[places[event]] += shares[event]
        for k in range(classes):
            own[k] = 0.0
        for last in range(classes - 1, -1, -1):
            run = 1.0
            for start in range(last, -1, -1):
                run *= here[start] / (last - start + 1)
                if run == 0:
                    break
                for k in range(start, last + 1):
                    own[k] += before[start] * (run / here[k]) * after[level + 1, last + 1]
                before[last + 1] += before[start] * run
        for k in range(classes):
            here[k] = 0.0
        for event in range(edges[level], edges[level + 1]):
            result[event] = own[places[event]]
    return result
