"""Cost files: truth classes down the first column, decisions across the header."""

from collections.abc import Sequence

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, NameIndex, match_key
from rocfold.inputs.files.file_table import FileTable
from rocfold.inputs.files.formats import FileOptions, load_file
from rocfold.inputs.files.loaded import connect
from rocfold.inputs.matrices import CostMatrix
from rocfold.storage.spreadsheet_text import without_guard


def read_cost_file(path: PathLike, labels: Sequence[Label], encoding: str | None) -> CostMatrix:
    classes, database = NameIndex(labels), connect()

    def is_header(names: list[str]) -> bool:
        return any(classes.find(name) is not None for name in names[1:])

    table = FileTable(
        database, load_file(database, path, is_header, FileOptions(encoding), "costs")
    )
    rows = list(table.rows())
    used = [
        index for index, name in enumerate(table.names) if name or any(row[index] for row in rows)
    ]
    # pandas writes a frame's index as the last column of a Parquet file.
    used.sort(key=lambda index: match_key(table.names[index]) not in ("truth", "__index_level_0__"))
    if not rows or len(used) < 2 or classes.find(table.names[used[0]]) is not None:
        raise InputError(
            f"{path} is not laid out as a cost file. Its header is 'truth' and then the decisions; "
            "each row is a true class and then the cost of each decision."
        )
    truths = [without_guard((row[used[0]] or "").strip()) for row in rows]
    decisions = [table.names[index] for index in used[1:]]
    for name in decisions:
        if classes.find(name) is None and match_key(name) in ("", "total", "sum"):
            raise InputError(f"{path}: the column {name!r} is no decision. Name it, or remove it.")
    columns = []
    for name in decisions:
        column = table[name]
        parsed = column.parse()
        if parsed.first_text is not None:
            row, text = parsed.first_text
            raise InputError(f"{column.at(row)}: {text!r} is not a number. Write the cost alone.")
        column.refuse_missing(parsed.values != parsed.values, "Give every cost; 0 if it is free.")
        columns.append(parsed.values.tolist())
    return CostMatrix.named(list(zip(*columns)), truths, decisions, str(path))
