"""The columns of a loaded file, which are converted inside DuckDB, and only when they are used."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Cells
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.inputs.coding import EXACT_INTEGERS, Coded
from rocfold.inputs.columns import MISSING_SPELLINGS, ArrayColumn, Column, Numbers
from rocfold.inputs.files.loaded import Loaded, new_sql_name, reporting_read_errors, trimmed
from rocfold.runtime.caching import cached_property
from rocfold.storage.spreadsheet_text import without_guard

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_WITH_COMMA = r"[+-]?\d*,\d+([eE][+-]?\d+|\s?%)?"
_WITH_DOT = r"[+-]?\d*\.\d.*"
# A number such as 1,500 or 1.500, whose mark may be for decimals or for thousands.
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[,.]\d{3}"
_CELL_IS_INTEGER = r"regexp_full_match(cell, '[+-]?\d+')"

# The values of some SQL aggregates by name. Their types follow from the query.
_Aggregates = dict[str, Any]


def file_column(database: "DuckDBPyConnection", loaded: Loaded, index: int) -> Column:
    """Return the file's column at this index, without reading any of its cells yet."""
    if loaded.fields[index].is_numeric:
        return _NumericColumn(database, loaded, index)
    return _TextColumn(database, loaded, index)


class _StoredColumn(Column):
    """A column whose cells are in the database."""

    def __init__(self, database: "DuckDBPyConnection", loaded: Loaded, index: int) -> None:
        self._database = database
        self._relation = loaded.relation
        self._field = loaded.fields[index]
        self._sql_name = f"c{index}"
        super().__init__(self._field.where, self._field.row_name)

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
        cells = self._fetch_array(self._sql_name, self._relation)
        if not np.ma.is_masked(cells):
            cells = np.asarray(cells)
        elif cells.dtype.kind == "f":
            cells = np.ma.filled(cells, np.nan)
        return ArrayColumn(cells, self.where)

    def parse(self, missing_value: Label | None = None) -> Numbers:
        return self._in_memory.parse(missing_value)

    @cached_property
    def coded(self) -> Coded:
        """The labels are text, so that a table gives the same ones in every format."""
        coded = self._in_memory.coded
        return Coded(tuple(map(str, coded.labels)), coded.codes)


@dataclass(frozen=True)
class _Mark:
    """How a column uses the comma, or the dot, within its numbers."""

    # The first cell that has the mark.
    row: int
    cell: str
    # Whether some cell has it where it cannot be for thousands.
    is_surely_decimal: bool


class _TextColumn(_StoredColumn):
    """A column that the file stores as text."""

    def __init__(self, database: "DuckDBPyConnection", loaded: Loaded, index: int) -> None:
        super().__init__(database, loaded, index)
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
        return Coded(tuple(code_of), as_written.recode(new_codes))

    def parse(self, missing_value: Label | None = None) -> Numbers:
        if missing_value not in self._parsed:
            self._parsed[missing_value] = self._parse(missing_value)
        return self._parsed[missing_value]

    def _parse(self, missing_value: Label | None) -> Numbers:
        number = _cell_as_number(self._has_decimal_commas())
        is_text = f"{number} IS NULL AND NOT list_contains($missing, lower(cell))"
        digits = r"TRY_CAST(regexp_extract(cell, '^([+-]?\d+)([.,]0*)?$', 1) AS HUGEINT)"
        is_inexact = (
            f"abs({number}) >= {EXACT_INTEGERS} AND {digits} != TRY_CAST({number} AS HUGEINT)"
        )
        missing_spellings = list(MISSING_SPELLINGS)
        if missing_value is not None:
            missing_spellings.append(str(missing_value).strip().lower())
        survey = self._aggregate(
            {
                "text_count": f"count(*) FILTER ({is_text})",
                "text_row": f"min(place) FILTER ({is_text})",
                "text_cell": f"arg_min(cell, place) FILTER ({is_text})",
                "inexact_row": f"min(place) FILTER ({is_inexact})",
                "all_integers": f"bool_and({_CELL_IS_INTEGER}) FILTER ({number} NOT NULL)",
            },
            parameters={"missing": missing_spellings},
        )

        cells = f"(SELECT {trimmed(self._sql_name)} AS cell FROM {self._relation})"
        number_or_nan = f"coalesce({number}, 'nan'::DOUBLE)"
        values = np.asarray(self._fetch_array(number_or_nan, cells), np.float64)
        missing_number = float_or_none(missing_value)
        if missing_number is not None:
            values = np.where(values == missing_number, np.nan, values)
        return Numbers(
            values,
            first_text=(survey["text_row"], survey["text_cell"]) if survey["text_count"] else None,
            text_count=survey["text_count"],
            first_inexact=survey["inexact_row"],
            written_as_integers=bool(survey["all_integers"]),
        )

    def _has_decimal_commas(self) -> bool:
        """Return whether commas mark decimals. A mark that may group thousands is an error."""
        survey = self._aggregate(
            {
                **_mark_aggregates("comma"),
                **_mark_aggregates("dot"),
                "has_integers": f"bool_or({_CELL_IS_INTEGER})",
            },
            parameters={"comma": _WITH_COMMA, "dot": _WITH_DOT, "ambiguous": _AMBIGUOUS},
        )
        comma = _mark_in(survey, "comma")
        dot = _mark_in(survey, "dot")
        # Among semicolons, 1,500 and 1.500 are decimals unless whole numbers stand beside them.
        among_semicolons = self._field.among_semicolons
        has_integers = survey["has_integers"]
        if comma is None:
            if dot is None or dot.is_surely_decimal or not (among_semicolons and has_integers):
                return False
            raise self._ambiguous_mark_error(dot)
        if dot is None and (comma.is_surely_decimal or (among_semicolons and not has_integers)):
            return True
        raise self._ambiguous_mark_error(comma)

    def _ambiguous_mark_error(self, mark: _Mark) -> InputError:
        return InputError(
            f"{self.at(mark.row)}: the mark in {mark.cell!r} could be for decimals or thousands. "
            "Write the column with one decimal mark and no thousands separators."
        )

    def _aggregate(self, expressions: dict[str, str], parameters: dict[str, object]) -> _Aggregates:
        """Return named SQL aggregates over each trimmed `cell` and its row `place`, in one pass."""
        cells = (
            f"SELECT row_number() OVER () - 1 AS place, {trimmed(self._sql_name)} AS cell "
            f"FROM {self._relation}"
        )
        query = f"SELECT {', '.join(expressions.values())} FROM ({cells})"
        with reporting_read_errors(self.where):
            values = self._database.execute(query, parameters).fetchall()[0]
        return dict(zip(expressions, values))


def _cell_as_number(has_decimal_commas: bool) -> str:
    """Return SQL for `cell` as a float, or NULL. It reads typeset minus signs and percentages."""
    text = "replace(cell, '−', '-')"
    if has_decimal_commas:
        text = f"replace({text}, ',', '.')"
    percentage = f"regexp_replace({text}, '[ \\x{{a0}}]?%$', 'e-2')"
    return f"TRY_CAST(if(suffix(cell, '%'), {percentage}, {text}) AS DOUBLE)"


def _mark_aggregates(name: str) -> dict[str, str]:
    """Return the aggregates that `_mark_in` reads, for the pattern in the SQL parameter `name`."""
    has_mark = f"regexp_full_match(cell, ${name})"
    return {
        f"{name}_row": f"min(place) FILTER ({has_mark})",
        f"{name}_cell": f"arg_min(cell, place) FILTER ({has_mark})",
        f"{name}_is_decimal": f"bool_or({has_mark} AND NOT regexp_full_match(cell, $ambiguous))",
    }


def _mark_in(survey: _Aggregates, name: str) -> _Mark | None:
    """Return how the column uses the named mark, or None if no cell has it."""
    if survey[f"{name}_row"] is None:
        return None
    return _Mark(
        row=survey[f"{name}_row"],
        cell=survey[f"{name}_cell"],
        is_surely_decimal=survey[f"{name}_is_decimal"],
    )
