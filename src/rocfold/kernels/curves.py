"""Two-class curves and areas from sorted scores."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel


@kernel
def merge(
    negatives: Floats,
    positives: Floats,
    alarms_above: float,
    hits_above: float,
    levels: Floats,
    false_alarms: Floats,
    hits: Floats,
) -> int:
    """From each class's ascending scores: the descending levels, and the counts at or above each.

    Returns the number of levels.
    """
    left, right, count = len(negatives), len(positives), 0
    all_alarms, all_hits, previous = alarms_above + left, hits_above + right, np.nan
    for _ in range(left + right):
        if left > 0 and right > 0:
            negative, positive = negatives[np.uint64(left - 1)], positives[np.uint64(right - 1)]
            from_negatives, level = negative >= positive, max(negative, positive)
        else:
            from_negatives = left > 0
            level = negatives[left - 1] if from_negatives else positives[right - 1]
        left -= from_negatives
        right -= 1 - from_negatives
        count += level != previous
        previous, place = level, np.uint64(count - 1)
        levels[place], false_alarms[place], hits[place] = level, all_alarms - left, all_hits - right
    return count


@kernel
def accumulate(
    scores: Floats,
    order: Ints,
    weights: Floats,
    negatives: int,
    levels: Floats,
    false_alarms: Floats,
    hits: Floats,
) -> int:
    """As `merge`, from zero, for ascending scores. Before sorting, the negatives came first."""
    count, previous, negative_weight, positive_weight = 0, np.nan, 0.0, 0.0
    for step in range(len(scores) - 1, -1, -1):
        event = order[step]
        weight, is_positive = weights[np.uint64(event)], event >= negatives
        positive_weight += weight * is_positive
        negative_weight += weight * (1 - is_positive)
        count += scores[step] != previous
        previous, place = scores[step], np.uint64(count - 1)
        levels[place], false_alarms[place], hits[place] = previous, negative_weight, positive_weight
    return count


@kernel
def twice_ordered_pairs(negatives: Floats, positives: Floats) -> int:
    """Over all pairs: 2 where the positive has the higher score, and 1 for a tie."""
    total, rivals, size = 0, len(negatives), len(positives)
    # Two merges without branches, which break ties in opposite ways and run side by side.
    below = first = through = second = 0
    while below < rivals and first < size and through < rivals and second < size:
        passed = negatives[np.uint64(below)] < positives[np.uint64(first)]
        reached = negatives[np.uint64(through)] <= positives[np.uint64(second)]
        total += below * (1 - passed) + through * (1 - reached)
        below, first = below + passed, first + 1 - passed
        through, second = through + reached, second + 1 - reached
    for place in range(first, size):
        while below < rivals and negatives[below] < positives[place]:
            below += 1
        total += below
    for place in range(second, size):
        while through < rivals and negatives[through] <= positives[place]:
            through += 1
        total += through
    return total


@kernel
def upper_hull(x: Floats, y: Floats) -> Ints:
    """The corners of the upper convex hull of points in ascending order of x, then of y."""
    corners = np.empty(len(x), dtype=np.int64)
    count = 0
    for point in range(len(x)):
        while count >= 2:
            first, second = corners[count - 2], corners[count - 1]
            rise = (y[second] - y[first]) * (x[point] - x[second])
            if rise > (y[point] - y[second]) * (x[second] - x[first]):
                break
            count -= 1
        corners[count] = point
        count += 1
    return corners[:count]
