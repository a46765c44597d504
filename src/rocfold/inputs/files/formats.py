"""Opening one file. The ending of its name says which format it has."""

import gzip
import io
import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.inputs.files import arrays, arrow, parquet, records, workbooks
from rocfold.inputs.files.delimited import load_delimited
from rocfold.inputs.files.file_options import STANDARD_INPUT, FileOptions, format_of, stem_of
from rocfold.inputs.files.headers import SEPARATORS, Header, HeaderFinder, find_header
from rocfold.inputs.files.loaded import HeaderTest, Loaded, reporting_read_errors
from rocfold.inputs.files.missing_headers import header_of_names
from rocfold.inputs.files.unread_formats import (
    TEXT_SUFFIXES,
    refuse_address,
    unread_format_error,
)
from rocfold.inputs.files.weka import with_weka_distribution

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_BYTE_ORDER_MARK = "\ufeff"
# The readers of the formats that give their own names and types to their columns.
_TYPED_READERS: dict[str, Callable[["DuckDBPyConnection", Path, str, str], Loaded]] = {
    "parquet": parquet.load_parquet,
    "arrays": arrays.load_arrays,
    "records": records.load_records,
    "arrow": arrow.load_arrow,
}


def where_of(path: PathLike) -> str:
    """Return the file as a message names it."""
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def load_file(
    database: "DuckDBPyConnection",
    path: PathLike,
    is_header: HeaderTest,
    options: FileOptions,
    *,
    preferred_sheet: str | None = None,
    finder: HeaderFinder = find_header,
) -> Loaded:
    """Load a file of any format, a folder of Parquet files, or standard input into the database.

    `finder` looks for the header with the help of `is_header`, unless the options name the
    columns. A workbook's `preferred_sheet` is read if it has one, and the options name no other.
    """
    refuse_address(path)
    file = Path(path)
    stem = stem_of(path)
    where = where_of(path)
    names = options.names_for(path)

    def load_lines(lines: Iterator[str], separators: str, where: str) -> Loaded:
        def header_in(top: list[str]) -> Header | None:
            _refuse_json(top, where)
            if names is None:
                return finder(top, is_header, separators)
            return header_of_names(names, top, separators, where)

        return with_weka_distribution(
            database, load_delimited(database, lines, header_in, where, stem)
        )

    file_format = format_of(path)
    with reporting_read_errors(where):
        if file_format in _TYPED_READERS:
            return _with_names(_TYPED_READERS[file_format](database, file, where, stem), names)
        if file_format == "workbook":
            sheet_name, lines = workbooks.sheet_lines(
                file, is_header, wanted=options.sheet, preferred=preferred_sheet
            )
            sheet = load_lines(lines, "\t", f"{where}, sheet {sheet_name!r}")
            if preferred_sheet is None:
                # A cost file is checked for every class, so no row of it can go missing unseen.
                workbooks.warn_of_empty_rows(sheet)
            return sheet
        try:
            if file.suffix.lower() in TEXT_SUFFIXES:
                raise UnicodeError
            with _text_lines(path, options.encoding or "utf-8") as lines:
                return load_lines(lines, SEPARATORS, where)
        except UnicodeError:
            raise unread_format_error(file) or _not_text_error(where, options.encoding) from None


def _with_names(file: Loaded, names: tuple[str, ...] | None) -> Loaded:
    if names is None:
        return file
    if len(names) != len(file.fields):
        raise InputError(
            f"`columns=` has {len(names)} names, but {file.where} has {len(file.fields)} columns. "
            "Name every column, as FILE=A,B,C if the names are for one of several files."
        )
    return file.named(names)


def _refuse_json(top: list[str], where: str) -> None:
    if "".join("".join(top[:3]).split()).startswith(('{"', '[{"')):
        raise InputError(f"{where} holds JSON. Save it as a file whose name ends in .jsonl.")


def _not_text_error(where: str, encoding: str | None) -> InputError:
    return InputError(
        f"{where} is not {encoding or 'UTF-8'} text. Name its encoding in `encoding=`, such as "
        "cp1252 or utf-16. Another format needs its ending, such as .xlsx, .parquet, .npy or .gz."
    )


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
