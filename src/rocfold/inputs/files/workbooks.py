"""A sheet of a workbook as lines of tab-separated text, which are then read like any others."""

import csv
import io
import itertools
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError, listing, warn
from rocfold.core.labels import NameIndex
from rocfold.inputs.files.headers import MOST_TITLE_ROWS, Header, find_header
from rocfold.inputs.files.loaded import HeaderTest, Loaded

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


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
        advice = f"Call one {preferred!r}." if preferred is not None else _advice(candidates)
        raise InputError(
            f"{path}: the table could be on any of the sheets "
            f"{listing(sheet.name for sheet in candidates)}. {advice}"
        )
    (sheet,) = candidates
    return sheet.name, _lines(sheet)


def _advice(sheets: list["CalamineSheet"]) -> str:
    return (
        "Name one in `sheet=`, and its column of classes in `truth=`. If each sheet holds one "
        f"class, list them: `sheet=` {shlex.quote(','.join(sheet.name for sheet in sheets))}"
    )


def sheet_names(path: Path) -> list[str]:
    """Return the names of the workbook's sheets."""
    with _opened(path) as workbook:
        return workbook.sheet_names


def headings(path: Path, is_header: HeaderTest) -> dict[str, list[str]]:
    """Return the likeliest header of each sheet that is not empty."""
    sheets = _read_sheets(path, wanted=None, preferred=None)
    headers = {sheet.name: _header_of(sheet, is_header) for sheet in sheets}
    return {name: header.names for name, header in headers.items() if header is not None}


def warn_of_empty_rows(file: Loaded) -> None:
    """Warn of a sheet's rows that have no value, since the reader gives an error cell as empty."""
    if not file.blanks:
        return
    events_above = file.blanks[0]
    above = file.fields[0].row_name(events_above - 1) if events_above else "the header"
    warn(
        f"{file.where}: {len(file.blanks):,} of the rows, first below {above}, are empty or hold "
        "only errors such as #REF!. They were left out."
    )


@contextmanager
def _opened(path: Path) -> Iterator["CalamineWorkbook"]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        yield workbook
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}. Save it again.") from None


def _read_sheets(path: Path, wanted: str | None, preferred: str | None) -> list["CalamineSheet"]:
    """Return the `wanted` sheet, or else the `preferred` one, or else all of them."""
    with _opened(path) as workbook:
        names = workbook.sheet_names
        index = None
        if wanted is not None:
            index = NameIndex(names).require(wanted, "`sheet=`", among=f"sheets of {path}")
        elif preferred is not None:
            index = NameIndex(names).find(preferred)
        if index is not None:
            names = [names[index]]
        return [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]


def _has_header(sheet: "CalamineSheet", is_header: HeaderTest) -> bool:
    header = _header_of(sheet, is_header)
    return header is not None and is_header(header.names)


def _header_of(sheet: "CalamineSheet", is_header: HeaderTest) -> Header | None:
    top = list(itertools.islice(_lines(sheet, most_rows=MOST_TITLE_ROWS), MOST_TITLE_ROWS))
    return find_header(top, is_header, separators="\t")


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
