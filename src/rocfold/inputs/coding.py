"""A column of labels as its distinct labels and a small integer for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arrays import Cells, Ints
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, plain_label
from rocfold.runtime.threads import run_each, slices

EXACT_INTEGERS = 2**53
_DENSE_INTEGER_RANGE = 1 << 16
_MANY_CELLS, _SAMPLED_CELLS, _FEW_LABELS = 100_000, 2000, 4


@dataclass(frozen=True)
class Coded:
    """A column as its distinct labels and each row's index among them; −1 is a missing cell."""

    labels: tuple[Label, ...]
    codes: Ints

    def recode(self, new_codes: Sequence[int]) -> Ints:
        if list(new_codes) == list(range(len(self.labels))):
            return self.codes
        narrow: Any = np.int8 if max(new_codes, default=0) < 127 else np.int32
        return np.asarray(np.array([*new_codes, -1], dtype=narrow)[self.codes])


def is_null(value: Any) -> bool:
    # pandas' NA cannot be compared, and pandas may not be installed.
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def code_cells(cells: Cells, where: str) -> Coded:
    if len(cells) > _MANY_CELLS and (coded := _coded_as_few(cells)) is not None:
        return coded
    if cells.dtype.kind in "biu" and len(cells):
        low, high = int(cells.min()), int(cells.max())
        if high - low < _DENSE_INTEGER_RANGE and -EXACT_INTEGERS < low <= high < EXACT_INTEGERS:
            return _code_integers(cells, low, high)
    if cells.dtype.kind in "biuf":
        distinct = np.unique(cells[cells == cells])
        codes = np.where(cells == cells, np.searchsorted(distinct, cells), -1)
        return Coded(tuple(plain_label(label) for label in distinct), codes)
    items = cells.tolist()
    try:
        code_of = dict.fromkeys(items, -1)
    except TypeError:
        raise InputError(f"{where} must hold one label per event.") from None
    labels = [item for item in code_of if not is_null(item) and item != ""]
    code_of.update({label: code for code, label in enumerate(labels)})
    codes = np.fromiter(map(code_of.__getitem__, items), np.int32, len(items))
    return Coded(tuple(plain_label(label) for label in labels), codes)


def coded_by_its_library(data: Any) -> Coded | None:
    """A pandas or Polars column of text, without making a Python string for each event."""
    kind = str(getattr(data, "dtype", "")).lower()
    if not kind.startswith(("str", "categor", "enum")) or len(getattr(data, "shape", ())) != 1:
        return None
    if hasattr(data, "factorize"):
        codes, distinct = data.factorize()
    elif hasattr(data, "replace_strict"):
        distinct = data.cast(str).drop_nulls().unique(maintain_order=True)
        codes = data.cast(str).replace_strict(distinct, range(len(distinct)), default=-1)
    else:
        return None
    labels = [plain_label(label) for label in distinct]
    kept = {label: code for code, label in enumerate(own for own in labels if own != "")}
    as_given = Coded(tuple(labels), np.asarray(codes))
    return Coded(tuple(kept), as_given.recode([kept.get(label, -1) for label in labels]))


def _coded_as_few(cells: Cells) -> Coded | None:
    """A long column, compared with each of the few labels in a sample. None if it has more."""
    if cells.dtype.kind not in "biufU":
        return None
    labels, codes = np.unique(cells[:: len(cells) // _SAMPLED_CELLS]), np.empty(len(cells), np.int8)
    if not 2 <= len(labels) <= _FEW_LABELS or not all(labels == labels) or "" in labels.tolist():
        return None

    def fill(rows: slice) -> bool:
        own, matched = codes[rows], 0
        for code, label in enumerate(labels):
            same = cells[rows] == label
            matched += int(np.count_nonzero(same))
            own[:] = own + same * np.int8(code) if code > 1 else same
        return matched == len(own)

    complete = all(run_each(fill, slices(len(cells))))
    return Coded(tuple(map(plain_label, labels)), codes) if complete else None


def _code_integers(cells: Cells, low: int, high: int) -> Coded:
    as_label = bool if cells.dtype.kind == "b" else int
    if high - low == 1:
        return Coded((as_label(low), as_label(high)), (cells == high).view(np.int8))
    shifted = cells.astype(np.intp) - low
    present = np.bincount(shifted) > 0
    labels = tuple(as_label(low + step) for step in np.flatnonzero(present))
    return Coded(labels, (np.cumsum(present, dtype=np.int32) - 1)[shifted])
