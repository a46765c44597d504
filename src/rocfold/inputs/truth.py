"""From a user's truth, weights and groups to checked events."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import REJECT, Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.events import Events
from rocfold.core.labels import (
    Label,
    NameIndex,
    as_labels,
    is_number,
    match_key,
    refuse_lookalikes,
    sort_labels,
)
from rocfold.inputs.columns import UNLIKELY_CLASSES, ArrayColumn, Column, marks_missing

MAX_CLASSES = 2000
MAX_REPEATS = 100_000_000
DROP_ADVICE = "Fill it in, or leave such rows out; `drop_missing=` does, where a call has it."


def as_column(data: Any, where: str) -> Column:
    return data if isinstance(data, Column) else ArrayColumn(data, where)


def read_events(
    truth: Any,
    *,
    labels: Any = None,
    positive: object = None,
    order: Any = None,
    reject: bool = False,
    confusers: Any = None,
    weights: Any = None,
    repeats: bool = False,
    group: Any = None,
    drop_missing: bool = False,
    missing_value: Label | None = None,
) -> Events:
    """Check the truth and weights that a user gave, and code them."""
    column = as_column(truth, "truth")
    if not len(column.coded.codes):
        raise InputError(f"{column.where} has no events.")
    if labels is None:
        classes = classes_in(column, missing_value, drop_missing)
    else:
        classes = as_labels(labels, "`labels=`")
        if len(classes) > MAX_CLASSES:
            raise InputError(
                f"`labels=` names {len(classes):,} classes; the limit is {MAX_CLASSES:,}."
            )
    codes = column.codes_among(classes, missing_value)
    if not drop_missing and codes.min() < 0:
        column.refuse_missing(codes < 0, DROP_ADVICE)
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no class"
        raise InputError(f"{column.where} has {found}. Give events of at least two classes.")
    outside = _read_confusers(confusers, classes)
    if positive is not None and len(classes) > 2 and labels is None and not outside:
        sizes = np.bincount(codes[codes >= 0])
        rarest = classes[sizes.argmin()]
        raise InputError(
            f"`positive=` applies to two classes, but there are {len(classes)}: "
            f"{listing(classes)}. Leave it out, or correct a stray label: the rarest, {rarest!r}, "
            f"has {sizes.min()} of the events, first at {column.first_with(rarest)}."
        )
    order = None if order is None else as_labels(order, "`order=`")
    if not isinstance(reject, bool | np.bool_):
        raise InputError(f"`reject=` must be True or False; got {reject!r}.")
    extra = (REJECT,) if reject or outside else ()
    if extra and NameIndex(classes).find(REJECT) is not None:
        raise InputError(
            f"A class is named {REJECT!r}, as the non-declaration is. Rename the class."
        )
    events = Events(Axes.build(classes, positive, extra, outside, order), codes)
    if group is not None:
        groups = as_column(group, "group")
        events.require_length(len(groups.coded.codes), groups.where)
        groups.refuse_missing(groups.coded.codes < 0, "Give every event a group.")
        events = replace(events, groups=groups.coded.codes.astype(np.int64))
    if weights is None:
        if repeats:
            raise InputError("`repeats=` says what the weights mean, so it needs `weights=`.")
        return events
    return replace(events, weights=_read_weights(as_column(weights, "weights"), events, repeats))


def _read_confusers(confusers: Any, classes: tuple[Label, ...]) -> tuple[Label, ...]:
    if confusers is None:
        return ()
    names = as_labels([confusers] if isinstance(confusers, Label) else confusers, "`confusers=`")
    outside = tuple(classes[NameIndex(classes).require(name, "`confusers=`")] for name in names)
    if len(set(classes) - set(outside)) < 2:
        raise InputError("`confusers=` must leave at least two classes in the library.")
    return outside


def classes_in(
    column: Column, missing_value: Label | None, drop_missing: bool
) -> tuple[Label, ...]:
    _refuse_measurements(column)
    found = [label for label in column.coded.labels if not marks_missing(label, missing_value)]
    for label in [label for label in found if match_key(label) in UNLIKELY_CLASSES]:
        if not drop_missing:
            raise InputError(
                f"{column.first_with(label)}: {label!r} may be a missing truth or a class. Leave "
                "such rows out with `drop_missing=`, or list every class in `labels=`."
            )
        found.remove(label)
    refuse_lookalikes(found, column.where)
    return sort_labels(found)


def _refuse_measurements(column: Column) -> None:
    labels, codes = column.coded.labels, column.coded.codes
    written = [str(label).replace(",", ".") for label in labels[: MAX_CLASSES + 1]]
    numbers = [float(text) for text in written if is_number(text)]
    fractions = sum(not number.is_integer() for number in numbers)
    # Whole numbers, such as ages, show by how many of them occur just once.
    scattered = len(numbers) > 20 and 4 * (np.bincount(codes[codes >= 0]) == 1).sum() > len(labels)
    if scattered or fractions > 20 or fractions > max(4, len(codes) // 2):
        raise InputError(
            f"{column.where} holds measurements or ids ({listing(labels[:3])} and "
            f"{len(labels) - 3:,} more), not classes. The truth must name each event's class; "
            "if it does, list them all in `labels=`."
        )
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"{column.where} holds {len(labels):,} distinct labels; the limit is "
            f"{MAX_CLASSES:,} classes. Check that it is the truth, not an id or a measurement."
        )


def _read_weights(column: Column, events: Events, repeats: bool) -> Floats:
    weights = column.numbers()
    events.require_length(len(weights), column.where)
    # Products of two totals, as in an AUC, must stay within a float's range.
    if not 1e-100 <= weights.min() <= weights.max() <= 1e100:
        column.refuse_missing(np.isnan(weights), "Give every event a weight; 0 leaves it out.")
        for row in np.flatnonzero((weights != 0) & ((weights < 1e-100) | (weights > 1e100)))[:1]:
            raise InputError(
                f"{column.at(row)}: the weight is {weights[row]:g}. A weight cannot be negative "
                "or infinite: give 0, or a number from 1e-100 to 1e100."
            )
    if repeats and (weights != np.floor(weights)).any():
        row = int((weights != np.floor(weights)).argmax())
        raise InputError(f"{column.at(row)}: {weights[row]:g} is no whole number of repeats.")
    if repeats and weights.sum() > MAX_REPEATS:
        raise InputError(
            f"The repeats add up to {weights.sum():,.0f}; the limit is {MAX_REPEATS:,}."
        )
    return np.ascontiguousarray(weights)
