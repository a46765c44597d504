"""A sheet of a workbook as lines of tab-separated text, which are then read like any others."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex
from rocfold.inputs.files.delimited import MOST_TITLE_ROWS, find_header
from rocfold.inputs.files.loaded import HeaderTest

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def sheet_lines(
    path: Path, is_header: HeaderTest, wanted: str | None, preferred: str | None
) -> tuple[str, Iterator[str]]:
    """The sheet's name and lines: the `wanted`, the `preferred`, or the one with the header."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = book.sheet_names
        if wanted is not None:
            names = [names[NameIndex(names).require(wanted, "`sheet=`", f"sheets of {path}")]]
        elif preferred is not None and (index := NameIndex(names).find(preferred)) is not None:
            names = [names[index]]
        sheets = [book.get_sheet_by_name(name) for name in names]
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}. Save it again.") from None
    fitting = [sheet for sheet in sheets if _has_header(sheet, is_header)]
    fitting = fitting or [sheet for sheet in sheets if sheet.start is not None]
    if not fitting:
        raise InputError(f"{path} is empty.")
    if len(fitting) > 1:
        advice = "Name one in `sheet=`." if preferred is None else f"Call one {preferred!r}."
        raise InputError(
            f"{path}: the table could be on any of the sheets "
            f"{listing(sheet.name for sheet in fitting)}. {advice}"
        )
    return fitting[0].name, _lines(fitting[0], None)


def _has_header(sheet: "CalamineSheet", is_header: HeaderTest) -> bool:
    top = list(itertools.islice(_lines(sheet, MOST_TITLE_ROWS), MOST_TITLE_ROWS))
    header = find_header(top, is_header, "\t")
    return header is not None and is_header(header.names)


def _lines(sheet: "CalamineSheet", most: int | None) -> Iterator[str]:
    if sheet.start is None:
        return iter(())
    text = io.StringIO(newline=None)
    # Empty rows above the table are kept, so that a message numbers rows as the sheet does.
    text.write("\n" * sheet.start[0])
    rows = sheet.to_python(nrows=most)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_text, own) for own in rows)
    text.seek(0)
    return text


def _text(cell: object) -> str:
    """A workbook keeps the label 1 as the float 1.0."""
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
