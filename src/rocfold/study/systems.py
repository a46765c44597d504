"""From whatever a user passes as truth and systems to checked events and systems."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.core.errors import InputError, listing, warn
from rocfold.core.events import Events
from rocfold.core.labels import NameIndex, is_number
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, UNNAMED_SYSTEM, Source, System
from rocfold.families.public import Family, bare_family
from rocfold.families.system import SystemFamily
from rocfold.inputs.class_columns import class_columns
from rocfold.inputs.columns import ArrayColumn, Column, as_cells
from rocfold.inputs.files.formats import FileOptions
from rocfold.inputs.files.score_files import named_files, read_table
from rocfold.inputs.lookup import column_names, load_columns, locate, refuse_missing
from rocfold.inputs.renormalising import probability_scale
from rocfold.inputs.score_tables import find_systems, pick_systems, refuse_too_many
from rocfold.inputs.system_forms import Reading, source_of, source_of_column
from rocfold.inputs.tables import Table, as_table, is_frame
from rocfold.inputs.truth import DROP_ADVICE


@dataclass(frozen=True)
class Data:
    """A user's systems: a score table, or else each system's own scores by name."""

    table: Table | None
    by_name: dict[str, Any]

    @staticmethod
    def of(
        systems: Any, truth: Any, options: FileOptions, drop_missing: bool, *roles: Any
    ) -> "Data":
        """`roles` are the weights and groups, which may name columns."""
        if isinstance(truth, str) and (files := named_files(systems)):
            shared = [own for own in roles if isinstance(own, str)]
            return Data(
                read_table(files, options, truth=truth, shared=shared, lenient=drop_missing), {}
            )
        if isinstance(systems, str | os.PathLike):
            raise InputError("With a file of scores, give the truth as its column's name.")
        if (
            isinstance(systems, Table)
            or is_frame(systems)
            or (isinstance(systems, Mapping) and isinstance(truth, str))
        ):
            return Data(as_table(systems, "the table"), {})
        if not isinstance(systems, Mapping):
            return Data(None, {UNNAMED_SYSTEM: systems})
        if not systems:
            raise InputError("The dict of systems is empty.")
        return Data(None, {str(name): scores for name, scores in systems.items()})

    def column(self, given: Any, option: str) -> tuple[Any, list[str]]:
        """A column given by name or by value, and the table's columns that it uses up."""
        if not isinstance(given, str):
            return given, [] if given is None else self._copies_of(given, option)
        if self.table is None:
            raise InputError(f"`{option}=` is a column's name, but the systems are not a table.")
        name = self.table.require(given, f"Name the right one in `{option}=`.")
        return self.table[name], [name]

    def _copies_of(self, given: Any, option: str) -> list[str]:
        """A column passed by value may still be in the frame, and must not become a system."""
        if (table := self.table) is None:
            return []
        if (named := table.find(option)) is not None:
            return [named]
        column, own_name = ArrayColumn(given, option), table.find(getattr(given, "name", ""))
        names = sorted(table.names, key=lambda name: name != own_name)
        copy = next((name for name in names if column.same_as(table[name])), None)
        if copy is not None and copy != own_name:
            warn(f"column {copy!r} equals the {option}, so it is not taken for a system.")
        return [] if copy is None else [copy]


def read_systems(
    data: Data,
    events: Events,
    reading: Reading,
    *,
    taken: list[str],
    wanted: Any,
    lower: Any,
    drop_missing: bool,
) -> tuple[list[System], dict[str, str]]:
    """The systems, and why each other column was left."""
    located: list[tuple[Source, list[Column]]]
    if (table := data.table) is not None:
        selection = (
            pick_systems(table, _as_list(wanted), taken, reading)
            if _as_list(wanted)
            else find_systems(table, taken, reading)
        )
        located = [(own, [table[name] for name in own.columns]) for own in selection.sources]
        left = selection.left
    else:
        known = NameIndex(list(data.by_name))
        names = [
            str(known.names[known.require(name, "`system=`", "systems")])
            for name in _as_list(wanted)
        ]
        refuse_too_many(len(names or data.by_name))
        located = [
            locate_system(name, data.by_name[name], reading) for name in names or data.by_name
        ]
        left = {name: "not named" for name in data.by_name if names and name not in names}
    sources = _with_directions([source for source, _ in located], lower)
    return [
        load_system(source, columns, events, drop_missing)
        if columns
        else _system_of(bare_family(data.by_name[source.name]), source, events)
        for source, (_, columns) in zip(sources, located)
    ], left


def _system_of(family: Any, source: Source, events: Events) -> System:
    """A family that was passed in place of scores brings its own."""
    if not np.array_equal(family.events.codes, events.codes) or family.labels != events.axes.labels:
        raise InputError(
            f"The family {source.name!r} was built on other events or labels. Build it on this "
            "truth, and give any weights here only."
        )
    theirs, weights = family.events, family.events.weights
    if theirs.axes.library != events.axes.library or not set(theirs.axes.extra) <= set(
        events.axes.extra
    ):
        raise InputError(
            f"The family {source.name!r} was built with other `reject=` or `confusers=`. Give the "
            "same ones in both places."
        )
    if weights is not None and not np.array_equal(weights, events.weights_or_ones):
        raise InputError(f"The family {source.name!r} has weights. Give the same `weights=` here.")
    if source.lower != family.source.lower:
        raise InputError(f"Give `lower=` for {source.name!r} where its family is built.")
    if family.decisions != events.axes.decisions and source.form == LABELS:
        source = replace(source, classes=events.axes.decisions)
    return System(source, family.outputs)


def locate_system(name: str, scores: Any, reading: Reading) -> tuple[Source, list[Column]]:
    """One system's scores: a column, an array with a column per class, or named columns."""
    where = name if name == UNNAMED_SYSTEM else f"system {name!r}"
    if isinstance(scores, Family) and isinstance(bare := bare_family(scores), SystemFamily):
        return replace(bare.source, name=name), []
    whole, reading = reading, reading.for_system(name)
    if isinstance(scores, Family):
        raise InputError(f"The family {name!r} has no scores or decisions of one system to judge.")
    if (table := as_table(scores, where)) is not None:
        if len(table.names) == 1:
            source = source_of_column(name, table[table.names[0]], table.names, whole)
        else:
            unnamed = source_of(UNNAMED_SYSTEM, CLASS_SCORES, (), reading)
            groups = class_columns(table.names, unnamed.classes)
            own = name if any(group.name == name for group in groups) else UNNAMED_SYSTEM
            columns = column_names(replace(unnamed, name=own), table)
            source = replace(unnamed, name=name, columns=tuple(columns))
        return source, [table[column] for column in source.columns]
    cells = as_cells(scores, where)
    if cells.ndim == 2 and cells.shape[1] > 1:
        source = source_of(name, CLASS_SCORES, (), reading)
        return source, locate(source, cells, where).columns
    column = ArrayColumn(cells, where)
    return source_of_column(name, column, (), whole), [column]


def load_system(
    source: Source, columns: list[Column], events: Events, drop_missing: bool
) -> System:
    system = load_columns(source, columns)
    events.require_length(len(system), columns[0].where)
    if not drop_missing:
        refuse_missing(system, columns, DROP_ADVICE)
    if source.all_classes and (how := probability_scale(system.values[~system.missing])):
        return load_columns(replace(source, renormalise=how), columns)
    return system


def _with_directions(sources: list[Source], lower: Any) -> list[Source]:
    names = [source.name for source in sources]
    refuse_too_many(len(names))
    if len(set(names)) < len(names):
        raise InputError(
            f"Two systems have one name: {listing(names)}. Name each once in `system=`, "
            "as NAME=column or NAME=class:column,class:column."
        )
    if isinstance(lower, bool | np.bool_):
        lower = names if lower else []
    flipped = {NameIndex(names).require(name, "`lower=`", "systems") for name in _as_list(lower)}
    return [reversed_source(own) if index in flipped else own for index, own in enumerate(sources)]


def reversed_source(source: Source) -> Source:
    if source.form not in (SCORE, CLASS_SCORES):
        raise InputError(f"{source.name!r} gives labels, which have no direction. Drop `lower=`.")
    return replace(source, lower=True)


def refuse_unused_order(order: Any, systems: list[System]) -> None:
    if order is not None and all(system.source.form != SCORE for system in systems):
        raise InputError("`order=` applies to systems with one score, and there are none.")


def file_options(encoding: Any, sheet: Any, on: Any) -> FileOptions:
    return FileOptions(
        encoding, None if sheet is None else str(sheet), tuple(map(str, _as_list(on)))
    )


def _as_list(names: Any) -> list[Any]:
    if isinstance(names, Mapping):
        return list(names.items())
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [] if names is None else [names]
    return list(names)


def with_default_order(events: Events, labels: Any) -> Events:
    """Classes that the user listed, or that are numbers, are in order. Sorted text is not."""
    axes = events.axes
    if (
        axes.order
        or len(axes.library) == 2
        or (labels is None and not all(map(is_number, axes.library)))
    ):
        return events
    return replace(events, axes=replace(axes, order=axes.library))
