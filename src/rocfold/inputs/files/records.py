"""JSON Lines, and JSON lists of records. Nested scores become columns such as probs.cat."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.inputs.files.loaded import Loaded, new_sql_name, refuse_too_wide
from rocfold.inputs.files.sql_text import identifier, literal
from rocfold.inputs.files.typed import load_typed
from rocfold.inputs.name_hints import suggests_output, suggests_truth
from rocfold.inputs.truth import MAX_CLASSES

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from duckdb.sqltypes import DuckDBPyType

SUFFIXES = (".jsonl", ".ndjson", ".json")
MAX_RECORD_BYTES = 2**24
# Deeper objects stay whole, as text.
_MOST_LEVELS = 4
# The keys of one class's entry in a list of them.
_PAIR = ("label", "score")
# In so many records, the classes' scores are not all in falling order by chance.
_FEWEST_RANKED = 10


def load_records(database: "DuckDBPyConnection", path: Path, where: str, stem: str) -> Loaded:
    """Load the records into the database, with a column for each key."""
    table = _rows_of(database, _read(database, path, where), where)
    relation = database.table(table)
    columns = [
        column
        for name, sql_type in zip(relation.columns, relation.types)
        for column in _flattened(database, table, name, identifier(name), sql_type)
    ]
    refuse_too_wide(len(columns), where)
    selected = ", ".join(f"{sql} AS c{index}" for index, (_, sql) in enumerate(columns))
    return load_typed(relation.project(selected), where, stem).named([name for name, _ in columns])


def _read(database: "DuckDBPyConnection", path: Path, where: str) -> str:
    """Load the file as DuckDB reads it, and return the name of its table."""
    import duckdb

    if not path.stat().st_size:
        raise InputError(f"{where} is empty.")
    table = new_sql_name()
    try:
        # The types come from every record, so that a late decimal is not rounded to fit. An
        # object with more keys than there can be classes stays whole.
        database.execute(
            f"""CREATE TABLE {table} AS SELECT * FROM read_json(
                    $file, records = true, sample_size = -1,
                    map_inference_threshold = {MAX_CLASSES}, maximum_depth = {_MOST_LEVELS},
                    maximum_object_size = {MAX_RECORD_BYTES}, hive_partitioning = false)""",
            {"file": glob.escape(str(path.resolve(strict=True)))},
        )
    except duckdb.Error as error:
        if "maximum_object_size" in str(error):
            cause = f"a record is longer than the limit of {MAX_RECORD_BYTES // 2**20} MiB"
        elif "non-record" in str(error):
            cause = f"it does not hold objects of at most {MAX_CLASSES:,} keys"
        else:
            cause = str(error).partition("\n")[0].rstrip(". ")
        raise InputError(
            f"{where} cannot be read as JSON records ({cause}). Write one object for each event, "
            'such as {"truth": 1, "score": 0.9}, in UTF-8.'
        ) from None
    return table


def _rows_of(database: "DuckDBPyConnection", table: str, where: str) -> str:
    """Return a table with a row for each event, if the file is one object with a list by key."""
    relation = database.table(table)
    if len(relation) != 1:
        return table
    lists = [name for name, kind in zip(relation.columns, relation.types) if kind.id == "list"]
    lengths = {_list_lengths(database, table, identifier(name)) for name in lists}
    if len(lists) < len(relation.columns) or len(lengths) > 1:
        raise InputError(
            f"{where} holds a single record. Write one object for each event, as pandas does with "
            "to_json(path, orient='records'), or one object of lists that are equally long."
        )
    rows = new_sql_name()
    selected = ", ".join(f"unnest({identifier(name)}) AS {identifier(name)}" for name in lists)
    database.execute(f"CREATE TABLE {rows} AS SELECT {selected} FROM {table}")
    return rows


def _flattened(
    database: "DuckDBPyConnection", table: str, name: str, sql: str, sql_type: "DuckDBPyType"
) -> Iterator[tuple[str, str]]:
    """Yield the name and the SQL of each column within one key's values."""
    if sql_type.id == "struct":
        for key, child_type in sql_type.children:
            child = f"({sql}).{identifier(key)}"
            yield from _flattened(database, table, f"{name}.{key}", child, child_type)  # type: ignore[arg-type]
    elif str(sql_type) == "JSON":
        # Values of mixed types, such as numbers and "NA", are read as they are written.
        yield name, f"({sql} ->> '$')"
    elif sql_type.id == "list" and (suggests_output(name) or suggests_truth(name)):
        yield from _list_columns(database, table, name, sql, sql_type)
    else:
        yield name, sql


def _list_columns(
    database: "DuckDBPyConnection", table: str, name: str, sql: str, sql_type: "DuckDBPyType"
) -> list[tuple[str, str]]:
    """Return the columns in a list of outputs. One without a column per class stays whole."""
    shortest, longest = _list_lengths(database, table, sql)
    item_type: DuckDBPyType = sql_type.children[0][1]  # type: ignore[assignment]
    if shortest != longest or not 0 < longest <= MAX_CLASSES:
        return [(name, sql)]
    if item_type.id == "struct" and set(_PAIR) == {key for key, _ in item_type.children}:
        return _labelled_scores(database, table, name, sql, longest)
    # Of labels in order of preference, the first is the decision.
    if longest == 1 or item_type.id == "varchar":
        return [(name, f"({sql})[1]")]
    always_falls = f"bool_and({sql} = list_reverse_sort({sql}))"
    query = f"SELECT count(*) >= {_FEWEST_RANKED} AND {always_falls} FROM {table}"
    is_ranked = database.execute(query).fetchall()[0][0]
    if is_ranked:
        # These are in the order of their size, and not in that of the classes.
        return [(name, sql)]
    return [(f"{name}.{index}", f"({sql})[{index + 1}]") for index in range(longest)]


def _labelled_scores(
    database: "DuckDBPyConnection", table: str, name: str, sql: str, length: int
) -> list[tuple[str, str]]:
    """Return a column per class from lists of a label and its score, or else the first pair."""
    query = f"SELECT DISTINCT unnest({sql}).label::VARCHAR AS label FROM {table} ORDER BY label"
    labels = [str(label) for (label,) in database.execute(query).fetchall()]
    if len(labels) != length:
        return [(f"{name}.{key}", f"({sql})[1].{key}") for key in _PAIR]
    places = f"list_transform({sql}, lambda pair: pair.label::VARCHAR)"
    return [
        (f"{name}.{label}", f"({sql})[list_position({places}, {literal(label)})].score")
        for label in labels
    ]


def _list_lengths(database: "DuckDBPyConnection", table: str, sql: str) -> tuple[int, int]:
    """Return the lengths of the shortest and the longest list."""
    query = f"SELECT coalesce(min(len({sql})), 0), coalesce(max(len({sql})), 0) FROM {table}"
    shortest, longest = database.execute(query).fetchall()[0]
    return shortest, longest
