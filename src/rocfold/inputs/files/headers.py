"""Finding the header among the first lines of a text file, and with it the separator."""

import csv
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass

from rocfold.inputs.files.loaded import HeaderTest
from rocfold.storage.spreadsheet_text import without_guard

SEPARATORS = ",;\t|"
# A row that has only these characters is blank.
BLANK_CHARACTERS = SEPARATORS + " \n"
# The header is looked for in this many lines, which are called the `top` of the file.
MOST_TITLE_ROWS = 50
_MOST_HEADER_LINES = 4


@dataclass(frozen=True)
class Header:
    """The names of a file's columns, and the place where they were found."""

    names: list[str]
    separator: str
    # The header's row, counted from 1 as a spreadsheet does.
    row: int
    # The number of lines of text up to the header's end, after which the body starts.
    lines: int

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
    readings = [
        _read_row(top, line, separator)
        for line in range(len(top))
        if top[line].strip(BLANK_CHARACTERS)
        for separator in separators
    ]
    if not readings:
        return None
    accepted = [header for header in readings if is_header(header.names)]
    candidates = accepted if accepted else readings
    first = next((header for header in candidates if header.is_wide), candidates[0])
    of_that_row = [header for header in candidates if header.row == first.row]
    return max(of_that_row, key=lambda header: len(header.names))


def _read_row(top: list[str], line: int, separator: str) -> Header:
    """Return the row that starts at this line, read as a header with this separator."""
    # A heading may be wrapped inside its quotes, but a stray quote must not swallow the table.
    nearby = top[line : line + _MOST_HEADER_LINES]
    quotes_so_far = itertools.accumulate(text.count('"') for text in nearby)
    length = next((lines for lines, quotes in enumerate(quotes_so_far, 1) if quotes % 2 == 0), 1)
    reader = csv.reader(nearby[:length], delimiter=separator, skipinitialspace=True)
    names = [without_guard(re.sub(r"\s*\n\s*", " ", name.strip())) for name in next(reader)]
    return Header(names, separator, row=line + 1, lines=line + reader.line_num)
