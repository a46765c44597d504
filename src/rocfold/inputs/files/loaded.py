"""A file whose cells DuckDB holds, whatever its format was."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_COLUMNS = 50_000
# Given the names in a row: whether that row is the header.
HeaderTest = Callable[[list[str]], bool]

_serial = itertools.count()


@dataclass(frozen=True)
class Field:
    """One column. `where` and `row_name` say, in a message, where its cells were."""

    name: str
    where: str
    row_name: Callable[[int], str]
    # The file's name without its endings, which tells apart two files' columns of one name.
    stem: str
    # Whether the file stores it as numbers, and not as text.
    typed: bool = False
    # In a file separated by semicolons, a comma is a decimal mark.
    semicolons: bool = False


@dataclass(frozen=True)
class Loaded:
    """`relation` names a table or view whose columns c0, c1, … are the `fields`."""

    where: str
    relation: str
    fields: list[Field]
    # For each blank row that was passed over, the number of events above it.
    blanks: tuple[int, ...] = ()

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def numbered(self) -> str:
        """As a subquery, with each row's `place` counted from 0."""
        return f"(SELECT row_number() OVER () - 1 AS place, * FROM {self.relation})"


def connect() -> "DuckDBPyConnection":
    import duckdb

    database = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    database.execute("SET enable_progress_bar = false")
    return database


def new_name() -> str:
    return f"t{next(_serial)}"


def trimmed(column: str) -> str:
    """SQL for a cell as text without its outer spaces; NULL if nothing is left."""
    return f"nullif(trim({column}::VARCHAR, ' ' || chr(9) || chr(160)), '')"
