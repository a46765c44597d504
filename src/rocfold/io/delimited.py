"""Loading delimited text as people save it. Every cell stays text until a column is used."""

import bisect
import csv
import itertools
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.io.atomic import PathLike

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SEPARATORS = ",;\t|"
_BLANK = SEPARATORS + " \n"
_MOST_TITLE_ROWS = 50


@dataclass(frozen=True)
class Layout:
    """Where a file's cells were. They are now in the table `cells`, as columns c0, c1, …"""

    names: list[str]
    separator: str
    header_row: int
    # For each blank row, the number of events above it.
    blanks: list[int]

    def row_name(self, event: int) -> str:
        """The row as a spreadsheet numbers it."""
        return f"row {self.header_row + event + 1 + bisect.bisect_right(self.blanks, event)}"


def load_delimited(
    database: "DuckDBPyConnection", path: PathLike, is_header: Callable[[list[str]], bool]
) -> Layout:
    """The header is the first row that `is_header` accepts; rows above it are titles."""
    with tempfile.TemporaryDirectory(prefix="rocfold-") as folder:
        body = Path(folder, "body.csv")
        try:
            with (
                Path(path).open(encoding="utf-8-sig") as lines,
                body.open("w", encoding="utf-8", newline="") as copy,
            ):
                top = list(itertools.islice(lines, _MOST_TITLE_ROWS))
                layout = _find_header(top, is_header, path)
                rest = itertools.chain(top[layout.header_row :], lines)
                copy.writelines(_noting_blanks(rest, layout.blanks))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except (UnicodeError, csv.Error):
            raise InputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
        _load_body(database, body, layout, path)
    return layout


def _find_header(top: list[str], is_header: Callable[[list[str]], bool], path: PathLike) -> Layout:
    if any("\0" in line for line in top):
        raise UnicodeError
    readings = [
        Layout(
            [
                name.strip()
                for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ],
            separator,
            number,
            [],
        )
        for number, line in enumerate(top, 1)
        if line.strip(_BLANK)
        for separator in SEPARATORS
    ]
    if not readings:
        raise InputError(f"{path} is empty.")
    headers = [reading for reading in readings if is_header(reading.names)]
    # Failing that, the caller says what is missing from the likeliest header.
    first_full = next((each for each in readings if sum(map(bool, each.names)) > 1), readings[0])
    row = next(
        (each for each in headers if sum(map(bool, each.names)) > 1), (headers or [first_full])[0]
    )
    rivals = [each for each in headers or readings if each.header_row == row.header_row]
    return max(rivals, key=lambda each: len(each.names))


def _noting_blanks(lines: Iterable[str], blanks: list[int]) -> Iterator[str]:
    inside_quotes, events = False, 0
    for line in lines:
        if '"' in line:
            inside_quotes ^= line.count('"') % 2 == 1
        if line[0] in _BLANK + '"' and not inside_quotes and line.strip(_BLANK) in ("", '""'):
            blanks.append(events)
            line = "\n"
        elif not inside_quotes:
            events += 1
        yield line


def _load_body(database: "DuckDBPyConnection", body: Path, layout: Layout, path: PathLike) -> None:
    import duckdb

    names = [f"c{index}" for index in range(len(layout.names))]
    columns = ", ".join(f"'{name}': 'VARCHAR'" for name in names)
    try:
        # The dialect is given in full: when DuckDB guesses it, one ragged row can make it skip
        # rows or cells without a word.
        database.execute(
            f"""CREATE TABLE cells AS SELECT * FROM read_csv(
                    $file, columns = {{{columns}}}, delim = $separator, quote = '"', escape = '"',
                    header = false, auto_detect = false, strict_mode = true, new_line = '\\n')
                WHERE coalesce({", ".join(names)}) IS NOT NULL""",
            {"file": str(body), "separator": layout.separator},
        )
    except duckdb.Error as error:
        raise InputError(_explain(str(error), layout, path)) from None


def _explain(message: str, layout: Layout, path: PathLike) -> str:
    line = re.search(r"on Line: (\d+)", message)
    where = f"{path}, row {int(line[1]) + layout.header_row}" if line else str(path)
    if "Expected Number of Columns" in message:
        return (
            f"{where}: the row does not have the {len(layout.names)} cells that the header has. "
            f"Remove notes from the table, and quote any cell that holds {layout.separator!r}."
        )
    if "quote" in message:
        return f'{where}: a quotation mark is not closed. Write one inside a cell as "".'
    return f"{where} cannot be read as a table: {message.splitlines()[0]}"
