"""Halving cells of the plane of two cuts.

Q(i, j) is the weight of each class that passes cut i of the first score and cut j of the second.
A cell holds its lowest corner and Q at its four corners. Weights are whole numbers, so every sum
is exact in any order. `margins[axis, cut]` is the weight that passes that one cut.
"""

import numba
import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel, summing_kernel


@summing_kernel
def _passing(others: Ints, weights: Floats, start: int, end: int, cuts: Ints, sums: Floats) -> None:
    """The weight of each class in a strip of events that passes each of three other cuts."""
    low, middle, high = cuts[0], cuts[1], cuts[2]
    n0 = n1 = n2 = p0 = p1 = p2 = 0.0
    for event in range(numba.uint64(start), numba.uint64(end)):
        rank, negative, positive = others[event], weights[0, event], weights[1, event]
        n0, p0 = n0 + (negative if rank >= low else 0.0), p0 + (positive if rank >= low else 0.0)
        n1, p1 = (
            n1 + (negative if rank >= middle else 0.0),
            p1 + (positive if rank >= middle else 0.0),
        )
        n2, p2 = n2 + (negative if rank >= high else 0.0), p2 + (positive if rank >= high else 0.0)
    sums[0, 0], sums[1, 0], sums[2, 0], sums[0, 1], sums[1, 1], sums[2, 1] = n0, n1, n2, p0, p1, p2


@kernel
def _beaten(
    false_alarms: Floats, hits: Floats, alarms: float, hit: float, near: int
) -> tuple[bool, int]:
    """Whether the frontier has a point as good, and its index; the search starts `near` it."""
    low, high, step = near, near + 1, 1
    while false_alarms[low] > alarms:
        low, high, step = max(low - step, 0), low, 2 * step
    while high < len(false_alarms) and false_alarms[high] <= alarms:
        low, high, step = high, min(high + step, len(false_alarms)), 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if false_alarms[middle] <= alarms else (low, middle)
    return hits[low] >= hit, low


@kernel
def refine(
    origins: Ints,
    corners: Floats,
    half: int,
    edges: tuple[Ints, Ints],
    others: tuple[Ints, Ints],
    weights: tuple[Floats, Floats],
    margins: Floats,
    rule: Floats,
    false_alarms: Floats,
    hits: Floats,
    grids: Floats,
    found: Floats,
) -> int:
    """Fill in Q on each cell's 3 × 3 grid. Points that the frontier does not beat go to `found`.

    `rule` has the coefficients of the total, each margin and Q in the weight that alarms.
    """
    cuts, sums, count, near = np.empty((2, 3), dtype=np.int32), np.empty((3, 2)), 0, 0
    for cell in range(len(origins)):
        for axis in range(2):
            for step in range(3):
                cuts[axis, step] = min(origins[cell, axis] + step * half, len(edges[axis]) - 1)
        start, end = edges[1][cuts[1, 1]], edges[1][cuts[1, 2]]
        _passing(others[1], weights[1], start, end, cuts[0], sums)
        for side in range(2):
            for a in range(2):
                grids[cell, 2 * a, 0, side] = corners[cell, a, 0, side]
                grids[cell, 2 * a, 2, side] = corners[cell, a, 1, side]
                grids[cell, 2 * a, 1, side] = corners[cell, a, 1, side] + sums[2 * a, side]
        start, end = edges[0][cuts[0, 1]], edges[0][cuts[0, 2]]
        _passing(others[0], weights[0], start, end, cuts[1], sums)
        for b in range(3):
            for side in range(2):
                grids[cell, 1, b, side] = grids[cell, 2, b, side] + sums[b, side]
        for a in range(3):
            for b in range(3):
                if a != 1 and b != 1:
                    continue
                i, j = cuts[0, a], cuts[1, b]
                for side in range(2):
                    found[count, side] = (
                        rule[0] * margins[0, 0, side]
                        + rule[1] * margins[0, i, side]
                        + rule[2] * margins[1, j, side]
                        + rule[3] * grids[cell, a, b, side]
                    )
                found[count, 2], found[count, 3] = i, j
                beaten, near = _beaten(false_alarms, hits, found[count, 0], found[count, 1], near)
                count += not beaten
    return count


@kernel
def survivors(
    origins: Ints,
    grids: Floats,
    half: int,
    last: Ints,
    margins: Floats,
    hopes: Floats,
    false_alarms: Floats,
    hits: Floats,
    costs: Floats,
    least: float,
    child_origins: Ints,
    child_corners: Floats,
) -> int:
    """Keep the quarters whose most hopeful point beats the frontier, and costs under `least`.

    `hopes[side]` has the coefficients of that point in the 3 × 3 weights that pass no cut, the
    quarter's lower cut and its upper cut of each score.
    """
    hope, count, near = np.empty(2), 0, 0
    for cell in range(len(origins)):
        for a in range(2):
            for b in range(2):
                i, j = origins[cell, 0] + a * half, origins[cell, 1] + b * half
                if i >= last[0] or j >= last[1]:
                    continue
                i_end, j_end = min(i + half, last[0]), min(j + half, last[1])
                for side in range(2):
                    hope[side] = (
                        hopes[side, 0, 0] * margins[0, 0, side]
                        + hopes[side, 1, 0] * margins[0, i, side]
                        + hopes[side, 2, 0] * margins[0, i_end, side]
                        + hopes[side, 0, 1] * margins[1, j, side]
                        + hopes[side, 0, 2] * margins[1, j_end, side]
                    )
                    for x in range(2):
                        for y in range(2):
                            passing = grids[cell, a + x, b + y, side]
                            child_corners[count, x, y, side] = passing
                            hope[side] += hopes[side, 1 + x, 1 + y] * passing
                child_origins[count, 0], child_origins[count, 1] = i, j
                if costs[0] * hope[0] + costs[1] * (margins[0, 0, 1] - hope[1]) < least:
                    beaten, near = _beaten(false_alarms, hits, hope[0], hope[1], near)
                    count += not beaten
    return count
