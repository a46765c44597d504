"""Calls on one system's scores: its family, its ROC curve and its AUC."""

from dataclasses import replace

from rocfold.core.aliases import ColumnLike, LabelsLike, ScoresLike
from rocfold.core.errors import InputError, warn
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS, UNNAMED_SYSTEM, System
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.families.public import Family
from rocfold.families.registry import build_family, read_family_type
from rocfold.inputs.alignment import other_order_note, warn_of_reordered_rows
from rocfold.inputs.renormalising import AUTO
from rocfold.inputs.system_forms import Reading
from rocfold.inputs.truth import read_events
from rocfold.manifold.roc import RocCurve, threshold_auc, threshold_curve
from rocfold.results.warning_signs import column_order_note
from rocfold.study import parsers
from rocfold.study.confuser_scores import refuse_unused_renormalise
from rocfold.study.reading_systems import (
    load_system,
    locate_system,
    reading_for,
    refuse_unused_order,
    reversed_source,
    with_default_order,
)


def family(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    kind: str = "auto",
    labels: LabelsLike | None = None,
    positive: object = None,
    order: LabelsLike | None = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
    reject: bool = False,
    confusers: Label | LabelsLike | None = None,
    repeats: bool = False,
    group: ColumnLike | None = None,
    renormalise: str = AUTO,
) -> Family:
    """Return all the policies of one kind for one system's scores, ready to be searched.

    A family is, for example, every threshold on a score. `Family.best` picks the best policy from
    it, on these events alone. `evaluate` also tells how that policy does on held-out events.
    `docs/families.md` describes each kind and its search.

    Parameters
    ----------
    truth
        Each event's true class.
    scores
        One score for each event, a score for each class as the columns of an array or a frame, or
        the label that the system decided.
    kind
        "threshold", "cutpoints", "offsets", "multipliers", "bayes", "labels" or "auto". "auto" goes
        by the form of the scores alone. It takes "labels" for hard decisions, "threshold" for two
        classes, "cutpoints" for one score and more classes, "multipliers" for probabilities, and
        "offsets" for other per-class scores.
    order
        The classes from low score to high. It defaults to `labels` if those are given or are
        numbers.
    lower
        Whether the scores fall as their class becomes more likely.
    positive
        As in `rf.confusion`. It applies only if there are two classes.
    labels, weights, reject, confusers, repeats, group, renormalise
        As in `evaluate`.

    Returns
    -------
    Family
        The policies, with the events that judge them.

    Raises
    ------
    InputError
        If the truth or the scores cannot be read, or the scores do not suit the `kind`.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = ["rock", "rock", "mine", "rock", "mine", "mine"]
    >>> family = rf.family(truth, [0.1, 0.2, 0.4, 0.6, 0.8, 0.9], positive="mine")
    >>> family
    <threshold family: 6 events, 2 classes>
    >>> print(family.best("f1").policy)
    mine if scores ≥ 0.3, otherwise rock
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
    events = with_default_order(events, labels)
    reading = reading_for(events.axes, family_type, is_ordered=order is not None or lower)
    events, system = read_one_system(
        truth,
        events,
        scores,
        lower,
        reading=reading,
        repeats=repeats,
        renormalise=parsers.renormalise(renormalise),
    )
    refuse_unused_order(order, [system])
    return Family(build_family(family_type, events, system))


def roc(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    labels: LabelsLike | None = None,
    positive: object = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
    repeats: bool = False,
    group: ColumnLike | None = None,
) -> RocCurve:
    """Return the ROC curve of a system that tells two classes apart.

    Parameters
    ----------
    truth
        Each event's true class.
    scores
        One score for each event, or a score for each of the two classes.
    lower
        Whether low scores point to the positive class.
    positive
        As in `rf.confusion`. It applies only if there are two classes.
    labels, weights, repeats, group
        As in `evaluate`.

    Returns
    -------
    RocCurve
        The false and true positive rates at every threshold.

    Raises
    ------
    InputError
        If the data cannot be read, or it is not clear which class is the positive one.

    Examples
    --------
    >>> import rocfold as rf
    >>> curve = rf.roc([0, 0, 1, 0, 1], [0.1, 0.2, 0.4, 0.6, 0.8])
    >>> curve.fpr.round(2)
    array([0.  , 0.  , 0.33, 0.33, 0.67, 1.  ])
    >>> curve.tpr
    array([0. , 0.5, 0.5, 1. , 1. , 1. ])
    """
    events = read_events(
        truth, labels=labels, positive=positive, weights=weights, repeats=repeats, group=group
    )
    return threshold_curve(threshold_family(truth, events, scores, lower, repeats))


def auc(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    labels: LabelsLike | None = None,
    positive: object = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
) -> float:
    """Return the area under the ROC curve (AUC).

    It is the chance that a positive event outscores a negative one, where a tie counts as half.
    `auc_interval` gives its confidence interval.

    Parameters
    ----------
    truth, scores, lower
        As in `roc`.
    positive
        As in `rf.confusion`. It applies only if there are two classes.
    labels, weights
        As in `evaluate`.

    Returns
    -------
    float
        The area, from 0 to 1. Guessing gives 0.5.

    Raises
    ------
    InputError
        If the data cannot be read, or it is not clear which class is the positive one.

    Examples
    --------
    >>> import rocfold as rf
    >>> rf.auc(["rock", "mine", "rock", "mine"], [0.1, 0.4, 0.6, 0.8], positive="mine")
    0.75
    """
    events = read_events(truth, labels=labels, positive=positive, weights=weights)
    return threshold_auc(threshold_family(truth, events, scores, lower))


def threshold_family(
    truth: object, events: Events, scores: object, lower: bool, repeats: bool = False
) -> ThresholdFamily:
    """Return the thresholds on a user's scores for two classes."""
    events.axes.sides_or_order("A ROC curve")
    return ThresholdFamily.build(*read_one_system(truth, events, scores, lower, repeats=repeats))


def read_one_system(
    truth: object,
    events: Events,
    scores: object,
    lower: bool,
    *,
    reading: Reading | None = None,
    repeats: bool = False,
    renormalise: str = AUTO,
) -> tuple[Events, System]:
    """Return the events that count, and a user's one system on them.

    The events were read from `truth`. Without a `reading`, a column of numbers is a score
    even if they spell classes.
    """
    warn_of_reordered_rows(truth, scores)
    reading = reading or Reading(events.axes, numbers_are_scores=True)
    located = locate_system(UNNAMED_SYSTEM, scores, reading)
    if not located.columns:
        raise InputError("This call takes scores, not a family.")
    source = located.source
    if source.form == LABELS and source.classes != events.axes.decisions:
        source = replace(source, classes=events.axes.decisions)
    if lower:
        source = reversed_source(source)
    refuse_unused_renormalise(renormalise, [source])
    located = replace(located, source=source)
    system = load_system(located, events, drop_missing=False, renormalise=renormalise)
    if events.weights is not None:
        events, rows = events.counted(events.usable(), repeats)
        system = system.take(rows)
    events.require_two_classes("truth")
    note = other_order_note(truth, events, system) or column_order_note(events, system)
    if note is not None:
        warn(note)
    return events, system
