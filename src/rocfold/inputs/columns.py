"""One column of a user's data, read as numbers or as labels, with faults traced to their row."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, match_key
from rocfold.inputs.cells import as_cells, masked_integers
from rocfold.inputs.coding import Coded, code_cells, code_masked, coded_by_its_library, is_null
from rocfold.inputs.column_types import LISTS, TIMES, ordered_categories, reason_in_column
from rocfold.inputs.number_text import MISSING_SPELLINGS
from rocfold.inputs.parsing import Numbers, parse_numeric, spell_objects
from rocfold.runtime.caching import cached_property

# Of the `MISSING_SPELLINGS`, the ones that are unlikely names for a class.
UNLIKELY_CLASSES = ("na", "n/a", "#n/a", "nan", "null")

# Among the classes 0 and 1, a Boolean is one of those.
_NUMBER_OF_BOOLEAN = {"false": 0, "true": 1}

# Given an event's index, returns its row as a message names it.
RowNamer = Callable[[int], str]


def row_from_zero(row: int) -> str:
    """Return the name of a row in data that has no row numbers of its own."""
    return f"row {row} (counting from 0)"


class Column(ABC):
    """One value for each event, which can be read as numbers or as labels.

    `where` is the column as a message names it. A `missing_value` is the value that the user
    writes for a missing cell.
    """

    def __init__(self, where: str, row_name: RowNamer | None = None) -> None:
        self.where = where
        self._row_name = row_from_zero if row_name is None else row_name
        self._distinct_numbers: int | None = None

    @abstractmethod
    def parse(self, missing_value: Label | None = None) -> Numbers:
        """Return the cells as floats, with a record of those that could not be read as such.

        Dates and times are neither numbers nor text: they are all NaN.
        """

    @property
    @abstractmethod
    def coded(self) -> Coded:
        """The cells as labels and codes."""

    @property
    def why_no_system(self) -> str | None:
        """What its type or its table's metadata show it to be, if that is no classifier."""
        return None

    @property
    def _rating_advice(self) -> str | None:
        """How to make scores of it, if its type says that it holds ordered categories."""
        return None

    def distinct_count(self) -> int:
        """Return about how many labels it has. For ids, that is far quicker than coding them."""
        parsed = self.parse()
        if parsed.text_count or parsed.first_inexact is not None:
            return len(self.coded.labels)
        if self._distinct_numbers is None:
            self._distinct_numbers = len(np.unique(parsed.values[~np.isnan(parsed.values)]))
        return self._distinct_numbers

    def has_repeats(self) -> bool:
        """Return whether it has fewer labels than rows."""
        return self.distinct_count() < len(self.parse().values)

    def at(self, row: int) -> str:
        """Return the cell in this row as a message names it."""
        return f"{self.where}, {self._row_name(int(row))}"

    def first_with(self, label: Label) -> str:
        """Return the first cell that holds this label, as a message names it."""
        code = self.coded.labels.index(label)
        return self.at(int(np.argmax(self.coded.codes == code)))

    def numbers(self, missing_value: Label | None = None) -> Floats:
        """Return the cells as floats, NaN where missing. Text or a loss of digits is an error."""
        if self.why_no_system == TIMES:
            raise InputError(
                f"{self.where} holds dates or times, not numbers. Convert them to numbers in a "
                "unit of your choice, such as seconds."
            )
        parsed = self.parse(missing_value)
        if parsed.first_text is not None:
            row, text = parsed.first_text
            advice = self._rating_advice or (
                "Correct the cell, or, if it marks a missing score, name it in `missing_value=`."
            )
            raise InputError(f"{self.at(row)}: {text!r} is not a number. {advice}")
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
            if code is None and match_key(label) in _NUMBER_OF_BOOLEAN:
                code = index.find(_NUMBER_OF_BOOLEAN[match_key(label)])
            if marks_missing(label, missing_value) or (code is None and looks_missing(label)):
                code = -1
            if code is None:
                if all(index.find(other) is None for other in self.coded.labels):
                    advice = f"{advice} {self._rating_advice or ''}".rstrip()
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


def no_numbers(size: int) -> Numbers:
    """Return what `parse` gives for a column of dates or times."""
    return Numbers(np.full(size, np.nan))


class ArrayColumn(Column):
    """A list, an array, or a pandas, Polars or Arrow column. It is checked when it is first read.

    `why_no_system` is what its table knows of it. `marks_are_checked` is for a part of a column
    whose commas and dots were found, in the whole, to be for decimals.
    """

    def __init__(
        self,
        data: object,
        where: str,
        row_name: RowNamer | None = None,
        *,
        why_no_system: str | None = None,
        marks_are_checked: bool = False,
    ) -> None:
        super().__init__(where, row_name)
        self._data = data
        self._reason_in_table = why_no_system
        self._marks_are_checked = marks_are_checked
        self._parsed: dict[Label | None, Numbers] = {}

    @cached_property
    def reason_in_type(self) -> str | None:
        """What its cells are, if their type is one that no classifier gives."""
        return reason_in_column(self._data)

    @property
    def why_no_system(self) -> str | None:
        return self.reason_in_type or self._reason_in_table

    @property
    def _rating_advice(self) -> str | None:
        categories = ordered_categories(self._data)
        if categories is None:
            return None
        if hasattr(self._data, "to_physical"):
            ranks = "column.to_physical()"
        else:
            # A missing category has the code −1, which must not become the lowest rank.
            ranks = "pd.Series(column).cat.codes.replace(-1, np.nan)"
        return (
            f"To use its ordered categories ({listing(categories, most=5)}) as a rating, pass "
            f"their ranks: {ranks}."
        )

    @cached_property
    def _masked(self) -> Cells | None:
        """The data if it is integers with gaps, which are read without an object for each cell."""
        return masked_integers(self._data)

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
        if self._masked is not None:
            return code_masked(self._masked, self.where)
        coded = coded_by_its_library(self._data)
        if coded is not None:
            return coded
        return code_cells(self.cells, self.where)

    def same_as(self, other: Column) -> bool:
        """Return whether another column in memory has equal cells, and the same ones missing."""
        if not isinstance(other, ArrayColumn):
            return False
        if self.reason_in_type != other.reason_in_type or self.reason_in_type == LISTS:
            # Lists and dates cannot even be compared with numbers.
            return False
        return len(other.cells) == len(self.cells) and all(
            is_null(ours) == is_null(theirs) and (is_null(ours) or ours == theirs)
            for ours, theirs in zip(self.cells, other.cells)
        )

    def parse(self, missing_value: Label | None = None) -> Numbers:
        if self.why_no_system == TIMES:
            return no_numbers(len(self.cells))
        cells = self.cells if self._masked is None else self._masked
        if cells.dtype.kind in "biuf":
            return parse_numeric(cells, missing_value)
        if missing_value not in self._parsed:
            spelled = spell_objects(cells, missing_value)
            if not self._marks_are_checked:
                spelled.refuse_doubtful_marks(self.at, among_semicolons=False)
            self._parsed[missing_value] = spelled.numbers()
        return self._parsed[missing_value]
