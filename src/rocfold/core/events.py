"""Truthed events: each one's class and weight."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import REJECT, Axes
from rocfold.core.caching import cached_property
from rocfold.core.column import UNLIKELY_CLASSES, ArrayColumn, Column, marks_missing
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import (
    Label,
    NameIndex,
    as_labels,
    is_number,
    match_key,
    refuse_lookalikes,
    sort_labels,
)
from rocfold.core.work import run_each, slices

MAX_CLASSES = 2000
MAX_REPEATS = 100_000_000
_FEW_CELLS, _MANY_EVENTS = 9, 20_000
DROP_ADVICE = "Fill it in, or leave such rows out; `drop_missing=` does, where a call has it."


@dataclass(frozen=True, eq=False)
class Events:
    """`codes` index `axes.labels`, with −1 for a missing truth until `usable` rows are taken."""

    axes: Axes
    codes: Ints
    weights: Floats | None = None
    # Events with the same number here, as of one subject or scene, are not independent.
    groups: Ints | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def totals(self) -> Floats:
        if self.weights is None:
            return self.sizes.astype(np.float64)
        return _tally(self.codes, self.weights, len(self.axes.labels))

    @cached_property
    def sizes(self) -> Ints:
        """The number of events in each class, whatever they weigh."""
        return _tally(self.codes, None, len(self.axes.labels)).astype(np.int64)

    def is_of(self, code: int) -> Mask:
        """Which events are of this class."""
        if code == 1 and len(self.axes.labels) == 2 and self.codes.dtype == np.int8:
            return self.codes.view(np.bool_)
        return np.asarray(self.codes == code)

    @cached_property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def units(self) -> Ints:
        """Each event's group, numbered from 0 without gaps. Without groups, each is its own."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def freedom(self) -> int | None:
        """With groups, the degrees of freedom of a variance taken over them."""
        return None if self.groups is None else int(self.units.max())

    def usable(self) -> Mask:
        """Rows that count: with a truth, and a weight above zero."""
        return self.codes >= 0 if self.weights is None else (self.codes >= 0) & (self.weights > 0)

    def take(self, rows: Ints | Mask) -> "Events":
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, codes=self.codes[rows], weights=weights, groups=groups)

    def counted(self, rows: Mask, repeats: bool) -> tuple["Events", Ints | Mask]:
        """These rows and their indices. Repeats are written out, so that folds can split them."""
        if not repeats or self.weights is None:
            return self if rows.all() else self.take(rows), rows
        indices = np.repeat(np.flatnonzero(rows), self.weights[rows].astype(np.int64))
        return replace(self.take(indices), weights=None), indices

    def count(self, decisions: Ints) -> Floats:
        """The weighted confusion counts of decision codes."""
        classes, width = self.axes.shape
        narrow: Any = np.int8 if classes * width < 128 else np.intp
        cells = self.codes.astype(narrow) * narrow(width) + decisions.astype(narrow, copy=False)
        return _tally(cells, self.weights, classes * width).reshape(classes, width)

    def require_two_classes(self, where: str) -> None:
        present = [label for label, total in zip(self.axes.labels, self.totals) if total > 0]
        if len(present) < 2:
            found = f"only one class, {present[0]!r}" if present else "no events"
            weighed = "" if self.weights is None else " of weight above zero"
            raise InputError(f"{where} has {found}{weighed}. Give events of at least two classes.")

    def require_length(self, length: int, where: str) -> None:
        if length != len(self):
            raise InputError(
                f"{where} has {length} rows, but the truth has {len(self)}. "
                "Give one row per event, in the same order."
            )


def _tally(cells: Ints, weights: Floats | None, size: int) -> Floats:
    """`np.bincount`, which would first make a wide copy of all the cells."""

    def part(rows: slice) -> Any:
        if weights is None and size <= _FEW_CELLS and len(cells) > _MANY_EVENTS:
            return [np.count_nonzero(cells[rows] == cell) for cell in range(size)]
        return np.bincount(cells[rows], None if weights is None else weights[rows], size)

    return np.asarray(np.sum(run_each(part, slices(len(cells))), axis=0), dtype=np.float64)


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
