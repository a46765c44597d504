"""CSV that a spreadsheet will not run: an apostrophe guards text that starts like a formula."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from rocfold.core.aliases import PathLike
from rocfold.storage.atomic import replacing

_STARTS = ("=", "+", "-", "@", "\t", "\r", " ")
_FORMULA = re.compile(
    r"\s*([=@]|[+-](?!\s*$|([\d.,]+(e[+-]?\d+)?\s?%?|inf|infinity|nan)\s*$))", re.IGNORECASE
)


def guarded(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.startswith(_STARTS) and _FORMULA.match(cell)
    return "'" + cell if is_formula else cell


def without_guard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def save_table(table: Mapping[str, Sequence[Any]], path: PathLike) -> None:
    """An undefined figure is an empty cell."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(guarded, table))
        writer.writerows(map(_cell, row) for row in zip(*table.values()))


def _cell(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else guarded(value)
