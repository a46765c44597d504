"""One column of a user's data, read as numbers or as labels, with faults traced to their row."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, match_key
from rocfold.inputs.coding import EXACT_INTEGERS, Coded, code_cells, coded_by_its_library, is_null
from rocfold.runtime.caching import cached_property

# The usual ways to write a missing cell, as `match_key` gives them.
MISSING_SPELLINGS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".")
# Of those, the ones that are unlikely names for a class.
UNLIKELY_CLASSES = ("na", "n/a", "#n/a", "nan", "null")

# Given an event's index, returns its row as a message names it.
RowNamer = Callable[[int], str]

_WHOLE_NUMBER = re.compile(r"\s*[+-]?(\d{1,300})(\.0*)?\s*")


def row_from_zero(row: int) -> str:
    """Return the name of a row in data that has no row numbers of its own."""
    return f"row {row} (counting from 0)"


@dataclass(frozen=True)
class Numbers:
    """A column as floats. NaN stands for a missing cell and for one that is no number."""

    values: Floats
    # The row and contents of the first cell that is neither a number nor missing.
    first_text: tuple[int, str] | None = None
    # How many such cells there are.
    text_count: int = 0
    # The row of the first number that has more digits than a float holds.
    first_inexact: int | None = None
    # Whether every number was given as an integer: 1, and not 1.0.
    written_as_integers: bool = False


class Column(ABC):
    """One value for each event, which can be read as numbers or as labels.

    `where` is the column as a message names it. A `missing_value` is the value that the user
    writes for a missing cell.
    """

    def __init__(self, where: str, row_name: RowNamer | None = None) -> None:
        self.where = where
        self._row_name = row_from_zero if row_name is None else row_name

    @abstractmethod
    def parse(self, missing_value: Label | None = None) -> Numbers:
        """Return the cells as floats, with a record of those that could not be read as such."""

    @property
    @abstractmethod
    def coded(self) -> Coded:
        """The cells as labels and codes."""

    @property
    def why_no_system(self) -> str | None:
        """What its type or its table's metadata show it to be, if that is no classifier."""
        return None

    def at(self, row: int) -> str:
        """Return the cell in this row as a message names it."""
        return f"{self.where}, {self._row_name(int(row))}"

    def first_with(self, label: Label) -> str:
        """Return the first cell that holds this label, as a message names it."""
        code = self.coded.labels.index(label)
        return self.at(int(np.argmax(self.coded.codes == code)))

    def numbers(self, missing_value: Label | None = None) -> Floats:
        """Return the cells as floats, NaN where missing. Text or a loss of digits is an error."""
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
        self,
        labels: Sequence[Label],
        missing_value: Label | None = None,
        advice: str = "Correct the cell, or list every class in `labels=`.",
    ) -> Ints:
        """Return each cell's index in `labels`, −1 where missing.

        Any other label is an error, whose message ends with `advice`.
        """
        index = NameIndex(labels)
        new_codes = []
        for label in self.coded.labels:
            code = index.find(label)
            if marks_missing(label, missing_value) or (code is None and looks_missing(label)):
                code = -1
            if code is None:
                raise InputError(
                    f"{self.first_with(label)}: {label!r} is not one of {listing(labels)}. {advice}"
                )
            new_codes.append(code)
        return self.coded.recode(new_codes)

    def refuse_missing(self, missing: Mask, advice: str) -> None:
        """Raise an error that names the first of the `missing` rows, if there is one."""
        if not missing.any():
            return
        others = int(missing.sum()) - 1
        noun = "rows" if others > 1 else "row"
        more = f", as in {others} more {noun}" if others else ""
        raise InputError(
            f"{self.at(int(missing.argmax()))}: the value is missing or NaN{more}. {advice}"
        )


def marks_missing(label: Label, missing_value: Label | None) -> bool:
    """Return whether the label is the one that the user named in `missing_value=`."""
    return missing_value is not None and match_key(label) == match_key(missing_value)


def looks_missing(label: Label) -> bool:
    """Return whether the label is one of the usual ways to write a missing cell."""
    return match_key(label) in MISSING_SPELLINGS


def as_cells(data: object, where: str) -> Cells:
    """Return any list, array or column as an array, without turning its numbers or NaNs into text.

    The masked cells of a masked array become None.
    """
    if isinstance(data, np.ma.MaskedArray):
        return np.asarray(np.where(np.ma.getmaskarray(data), np.array(None), data.data))
    try:
        cells = np.asarray(data)
    except ValueError:
        raise InputError(f"{where} has rows of different lengths.") from None
    if isinstance(data, list | tuple) and _may_have_been_coerced(cells):
        return np.asarray(data, dtype=object)
    return cells


def _may_have_been_coerced(cells: Cells) -> bool:
    """Return whether NumPy, to give a list one dtype, may have made text or rounded integers."""
    if cells.dtype.kind == "f":
        return bool(((cells >= EXACT_INTEGERS) | (cells <= -EXACT_INTEGERS)).any())
    return cells.dtype.kind == "U"


class ArrayColumn(Column):
    """A list, an array, or a pandas or Polars column. It is checked when it is first read."""

    def __init__(self, data: object, where: str, row_name: RowNamer | None = None) -> None:
        super().__init__(where, row_name)
        self._data = data
        self._parsed: dict[Label | None, Numbers] = {}

    @cached_property
    def cells(self) -> Cells:
        """The data as a one-dimensional array. A matrix of one column is accepted too."""
        cells = as_cells(self._data, self.where)
        if cells.ndim == 2 and cells.shape[1] == 1:
            cells = cells[:, 0]
        if cells.ndim != 1:
            received = f"shape {cells.shape}" if cells.ndim else repr(self._data)
            raise InputError(f"{self.where} must be one value per event; got {received}.")
        return cells

    @cached_property
    def coded(self) -> Coded:
        coded = coded_by_its_library(self._data)
        if coded is not None:
            return coded
        return code_cells(self.cells, self.where)

    def same_as(self, other: Column) -> bool:
        """Return whether another column in memory has equal cells, and the same ones missing."""
        if not isinstance(other, ArrayColumn) or len(other.cells) != len(self.cells):
            return False
        return all(
            is_null(ours) == is_null(theirs) and (is_null(ours) or ours == theirs)
            for ours, theirs in zip(self.cells, other.cells)
        )

    def parse(self, missing_value: Label | None = None) -> Numbers:
        if self.cells.dtype.kind in "biuf":
            return _parse_numeric(self.cells, missing_value)
        if missing_value not in self._parsed:
            self._parsed[missing_value] = _parse_objects(self.cells, missing_value)
        return self._parsed[missing_value]


def _parse_numeric(cells: Cells, missing_value: Label | None) -> Numbers:
    """Read an array of Booleans, integers or floats. 64-bit floats are not copied to do so."""
    values = cells.astype(np.float64, copy=False)
    first_inexact = None
    if cells.dtype.kind in "iu" and cells.itemsize == 8:
        first_inexact = _first_true((cells > EXACT_INTEGERS) | (cells < -EXACT_INTEGERS))
    elif cells.itemsize > 8:
        # Long doubles.
        first_inexact = _first_true((values != cells) & ~np.isnan(cells))
    missing_number = float_or_none(missing_value)
    if missing_number is not None:
        values = np.where(cells == missing_number, np.nan, values)
    return Numbers(values, first_inexact=first_inexact, written_as_integers=cells.dtype.kind != "f")


def _parse_objects(cells: Cells, missing_value: Label | None) -> Numbers:
    """Read an array of text or Python objects, one cell at a time."""
    values = np.full(len(cells), np.nan)
    texts = []
    first_inexact = None
    written_as_integers = True
    for row, cell in enumerate(cells.tolist()):
        if is_null(cell) or marks_missing(cell, missing_value):
            continue
        number = float_or_none(cell)
        if number is not None:
            values[row] = number
            written_as_integers &= not isinstance(cell, float) and "." not in str(cell)
            if first_inexact is None and abs(number) >= EXACT_INTEGERS and _loses_digits(cell):
                first_inexact = row
        elif not looks_missing(cell):
            texts.append((row, str(cell)))
    return Numbers(
        values,
        first_text=texts[0] if texts else None,
        text_count=len(texts),
        first_inexact=first_inexact,
        written_as_integers=written_as_integers,
    )


def _loses_digits(cell: object) -> bool:
    """Return whether the cell is a whole number, or the text of one, that no float equals."""
    if isinstance(cell, float):
        return False
    digits = _WHOLE_NUMBER.fullmatch(str(cell))
    return digits is not None and int(digits[1]) != float(digits[1])


def _first_true(mask: Mask) -> int | None:
    return int(mask.argmax()) if mask.any() else None
