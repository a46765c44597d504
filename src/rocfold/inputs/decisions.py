"""From a user's truth and decisions to their confusion."""

from rocfold.core.aliases import ColumnLike, LabelsLike
from rocfold.core.arrays import Ints
from rocfold.core.axes import REJECT, Axes
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError, listing
from rocfold.core.events import Events
from rocfold.core.labels import Label, NameIndex, as_labels, refuse_lookalikes, sort_labels
from rocfold.inputs.alignment import warn_of_reordered_rows
from rocfold.inputs.columns import looks_missing
from rocfold.inputs.truth import as_column, as_truth_column, read_events

# Decisions with more labels that are no class, and more than there are classes, must be scores.
_MOST_EXTRA_DECISIONS = 20


def confusion(
    truth: ColumnLike,
    decisions: ColumnLike,
    *,
    labels: LabelsLike | None = None,
    positive: object = None,
    weights: ColumnLike | None = None,
) -> Confusion:
    """Return the confusion matrix that counts each event's truth against its decision.

    Parameters
    ----------
    truth
        Each event's true class: a list, an array, or a pandas or Polars column.
    decisions
        The label decided for each event, in the same order. A decision that is no class, such as
        "reject", gets a column after the classes' own.
    labels
        Every class, in the order wanted. By default they are the truth's classes, sorted. If the
        truth holds only one class, the decisions name the others.
    positive
        The positive one of two classes. Among 0/1, −1/1 or false/true it is known without this.
    weights
        How much each event counts; 0 leaves it out. By default each counts once.

    Returns
    -------
    Confusion
        The weighted `counts` and their `rates`, with truth down and decisions across.

    Raises
    ------
    InputError
        If a value is missing, the lengths differ, there are fewer than two classes, or the
        decisions look like scores or like labels of other classes.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = ["mine", "mine", "rock", "rock"]
    >>> rf.confusion(truth, ["mine", "reject", "mine", "rock"]).to_dict()
    {'mine': {'mine': 1, 'rock': 0, 'reject': 1}, 'rock': {'mine': 1, 'rock': 1, 'reject': 0}}
    """
    events, decided = read_decisions(
        truth, decisions, labels=labels, positive=positive, weights=weights
    )
    return Confusion(events.count(decided), events.axes)


def read_decisions(
    truth: ColumnLike,
    decisions: ColumnLike,
    *,
    labels: LabelsLike | None = None,
    positive: object = None,
    weights: ColumnLike | None = None,
) -> tuple[Events, Ints]:
    """Return the events, on axes that have every decision, and the index of each one's decision."""
    warn_of_reordered_rows(truth, decisions, weights)
    listed = None if labels is None else as_labels(labels, "`labels=`")
    truth_column = as_truth_column(truth, listed)
    decision_column = as_column(decisions, "decisions")
    if listed is None and len(truth_column.coded.labels) == 1:
        listed = classes_named(truth_column.coded.labels, decision_column.coded.labels)
    events = read_events(truth_column, labels=listed, positive=positive, weights=weights)
    events.require_length(len(decision_column.coded.codes), decision_column.where)
    axes = axes_with(events.axes, decision_column.coded.labels)
    decision_codes = decision_column.codes_among(axes.decisions)
    decision_column.refuse_missing(decision_codes < 0, "Give every event a decision.")
    return Events(axes, events.codes, events.weights), decision_codes


def classes_named(truths: tuple[Label, ...], decisions: tuple[Label, ...]) -> tuple[Label, ...]:
    """Return the classes, given the distinct labels of the truth and of the decisions.

    A batch may happen to hold one class; its decisions then name the others.
    """
    if len(truths) == 1:
        return sort_labels(_with_extra_decisions(truths, decisions))
    return truths


def axes_with(axes: Axes, decisions: tuple[Label, ...]) -> Axes:
    """Return axes with a column for each class, and then for each of the other `decisions`."""
    return Axes(axes.labels, _with_extra_decisions(axes.labels, decisions), axes.positive)


def _with_extra_decisions(
    classes: tuple[Label, ...], decisions: tuple[Label, ...]
) -> tuple[Label, ...]:
    """Return the classes and then the decisions that are no class, unless those seem a mistake."""
    class_index = NameIndex(classes)
    extra = [
        decision
        for decision in decisions
        if class_index.find(decision) is None and not looks_missing(decision)
    ]
    refuse_lookalikes(extra, "decisions")
    if len(classes) > 1 and len(extra) == len(decisions) and extra != [REJECT]:
        raise InputError(
            f"None of the decisions ({listing(extra, most=4)}) is one of the classes "
            f"({listing(classes)}). Pass labels that are spelled as the truth's are."
        )
    if len(extra) > max(_MOST_EXTRA_DECISIONS, len(classes)):
        raise InputError(
            f"decisions holds {len(extra):,} labels that are no class. Pass labels, not scores."
        )
    return classes + sort_labels(extra)
