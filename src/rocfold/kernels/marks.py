"""Matching marks to targets, and gathering several detectors' marks into clusters.

A box is a row of left, top, width and height. A point is a row of two or three coordinates.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, inner_kernel, kernel


@inner_kernel
def _overlap(marks: Floats, mark: int, others: Floats, other: int, is_crowd: bool) -> float:
    """Return two boxes' intersection over their union, or for a crowd over the mark's area."""
    right = min(marks[mark, 0] + marks[mark, 2], others[other, 0] + others[other, 2])
    width = right - max(marks[mark, 0], others[other, 0])
    if width <= 0:
        return 0.0
    bottom = min(marks[mark, 1] + marks[mark, 3], others[other, 1] + others[other, 3])
    height = bottom - max(marks[mark, 1], others[other, 1])
    if height <= 0:
        return 0.0
    shared = width * height
    area = marks[mark, 2] * marks[mark, 3]
    if is_crowd:
        return float(shared / area)
    return float(shared / (area + others[other, 2] * others[other, 3] - shared))


@inner_kernel
def _squared_distance(marks: Floats, mark: int, others: Floats, other: int) -> float:
    total = 0.0
    for axis in range(marks.shape[1]):
        step = marks[mark, axis] - others[other, axis]
        total += step * step
    return total


@kernel
def match_boxes(
    turns: Ints,
    images: Ints,
    classes: Ints,
    boxes: Floats,
    first_targets: Ints,
    target_classes: Ints,
    target_boxes: Floats,
    is_crowd: Mask,
    least_overlap: float,
    finders: Ints,
    is_on_target: Mask,
) -> None:
    """Give each mark, in the order of `turns`, the free target that it overlaps most.

    An image's targets start at its entry in `first_targets`. `finders` gets the mark that took each
    target, and starts as −1. `is_on_target` is set for a mark that took one, or lies on a crowd.
    """
    for mark in turns:
        best = -1
        best_overlap = least_overlap
        for target in range(first_targets[images[mark]], first_targets[images[mark] + 1]):
            if target_classes[target] != classes[mark] or finders[target] >= 0:
                continue
            overlap = _overlap(boxes, mark, target_boxes, target, is_crowd[target])
            if is_crowd[target]:
                if overlap >= least_overlap:
                    is_on_target[mark] = True
            elif overlap >= best_overlap:
                best = target
                best_overlap = overlap
        if best >= 0:
            finders[best] = mark
            is_on_target[mark] = True


@kernel
def match_points(
    turns: Ints,
    images: Ints,
    classes: Ints,
    points: Floats,
    first_targets: Ints,
    target_classes: Ints,
    target_points: Floats,
    is_ignored: Mask,
    radii: Floats,
    finders: Ints,
    is_on_target: Mask,
) -> None:
    """Do as `match_boxes` does, where a mark finds every free target within whose radius it is."""
    for mark in turns:
        for target in range(first_targets[images[mark]], first_targets[images[mark] + 1]):
            if target_classes[target] != classes[mark]:
                continue
            if _squared_distance(points, mark, target_points, target) < radii[target] ** 2:
                is_on_target[mark] = True
                if finders[target] < 0 and not is_ignored[target]:
                    finders[target] = mark


@inner_kernel
def _closeness(marks: Floats, mark: int, others: Floats, other: int, reach: float) -> float:
    """Return the overlap of boxes. For points it falls from 1 to a half at the distance `reach`."""
    if marks.shape[1] == 4:
        return _overlap(marks, mark, others, other, False)
    return max(1 - 0.5 * float(np.sqrt(_squared_distance(marks, mark, others, other))) / reach, 0.0)


@kernel
def gather(
    starts: Ints,
    detectors: Ints,
    places: Floats,
    weights: Floats,
    reach: float,
    least_closeness: float,
    count: int,
    members: Ints,
    centres: Floats,
    masses: Floats,
    agreement: Floats,
    crowding: Floats,
) -> int:
    """Add the clusters of some sets of marks to the `count` that there are, and return the total.

    A set is the marks of one image and class, strongest first, between two of the `starts`. A mark
    joins the closest cluster that its detector is not in yet, or else starts one. `members` gets
    each cluster's mark by detector, and starts as −1. `centres` gets their weighted mean place.

    `agreement` is a cluster's total closeness to its own marks, less one. `crowding` is its
    closeness to the nearest cluster that was started before it.
    """
    for index in range(len(starts) - 1):
        first = count
        for mark in range(starts[index], starts[index + 1]):
            best = -1
            best_closeness = least_closeness
            for cluster in range(first, count):
                if members[cluster, detectors[mark]] < 0:
                    closeness = _closeness(places, mark, centres, cluster, reach)
                    if closeness > best_closeness:
                        best = cluster
                        best_closeness = closeness
            if best < 0:
                best = count
                count += 1
            members[best, detectors[mark]] = mark
            masses[best] += weights[mark]
            share = weights[mark] / masses[best]
            for axis in range(places.shape[1]):
                centres[best, axis] += share * (places[mark, axis] - centres[best, axis])
        for cluster in range(first, count):
            agreement[cluster] = -1.0
            for detector in range(members.shape[1]):
                if members[cluster, detector] >= 0:
                    member = members[cluster, detector]
                    agreement[cluster] += _closeness(places, member, centres, cluster, reach)
            for earlier in range(first, cluster):
                closeness = _closeness(centres, cluster, centres, earlier, reach)
                crowding[cluster] = max(crowding[cluster], closeness)
    return count
