"""Saving a result's table."""

from collections.abc import Iterable, Mapping, Sequence

from rocfold.core.aliases import PathLike
from rocfold.storage.atomic import check_output
from rocfold.storage.spreadsheet_text import save_table


def save_result_table(
    table: Mapping[str, Sequence[object]], path: PathLike, inputs: Iterable[PathLike]
) -> None:
    """Write the table as CSV, unless `path` is one of the `inputs`."""
    check_output(path, inputs)
    save_table(table, path)
