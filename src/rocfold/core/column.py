"""One column of a user's data, read as numbers or as labels, with faults traced to their row."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.caching import cached_property
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, match_key, plain_label

MISSING_SPELLINGS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".")
# Of those, the ones that are unlikely names for a class.
UNLIKELY_CLASSES = ("na", "n/a", "#n/a", "nan", "null")
EXACT_INTEGERS = 2**53
_DENSE_INTEGER_RANGE = 1 << 16


@dataclass(frozen=True)
class Numbers:
    """A column as floats. NaN stands for a missing cell and for one that is no number."""

    values: Floats
    first_text: tuple[int, str] | None = None
    text_count: int = 0
    first_inexact: int | None = None
    whole: bool = False


@dataclass(frozen=True)
class Coded:
    """A column as its distinct labels and each row's index among them; −1 is a missing cell."""

    labels: tuple[Label, ...]
    codes: Ints

    def recode(self, new_codes: Sequence[int]) -> Ints:
        if list(new_codes) == list(range(len(self.labels))):
            return self.codes
        return np.array([*new_codes, -1], dtype=np.int32)[self.codes]


class Column(ABC):
    """`where` is the column as a message names it."""

    def __init__(self, where: str, row_name: Callable[[int], str] | None = None) -> None:
        self.where = where
        self._row_name = row_name or (lambda row: f"row {row} (counting from 0)")

    @abstractmethod
    def parse(self, missing_value: Label | None = None) -> Numbers: ...

    @property
    @abstractmethod
    def coded(self) -> Coded: ...

    def at(self, row: int) -> str:
        return f"{self.where}, {self._row_name(int(row))}"

    def first_with(self, label: Label) -> str:
        return self.at(int(np.argmax(self.coded.codes == self.coded.labels.index(label))))

    def numbers(self, missing_value: Label | None = None) -> Floats:
        """The cells as floats, NaN where missing. Text is an error."""
        parsed = self.parse(missing_value)
        if parsed.first_text is not None:
            row, text = parsed.first_text
            raise InputError(
                f"{self.at(row)}: {text!r} is not a number. Correct the cell, or, if it marks a "
                "missing score, name it in `missing_value=`."
            )
        if parsed.first_inexact is not None:
            raise InputError(
                f"{self.at(parsed.first_inexact)}: the number has more digits than a 64-bit float "
                "holds, so distinct scores could merge. Subtract a constant, or use ranks."
            )
        return parsed.values

    def codes_among(
        self, labels: Sequence[Label], missing_value: Label | None = None, advice: str = ""
    ) -> Ints:
        """Each cell's index in `labels`, −1 where missing. Any other label is an error."""
        index, new_codes = NameIndex(labels), []
        for label in self.coded.labels:
            found = index.find(label)
            if marks_missing(label, missing_value) or (found is None and looks_missing(label)):
                found = -1
            if found is None:
                raise InputError(
                    f"{self.first_with(label)}: {label!r} is not one of {listing(labels)}. "
                    + (advice or "Correct the cell, or list every class in `labels=`.")
                )
            new_codes.append(found)
        return self.coded.recode(new_codes)

    def refuse_missing(self, missing: Mask, advice: str) -> None:
        if missing.any():
            others = int(missing.sum()) - 1
            more = f", as in {others} more row{'s' * (others > 1)}" if others else ""
            raise InputError(
                f"{self.at(int(missing.argmax()))}: the value is missing or NaN{more}. {advice}"
            )


def marks_missing(label: Label, missing_value: Label | None) -> bool:
    return missing_value is not None and match_key(label) == match_key(missing_value)


def looks_missing(label: Label) -> bool:
    return match_key(label) in MISSING_SPELLINGS


def as_cells(data: Any, where: str) -> Cells:
    """Any list, array or column as an array, without turning its numbers or NaNs into text."""
    if isinstance(data, np.ma.MaskedArray):
        return np.asarray(np.where(np.ma.getmaskarray(data), np.array(None), data.data))
    try:
        cells = np.asarray(data)
    except ValueError:
        raise InputError(f"{where} has rows of different lengths.") from None
    if isinstance(data, list | tuple) and (
        cells.dtype.kind == "U" or (cells.dtype.kind == "f" and _beyond_exact(cells).any())
    ):
        return np.asarray(data, dtype=object)
    return cells


def _beyond_exact(cells: Cells) -> Mask:
    return np.asarray((cells >= EXACT_INTEGERS) | (cells <= -EXACT_INTEGERS))


def _is_null(value: Any) -> bool:
    # pandas' NA cannot be compared, and pandas may not be installed.
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


class ArrayColumn(Column):
    """A list, an array, or a pandas or Polars column."""

    def __init__(self, data: Any, where: str) -> None:
        super().__init__(where)
        cells = as_cells(data, where)
        if cells.ndim == 2 and cells.shape[1] == 1:
            cells = cells[:, 0]
        if cells.ndim != 1:
            got = f"shape {cells.shape}" if cells.ndim else repr(data)
            raise InputError(f"{where} must be one value per event; got {got}.")
        self._cells = cells
        self._parsed: dict[Label | None, Numbers] = {}

    def same_as(self, other: Column) -> bool:
        if not isinstance(other, ArrayColumn) or len(other._cells) != len(self._cells):
            return False
        return all(
            _is_null(ours) == _is_null(theirs) and (_is_null(ours) or ours == theirs)
            for ours, theirs in zip(self._cells, other._cells)
        )

    def parse(self, missing_value: Label | None = None) -> Numbers:
        cells = self._cells
        if cells.dtype.kind not in "biuf":
            if missing_value not in self._parsed:
                self._parsed[missing_value] = self._parse_objects(missing_value)
            return self._parsed[missing_value]
        values, inexact = cells.astype(np.float64, copy=False), None
        if cells.dtype.kind in "iu" and cells.itemsize == 8:
            inexact = _first((cells > EXACT_INTEGERS) | (cells < -EXACT_INTEGERS))
        elif cells.itemsize > 8:
            inexact = _first((values != cells) & ~np.isnan(cells))
        marker = float_or_none(missing_value)
        if marker is not None:
            values = np.where(cells == marker, np.nan, values)
        return Numbers(values, first_inexact=inexact, whole=cells.dtype.kind != "f")

    def _parse_objects(self, missing_value: Label | None) -> Numbers:
        values = np.full(len(self._cells), np.nan)
        texts, inexact, whole = [], None, True
        for row, cell in enumerate(self._cells.tolist()):
            if _is_null(cell) or marks_missing(cell, missing_value):
                continue
            number = float_or_none(cell)
            if number is not None:
                values[row] = number
                whole &= not isinstance(cell, float) and "." not in str(cell)
                if inexact is None and abs(number) >= EXACT_INTEGERS and _loses_digits(cell):
                    inexact = row
            elif not looks_missing(cell):
                texts.append((row, str(cell)))
        return Numbers(values, texts[0] if texts else None, len(texts), inexact, whole)

    @cached_property
    def coded(self) -> Coded:
        cells = self._cells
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
            raise InputError(f"{self.where} must hold one label per event.") from None
        labels = [item for item in code_of if not _is_null(item) and item != ""]
        code_of.update({label: code for code, label in enumerate(labels)})
        codes = np.fromiter(map(code_of.__getitem__, items), np.int32, len(items))
        return Coded(tuple(plain_label(label) for label in labels), codes)


def _code_integers(cells: Cells, low: int, high: int) -> Coded:
    as_label = bool if cells.dtype.kind == "b" else int
    if high - low == 1:
        return Coded((as_label(low), as_label(high)), (cells == high).view(np.int8))
    shifted = cells.astype(np.intp) - low
    present = np.bincount(shifted) > 0
    labels = tuple(as_label(low + step) for step in np.flatnonzero(present))
    return Coded(labels, (np.cumsum(present, dtype=np.int32) - 1)[shifted])


def _loses_digits(cell: Any) -> bool:
    digits = re.fullmatch(
        r"\s*[+-]?(\d{1,300})(\.0*)?\s*", "" if isinstance(cell, float) else str(cell)
    )
    return digits is not None and int(digits[1]) != float(digits[1])


def _first(mask: Mask) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def float_or_none(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
