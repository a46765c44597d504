"""From a user's data to checked systems."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.events import Events
from rocfold.core.labels import Label, NameIndex, is_number
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, UNNAMED_SYSTEM, Source, System
from rocfold.families.public import Family
from rocfold.families.registry import FamilyType
from rocfold.inputs.cells import as_cells
from rocfold.inputs.class_columns import class_columns
from rocfold.inputs.columns import ArrayColumn, Column
from rocfold.inputs.loading import load_columns, refuse_missing, with_pooling
from rocfold.inputs.long.wide_table import WideTable
from rocfold.inputs.lookup import column_names, locate
from rocfold.inputs.renormalising import AUTO
from rocfold.inputs.score_tables import Selection, refuse_too_many
from rocfold.inputs.selecting import Search, select_systems
from rocfold.inputs.system_forms import Reading, source_of, source_of_column
from rocfold.inputs.tables import Table, as_table
from rocfold.inputs.truth import DROP_ADVICE
from rocfold.study.confuser_scores import refuse_unused_renormalise, scale_to_renormalise
from rocfold.study.data import Data
from rocfold.study.prototypes import as_prototype, system_of
from rocfold.study.settings import Settings


@dataclass(frozen=True)
class LocatedSystem:
    """A system and its columns. A family that was passed in place of scores has none.

    `origin` is the table or array that they are in, which may hold the confusers' columns too.
    """

    source: Source
    columns: list[Column]
    origin: object = None


def reading_for(
    axes: Axes,
    family_type: FamilyType,
    is_ordered: bool,
    missing_value: Label | None = None,
    system_labels: Mapping[str, tuple[Label, ...]] | None = None,
) -> Reading:
    """Return what the family that was asked for, and an `order=`, say about the columns."""
    return Reading(
        axes,
        missing_value,
        numbers_are_scores=is_ordered or (family_type is not None and family_type.cuts_one_score),
        wants_labels=family_type is not None and family_type.is_fixed,
        system_labels=system_labels or {},
    )


def read_systems(
    data: Data,
    events: Events,
    settings: Settings,
    *,
    taken: list[str],
    truth_name: str | None,
    keeps_gaps: bool,
) -> tuple[list[System], Selection]:
    """Return the systems, and how they were chosen. No `taken` column is a system.

    A missing output is an error, unless such rows are dropped, or it `keeps_gaps` among several.
    """
    options = settings.systems
    reading = reading_for(
        events.axes,
        options.family,
        is_ordered=settings.events.order is not None,
        missing_value=settings.events.missing_value,
        system_labels=options.system_labels,
    )
    lower = options.lower
    if data.table is None:
        located, selection = _locate_by_name(data.by_name, options.system, reading)
    else:
        table = data.table
        selection = select_systems(
            table, options.system, Search(taken, reading, events, truth_name)
        )
        if isinstance(table, WideTable) and not isinstance(lower, bool):
            lower = table.names_among(selection.sources, lower)
        located = [
            LocatedSystem(source, [table[name] for name in source.columns], table)
            for source in selection.sources
        ]
    sources = _with_directions([system.source for system in located], lower)
    allows_missing = settings.events.drops_rows or (keeps_gaps and len(located) > 1)
    # An object needs only one of its looks.
    allows_missing |= settings.events.looks is not None
    systems = []
    refuse_unused_renormalise(options.renormalise, sources)
    for source, system in zip(sources, located):
        prototype = as_prototype(data.by_name.get(source.name))
        if prototype is None:
            systems.append(
                load_system(
                    replace(system, source=source), events, allows_missing, options.renormalise
                )
            )
        elif settings.events.looks is not None:
            raise InputError(
                f"`looks=` combines scores or labels, but {source.name!r} is a family."
            )
        else:
            systems.append(system_of(prototype, source, events))
    refuse_unused_order(settings.events.order, systems)
    return systems, selection


def _locate_by_name(
    by_name: dict[str, object], wanted: list[object], reading: Reading
) -> tuple[list[LocatedSystem], Selection]:
    names = list(by_name)
    if wanted:
        index = NameIndex(names)
        names = [names[index.require(name, "`system=`", "systems")] for name in wanted]
    refuse_too_many(len(names))
    located = [locate_system(name, by_name[name], reading) for name in names]
    left = {name: "not named" for name in by_name if name not in names}
    return located, Selection([system.source for system in located], left)


def locate_system(name: str, scores: object, reading: Reading) -> LocatedSystem:
    """Return one system: a column, an array with a column per class, named columns or a family."""
    prototype = as_prototype(scores)
    if prototype is not None:
        return LocatedSystem(replace(prototype.source, name=name), [])
    if isinstance(scores, Family):
        raise InputError(f"The family {name!r} has no scores or decisions of one system to judge.")
    where = name if name == UNNAMED_SYSTEM else f"system {name!r}"
    table = as_table(scores, where)
    if table is not None:
        source = _source_in(table, name, reading)
        return LocatedSystem(source, [table[column] for column in source.columns], table)
    cells = as_cells(scores, where)
    if cells.ndim == 2 and cells.shape[1] > 1:
        reading = reading.for_system(name)
        is_merged = cells.shape[1] == len(reading.given_labels)
        source = source_of(name, CLASS_SCORES, (), reading, is_merged=is_merged)
        return LocatedSystem(source, locate(source, cells, where).columns, cells)
    column = ArrayColumn(scores, where)
    return LocatedSystem(source_of_column(name, column, (), reading), [column])


def _source_in(table: Table, name: str, reading: Reading) -> Source:
    """Return the source of a system that was given as a table of its own."""
    if len(table.names) == 1:
        return source_of_column(name, table[table.names[0]], table.names, reading)
    reading = reading.for_system(name)
    is_merged = any(group.complete for group in class_columns(table.names, reading.given_labels))
    source = source_of(name, CLASS_SCORES, (), reading, is_merged=is_merged)
    # Columns under the system's own name come first; otherwise any one set of them will do.
    has_prefix = any(
        group.name == name for group in class_columns(table.names, source.given_classes)
    )
    sought = source if has_prefix else replace(source, name=UNNAMED_SYSTEM)
    return replace(source, columns=tuple(column_names(sought, table)))


def load_system(
    located: LocatedSystem, events: Events, drop_missing: bool, renormalise: str = AUTO
) -> System:
    """Return the system's outputs for these events. Missing ones are an error unless dropped."""
    columns = located.columns
    source = with_pooling(located.source, columns)
    system = load_columns(source, columns)
    events.require_length(len(system), columns[0].where)
    if not drop_missing:
        refuse_missing(system, columns, DROP_ADVICE)
    # With confusers, probabilities must add up to 1 again without the confusers' columns.
    scale = scale_to_renormalise(system, located.origin, renormalise)
    if scale is None:
        return system
    return load_columns(replace(source, renormalise=scale), columns)


def _with_directions(sources: list[Source], lower: bool | list[object]) -> list[Source]:
    """Return the sources, with those in `lower` reversed. Their names must differ."""
    names = [source.name for source in sources]
    refuse_too_many(len(names))
    if len(set(names)) < len(names):
        raise InputError(
            f"Two systems have one name: {listing(names)}. Name each once in `system=`, "
            "as NAME=column or NAME=class:column,class:column."
        )
    if isinstance(lower, bool):
        return list(map(reversed_source, sources)) if lower else sources
    index = NameIndex(names)
    flipped = {index.require(name, "`lower=`", "systems") for name in lower}
    return [
        reversed_source(source) if place in flipped else source
        for place, source in enumerate(sources)
    ]


def reversed_source(source: Source) -> Source:
    """Return the source with scores that fall as their class becomes more likely."""
    if source.form == LABELS:
        raise InputError(f"{source.name!r} gives labels, which have no direction. Drop `lower=`.")
    if source.confidence_of is not None:
        raise InputError(
            f"{source.name!r} is read as the confidence in {source.columns[0]!r}, which has no "
            "direction. Drop `lower=`; or, if it is a plain score, name it in `system=`."
        )
    return replace(source, lower=True)


def refuse_unused_order(order: object, systems: list[System]) -> None:
    """Raise an error if an `order=` was given that no system can use."""
    if order is not None and all(system.source.form != SCORE for system in systems):
        raise InputError("`order=` applies to systems with one score, and there are none.")


def with_default_order(events: Events, labels: object) -> Events:
    """Return the events with their classes in order, if the user listed them or they are numbers.

    Text that was merely sorted has no order.
    """
    axes = events.axes
    is_natural = labels is not None or all(map(is_number, axes.library))
    if axes.order or len(axes.library) == 2 or not is_natural:
        return events
    return replace(events, axes=replace(axes, order=axes.library))
