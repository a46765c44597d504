"""Events whose truth is known: each one's class, weight and group."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.conditions import Conditions
from rocfold.core.errors import InputError
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each, slices

# For few codes among many events, one comparison for each code is faster than `np.bincount`.
_FEW_CODES = 9
_MANY_EVENTS = 20_000
_INT8_LIMIT = 128


@dataclass(frozen=True, eq=False)
class Worth:
    """What each row stands for, where its weight is the total of many events.

    The row is worth so many equal `events`. Its group may be several that were put together, and
    is worth so many equal `groups` of its class.
    """

    events: Floats
    groups: Floats

    def take(self, rows: Ints | Mask) -> "Worth":
        """Return the same for some of the rows."""
        return Worth(self.events[rows], self.groups[rows])


@dataclass(frozen=True, eq=False)
class Events:
    """The true class of each event, with optional weights, groups and conditions.

    `codes` index `axes.labels`. A missing truth is −1, until the `usable` rows are taken.
    """

    axes: Axes
    codes: Ints
    weights: Floats | None = None
    # Events with the same number here, as of one subject or scene, are not independent.
    groups: Ints | None = None
    conditions: Conditions | None = None
    # Set if the events were too many to keep, so that each row is a sum. Only the held-out
    # intervals allow for it.
    worth: Worth | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def totals(self) -> Floats:
        """The total weight of each class."""
        if self.weights is None:
            return self.sizes.astype(np.float64)
        return _tally(self.codes, self.weights, len(self.axes.labels))

    @cached_property
    def sizes(self) -> Ints:
        """The number of events in each class, whatever they weigh."""
        return _tally(self.codes, None, len(self.axes.labels)).astype(np.int64)

    def is_of(self, code: int) -> Mask:
        """Return which events are of the class with this code."""
        if code == 1 and len(self.axes.labels) == 2 and self.codes.dtype == np.int8:
            # Bytes that are 0 or 1 already are the mask.
            return self.codes.view(np.bool_)
        return np.asarray(self.codes == code)

    @cached_property
    def weights_or_ones(self) -> Floats:
        """Each event's weight, which is 1 if none were given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def single_weights(self) -> Floats:
        """The weight of one event of each row, which is the row's own unless the row is a sum."""
        if self.worth is None:
            return self.weights_or_ones
        return self.weights_or_ones / self.worth.events

    @cached_property
    def group_codes(self) -> Ints:
        """Each event's group, numbered from 0 without gaps. Without groups, each is its own."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    def usable(self) -> Mask:
        """Return which rows count: those with a truth, and a weight above zero."""
        if self.weights is None:
            return self.codes >= 0
        return (self.codes >= 0) & (self.weights > 0)

    def take(self, rows: Ints | Mask) -> "Events":
        """Return the events of these rows."""
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        conditions = None if self.conditions is None else self.conditions.take(rows)
        worth = None if self.worth is None else self.worth.take(rows)
        return Events(self.axes, self.codes[rows], weights, groups, conditions, worth)

    @cached_property
    def by_condition(self) -> list[tuple[Ints, "Events"]]:
        """For each condition of the table, its rows and those events alone, which may be none."""
        assert self.conditions is not None
        pooled = replace(self, conditions=None)
        return [(rows, pooled.take(rows)) for rows in self.conditions.rows]

    def in_each_condition(self) -> Iterator[tuple[int, Ints, "Events"]]:
        """Yield each condition that has events: its code, its rows, and those events alone."""
        parts = enumerate(self.by_condition)
        return ((code, rows, events) for code, (rows, events) in parts if len(rows))

    def counted(self, rows: Mask, repeats: bool) -> tuple["Events", Ints | Mask]:
        """Return the events of these rows, and the index that takes them from any other column.

        With `repeats`, a row of weight n is written out as n events, so that folds can split them.
        """
        if not repeats or self.weights is None:
            events = self if rows.all() else self.take(rows)
            return events, rows
        indices = np.repeat(np.flatnonzero(rows), self.weights[rows].astype(np.int64))
        return replace(self.take(indices), weights=None), indices

    def count(self, decisions: Ints) -> Floats:
        """Return the weighted confusion counts, given each event's index in `axes.decisions`."""
        height, width = self.axes.shape
        fits_a_byte = height * width < _INT8_LIMIT
        dtype: type[np.signedinteger[Any]] = np.int8 if fits_a_byte else np.intp
        cells = self.codes.astype(dtype) * dtype(width) + decisions.astype(dtype, copy=False)
        return _tally(cells, self.weights, height * width).reshape(height, width)

    def count_by_condition(self, decisions: Ints) -> Floats:
        """Return such a confusion for each condition of the table, along the first axis."""
        assert self.conditions is not None
        shape = (len(self.conditions.table), *self.axes.shape)
        cells = np.ravel_multi_index((self.conditions.codes, self.codes, decisions), shape)
        return _tally(cells, self.weights, math.prod(shape)).reshape(shape)

    def require_two_classes(self, where: str) -> None:
        """Raise an error unless at least two classes have some weight."""
        present = [label for label, total in zip(self.axes.labels, self.totals) if total > 0]
        if len(present) < 2:
            contents = f"only one class, {present[0]!r}" if present else "no events"
            if self.weights is not None:
                contents += " of weight above zero"
            raise InputError(f"{where} has {contents}. Give events of at least two classes.")

    def require_length(self, length: int, where: str) -> None:
        """Raise an error unless a column of this length has one row for each event."""
        if length != len(self):
            raise InputError(
                f"{where} has {length} rows, but the truth has {len(self)}. "
                "Give one row per event, in the same order."
            )


def _tally(codes: Ints, weights: Floats | None, size: int) -> Floats:
    """Return the total weight of each code from 0 to `size` − 1.

    This is `np.bincount` in pieces, since one call would first make a wide copy of all the codes.
    """

    def tally_piece(rows: slice) -> ArrayLike:
        if weights is None and size <= _FEW_CODES and len(codes) > _MANY_EVENTS:
            return [np.count_nonzero(codes[rows] == code) for code in range(size)]
        return np.bincount(codes[rows], None if weights is None else weights[rows], size)

    tallies = run_each(tally_piece, slices(len(codes)))
    return np.asarray(np.sum(np.asarray(tallies), axis=0), dtype=np.float64)
