"""Parquet files, which are read in place, one column at a time."""

import glob
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.inputs.columns import row_from_zero
from rocfold.inputs.files.loaded import Field, Loaded, new_sql_name

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SUFFIXES = (".parquet", ".pq")
_SIGNED_TYPES = {"TINYINT", "SMALLINT", "INTEGER", "BIGINT"}
_UNSIGNED_TYPES = {"UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"}
# The DuckDB types that NumPy holds as they are. Any other is read as text.
_NUMERIC_TYPES = {"BOOLEAN", "FLOAT", "DOUBLE"} | _SIGNED_TYPES | _UNSIGNED_TYPES


def files_in(folder: Path) -> list[Path]:
    """Return the Parquet files in the folder and its subfolders, in order of name.

    Names that start with _ or a dot are passed over, since writers keep their own records there.
    """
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
    """Make a view in the database of a Parquet file, or of a folder of them.

    In a folder, a subfolder named COLUMN=VALUE gives its files that column.
    """
    is_folder = path.is_dir()
    files = files_in(path) if is_folder else [path]
    # DuckDB takes a name as a pattern or an address, so it gets the full path, escaped.
    patterns = [glob.escape(str(file.resolve(strict=True))) for file in files]
    source = database.read_parquet(patterns, union_by_name=True, hive_partitioning=is_folder)
    fields = []
    selected = []
    for index, (name, sql_type) in enumerate(zip(source.columns, source.types)):
        is_numeric = str(sql_type) in _NUMERIC_TYPES
        cast = "" if is_numeric else "::VARCHAR"
        # A column is chosen by its position, so that its name need not be quoted.
        selected.append(f"#{index + 1}{cast} AS c{index}")
        fields.append(
            Field(
                name.strip(),
                where=f"{where}, column {name!r}",
                row_name=row_from_zero,
                stem=stem,
                is_numeric=is_numeric,
            )
        )
    relation = new_sql_name()
    source.project(", ".join(selected)).create_view(relation)
    return Loaded(where, relation, fields)
