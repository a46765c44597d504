"""A file whose cells DuckDB holds, whatever its format was, and small helpers for querying it."""

import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.inputs.columns import RowNamer

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_COLUMNS = 50_000
# Given the names in a row, returns whether that row is the header.
HeaderTest = Callable[[list[str]], bool]

_serial_numbers = itertools.count()


@dataclass(frozen=True)
class Field:
    """One column of a loaded file. `where` and `row_name` tell a message where its cells were."""

    name: str
    where: str
    row_name: RowNamer
    # The file's name without its endings, which tells apart two files' columns of one name.
    stem: str
    # Whether the file stores it as numbers, and not as text.
    is_numeric: bool = False
    # Whether the file is separated by semicolons. A comma is then a decimal mark.
    among_semicolons: bool = False
    # What its type or the file's metadata show it to be, if that is no classifier.
    why_no_system: str | None = None


@dataclass(frozen=True)
class Loaded:
    """One file, or several made into one, in a DuckDB database.

    `relation` names a table or view whose columns c0, c1, … are the `fields`. `where` is the file
    as a message names it.
    """

    where: str
    relation: str
    fields: list[Field]
    # For each blank row that was passed over, the number of events above it.
    blanks: tuple[int, ...] = ()
    # Whether it is one list or matrix without names, whose columns are named after the file.
    is_bare: bool = False

    @property
    def names(self) -> list[str]:
        """The columns' names, as the file has them."""
        return [field.name for field in self.fields]

    @property
    def numbered(self) -> str:
        """SQL for the relation as a subquery, with each row's `place` counted from 0."""
        return f"(SELECT row_number() OVER () - 1 AS place, * FROM {self.relation})"

    def named(self, names: Sequence[str]) -> "Loaded":
        """Return the file with other names for its columns."""
        fields = [
            replace(field, name=name, where=f"{self.where}, column {name!r}")
            for field, name in zip(self.fields, names, strict=True)
        ]
        return replace(self, fields=fields, is_bare=False)

    def with_stem(self, stem: str) -> "Loaded":
        """Return the file with another short name."""
        return replace(self, fields=[replace(field, stem=stem) for field in self.fields])

    def with_bare_columns_as(self, name: str) -> "Loaded":
        """Return a bare file with its column so named, or its columns NAME.0, NAME.1, …"""
        if not self.is_bare:
            return self
        count = len(self.fields)
        return self.named([name] if count == 1 else [f"{name}.{index}" for index in range(count)])

    def count_rows(self, database: "DuckDBPyConnection") -> int:
        """Return the number of events."""
        return int(database.execute(f"SELECT count(*) FROM {self.relation}").fetchall()[0][0])


def refuse_too_wide(columns: int, where: str) -> None:
    """Raise an error if this number of columns is above the limit."""
    if columns > MAX_COLUMNS:
        raise InputError(f"{where} has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def connect() -> "DuckDBPyConnection":
    """Return a new database in memory, which fetches no extensions and prints nothing."""
    import duckdb

    database = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    database.execute("SET enable_progress_bar = false")
    return database


@contextmanager
def reporting_read_errors(where: str) -> Iterator[None]:
    """Turn a failure to read the file within the block into an `InputError`.

    A file may prove damaged whenever more of it is read, and not only when it is opened.
    """
    import duckdb

    try:
        yield
    except (OSError, EOFError, zlib.error, duckdb.Error) as error:
        cause = getattr(error, "strerror", None)
        if not cause:
            cause = str(error).partition("\n")[0]
        raise InputError(f"Cannot read {where}: {cause.rstrip('.')}.") from None


def new_sql_name() -> str:
    """Return an unused name for a table, a view or a type."""
    return f"t{next(_serial_numbers)}"


def trimmed(column: str) -> str:
    """Return SQL for a cell as text without its outer spaces, or NULL if nothing is left."""
    # Tabs and no-break spaces count as spaces.
    return f"nullif(trim({column}::VARCHAR, ' ' || chr(9) || chr(160)), '')"
