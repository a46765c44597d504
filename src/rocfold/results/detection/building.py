"""From the choice among the candidates, and its held-out marks, to the result of `detections`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rocfold.core.axes import Axes
from rocfold.core.marks import Marks
from rocfold.detectors.applying import DetectionPolicy
from rocfold.detectors.matching import matched
from rocfold.detectors.policy import classes_document
from rocfold.detectors.thresholds import is_kept, shortened
from rocfold.inference.held_out import WIDENING, keeps_limits, verdict
from rocfold.inference.mark_drift import Reference
from rocfold.inference.marks import gain_in_value
from rocfold.learning.detection.choosing import FUSION, Choice
from rocfold.learning.detection.judging import Unseen
from rocfold.learning.detection.trial import Trial
from rocfold.marks.class_names import TRUTH, Classes
from rocfold.points.figures import Estimate
from rocfold.results.detection.curve import FrocCurve
from rocfold.results.detection.figures import MarkHeldOut, MarkPoint
from rocfold.results.detection.measuring import Measuring
from rocfold.results.detection.result import Asked, Detections
from rocfold.runtime.threads import run_each
from rocfold.storage.json_fields import Document, finite_or_none

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Findings:
    """Everything that was worked out. `classes` are as the truth numbers them."""

    asked: Asked
    trial: Trial
    classes: Classes
    axes: Axes
    choice: Choice
    unseen: Unseen | None
    folds: int


def build_result(findings: Findings) -> Detections:
    """Return the result, as yet without its warnings."""
    choice = findings.choice
    unseen = findings.unseen
    scenes = findings.trial.scenes
    candidates = _candidates(findings)
    has_fusion = FUSION in candidates
    gain = None
    contributions = None
    if has_fusion and unseen is not None:
        gain = _gain(findings, unseen.best, unseen.single)
        contributions = {
            name: _gain(findings, unseen.candidates[FUSION], without)
            for name, without in unseen.without.items()
        }
    pair = (candidates[choice.best], candidates[choice.single])
    return Detections(
        events=scenes.image_count,
        targets=len(scenes.counted),
        labels=scenes.labels,
        functional=findings.asked.goal.name,
        folds=findings.folds,
        name=choice.best,
        candidates=candidates,
        curves=_curves(findings),
        rival=choice.single if has_fusion else None,
        gain=gain,
        verdict=verdict(gain, *pair) if has_fusion else None,
        contributions=contributions,
        warnings=(),
        _asked=findings.asked,
    )


def _candidates(findings: Findings) -> dict[str, MarkPoint]:
    """Return the recommended candidate, and then the others from best to worst."""
    names = list(findings.choice.policies)
    marks = findings.trial.marks_on(findings.trial.scenes.included)
    points = dict(zip(names, run_each(lambda name: _point(findings, name, marks), names)))
    sign = 1 if findings.asked.goal.direction == "min" else -1

    def rank(name: str) -> tuple[bool, bool, float]:
        point = points[name]
        is_other = name != findings.choice.best
        return is_other, not keeps_limits(point), sign * (point.held_out or point).value

    def with_bound(point: MarkPoint) -> MarkPoint:
        first, *others = point.policy.systems
        if others or findings.asked.goal.risk is not None:
            return point
        # The candidate with a detector's own name has its proven best thresholds.
        bound = points[first].value
        is_reached = math.isclose(point.value, bound, rel_tol=_ROUNDING)
        return replace(point, bound=bound, optimal=is_reached)

    return {name: with_bound(points[name]) for name in sorted(points, key=rank)}


def _point(findings: Findings, name: str, marks: Mapping[str, Marks]) -> MarkPoint:
    trial = findings.trial
    rule = findings.choice.policies[name]
    scored = rule.scored(marks)
    rule = replace(rule, thresholds=shortened(rule.thresholds, scored.scores))
    kept = scored.take(is_kept(scored, rule.thresholds))
    measuring = Measuring(trial.scenes, findings.asked.goal, findings.axes, widening=None)
    tuned = measuring.figures(kept)
    unseen = _kept_when_held_out(findings, name)
    held_out = None if unseen is None else replace(measuring, widening=WIDENING).figures(unseen)
    record = _record(findings, held_out, Reference.of(trial.scenes, kept, unseen))
    return MarkPoint(
        value=tuned.value,
        optimal=False,
        bound=None,
        confusion=tuned.confusion,
        policy=DetectionPolicy(rule, tuned_for=record, _input_files=findings.axes.input_files),
        held_out=held_out,
        limits=tuned.limits,
        guaranteed=findings.choice.guaranteed[name],
        conditions=tuned.conditions,
        overall=tuned.overall,
        by_class=tuned.by_class,
    )


def _kept_when_held_out(findings: Findings, name: str) -> Marks | None:
    """Return a candidate's marks; for one that was chosen, those of each fold's own choice."""
    unseen = findings.unseen
    if unseen is None:
        return None
    if name == findings.choice.best:
        return unseen.best
    return unseen.single if name == findings.choice.single else unseen.candidates[name]


def _record(findings: Findings, held_out: MarkHeldOut | None, reference: Reference) -> Document:
    """Return what a policy records of its tuning, for `check` and for whoever reads its file."""
    asked = findings.asked
    return {
        **asked.goal.saved(),
        "iou": asked.iou,
        "group": asked.group,
        "images": findings.trial.scenes.image_count,
        "detectors": list(findings.trial.matched),
        TRUTH: classes_document(findings.classes),
        "expected_value": None if held_out is None else finite_or_none(held_out.value),
        "reference": reference.document(),
    }


def _gain(findings: Findings, kept: Marks, rival: Marks) -> Estimate:
    goal = findings.asked.goal
    scenes = findings.trial.scenes
    price = 0.0
    if goal.limit is not None:
        price = float((findings.choice.stakes.false_alarms - goal.stakes.false_alarms)[0])
    pair = (matched(scenes, kept), matched(scenes, rival))
    return gain_in_value(*pair, price, scenes, goal, WIDENING)


def _curves(findings: Findings) -> dict[str, FrocCurve]:
    scenes = findings.trial.scenes
    files = findings.axes.input_files
    curves = {
        name: FrocCurve(outcomes, scenes, 1.0, files)
        for name, outcomes in findings.trial.matched.items()
    }
    fused = findings.choice.fused
    if findings.unseen is not None and findings.unseen.fused is not None:
        fused = matched(scenes, findings.unseen.fused)
    if fused is not None:
        curves[FUSION] = FrocCurve(fused, scenes, WIDENING, files)
    return curves
