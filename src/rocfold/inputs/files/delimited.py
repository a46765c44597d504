"""Loading delimited text as people save it. Every cell stays text until a column is used."""

import bisect
import errno
import itertools
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.inputs.files.headers import (
    BLANK_CHARACTERS,
    MOST_TITLE_ROWS,
    SPACES,
    Header,
    split_at_spaces,
)
from rocfold.inputs.files.loaded import Field, Loaded, new_sql_name, refuse_too_wide
from rocfold.storage.atomic import scratch

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# A cheap test of a line's first character spares most lines the full test for a blank row.
_BLANK_ROW_STARTS = BLANK_CHARACTERS + '"'
_OWNER_ONLY = 0o600
MAX_ROW_BYTES = 2_000_000
_WRITE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def load_delimited(
    database: "DuckDBPyConnection",
    lines: Iterator[str],
    header_in: Callable[[list[str]], Header | None],
    where: str,
    stem: str,
) -> Loaded:
    """Load lines of delimited text into the database.

    `header_in` finds the header among the first lines; the rows above it are titles. The rows
    below it reach DuckDB through a temporary copy in UTF-8, whatever they were read from.
    """
    top = list(itertools.islice(lines, MOST_TITLE_ROWS))
    if any("\0" in line for line in top):
        # Binary data or UTF-16 can decode without an error, but is no text in this encoding.
        raise UnicodeError
    header = header_in(top)
    if header is None:
        raise InputError(f"{where} is empty.")
    refuse_too_wide(len(header.names), where)

    body_lines: Iterable[str] = itertools.chain(top[header.lines :], lines)
    if header.separator == SPACES:
        body_lines = (" ".join(split_at_spaces(line)) + "\n" for line in body_lines)
    blanks: list[int] = []
    with scratch(Path(tempfile.gettempdir())) as body_path:
        _write_copy(_noting_blanks(body_lines, blanks), body_path, where)
        relation = _load_body(database, body_path, header, where)

    def row_name(event: int) -> str:
        blanks_above = bisect.bisect_right(blanks, event)
        return f"row {header.row + event + 1 + blanks_above}"

    fields = [
        Field(
            name,
            where=f"{where}, column {name!r}",
            row_name=row_name,
            stem=stem,
            among_semicolons=header.separator == ";",
        )
        for name in header.names
    ]
    return Loaded(where, relation, fields, blanks=tuple(blanks), is_bare=header.is_bare)


def _write_copy(lines: Iterable[str], path: Path, where: str) -> None:
    """Write the lines to a new file. A failure to write is told apart from one to read them."""
    try:
        path.touch(_OWNER_ONLY, exist_ok=False)
        with path.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(lines)
    except OSError as error:
        if error.errno not in _WRITE_FAILURES:
            raise
        raise InputError(
            f"Cannot write a temporary copy of {where} in {path.parent}: {error.strerror}. Make "
            "room there, or name another folder in the environment variable TMPDIR."
        ) from None


def _noting_blanks(lines: Iterable[str], blanks: list[int]) -> Iterator[str]:
    """Yield the lines, with blank rows emptied. For each, add the events above it to `blanks`."""
    inside_quotes = False
    events = 0
    for line in lines:
        if '"' in line and line.count('"') % 2 == 1:
            inside_quotes = not inside_quotes
        if line[0] in _BLANK_ROW_STARTS and not inside_quotes and _is_blank(line):
            blanks.append(events)
            line = "\n"
        elif not inside_quotes:
            events += 1
        yield line


def _is_blank(line: str) -> bool:
    return not line.replace('""', "").strip(BLANK_CHARACTERS)


def _load_body(database: "DuckDBPyConnection", path: Path, header: Header, where: str) -> str:
    """Load a file of rows without a header into a new table of text, and return its name."""
    import duckdb

    relation = new_sql_name()
    names = [f"c{index}" for index in range(len(header.names))]
    columns = ", ".join(f"'{name}': 'VARCHAR'" for name in names)
    try:
        # The dialect is given in full: when DuckDB guesses it, one ragged row can make it skip
        # rows or cells without a word.
        database.execute(
            f"""CREATE TABLE {relation} AS SELECT * FROM read_csv(
                    $file, columns = {{{columns}}}, delim = $separator, quote = '"', escape = '"',
                    header = false, auto_detect = false, strict_mode = true, new_line = '\\n',
                    max_line_size = {MAX_ROW_BYTES}, hive_partitioning = false)
                WHERE coalesce({", ".join(names)}) IS NOT NULL""",
            {"file": str(path), "separator": header.separator},
        )
    except duckdb.Error as error:
        raise InputError(_explain(str(error), header, where)) from None
    return relation


def _explain(message: str, header: Header, where: str) -> str:
    """Return DuckDB's message in a user's words, with the row as the original file counts it."""
    line = re.search(r"on Line: (\d+)", message)
    if line:
        where = f"{where}, row {int(line[1]) + header.row}"
    if "Expected Number of Columns" in message:
        advice = f"Remove notes from the table, and quote any cell that holds {header.separator!r}."
        if header.separator == SPACES:
            advice += " Between spaces no cell can be empty, so such a table must be saved as CSV."
        return (
            f"{where}: the row does not have the {len(header.names)} cells that the header has. "
            f"{advice}"
        )
    if "line size" in message:
        return (
            f"{where}: a row is longer than the limit of {MAX_ROW_BYTES:,} bytes. Close any open "
            "quotation mark, or leave out the long cells."
        )
    if "quote" in message:
        return f'{where}: a quotation mark is not closed. Write one inside a cell as "".'
    return f"{where} cannot be read as a table: {message.splitlines()[0]}"
