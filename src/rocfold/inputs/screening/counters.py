"""Columns that count or date the rows. In a table that is sorted by class, they score perfectly."""

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.inputs.column_types import TIMES
from rocfold.inputs.name_hints import (
    A_GROUPING,
    AN_ID,
    suggests_event,
    suggests_output,
    suggests_run,
    suggests_time,
)
from rocfold.inputs.parsing import Numbers

_A_COUNTER = "a counter"

# A pattern in fewer rows than this may be chance.
_FEWEST_ROWS = 8
# So many rows from the top show a pattern, and spare a pass over a long column.
_TOP_ROWS = 5000
# A counter may skip or start again, but takes its one step in this share of the rows.
_LEAST_REGULAR_SHARE = 0.75
# Ratings have fewer distinct values than this, and ids at least as many.
_FEWEST_IDS = 12
# The years 2000 to 2065, in seconds since 1970.
_UNIX_SECONDS = (9.4e8, 3e9)
# Seconds, milliseconds, microseconds and nanoseconds.
_TICKS_PER_SECOND = (1, 1e3, 1e6, 1e9)


def counts_from_the_top(column: Numbers) -> bool:
    """Return whether the column is 0, 1, 2, … or 1, 2, 3, …, however few its rows."""
    values = column.values
    return column.written_as_integers and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def counter_reason(name: str, values: Floats) -> str | None:
    """Return what a column of numbers counts or dates, or None if it may be a score."""
    top = values[:_TOP_ROWS]
    top = top[np.isfinite(top)]
    if not len(top):
        return None
    if suggests_time(name):
        return TIMES
    if suggests_output(name):
        return None
    if _are_unix_times(top):
        return TIMES
    if len(top) >= _FEWEST_ROWS and top[0] > 1 and top[0] == np.nanmin(values) == np.nanmax(values):
        # A classifier that always says the same gives a probability, not a setting such as 500.
        return "never varies"
    if (top != np.floor(top)).any():
        return None
    if suggests_run(name):
        return A_GROUPING
    if len(top) >= _FEWEST_ROWS and (_takes_one_step(top) or _counts_blocks(top)):
        return _A_COUNTER
    if suggests_event(name) and len(np.unique(top)) >= min(_FEWEST_IDS, len(top)):
        return AN_ID
    return None


def is_shuffled_count(name: str, values: Floats) -> bool:
    """Return whether a column is consecutive whole numbers in any order: row numbers, or ranks."""
    top = values[:_TOP_ROWS]
    if len(values) < _FEWEST_IDS or suggests_output(name) or not (top == np.floor(top)).all():
        return False
    is_narrow = np.isfinite(values).all() and np.ptp(values) == len(values) - 1
    return bool(is_narrow and len(np.unique(values)) == len(values))


def follows_the_rows(name: str, values: Floats) -> bool:
    """Return whether a column only ever rises, or only falls, and is not named like a score.

    Either it is a time or an id, or the table is sorted by it.
    """
    if len(values) < _FEWEST_IDS or suggests_output(name):
        return False
    return _is_strictly_monotone(values[:_TOP_ROWS]) and _is_strictly_monotone(values)


def _is_strictly_monotone(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def _are_unix_times(values: Floats) -> bool:
    earliest, latest = _UNIX_SECONDS
    return any(
        earliest * ticks <= values.min() and values.max() <= latest * ticks
        for ticks in _TICKS_PER_SECOND
    )


def _takes_one_step(values: Floats) -> bool:
    """Return whether most rows differ from the row above by one and the same amount."""
    steps, counts = np.unique(np.diff(values), return_counts=True)
    commonest = counts.argmax()
    is_regular = counts[commonest] >= _LEAST_REGULAR_SHARE * counts.sum()
    return bool(is_regular and steps[commonest] != 0)


def _counts_blocks(values: Floats) -> bool:
    """Return whether the values go as 1, 1, 2, 2, 3, 3 do, in many blocks of one length."""
    starts = np.flatnonzero(np.diff(values)) + 1
    return (
        len(starts) >= _FEWEST_IDS
        and np.ptp(np.diff(starts)) == 0
        and _takes_one_step(values[starts])
    )
