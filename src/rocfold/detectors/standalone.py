"""Keeping and fusing marks, with the standard library alone.

An export holds these definitions as they stand here, so their constants are written out.
"""

import bisect
import math
from typing import Any

from rocfold.transforms.standalone import fuse_scores

# An export defines this as the policy's saved form.
POLICY: Any = None


def predict(marks: Any) -> list[Any]:
    """The marks to keep, from a list of dicts, or for a fusion from such a list by detector name.

    A mark has a "score", and its "category_name", "class" or "category_id". To be fused, it also
    needs a "bbox" of left, top, width and height, or "x", "y" and perhaps "z". If the marks are of
    several images, they all have a "file_name", or all an "image_id", or all an "image".
    """
    detectors = POLICY["detectors"]
    if not isinstance(marks, dict):
        if len(detectors) > 1:
            raise ValueError("This policy takes a dict of each detector's marks by its name.")
        marks = {detectors[0]["name"]: marks}
    if POLICY["fusion"] is None:
        (detector,) = detectors
        return [
            mark
            for mark in marks[detector["name"]]
            if reaches(score_of(mark), class_of(mark, detector))
        ]
    sets: dict[Any, list[Any]] = {}
    image_keys = set()
    for index, detector in enumerate(detectors):
        for mark in marks[detector["name"]]:
            code = class_of(mark, detector)
            logit = calibrated(POLICY["fusion"]["calibrations"][index], score_of(mark), code)
            key = next((key for key in ("file_name", "image_id", "image") if key in mark), None)
            image_keys.add(key)
            sets.setdefault((as_text(mark.get(key)), code), []).append((logit, index, mark))
    if len(image_keys) > 1:
        raise ValueError(f"The marks must name their images in one way; got {image_keys}.")
    return [mark for (_, code), found in sets.items() for mark in fused(found, code)]


def reaches(score: float, code: int) -> bool:
    threshold = POLICY["thresholds"][code]
    return threshold != "never" and score >= float(threshold)


def score_of(mark: Any) -> float:
    score = float(mark["score"])
    if not math.isfinite(score):
        raise ValueError(f"A score must be a finite number; got {mark}.")
    return score


def class_of(mark: Any, detector: Any) -> int:
    """The index of a mark's class. A number is read as in the files that tuned the policy."""
    labels = POLICY["decisions"]
    key = next((key for key in ("category_name", "class", "category_id") if key in mark), None)
    has_no_classes = labels == ["target"] and not detector["numbers"]
    if has_no_classes or (key is None and len(labels) == 1):
        return 0
    if key == "category_id" and detector["numbering"] == "YOLO":
        raise ValueError(
            f'This policy knows the numbers of YOLO. Give them as "class"; got {mark}.'
        )
    given = as_text(mark.get(key))
    for number, label in () if key == "category_name" else detector["numbers"]:
        if as_text(number) == given:
            return int(labels.index(label))
    names = list(map(as_text, labels))
    if given not in names:
        raise ValueError(f"The class of {mark} is not among {labels}.")
    return names.index(given)


def as_text(name: Any) -> str:
    """One text for 7, 7.0 and "7"."""
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def calibrated(calibration: Any, score: float, code: int) -> float:
    """The logarithm of the odds that a mark is a hit."""
    knots = calibration["knots"]
    heights = calibration["heights"]
    score = min(max(score, knots[0]), knots[-1])
    below = max(bisect.bisect_left(knots, score), 1) - 1
    share = (score - knots[below]) / (knots[below + 1] - knots[below])
    height = heights[below] + share * (heights[below + 1] - heights[below])
    logits = calibration["logits"][code]
    step = min(int(height), len(logits) - 2)
    return float(logits[step] + (height - step) * (logits[step + 1] - logits[step]))


def place_of(mark: Any) -> list[float]:
    axes = {"points": "xy", "points-3d": "xyz"}.get(POLICY["shape"])
    place = [float(value) for value in (mark["bbox"] if axes is None else map(mark.get, axes))]
    is_box = axes is not None or (len(place) == 4 and min(place[2:]) >= 0)
    if not is_box or not all(map(math.isfinite, place)):
        raise ValueError(f"A place must be finite, and a box have no negative size; got {mark}.")
    return place


def closeness(place: list[float], other: list[float]) -> float:
    """The overlap of boxes. For points it falls from 1 to a half at the fusion's reach."""
    if len(place) < 4:
        distance = math.sqrt(sum((ours - theirs) ** 2 for ours, theirs in zip(place, other)))
        return float(max(1 - 0.5 * distance / POLICY["fusion"]["reach"], 0.0))
    width = min(place[0] + place[2], other[0] + other[2]) - max(place[0], other[0])
    height = min(place[1] + place[3], other[1] + other[3]) - max(place[1], other[1])
    if width <= 0 or height <= 0:
        return 0.0
    shared = width * height
    return shared / (place[2] * place[3] + other[2] * other[3] - shared)


def clusters_of(found: list[Any]) -> list[Any]:
    """The clusters of one image and class, each with at most one mark of a detector."""
    clusters: list[Any] = []
    for logit, detector, mark in sorted(found, key=lambda entry: -entry[0]):
        place = place_of(mark)
        free = [cluster for cluster in clusters if detector not in cluster["members"]]
        best = max(free, key=lambda cluster: closeness(place, cluster["centre"]), default=None)
        if best is None or closeness(place, best["centre"]) <= 0.5:
            best = {"members": {}, "centre": [0.0] * len(place), "mass": 0.0}
            clusters.append(best)
        best["members"][detector] = (logit, place, mark)
        weight = 1 / (1 + math.exp(-min(max(logit, -30), 30)))
        best["mass"] += weight
        share = weight / best["mass"]
        best["centre"] = [old + share * (new - old) for old, new in zip(best["centre"], place)]
    return clusters


def fused(found: list[Any], code: int) -> list[Any]:
    """The fused marks to keep, of one image and class."""
    clusters = clusters_of(found)
    kept = []
    for index, cluster in enumerate(clusters):
        members = cluster["members"]
        centre = cluster["centre"]
        evidence = [
            members[detector][0] if detector in members else None
            for detector in range(len(POLICY["detectors"]))
        ]
        evidence.append(sum(closeness(place, centre) for _, place, _ in members.values()) - 1)
        stronger = (closeness(centre, other["centre"]) for other in clusters[:index])
        evidence.append(max(stronger, default=0.0))
        outputs = [None if value is None else [round(value, 9)] for value in evidence]
        score = round(fuse_scores(POLICY["fusion"]["scores"], outputs)[1], 12)
        if reaches(score, code):
            _, _, example = members[min(members)]
            keys = ("image_id", "image", "file_name", "category_id")
            mark = {key: example[key] for key in keys if key in example}
            mark |= {"bbox": centre} if len(centre) == 4 else dict(zip("xyz", centre))
            kept.append({**mark, "class": POLICY["decisions"][code], "score": score})
    return kept
