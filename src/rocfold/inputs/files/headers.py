"""Finding the header among the first lines of a text file, and with it the separator."""

import csv
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from rocfold.inputs.files.loaded import HeaderTest
from rocfold.storage.spreadsheet_text import without_guard

# As a separator, this stands for any run of spaces and tabs.
SPACES = " "
SEPARATORS = ",;\t|" + SPACES
# A row that has only these characters is blank.
BLANK_CHARACTERS = SEPARATORS + "\n"
# The header is looked for in this many lines, which are called the `top` of the file.
MOST_TITLE_ROWS = 50
_MOST_HEADER_LINES = 4
_ROWS_THAT_SHOW_SPACES = 5
# Quoted text, a decimal comma, and the space in 12.5 %.
_NO_SEPARATORS = r'"[^"]*"|(?<=\d),(?=\d+(\s|$))| %'
_SPACED_CELL = re.compile(r'(?:"[^"]*")+|\S+')


@dataclass(frozen=True)
class Header:
    """The names of a file's columns, and the place where they were found."""

    names: list[str]
    separator: str
    # The header's row, counted from 1 as a spreadsheet does.
    row: int
    # The number of lines of text up to the header's end, after which the body starts.
    lines: int
    # Whether it was made up, for a list of values that has none.
    is_bare: bool = False

    @property
    def is_wide(self) -> bool:
        """Whether it names any column after the first, as a title would not."""
        return any(self.names[1:])


# A function that takes and returns what `find_header` does.
HeaderFinder = Callable[[list[str], HeaderTest, str], Header | None]


def find_header(
    top: list[str], is_header: HeaderTest, separators: str = SEPARATORS
) -> Header | None:
    """Return the first row that `is_header` accepts, or None if all the lines are blank.

    If it accepts none, the likeliest row is returned, so that a message can list its names. Rows
    of several columns are preferred, and the separator is the one that gives the most columns.
    """
    readings = readings_of(top, separators)
    if not readings:
        return None
    accepted = [header for header in readings if is_header(header.names)]
    candidates = accepted if accepted else readings
    # Any title has spaces, so they separate only where nothing else does.
    marked = [header for header in candidates if header.is_wide and header.separator != SPACES]
    candidates = marked or [header for header in candidates if header.is_wide] or candidates
    of_that_row = [header for header in candidates if header.row == candidates[0].row]
    return max(of_that_row, key=lambda header: len(header.names))


def readings_of(top: list[str], separators: str) -> list[Header]:
    """Return each row that is not blank, read in turn with each separator that it may have."""
    lines = [line for line in range(len(top)) if top[line].strip(BLANK_CHARACTERS)]
    marks = [separator for separator in separators if separator != SPACES]
    readings = [_read_row(top, line, separator) for line in lines for separator in marks]
    if SPACES in separators and lines:
        readings += _spaced_readings(top, lines, marks)
    return sorted((row for row in readings if row.names), key=lambda row: row.row)


def rows_below(header: Header, top: list[str], most: int = MOST_TITLE_ROWS) -> list[list[str]]:
    """Return the cells of the first rows below the header, and of no more than `most`."""
    lines = [line for line in range(header.lines, len(top)) if top[line].strip(BLANK_CHARACTERS)]
    return [_read_row(top, line, header.separator).names for line in lines[:most]]


def split_at_spaces(line: str) -> list[str]:
    """Return the cells between a line's spaces or tabs. One in quotes may hold spaces."""
    if '"' not in line:
        return line.split()
    return _SPACED_CELL.findall(line)


def _spaced_readings(top: list[str], lines: list[int], marks: list[str]) -> list[Header]:
    """Return the rows as separated by spaces, if the last ones show that to be the separator.

    Only rows as wide as the last one are returned, since any title has spaces too.
    """
    last_lines = [top[line] for line in lines[1:][-_ROWS_THAT_SHOW_SPACES:]]
    unmarked = [re.sub(_NO_SEPARATORS, "", line) for line in last_lines]
    # Tabs may be mixed with the spaces.
    has_mark = any(mark in line for line in unmarked for mark in marks if mark != "\t")
    widths = {len(split_at_spaces(line)) for line in last_lines}
    if has_mark or not any(" " in line.strip() for line in unmarked) or min(widths) < 2:
        return []
    rows = [_with_row_names(_read_row(top, line, SPACES), max(widths), top) for line in lines]
    return [row for row in rows if len(row.names) in widths]


def _with_row_names(row: Header, width: int, top: list[str]) -> Header:
    """Return the row, widened if it is R's header, which has no name above the row names."""
    are_quoted = all(line.startswith('"') for line in top[row.row - 1 : row.row + 1])
    is_from_r = are_quoted and len(row.names) == width - 1
    return replace(row, names=["", *row.names]) if is_from_r else row


def _read_row(top: list[str], line: int, separator: str) -> Header:
    """Return the row that starts at this line, read as a header with this separator."""
    if separator == SPACES:
        # NumPy and many scripts write the header as a comment.
        cells = split_at_spaces(top[line].removeprefix("#"))
        names = [without_guard(cell.strip('"')) for cell in cells]
        return Header(names, SPACES, row=line + 1, lines=line + 1)
    # A heading may be wrapped inside its quotes, but a stray quote must not swallow the table.
    nearby = top[line : line + _MOST_HEADER_LINES]
    quotes_so_far = itertools.accumulate(text.count('"') for text in nearby)
    length = next((lines for lines, quotes in enumerate(quotes_so_far, 1) if quotes % 2 == 0), 1)
    reader = csv.reader(nearby[:length], delimiter=separator, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:
        # A cell beyond this reader's limit is no heading. The body has a reader of its own.
        cells = []
    names = [without_guard(re.sub(r"\s*\n\s*", " ", name.strip())) for name in cells]
    return Header(names, separator, row=line + 1, lines=line + reader.line_num)
