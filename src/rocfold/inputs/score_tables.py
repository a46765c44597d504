"""Which columns of a score table are systems, and why each of the others is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.events import Events
from rocfold.core.labels import is_number, match_key
from rocfold.core.systems import CLASS_SCORES, SCORE, Source
from rocfold.inputs.class_columns import SEPARATORS, ClassColumns, class_columns
from rocfold.inputs.columns import Column
from rocfold.inputs.name_hints import ROW_NUMBERS, bookkeeping_reason
from rocfold.inputs.screening.outputs import Outputs
from rocfold.inputs.screening.reasons import doubts_about, reasons_to_leave
from rocfold.inputs.system_forms import Reading, form_of, source_of
from rocfold.inputs.system_specs import is_class_system, source_from_spec
from rocfold.inputs.tables import Table

MAX_SYSTEMS = 1000

_CONFUSER_SCORE = "a confuser's own score"
# After a system's prefix, these name its column of decisions, and not another class.
_DECISION_ENDINGS = ("class", "label", "decision", "prediction", "pred")


@dataclass
class Selection:
    """The systems of a table. `left` says, by name, why each other column was left out."""

    sources: list[Source] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    # Warnings about how the columns were read.
    doubts: list[str] = field(default_factory=list)


def pick_systems(
    table: Table, wanted: Sequence[object], taken: Sequence[str], reading: Reading
) -> Selection:
    """Return the systems that the user named: NAME, NAME=column, or NAME=class:column,…

    `taken` are the columns that already have another use.
    """
    sources = [source_from_spec(table, spec, reading) for spec in wanted]
    used = [column for source in sources for column in source.columns]
    for column in used:
        if column in taken:
            raise InputError(f"{table.where}: column {column!r} already has another use.")
    left = {name: "not named" for name in table.names if name not in (*used, *taken)}
    for name in _confuser_columns(table.names, reading.axes):
        if name in left:
            left[name] = _CONFUSER_SCORE
    return Selection(sources, left)


def find_systems(
    table: Table, taken: Sequence[str], reading: Reading, events: Events, truth_name: str | None
) -> Selection:
    """Return every system in the table, in its order. It is an error if there is none.

    `taken` are the columns that already have another use.
    """
    # A system whose own labels the user listed needs no finding.
    declared = [source_from_spec(table, name, reading) for name in reading.system_labels]
    taken = [*taken, *(column for source in declared for column in source.columns)]
    free_names = [name for name in dict.fromkeys(table.names) if name not in taken]
    selection = _classify_columns(table, free_names, reading)
    _leave_out_non_classifiers(selection, table, events, truth_name)
    _leave_out_stray_scores(selection, table, reading)
    selection.sources += declared
    selection.sources.sort(key=lambda source: table.names.index(source.columns[0]))
    if table.names[0] and "" in selection.left:
        # Only in first place is a column without a name likely to be row numbers.
        selection.left[""] = "no name"
    if not selection.sources:
        problem = f"{table.where} has no column of scores or class labels"
        if not selection.left:
            raise InputError(f"{problem}.")
        reasons = "; ".join(f"{name!r}: {reason}" for name, reason in selection.left.items())
        raise InputError(f"{problem} ({reasons}). Name the systems in `system=`.")
    return selection


def refuse_too_many(systems: int) -> None:
    """Raise an error if this number of systems is above the limit."""
    if systems > MAX_SYSTEMS:
        raise InputError(
            f"There are {systems:,} systems; the limit is {MAX_SYSTEMS:,}. "
            "Name the ones you want in `system=`."
        )


def _classify_columns(table: Table, free_names: Sequence[str], reading: Reading) -> Selection:
    """Make each column a system, a part of one, or left out: by its name, and then its cells."""
    left = dict.fromkeys(_confuser_columns(free_names, reading.axes), _CONFUSER_SCORE)
    names = [name for name in free_names if name not in left]
    for name in names:
        reason = _bookkeeping_reason(table, name)
        if reason is not None:
            left[name] = reason
    group_of = _class_systems_by_column(table, names, reading)
    # Counted now, because reading the cells of very many columns would take long.
    lone_columns = sum(name not in group_of and name not in left for name in names)
    refuse_too_many(lone_columns + len(set(group_of.values())))

    sources = []
    for name in names:
        if name in group_of:
            # A class may be named like bookkeeping, as "patient" is.
            left.pop(name, None)
            group = group_of[name]
            source = source_of(group.name, CLASS_SCORES, group.found, reading)
            if source not in sources:
                sources.append(source)
        elif name not in left:
            form = form_of(table[name], reading)
            if form is None:
                left[name] = "neither plain numbers nor class labels"
            else:
                sources.append(source_of(name, form, [name], reading))
    return Selection(sources, left)


def _confuser_columns(names: Sequence[str], axes: Axes) -> list[str]:
    """Return the columns that score a confuser, beside at least one other class's column."""
    if axes.in_library.all():
        return []
    return [
        column
        for group in class_columns(names, axes.labels)
        for column, in_library in zip(group.columns, axes.in_library)
        if column is not None and not in_library and len(group.found) > 1
    ]


def _bookkeeping_reason(table: Table, name: str) -> str | None:
    """Return why the column's name shows that it is no system, or None if it does not."""
    if table.names.count(name) == 1 and table[name].why_no_system is not None:
        return table[name].why_no_system
    return bookkeeping_reason(table.original_name(name))


def _class_systems_by_column(
    table: Table, names: Sequence[str], reading: Reading
) -> dict[str, ClassColumns]:
    """Return, for each column that is one class's score in a system, that system's columns."""
    group_of: dict[str, ClassColumns] = {}
    for group in class_columns(names, reading.axes.library):
        if is_class_system(group, table, reading):
            _refuse_unknown_classes(group, table, names, reading.axes)
            group_of |= dict.fromkeys(group.found, group)
    return group_of


def _refuse_unknown_classes(
    group: ClassColumns, table: Table, names: Sequence[str], axes: Axes
) -> None:
    """Raise an error if other columns under the group's prefix seem to score further classes."""
    if not group.prefix:
        return
    siblings = [name for name in names if name.startswith(group.prefix) and name not in group.found]
    if all(map(is_number, axes.library)):
        suspects = [name for name in siblings if is_number(name.removeprefix(group.prefix))]
    else:
        suspects = [name for name in siblings if _is_class_like(name, group)]
    if suspects:
        raise InputError(
            f"{table.where}: {listing(group.found)} look like a score per class, but "
            f"{listing(suspects)} would then score a class that the truth does not have. If so, "
            f"list every class in `labels=`. Otherwise name the systems in `system=`."
        )


def _is_class_like(name: str, group: ClassColumns) -> bool:
    """Return whether a name under the group's prefix seems to end with a class.

    It does not if it is a column of another system under a longer prefix, or of decisions.
    """
    prefix_length = len(group.prefix)
    ending = name[prefix_length:]
    return (
        group.prefix[-1] in SEPARATORS
        and not any(ending.endswith(column[prefix_length:]) for column in group.found)
        and match_key(ending) not in _DECISION_ENDINGS
    )


def _leave_out_non_classifiers(
    selection: Selection, table: Table, events: Events, truth_name: str | None
) -> None:
    """Leave out each system whose values show that it is no classifier.

    If that would leave none, they stay, with a warning.
    """
    systems = [Outputs(source, table, events) for source in selection.sources]
    for system in systems:
        for column in system.columns:
            events.require_length(
                len(column.parse(system.source.missing_value).values), column.where
            )
    reasons = reasons_to_leave(systems, truth_name)
    kept = [system for system in systems if system.source.name not in reasons]
    if not kept:
        selection.doubts += [
            f"{name} seems to be no classifier ({reason}), but the table has nothing else. If it "
            "is one, name it in `system=`."
            for name, reason in reasons.items()
        ]
        return
    selection.sources = [system.source for system in kept]
    selection.doubts += doubts_about(kept)
    for system in systems:
        if system.source.name in reasons:
            selection.left |= dict.fromkeys(system.source.columns, reasons[system.source.name])


def _leave_out_stray_scores(selection: Selection, table: Table, reading: Reading) -> None:
    """Leave out each single score that is only row numbers, or fits no family.

    Such a score yields only to real systems, so the last system always stays.
    """
    class_count = len(reading.axes.library)
    for source in list(selection.sources):
        if source.form != SCORE or len(selection.sources) == 1:
            continue
        if class_count > 2 and not reading.numbers_are_scores:
            if all(other.form == SCORE for other in selection.sources):
                return
            reason = f"one score for {class_count} classes that have no order"
        elif source.name == table.names[0] and _counts_rows(table[source.name]):
            reason = ROW_NUMBERS
        else:
            continue
        selection.sources.remove(source)
        selection.left[source.name] = reason


def _counts_rows(column: Column) -> bool:
    """Return whether the column holds consecutive integers that start at 0 or 1."""
    parsed = column.parse()
    return (
        parsed.written_as_integers
        and parsed.values[0] in (0, 1)
        and bool((np.diff(parsed.values) == 1).all())
    )
