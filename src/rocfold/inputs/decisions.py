"""From a user's truth and decisions to their confusion."""

from typing import Any

from rocfold.core.axes import REJECT, Axes
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError, listing
from rocfold.core.events import Events
from rocfold.core.labels import Label, NameIndex, refuse_lookalikes, sort_labels
from rocfold.inputs.columns import looks_missing
from rocfold.inputs.truth import as_column, read_events


def confusion(
    truth: Any,
    decisions: Any,
    *,
    labels: Any = None,
    positive: object = None,
    weights: Any = None,
) -> Confusion:
    """Count each event's truth against its decision.

    A decision that is no class, such as "reject", gets a column after the classes' own.
    """
    truths, column = as_column(truth, "truth"), as_column(decisions, "decisions")
    if labels is None and len(truths.coded.labels) == 1:
        labels = classes_named(truths.coded.labels, column.coded.labels)
    events = read_events(truths, labels=labels, positive=positive, weights=weights)
    events.require_length(len(column.coded.codes), column.where)
    axes = axes_with(events.axes, column.coded.labels)
    codes = column.codes_among(axes.decisions)
    column.refuse_missing(codes < 0, "Give every event a decision.")
    return Confusion(Events(axes, events.codes, events.weights).count(codes), axes)


def classes_named(truths: tuple[Label, ...], decisions: tuple[Label, ...]) -> tuple[Label, ...]:
    """A batch may happen to hold one class; its decisions then name the others."""
    return sort_labels(_joined(truths, decisions)) if len(truths) == 1 else truths


def axes_with(axes: Axes, decisions: tuple[Label, ...]) -> Axes:
    return Axes(axes.labels, _joined(axes.labels, decisions), axes.positive)


def _joined(classes: tuple[Label, ...], decisions: tuple[Label, ...]) -> tuple[Label, ...]:
    known = NameIndex(classes)
    extra = [name for name in decisions if known.find(name) is None and not looks_missing(name)]
    refuse_lookalikes(extra, "decisions")
    if len(classes) > 1 and len(extra) == len(decisions) and extra != [REJECT]:
        raise InputError(
            f"None of the decisions ({listing(extra, 4)}) is one of the classes "
            f"({listing(classes)}). Pass labels that are spelled as the truth's are."
        )
    if len(extra) > max(20, len(classes)):
        raise InputError(
            f"decisions holds {len(extra):,} labels that are no class. Pass labels, not scores."
        )
    return classes + sort_labels(extra)
