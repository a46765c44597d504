"""Pairing the rows of a long table's systems by event: on a key, or by their order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import match_key
from rocfold.inputs.column_types import INDEX
from rocfold.inputs.columns import Column
from rocfold.inputs.files.side_by_side import ROW
from rocfold.inputs.long.layout import Layout
from rocfold.inputs.name_hints import (
    A_GROUPING,
    ROW_NUMBERS,
    bookkeeping_reason,
    suggests_event,
    suggests_output,
    suggests_run,
)
from rocfold.inputs.tables import Table

# In `long=`, this says that every row is an event.
NOT_LONG = "none"
# A long table is narrow. In a wider one, only a column's name can show what it is for.
MOST_COLUMNS_SEARCHED = 20

# Most of the systems have most of the events, or the table is not plainly long.
_LEAST_FILLED_SHARE = 0.75
# A system with no more than this share of another's rows does not count towards that.
_STRAY_SHARE = 0.1
# Truths that change class less often down the rows could be in one order by chance, or by sorting.
_FEWEST_CHANGES_PER_CLASS = 2
_TOP_ROWS = 1000


@dataclass(frozen=True)
class Roles:
    """What the user has said about a table's columns."""

    truth: Column | None
    # The columns that must be the same in all of an event's rows: the truth, weights and groups.
    of_events: Sequence[str] = ()
    # The columns that were named as systems.
    outputs: Sequence[str] = ()
    group: str | None = None
    long: Sequence[str] = ()
    on: Sequence[str] = ()

    def free_names(self, table: Table) -> list[str]:
        """Return the columns that have a name of their own, and no stated use."""
        taken = {"", *self.of_events, *self.outputs}
        return [name for name in table.names if name not in taken]

    def says_not_long(self, table: Table) -> bool:
        """Return whether the user has said that every row is an event."""
        return list(map(match_key, self.long)) == [NOT_LONG] and table.find(NOT_LONG) is None


def stated_layout(table: Table, roles: Roles) -> Layout:
    """Return the layout that `long=` and `on=` give, or raise an error that says what is amiss."""
    systems = [table.require(name, "Name the right one in `long=`.") for name in roles.long]
    if not len(table[systems[0]].coded.codes):
        raise InputError(f"{table.where} has no events.")
    if not roles.on:
        layout = paired(table, systems, roles.truth)
        if layout is None:
            raise unpaired_error(table, systems)
        return layout
    is_by_row = list(map(match_key, roles.on)) == [ROW] and table.find(ROW) is None
    keys = [] if is_by_row else [table.require(name, "Check `on=`.") for name in roles.on]
    layout = Layout.of(table, systems, keys)
    if is_by_row and layout.filled_share < 1:
        raise InputError(
            f"{table.where}: the systems have different numbers of rows, so those cannot be paired "
            "by their order. Name the events' key column in `on=`."
        )
    repeated = layout.repeated_row()
    if repeated is not None:
        raise InputError(
            f"{table[keys[0]].at(repeated)}: an earlier row has the same event and system. Name "
            "more columns in `on=` or in `long=`."
        )
    return layout


def unpaired_error(table: Table, systems: Sequence[str]) -> InputError:
    """Return the error for a table that must be read as a long one, and has no plain key."""
    return InputError(
        f"{table.where}: nothing shows which rows of the systems in {listing(systems)} are of one "
        "event. With that column in `long=`, name the events' key column in `on=`, which is "
        "repeatable; if every system has the events in the same order, give `on=` row"
    )


def paired(table: Table, systems: Sequence[str], truth: Column | None) -> Layout | None:
    """Return the layout by the first key that pairs the systems' rows, if any does."""
    for keys in _likely_keys(table, systems, truth):
        layout = Layout.of(table, systems, keys)
        if layout.system_count == 1 and not keys:
            return layout
        if _pairs_rows(layout, truth) and (keys or _truths_show_order(layout, truth)):
            return layout
    return None


def _likely_keys(table: Table, systems: Sequence[str], truth: Column | None) -> Iterator[list[str]]:
    """Yield the sets of columns that may tell the events apart, and last none, for the order."""
    names = [name for name in table.names if name not in systems and not suggests_output(name)]
    if len(names) > MOST_COLUMNS_SEARCHED:
        names = [name for name in names if is_like_a_key(name)]
    names = [name for name in names if is_discrete(table, name) and table[name] is not truth]
    repeating = [name for name in names if table[name].has_repeats()]
    keys = [name for name in repeating if is_like_a_key(name)]
    texts = [name for name in repeating if name not in keys and has_text(table[name])]
    yield from ([name] for name in (*keys, *texts) if is_filled(table[name]))
    together = keys + [name for name in repeating if suggests_run(name) and name not in keys]
    if keys and len(together) > 1 and all(is_filled(table[name]) for name in together):
        yield together
    # Ids that do not pair the rows show that the order does not. Row numbers show nothing.
    ids = [name for name in names if suggests_event(name)]
    are_row_numbers = all(
        bookkeeping_reason(name) == ROW_NUMBERS and name not in repeating for name in ids
    )
    if are_row_numbers or all(len(table[name].coded.labels) == 1 for name in systems):
        yield []


def _pairs_rows(layout: Layout, truth: Column | None) -> bool:
    """Return whether each event has at most one row for each system, and one truth in them all."""
    sizes = np.bincount(layout.system_of_row)
    # A misspelt name must not hide the shape. It is reported as a system that lacks its rows.
    usual_sizes = sizes[sizes > _STRAY_SHARE * sizes.max()]
    if len(usual_sizes) < 2 or usual_sizes.mean() < _LEAST_FILLED_SHARE * layout.event_count:
        return False
    return layout.repeated_row() is None and (truth is None or layout.differing_row(truth) is None)


def _truths_show_order(layout: Layout, truth: Column | None) -> bool:
    """Return whether truths that agree row by row show the systems' events to be in one order."""
    if truth is None or layout.filled_share < 1:
        return False
    changes = np.count_nonzero(np.diff(truth.coded.codes[layout.first_rows()]))
    return bool(changes >= _FEWEST_CHANGES_PER_CLASS * len(truth.coded.labels))


def is_like_a_key(name: str) -> bool:
    """Return whether a column is named like an event's id, or a subject's."""
    return suggests_event(name) or bookkeeping_reason(name) == A_GROUPING


def is_discrete(table: Table, name: str) -> bool:
    """Return whether a column holds text or whole numbers, going by its first rows."""
    try:
        column = table[name]
        if column.why_no_system not in (None, INDEX):
            return False
        top = column.parse().values[:_TOP_ROWS]
        if not len(top) or (top > np.floor(top)).any() or np.isinf(top).any():
            return False
        # This fails for cells that can be no labels.
        column.distinct_count()
    except InputError:
        # A column that nobody has asked for must not stop the run.
        return False
    return True


def is_filled(column: Column) -> bool:
    """Return whether every row has a label."""
    try:
        return bool((column.coded.codes >= 0).all())
    except InputError:
        return False


def has_text(column: Column) -> bool:
    """Return whether any cell is neither a number nor missing."""
    return column.parse().text_count > 0
