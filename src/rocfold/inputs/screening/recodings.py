"""Columns that are the truth again: a copy, other codes for it, or a flag for each class."""

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.core.systems import CLASS_SCORES, LABELS
from rocfold.inputs.name_hints import suggests_output, suggests_truth, words_of
from rocfold.inputs.screening.outputs import Outputs, Rows, holds_throughout, varies

_RECODING = "the truth in another coding"
_COPY = "a copy of the truth"

# With fewer events than this, a column may follow the classes by chance.
_FEWEST_EVENTS = 10


def recoding_reason(outputs: Outputs, truth_name: str | None) -> str | None:
    """Return why the outputs are the truth again, or None if they may be a classifier's.

    A classifier may make no error, so outputs that are just what it would give are taken for the
    truth only if they are named like it.
    """
    events = outputs.events
    if suggests_output(outputs.name):
        return None
    if not holds_throughout(lambda rows: _is_even_within_classes(outputs, rows), events):
        return None
    values = _values(outputs, slice(None))
    if not varies(values[_is_usable(outputs, values, slice(None))]):
        return None
    truth_words = set(words_of(truth_name or ""))
    is_named_like_truth = suggests_truth(outputs.name) or (
        bool(truth_words) and truth_words <= set(words_of(outputs.name))
    )
    if is_named_like_truth:
        is_copy = outputs.source.form == LABELS and _could_be_a_classifier(outputs)
        return _COPY if is_copy else _RECODING
    has_evidence = len(events) >= max(_FEWEST_EVENTS, 2 * len(events.axes.labels))
    return _RECODING if has_evidence and not _could_be_a_classifier(outputs) else None


def _values(outputs: Outputs, rows: Rows) -> Floats:
    """Return the outputs with a row for each event, and NaN for a missing cell."""
    if outputs.source.form != LABELS:
        return outputs.matrix(rows)
    codes = outputs.columns[0].coded.codes[rows]
    return np.where(codes < 0, np.nan, codes)[:, None]


def _is_usable(outputs: Outputs, values: Floats, rows: Rows) -> Mask:
    return np.asarray((outputs.events.codes[rows] >= 0) & ~np.isnan(values).any(axis=1))


def _is_even_within_classes(outputs: Outputs, rows: Rows) -> bool:
    """Return whether all the events of each class have the same outputs."""
    values = _values(outputs, rows)
    usable = _is_usable(outputs, values, rows)
    codes = outputs.events.codes[rows][usable]
    values = values[usable]
    of_class = np.zeros((len(outputs.events.axes.labels), values.shape[1]))
    of_class[codes] = values
    return bool((of_class[codes] == values).all())


def _could_be_a_classifier(outputs: Outputs) -> bool:
    """Return whether outputs that follow the classes are as a faultless classifier writes them."""
    if outputs.source.form == CLASS_SCORES:
        return not all(column.parse().written_as_integers for column in outputs.columns)
    named = outputs.label_codes
    is_filled = (outputs.columns[0].coded.codes >= 0) & (outputs.events.codes >= 0)
    if outputs.source.form == LABELS:
        is_filled &= named >= 0
    return bool((named == outputs.events.codes)[is_filled].all())
