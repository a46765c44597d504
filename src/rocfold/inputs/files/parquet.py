"""Parquet files, which are read in place, one column at a time."""

import glob
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.inputs.column_types import TIMES, reasons_in_metadata
from rocfold.inputs.files.loaded import Loaded, new_sql_name
from rocfold.inputs.files.parquet_folders import Part, parts_of
from rocfold.inputs.files.sql_text import identifier, literal, literals
from rocfold.inputs.files.stored_schema import duration_columns
from rocfold.inputs.files.typed import load_typed

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# A column for the path of each row's file, under a name that no stored column has.
_PATH_COLUMN = "rocfold: the path of the part"


def load_parquet(database: "DuckDBPyConnection", path: Path, where: str, stem: str) -> Loaded:
    """Make a view in the database of a Parquet file, or of a folder of them."""
    parts = parts_of(path)
    source = _with_folder_columns(database, parts)
    return load_typed(source, where, stem, _reasons_in_metadata(database, parts))


def _patterns(parts: list[Part]) -> str:
    """Return SQL for the list of files. DuckDB takes a name as a pattern, so each is escaped."""
    return f"[{literals(glob.escape(str(part.path)) for part in parts)}]"


def _with_folder_columns(database: "DuckDBPyConnection", parts: list[Part]) -> "DuckDBPyRelation":
    """Return the stored columns of all the parts, and then those that their subfolders give."""
    # DuckDB's own reading of COLUMN=VALUE takes in the folders above, and overwrites columns.
    arguments = f"{_patterns(parts)}, union_by_name = true, hive_partitioning = false"
    stored = database.sql(f"FROM read_parquet({arguments})")
    folder_names = dict.fromkeys(name for part in parts for name in part.folder_cells)
    if not folder_names:
        return stored

    paths = new_sql_name()
    database.execute(f"CREATE TYPE {paths} AS ENUM ({literals(str(part.path) for part in parts)})")
    part_number = f"enum_code({identifier(_PATH_COLUMN)}::{paths})::BIGINT + 1"
    cells_by_part = _cells_by_part(database, parts, stored.columns)
    stored_names = {name.lower(): name for name in stored.columns}
    selected = {name: identifier(name) for name in stored.columns}
    for name in folder_names:
        if not any(name in cells for cells in cells_by_part):
            continue
        cell = f"([{literals(cells.get(name) for cells in cells_by_part)}]::TEXT[])[{part_number}]"
        stored_name = stored_names.get(name.lower())
        if stored_name is None:
            selected[name] = cell
        else:
            # Some parts store the column, and the others have it from their subfolders.
            selected[stored_name] = f"coalesce({identifier(stored_name)}::TEXT, {cell})"
    columns = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in selected.items())
    return database.sql(
        f"SELECT {columns} FROM read_parquet({arguments}, filename = {literal(_PATH_COLUMN)})"
    )


def _cells_by_part(
    database: "DuckDBPyConnection", parts: list[Part], stored_names: list[str]
) -> list[dict[str, str | None]]:
    """Return what each part gets from its subfolders, given the names that any part stores."""
    if all(part.cells_beside(stored_names) == part.folder_cells for part in parts):
        return [part.folder_cells for part in parts]
    query = f"SELECT file_name, list(name) FROM parquet_schema({_patterns(parts)}) GROUP BY ALL"
    names_by_path = dict(database.execute(query).fetchall())
    return [part.cells_beside(names_by_path[str(part.path)]) for part in parts]


def _reasons_in_metadata(database: "DuckDBPyConnection", parts: list[Part]) -> dict[str, str]:
    """Return by name the columns that the metadata of any part show to be no system, and why."""
    query = f"SELECT DISTINCT key, value FROM parquet_kv_metadata({_patterns(parts)}) ORDER BY ALL"
    reasons: dict[str, str] = {}
    for key, value in database.execute(query).fetchall():
        if key == b"pandas":
            reasons |= reasons_in_metadata(value)
        elif key == b"ARROW:schema" and value:
            reasons |= dict.fromkeys(duration_columns(value), TIMES)
    return reasons
