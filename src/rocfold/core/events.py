"""Truthed events: each one's class and weight."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each, slices

_FEW_CELLS, _MANY_EVENTS = 9, 20_000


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
