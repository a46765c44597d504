"""Arrow files, also called Feather. They need pyarrow, which rocfold does not require."""

from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.inputs.files.loaded import Loaded, refuse_too_wide
from rocfold.inputs.files.typed import load_typed

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SUFFIXES = (".arrow", ".feather", ".ipc")


def load_arrow(database: "DuckDBPyConnection", path: Path, where: str, stem: str) -> Loaded:
    """Make a view in the database of the file's table."""
    try:
        import pyarrow
        from pyarrow import feather
    except ImportError:
        raise InputError(
            f"{where} is an Arrow file, which needs pyarrow: pip install pyarrow"
        ) from None
    try:
        table = feather.read_table(path.resolve(strict=True))
        # DuckDB trusts the offsets in a table, so a damaged one must not reach it.
        table.validate(full=True)
    except (pyarrow.ArrowException, UnicodeError):
        raise InputError(
            f"{where} is damaged, or is not an Arrow file. If it is an Arrow stream, convert it "
            "in Python: from pyarrow import ipc, parquet; parquet.write_table("
            f"ipc.open_stream({path.as_posix()!r}).read_all(), "
            f"{path.with_suffix('.parquet').as_posix()!r})"
        ) from None
    refuse_too_wide(table.num_columns, where)
    return load_typed(database.from_arrow(table), where, stem)
