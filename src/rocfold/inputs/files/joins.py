"""Several files as one table: side by side, matched on a key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.labels import match_key
from rocfold.inputs.columns import RowNamer
from rocfold.inputs.files.loaded import Field, Loaded, new_sql_name, trimmed
from rocfold.inputs.files.requests import Request
from rocfold.inputs.tables import Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class _KeyedFile:
    """A file, and the name of a `table` that has its columns and each row's `key` and `place`."""

    file: Loaded
    table: str


@dataclass
class _JoinedColumn:
    """A column of the result. `copies` are its SQL names, one for each file that has it."""

    field: Field
    copies: list[str]

    @property
    def expression(self) -> str:
        """SQL for its cells. Of several copies, the first that has a value is taken, as text."""
        if len(self.copies) == 1:
            return self.copies[0]
        as_text = [f"{copy}::VARCHAR" for copy in self.copies]
        return f"coalesce({', '.join(as_text)})"


def join_files(request: Request, files: list[Loaded], on: Sequence[str]) -> Loaded:
    """Return the files side by side, with their rows matched on the key columns `on`.

    There is a row for each key of the file that has the truth; without a truth, for each key of
    any file. A key that another file lacks is an error, unless the request is lenient. Its shared
    columns and the truth may be in several files, which must then agree. Only a long table, which
    has the columns in `long=`, may repeat a key.
    """
    database = request.database
    truth = request.truth
    if truth is not None:
        # The file that has the truth goes first.
        files = sorted(files, key=lambda file: _headings(file).find(truth) is None)
    long = request.options.long
    long_file = next(
        (file for file in files if long and all(map(_headings(file).find, long))), None
    )
    keyed_files = [_with_keys(database, file, on, may_repeat=file is long_file) for file in files]
    for other in keyed_files[1:]:
        _report_unmatched(
            database, keyed_files[0], other, has_truth=truth is not None, lenient=request.lenient
        )
    matched = _match_rows(database, keyed_files, every_key=truth is None)
    columns = _joined_columns(
        database, files, matched, shared=[*on, truth or "truth", *request.shared]
    )
    selected = ", ".join(f"{column.expression} AS c{index}" for index, column in enumerate(columns))
    relation = new_sql_name()
    database.execute(f"CREATE VIEW {relation} AS SELECT {selected} FROM {matched}")
    where = " + ".join(file.where for file in files)
    return Loaded(where, relation, [column.field for column in columns])


def _headings(file: Loaded) -> Table:
    """Return a table without cells, for looking up the names of the file's columns."""
    return Table(file.where, file.names, columns=[])


def _comparable(column: str) -> str:
    """Return SQL for a cell as trimmed text, in which a whole number saved as 7.0 is still 7."""
    return f"regexp_replace({trimmed(column)}, '^([+-]?[0-9]+)[.,]0+$', '\\1')"


def _with_keys(
    database: "DuckDBPyConnection", file: Loaded, on: Sequence[str], may_repeat: bool
) -> _KeyedFile:
    """Return the file with a key for each row, which must be there and be that row's alone."""
    headings = _headings(file)
    indices = [file.names.index(headings.require(name, "Every file needs `on=`.")) for name in on]
    key = " || ' / ' || ".join(_comparable(f"c{index}") for index in indices)
    table = new_sql_name()
    database.execute(f"CREATE TABLE {table} AS SELECT {key} AS key, * FROM {file.numbered}")
    key_field = file.fields[indices[0]]
    _refuse_missing_keys(database, table, key_field)
    if not may_repeat:
        _refuse_repeated_keys(database, table, key_field)
    return _KeyedFile(file, table)


def _refuse_missing_keys(database: "DuckDBPyConnection", table: str, field: Field) -> None:
    row = database.execute(f"SELECT min(place) FROM {table} WHERE key IS NULL").fetchall()[0][0]
    if row is not None:
        raise InputError(f"{field.where}, {field.row_name(row)}: the key is missing. Fill it in.")


def _refuse_repeated_keys(database: "DuckDBPyConnection", table: str, field: Field) -> None:
    repeated = database.execute(
        f"""SELECT key, min(place) AS first, max(place), count(*) OVER () FROM {table}
            GROUP BY key HAVING count(*) > 1 ORDER BY first LIMIT 1"""
    ).fetchall()
    if not repeated:
        return
    key, first_row, last_row, repeated_keys = repeated[0]
    others = f", as are {repeated_keys - 1:,} others" if repeated_keys > 1 else ""
    raise InputError(
        f"{field.where}: the key {key!r} is repeated, in {field.row_name(first_row)} and "
        f"{field.row_name(last_row)}{others}. Give each event one row, or name more columns in "
        "`on=`. If each event has a row for each system, name the column of systems in `long=`."
    )


def _report_unmatched(
    database: "DuckDBPyConnection",
    first: _KeyedFile,
    other: _KeyedFile,
    *,
    has_truth: bool,
    lenient: bool,
) -> None:
    """Warn, or raise an error, about the keys that only one of the two files has."""
    for having, lacking in ((first, other), (other, first)):
        unmatched, examples, size = database.execute(
            f"""SELECT count(*), arg_min(key, place, 3), (SELECT count(*) FROM {having.table})
                FROM {having.table} ANTI JOIN {lacking.table} USING (key)"""
        ).fetchall()[0]
        if not unmatched:
            continue
        finding = (
            f"{unmatched:,} of the {size:,} keys of {having.file.where} are not in "
            f"{lacking.file.where}, starting with {listing(examples)}."
        )
        if unmatched == size:
            raise InputError(f"{finding} Check `on=`, and that the files spell their keys alike.")
        if has_truth and having is other:
            warn(f"{finding} Those rows have no truth, and are left out.")
        elif lenient:
            warn(f"{finding} Those rows lack that file's scores.")
        else:
            raise InputError(f"{finding} Add them, or leave such rows out with `drop_missing=`.")


def _match_rows(database: "DuckDBPyConnection", files: list[_KeyedFile], every_key: bool) -> str:
    """Join the files into a new table, and return its name.

    It has the first file's keys in that file's order, and then, with `every_key`, the others'. For
    file 2, say, p2 is the row's place in that file (−1 if it lacks the key), and f2_c0, f2_c1, …
    are the file's columns.
    """
    numbers = range(len(files))
    selected = ", ".join(
        f"coalesce(f{number}.place, -1) AS p{number}, "
        f"COLUMNS(f{number}.* EXCLUDE (key, place)) AS 'f{number}_\\0'"
        for number in numbers
    )
    join = "FULL JOIN" if every_key else "LEFT JOIN"
    joins = " ".join(
        f"{join} {files[number].table} f{number} USING (key)" for number in numbers[1:]
    )
    order = ", ".join(f"f{number}.place NULLS LAST" for number in numbers)
    table = new_sql_name()
    database.execute(
        f"""CREATE TABLE {table} AS SELECT key, {selected} FROM {files[0].table} f0 {joins}
            ORDER BY {order}"""
    )
    return table


def _joined_columns(
    database: "DuckDBPyConnection", files: list[Loaded], matched: str, shared: Sequence[str]
) -> list[_JoinedColumn]:
    """Return the named columns of the `matched` table, with each `shared` one's copies merged."""
    places = database.execute(f"SELECT COLUMNS('^p') FROM {matched}").fetchnumpy()
    shared_names = set(map(match_key, shared))
    shared_columns: dict[str, _JoinedColumn] = {}
    columns = []
    for number, file in enumerate(files):
        for index, field in enumerate(file.fields):
            sql_name = f"f{number}_c{index}"
            name = match_key(field.name)
            earlier = shared_columns.get(name)
            if earlier is not None and earlier.field.stem != field.stem:
                _refuse_disagreement(database, matched, earlier, _JoinedColumn(field, [sql_name]))
                earlier.copies.append(sql_name)
                earlier.field = replace(earlier.field, is_numeric=False)
            elif name:
                row_name = _row_namer(field, np.asarray(places[f"p{number}"]))
                column = _JoinedColumn(replace(field, row_name=row_name), [sql_name])
                columns.append(column)
                if name in shared_names:
                    shared_columns[name] = column
    return columns


def _refuse_disagreement(
    database: "DuckDBPyConnection", matched: str, earlier: _JoinedColumn, later: _JoinedColumn
) -> None:
    """Raise an error if, at some key, a later file's copy of a column differs from an earlier."""
    for copy in earlier.copies:
        differ = f"lower({_comparable(copy)}) != lower({_comparable(later.expression)})"
        query = f"SELECT arg_min(key, rowid) FROM {matched} WHERE {differ}"
        key = database.execute(query).fetchall()[0][0]
        if key is not None:
            raise InputError(
                f"{earlier.field.where} and {later.field.where} disagree, first at the key "
                f"{key!r}. Correct it, or keep that column in one file. If one of the two is a "
                "prediction, name the other as FILE.COLUMN."
            )


def _row_namer(field: Field, places: Ints) -> RowNamer:
    """Return a function that names a joined row by its place in the field's own file."""

    def row_name(row: int) -> str:
        if places[row] < 0:
            return "a key it lacks"
        return field.row_name(int(places[row]))

    return row_name
