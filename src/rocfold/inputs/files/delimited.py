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
from rocfold.inputs.files.loaded import MAX_COLUMNS, Field, HeaderTest, Loaded, new_name
from rocfold.storage.atomic import scratch
from rocfold.storage.spreadsheet_text import without_guard

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 50
_BLANK = SEPARATORS + " \n"


@dataclass(frozen=True)
class Header:
    """`row` counts rows as a spreadsheet does, and `lines` the lines of text up to its end."""

    names: list[str]
    separator: str
    row: int
    lines: int

    @property
    def is_wide(self) -> bool:
        return any(self.names[1:])


def load_delimited(
    database: "DuckDBPyConnection",
    lines: Iterator[str],
    header_in: Callable[[list[str]], Header | None],
    where: str,
    stem: str,
) -> Loaded:
    """`header_in` finds the header among the first lines; the rows above it are titles."""
    top, blanks = list(itertools.islice(lines, MOST_TITLE_ROWS)), list[int]()
    if any("\0" in line for line in top):
        raise UnicodeError
    if (header := header_in(top)) is None:
        raise InputError(f"{where} is empty.")
    if len(header.names) > MAX_COLUMNS:
        raise InputError(
            f"{where} has {len(header.names):,} columns; the limit is {MAX_COLUMNS:,}."
        )
    with scratch(Path(tempfile.gettempdir())) as body:
        body.touch(0o600, exist_ok=False)
        with body.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(_noting_blanks(itertools.chain(top[header.lines :], lines), blanks))
        relation = _load_body(database, body, header, where)

    def row_name(event: int) -> str:
        return f"row {header.row + event + 1 + bisect.bisect_right(blanks, event)}"

    semicolons = header.separator == ";"
    fields = [
        Field(name, f"{where}, column {name!r}", row_name, stem, semicolons=semicolons)
        for name in header.names
    ]
    return Loaded(where, relation, fields, tuple(blanks))


def find_header(
    top: list[str], is_header: HeaderTest, separators: str = SEPARATORS
) -> Header | None:
    """The first row that `is_header` accepts. Failing that, the likeliest, for a message."""
    readings = [
        _row_at(top, line, separator)
        for line in range(len(top))
        if top[line].strip(_BLANK)
        for separator in separators
    ]
    if not readings:
        return None
    candidates = [reading for reading in readings if is_header(reading.names)] or readings
    row = next((each for each in candidates if each.is_wide), candidates[0]).row
    return max((each for each in candidates if each.row == row), key=lambda each: len(each.names))


def _row_at(top: list[str], line: int, separator: str) -> Header:
    # A heading may be wrapped inside its quotes, but a stray quote must not swallow the table.
    ends = itertools.accumulate(own.count('"') for own in top[line : line + 4])
    length = next((index for index, quotes in enumerate(ends, 1) if quotes % 2 == 0), 1)
    reader = csv.reader(top[line : line + length], delimiter=separator, skipinitialspace=True)
    names = [without_guard(re.sub(r"\s*\n\s*", " ", name.strip())) for name in next(reader)]
    return Header(names, separator, line + 1, line + reader.line_num)


def _noting_blanks(lines: Iterable[str], blanks: list[int]) -> Iterator[str]:
    inside_quotes, events = False, 0
    for line in lines:
        if '"' in line:
            inside_quotes ^= line.count('"') % 2 == 1
        if line[0] in _BLANK + '"' and not inside_quotes and _is_blank(line):
            blanks.append(events)
            line = "\n"
        elif not inside_quotes:
            events += 1
        yield line


def _is_blank(line: str) -> bool:
    return not line.replace('""', "").strip(_BLANK)


def _load_body(database: "DuckDBPyConnection", body: Path, header: Header, where: str) -> str:
    import duckdb

    relation, names = new_name(), [f"c{index}" for index in range(len(header.names))]
    columns = ", ".join(f"'{name}': 'VARCHAR'" for name in names)
    try:
        # The dialect is given in full: when DuckDB guesses it, one ragged row can make it skip
        # rows or cells without a word.
        database.execute(
            f"""CREATE TABLE {relation} AS SELECT * FROM read_csv(
                    $file, columns = {{{columns}}}, delim = $separator, quote = '"', escape = '"',
                    header = false, auto_detect = false, strict_mode = true, new_line = '\\n')
                WHERE coalesce({", ".join(names)}) IS NOT NULL""",
            {"file": str(body), "separator": header.separator},
        )
    except duckdb.Error as error:
        raise InputError(_explain(str(error), header, where)) from None
    return relation


def _explain(message: str, header: Header, where: str) -> str:
    line = re.search(r"on Line: (\d+)", message)
    where = f"{where}, row {int(line[1]) + header.row}" if line else where
    if "Expected Number of Columns" in message:
        return (
            f"{where}: the row does not have the {len(header.names)} cells that the header has. "
            f"Remove notes from the table, and quote any cell that holds {header.separator!r}."
        )
    if "quote" in message:
        return f'{where}: a quotation mark is not closed. Write one inside a cell as "".'
    return f"{where} cannot be read as a table: {message.splitlines()[0]}"
