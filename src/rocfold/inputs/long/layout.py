"""Which row of a long table holds which system's output for which event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import is_number, match_key
from rocfold.inputs.coding import Coded
from rocfold.inputs.columns import Column
from rocfold.inputs.score_tables import refuse_too_many
from rocfold.inputs.tables import Table

# Systems that share hardly any events would make a table that is nearly all gaps.
_MOST_CELLS_PER_ROW = 100


@dataclass(frozen=True, eq=False)
class Layout:
    """The system and the event of each row, both numbered in the order of their first rows."""

    # The columns that name a row's system, and those that name its event. Without any of the
    # latter, each system has the events in the same order.
    system_columns: tuple[str, ...]
    key_columns: tuple[str, ...]
    system_of_row: Ints
    event_of_row: Ints

    @staticmethod
    def of(table: Table, system_columns: Sequence[str], key_columns: Sequence[str]) -> "Layout":
        """Return the layout that these columns give. An empty cell in one of them is an error."""
        for name in (*system_columns, *key_columns):
            table[name].refuse_missing(table[name].coded.codes < 0, "A long table needs it.")
        systems = _combinations([_by_meaning(table[name].coded) for name in system_columns])
        if key_columns:
            events = _combinations([table[name].coded for name in key_columns])
        else:
            events = _places_within(systems)
        return Layout(tuple(system_columns), tuple(key_columns), systems, events)

    @property
    def system_count(self) -> int:
        """The number of systems."""
        return int(self.system_of_row.max()) + 1

    @property
    def event_count(self) -> int:
        """The number of events."""
        return int(self.event_of_row.max()) + 1

    @property
    def filled_share(self) -> float:
        """The share of the pairs of an event and a system that have a row."""
        return len(self.event_of_row) / (self.system_count * self.event_count)

    def first_rows(self) -> Ints:
        """Return each event's first row."""
        return np.unique(self.event_of_row, return_index=True)[1]

    def repeated_row(self) -> int | None:
        """Return a row whose event and system an earlier one has too, or None if there is none."""
        pairs = self.event_of_row * self.system_count + self.system_of_row
        is_first = np.zeros(len(pairs), dtype=bool)
        is_first[np.unique(pairs, return_index=True)[1]] = True
        return None if is_first.all() else int(is_first.argmin())

    def differing_row(self, column: Column) -> int | None:
        """Return a row whose cell is not that of its event's first row, or None."""
        cells = comparable_cells(column)
        differs = cells != cells[self.first_rows()][self.event_of_row]
        return int(differs.argmax()) if differs.any() else None

    def rows_by_system(self) -> Ints:
        """Return, for each system, its row for each event, or −1 where it has none."""
        refuse_too_many(self.system_count)
        if self.filled_share < 1 / _MOST_CELLS_PER_ROW:
            raise InputError(
                f"The systems in {listing(self.system_columns)} share hardly any events. Check "
                "`long=` and `on=`."
            )
        rows = np.full((self.system_count, self.event_count), -1)
        rows[self.system_of_row, self.event_of_row] = np.arange(len(self.event_of_row))
        return rows

    def system_names(self, table: Table) -> list[str]:
        """Return each system's name: its labels, with the column's name before any number."""
        parts = [
            [
                f"{name} {label}" if is_number(label) else label
                for label in self._labels(table, name)
            ]
            for name in self.system_columns
        ]
        return [" ".join(words) for words in zip(*parts)]

    def system_labels(self, table: Table) -> list[str]:
        """Return each system's label in the first column that names them."""
        return self._labels(table, self.system_columns[0])

    def _labels(self, table: Table, name: str) -> list[str]:
        first_rows = np.unique(self.system_of_row, return_index=True)[1]
        coded = table[name].coded
        return [str(coded.labels[code]) for code in coded.codes[first_rows]]


def comparable_cells(column: Column) -> Ints:
    """Return whole numbers that are equal just where the column's cells are."""
    try:
        parsed = column.parse()
    except InputError:
        # Its marks may be for decimals or thousands, which matters only if it is a score.
        return column.coded.codes
    if parsed.text_count or parsed.first_inexact is not None:
        return column.coded.codes
    # As bits, NaN equals itself. Adding zero makes the two zeros one.
    values = np.where(np.isnan(parsed.values), np.nan, parsed.values + 0.0)
    return values.view(np.int64)


def _by_meaning(coded: Coded) -> Coded:
    """Return a column of systems' names, in which those that differ only in case are one."""
    first_code: dict[str, int] = {}
    codes = [
        first_code.setdefault(match_key(label), code) for code, label in enumerate(coded.labels)
    ]
    return Coded(coded.labels, coded.recode(codes))


def _combinations(columns: Sequence[Coded]) -> Ints:
    """Return a number for each row's combination of labels, in the order of first appearance."""
    numbers = np.zeros(len(columns[0].codes), np.int64)
    for column in columns:
        combined = numbers * len(column.labels) + column.codes
        _, first_rows, inverse = np.unique(combined, return_index=True, return_inverse=True)
        numbers = np.argsort(np.argsort(first_rows))[inverse]
    return numbers


def _places_within(systems: Ints) -> Ints:
    """Return each row's place among the rows of its system."""
    order = np.argsort(systems, kind="stable")
    sizes = np.bincount(systems)
    places = np.empty(len(systems), np.int64)
    places[order] = np.arange(len(systems)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places
