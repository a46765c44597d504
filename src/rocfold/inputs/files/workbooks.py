"""A sheet of a workbook as lines of tab-separated text, which are then read like any others."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex
from rocfold.inputs.files.headers import MOST_TITLE_ROWS, find_header
from rocfold.inputs.files.loaded import HeaderTest

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def sheet_lines(
    path: Path, is_header: HeaderTest, wanted: str | None, preferred: str | None
) -> tuple[str, Iterator[str]]:
    """Return the name and the lines of the sheet that holds the table.

    That is the `wanted` sheet, or else the `preferred` one if the workbook has it, or else the
    only one with the header, or else the only one that is not empty.
    """
    sheets = _read_sheets(path, wanted, preferred)
    candidates = [sheet for sheet in sheets if _has_header(sheet, is_header)]
    if not candidates:
        candidates = [sheet for sheet in sheets if sheet.start is not None]
    if not candidates:
        raise InputError(f"{path} is empty.")
    if len(candidates) > 1:
        advice = "Name one in `sheet=`." if preferred is None else f"Call one {preferred!r}."
        raise InputError(
            f"{path}: the table could be on any of the sheets "
            f"{listing(sheet.name for sheet in candidates)}. {advice}"
        )
    (sheet,) = candidates
    return sheet.name, _lines(sheet)


def _read_sheets(path: Path, wanted: str | None, preferred: str | None) -> list["CalamineSheet"]:
    """Return the `wanted` sheet, or else the `preferred` one, or else all of them."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        names = workbook.sheet_names
        index = None
        if wanted is not None:
            index = NameIndex(names).require(wanted, "`sheet=`", among=f"sheets of {path}")
        elif preferred is not None:
            index = NameIndex(names).find(preferred)
        if index is not None:
            names = [names[index]]
        return [workbook.get_sheet_by_name(name) for name in names]
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}. Save it again.") from None


def _has_header(sheet: "CalamineSheet", is_header: HeaderTest) -> bool:
    top = list(itertools.islice(_lines(sheet, most_rows=MOST_TITLE_ROWS), MOST_TITLE_ROWS))
    header = find_header(top, is_header, separators="\t")
    return header is not None and is_header(header.names)


def _lines(sheet: "CalamineSheet", most_rows: int | None = None) -> Iterator[str]:
    """Return the sheet's rows, or only its first ones, as lines of tab-separated text."""
    if sheet.start is None:
        return iter(())
    text = io.StringIO(newline=None)
    # Empty rows above the table are kept, so that a message numbers rows as the sheet does.
    empty_rows = sheet.start[0]
    text.write("\n" * empty_rows)
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_cell_text, row) for row in sheet.to_python(nrows=most_rows))
    text.seek(0)
    return text


def _cell_text(cell: object) -> str:
    """Return a cell as text. A workbook keeps the label 1 as the float 1.0, which becomes "1"."""
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
