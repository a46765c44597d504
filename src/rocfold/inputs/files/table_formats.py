"""Delta Lake, Iceberg and Hudi tables, which look like folders of Parquet files, and are not.

They keep the files of removed and replaced rows. Only their logs say which rows are in the table.
"""

from pathlib import Path

from rocfold.core.errors import InputError


def refuse_logged_table(folder: Path) -> None:
    """Raise an error, with a line that converts it, if the folder is the root of such a table."""
    if (folder / "_delta_log").is_dir():
        rows = f"deltalake.DeltaTable({str(folder)!r}).to_pyarrow_table()"
        raise _error(folder, "a Delta Lake", _saved_by_python(rows))
    if (folder / ".hoodie").is_dir():
        line = f"spark.read.format('hudi').load({str(folder)!r}).write.parquet('plain')"
        raise _error(folder, "a Hudi", f"in Spark: {line}")
    versions = list(folder.glob("metadata/*.metadata.json"))
    if versions:
        newest = max(versions, key=_iceberg_version)
        rows = f"pyiceberg.table.StaticTable.from_metadata({str(newest)!r}).scan().to_arrow()"
        raise _error(folder, "an Iceberg", _saved_by_python(rows, module="pyiceberg.table"))


def _iceberg_version(metadata: Path) -> int:
    """Return the number that starts a name such as v3.metadata.json or 00003-….metadata.json."""
    digits = metadata.name.removeprefix("v").replace("-", ".").partition(".")[0]
    return int(digits) if digits.isdecimal() else -1


def _saved_by_python(rows: str, module: str = "deltalake") -> str:
    return (
        f"in Python: import {module}, pyarrow.parquet; "
        f"pyarrow.parquet.write_table({rows}, 'plain.parquet')"
    )


def _error(folder: Path, kind: str, conversion: str) -> InputError:
    return InputError(
        f"{folder} is {kind} table, whose files may still hold rows that were removed. "
        f"Convert it to plain Parquet first, {conversion}"
    )
