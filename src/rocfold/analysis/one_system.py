"""Calls on one system's scores: its family, its ROC curve and its AUC."""

from dataclasses import replace
from typing import Any

from rocfold.core.errors import InputError, warn
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, UNNAMED_SYSTEM, System
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.families.public import Family
from rocfold.families.registry import build_family, read_family_type
from rocfold.inputs.system_forms import Reading
from rocfold.inputs.truth import read_events
from rocfold.manifold.roc import RocCurve, threshold_auc, threshold_curve
from rocfold.results.warning_signs import column_order_note
from rocfold.study.systems import (
    load_system,
    locate_system,
    refuse_unused_order,
    reversed_source,
    with_default_order,
)


def family(
    truth: Any,
    scores: Any,
    *,
    kind: str = "auto",
    labels: Any = None,
    positive: object = None,
    order: Any = None,
    weights: Any = None,
    lower: bool = False,
    reject: bool = False,
    confusers: Any = None,
    repeats: bool = False,
    group: Any = None,
) -> Family:
    """All policies of one kind for these scores. `family.best(functional)` picks among them.

    "auto" goes by the form of the scores alone: `labels` for hard decisions, `threshold` for two
    classes, `cutpoints` for one score and more classes, `multipliers` for probabilities and
    `offsets` for other per-class scores. `order` lists the classes from low score to high; it
    defaults to `labels` if those are given or are numbers.
    `lower` says that the scores fall as their class becomes more likely. `reject` allows a
    decision that declares no class; it is the right one for the classes in `confusers`.
    """
    family_type = read_family_type(kind, "`kind=`")
    events = read_events(
        truth,
        labels=labels,
        positive=positive,
        order=order,
        weights=weights,
        reject=reject,
        confusers=confusers,
        repeats=repeats,
        group=group,
    )
    one_score = (family_type is not None and family_type.cuts_one_score) or order is not None
    events, system = read_one(
        with_default_order(events, labels),
        scores,
        lower,
        one_score,
        family_type is not None and family_type.is_fixed,
        repeats,
    )
    refuse_unused_order(order, [system])
    built = build_family(family_type, events, system)
    if note := column_order_note(events, system):
        warn(note)
    return Family(built)


def roc(
    truth: Any,
    scores: Any,
    *,
    labels: Any = None,
    positive: object = None,
    weights: Any = None,
    lower: bool = False,
    repeats: bool = False,
    group: Any = None,
) -> RocCurve:
    """The ROC curve of one score, or of two per-class scores."""
    return threshold_curve(
        thresholds(truth, scores, labels, positive, weights, lower, repeats, group)
    )


def auc(
    truth: Any,
    scores: Any,
    *,
    labels: Any = None,
    positive: object = None,
    weights: Any = None,
    lower: bool = False,
) -> float:
    """The chance that a positive event outscores a negative one, with a tie as half."""
    return threshold_auc(thresholds(truth, scores, labels, positive, weights, lower))


def thresholds(
    truth: Any,
    scores: Any,
    labels: Any,
    positive: object,
    weights: Any,
    lower: bool,
    repeats: bool = False,
    group: Any = None,
) -> ThresholdFamily:
    events = read_events(
        truth, labels=labels, positive=positive, weights=weights, repeats=repeats, group=group
    )
    events.axes.sides_or_order("A ROC curve")
    events, system = read_one(events, scores, lower, True, repeats=repeats)
    ThresholdFamily.check(events, system)
    return ThresholdFamily(events, system)


def read_one(
    events: Events,
    scores: Any,
    lower: bool,
    numbers_are_scores: bool,
    wants_labels: bool = False,
    repeats: bool = False,
) -> tuple[Events, System]:
    reading = Reading(events.axes, None, numbers_are_scores or lower, wants_labels)
    source, columns = locate_system(UNNAMED_SYSTEM, scores, reading)
    if source.form == LABELS and source.classes != events.axes.decisions:
        source = replace(source, classes=events.axes.decisions)
    if not columns:
        raise InputError("This call takes scores, not a family.")
    system = load_system(reversed_source(source) if lower else source, columns, events, False)
    if events.weights is not None:
        events, rows = events.counted(events.usable(), repeats)
        system = system.take(rows)
    events.require_two_classes("truth")
    return events, system
