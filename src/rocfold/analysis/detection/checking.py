"""A saved policy for marks on new images, without retuning."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from rocfold.analysis.detection.options import reading_for_marks
from rocfold.analysis.detection.scenes import scenes_of, unlisted_images
from rocfold.core.errors import InputError, warn
from rocfold.detectors.applying import mark_policy, read_for
from rocfold.detectors.goal import MarkGoal
from rocfold.detectors.screening import screen
from rocfold.inference.mark_drift import Reference, kept_per_image
from rocfold.marks.joining import paths_read
from rocfold.marks.reading import by_detector
from rocfold.policies.public import Policy
from rocfold.results.detection.check import MarkCheck, MarkCheckWithoutTruth
from rocfold.results.detection.figures import MarkHeldOut
from rocfold.results.detection.measuring import Measuring, confusion_axes
from rocfold.storage.json_fields import Fields


@dataclass(frozen=True)
class _Tuning:
    """What a policy was tuned for, and what it was expected to give."""

    goal: MarkGoal
    reference: Reference
    iou: float | None = None
    group: str | None = None
    expected_value: float | None = None


def check_marks(
    policy: Policy,
    truth: object,
    marks: object,
    options: Mapping[str, object],
    confidence: float,
    policy_files: list[Path],
) -> MarkCheck | MarkCheckWithoutTruth:
    """Return the policy's figures on these marks, and the verdict on drift."""
    reading = reading_for_marks(options, also=("group", "by"))
    rule = mark_policy(policy)
    assert rule is not None
    tuning = _read_tuning(policy)
    group = options.get("group")
    has_truth = truth is not None
    if options.get("by") is not None and not has_truth:
        raise InputError("`by=` reports each condition's errors, so it needs the truth.")
    joined = read_for(policy, truth, marks, reading)
    area = tuning.goal.area if has_truth else None
    scenes = scenes_of(joined, tuning.iou, area, group, options.get("by"))
    if not scenes.image_count:
        raise InputError("There are no marks to check. List the images in `images=`.")
    for message in [*screen(joined, scenes.iou), *unlisted_images(joined)] if has_truth else ():
        warn(message)
    kept = rule.kept(joined.marks)
    has_all_images = has_truth or joined.catalogue.is_complete
    now = tuning.reference.measured(
        scenes, kept, has_truth=has_truth, has_all_images=has_all_images
    )
    drift = tuning.reference.drift(now, confidence)
    notes = _notes(tuning, group, has_all_images)
    files = (*policy_files, *paths_read(truth, by_detector(marks), reading.images, reading.names))
    if not has_truth:
        counts = np.bincount(kept.classes, minlength=len(scenes.labels))
        return MarkCheckWithoutTruth(
            events=scenes.image_count,
            kept=dict(zip(scenes.labels, counts.tolist())),
            kept_per_image=kept_per_image(kept, scenes).estimate() if has_all_images else None,
            drift=drift,
            notes=notes,
            _files=files,
        )
    axes = confusion_axes(scenes.labels, files)
    figures = Measuring(scenes, tuning.goal, axes, widening=1.0).figures(kept)
    return MarkCheck(
        **{each.name: getattr(figures, each.name) for each in fields(MarkHeldOut)},
        events=scenes.image_count,
        functional=tuning.goal.name,
        expected_value=tuning.expected_value,
        drift=drift,
        notes=notes,
        _goal=tuning.goal,
    )


def _read_tuning(policy: Policy) -> _Tuning:
    labels = policy.decisions
    if policy.tuned_for is None:
        return _Tuning(MarkGoal(labels), Reference(0.0, [], {}))
    record = Fields(policy.tuned_for)

    def number_or_none(name: str) -> float | None:
        return None if record.document.get(name) is None else record.number(name)

    try:
        return _Tuning(
            goal=MarkGoal.load(record, labels),
            reference=Reference.load(record.part("reference"), len(labels)),
            iou=number_or_none("iou"),
            group=record.optional("group", str),
            expected_value=number_or_none("expected_value"),
        )
    except InputError as error:
        raise InputError(f"The policy's record of its tuning is damaged: {error}") from None


def _notes(tuning: _Tuning, group: object, has_all_images: bool) -> tuple[str, ...]:
    notes = []
    if tuning.group is not None and group is None:
        notes.append(
            f"The policy was tuned with the images grouped by {tuning.group!r}. If these are in "
            "groups too, give `group=`, or the intervals will be too narrow."
        )
    if not has_all_images:
        notes.append(
            "Images without any mark are not known, so the number of marks per image is not "
            "tested. List every image in `images=`."
        )
    return tuple(notes)
