"""The fusion of scores for one event, with the standard library alone.

An export holds these definitions as they stand here, so their constants are written out. Each
`encode_` function returns a system's pooled, basic and extra features, as `encodings` does.
"""

import bisect
import itertools
import math
from typing import Any


def fuse_scores(transform: Any, outputs: list[Any]) -> list[float]:
    """The probability of each class, from each system's output, which is None if it is missing."""
    gaps = {index for index, output in enumerate(outputs) if output is None}
    weights = transform["weights"]
    if gaps - set(transform["usual_gaps"]):
        weights = transform["fallback"]
    pooled, columns = fusion_features(transform, outputs, weights)
    logits = []
    for place, (bias, row) in enumerate(zip(weights["biases"], weights["matrix"])):
        from_pool = sum(weight * values[place] for weight, values in zip(weights["pool"], pooled))
        from_matrix = sum(weight * value for weight, value in zip(row, columns))
        logits.append(bias + from_pool + from_matrix)
    return softmax(logits)


def softmax(logits: list[float]) -> list[float]:
    largest = max(logits)
    odds = [math.exp(round(max(logit - largest, -700.0), 9)) for logit in logits]
    total = sum(odds)
    return [value / total for value in odds]


def fusion_features(transform: Any, outputs: list[Any], weights: Any) -> tuple[Any, Any]:
    """The pooled features of all the systems, and their basic and extra ones."""
    encoders = {
        "probabilities": encode_probabilities,
        "logits": encode_logits,
        "curve": encode_curve,
        "labels": encode_label,
    }
    share_missing = sum(output is None for output in outputs) / len(outputs)
    pooled: list[list[float]] = []
    basic: list[float] = []
    extra: list[float] = []
    for encoding, output in zip(transform["encodings"], outputs):
        # A missing output has as many features as any other, and they are all zero.
        factor = 0.0 if output is None else 1.0
        features = encoders[encoding["kind"]](encoding, output, transform["classes"])
        pooled += [[factor * value for value in values] for values in features[0]]
        basic += [factor * value for value in features[1]]
        extra += [factor * value for value in features[2]]
    if weights["gaps"]:
        pooled += [[share_missing * value for value in values] for values in pooled]
        basic += [share_missing * value for value in basic]
        basic += [float(output is None) for output in outputs]
    return pooled, basic + extra if weights["extra"] else basic


def encode_probabilities(encoding: Any, scores: Any, classes: list[Any]) -> tuple[Any, Any, Any]:
    labels = encoding["of"]
    scores = scores or [0.0] * len(labels)
    if len(scores) == 1:
        second = min(max(scores[0], 0.0), 1.0)
        scores = [1 - second, second]
    if min(scores) < -0.001 or max(scores) > 1.001:
        raise ValueError(f"These scores must be probabilities; got {scores}.")
    scores = [min(max(score, 0.0), 1.0) for score in scores]
    columns = [math.sqrt(score) for score in scores]
    columns += [math.log1p(score * 1e4) / 8 for score in scores]
    columns += [math.log1p(score * 1e12) / 24 for score in scores]
    if len(labels) == 2:
        for low, high in itertools.pairwise([0.01, 0.03, 0.08, 0.18, 0.3, 0.5]):
            columns += [0.5 * min(max((score - low) / (high - low), 0.0), 1.0) for score in scores]
    if len(set(labels) & set(classes)) < 2:
        return [], columns, []
    by_label = dict(zip(labels, scores))
    by_class = [by_label.get(label, 1 / len(labels)) for label in classes]
    pooled = [
        [math.log(score + 1e-6) / 4 for score in by_class],
        [math.log(score + 1e-2) for score in by_class],
        [3 * math.sqrt(score) for score in by_class],
    ]
    return pooled, [], columns


def encode_logits(encoding: Any, scores: Any, classes: list[Any]) -> tuple[Any, Any, Any]:
    scores = [min(max(score, -1e150), 1e150) for score in scores or [0.0] * len(encoding["of"])]
    largest = max(scores)
    odds = [math.exp(encoding["sharpness"] * (score - largest)) for score in scores]
    total = sum(odds)
    pooled, basic, extra = encode_probabilities(encoding, [odd / total for odd in odds], classes)
    distances = [(score - encoding["centre"]) / encoding["spread"] for score in scores]
    levels = [math.asinh(min(max(distance, -1e3), 1e3)) / 2 for distance in distances]
    return pooled, basic, extra + levels


def encode_curve(encoding: Any, scores: Any, classes: list[Any]) -> tuple[Any, Any, Any]:
    knots = encoding["knots"]
    heights = encoding["heights"]
    score = min(max(scores[0] if scores else 0.0, knots[0]), knots[-1])
    above = max(bisect.bisect_left(knots, score), 1)
    share = (score - knots[above - 1]) / (knots[above] - knots[above - 1])
    height = heights[above - 1] + share * (heights[above] - heights[above - 1])
    ramps = [
        min(max((height - low) / (high - low), 0.0), 1.0)
        for low, high in itertools.pairwise(encoding["bends"])
    ]
    return [], [height], ramps


def encode_label(encoding: Any, label: Any, classes: list[Any]) -> tuple[Any, Any, Any]:
    indicators = [float(label == known) for known in encoding["of"]]
    if len(set(encoding["of"]) & set(classes)) < 2:
        return [], [3 * indicator for indicator in indicators], []
    return [[3.0 * (label == name) for name in classes]], [], indicators
