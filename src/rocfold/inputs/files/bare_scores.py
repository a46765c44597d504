"""Telling a bare list of scores, perhaps under a title, from a table with a header."""

import itertools
import re
from dataclasses import replace

from rocfold.core.errors import InputError, listing, warn
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.columns import looks_missing
from rocfold.inputs.files.headers import Header, find_header
from rocfold.inputs.files.loaded import HeaderTest
from rocfold.inputs.name_hints import suggests_output, suggests_truth

_STARTS_AS_A_SCORE = re.compile(r"[<>≤≥~=]*\s*[+−-]?([.,]?\d|inf(inity)?\b)", re.IGNORECASE)
_TWO_WHOLE_NUMBERS = re.compile(r"(\d{1,9}),-?\d+")
_DECIMAL_COMMA = re.compile(r"[+−-]?\d*(,\d+)?([eE][+-]?\d+)?")


def find_optional_header(top: list[str], is_header: HeaderTest, separators: str) -> Header | None:
    """Return the file's header as `find_header` does, or make one up for a bare list of scores.

    Text above the first score is a header if it names several columns, and otherwise a title.
    """
    header = find_header(top, is_header, separators)
    if header is None or _names_columns(header, top):
        return header
    return _below_titles(top)


def is_bare_list(header: Header, top: list[str]) -> bool:
    """Return whether a file is one column of values, and its likeliest header no name for it."""
    if not header.is_wide:
        return True
    return all(map(_DECIMAL_COMMA.fullmatch, _without_blanks(top)))


def header_of_bare_list(top: list[str], name: str) -> Header:
    """Return a header with this name for a list of scores, or of labels that start at once."""
    lines = _without_blanks(top)
    if all(map(_is_title, lines)):
        # A list of words has a heading if its first one never comes again, and is named like one.
        is_heading = lines[0] not in lines[1:] and (
            suggests_truth(lines[0]) or suggests_output(lines[0])
        )
        start = [line.strip() for line in top].index(lines[0]) + is_heading
        return Header([name], separator="\t", row=start, lines=start, is_bare=True)
    return replace(_below_titles(top), names=[name], is_bare=True)


def _below_titles(top: list[str]) -> Header:
    """Return a header for a list of scores. Any text above the first is taken for a title."""
    title_lines = len(list(itertools.takewhile(_is_title, top)))
    _refuse_numbered_rows(_without_blanks(top[title_lines:]))
    titles = _without_blanks(top[:title_lines])
    if titles:
        warn(f"above a file's first score, {listing(titles, most=3)} was taken for a title.")
    # With a tab as the separator, a decimal comma does not split its score.
    return Header([UNNAMED_SYSTEM], separator="\t", row=title_lines, lines=title_lines)


def _without_blanks(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines if line.strip()]


def _is_title(line: str) -> bool:
    """Return whether the line is blank, or is neither a score nor a missing one."""
    text = line.strip().strip('"')
    return not text or not (looks_missing(text) or _STARTS_AS_A_SCORE.match(text))


def _names_columns(header: Header, top: list[str]) -> bool:
    """Return whether the supposed header really names several columns of the lines below it."""
    body = _without_blanks(top[header.lines :])
    heading = top[header.row - 1]
    if len(header.names) < 2 or not any(header.separator in line for line in body):
        return False
    commas_may_be_decimal = header.separator == "," and all(map(_DECIMAL_COMMA.fullmatch, body))
    if not commas_may_be_decimal:
        return not header.names[0] or _is_title(heading)
    if _is_title(heading):
        raise InputError(
            f"Under the heading {heading.strip()!r}, {body[0]!r} could be one score or two. "
            "Remove the heading if it is a title, or separate the columns with semicolons."
        )
    return False


def _refuse_numbered_rows(body: list[str]) -> None:
    """Raise an error for lines such as 1,7 and 2,4 and 3,9, whose first parts count the rows."""
    first_parts = [int(match[1]) for match in map(_TWO_WHOLE_NUMBERS.fullmatch, body) if match]
    counting_from_zero = list(range(len(body)))
    counting_from_one = list(range(1, len(body) + 1))
    if len(body) > 2 and first_parts in (counting_from_zero, counting_from_one):
        raise InputError(
            f"The lines {listing(body[:3])} could be scores, or row numbers and scores. Give the "
            "file a header, with semicolons between its columns."
        )
