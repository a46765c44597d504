"""A file as a table whose columns are converted inside DuckDB, only when they are used."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.caching import cached_property
from rocfold.core.column import (
    EXACT_INTEGERS,
    MISSING_SPELLINGS,
    Coded,
    Column,
    Numbers,
    float_or_none,
)
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, match_key
from rocfold.core.table import Table
from rocfold.io.atomic import PathLike
from rocfold.io.delimited import Layout, load_delimited

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_DECIMAL_COMMA = r"[+-]?\d*,\d+([eE][+-]?\d+)?"
_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"
_SPACES = "' ' || chr(9) || chr(160)"


class FileTable(Table):
    def __init__(self, path: PathLike, is_header: Callable[[list[str]], bool]) -> None:
        import duckdb

        self._database = duckdb.connect(
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        )
        self._database.execute("SET enable_progress_bar = false")
        self._layout = layout = load_delimited(self._database, path, is_header)
        columns = [
            _FileColumn(self._database, index, layout, f"{path}, column {name!r}")
            for index, name in enumerate(layout.names)
        ]
        super().__init__(str(path), layout.names, columns)

    @property
    def blank_rows_between(self) -> int:
        """How many blank rows were passed over with events both above and below them."""
        size = self._database.execute("SELECT count(*) FROM cells").fetchall()[0][0]
        return sum(0 < above < size for above in self._layout.blanks)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """The cells as they were written, with None for an empty one."""
        cursor = self._database.cursor().execute("SELECT * FROM cells")
        while batch := cursor.fetchmany(10_000):
            yield from batch


def read_table(path: PathLike, expected: Iterable[object]) -> FileTable:
    """A file whose header holds at least one of the `expected` column names."""
    keys = {match_key(name) for name in expected}
    return FileTable(path, lambda names: not keys.isdisjoint(map(match_key, names)))


class _FileColumn(Column):
    def __init__(
        self, database: "DuckDBPyConnection", index: int, layout: Layout, where: str
    ) -> None:
        super().__init__(where, layout.row_name)
        self._database, self._layout = database, layout
        trimmed = f"nullif(trim(c{index}, {_SPACES}), '')"
        self._cells = f"(SELECT rowid AS place, {trimmed} AS cell FROM cells)"
        self._parsed: dict[Label | None, Numbers] = {}

    def _row(self, select: str, parameters: dict[str, Any] | None = None) -> tuple[Any, ...]:
        query = f"SELECT {select} FROM {self._cells}"
        row: tuple[Any, ...] = self._database.execute(query, parameters).fetchall()[0]
        return row

    @cached_property
    def coded(self) -> Coded:
        query = f"SELECT cell FROM {self._cells} WHERE cell NOT NULL GROUP BY cell ORDER BY cell"
        labels = tuple(label for (label,) in self._database.execute(query).fetchall())
        numbered = f"SELECT cell, row_number() OVER (ORDER BY cell) - 1 AS code FROM ({query})"
        codes = self._database.execute(
            f"""SELECT coalesce(code, -1)::INTEGER AS code FROM {self._cells}
                LEFT JOIN ({numbered}) USING (cell) ORDER BY place"""
        ).fetchnumpy()["code"]
        return Coded(labels, np.asarray(codes))

    def parse(self, missing_value: Label | None = None) -> Numbers:
        if missing_value not in self._parsed:
            self._parsed[missing_value] = self._parse(missing_value)
        return self._parsed[missing_value]

    def _parse(self, missing_value: Label | None) -> Numbers:
        signed = "replace(cell, '−', '-')"
        written = f"replace({signed}, ',', '.')" if self._has_decimal_commas() else signed
        number = f"TRY_CAST({written} AS DOUBLE)"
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
        query = f"SELECT coalesce({number}, 'nan'::DOUBLE) AS value FROM {self._cells}"
        values = np.asarray(self._database.execute(query).fetchnumpy()["value"], dtype=np.float64)
        if (sentinel := float_or_none(missing_value)) is not None:
            values = np.where(values == sentinel, np.nan, values)
        return Numbers(values, (first, text) if texts else None, texts, inexact, bool(whole))

    def _has_decimal_commas(self) -> bool:
        """Whether commas mark decimals here. Where a mark could group thousands, say so."""
        comma, dot = "regexp_full_match(cell, $comma)", r"regexp_full_match(cell, '[+-]?\d*\.\d.*')"
        first_comma, plain_comma, first_dot, cell = self._row(
            f"""min(place) FILTER ({comma}),
                bool_or({comma} AND NOT regexp_full_match(cell, $thousands)),
                min(place) FILTER ({dot}), arg_min(cell, place) FILTER ({comma})""",
            {"comma": _DECIMAL_COMMA, "thousands": _THOUSANDS},
        )
        if first_comma is None:
            return False
        if first_dot is None and (plain_comma or self._layout.separator == ";"):
            return True
        raise InputError(
            f"{self.at(first_comma)}: the comma in {cell!r} could mark decimals or thousands. "
            "Write the column with one decimal mark and no thousands separators."
        )
