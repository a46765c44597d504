"""Several files as one table: side by side, matched on a key."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.labels import match_key
from rocfold.inputs.files.loaded import Field, Loaded, new_name, trimmed
from rocfold.inputs.tables import Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def join_files(
    database: "DuckDBPyConnection",
    files: list[Loaded],
    on: Sequence[str],
    truth: str | None,
    shared: Sequence[str],
    lenient: bool,
) -> Loaded:
    """A row for each key of the file that has the `truth`; without one, for each key of any file.

    A key that another file lacks is an error, unless `lenient`. The `shared` columns, such as the
    truth, may be in several files, which must then agree.
    """
    if truth is not None:
        files = sorted(files, key=lambda own: _find(own, truth) is None)
    keyed = [_keyed(database, own, on) for own in files]
    for own, table in zip(files[1:], keyed[1:]):
        _report_unmatched(database, (files[0], keyed[0]), (own, table), truth is not None, lenient)
    matched = _matched(database, keyed, every_key=truth is None)
    places = database.execute(f"SELECT COLUMNS('^p') FROM {matched}").fetchnumpy()
    merged = set(map(match_key, (*on, *shared)))
    fields: list[Field] = []
    columns: list[list[str]] = []
    place_of: dict[str, int] = {}
    for file, own in enumerate(files):
        for index, field in enumerate(own.fields):
            column, name = f"f{file}_c{index}", match_key(field.name)
            if name in place_of and fields[place_of[name]].stem != field.stem:
                place = place_of[name]
                for earlier in columns[place]:
                    _refuse_disagreement(
                        database, matched, (earlier, column), (fields[place], field)
                    )
                columns[place].append(column)
                fields[place] = replace(fields[place], typed=False)
            elif name:
                place_of |= {name: len(fields)} if name in merged else {}
                row_name = _row_namer(field, np.asarray(places[f"p{file}"]))
                fields.append(replace(field, row_name=row_name))
                columns.append([column])
    relation = new_name()
    selected = ", ".join(
        f"{own[0]} AS c{index}"
        if len(own) == 1
        else f"coalesce({', '.join(f'{column}::VARCHAR' for column in own)}) AS c{index}"
        for index, own in enumerate(columns)
    )
    database.execute(f"CREATE VIEW {relation} AS SELECT {selected} FROM {matched}")
    return Loaded(" + ".join(own.where for own in files), relation, fields)


def _find(file: Loaded, name: str) -> str | None:
    return Table(file.where, file.names, []).find(name)


def _comparable(column: str) -> str:
    """A whole number that was saved as 7.0 is still 7."""
    return f"regexp_replace({trimmed(column)}, '^([+-]?[0-9]+)[.,]0+$', '\\1')"


def _keyed(database: "DuckDBPyConnection", file: Loaded, on: Sequence[str]) -> str:
    """The file with each row's `place` and `key`, which must be there and be its own."""
    names = Table(file.where, file.names, [])
    indices = [file.names.index(names.require(own, "Every file needs `on=`.")) for own in on]
    key = " || ' / ' || ".join(_comparable(f"c{index}") for index in indices)
    table, field = new_name(), file.fields[indices[0]]
    database.execute(f"CREATE TABLE {table} AS SELECT {key} AS key, * FROM {file.numbered}")
    ((keyless,),) = database.execute(f"SELECT min(place) FROM {table} WHERE key IS NULL").fetchall()
    if keyless is not None:
        raise InputError(
            f"{field.where}, {field.row_name(keyless)}: the key is missing. Fill it in."
        )
    repeated = database.execute(
        f"""SELECT key, min(place) AS first, max(place), count(*) OVER () FROM {table}
            GROUP BY key HAVING count(*) > 1 ORDER BY first LIMIT 1"""
    ).fetchall()
    for value, first, last, count in repeated:
        raise InputError(
            f"{field.where}: the key {value!r} is repeated, in {field.row_name(first)} and "
            f"{field.row_name(last)}{f', as are {count - 1:,} others' * (count > 1)}. Give each "
            "event one row, or name more columns in `on=`."
        )
    return table


def _report_unmatched(
    database: "DuckDBPyConnection",
    first: tuple[Loaded, str],
    other: tuple[Loaded, str],
    truthed: bool,
    lenient: bool,
) -> None:
    for (having, ours), (lacking, theirs) in ((first, other), (other, first)):
        ((count, examples, size),) = database.execute(
            f"""SELECT count(*), arg_min(key, place, 3), (SELECT count(*) FROM {ours})
                FROM {ours} ANTI JOIN {theirs} USING (key)"""
        ).fetchall()
        if not count:
            continue
        finding = (
            f"{count:,} of the {size:,} keys of {having.where} are not in {lacking.where}, "
            f"starting with {listing(examples)}."
        )
        if count == size:
            raise InputError(f"{finding} Check `on=`, and that the files spell their keys alike.")
        if truthed and having is other[0]:
            warn(f"{finding} Those rows have no truth, and are left out.")
        elif lenient:
            warn(f"{finding} Those rows lack that file's scores.")
        else:
            raise InputError(f"{finding} Add them, or leave such rows out with `drop_missing=`.")


def _matched(database: "DuckDBPyConnection", keyed: list[str], every_key: bool) -> str:
    """A table with file k's place as pk (−1 if it lacks the key) and its columns as fk_c0, …"""
    table, files = new_name(), range(len(keyed))
    selected = ", ".join(
        f"coalesce(f{k}.place, -1) AS p{k}, COLUMNS(f{k}.* EXCLUDE (key, place)) AS 'f{k}_\\0'"
        for k in files
    )
    how = "FULL" if every_key else "LEFT"
    joins = " ".join(f"{how} JOIN {keyed[k]} f{k} USING (key)" for k in files[1:])
    database.execute(
        f"""CREATE TABLE {table} AS SELECT key, {selected} FROM {keyed[0]} f0 {joins}
            ORDER BY {", ".join(f"f{k}.place NULLS LAST" for k in files)}"""
    )
    return table


def _refuse_disagreement(
    database: "DuckDBPyConnection",
    table: str,
    columns: tuple[str, str],
    fields: tuple[Field, Field],
) -> None:
    one, other = (f"lower({_comparable(own)})" for own in columns)
    query = f"SELECT arg_min(key, rowid) FROM {table} WHERE {one} != {other}"
    if (key := database.execute(query).fetchall()[0][0]) is not None:
        raise InputError(
            f"{fields[0].where} and {fields[1].where} disagree, first at the key {key!r}. Correct "
            "it, or keep that column in one file."
        )


def _row_namer(field: Field, places: Ints) -> Callable[[int], str]:
    return lambda row: field.row_name(int(places[row])) if places[row] >= 0 else "a key it lacks"
