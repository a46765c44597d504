"""A column's cells as floats, with a record of those that could not be read as such."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.inputs.coding import EXACT_INTEGERS, is_null
from rocfold.inputs.number_text import SpelledNumber, Spelling, loses_digits, text_reader

# The text of long numbers is fetched in batches, since the first batch usually has the answer.
_LONG_NUMBERS_PER_BATCH = 50_000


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


@dataclass(frozen=True)
class SpelledCells:
    """Each cell's number and `Spelling`, as the rules of `number_text` give them.

    Whoever holds the cells applies those rules. What concerns the column as a whole is done here.
    """

    values: Floats
    spellings: Ints
    # Given some rows in rising order, returns their cells as text.
    texts_at: Callable[[Ints], Sequence[str]]

    def without(self, missing_value: Label | None) -> "SpelledCells":
        """Return the cells, with those that equal a numeric `missing_value` marked as missing."""
        is_marked = self.values == _as_number(missing_value)
        if not is_marked.any():
            return self
        values = np.where(is_marked, np.nan, self.values)
        spellings = np.where(is_marked, int(Spelling.MISSING), self.spellings)
        return SpelledCells(values, spellings, self.texts_at)

    def first_rows(self) -> dict[Spelling, int]:
        """Return the first row of each spelling that occurs."""
        rows = {spelling: _first_true(self.spellings == int(spelling)) for spelling in Spelling}
        return {spelling: row for spelling, row in rows.items() if row is not None}

    def refuse_doubtful_marks(self, at: Callable[[int], str], among_semicolons: bool) -> None:
        """Raise an error if a comma or a dot may group thousands. `at` names a row's cell."""
        row = _row_of_doubtful_mark(self.first_rows(), among_semicolons)
        if row is not None:
            raise InputError(
                f"{at(row)}: the mark in {self._text_at(row)!r} could be for decimals or "
                "thousands. Write the column with one decimal mark and no thousands separators."
            )

    def numbers(self) -> Numbers:
        """Return the values with their record."""
        is_text = self.spellings == int(Spelling.TEXT)
        text_row = _first_true(is_text)
        of_numbers = self.spellings[self.spellings < int(Spelling.MISSING)]
        return Numbers(
            self.values,
            first_text=None if text_row is None else (text_row, self._text_at(text_row)),
            text_count=int(is_text.sum()),
            first_inexact=self._first_inexact(),
            written_as_integers=len(of_numbers) > 0 and not of_numbers.any(),
        )

    def _text_at(self, row: int) -> str:
        return self.texts_at(np.array([row]))[0].strip()

    def _first_inexact(self) -> int | None:
        long_rows = np.flatnonzero(np.abs(self.values) >= EXACT_INTEGERS)
        for start in range(0, len(long_rows), _LONG_NUMBERS_PER_BATCH):
            rows = long_rows[start : start + _LONG_NUMBERS_PER_BATCH]
            for row, text in zip(rows, self.texts_at(rows)):
                if loses_digits(text):
                    return int(row)
        return None


def _row_of_doubtful_mark(first_rows: dict[Spelling, int], among_semicolons: bool) -> int | None:
    """Return the first row with a mark that the rest of the column does not show to be decimal."""
    commas = first_rows.keys() & {Spelling.DOUBTFUL_COMMA, Spelling.DECIMAL_COMMA}
    dots = first_rows.keys() & {Spelling.DOUBTFUL_DOT, Spelling.DECIMAL_DOT}
    has_integers = Spelling.INTEGER in first_rows
    # Among semicolons, 1,500 and 1.500 are decimals unless whole numbers stand beside them.
    if commas:
        are_decimal = Spelling.DECIMAL_COMMA in commas or (among_semicolons and not has_integers)
        if are_decimal and not dots:
            return None
        return min(first_rows[spelling] for spelling in commas)
    if dots == {Spelling.DOUBTFUL_DOT} and among_semicolons and has_integers:
        return first_rows[Spelling.DOUBTFUL_DOT]
    return None


def spell_objects(cells: Cells, missing_value: Label | None) -> SpelledCells:
    """Read an array of text or Python objects, one cell at a time."""
    items = cells.tolist()
    # Labels and ratings repeat, so recent readings are kept.
    read_text = functools.lru_cache(text_reader(missing_value))
    readings = [
        read_text(item) if isinstance(item, str) else _read_object(item, missing_value)
        for item in items
    ]
    spelled = SpelledCells(
        values=np.fromiter((value for _, value in readings), np.float64, len(items)),
        spellings=np.fromiter((spelling for spelling, _ in readings), np.int8, len(items)),
        texts_at=lambda rows: [_as_text(items[row]) for row in rows],
    )
    return spelled.without(missing_value)


def _read_object(cell: object, missing_value: Label | None) -> SpelledNumber:
    """Read a cell that is no string."""
    if isinstance(cell, float):
        return Spelling.MISSING if math.isnan(cell) else Spelling.OTHER_NUMBER, cell
    if is_null(cell):
        return Spelling.MISSING, math.nan
    number = None if isinstance(cell, bytes) else float_or_none(cell)
    if number is None:
        return text_reader(missing_value)(_as_text(cell))
    is_integer = "." not in str(cell)
    return Spelling.INTEGER if is_integer else Spelling.OTHER_NUMBER, number


def _as_text(cell: object) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def parse_numeric(cells: Cells, missing_value: Label | None) -> Numbers:
    """Read an array of Booleans, integers or floats, whose masked cells are missing.

    64-bit floats are not copied to do so.
    """
    stored = np.asarray(cells)
    values = stored.astype(np.float64, copy=False)
    if isinstance(cells, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(cells), np.nan, values)
    missing_number = _as_number(missing_value)
    if not math.isnan(missing_number):
        values = np.where(stored == missing_number, np.nan, values)
    first_inexact = None
    if stored.dtype.kind in "iu" and stored.itemsize == 8:
        is_long = (stored > EXACT_INTEGERS) | (stored < -EXACT_INTEGERS)
        first_inexact = _first_true(is_long & ~np.isnan(values)) if is_long.any() else None
    elif stored.itemsize > 8:
        # Long doubles.
        first_inexact = _first_true((values != stored) & ~np.isnan(values))
    is_whole = stored.dtype.kind != "f"
    return Numbers(values, first_inexact=first_inexact, written_as_integers=is_whole)


def _as_number(missing_value: Label | None) -> float:
    """Return the user's mark for a missing cell as a number, or NaN, which no cell equals."""
    if isinstance(missing_value, str):
        return text_reader()(missing_value)[1]
    return _read_object(missing_value, None)[1]


def _first_true(mask: Mask) -> int | None:
    return int(mask.argmax()) if mask.any() else None
