"""Predicted labels that are spelt unlike the truth, as LABEL_1 or POSITIVE are for 1."""

import shlex

import numpy as np

from rocfold.core.events import Events
from rocfold.inputs.name_hints import suggests_decision
from rocfold.inputs.tables import Table

# The labels are offered as the classes if they would then be right this often.
_LEAST_AGREEMENT = 0.6
_MOST_CLASSES = 20


def foreign_labels_doubt(table: Table, name: str, events: Events) -> str | None:
    """Return a warning if a column of text seems to predict the classes under other names."""
    classes = events.axes.labels
    if events.axes.merging is not None or len(classes) > _MOST_CLASSES:
        return None
    if not suggests_decision(table.original_name(name)):
        return None
    if table[name].distinct_count() != len(classes):
        return None
    coded = table[name].coded
    if len(coded.labels) != len(classes) or len(coded.codes) != len(events):
        return None
    is_known = (coded.codes >= 0) & (events.codes >= 0)
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (events.codes[is_known], coded.codes[is_known]), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    label_of_class = shares.argmax(axis=1)
    if len(set(label_of_class)) < len(classes) or shares.max(axis=1).mean() < _LEAST_AGREEMENT:
        return None
    pairs = [f"{coded.labels[code]}={label}" for code, label in zip(label_of_class, classes)]
    advice = " ".join(f"`classes=` {shlex.quote(pair)}" for pair in pairs)
    return (
        f"{name} was left, since its labels are not the classes, and any confidence in it was read "
        f"as a plain score. If they are the classes under other names, give {advice}"
    )
