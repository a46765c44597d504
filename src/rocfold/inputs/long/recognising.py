"""Whether a table is long. It is read so where that is plain, and draws a warning where not."""

import contextlib
import shlex
from collections.abc import Sequence

import numpy as np

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import is_number, match_key
from rocfold.inputs.columns import Column
from rocfold.inputs.long.layout import Layout
from rocfold.inputs.long.pairing import (
    MOST_COLUMNS_SEARCHED,
    NOT_LONG,
    Roles,
    has_text,
    is_discrete,
    is_filled,
    is_like_a_key,
    paired,
    stated_layout,
)
from rocfold.inputs.name_hints import (
    suggests_decision,
    suggests_output,
    suggests_run,
    suggests_system,
)
from rocfold.inputs.score_tables import MAX_SYSTEMS
from rocfold.inputs.tables import Table

# Ids are worth a warning if there are this many, with this many rows each on average.
_FEWEST_IDS = 10
_LEAST_ROWS_PER_ID = 1.5


def layout_of(table: Table, roles: Roles) -> tuple[Layout | None, list[str]]:
    """Return the table's layout if it is to be read as a long one, and any warning about that."""
    if roles.says_not_long(table):
        return None, []
    if roles.long:
        return stated_layout(table, roles), []
    named = _named_as_systems(table, roles)
    keys = _repeating_keys(table, roles)
    layout = paired(table, named, roles.truth) if named else None
    if layout is None and keys:
        layout = _with_one_more(table, named, roles)
    if layout is None:
        return None, _unpaired_doubts(table, named, roles) or _repeated_id_doubts(
            table, keys, roles
        )
    if layout.key_columns == (roles.group,):
        # The user has called the rows of one key a group, and so several events.
        return None, []
    if named or names_the_classes(table, layout, roles.truth):
        return layout, []
    # Any other labels may as well be visits or sides as systems.
    return None, [] if roles.group is not None else [_crossed_doubt(layout)]


def names_the_classes(table: Table, layout: Layout, truth: Column | None) -> bool:
    """Return whether the table has a row for each event and class, and not for each system.

    Numbers match the classes too easily, so their column must also be named like classes.
    """
    if truth is None or len(layout.system_columns) > 1:
        return False
    (name,) = layout.system_columns
    labels = table[name].coded.labels
    if all(map(is_number, labels)) and not suggests_decision(name):
        return False
    return set(map(match_key, truth.coded.labels)) == set(map(match_key, labels))


def pooling_doubts(table: Table, truth: str) -> list[str]:
    """Return a warning if a sample, whose rows cannot be paired, names several systems."""
    roles = Roles(table[truth], of_events=[truth])
    return _unpaired_doubts(table, _named_as_systems(table, roles), roles)


def _named_as_systems(table: Table, roles: Roles) -> list[str]:
    """Return the columns that are named as if they said whose output a row holds, and may."""
    names = filter(suggests_system, roles.free_names(table))
    return [name for name in names if _may_name_systems(table, name)]


def _may_name_systems(table: Table, name: str) -> bool:
    """Return whether a column has a few labels, and one in every row."""
    if not is_discrete(table, name):
        return False
    column = table[name]
    most = min(MAX_SYSTEMS, len(column.parse().values) // 2)
    return 2 <= column.distinct_count() <= most and is_filled(column)


def _repeating_keys(table: Table, roles: Roles) -> list[str]:
    """Return the columns that are named like ids, and have some id more than once."""
    names = [name for name in table.names if is_like_a_key(name) and not suggests_run(name)]
    keys = []
    for name in names[:MOST_COLUMNS_SEARCHED]:
        # A column that nobody has asked for must not stop the run.
        with contextlib.suppress(InputError):
            # Most ids have no repeats, which shows without their being read as numbers.
            if table[name] is not roles.truth and table[name].has_repeats():
                keys.append(name)
    return [name for name in keys if is_discrete(table, name)]


def _with_one_more(table: Table, named: Sequence[str], roles: Roles) -> Layout | None:
    """Return the layout in which one further column, of any name, has each label once per id."""
    if len(table.names) > MOST_COLUMNS_SEARCHED:
        return None
    for name in roles.free_names(table):
        is_free = name not in named and not is_like_a_key(name) and not suggests_output(name)
        if not is_free or not _may_name_systems(table, name):
            continue
        if np.ptp(table[name].coded.label_counts()) > 0:
            continue
        layout = paired(table, sorted([*named, name], key=table.names.index), roles.truth)
        if layout is not None and layout.key_columns and layout.filled_share == 1:
            return layout
    return None


def _crossed_doubt(layout: Layout) -> str:
    (name,) = layout.system_columns
    key = layout.key_columns[0]
    return (
        f"each {key!r} is repeated, with a row for each {name!r}, and every row was read as an "
        f"event. If those are systems, give `long=` {shlex.quote(name)} to compare them. If they "
        f"are measurements of one subject, give `group=` {shlex.quote(key)} for honest intervals."
    )


def _unpaired_doubts(table: Table, named: Sequence[str], roles: Roles) -> list[str]:
    """Return a warning if any of the columns holds text, none of which is a class."""
    classes = set() if roles.truth is None else set(map(match_key, roles.truth.coded.labels))
    names = [
        name
        for name in named
        if has_text(table[name]) and classes.isdisjoint(map(match_key, table[name].coded.labels))
    ]
    if not names:
        return []
    return [
        f"{listing(names)} seems to name several systems, but nothing pairs their rows by event, "
        "so they were pooled. To compare them, name that column in `long=`, and the events' key or "
        f"row in `on=`. To pool them, give `long=` {NOT_LONG}"
    ]


def _repeated_id_doubts(table: Table, keys: Sequence[str], roles: Roles) -> list[str]:
    """Return a warning if many ids have several rows, which all have one truth."""
    if roles.group is not None or roles.truth is None:
        return []
    for key in keys:
        ids = table[key].distinct_count()
        rows = len(roles.truth.coded.codes)
        if not _FEWEST_IDS <= ids <= rows / _LEAST_ROWS_PER_ID or not is_filled(table[key]):
            continue
        codes = table[key].coded.codes
        truth_of_id = np.zeros(len(table[key].coded.labels), np.int64)
        truth_of_id[codes] = roles.truth.coded.codes
        if (truth_of_id[codes] == roles.truth.coded.codes).all():
            return [
                f"the {rows:,} rows have only {ids:,} values of {key!r}, and every row was read as "
                "an event. If those of one value are of one subject, or repeat one event, give "
                f"`group=` {shlex.quote(key)} for honest intervals."
            ]
    return []
