"""One column of a user's data, read as numbers or as labels, with faults traced to their row."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, match_key
from rocfold.inputs.coding import EXACT_INTEGERS, Coded, code_cells, coded_by_its_library, is_null
from rocfold.runtime.caching import cached_property

MISSING_SPELLINGS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".")
# Of those, the ones that are unlikely names for a class.
UNLIKELY_CLASSES = ("na", "n/a", "#n/a", "nan", "null")


@dataclass(frozen=True)
class Numbers:
    """A column as floats. NaN stands for a missing cell and for one that is no number."""

    values: Floats
    first_text: tuple[int, str] | None = None
    text_count: int = 0
    first_inexact: int | None = None
    whole: bool = False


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


class ArrayColumn(Column):
    """A list, an array, or a pandas or Polars column."""

    def __init__(self, data: Any, where: str, row_name: Callable[[int], str] | None = None) -> None:
        super().__init__(where, row_name)
        self._data = data
        self._parsed: dict[Label | None, Numbers] = {}

    @cached_property
    def _cells(self) -> Cells:
        data, where = self._data, self.where
        cells = as_cells(data, where)
        if cells.ndim == 2 and cells.shape[1] == 1:
            cells = cells[:, 0]
        if cells.ndim != 1:
            got = f"shape {cells.shape}" if cells.ndim else repr(data)
            raise InputError(f"{where} must be one value per event; got {got}.")
        return cells

    def same_as(self, other: Column) -> bool:
        if not isinstance(other, ArrayColumn) or len(other._cells) != len(self._cells):
            return False
        return all(
            is_null(ours) == is_null(theirs) and (is_null(ours) or ours == theirs)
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
            if is_null(cell) or marks_missing(cell, missing_value):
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
        if (coded := coded_by_its_library(self._data)) is not None:
            return coded
        return code_cells(self._cells, self.where)


def _loses_digits(cell: Any) -> bool:
    digits = re.fullmatch(
        r"\s*[+-]?(\d{1,300})(\.0*)?\s*", "" if isinstance(cell, float) else str(cell)
    )
    return digits is not None and int(digits[1]) != float(digits[1])


def _first(mask: Mask) -> int | None:
    return int(mask.argmax()) if mask.any() else None
