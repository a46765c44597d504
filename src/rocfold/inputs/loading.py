"""From a system's columns to its outputs: checked numbers, or label codes."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError
from rocfold.core.systems import CLASS_SCORES, LABELS, LOG_SUM, SCORE, SUM, Source, System
from rocfold.inputs.coding import Coded
from rocfold.inputs.columns import Column
from rocfold.inputs.renormalising import renormalised
from rocfold.inputs.system_forms import LARGEST_PROBABILITY

_LABEL_ADVICE = "Correct the cell, or tune with the system's own labels in `system_labels=`."
# With fewer classes, the likeliest has more than 1%, so a percentage of 1 or less is a fraction.
_MANY_CLASSES = 50


def load_columns(source: Source, columns: list[Column]) -> System:
    """Return the system's outputs as numbers or label codes, with missing ones marked."""
    if source.form == LABELS:
        return System(source, label_codes(source, columns[0], _LABEL_ADVICE))
    if source.confidence_of is not None:
        label, confidence = columns
        return System(source, _from_confidence(source, label, confidence, source.confidence_of))
    scores = [column.numbers(source.missing_value) for column in columns]
    _refuse_unequal(source, [len(column) for column in scores])
    values = scores[0] if source.form == SCORE else np.column_stack(scores)
    if source.lower:
        values = -values
    return System(source, renormalised(_pooled(source, values), source.renormalise))


def with_pooling(source: Source, columns: list[Column]) -> Source:
    """Return the source with the way to pool its merged classes' scores that suits their sign."""
    if source.pooling is None or source.confidence_of is not None:
        return source
    has_negative = any((column.numbers(source.missing_value) < 0).any() for column in columns)
    return replace(source, pooling=LOG_SUM if has_negative or source.lower else SUM)


def label_codes(source: Source, column: Column, advice: str) -> Ints:
    """Return each label's index among the source's classes, through any merging; −1 if missing."""
    if not source.merged:
        return column.codes_among(source.classes, source.missing_value, advice)
    class_of = dict(source.merged)
    labels = tuple(dict.fromkeys((*class_of, *source.classes)))
    codes = column.codes_among(labels, source.missing_value, advice)
    return Coded(labels, codes).recode(
        [source.classes.index(class_of.get(label, label)) for label in labels]
    )


def _pooled(source: Source, scores: Floats) -> Floats:
    """Return a score for each class, given one for each of the labels that were merged."""
    if not source.merged:
        return scores
    add = np.add if source.pooling == SUM else np.logaddexp
    pooled = np.full((len(scores), len(source.classes)), add.identity, dtype=np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        for column, (_, name) in zip(scores.T, source.merged):
            code = source.classes.index(name)
            pooled[:, code] = add(pooled[:, code], column)
    return pooled


def _from_confidence(source: Source, label: Column, confidence: Column, whole: float) -> Floats:
    """Return probabilities: the confidence for the label's class, and an even share for others."""
    classes = source.given_classes
    codes = label.codes_among(classes, source.missing_value, "Correct the cell.")
    chances = confidence.numbers(source.missing_value) / whole
    _refuse_unequal(source, [len(codes), len(chances)])
    is_outside = (chances < 0) | (chances > LARGEST_PROBABILITY)
    if whole > 1 and len(classes) < _MANY_CLASSES:
        is_outside |= (chances > 0) & (chances <= 1 / whole)
    if is_outside.any():
        row = int(is_outside.argmax())
        raise InputError(
            f"{confidence.at(row)}: {chances[row] * whole:g} is read as the confidence in a label, "
            f"so it must lie from 0 to {whole:g}{', as a percentage' if whole > 1 else ''}."
        )
    chances = np.where(codes < 0, np.nan, np.minimum(chances, 1))
    scores = np.repeat(((1 - chances) / (len(classes) - 1))[:, None], len(classes), axis=1)
    scores[np.arange(len(codes)), codes] = chances
    return _pooled(source, scores)


def _refuse_unequal(source: Source, lengths: list[int]) -> None:
    if len(set(lengths)) > 1:
        raise InputError(f"The columns of {source.name!r} have different lengths.")


def refuse_missing(system: System, columns: list[Column], advice: str) -> None:
    """Raise an error that names the first missing cell of the system's columns, if there is one."""
    source = system.source
    # One pass with no mask settles the usual case: the least of the scores is NaN if any is.
    if source.form != LABELS and not np.isnan(system.values.min(initial=0)):
        return
    if source.form == CLASS_SCORES:
        numeric_columns = columns if source.confidence_of is None else columns[1:]
        for column in numeric_columns:
            column.refuse_missing(np.isnan(column.numbers(source.missing_value)), advice)
    columns[0].refuse_missing(system.missing, advice)
