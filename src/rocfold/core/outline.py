"""A policy as a page shows it: its steps in words, with a table for a rule of many cells."""

from collections.abc import Sequence
from dataclasses import dataclass

# A longer table is cut short, since nobody reads it through.
MOST_ROWS = 200


@dataclass(frozen=True)
class RuleTable:
    """Rows of cells under a header. The first `key_columns` say which case a row is for."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    key_columns: int = 1


Outline = list[str | RuleTable]


def introduced(words: str, outline: Outline) -> Outline:
    """Return the outline with these words before its first step, which is always in words."""
    first, *rest = outline
    return [f"{words}{first}", *rest]


def remainder(count: int) -> Outline:
    """Return the words that follow a table of `count` rows, if it was cut short."""
    return [f"and {count - MOST_ROWS:,} more, in the saved policy"] if count > MOST_ROWS else []
