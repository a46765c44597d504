"""CSV that a spreadsheet will not run: an apostrophe guards text that starts like a formula."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from rocfold.core.aliases import PathLike
from rocfold.core.errors import warn
from rocfold.storage.atomic import replacing

Cell = TypeVar("Cell")
Row = tuple[object, ...]

_LINE_END = "\r\n"
_ROWS_AT_A_TIME = 256
# A cheap first test, which spares most cells the regular expression.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", " ")
# An = or @, or a sign that neither stands alone nor belongs to a plain number.
_FORMULA = re.compile(
    r"\s*([=@]|[+-](?!\s*$|([\d.,]+(e[+-]?\d+)?\s?%?|inf|infinity|nan)\s*$))", re.IGNORECASE
)


def guarded(cell: Cell) -> Cell | str:
    """Return the cell, with an apostrophe before it if a spreadsheet would run it as a formula."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and _FORMULA.match(cell):
        return "'" + cell
    return cell


def guarding(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows with their formulas guarded, and warn at the end if there were any."""
    changed = 0
    for row in rows:
        safe = tuple(map(guarded, row))
        if safe != row:
            changed += 1
        yield safe
    if changed:
        warn(
            f"in {changed:,} of the rows, text that a spreadsheet would run as a formula has an "
            "apostrophe before it. If a program reads the output, add `verbatim=`."
        )


def without_guard(text: str) -> str:
    """Return the text without the apostrophe that `guarded` added. Any other apostrophe stays."""
    if text.startswith("'") and _FORMULA.match(text, pos=1):
        return text[1:]
    return text


def save_table(table: Mapping[str, Sequence[object]], path: PathLike) -> None:
    """Write named columns as a CSV file. An undefined figure (NaN) becomes an empty cell."""
    row_count = max(map(len, table.values()), default=0)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        # The csv module goes letter by letter, which is slow where cells hold whole policies.
        stream.write(",".join(map(_as_written, table)) + _LINE_END)
        for start in range(0, row_count, _ROWS_AT_A_TIME):
            rows = slice(start, start + _ROWS_AT_A_TIME)
            columns = [_column_as_written(cells[rows]) for cells in table.values()]
            stream.write(_LINE_END.join(map(",".join, zip(*columns))))
            stream.write(_LINE_END)


def _column_as_written(cells: Sequence[Any]) -> Iterable[str]:
    """Return the cells' texts. A column of one type is spared the questions about each cell."""
    types = set(map(type, cells))
    if types == {str}:
        return map(cell_as_written, cells)
    if types <= {float, int, bool} and not any(map(math.isnan, cells)):
        return map(repr, cells)
    return map(_as_written, cells)


def _as_written(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float | int):
        return str(value)
    return cell_as_written(str(value))


def cell_as_written(text: str) -> str:
    """Return text as a cell of a CSV file: guarded, and quoted if it must be."""
    text = guarded(text)
    if '"' in text or "," in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
