"""Opening one file. The ending of its name says which format it has."""

import csv
import gzip
import io
import itertools
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.inputs.files import parquet, workbooks
from rocfold.inputs.files.delimited import SEPARATORS, Header, find_header, load_delimited
from rocfold.inputs.files.loaded import HeaderTest, Loaded

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

STANDARD_INPUT = "-"
HeaderFinder = Callable[[list[str], HeaderTest, str], Header | None]


@dataclass(frozen=True)
class FileOptions:
    """How the files of one call are read. `on` names the columns that join several."""

    encoding: str | None = None
    sheet: str | None = None
    on: tuple[str, ...] = ()

    def refuse_idle(self, tables: Sequence[PathLike], others: Sequence[PathLike] = ()) -> None:
        kinds = [_kind(Path(path)) for path in (*tables, *others)]
        if self.encoding is not None and "text" not in kinds:
            raise InputError("`encoding=` applies to text files, and none is read here.")
        if self.sheet is not None and "workbook" not in kinds[: len(tables)]:
            raise InputError("`sheet=` applies to a workbook of scores, and none is read here.")
        if self.on and len(tables) < 2:
            raise InputError("`on=` joins several files. Name them all, or leave it out.")
        if [str(path) for path in (*tables, *others)].count(STANDARD_INPUT) > 1:
            raise InputError("Standard input can be read only once. Name a file for the other.")


def stem_of(path: PathLike) -> str:
    path = Path(path)
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


def load_file(
    database: "DuckDBPyConnection",
    given: PathLike,
    is_header: HeaderTest,
    options: FileOptions,
    preferred_sheet: str | None = None,
    finder: HeaderFinder = find_header,
) -> Loaded:
    path, stem = Path(given), stem_of(given)
    where = "standard input" if str(given) == STANDARD_INPUT else str(given)

    def load(lines: Iterator[str], separators: str, place: str) -> Loaded:
        return load_delimited(
            database, lines, lambda top: finder(top, is_header, separators), place, stem
        )

    try:
        with reading(where):
            if _kind(path) == "parquet":
                return parquet.load_parquet(database, path, where, stem)
            if _kind(path) == "workbook":
                name, lines = workbooks.sheet_lines(path, is_header, options.sheet, preferred_sheet)
                return load(lines, "\t", f"{where}, sheet {name!r}")
            with _text_lines(given, options.encoding or "utf-8") as lines:
                return load(lines, SEPARATORS, where)
    except (UnicodeError, csv.Error):
        raise InputError(
            f"{where} is not {options.encoding or 'UTF-8'} text. Name its encoding in `encoding=`, "
            "such as cp1252 or utf-16. Another format needs its ending: .xlsx, .parquet or .gz."
        ) from None


@contextmanager
def reading(where: str) -> Iterator[None]:
    """A file may prove damaged whenever more of it is read."""
    import duckdb

    try:
        yield
    except (OSError, EOFError, zlib.error, duckdb.Error) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"Cannot read {where}: {cause.rstrip('.')}.") from None


def _kind(path: Path) -> str:
    if path.suffix.lower() in parquet.SUFFIXES or path.is_dir():
        return "parquet"
    return "workbook" if path.suffix.lower() in workbooks.SUFFIXES else "text"


@contextmanager
def _text_lines(given: PathLike, encoding: str) -> Iterator[Iterator[str]]:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"`encoding=` must name an encoding, such as cp1252 or utf-16; got {encoding!r}."
        ) from None
    if str(given) == STANDARD_INPUT:
        stream = open(sys.stdin.fileno(), encoding=encoding, closefd=False)  # noqa: SIM115
    elif Path(given).suffix.lower() == ".gz":
        stream = gzip.open(given, "rt", encoding=encoding)  # noqa: SIM115
    else:
        stream = Path(given).open(encoding=encoding)  # noqa: SIM115
    with stream:
        yield itertools.chain([stream.readline().removeprefix("\ufeff") or "\n"], stream)
