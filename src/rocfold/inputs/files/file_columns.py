"""The columns of a loaded file, which are converted inside DuckDB, and only when they are used."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.core.labels import Label
from rocfold.inputs.coding import Coded
from rocfold.inputs.column_types import TIMES, reason_in_name
from rocfold.inputs.columns import ArrayColumn, Column, no_numbers
from rocfold.inputs.files.loaded import Loaded, new_sql_name, reporting_read_errors
from rocfold.inputs.files.read_ahead import ReadAhead
from rocfold.inputs.files.sql_text import literal
from rocfold.inputs.number_text import REPLACEMENTS, SPACE, Spelling, spelling_patterns
from rocfold.inputs.parsing import Numbers, SpelledCells
from rocfold.runtime.caching import cached_property
from rocfold.storage.spreadsheet_text import without_guard

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def file_columns(database: "DuckDBPyConnection", loaded: Loaded) -> list[Column]:
    """Return the file's columns, without reading any of their cells yet."""
    cells = _Cells(database, loaded)
    return [
        _NumericColumn(cells, index) if field.is_numeric else _TextColumn(cells, index)
        for index, field in enumerate(loaded.fields)
    ]


class _Cells:
    """The cells of a file in the database, which its columns fetch through this one object."""

    def __init__(self, database: "DuckDBPyConnection", loaded: Loaded) -> None:
        self.database = database
        self.loaded = loaded
        fields = list(enumerate(loaded.fields))
        self._numeric = ReadAhead([at for at, field in fields if field.is_numeric], self._stored)
        self._text = [at for at, field in fields if not (field.is_numeric or field.why_no_system)]
        self._by_marker: dict[Label | None, ReadAhead[tuple[Floats, Ints]]] = {}

    def stored(self, index: int) -> Cells:
        """Return a column that is stored as numbers, masked where it is NULL."""
        return self._numeric.take(index)

    def spelled(self, index: int, missing_value: Label | None) -> tuple[Floats, Ints]:
        """Return the number and the `Spelling` of each cell in a column of text."""
        if missing_value not in self._by_marker:
            fetch = functools.partial(self._spelled, missing_value)
            self._by_marker[missing_value] = ReadAhead(self._text, fetch)
        return self._by_marker[missing_value].take(index)

    def _stored(self, indices: list[int]) -> tuple[list[Cells], int]:
        names = ", ".join(f"c{index}" for index in indices)
        columns = list(self._fetch(f"SELECT {names} FROM {self.loaded.relation}").values())
        return columns, len(columns[0])

    def _spelled(
        self, missing_value: Label | None, indices: list[int]
    ) -> tuple[list[tuple[Floats, Ints]], int]:
        names = ", ".join(f"c{index}" for index in indices)
        # As one long column, so that the patterns are compiled once for them all.
        cell = f"unnest([{names}])" if len(indices) > 1 else names
        fetched = self._fetch(
            f"""SELECT spelling, {_number_sql("cell")} AS number FROM (
                SELECT cell, {_spelling_sql("cell", missing_value)} AS spelling
                FROM (SELECT {cell} AS cell FROM {self.loaded.relation}))"""
        )
        numbers, spellings = (
            np.ascontiguousarray(np.asarray(fetched[name]).reshape(-1, len(indices)).T)
            for name in ("number", "spelling")
        )
        return list(zip(numbers, spellings)), numbers.shape[1]

    def _fetch(self, query: str) -> dict[str, Any]:
        with reporting_read_errors(self.loaded.where):
            return self.database.execute(query).fetchnumpy()


class _StoredColumn(Column):
    """A column whose cells are in the database."""

    def __init__(self, cells: _Cells, index: int) -> None:
        self._cells = cells
        self._index = index
        self._database = cells.database
        self._relation = cells.loaded.relation
        self._field = cells.loaded.fields[index]
        self._sql_name = f"c{index}"
        super().__init__(self._field.where, self._field.row_name)

    @property
    def why_no_system(self) -> str | None:
        return self._field.why_no_system or reason_in_name(self._field.name)

    def _fetch_array(self, expression: str, source: str) -> Cells:
        """Return an SQL expression's value in each row of `source`, masked where it is NULL."""
        with reporting_read_errors(self.where):
            query = f"SELECT {expression} AS value FROM {source}"
            cells: Cells = self._database.execute(query).fetchnumpy()["value"]
        return cells


class _NumericColumn(_StoredColumn):
    """A column that the file stores as numbers, as Parquet can."""

    @cached_property
    def _in_memory(self) -> ArrayColumn:
        cells = self._cells.stored(self._index)
        if not np.ma.is_masked(cells):
            cells = np.asarray(cells)
        elif cells.dtype.kind == "f":
            cells = np.ma.filled(cells, np.nan)
        return ArrayColumn(cells, self.where, why_no_system=self.why_no_system)

    def parse(self, missing_value: Label | None = None) -> Numbers:
        return self._in_memory.parse(missing_value)

    @cached_property
    def coded(self) -> Coded:
        """The labels are text, so that a table gives the same ones in every format."""
        coded = self._in_memory.coded
        return Coded(tuple(map(str, coded.labels)), coded.codes)


class _TextColumn(_StoredColumn):
    """A column that the file stores as text."""

    def __init__(self, cells: _Cells, index: int) -> None:
        super().__init__(cells, index)
        self._parsed: dict[Label | None, Numbers] = {}

    @cached_property
    def coded(self) -> Coded:
        """The cells are coded as an SQL enum, so that no Python string is made for each event."""
        enum = new_sql_name()
        cell = self._sql_name
        with reporting_read_errors(self.where):
            self._database.execute(
                f"""CREATE TYPE {enum} AS ENUM (SELECT DISTINCT {cell} FROM {self._relation}
                    WHERE {cell} NOT NULL ORDER BY {cell})"""
            )
        spellings = self._database.execute(f"SELECT enum_range(NULL::{enum})").fetchall()[0][0]
        codes = self._fetch_array(
            f"coalesce(enum_code({cell}::{enum})::INTEGER, -1)", self._relation
        )
        as_written = Coded(tuple(spellings), np.asarray(codes))
        # Spellings that differ only by outer spaces or a guarding apostrophe are one label.
        labels = [without_guard(spelling.strip()) for spelling in spellings]
        code_of = {label: code for code, label in enumerate(sorted(set(labels) - {""}))}
        new_codes = [code_of.get(label, -1) for label in labels]
        return Coded(tuple(code_of), as_written.recode(new_codes)).with_one_spelling()

    def parse(self, missing_value: Label | None = None) -> Numbers:
        if missing_value not in self._parsed:
            self._parsed[missing_value] = self._parse(missing_value)
        return self._parsed[missing_value]

    def distinct_count(self) -> int:
        return self._labels_and_rows[0]

    def has_repeats(self) -> bool:
        labels, rows = self._labels_and_rows
        return labels < rows

    @cached_property
    def _labels_and_rows(self) -> tuple[int, int]:
        counts = f"[count(DISTINCT {self._sql_name}), count(*)]"
        labels, rows = self._fetch_array(counts, self._relation)[0]
        return int(labels), int(rows)

    def _parse(self, missing_value: Label | None) -> Numbers:
        if self.why_no_system == TIMES:
            return no_numbers(len(self._fetch_array("true", self._relation)))
        values, spellings = self._cells.spelled(self._index, missing_value)
        spelled = SpelledCells(values, spellings, texts_at=self._texts_at).without(missing_value)
        spelled.refuse_doubtful_marks(self.at, self._field.among_semicolons)
        return spelled.numbers()

    def _texts_at(self, rows: Ints) -> list[str]:
        span = f"{self._relation} LIMIT {rows[-1] - rows[0] + 1} OFFSET {rows[0]}"
        return list(self._fetch_array(self._sql_name, span)[rows - rows[0]])


def _spelling_sql(cell: str, missing_value: Label | None) -> str:
    """Return SQL for the cell's `Spelling`, as `text_reader` finds it."""
    cases = " ".join(
        f"WHEN regexp_full_match(coalesce({cell}, ''), {literal(pattern)}) THEN {spelling:d}"
        for spelling, pattern in spelling_patterns(missing_value).items()
    )
    return f"(CASE {cases} ELSE {Spelling.TEXT:d} END)::TINYINT"


def _number_sql(cell: str) -> str:
    """Return SQL for the cell's number, as `text_reader` finds it, given its `spelling`."""
    plain = f"regexp_replace({cell}, {literal(SPACE)}, '', 'g')"
    for written, replacement in REPLACEMENTS:
        plain = f"replace({plain}, {literal(written)}, {literal(replacement)})"
    # Most numbers need no replacement.
    number = f"coalesce(TRY_CAST({cell} AS DOUBLE), CAST({plain} AS DOUBLE))"
    return f"CASE WHEN spelling < {Spelling.MISSING:d} THEN {number} ELSE 'nan'::DOUBLE END"
