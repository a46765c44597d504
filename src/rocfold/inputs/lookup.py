"""Finding a known system's columns in whatever a user passes.

There is one order of look-up for frames, files, dicts and exported policies: first the columns
that the system was tuned on, then a dict's entry under the system's name, then columns that are
named after the classes.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, match_key
from rocfold.core.systems import CLASS_SCORES, UNNAMED_SYSTEM, Source
from rocfold.inputs.cells import as_cells
from rocfold.inputs.class_columns import class_columns
from rocfold.inputs.columns import ArrayColumn, Column
from rocfold.inputs.functions import answer_of
from rocfold.inputs.tables import Table, as_table, is_frame


@dataclass(frozen=True)
class Located:
    """A system's columns. `is_one_event` says that they were given as one bare event."""

    columns: list[Column]
    is_one_event: bool = False


def locate(source: Source, data: object, where: str = "scores") -> Located:
    """Return the system's columns in a table, a dict, an array or a single event.

    `where` is the data as a message names it.
    """
    if source.form == CLASS_SCORES or _is_row_with(data, (source.name, *source.columns)):
        data = row_as_dict(data)
    if isinstance(data, Mapping):
        named, recorded = _keys_of(source, data)
        # Where the system's entry has named columns, the recorded ones are looked for inside it.
        if named is not None and (not recorded or _has_named_columns(data[named])):
            return _in_entry(source, data[named])
        if recorded and source.form != CLASS_SCORES:
            return _in_entry(source, data[recorded[0]])
        if recorded:
            data = {key: data[key] for key in recorded}
        if data and all(map(_is_scalar, data.values())):
            one_row = {name: [cell] for name, cell in data.items()}
            return replace(locate(source, one_row, where), is_one_event=True)
    table = as_table(data, where)
    if table is not None:
        return Located([table[name] for name in column_names(source, table)])
    if source.form == CLASS_SCORES:
        return _in_class_array(source, data, where)
    if _is_scalar(data):
        return Located([ArrayColumn([data], where)], is_one_event=True)
    return Located([ArrayColumn(data, where)])


def column_beside(data: object, name: str, advice: str) -> tuple[Column, bool]:
    """Return a table's or a dict's column that is no system, and whether it is one bare cell."""
    data = row_as_dict(data)
    table = as_table(data, "the table" if not isinstance(data, Mapping) else "the dict of systems")
    if table is None:
        raise InputError(f"The scores are no table or dict, so they have no {name!r}. {advice}")
    found = table.require(name, advice)
    if isinstance(data, Mapping):
        (entry,) = (entry for key, entry in data.items() if str(key) == found)
        if _is_scalar(entry) or not isinstance(entry, Iterable | Column):
            return ArrayColumn([entry], repr(name)), True
    return table[found], False


def _keys_of(source: Source, data: Mapping[object, object]) -> tuple[object | None, list[object]]:
    """Return a dict's key for the system's name, and those for its recorded columns.

    The first is None if there is no such key. The list is empty unless every column is there.
    """
    keys = list(data)
    index = NameIndex([str(key) for key in keys])
    named = index.find(source.name)
    if source.form == CLASS_SCORES and match_key(source.name) in map(
        match_key, source.given_classes
    ):
        # That entry is one class's score.
        named = None
    recorded = [keys[place] for place in map(index.find, source.columns) if place is not None]
    if len(recorded) < len(source.columns):
        recorded = []
    return None if named is None else keys[named], recorded


def _in_entry(source: Source, entry: object) -> Located:
    """Return the system's columns in one entry of a dict, which holds all of its outputs."""
    if callable(entry):
        entry, _ = answer_of(entry)
    return locate(replace(source, name=UNNAMED_SYSTEM), entry, f"system {source.name!r}")


def column_names(source: Source, table: Table) -> list[str]:
    """Return the names of the table's columns that hold the system, in the order of its classes."""
    recorded = [table.find(name) for name in source.columns]
    if recorded and None not in recorded:
        return [name for name in recorded if name is not None]
    is_anonymous = source.name == UNNAMED_SYSTEM and not source.columns
    if source.confidence_of is not None:
        advice = f"System {source.name!r} is read from {listing(source.columns)}."
        return [table.require(name, advice) for name in source.columns]
    if source.form == CLASS_SCORES:
        return _class_column_names(source, table, is_anonymous)
    if is_anonymous and len(table.names) == 1:
        return list(table.names)
    wanted = source.columns[0] if source.columns else source.name
    return [table.require(wanted, f"System {source.name!r} is read from it.")]


def _class_column_names(source: Source, table: Table, is_anonymous: bool) -> list[str]:
    groups = [group for group in class_columns(table.names, source.given_classes) if group.complete]
    named = [group for group in groups if match_key(group.name) == match_key(source.name)]
    if len(named) == 1:
        return list(named[0].found)
    # Columns under another system's prefix must never be taken for this one's.
    unclaimed = [group for group in groups if is_anonymous or not group.prefix]
    if len(unclaimed) == 1:
        return list(unclaimed[0].found)
    for name in source.columns:
        table.require(name, f"System {source.name!r} is read from {listing(source.columns)}.")
    raise InputError(
        f"{table.where} has the columns {listing(table.names)}, but {source.name!r} needs one "
        f"set of columns named after the classes {listing(source.given_classes)}. "
        "Rename them, or pass a bare array in that order."
    )


def _in_class_array(source: Source, data: object, where: str) -> Located:
    is_pair = source.confidence_of is not None
    headings = ("the label", "its confidence") if is_pair else source.given_classes
    width = len(headings)
    if data is None or (isinstance(data, float) and math.isnan(data)):
        # One bare missing value stands for a system that gave nothing at all.
        data = [np.nan] * width
    cells = as_cells(data, where)
    if cells.shape == (0,):
        cells = cells.reshape(0, width)
    if source.all_classes and cells.shape[-1:] == (len(source.all_classes),):
        cells = cells[..., [source.all_classes.index(label) for label in source.classes]]
    if cells.ndim not in (1, 2) or cells.shape[-1] != width:
        raise InputError(
            f"{where} has shape {cells.shape}, but needs a column for each of {listing(headings)}."
        )
    columns: list[Column] = [
        ArrayColumn(scores, f"{where}, column {label!r}")
        for label, scores in zip(headings, np.atleast_2d(cells).T)
    ]
    return Located(columns, is_one_event=cells.ndim == 1)


def row_as_dict(data: Any) -> object:
    """Return one row of a pandas frame as a dict by column, and anything else as it is."""
    return data.to_dict() if _is_series(data) else data


def _is_series(data: object) -> bool:
    return getattr(data, "ndim", None) == 1 and hasattr(data, "index") and hasattr(data, "to_dict")


def _is_row_with(data: Any, names: tuple[str, ...]) -> bool:
    return _is_series(data) and any(name in data.index for name in names)


def _has_named_columns(data: object) -> bool:
    return isinstance(data, Mapping) or is_frame(data)


def _is_scalar(data: object) -> bool:
    return data is None or isinstance(data, Label | np.generic) or getattr(data, "ndim", 1) == 0
