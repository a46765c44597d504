"""A column of labels as its distinct labels and a small integer for each row."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arrays import Cells, Ints
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, composed, plain_label
from rocfold.runtime.threads import run_each, slices

# A 64-bit float holds every integer up to this one.
EXACT_INTEGERS = 2**53
# Integers that span less than this are coded through a table, without sorting.
_DENSE_INTEGER_RANGE = 1 << 16
# A column of many cells is sampled first, to see whether it has only a few labels.
_MANY_CELLS = 100_000
_SAMPLED_CELLS = 2000
_FEW_LABELS = 4
_INT8_MAX = 127
TIME_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)

# Possibly a pandas, Polars or Arrow column. It is known by its methods, as none may be installed.
_MaybeSeries = Any


@dataclass(frozen=True)
class Coded:
    """A column as its distinct labels and each row's index among them; −1 is a missing cell."""

    labels: tuple[Label, ...]
    codes: Ints

    def recode(self, new_codes: Sequence[int]) -> Ints:
        """Return each row's new code, given one for each label. A missing cell stays −1."""
        if list(new_codes) == list(range(len(self.labels))):
            return self.codes
        dtype = np.int8 if max(new_codes, default=0) < _INT8_MAX else np.int32
        # The code −1 picks the last entry.
        lookup = np.array([*new_codes, -1], dtype=dtype)
        return np.asarray(lookup[self.codes])

    def with_one_spelling(self) -> "Coded":
        """Return it with the labels merged that are equal but for how Unicode composes them."""
        distinct = one_spelling_each(self.labels)
        if len(distinct) == len(self.labels):
            return self
        code_of = {composed(label): code for code, label in enumerate(distinct)}
        return Coded(distinct, self.recode([code_of[composed(label)] for label in self.labels]))

    def label_counts(self) -> Ints:
        """Return the number of rows that hold each label."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.labels))


def one_spelling_each(labels: Sequence[Label]) -> tuple[Label, ...]:
    """Return the distinct labels in order. One that has several Unicode forms gets the composed."""
    spellings: dict[Label, Label] = {}
    for label in labels:
        key = composed(label)
        if spellings.setdefault(key, label) != label:
            spellings[key] = key
    return tuple(spellings.values())


def is_null(value: object) -> bool:
    """Return whether a cell is None, NaN, or pandas' NA or NaT."""
    # pandas' NA cannot be compared, and pandas may not be installed.
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    # A cell that is itself an array gives an array here.
    differs: object = value != value
    return isinstance(differs, bool | np.bool_) and bool(differs)


def is_arrow_column(data: object) -> bool:
    """Return whether the data is an Arrow array, whole or in chunks."""
    return hasattr(type(data), "dictionary_encode")


def code_cells(cells: Cells, where: str) -> Coded:
    """Return a one-dimensional array as labels and codes, by the fastest way that suits it."""
    if len(cells) > _MANY_CELLS:
        coded = _code_few_labels(cells)
        if coded is not None:
            return coded.with_one_spelling()
    coded = code_near_integers(cells)
    if coded is not None:
        return coded
    if cells.dtype.kind in "biufMm":
        return _code_by_sorting(cells)
    return _code_objects(cells, where)


def code_near_integers(cells: Cells) -> Coded | None:
    """Return integers or Booleans that lie close together as labels and codes, or else None."""
    if cells.dtype.kind not in "biu" or not len(cells):
        return None
    low = int(cells.min())
    high = int(cells.max())
    if high - low < _DENSE_INTEGER_RANGE and -EXACT_INTEGERS < low <= high < EXACT_INTEGERS:
        return _code_dense_integers(cells, low, high)
    return None


def code_masked(cells: Cells, where: str) -> Coded:
    """Return a masked array as labels and codes. Its masked cells are missing."""
    present = code_cells(np.ma.compressed(cells), where)
    codes = np.full(len(cells), -1, np.int32)
    codes[~np.ma.getmaskarray(cells)] = present.codes
    return Coded(present.labels, codes)


def coded_by_its_library(data: _MaybeSeries) -> Coded | None:
    """Return a pandas, Polars or Arrow column of text as labels and codes, and otherwise None.

    The library does the coding, so that no Python string is made for each event.
    """
    if is_arrow_column(data):
        return _coded_by_arrow(data)
    dtype_name = str(getattr(data, "dtype", "")).lower()
    is_text = dtype_name.startswith(("str", "categor", "enum"))
    if not is_text or len(getattr(data, "shape", ())) != 1:
        return None
    if hasattr(data, "factorize"):  # pandas
        codes, distinct = data.factorize()
    elif hasattr(data, "replace_strict"):  # Polars
        distinct = data.cast(str).drop_nulls().unique(maintain_order=True)
        codes = data.cast(str).replace_strict(distinct, range(len(distinct)), default=-1)
    else:
        return None
    return _from_distinct(distinct, np.asarray(codes))


def _coded_by_arrow(column: _MaybeSeries) -> Coded | None:
    from pyarrow import compute

    if str(column.type) not in ("string", "large_string"):
        return None
    distinct = column.unique().drop_null()
    codes = compute.index_in(column, value_set=distinct).fill_null(-1)
    return _from_distinct(distinct.to_pylist(), np.asarray(codes))


def _from_distinct(distinct: Iterable[object], codes: Ints) -> Coded:
    """Return the column that has these distinct cells, and each row's index among them."""
    labels = [_as_label(cell) for cell in distinct]
    # To other libraries an empty string is a label. Here it is a missing cell.
    nonempty = dict.fromkeys(label for label in labels if label != "")
    code_of = {label: code for code, label in enumerate(nonempty)}
    as_given = Coded(tuple(labels), codes)
    new_codes = [code_of.get(label, -1) for label in labels]
    return Coded(tuple(code_of), as_given.recode(new_codes)).with_one_spelling()


def _as_label(cell: object) -> Label:
    """Return a cell as a label. A date or a time is its text, as it is in a file."""
    is_time = isinstance(cell, TIME_TYPES) or type(cell).__name__ == "Period"
    return str(cell) if is_time else plain_label(cell)


def _code_few_labels(cells: Cells) -> Coded | None:
    """Code a long column by comparing it with each of the few labels in a sample of it.

    Return None if the column has more labels than that, or has missing cells.
    """
    if cells.dtype.kind not in "biufU":
        return None
    labels = np.unique(cells[:: len(cells) // _SAMPLED_CELLS])
    has_missing = not all(labels == labels) or "" in labels.tolist()
    if has_missing or not 2 <= len(labels) <= _FEW_LABELS:
        return None
    codes = np.empty(len(cells), np.int8)

    def fill(rows: slice) -> bool:
        """Write the codes of these rows, and return whether each held one of the labels."""
        piece = codes[rows]
        matched = 0
        for code, label in enumerate(labels):
            has_label = cells[rows] == label
            matched += int(np.count_nonzero(has_label))
            if code <= 1:
                # The mask of the second label is itself the codes 0 and 1.
                piece[:] = has_label
            else:
                piece[:] = piece + has_label * np.int8(code)
        return matched == len(piece)

    if not all(run_each(fill, slices(len(cells)))):
        return None
    return Coded(tuple(map(plain_label, labels)), codes)


def _code_dense_integers(cells: Cells, low: int, high: int) -> Coded:
    """Code integers or Booleans whose least value is `low`, and whose greatest is `high`."""
    as_label = bool if cells.dtype.kind == "b" else int
    if high - low == 1:
        return Coded((as_label(low), as_label(high)), (cells == high).view(np.int8))
    offsets = cells.astype(np.intp) - low
    is_present = np.bincount(offsets) > 0
    labels = tuple(as_label(low + offset) for offset in np.flatnonzero(is_present))
    code_of_offset = np.cumsum(is_present, dtype=np.int32) - 1
    return Coded(labels, code_of_offset[offsets])


def _code_by_sorting(cells: Cells) -> Coded:
    """Code any numbers or times. NaN and NaT, which differ from themselves, are missing cells."""
    distinct = np.unique(cells[cells == cells])
    codes = np.where(cells == cells, np.searchsorted(distinct, cells), -1)
    return Coded(tuple(map(_as_label, distinct)), codes)


def _code_objects(cells: Cells, where: str) -> Coded:
    """Code text or Python objects, in the order in which the labels first appear."""
    items = cells.tolist()
    try:
        code_of = dict.fromkeys(items, -1)
    except TypeError:
        raise InputError(f"{where} must hold one label per event.") from None
    labels = [item for item in code_of if not is_null(item) and item != ""]
    code_of.update({label: code for code, label in enumerate(labels)})
    codes = np.fromiter(map(code_of.__getitem__, items), np.int32, len(items))
    return Coded(tuple(map(_as_label, labels)), codes).with_one_spelling()
