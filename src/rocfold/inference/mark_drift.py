"""Whether the marks that a policy keeps on new images differ from those it kept when tuned.

A policy records a few ratios, each with its bounds. A new ratio is set against the record by the
margins on the sides that face each other, and all the tests share one risk.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from rocfold.core.arrays import Mask
from rocfold.core.marks import Marks, Scenes
from rocfold.detectors.matching import matched
from rocfold.inference.marks import false_alarm_ratio, found_ratio
from rocfold.inference.unit_ratios import UnitRatio
from rocfold.monitoring.drift import CLASS_MIX, ERRORS, SCORES, Change, Drift, drift_of
from rocfold.storage.json_fields import Document, Fields

# These names are part of the policy format.
_KEPT = "marks kept per image"
_SURE = "kept marks above the usual score"
_FOUND = "targets found"
_FALSE_ALARMS = "false alarms"
# The bounds are taken about as far out as the tests need them, since they are not normal.
_TAIL = 0.002
_MOST_CLASSES = 12

# Each ratio with its part of the verdict, by its name.
Ratios = dict[str, tuple[str, UnitRatio]]


@dataclass(frozen=True)
class _Recorded:
    value: float
    low: float
    high: float
    # The sum that the ratio divides by.
    total: float


@dataclass(frozen=True)
class Reference:
    """What a policy's kept marks were like: their median score, main classes and ratios."""

    usual_score: float
    classes: Sequence[int]
    ratios: Mapping[str, _Recorded]

    @staticmethod
    def of(scenes: Scenes, tuned: Marks, unseen: Marks | None) -> "Reference":
        """Return the record of the policy's own marks, and of any that were kept when held out.

        The first are optimistic, and the second had other thresholds, so the bounds span both.
        """
        sizes = np.bincount(tuned.classes)
        commonest = np.argsort(-sizes, kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(sizes))]
        outline = Reference(
            usual_score=float(np.median(tuned.scores)) if len(tuned) else 0.0,
            classes=commonest.tolist() if len(scenes.labels) > 1 else [],
            ratios={},
        )
        versions = [outline.measured(scenes, kept) for kept in (tuned, unseen) if kept is not None]
        ratios = {}
        for name, (_, ratio) in versions[-1].items():
            ends = [version[name][1].estimate(tail=_TAIL).interval for version in versions]
            if np.isfinite(ends).all():
                total = float(ratio.totals.sum())
                ratios[name] = _Recorded(
                    ratio.value, float(np.min(ends)), float(np.max(ends)), total
                )
        return Reference(outline.usual_score, outline.classes, ratios)

    def measured(
        self, scenes: Scenes, kept: Marks, *, has_truth: bool = True, has_all_images: bool = True
    ) -> Ratios:
        """Return the ratios that these kept marks give."""
        marks = scenes.by_unit(kept.images)

        def share(is_case: Mask) -> UnitRatio:
            return UnitRatio(scenes.by_unit(kept.images, is_case), marks, is_share=True)

        ratios = {_SURE: (SCORES, share(kept.scores > self.usual_score))}
        for code in self.classes:
            name = f"kept marks that are {scenes.labels[code]}"
            ratios[name] = (CLASS_MIX, share(kept.classes == code))
        if has_all_images:
            ratios[_KEPT] = (SCORES, kept_per_image(kept, scenes))
        if has_truth:
            outcomes = matched(scenes, kept)
            ratios[_FOUND] = (ERRORS, found_ratio(outcomes, scenes))
            ratios[_FALSE_ALARMS] = (ERRORS, false_alarm_ratio(outcomes, scenes))
        return ratios

    def drift(self, now: Ratios, confidence: float) -> Drift:
        """Return the verdict on new ratios."""
        tested = [name for name in self.ratios if name in now and now[name][1].totals.any()]
        changes = []
        for name in tested:
            part, ratio = now[name]
            recorded = self.ratios[name]
            p = min(_p_value(recorded, ratio) * len(tested), 1.0)
            changes.append(Change(part, name, recorded.value, ratio.value, p))
        return drift_of(changes, {change.part for change in changes}, confidence)

    def document(self) -> Document:
        """Return its saved form."""
        return {
            "usual_score": self.usual_score,
            "classes": list(self.classes),
            "ratios": {name: dict(vars(recorded)) for name, recorded in self.ratios.items()},
        }

    @staticmethod
    def load(fields: Fields, class_count: int) -> "Reference":
        """Return the record that `document` wrote."""
        classes = fields.get("classes", list)
        if not all(type(code) is int and 0 <= code < class_count for code in classes):
            raise fields.wrong("classes", "indices of the classes")
        ratios = {}
        for name in fields.get("ratios", dict):
            saved = fields.part("ratios").part(name)
            recorded = _Recorded(*map(saved.number, ("value", "low", "high", "total")))
            if not (recorded.low <= recorded.value <= recorded.high and recorded.total > 0):
                raise fields.wrong("ratios", "values within their bounds")
            ratios[name] = recorded
        return Reference(fields.number("usual_score"), classes, ratios)


def kept_per_image(kept: Marks, scenes: Scenes) -> UnitRatio:
    """Return the number of marks per image."""
    images = scenes.by_unit(np.flatnonzero(scenes.included))
    return UnitRatio(scenes.by_unit(kept.images), images, is_share=False)


def _p_value(recorded: _Recorded, ratio: UnitRatio) -> float:
    now = ratio.estimate(tail=_TAIL)
    low, high = now.interval
    change = now.value - recorded.value
    if not change:
        return 1.0
    margin_then = recorded.high - recorded.value if change > 0 else recorded.value - recorded.low
    own_margin = now.value - low if change > 0 else high - now.value
    # A small batch may lack the rare images that hold most of the cases, which the record has seen.
    margin_now = max(own_margin, margin_then * math.sqrt(recorded.total / ratio.totals.sum()))
    normal = NormalDist()
    return 2 * normal.cdf(normal.inv_cdf(_TAIL) * abs(change) / math.hypot(margin_then, margin_now))
