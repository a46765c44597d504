"""From a table that may be long to one with a row for each event, for tuning or for a policy."""

from collections.abc import Sequence

import numpy as np

from rocfold.core.errors import InputError
from rocfold.core.labels import match_key
from rocfold.inputs.column_types import TIMES
from rocfold.inputs.long.layout import Layout, comparable_cells
from rocfold.inputs.long.pairing import (
    MOST_COLUMNS_SEARCHED,
    Roles,
    is_discrete,
    is_filled,
    paired,
    stated_layout,
    unpaired_error,
)
from rocfold.inputs.long.recognising import layout_of, names_the_classes
from rocfold.inputs.long.wide_table import Part, WideTable, class_part, system_part
from rocfold.inputs.name_hints import (
    AN_ID,
    bookkeeping_reason,
    suggests_event,
    suggests_output,
    suggests_system,
    suggests_time,
)
from rocfold.inputs.score_tables import MAX_SYSTEMS
from rocfold.inputs.tables import Table


def widened(table: Table, roles: Roles) -> tuple[Table, list[str]]:
    """Return the table with a row for each event, and any warning that it may not have one."""
    layout, doubts = layout_of(table, roles)
    if layout is None:
        return table, doubts
    is_by_class = names_the_classes(table, layout, roles.truth)
    role = "names the class of each score" if is_by_class else "names the systems"
    left = dict.fromkeys(layout.system_columns, role)
    left |= {name: "names the events" for name in layout.key_columns if name not in roles.of_events}
    parts = _event_parts(table, layout, roles)
    outputs = []
    for name in roles.free_names(table) + list(roles.outputs):
        if name in left:
            continue
        if _describes_event(table, layout, name):
            parts[name] = Part(name)
            continue
        reason = None if name in roles.outputs else _why_no_output(table, layout, name, roles)
        if reason is None:
            outputs.append(name)
        else:
            left[name] = reason
    part_name = class_part if is_by_class else system_part
    systems = layout.system_labels(table) if is_by_class else layout.system_names(table)
    # One system's columns stay together, as a label and its confidence must.
    for index, system in enumerate(systems):
        parts |= {part_name(system, name): Part(name, index) for name in outputs}
    return WideTable(table, layout, parts, left), doubts


def widened_for_policy(table: Table, roles: Roles, needed: Sequence[str]) -> Table:
    """Return new events with a row for each, if the `needed` columns are parts of a long table.

    A table that has those columns is read as the tuning events were: as it stands.
    """
    if roles.says_not_long(table) or (not roles.long and all(map(table.find, needed))):
        return table
    if roles.long:
        layout = stated_layout(table, roles)
    else:
        systems = _columns_behind(table, roles, needed)
        if not systems:
            return table
        found = paired(table, systems, roles.truth)
        if found is None:
            raise unpaired_error(table, systems)
        layout = found
    keys = set(map(match_key, needed))
    parts = _event_parts(table, layout, roles)
    names = [name for name in roles.free_names(table) if name not in layout.system_columns]
    parts |= {name: Part(name) for name in names if match_key(name) in keys}
    for index, system in enumerate(layout.system_names(table)):
        parts |= {system_part(system, name): Part(name, index) for name in names}
    for index, label in enumerate(layout.system_labels(table)):
        by_class = {class_part(label, name): Part(name, index) for name in names}
        parts |= {name: part for name, part in by_class.items() if match_key(name) in keys}
    return WideTable(table, layout, parts, left={})


def _columns_behind(table: Table, roles: Roles, needed: Sequence[str]) -> list[str]:
    """Return the columns whose labels are in the names of the `needed` ones, as systems are."""
    names = roles.free_names(table)
    if len(names) > MOST_COLUMNS_SEARCHED:
        names = list(filter(suggests_system, names))
    absent = [match_key(name) for name in needed if table.find(name) is None]
    found: list[str] = []
    for name in names:
        is_output = any(
            column.endswith(f".{match_key(name).removeprefix('.')}") for column in absent
        )
        if is_output or suggests_output(name) or not is_discrete(table, name):
            continue
        if table[name].distinct_count() > MAX_SYSTEMS or not is_filled(table[name]):
            continue
        layout = Layout.of(table, [name], [])
        as_systems = [f" {match_key(system)}" for system in layout.system_names(table)]
        names_systems = any(
            f"{system}{mark}" in f" {column}"
            for system in as_systems
            for mark in ". "
            for column in absent
        )
        as_classes = [f".{match_key(label)}" for label in layout.system_labels(table)]
        names_classes = table[name] is not roles.truth and all(
            any(column.endswith(ending) for column in absent) for ending in as_classes
        )
        # A truth or a label has the classes too, but not once for each event.
        if names_systems or (names_classes and not found and paired(table, [name], roles.truth)):
            found.append(name)
    return found


def _event_parts(table: Table, layout: Layout, roles: Roles) -> dict[str, Part]:
    """Return the columns that describe the event, after checking that its rows agree on them."""
    for name in roles.of_events:
        row = layout.differing_row(table[name])
        if row is not None:
            raise InputError(
                f"{table[name].at(row)}: an earlier row of the same event has another value. "
                "Correct it, or name the events' key column in `on=`."
            )
    return {name: Part(name) for name in (*roles.of_events, *layout.key_columns)}


def _describes_event(table: Table, layout: Layout, name: str) -> bool:
    """Return whether a column is the same in all of an event's rows, and is no prediction."""
    if table[name].why_no_system or suggests_output(name):
        return False
    return layout.differing_row(table[name]) is None


def _why_no_output(table: Table, layout: Layout, name: str, roles: Roles) -> str | None:
    """Return what a column holds, if that is not the systems' outputs."""
    classes = () if roles.truth is None else roles.truth.coded.labels
    # A class may be named like bookkeeping, as "No" is.
    if suggests_output(name) or match_key(name) in map(match_key, classes):
        return None
    reason = table[name].why_no_system or bookkeeping_reason(name)
    if reason is not None:
        return reason
    if suggests_time(name):
        return TIMES
    if suggests_event(name.rstrip("0123456789")):
        return AN_ID
    cells = comparable_cells(table[name])
    of_system = np.zeros(layout.system_count, cells.dtype)
    of_system[layout.system_of_row] = cells
    return "describes the system" if (of_system[layout.system_of_row] == cells).all() else None
