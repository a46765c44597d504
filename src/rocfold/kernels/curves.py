"""Two-class curves and areas from sorted scores."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, kernel


@kernel
def split(scores: Floats, is_positive: Mask) -> tuple[Floats, Floats]:
    size = len(scores)
    parted = np.empty(size)
    front, back = 0, size - 1
    # Writing to both ends and moving one of them avoids a branch that cannot be predicted.
    for event in range(size):
        parted[front] = scores[event]
        parted[back] = scores[event]
        back -= is_positive[event]
        front += 1 - is_positive[event]
    return parted[:front], parted[front:]


@kernel
def merge(negatives: Floats, positives: Floats) -> tuple[Floats, Floats, Floats]:
    """From each class's ascending scores: the descending levels and the counts at or above."""
    size = len(negatives) + len(positives)
    levels, false_alarms, hits = np.empty(size), np.empty(size + 1), np.empty(size + 1)
    false_alarms[0] = hits[0] = 0.0
    left, right, count = len(negatives), len(positives), 0
    previous = np.nan
    for _ in range(size):
        if left > 0 and right > 0:
            from_negatives = negatives[left - 1] >= positives[right - 1]
            level = max(negatives[left - 1], positives[right - 1])
        else:
            from_negatives = left > 0
            level = negatives[left - 1] if from_negatives else positives[right - 1]
        left -= from_negatives
        right -= 1 - from_negatives
        count += level != previous
        previous = level
        levels[count - 1] = level
        false_alarms[count] = len(negatives) - left
        hits[count] = len(positives) - right
    return levels[:count], false_alarms[: count + 1], hits[: count + 1]


@kernel
def accumulate(scores: Floats, is_positive: Mask, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """As `merge`, for weighted events in ascending order of score."""
    size = len(scores)
    levels, false_alarms, hits = np.empty(size), np.empty(size + 1), np.empty(size + 1)
    false_alarms[0] = hits[0] = 0.0
    count, previous, negative_weight, positive_weight = 0, np.nan, 0.0, 0.0
    for event in range(size - 1, -1, -1):
        positive_weight += weights[event] * is_positive[event]
        negative_weight += weights[event] * (1 - is_positive[event])
        count += scores[event] != previous
        previous = scores[event]
        levels[count - 1] = previous
        false_alarms[count] = negative_weight
        hits[count] = positive_weight
    return levels[:count], false_alarms[: count + 1], hits[: count + 1]


@kernel
def ordered_pairs(negatives: Floats, positives: Floats) -> float:
    """How many positives outscore a negative, over all pairs and with ties as half."""
    below = through = twice = 0
    for score in positives:
        while below < len(negatives) and negatives[below] < score:
            below += 1
        through = max(through, below)
        while through < len(negatives) and negatives[through] == score:
            through += 1
        twice += below + through
    return twice / 2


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
