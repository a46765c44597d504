"""Parquet files, which are read in place, one column at a time."""

import glob
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.inputs.files.loaded import Loaded
from rocfold.inputs.files.typed import load_typed

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SUFFIXES = (".parquet", ".pq")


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
    return load_typed(source, where, stem)
