"""Which columns of a score table are systems, and why each of the others is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, SCORE, Source
from rocfold.inputs.class_columns import class_columns
from rocfold.inputs.class_systems import (
    ClassSystem,
    about_unmatched_columns,
    candidate_systems,
    is_whole,
    refuse_unknown_classes,
)
from rocfold.inputs.name_hints import bookkeeping_reason
from rocfold.inputs.screening.confidence import pairing_of
from rocfold.inputs.screening.foreign_labels import foreign_labels_doubt
from rocfold.inputs.screening.outputs import Outputs
from rocfold.inputs.screening.reasons import doubts_about, feature_doubts, reasons_to_leave
from rocfold.inputs.system_forms import (
    WITH_CONFIDENCE,
    Reading,
    column_source,
    confidence_source,
    form_of,
)
from rocfold.inputs.system_specs import source_from_spec
from rocfold.inputs.tables import Table

MAX_SYSTEMS = 1000

_CONFUSER_SCORE = "a confuser's own score"
_UNREADABLE = "neither plain numbers nor class labels"


@dataclass
class Selection:
    """The systems of a table. `left` says, by name, why each other column was left out."""

    sources: list[Source] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    # Warnings about how the columns were read.
    doubts: list[str] = field(default_factory=list)

    def leave(self, source: Source, reason: str) -> None:
        """Make a source's columns ones that are left out."""
        self.sources.remove(source)
        self.left |= dict.fromkeys(source.columns, reason)


def pick_systems(
    table: Table, wanted: Sequence[object], taken: Sequence[str], reading: Reading
) -> Selection:
    """Return the systems that the user named, in any of the ways of `source_from_spec`.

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
    systems = [Outputs.of(source, table, events) for source in selection.sources]
    systems = _leave_out_non_classifiers(selection, systems, truth_name, has_others=bool(declared))
    _pair_confidences(selection, systems, reading)
    _leave_out_unordered_scores(selection, table, reading)
    _add_doubts(selection, systems, events)
    selection.sources = _with_distinct_names(selection.sources)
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
    system_of = _class_systems_by_column(table, names, reading)
    # Counted now, because reading the cells of very many columns would take long.
    lone_columns = sum(name not in system_of and name not in left for name in names)
    refuse_too_many(lone_columns + len({system.group.prefix for system in system_of.values()}))

    sources = []
    for name in names:
        if name in system_of:
            # A class may be named like bookkeeping, as "patient" is.
            left.pop(name, None)
            source = system_of[name].source(system_of[name].group.name, reading)
            if source not in sources:
                sources.append(source)
        elif name not in left:
            form = form_of(table[name], reading)
            if form is None:
                left[name] = _UNREADABLE
            else:
                sources.append(column_source(name, form, table[name], [name], reading))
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
    """Return why the column's type or name shows that it is no system, or None if neither does."""
    by_name = bookkeeping_reason(table.original_name(name))
    if by_name is not None or table.names.count(name) > 1:
        return by_name
    return table[name].why_no_system


def _class_systems_by_column(
    table: Table, names: Sequence[str], reading: Reading
) -> dict[str, ClassSystem]:
    """Return, for each column that is one class's score in a system, that system."""
    system_of: dict[str, ClassSystem] = {}
    for system in candidate_systems(names, reading):
        if is_whole(system, table):
            refuse_unknown_classes(system, table, names)
            system_of |= dict.fromkeys(system.group.found, system)
    return system_of


def _leave_out_non_classifiers(
    selection: Selection, systems: list[Outputs], truth_name: str | None, has_others: bool
) -> list[Outputs]:
    """Leave out each system whose values show that it is no classifier, and return the rest.

    A table's only one stays, with a warning.
    """
    reasons = reasons_to_leave(systems, truth_name)
    kept = [system for system in systems if system.source.name not in reasons]
    if not kept and not has_others and len(systems) == 1:
        selection.doubts += [
            f"{name} seems to be no classifier ({reason}), but the table has nothing else. If it "
            "is one, name it in `system=`."
            for name, reason in reasons.items()
        ]
        return systems
    selection.doubts += doubts_about(kept)
    for system in systems:
        if system.source.name in reasons:
            selection.leave(system.source, reasons[system.source.name])
    return kept


def _pair_confidences(selection: Selection, systems: list[Outputs], reading: Reading) -> None:
    """Read each score that is plainly a label's confidence as that. Of any other, say how to."""
    for score in systems:
        pairing = pairing_of(score, systems)
        if pairing is None:
            continue
        name = score.source.name
        label = pairing.label.source
        if pairing.is_plain:
            place = selection.sources.index(score.source)
            columns = (label.columns[0], score.source.columns[0])
            selection.sources[place] = confidence_source(name, score.table, columns, reading)
        elif len(reading.axes.library) > 2 and not reading.numbers_are_scores:
            spec = pairing.spec(score)
            selection.leave(score.source, f"a confidence; to use it, name the system {spec}")
        else:
            selection.doubts.append(pairing.doubt(score))


def _add_doubts(selection: Selection, systems: list[Outputs], events: Events) -> None:
    """Warn of systems that may be a model's inputs, and of labels that may be predictions."""
    if not systems:
        return
    pairs = {
        source.name: WITH_CONFIDENCE.join(source.columns)
        for source in selection.sources
        if source.confidence_of is not None
    }
    names = {source.name for source in selection.sources}
    kept = [system for system in systems if system.source.name in names]
    selection.doubts += feature_doubts(kept, pairs)
    if any(source.form == LABELS for source in selection.sources):
        return
    unread = [name for name, reason in selection.left.items() if reason == _UNREADABLE]
    doubts = (foreign_labels_doubt(systems[0].table, name, events) for name in unread)
    selection.doubts += filter(None, doubts)


def _with_distinct_names(sources: list[Source]) -> list[Source]:
    """Return the sources, with per-class scores renamed where their prefix is a column too."""
    columns = {source.name for source in sources if source.columns == (source.name,)}
    return [
        replace(source, name=f"{source.name} scores")
        if source.name in columns and source.class_column_names[1:]
        else source
        for source in sources
    ]


def _leave_out_unordered_scores(selection: Selection, table: Table, reading: Reading) -> None:
    """Leave out each single score for more than two classes without an order, which no family fits.

    Such scores yield only to real systems.
    """
    class_count = len(reading.axes.library)
    if class_count == 2 or reading.numbers_are_scores:
        return
    scores = [source for source in selection.sources if source.form == SCORE]
    unmatched = about_unmatched_columns(table, [source.name for source in scores], reading)
    if len(scores) == len(selection.sources):
        if unmatched is not None:
            raise InputError(unmatched)
        return
    if unmatched is not None:
        selection.doubts.append(unmatched)
    for source in scores:
        selection.leave(source, f"one score for {class_count} classes that have no order")
