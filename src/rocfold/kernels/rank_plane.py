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
- `counts[axis, cut, side]` is the number of events that pass that one cut, and `margins` is the
  same for their weight, so cut 0 gives the total.
- `others[axis, side]` lists one side's events from the highest score on that axis down, and gives
  each one's level on the other axis. `weights` has their weights in the same places, or is empty.
- `frontier` has the false alarms and hits so far, ascending, after a first point (−1, −1) that
  beats nothing. The last of them with at most `b << shift` false alarms is at `guide[b]`.
- Weights are whole numbers, so every sum is exact in any order.
"""

import numpy as np

from rocfold.kernels.jit import Ints, Mask, inlined_kernel, kernel


@kernel
def tag(order: Ints, edges: Ints, is_positive: Mask, tags: Ints) -> None:
    """Give each event a tag, which is twice its level on one axis plus its side."""
    for level in range(len(edges) - 1):
        for place in range(edges[level], edges[level + 1]):
            tags[np.uint64(order[place])] = 2 * level
    for event in range(len(tags)):
        tags[event] += is_positive[event]


@kernel
def lay_out(
    edges: Ints,
    other_tags: Ints,
    event_weights: Ints,
    counts: Ints,
    margins: Ints,
    others: Ints,
    weights: Ints,
) -> None:
    """Fill in the last four arrays for one axis. Without `event_weights`, only two are needed.

    The events' tags on the other axis, and their weights, are in ascending order of this one.
    """
    negatives = 0
    positives = 0
    for level in range(len(edges) - 2, -1, -1):
        if len(event_weights):
            margins[level, 0] = margins[level + 1, 0]
            margins[level, 1] = margins[level + 1, 1]
        for event in range(np.uint64(edges[level]), np.uint64(edges[level + 1])):
            side = other_tags[event] & 1
            slot = negatives + side * (positives - negatives)
            others[side, slot] = other_tags[event] >> 1
            if len(event_weights):
                weights[side, slot] = event_weights[event]
                margins[level, side] += event_weights[event]
            negatives += 1 - side
            positives += side
        counts[level, 0] = negatives
        counts[level, 1] = positives


@kernel
def tally(tags: Ints, event_weights: Ints, shift: int, grid: Ints) -> None:
    """Add each event to `grid[row, column, side]`, whose cells span 2 to the `shift` levels."""
    for event in range(tags.shape[1]):
        row = tags[0, event] >> (shift + 1)
        column = tags[1, event] >> (shift + 1)
        grid[row, column, tags[0, event] & 1] += event_weights[event] if len(event_weights) else 1


@inlined_kernel
def _passing(
    others: Ints, weights: Ints, strip: tuple[int, int, int, int], cuts: tuple[int, int, int]
) -> tuple[int, int, int]:
    """Return the weight in a strip that passes each of three cuts on the other axis.

    The strip is given as its axis, its side, and its start and end among those events.
    """
    axis, side, start, end = strip
    low = np.int32(cuts[0])
    middle = np.int32(cuts[1])
    high = np.int32(cuts[2])
    if weights.size == 0:
        # Sums that stay in 32 bits let a vector hold twice as many.
        count_low = count_middle = count_high = np.int32(0)
        for event in range(np.uint64(start), np.uint64(end)):
            level = others[axis, side, event]
            count_low = np.int32(count_low + (level >= low))
            count_middle = np.int32(count_middle + (level >= middle))
            count_high = np.int32(count_high + (level >= high))
        return int(np.int64(count_low)), int(np.int64(count_middle)), int(np.int64(count_high))
    weight_low = weight_middle = weight_high = 0
    for event in range(np.uint64(start), np.uint64(end)):
        level = others[axis, side, event]
        weight = weights[axis, side, event]
        weight_low += weight if level >= low else 0
        weight_middle += weight if level >= middle else 0
        weight_high += weight if level >= high else 0
    return weight_low, weight_middle, weight_high


@inlined_kernel
def _is_beaten(frontier: Ints, guide: Ints, shift: int, false_alarms: int, hits: int) -> bool:
    """Return whether the frontier has a point as good as this one."""
    bucket = np.uint64(false_alarms >> shift)
    low = guide[bucket]
    # Where a bucket is one count wide, the guide has led to the very point.
    high = guide[bucket + np.uint64(1)] if shift else low
    while low < high:
        middle = (low + high + 1) >> 1
        if frontier[middle, 0] <= false_alarms:
            low = middle
        else:
            high = middle - 1
    return bool(frontier[np.uint64(low), 1] >= hits)


@kernel
def refine(
    origins: Ints,
    corners: Ints,
    half: int,
    last_cuts: Ints,
    counts: Ints,
    margins: Ints,
    others: Ints,
    weights: Ints,
    rule: Ints,
    frontier: Ints,
    guide: Ints,
    shift: int,
    grids: Ints,
    new_points: Ints,
) -> int:
    """Fill `grids[cell, row, column, side]` with Q, and return the number of new points found.

    The new points are those of the grids that the frontier does not beat. They go to `new_points`
    as rows of (false alarms, hits, first cut, second cut). `rule` has the coefficients of the
    total, each margin and Q in the weight that alarms.
    """
    point = np.empty(2, dtype=np.int64)
    count = 0
    for cell in range(len(origins)):
        first = origins[cell, 0]
        second = origins[cell, 1]
        rows = (first, min(first + half, last_cuts[0]), min(first + 2 * half, last_cuts[0]))
        columns = (second, min(second + half, last_cuts[1]), min(second + 2 * half, last_cuts[1]))
        for side in range(2):
            # In the outer rows, the middle column is the last plus the strip between them.
            strip = (1, side, counts[1, columns[2], side], counts[1, columns[1], side])
            sums = _passing(others, weights, strip, rows)
            for corner in range(2):
                row = 2 * corner
                grids[cell, row, 0, side] = corners[cell, corner, 0, side]
                grids[cell, row, 2, side] = corners[cell, corner, 1, side]
                grids[cell, row, 1, side] = corners[cell, corner, 1, side] + sums[row]
            # Likewise, the middle row is the last row plus the strip between them.
            strip = (0, side, counts[0, rows[2], side], counts[0, rows[1], side])
            sums = _passing(others, weights, strip, columns)
            for column in range(3):
                grids[cell, 1, column, side] = grids[cell, 2, column, side] + sums[column]

        # The corners were tried with the parent cell.
        for row, column in ((0, 1), (1, 0), (1, 1), (1, 2), (2, 1)):
            for side in range(2):
                point[side] = (
                    rule[0] * margins[0, 0, side]
                    + rule[1] * margins[0, rows[row], side]
                    + rule[2] * margins[1, columns[column], side]
                    + rule[3] * grids[cell, row, column, side]
                )
            if not _is_beaten(frontier, guide, shift, point[0], point[1]):
                new_points[count, 0] = point[0]
                new_points[count, 1] = point[1]
                new_points[count, 2] = rows[row]
                new_points[count, 3] = columns[column]
                count += 1
    return count


@inlined_kernel
def _weight_in(forms: Ints, form: int, side: int, passing: Ints) -> int:
    """Return the weight of one side in the regions of a quarter that a form stands for."""
    weight = 0
    for row in range(3):
        for column in range(3):
            weight += forms[form, side, row, column] * passing[side, row, column]
    return weight


@kernel
def survivors(
    origins: Ints,
    grids: Ints,
    half: int,
    last_cuts: Ints,
    margins: Ints,
    forms: Ints,
    frontier: Ints,
    guide: Ints,
    shift: int,
    child_origins: Ints,
    child_corners: Ints,
    best_cases: Ints,
) -> int:
    """Write the quarters worth refining to the last three arrays, and return how many there are.

    A quarter's best case has only the false alarms that must happen in it, and all the hits that
    can. It is dropped if the frontier beats that point. It is also dropped if raising one cut right
    across it harms no event, since the quarter beyond it then has points that are as good.

    `forms[form, side]` gives a weight from the 3 × 3 weights that pass no cut, the quarter's lower
    cut and its upper cut of each score. Form 2 is the best case, and the form of each axis is the
    weight that raising its cut could harm.
    """
    passing = np.empty((2, 3, 3), dtype=np.int64)
    count = 0
    for cell in range(len(origins)):
        for quarter in range(4):
            row = quarter >> 1
            column = quarter & 1
            first = origins[cell, 0] + row * half
            second = origins[cell, 1] + column * half
            if first >= last_cuts[0] or second >= last_cuts[1]:
                continue
            for side in range(2):
                passing[side, 0, 0] = margins[0, 0, side]
                for step in range(2):
                    first_cut = min(first + step * half, last_cuts[0])
                    second_cut = min(second + step * half, last_cuts[1])
                    passing[side, 1 + step, 0] = margins[0, first_cut, side]
                    passing[side, 0, 1 + step] = margins[1, second_cut, side]
                    passing[side, 1 + step, 1] = grids[cell, row + step, column, side]
                    passing[side, 1 + step, 2] = grids[cell, row + step, column + 1, side]
                best_cases[count, side] = _weight_in(forms, 2, side, passing)
            if _is_beaten(frontier, guide, shift, best_cases[count, 0], best_cases[count, 1]):
                continue
            child_origins[count, 0] = first
            child_origins[count, 1] = second
            is_needed = True
            for axis in range(2):
                harm = _weight_in(forms, axis, 0, passing) + _weight_in(forms, axis, 1, passing)
                is_needed &= (harm > 0) | (child_origins[count, axis] + half >= last_cuts[axis])
            for side in range(2):
                for step in range(2):
                    child_corners[count, step, 0, side] = passing[side, 1 + step, 1]
                    child_corners[count, step, 1, side] = passing[side, 1 + step, 2]
            count += is_needed
    return count
