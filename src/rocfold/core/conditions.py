"""Conditions: what is known of an event when it is decided, such as the weather or the site."""

import datetime
import itertools
import re
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.labels import Label, is_number, match_key
from rocfold.runtime.caching import cached_property

# Among the systems' outputs by name, each event's condition has this key, which no column has.
CONDITION_KEY = "\0condition"


@dataclass(frozen=True)
class ConditionColumn:
    """A column of conditions. Numbers are cut into bands at the `edges`, if it has any."""

    name: str
    edges: tuple[float, ...] = ()

    @property
    def bands(self) -> tuple[str, ...]:
        """The name of each band, from low to high. An edge belongs to the band above it."""
        edges = self._written_edges
        between = [f"{low} to <{high}" for low, high in itertools.pairwise(edges)]
        return f"<{edges[0]}", *between, f"≥{edges[-1]}"

    @property
    def _written_edges(self) -> list[str]:
        return [repr(edge).removesuffix(".0") for edge in self.edges]

    def __str__(self) -> str:
        """Return the column as `by=` names it."""
        return f"{self.name}={','.join(self._written_edges)}" if self.edges else self.name


@dataclass(frozen=True)
class ConditionTable:
    """The conditions that occur. Each of the `rows` has a value for each of the `columns`."""

    columns: tuple[ConditionColumn, ...]
    rows: tuple[tuple[Label, ...], ...]

    def __len__(self) -> int:
        return len(self.rows)

    def named(self, code: int) -> dict[str, Label]:
        """Return one condition as its value in each column."""
        return {column.name: value for column, value in zip(self.columns, self.rows[code])}


@dataclass(frozen=True, eq=False)
class Conditions:
    """Each event's condition, as an index into the `table`. Some conditions may have no events."""

    table: ConditionTable
    codes: Ints

    def take(self, rows: Ints | Mask) -> "Conditions":
        """Return the conditions of these events."""
        return Conditions(self.table, self.codes[rows])

    @cached_property
    def sizes(self) -> Ints:
        """The number of events in each condition."""
        return np.bincount(self.codes, minlength=len(self.table))

    @cached_property
    def rows(self) -> list[Ints]:
        """The rows of each condition."""
        order = np.argsort(self.codes, kind="stable")
        return list(np.split(order, np.cumsum(self.sizes)[:-1]))


def condition_key(value: object) -> str:
    """Return the text by which the values of a condition are compared.

    Files and frames spell one value in several ways. So true is 1, a fraction has the six digits
    that a 32-bit float keeps, and an instant has one form. `conditional.standalone` repeats this.
    """
    text = match_key(value)
    if is_number(text) and "." in text:
        return match_key(f"{float(text):.6g}")
    return instant_in(text) or {"false": "0", "true": "1"}.get(text, text)


def instant_in(text: str) -> str | None:
    """Return a date, or a date and time in UTC, in its shortest form; None for other text."""
    if not re.match(r"\d{4}-\d\d-\d\d", text):
        return None
    try:
        instant = datetime.datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    instant = instant.replace(tzinfo=None) - (instant.utcoffset() or datetime.timedelta())
    return str(instant).removesuffix(" 00:00:00")


def in_words(condition: dict[str, Label]) -> str:
    """Return a condition as a sentence names it."""
    return ", ".join(f"{column} {value}" for column, value in condition.items())
