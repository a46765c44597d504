"""From a user's truth, weights and groups to checked events."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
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
from rocfold.inputs.merged_classes import (
    against_the_rest,
    classes_of,
    merged_codes,
    named_classes,
    positive_labels,
)
from rocfold.inputs.truth_columns import one_hot_column

MAX_CLASSES = 2000
MAX_REPEATS = 100_000_000
DROP_ADVICE = "Fill it in, or leave such rows out; `drop_missing=` does, where a call has it."

# Products of two totals, as in an AUC, must stay within a float's range.
_LEAST_WEIGHT = 1e-100
_LARGEST_WEIGHT = 1e100
# A truth with more distinct numbers than this may be a measurement.
_MANY_NUMBERS = 20
# This many classes may be named by fractions, however few events there are.
_FEW_FRACTIONS = 4
# A label with no more than this share of the events, or with one, may be a slip of the pen.
_STRAY_SHARE = 0.005
# Among classes numbered from 0 or 1, these are the usual marks for an event without a truth.
_NO_TRUTH_MARKS = ("-99", "-100", "-999", "-9999")


def as_column(data: object, where: str) -> Column:
    """Return a user's list, array or column as a `Column`, which messages will call `where`."""
    return data if isinstance(data, Column) else ArrayColumn(data, where)


def as_truth_column(truth: object, labels: Sequence[Label] | None) -> Column:
    """Return a user's truth as one column. A matrix of flags follows the `labels`, if given."""
    return one_hot_column(truth, "truth", labels) or as_column(truth, "truth")


def read_events(
    truth: object,
    *,
    labels: object = None,
    positive: object = None,
    order: object = None,
    reject: bool = False,
    confusers: object = None,
    weights: object = None,
    repeats: bool = False,
    group: object = None,
    drop_missing: bool = False,
    missing_value: Label | None = None,
    classes: Mapping[Label, Sequence[Label]] | None = None,
) -> Events:
    """Return checked events, from the truth and the public options of the same names.

    No row is removed: with `drop_missing`, an event without a truth gets the code −1. Only a
    caller that passes `classes`, even empty, can deal with merged ones, so only for such a one is
    a `positive` among more than two set against the rest.
    """
    listed = None if labels is None else _read_labels(labels)
    column = as_truth_column(truth, listed)
    if not len(column.coded.codes):
        raise InputError(f"{column.where} has no events.")
    names = classes_in(column, missing_value, drop_missing) if listed is None else listed
    codes = column.codes_among(names, missing_value)
    if not drop_missing and codes.min() < 0:
        column.refuse_missing(codes < 0, DROP_ADVICE)
    merging = named_classes(names, classes or {})
    names = classes_of(merging)
    if len(names) < 2:
        contents = f"only one class, {names[0]!r}" if names else "no class"
        raise InputError(f"{column.where} has {contents}. Give events of at least two classes.")

    confuser_labels = _read_confusers(confusers, names)
    if positive is not None and len(names) > 2 and not confuser_labels:
        if listed is None and not classes:
            _refuse_stray_label(column, names, codes, may_merge=classes is not None)
        if classes is not None and order is None:
            merging, names = against_the_rest(merging, positive_labels(names, positive))
            positive = names[1]
    ordered_labels = None if order is None else as_labels(order, "`order=`")
    extra = _extra_decisions(names, reject, has_confusers=bool(confuser_labels))
    axes = Axes.build(
        names, positive=positive, extra=extra, confusers=confuser_labels, order=ordered_labels
    )
    if any(label != name for label, name in merging.class_of):
        axes = replace(axes, merging=merging)
        codes = merged_codes(merging, codes, names)

    events = Events(axes, codes)
    if group is not None:
        events = replace(events, groups=_read_groups(as_column(group, "group"), events))
    if weights is None:
        if repeats:
            raise InputError("`repeats=` says what the weights mean, so it needs `weights=`.")
        return events
    return replace(events, weights=_read_weights(as_column(weights, "weights"), events, repeats))


def _read_labels(labels: object) -> tuple[Label, ...]:
    classes = as_labels(labels, "`labels=`")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"`labels=` names {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return classes


def _read_confusers(confusers: object, classes: tuple[Label, ...]) -> tuple[Label, ...]:
    """Return the classes that `confusers=` names, as one label or as a list."""
    if confusers is None:
        return ()
    names = as_labels([confusers] if isinstance(confusers, Label) else confusers, "`confusers=`")
    class_index = NameIndex(classes)
    confuser_labels = tuple(classes[class_index.require(name, "`confusers=`")] for name in names)
    if len(set(classes) - set(confuser_labels)) < 2:
        raise InputError("`confusers=` must leave at least two classes in the library.")
    return confuser_labels


def _refuse_stray_label(
    column: Column, classes: tuple[Label, ...], codes: Ints, may_merge: bool
) -> None:
    """Raise an error for `positive=` among more classes, if those may be two and a slip.

    If the caller may not merge classes, any third one is an error.
    """
    sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
    rarest = classes[sizes.argmin()]
    is_rare = sizes <= max(1, _STRAY_SHARE * sizes.sum())
    if may_merge and np.count_nonzero(~is_rare) > 2:
        return
    if may_merge:
        way_out = f"list them all: `labels=` {shlex.quote(','.join(map(str, classes)))}"
    else:
        way_out = "give the truth as whether each event is of that class."
    raise InputError(
        f"`positive=` applies to two classes, but there are {len(classes)}: {listing(classes)}. "
        f"Correct any stray label: the rarest, {rarest!r}, has {sizes.min()} of the events, first "
        f"at {column.first_with(rarest)}. To set one class against the rest, {way_out}"
    )


def _extra_decisions(
    classes: tuple[Label, ...], reject: object, has_confusers: bool
) -> tuple[Label, ...]:
    """Return the decisions that are no class: rejecting, if asked for or needed by confusers."""
    if not isinstance(reject, bool | np.bool_):
        raise InputError(f"`reject=` must be True or False; got {reject!r}.")
    if not reject and not has_confusers:
        return ()
    if NameIndex(classes).find(REJECT) is not None:
        raise InputError(
            f"A class is named {REJECT!r}, as the non-declaration is. Rename the class."
        )
    return (REJECT,)


def classes_in(
    column: Column, missing_value: Label | None, drop_missing: bool
) -> tuple[Label, ...]:
    """Return the sorted classes in a column of truth, for a user who did not list them.

    A label such as "NA" is a missing truth with `drop_missing`, and an error without it.
    """
    _refuse_measurements(column)
    classes = []
    for label in column.coded.labels:
        if marks_missing(label, missing_value):
            continue
        if match_key(label) not in UNLIKELY_CLASSES:
            classes.append(label)
        elif not drop_missing:
            raise InputError(
                f"{column.first_with(label)}: {label!r} may be a missing truth or a class. Leave "
                "such rows out with `drop_missing=`, or list every class in `labels=`."
            )
    refuse_lookalikes(classes, column.where)
    _refuse_mark_of_no_truth(column, classes)
    return sort_labels(classes)


def _refuse_mark_of_no_truth(column: Column, classes: list[Label]) -> None:
    negatives = [label for label in classes if match_key(label).startswith("-")]
    if len(classes) > 2 and len(negatives) == 1 and match_key(negatives[0]) in _NO_TRUTH_MARKS:
        raise InputError(
            f"{column.first_with(negatives[0])}: {negatives[0]!r} may mark an event without a "
            "truth. If it is a class, list every class in `labels=`. If not, leave such rows out; "
            f"where a call has it, give `missing_value=` {negatives[0]}"
        )


def _refuse_measurements(column: Column) -> None:
    """Raise an error if the column seems to hold measurements or ids, and not classes."""
    labels = column.coded.labels
    if _looks_measured(column):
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


def _looks_measured(column: Column) -> bool:
    """Return whether the labels are numbers that are too many or too scattered to be classes."""
    coded = column.coded
    # A file may write its decimals with commas.
    texts = [str(label).replace(",", ".") for label in coded.labels[: MAX_CLASSES + 1]]
    numbers = [float(text) for text in texts if is_number(text)]
    if len(numbers) > _MANY_NUMBERS:
        # Whole numbers, such as ages, show by how many of them occur just once.
        singletons = (coded.label_counts() == 1).sum()
        if 4 * singletons > len(coded.labels):
            return True
    fractions = sum(not number.is_integer() for number in numbers)
    return fractions > _MANY_NUMBERS or fractions > max(_FEW_FRACTIONS, len(coded.codes) // 2)


def _read_groups(column: Column, events: Events) -> Ints:
    """Return the number of each event's group."""
    codes = column.coded.codes
    events.require_length(len(codes), column.where)
    column.refuse_missing(codes < 0, "Give every event a group.")
    return codes.astype(np.int64)


def _read_weights(column: Column, events: Events, repeats: bool) -> Floats:
    """Return each event's checked weight. With `repeats`, it must be a whole number."""
    weights = column.numbers()
    events.require_length(len(weights), column.where)
    # The extremes settle the usual case without a mask. A zero or a NaN needs a closer look.
    if not _LEAST_WEIGHT <= weights.min() <= weights.max() <= _LARGEST_WEIGHT:
        _refuse_bad_weights(column, weights)
    if repeats:
        _refuse_bad_repeats(column, weights)
    return np.ascontiguousarray(weights)


def _refuse_bad_weights(column: Column, weights: Floats) -> None:
    column.refuse_missing(np.isnan(weights), "Give every event a weight; 0 leaves it out.")
    out_of_range = (weights != 0) & ((weights < _LEAST_WEIGHT) | (weights > _LARGEST_WEIGHT))
    if out_of_range.any():
        row = int(out_of_range.argmax())
        raise InputError(
            f"{column.at(row)}: the weight is {weights[row]:g}. A weight cannot be negative "
            "or infinite: give 0, or a number from 1e-100 to 1e100."
        )


def _refuse_bad_repeats(column: Column, weights: Floats) -> None:
    is_fraction = weights != np.floor(weights)
    if is_fraction.any():
        row = int(is_fraction.argmax())
        raise InputError(f"{column.at(row)}: {weights[row]:g} is no whole number of repeats.")
    total = weights.sum()
    if total > MAX_REPEATS:
        raise InputError(f"The repeats add up to {total:,.0f}; the limit is {MAX_REPEATS:,}.")
