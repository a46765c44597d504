"""The rules by which text is a number, a missing cell, or neither.

They are regular expressions and replacements that mean the same to Python and to DuckDB, so a cell
is read alike in a file and in memory. That is why they use neither flags nor classes such as \\d.
"""

import functools
import math
import re
import unicodedata
from collections.abc import Callable
from enum import IntEnum

from rocfold.core.labels import Label

# The usual ways to write a missing cell, as `match_key` gives them.
MISSING_SPELLINGS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".")
# One character of white space, which may be a no-break or a typeset space.
SPACE = "[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
# After these, and without its spaces, a number is as `float` and DuckDB's cast read it.
REPLACEMENTS = (("−", "-"), (",", "."), ("%", "e-2"))

_SIGN = "[+−-]?"
_EXPONENT_OR_PERCENT = f"(?:[eE]{_SIGN}[0-9]+|{SPACE}?%)?"
# Underscores may group thousands. Anywhere else, as in 3_12, they belong to a name.
_DIGITS = "(?:[0-9]+|[1-9][0-9]{0,2}(?:_[0-9]{3})+)"
_SPACES = re.compile(SPACE)
_WHOLE_NUMBER = re.compile(r"[+-]?0*([0-9]+)(?:\.0*)?")


class Spelling(IntEnum):
    """How a cell is written. All but the last two are numbers."""

    INTEGER = 0
    # As 1.500 and 1,500, whose mark may be for decimals or for thousands.
    DOUBTFUL_DOT = 1
    DOUBTFUL_COMMA = 2
    DECIMAL_DOT = 3
    DECIMAL_COMMA = 4
    # As 1e3, 5% and inf, or a float that was never text.
    OTHER_NUMBER = 5
    MISSING = 6
    TEXT = 7


_NO_NUMBER = frozenset({Spelling.MISSING, Spelling.TEXT})
# How a cell is written, and its number, which is NaN if it has none.
SpelledNumber = tuple[Spelling, float]


def spelling_patterns(missing_value: Label | None) -> dict[Spelling, str]:
    """Return each spelling's pattern for a whole cell. The first that matches decides.

    A cell that matches none is `TEXT`.
    """
    missing = [_loosely(spelling) for spelling in MISSING_SPELLINGS]
    # As C libraries print it: -nan, or -nan(ind).
    missing.append(rf"{_SIGN}{_loosely('nan')}(?:\([0-9A-Za-z_]*\))?")
    if missing_value is not None:
        forms = [unicodedata.normalize(form, str(missing_value)) for form in ("NFC", "NFD")]
        missing += map(_loosely, forms)
    infinity = f"{_loosely('inf')}|{_loosely('infinity')}"
    patterns = {
        Spelling.DOUBTFUL_DOT: rf"{_SIGN}[1-9][0-9]{{0,2}}\.[0-9]{{3}}",
        Spelling.DECIMAL_DOT: rf"{_SIGN}{_DIGITS}?\.[0-9]+{_EXPONENT_OR_PERCENT}",
        Spelling.INTEGER: f"{_SIGN}{_DIGITS}",
        Spelling.DOUBTFUL_COMMA: f"{_SIGN}[1-9][0-9]{{0,2}},[0-9]{{3}}",
        Spelling.DECIMAL_COMMA: f"{_SIGN}{_DIGITS}?,[0-9]+{_EXPONENT_OR_PERCENT}",
        Spelling.OTHER_NUMBER: rf"{_SIGN}(?:{_DIGITS}\.?{_EXPONENT_OR_PERCENT}|{infinity})",
        Spelling.MISSING: "|".join(missing),
    }
    return {spelling: f"{SPACE}*(?:{pattern}){SPACE}*" for spelling, pattern in patterns.items()}


def _loosely(text: str) -> str:
    """Return a pattern for the text in any letter case, with any spaces between its words."""
    words = ["".join(map(_in_either_case, word)) for word in text.split()]
    return f"{SPACE}+".join(words)


def _in_either_case(character: str) -> str:
    cases = sorted({character, character.lower(), character.upper()})
    return f"(?:{'|'.join(map(re.escape, cases))})"


@functools.lru_cache(typed=True)
def text_reader(missing_value: Label | None = None) -> Callable[[str], SpelledNumber]:
    """Return a function that reads one cell of text."""
    patterns = spelling_patterns(missing_value)
    # There is one group for each spelling, so the number of the group that matched names it.
    find_spelling = re.compile("|".join(f"({pattern})" for pattern in patterns.values())).fullmatch
    spellings = [Spelling.TEXT, *patterns]

    def read_text(text: str) -> SpelledNumber:
        match = find_spelling(text)
        spelling = spellings[0 if match is None else match.lastindex or 0]
        if spelling in _NO_NUMBER:
            return spelling, math.nan
        try:
            # Most numbers need no replacement.
            return spelling, float(text)
        except ValueError:
            return spelling, float(_plainly(text))

    return read_text


def loses_digits(number_text: str) -> bool:
    """Return whether the text is that of a whole number which no float equals."""
    whole = _WHOLE_NUMBER.fullmatch(_plainly(number_text).replace("_", ""))
    return whole is not None and f"{float(whole[1]):.0f}" != whole[1]


def _plainly(number_text: str) -> str:
    plain = _SPACES.sub("", number_text)
    for written, replacement in REPLACEMENTS:
        plain = plain.replace(written, replacement)
    return plain
