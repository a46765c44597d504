"""Cost files: truth classes down the first column, decisions across the header."""

from collections.abc import Sequence

import numpy as np

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, NameIndex, match_key
from rocfold.inputs.columns import Column
from rocfold.inputs.files.file_options import FileOptions
from rocfold.inputs.files.file_table import FileTable, TextRow
from rocfold.inputs.files.formats import load_file
from rocfold.inputs.files.loaded import connect
from rocfold.inputs.matrices import CostMatrix
from rocfold.storage.spreadsheet_text import without_guard

# pandas writes a frame's index as the last column of a Parquet file, under one of these names.
_TRUTH_HEADINGS = ("truth", "__index_level_0__")
_NOT_DECISIONS = ("", "total", "sum")


def read_cost_file(path: PathLike, labels: Sequence[Label], encoding: str | None) -> CostMatrix:
    """Return the cost matrix in a file. Its header is the row that names one of the `labels`."""
    classes = NameIndex(labels)
    database = connect()

    def is_header(names: list[str]) -> bool:
        return any(classes.find(name) is not None for name in names[1:])

    loaded = load_file(database, path, is_header, FileOptions(encoding), preferred_sheet="costs")
    table = FileTable(database, loaded)
    rows = list(table.rows())
    used = _used_columns(table.names, rows)
    if not rows or len(used) < 2 or classes.find(table.names[used[0]]) is not None:
        raise InputError(
            f"{path} is not laid out as a cost file. Its header is 'truth' and then the decisions; "
            "each row is a true class and then the cost of each decision."
        )
    truth_index, *decision_indices = used
    truths = [without_guard((row[truth_index] or "").strip()) for row in rows]
    decisions = [table.names[index] for index in decision_indices]
    for name in decisions:
        if classes.find(name) is None and match_key(name) in _NOT_DECISIONS:
            raise InputError(f"{path}: the column {name!r} is no decision. Name it, or remove it.")
    columns = [_read_costs(table[name]) for name in decisions]
    return CostMatrix.named(
        list(zip(*columns)), truths=truths, decisions=decisions, where=str(path)
    )


def _used_columns(names: Sequence[str], rows: list[TextRow]) -> list[int]:
    """Return the indices of the columns that have a name or any cell, with the truth's first."""
    used = [index for index, name in enumerate(names) if name or any(row[index] for row in rows)]
    return sorted(used, key=lambda index: match_key(names[index]) not in _TRUTH_HEADINGS)


def _read_costs(column: Column) -> list[float]:
    """Return one decision's costs, each of which must be a number."""
    parsed = column.parse()
    if parsed.first_text is not None:
        row, text = parsed.first_text
        raise InputError(f"{column.at(row)}: {text!r} is not a number. Write the cost alone.")
    column.refuse_missing(np.isnan(parsed.values), "Give every cost; 0 if it is free.")
    costs: list[float] = parsed.values.tolist()
    return costs
