"""A file as a table whose columns are converted inside DuckDB, only when they are used."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, match_key
from rocfold.inputs.coding import EXACT_INTEGERS, Coded
from rocfold.inputs.columns import MISSING_SPELLINGS, ArrayColumn, Column, Numbers
from rocfold.inputs.files.formats import reading
from rocfold.inputs.files.loaded import Field, Loaded, new_name, trimmed
from rocfold.inputs.tables import Table
from rocfold.runtime.caching import cached_property
from rocfold.storage.spreadsheet_text import without_guard

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_DECIMAL_COMMA = r"[+-]?\d*,\d+([eE][+-]?\d+|\s?%)?"
_THOUSANDS = r"[+-]?[1-9]\d{0,2}[,.]\d{3}"


class FileTable(Table):
    """A column is also known as FILE.COLUMN, which is its name if another file has one like it."""

    def __init__(self, database: "DuckDBPyConnection", loaded: Loaded) -> None:
        self._database, self._loaded = database, loaded
        plain = [match_key(name) for name in loaded.names]
        stems: dict[str, set[str]] = {}
        for key, field in zip(plain, loaded.fields):
            stems.setdefault(key, set()).add(field.stem)
        full = [f"{field.stem}.{field.name}" for field in loaded.fields]
        names = [
            long if key and len(stems[key]) > 1 else field.name
            for key, long, field in zip(plain, full, loaded.fields)
        ]
        self._by_full_name = dict(zip(map(match_key, full), names))
        self._own_names = dict(zip(names, loaded.names))
        columns = [
            (_TypedColumn if field.typed else _TextColumn)(database, loaded.relation, index, field)
            for index, field in enumerate(loaded.fields)
        ]
        super().__init__(loaded.where, names, columns)

    def find(self, name: object) -> str | None:
        found = super().find(name)
        return self._by_full_name.get(match_key(name)) if found is None else found

    def original_name(self, name: str) -> str:
        return self._own_names[name]

    @property
    def blank_rows_between(self) -> int:
        """How many blank rows were passed over with events both above and below them."""
        query = f"SELECT count(*) FROM {self._loaded.relation}"
        size = self._database.execute(query).fetchall()[0][0]
        return sum(0 < above < size for above in self._loaded.blanks)

    def rows(self) -> Iterator[tuple[str | None, ...]]:
        """The cells as they were written, with None for an empty one."""
        with reading(self.where):
            query = f"SELECT COLUMNS(*)::VARCHAR FROM {self._loaded.relation}"
            cursor = self._database.cursor().execute(query)
            while batch := cursor.fetchmany(10_000):
                yield from batch


class _StoredColumn(Column):
    def __init__(
        self, database: "DuckDBPyConnection", relation: str, index: int, field: Field
    ) -> None:
        super().__init__(field.where, field.row_name)
        self._database, self._relation, self._field = database, relation, field
        self._stored = f"c{index}"

    def _array(self, select: str, source: str) -> Any:
        with reading(self.where):
            query = f"SELECT {select} AS value FROM {source}"
            return self._database.execute(query).fetchnumpy()["value"]


class _TypedColumn(_StoredColumn):
    @cached_property
    def _column(self) -> ArrayColumn:
        cells = self._array(self._stored, self._relation)
        if np.ma.is_masked(cells) and cells.dtype.kind == "f":
            cells = cells.filled(np.nan)
        return ArrayColumn(cells if np.ma.is_masked(cells) else np.asarray(cells), self.where)

    def parse(self, missing_value: Label | None = None) -> Numbers:
        return self._column.parse(missing_value)

    @cached_property
    def coded(self) -> Coded:
        """As text, so that a table gives the same labels in every format."""
        coded = self._column.coded
        return Coded(tuple(map(str, coded.labels)), coded.codes)


class _TextColumn(_StoredColumn):
    @cached_property
    def _parsed(self) -> dict[Label | None, Numbers]:
        return {}

    def _row(self, select: str, parameters: dict[str, Any] | None = None) -> tuple[Any, ...]:
        cells = f"SELECT row_number() OVER () - 1 AS place, {trimmed(self._stored)} AS cell"
        with reading(self.where):
            query = f"SELECT {select} FROM ({cells} FROM {self._relation})"
            row: tuple[Any, ...] = self._database.execute(query, parameters).fetchall()[0]
        return row

    @cached_property
    def coded(self) -> Coded:
        kind, cell = new_name(), self._stored
        with reading(self.where):
            self._database.execute(
                f"""CREATE TYPE {kind} AS ENUM (SELECT DISTINCT {cell} FROM {self._relation}
                    WHERE {cell} NOT NULL ORDER BY {cell})"""
            )
        written = self._database.execute(f"SELECT enum_range(NULL::{kind})").fetchall()[0][0]
        codes = self._array(f"coalesce(enum_code({cell}::{kind})::INTEGER, -1)", self._relation)
        cleaned = [without_guard(label.strip()) for label in written]
        code_of = {label: code for code, label in enumerate(sorted(set(cleaned) - {""}))}
        recoded = Coded(tuple(written), np.asarray(codes)).recode(
            [code_of.get(label, -1) for label in cleaned]
        )
        return Coded(tuple(code_of), recoded)

    def parse(self, missing_value: Label | None = None) -> Numbers:
        if missing_value not in self._parsed:
            self._parsed[missing_value] = self._parse(missing_value)
        return self._parsed[missing_value]

    def _parse(self, missing_value: Label | None) -> Numbers:
        signed = "replace(cell, '−', '-')"
        written = f"replace({signed}, ',', '.')" if self._has_decimal_commas() else signed
        percent = f"regexp_replace({written}, '[ \\x{{a0}}]?%$', 'e-2')"
        number = f"TRY_CAST(if(suffix(cell, '%'), {percent}, {written}) AS DOUBLE)"
        is_text = f"{number} IS NULL AND NOT list_contains($missing, lower(cell))"
        is_whole = r"regexp_full_match(cell, '[+-]?\d+')"
        digits = r"TRY_CAST(regexp_extract(cell, '^([+-]?\d+)([.,]0*)?$', 1) AS HUGEINT)"
        too_long = (
            f"abs({number}) >= {EXACT_INTEGERS} AND {digits} != TRY_CAST({number} AS HUGEINT)"
        )
        marker = [] if missing_value is None else [str(missing_value).strip().lower()]
        texts, first, text, inexact, whole = self._row(
            f"""count(*) FILTER ({is_text}), min(place) FILTER ({is_text}),
                arg_min(cell, place) FILTER ({is_text}), min(place) FILTER ({too_long}),
                bool_and({is_whole}) FILTER ({number} NOT NULL)""",
            {"missing": [*MISSING_SPELLINGS, *marker]},
        )
        cells = f"(SELECT {trimmed(self._stored)} AS cell FROM {self._relation})"
        values = np.asarray(self._array(f"coalesce({number}, 'nan'::DOUBLE)", cells), np.float64)
        if (sentinel := float_or_none(missing_value)) is not None:
            values = np.where(values == sentinel, np.nan, values)
        return Numbers(values, (first, text) if texts else None, texts, inexact, bool(whole))

    def _has_decimal_commas(self) -> bool:
        """Whether commas mark decimals here. Where a mark could group thousands, say so."""
        marks = {"comma": _DECIMAL_COMMA, "dot": r"[+-]?\d*\.\d.*"}
        (comma, cell, surely_comma, dot, dotted, surely_dot, whole) = self._row(
            ", ".join(
                f"""min(place) FILTER ({marked}), arg_min(cell, place) FILTER ({marked}),
                    bool_or({marked} AND NOT regexp_full_match(cell, $thousands))"""
                for marked in (f"regexp_full_match(cell, ${name})" for name in marks)
            )
            + r", bool_or(regexp_full_match(cell, '[+-]?\d+'))",
            marks | {"thousands": _THOUSANDS},
        )
        # Among semicolons, 1,500 and 1.500 are decimals unless whole numbers stand beside them.
        semicolons = self._field.semicolons
        if comma is None and (dot is None or surely_dot or not (semicolons and whole)):
            return False
        if dot is None and (surely_comma or (semicolons and not whole)):
            return True
        row, cell = (dot, dotted) if comma is None else (comma, cell)
        raise InputError(
            f"{self.at(row)}: the mark in {cell!r} could be for decimals or thousands. "
            "Write the column with one decimal mark and no thousands separators."
        )
