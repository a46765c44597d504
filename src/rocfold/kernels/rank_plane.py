"""Halving cells of the plane of two cuts, to find the fused ROC curve of two scores.

A cut is given as the number of levels under it, and Q(i, j) is the weight of each class that passes
cut i of the first score and cut j of the second. Under any Boolean rule, the weight that alarms is
a linear function of Q and of the weights that pass each cut alone.

A cell is a square of pairs of cuts, whose side is 2 × `half` levels. It holds its lowest corner,
the origin, and Q at its four corners. `refine` finds Q on the 3 × 3 grid that quarters each cell,
and `survivors` keeps the quarters that could still improve the frontier, as the next cells.

The kernels share these conventions:

- `axis` is 0 for the first score and 1 for the second. A row is a cut of the first, and a column a
  cut of the second.
- `side` is 0 for the negatives and 1 for the positives.
- `margins[axis, cut, side]` is the weight that passes that one cut, so cut 0 gives the total.
- `false_alarms` and `hits` are the frontier so far, ascending, after a first point (−1, −1) that
  beats nothing.
- Weights are whole numbers, so every sum is exact in any order.
"""

import numba
import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel, summing_kernel


@summing_kernel
def _passing(
    other_ranks: Ints, weights: Floats, start: int, end: int, cuts: Ints, sums: Floats
) -> None:
    """Fill `sums[cut, side]` with the weight in a strip that passes each of three `cuts`.

    The strip is the events from `start` to `end` in order of one score. The cuts are on the other.
    """
    low = cuts[0]
    middle = cuts[1]
    high = cuts[2]
    # Six plain variables stay in registers, which lets the loop vectorise.
    negatives_low = 0.0
    negatives_middle = 0.0
    negatives_high = 0.0
    positives_low = 0.0
    positives_middle = 0.0
    positives_high = 0.0
    for event in range(numba.uint64(start), numba.uint64(end)):
        rank = other_ranks[event]
        negative = weights[0, event]
        positive = weights[1, event]
        negatives_low += negative if rank >= low else 0.0
        positives_low += positive if rank >= low else 0.0
        negatives_middle += negative if rank >= middle else 0.0
        positives_middle += positive if rank >= middle else 0.0
        negatives_high += negative if rank >= high else 0.0
        positives_high += positive if rank >= high else 0.0
    sums[0, 0] = negatives_low
    sums[1, 0] = negatives_middle
    sums[2, 0] = negatives_high
    sums[0, 1] = positives_low
    sums[1, 1] = positives_middle
    sums[2, 1] = positives_high


@kernel
def _beaten(
    false_alarms: Floats, hits: Floats, point_false_alarms: float, point_hits: float, near: int
) -> tuple[bool, int]:
    """Return whether the frontier has a point as good as this one, and the index that decides it.

    That is the last point with no more false alarms. Successive searches end close together, so
    this one starts at the index `near`, doubles its step until it has a bracket, and then bisects.
    """
    low = near
    high = near + 1
    step = 1
    while false_alarms[low] > point_false_alarms:
        high = low
        low = max(low - step, 0)
        step = 2 * step
    while high < len(false_alarms) and false_alarms[high] <= point_false_alarms:
        low = high
        high = min(high + step, len(false_alarms))
        step = 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if false_alarms[middle] <= point_false_alarms else (low, middle)
    return hits[low] >= point_hits, low


@kernel
def refine(
    origins: Ints,
    corners: Floats,
    half: int,
    edges: tuple[Ints, Ints],
    other_ranks: tuple[Ints, Ints],
    weights: tuple[Floats, Floats],
    margins: Floats,
    rule: Floats,
    false_alarms: Floats,
    hits: Floats,
    grids: Floats,
    new_points: Floats,
) -> int:
    """Fill `grids[cell, row, column, side]` with Q, and return the number of new points found.

    The new points are those of the grids that the frontier does not beat. They go to `new_points`
    as rows of (false alarms, hits, first cut, second cut).

    `edges`, `other_ranks` and `weights` each hold an array per axis, for the events in that score's
    order: the bounds of its levels, the ranks in the other score, and a row of weights per side.
    `rule` has the coefficients of the total, each margin and Q in the weight that alarms.
    """
    cuts = np.empty((2, 3), dtype=np.int32)
    sums = np.empty((3, 2))
    count = 0
    near = 0
    for cell in range(len(origins)):
        for axis in range(2):
            for step in range(3):
                cuts[axis, step] = min(origins[cell, axis] + step * half, len(edges[axis]) - 1)

        # In the outer rows, the middle column is the last plus the strip of events between them.
        start = edges[1][cuts[1, 1]]
        end = edges[1][cuts[1, 2]]
        _passing(other_ranks[1], weights[1], start, end, cuts[0], sums)
        for side in range(2):
            for corner in range(2):
                row = 2 * corner
                grids[cell, row, 0, side] = corners[cell, corner, 0, side]
                grids[cell, row, 2, side] = corners[cell, corner, 1, side]
                grids[cell, row, 1, side] = corners[cell, corner, 1, side] + sums[row, side]

        # Likewise, the middle row is the last row plus the strip between them.
        start = edges[0][cuts[0, 1]]
        end = edges[0][cuts[0, 2]]
        _passing(other_ranks[0], weights[0], start, end, cuts[1], sums)
        for column in range(3):
            for side in range(2):
                grids[cell, 1, column, side] = grids[cell, 2, column, side] + sums[column, side]

        for row in range(3):
            for column in range(3):
                if row != 1 and column != 1:
                    # The corners were tried with the parent cell.
                    continue
                first_cut = cuts[0, row]
                second_cut = cuts[1, column]
                for side in range(2):
                    new_points[count, side] = (
                        rule[0] * margins[0, 0, side]
                        + rule[1] * margins[0, first_cut, side]
                        + rule[2] * margins[1, second_cut, side]
                        + rule[3] * grids[cell, row, column, side]
                    )
                new_points[count, 2] = first_cut
                new_points[count, 3] = second_cut
                is_beaten, near = _beaten(
                    false_alarms, hits, new_points[count, 0], new_points[count, 1], near
                )
                count += not is_beaten
    return count


@kernel
def survivors(
    origins: Ints,
    grids: Floats,
    half: int,
    last_cuts: Ints,
    margins: Floats,
    coefficients: Floats,
    false_alarms: Floats,
    hits: Floats,
    costs: Floats,
    least_loss: float,
    child_origins: Ints,
    child_corners: Floats,
) -> int:
    """Write the quarters worth refining to `child_origins` and `child_corners`; return how many.

    A quarter's best case has only the false alarms that must happen in it, and all the hits that
    can. The quarter is kept if the frontier does not beat that point, and if its loss is under
    `least_loss` at the `costs` of a false alarm and a miss.

    `coefficients[side]` gives the best case from the 3 × 3 weights that pass no cut, the quarter's
    lower cut and its upper cut of each score. `last_cuts` is the highest cut on each axis.
    """
    best_case = np.empty(2)
    count = 0
    near = 0
    for cell in range(len(origins)):
        for row in range(2):
            for column in range(2):
                first_low = origins[cell, 0] + row * half
                second_low = origins[cell, 1] + column * half
                if first_low >= last_cuts[0] or second_low >= last_cuts[1]:
                    continue
                first_high = min(first_low + half, last_cuts[0])
                second_high = min(second_low + half, last_cuts[1])
                for side in range(2):
                    best_case[side] = (
                        coefficients[side, 0, 0] * margins[0, 0, side]
                        + coefficients[side, 1, 0] * margins[0, first_low, side]
                        + coefficients[side, 2, 0] * margins[0, first_high, side]
                        + coefficients[side, 0, 1] * margins[1, second_low, side]
                        + coefficients[side, 0, 2] * margins[1, second_high, side]
                    )
                    for down in range(2):
                        for across in range(2):
                            passing = grids[cell, row + down, column + across, side]
                            child_corners[count, down, across, side] = passing
                            best_case[side] += coefficients[side, 1 + down, 1 + across] * passing
                child_origins[count, 0] = first_low
                child_origins[count, 1] = second_low
                fewest_misses = margins[0, 0, 1] - best_case[1]
                if costs[0] * best_case[0] + costs[1] * fewest_misses < least_loss:
                    is_beaten, near = _beaten(false_alarms, hits, best_case[0], best_case[1], near)
                    count += not is_beaten
    return count
