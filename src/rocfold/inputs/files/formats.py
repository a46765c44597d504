"""Opening one file. The ending of its name says which format it has."""

import csv
import gzip
import io
import itertools
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.inputs.files import parquet, workbooks
from rocfold.inputs.files.delimited import load_delimited
from rocfold.inputs.files.headers import SEPARATORS, HeaderFinder, find_header
from rocfold.inputs.files.loaded import HeaderTest, Loaded, reporting_read_errors

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

STANDARD_INPUT = "-"
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class FileOptions:
    """How the files of one call are read. `on` names the columns that join several."""

    encoding: str | None = None
    sheet: str | None = None
    on: tuple[str, ...] = ()

    def refuse_unused(self, tables: Sequence[PathLike], others: Sequence[PathLike] = ()) -> None:
        """Raise an error if an option applies to no file, or standard input is named twice.

        `tables` are the files of scores, and `others` any further files that the call reads.
        """
        paths = [*tables, *others]
        formats = [_format_of(Path(path)) for path in paths]
        if self.encoding is not None and "text" not in formats:
            raise InputError("`encoding=` applies to text files, and none is read here.")
        if self.sheet is not None and "workbook" not in formats[: len(tables)]:
            raise InputError("`sheet=` applies to a workbook of scores, and none is read here.")
        if self.on and len(tables) < 2:
            raise InputError("`on=` joins several files. Name them all, or leave it out.")
        if [str(path) for path in paths].count(STANDARD_INPUT) > 1:
            raise InputError("Standard input can be read only once. Name a file for the other.")


def stem_of(path: PathLike) -> str:
    """Return the file's name without its ending, or without both endings of a .gz file."""
    path = Path(path)
    if path.suffix.lower() == ".gz":
        path = path.with_suffix("")
    return path.stem


def load_file(
    database: "DuckDBPyConnection",
    path: PathLike,
    is_header: HeaderTest,
    options: FileOptions,
    *,
    preferred_sheet: str | None = None,
    finder: HeaderFinder = find_header,
) -> Loaded:
    """Load a text file, a workbook, a Parquet file or folder, or standard input into the database.

    `finder` looks for the header with the help of `is_header`. A workbook's `preferred_sheet` is
    read if it has one of that name, and the options name no other.
    """
    file = Path(path)
    stem = stem_of(path)
    where = "standard input" if str(path) == STANDARD_INPUT else str(path)

    def load_lines(lines: Iterator[str], separators: str, where: str) -> Loaded:
        return load_delimited(
            database,
            lines,
            header_in=lambda top: finder(top, is_header, separators),
            where=where,
            stem=stem,
        )

    try:
        with reporting_read_errors(where):
            file_format = _format_of(file)
            if file_format == "parquet":
                return parquet.load_parquet(database, file, where=where, stem=stem)
            if file_format == "workbook":
                sheet_name, lines = workbooks.sheet_lines(
                    file, is_header, wanted=options.sheet, preferred=preferred_sheet
                )
                return load_lines(lines, "\t", f"{where}, sheet {sheet_name!r}")
            with _text_lines(path, options.encoding or "utf-8") as lines:
                return load_lines(lines, SEPARATORS, where)
    except (UnicodeError, csv.Error):
        raise InputError(
            f"{where} is not {options.encoding or 'UTF-8'} text. Name its encoding in `encoding=`, "
            "such as cp1252 or utf-16. Another format needs its ending: .xlsx, .parquet or .gz."
        ) from None


def _format_of(path: Path) -> Literal["parquet", "workbook", "text"]:
    if path.suffix.lower() in parquet.SUFFIXES or path.is_dir():
        return "parquet"
    if path.suffix.lower() in workbooks.SUFFIXES:
        return "workbook"
    return "text"


@contextmanager
def _text_lines(path: PathLike, encoding: str) -> Iterator[Iterator[str]]:
    """Yield the lines of a text file, without a byte order mark. No line is the empty string."""
    _check_encoding(encoding)
    with _open_text(path, encoding) as stream:
        first_line = stream.readline().removeprefix(_BYTE_ORDER_MARK)
        yield itertools.chain([first_line if first_line else "\n"], stream)


def _check_encoding(encoding: str) -> None:
    try:
        # Unlike a look-up of the codec, this also refuses those that are not for text.
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"`encoding=` must name an encoding, such as cp1252 or utf-16; got {encoding!r}."
        ) from None


def _open_text(path: PathLike, encoding: str) -> TextIO:
    if str(path) == STANDARD_INPUT:
        return open(sys.stdin.fileno(), encoding=encoding, closefd=False)
    if Path(path).suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding)
    return Path(path).open(encoding=encoding)
