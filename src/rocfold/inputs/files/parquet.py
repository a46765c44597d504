"""Parquet files, which are read in place, one column at a time."""

import glob
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.inputs.files.loaded import Field, Loaded, new_name

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SUFFIXES = (".parquet", ".pq")
_NUMBERS = {"BOOLEAN", "FLOAT", "DOUBLE"} | {
    sign + size for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
}


def files_in(folder: Path) -> list[Path]:
    """In order of name. Writers keep their own records in names that start with _ or a dot."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(("_", ".")) for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"The folder {folder} holds no .parquet files.")
    return files


def load_parquet(database: "DuckDBPyConnection", path: Path, where: str, stem: str) -> Loaded:
    """In a folder, a subfolder named COLUMN=VALUE gives its files that column."""
    files, in_folder = files_in(path) if path.is_dir() else [path], path.is_dir()
    # DuckDB takes a name as a pattern or an address, so it gets the full path, escaped.
    paths = [glob.escape(str(own.resolve(strict=True))) for own in files]
    source = database.read_parquet(paths, union_by_name=True, hive_partitioning=in_folder)
    relation, fields, selected = new_name(), [], []
    for index, (name, kind) in enumerate(zip(source.columns, source.types)):
        typed = str(kind) in _NUMBERS
        selected.append(f"#{index + 1}{'' if typed else '::VARCHAR'} AS c{index}")
        fields.append(Field(name.strip(), f"{where}, column {name!r}", _row_name, stem, typed))
    source.project(", ".join(selected)).create_view(relation)
    return Loaded(where, relation, fields)


def _row_name(event: int) -> str:
    return f"row {event} (counting from 0)"
