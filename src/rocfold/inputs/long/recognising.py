"""Whether a table is long. It is read so where that is plain, and draws a warning where not."""

import shlex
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
    bookkeeping_reason,
    suggests_event,
    suggests_output,
    suggests_run,
    suggests_system,
)
from rocfold.inputs.score_tables import MAX_SYSTEMS
from rocfold.inputs.tables import Table

# In `long=`, this says that every row is an event.
NOT_LONG = "none"

# Most of the systems have most of the events, or the table is not plainly long.
_LEAST_FILLED_SHARE = 0.75
# A system with no more than this share of another's rows does not count towards that.
_STRAY_SHARE = 0.1
# Fewer events than this could have their truths in one order by chance.
_FEWEST_EVENTS_WITHOUT_KEY = 6
# A long table is narrow. In a wider one, only a column's name can show that it names the systems.
_MOST_COLUMNS_SEARCHED = 20
_TOP_ROWS = 1000


@dataclass(frozen=True)
class Roles:
    """What the user has said about a table's columns."""

    truth: Column | None
    # The columns with another use, which name no system: the truth, weights, groups and systems.
    taken: Sequence[str]
    group: str | None
    long: Sequence[str]
    on: Sequence[str]
    # Whether a policy is to read the table, which may then hold just one system.
    is_for_policy: bool = False


def layout_of(table: Table, roles: Roles) -> tuple[Layout | None, list[str]]:
    """Return the table's layout if it is to be read as a long one, and any warning about that."""
    if list(map(match_key, roles.long)) == [NOT_LONG] and table.find(NOT_LONG) is None:
        return None, []
    if roles.long:
        return _as_stated(table, roles), []
    named = _named_as_systems(table, roles)
    if named:
        layout = _with_some_key(table, named, roles)
        if layout is not None and not _is_grouped_by_key(layout, roles):
            return layout, []
        doubtful = [name for name in named if _is_surely_no_output(table[name], roles.truth)]
        return None, [_unpaired_doubt(doubtful)] if layout is None and doubtful else []
    if len(table.names) > _MOST_COLUMNS_SEARCHED or not any(map(_is_like_a_key, table.names)):
        return None, []
    return _by_values_alone(table, _free_names(table, roles), roles)


def _free_names(table: Table, roles: Roles) -> list[str]:
    names = [name for name in dict.fromkeys(table.names) if name and name not in roles.taken]
    return [name for name in names if table.names.count(name) == 1]


def _named_as_systems(table: Table, roles: Roles) -> list[str]:
    """Return the columns that are named as if they said whose output a row holds, and may."""
    names = [name for name in table.names if suggests_system(name) and name not in roles.taken]
    names = [name for name in names if table.names.count(name) == 1]
    return [name for name in names if _may_name_systems(table, name, roles)]


def _has_text(column: Column) -> bool:
    return column.parse().text_count > 0


def _is_surely_no_output(column: Column, truth: Column | None) -> bool:
    """Return whether a column holds text, of which none is a class."""
    classes = set() if truth is None else set(map(match_key, truth.coded.labels))
    return _has_text(column) and classes.isdisjoint(map(match_key, column.coded.labels))


def _as_stated(table: Table, roles: Roles) -> Layout:
    """Return the layout that `long=` and `on=` give, or raise an error that says what is amiss."""
    systems = [table.require(name, "Name the right one in `long=`.") for name in roles.long]
    if not len(table[systems[0]].coded.codes):
        raise InputError(f"{table.where} has no events.")
    if not roles.on:
        layout = _with_some_key(table, systems, roles)
        if layout is None:
            raise InputError(
                f"{table.where}: nothing shows which rows of the systems in {listing(systems)} are "
                "of one event. Name the events' key column in `on=`, which is repeatable; if every "
                "system has the events in the same order, give `on=` row"
            )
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
    if roles.truth is not None:
        refuse_differing(layout, roles.truth)
    return layout


def refuse_differing(layout: Layout, column: Column) -> None:
    """Raise an error if a column that describes the event differs between an event's rows."""
    row = layout.differing_row(column)
    if row is not None:
        raise InputError(
            f"{column.at(row)}: an earlier row of the same event has another value. Correct it, "
            "or name the events' key column in `on=`."
        )


def _may_name_systems(table: Table, name: str, roles: Roles) -> bool:
    """Return whether a column has few labels, and one in every row."""
    column = table[name]
    if not _is_discrete(column) or (column.coded.codes < 0).any():
        return False
    count = len(column.coded.labels)
    if roles.is_for_policy:
        return count <= MAX_SYSTEMS
    return 2 <= count <= min(MAX_SYSTEMS, len(column.coded.codes) // 2)


def _is_discrete(column: Column) -> bool:
    """Return whether a column holds text or whole numbers, going by its first rows."""
    if column.why_no_system not in (None, INDEX):
        return False
    try:
        top = column.parse().values[:_TOP_ROWS]
        return not (top > np.floor(top)).any() and len(column.coded.codes) > 0
    except InputError:
        # A column that nobody has asked for must not stop the run.
        return False


def _with_some_key(table: Table, systems: Sequence[str], roles: Roles) -> Layout | None:
    """Return the layout by the first key that pairs the systems' rows, if any does."""
    for keys in _likely_keys(table, systems, roles):
        layout = Layout.of(table, systems, keys)
        if _pairs_rows(layout, roles):
            return layout
    return None


def _likely_keys(table: Table, systems: Sequence[str], roles: Roles) -> Iterator[list[str]]:
    """Yield the sets of columns that may tell the events apart, and last none, for the order."""
    names = [
        name
        for name in table.names
        if name not in systems and table.names.count(name) == 1 and not suggests_output(name)
    ]
    if len(names) > _MOST_COLUMNS_SEARCHED:
        names = [name for name in names if _is_like_a_key(name)]
    names = [name for name in names if _is_discrete(table[name]) and _repeats(table[name], roles)]
    keys = [name for name in names if _is_like_a_key(name)]
    texts = [name for name in names if name not in keys and _has_text(table[name])]
    yield from ([name] for name in (*keys, *texts) if table[name] is not roles.truth)
    runs = [name for name in names if suggests_run(name) and name not in keys]
    if keys and len(keys + runs) > 1:
        yield keys + runs
    # Where ids are shared but do not pair the rows, the order would only hide that.
    if not any(map(suggests_event, keys)):
        yield []


def _repeats(column: Column, roles: Roles) -> bool:
    """Return whether a column is filled in, and has some label twice unless it need not."""
    coded = column.coded
    has_twice = len(coded.labels) < len(coded.codes)
    return bool((coded.codes >= 0).all()) and (has_twice or roles.is_for_policy)


def _is_like_a_key(name: str) -> bool:
    return suggests_event(name) or bookkeeping_reason(name) == A_GROUPING


def _pairs_rows(layout: Layout, roles: Roles) -> bool:
    """Return whether each event has at most one row for each system, and one truth in them all."""
    if not layout.key_columns:
        has_evidence = roles.truth is not None and layout.event_count >= _FEWEST_EVENTS_WITHOUT_KEY
        if layout.filled_share < 1 or not (has_evidence or layout.system_count == 1):
            return False
    sizes = np.bincount(layout.system_of_row)
    # A misspelt name must not hide the shape. It is reported as a system that lacks its rows.
    usual_sizes = sizes[sizes > _STRAY_SHARE * sizes.max()]
    is_filled = usual_sizes.mean() >= _LEAST_FILLED_SHARE * layout.event_count
    is_several = len(usual_sizes) > 1 or roles.is_for_policy or bool(roles.long)
    if not (is_filled and is_several) or layout.repeated_row() is not None:
        return False
    return roles.truth is None or layout.differing_row(roles.truth) is None


def _is_grouped_by_key(layout: Layout, roles: Roles) -> bool:
    """Return whether the user has called the rows of one key a group, and so several events."""
    return layout.key_columns == (roles.group,) and not roles.is_for_policy


def _by_values_alone(
    table: Table, names: Sequence[str], roles: Roles
) -> tuple[Layout | None, list[str]]:
    """Look for a column that has each of its labels once for each id, whatever it is called.

    If its labels are the classes, the table has a row per event and class. Any others may as well
    be visits or sides as systems, so the rows stay events.
    """
    for name in names:
        if _is_like_a_key(name) or not _may_name_systems(table, name, roles):
            continue
        if np.ptp(table[name].coded.label_counts()) > 0:
            continue
        layout = _with_some_key(table, [name], roles)
        if layout is None or not layout.key_columns or layout.filled_share < 1:
            continue
        if roles.is_for_policy or names_the_classes(table[name], roles.truth):
            return layout, []
        if roles.group is None:
            return None, [_repeats_doubt(name, layout)]
    return None, []


def names_the_classes(column: Column, truth: Column | None) -> bool:
    """Return whether a column's labels are all the classes of the truth, and no others."""
    if truth is None or len(truth.coded.labels) != len(column.coded.labels):
        return False
    return set(map(match_key, truth.coded.labels)) == set(map(match_key, column.coded.labels))


def pooling_doubts(table: Table, truth: str) -> list[str]:
    """Return a warning if a sample, whose rows cannot be paired, names several systems."""
    roles = Roles(truth=table[truth], taken=[truth], group=None, long=(), on=())
    named = _named_as_systems(table, roles)
    named = [name for name in named if _is_surely_no_output(table[name], roles.truth)]
    return [_unpaired_doubt(named)] if named else []


def _repeats_doubt(name: str, layout: Layout) -> str:
    key = layout.key_columns[0]
    return (
        f"each {key!r} is repeated, with a row for each {name!r}, and every row was read as an "
        f"event. If those are systems, give `long=` {shlex.quote(name)} to compare them. If they "
        f"are measurements of one subject, give `group=` {shlex.quote(key)} for honest intervals."
    )


def _unpaired_doubt(names: Sequence[str]) -> str:
    return (
        f"{listing(names)} seems to name several systems, but nothing pairs their rows by event, "
        "so they were pooled. To compare them, name that column in `long=` and the events' key "
        f"in `on=`. To pool them, give `long=` {NOT_LONG}"
    )
