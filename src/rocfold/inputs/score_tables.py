"""Which columns of a score table are systems."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import (
    NameIndex,
    is_number,
    match_key,
)
from rocfold.core.systems import CLASS_SCORES, SCORE, Source
from rocfold.inputs.class_columns import SEPARATORS, ClassColumns, class_columns
from rocfold.inputs.columns import Column
from rocfold.inputs.system_forms import Reading, form_of, named_column, source_of
from rocfold.inputs.tables import Table

_BOOKKEEPING = (
    (r"|unnamed: ?\d+|row ?(names?|no|num|number)?|index|idx|#|no\.?", "row numbers"),
    (r"\.\.\.\d+|__index_level_\d+__", "row numbers"),
    (r"id|.*[ _.-]id|id[ _.-].*|uuid", "an id"),
    (r"((sample|case|event)[ _.-]?)?weights?", "looks like weights, but is not named as such"),
    (r"groups?|folds?|split|resample|subject|patient|scene|site|session", "a grouping"),
)
MAX_SYSTEMS = 1000
_CONFUSERS_OWN = "a confuser's own score"
_NAME_THEM = "Name the systems in `system=`."


@dataclass
class Selection:
    """The systems of a table, and why each other column was left."""

    sources: list[Source] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)


def find_systems(table: Table, taken: Sequence[str], reading: Reading) -> Selection:
    """Every system in the table. `taken` are the columns that already have another use."""
    declared = [_pick(table, name, reading) for name in reading.own_labels]
    taken = [*taken, *(column for source in declared for column in source.columns)]
    names = [name for name in dict.fromkeys(table.names) if name not in taken]
    selection = Selection(
        left=dict.fromkeys(_confuser_columns(names, reading.axes), _CONFUSERS_OWN)
    )
    names = [name for name in names if name not in selection.left]
    for name in names:
        for pattern, reason in _BOOKKEEPING:
            if re.fullmatch(pattern, match_key(table.own_name(name))) or re.fullmatch(
                r".*[a-z](Id|ID)", name
            ):
                selection.left.setdefault(name, reason if name[-2:].lower() != "id" else "an id")
    group_of: dict[str, ClassColumns] = {}
    for group in class_columns(names, reading.axes.library):
        if _is_system(group, table, names, reading):
            group_of |= dict.fromkeys(group.found, group)
    lone = len(names) - len(group_of.keys() | (selection.left.keys() & set(names)))
    refuse_too_many(lone + len(set(group_of.values())))
    for name in names:
        if name in group_of:
            selection.left.pop(name, None)
            source = source_of(group_of[name].name, CLASS_SCORES, group_of[name].found, reading)
            if source not in selection.sources:
                selection.sources.append(source)
        elif name not in selection.left:
            if (form := form_of(table[name], reading)) is None:
                selection.left[name] = "neither plain numbers nor class labels"
            else:
                selection.sources.append(source_of(name, form, [name], reading))
    _leave_non_systems(selection, table, reading)
    selection.sources += declared
    selection.sources.sort(key=lambda source: table.names.index(source.columns[0]))
    if table.names[0]:
        selection.left.update({"": "no name"} if "" in selection.left else {})
    if not selection.sources:
        reasons = "; ".join(f"{name!r}: {why}" for name, why in selection.left.items())
        raise InputError(
            f"{table.where} has no column of scores or class labels"
            + (f" ({reasons}). {_NAME_THEM}" if reasons else ".")
        )
    return selection


def refuse_too_many(systems: int) -> None:
    if systems > MAX_SYSTEMS:
        raise InputError(
            f"There are {systems:,} systems; the limit is {MAX_SYSTEMS:,}. "
            "Name the ones you want in `system=`."
        )


def _confuser_columns(names: Sequence[str], axes: Axes) -> list[str]:
    return [
        column
        for group in ([] if axes.in_library.all() else class_columns(names, axes.labels))
        for column, known in zip(group.columns, axes.in_library)
        if column is not None and not known and len(group.found) > 1
    ]


def _is_system(group: ClassColumns, table: Table, names: Sequence[str], reading: Reading) -> bool:
    library = reading.axes.library
    if not group.complete:
        if len(group.found) < 2 or 2 * len(group.found) < len(library):
            return False
        absent = library[group.columns.index(None)]
        wanted = f"{group.prefix}{absent}"
        raise InputError(
            f"{table.where} has {listing(group.found)}, but no column {wanted!r} "
            f"for class {absent!r}. Add it, or map the columns with "
            "`system=` NAME=class:column,class:column."
        )
    numbered = all(map(is_number, library))
    siblings = [
        name
        for name in names
        if group.prefix and name.startswith(group.prefix) and name not in group.found
        and (is_number(name[len(group.prefix) :]) if numbered else _is_class_like(name, group))
    ]  # fmt: skip
    if siblings:
        raise InputError(
            f"{table.where}: {listing(group.found)} look like a score per class, but "
            f"{listing(siblings)} would then score a class that the truth does not have. If so, "
            f"list every class in `labels=`. Otherwise name the systems in `system=`."
        )
    return True


def _is_class_like(name: str, group: ClassColumns) -> bool:
    """A sibling under the same prefix, and not a column of another system or of decisions."""
    ending = name[len(group.prefix) :]
    return (
        group.prefix[-1] in SEPARATORS
        and not any(ending.endswith(own[len(group.prefix) :]) for own in group.found)
        and match_key(ending) not in ("class", "label", "decision", "prediction", "pred")
    )


def _leave_non_systems(selection: Selection, table: Table, reading: Reading) -> None:
    """A lone score that is only row numbers, or fits no family, yields to the real systems."""
    for source in list(selection.sources):
        if source.form != SCORE or len(selection.sources) == 1:
            continue
        if len(reading.axes.library) > 2 and not reading.numbers_are_scores:
            if all(other.form == SCORE for other in selection.sources):
                return
            reason = f"one score for {len(reading.axes.library)} classes that have no order"
        elif source.name == table.names[0] and _counts_rows(table[source.name]):
            reason = "row numbers"
        else:
            continue
        selection.sources.remove(source)
        selection.left[source.name] = reason


def _counts_rows(column: Column) -> bool:
    values = column.parse().values
    return column.parse().whole and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def pick_systems(
    table: Table, wanted: Sequence[object], taken: Sequence[str], reading: Reading
) -> Selection:
    """The systems that the user named: NAME, NAME=column, or NAME=class:column,class:column."""
    sources = [_pick(table, spec, reading) for spec in wanted]
    used = [column for source in sources for column in source.columns]
    for column in used:
        if column in taken:
            raise InputError(f"{table.where}: column {column!r} already has another use.")
    left = {name: "not named" for name in table.names if name not in (*used, *taken)}
    confusers = _confuser_columns(table.names, reading.axes)
    return Selection(sources, left | {name: _CONFUSERS_OWN for name in confusers if name in left})


def _pick(table: Table, spec: object, reading: Reading) -> Source:
    if isinstance(spec, tuple) and len(spec) == 2:
        name, columns = spec
    elif "=" in str(spec) and table.find(spec) is None:
        name, columns = _parse_mapping(str(spec))
    else:
        name = columns = str(spec)
    whole, reading = reading, reading.of(name)
    library = reading.axes.library
    if isinstance(columns, Mapping):
        confusers = NameIndex([label for label in reading.axes.labels if label not in library])
        columns = {label: own for label, own in columns.items() if confusers.find(label) is None}
        order = NameIndex(library).arrange(list(columns), f"`system=` {name}")
        found = [table.require(column, "Check `system=`.") for column in columns.values()]
        if len(set(found)) < len(found):
            raise InputError(f"`system=` {name} uses one column for two classes.")
        return source_of(name, CLASS_SCORES, [found[place] for place in order], reading)
    groups = class_columns(table.names, library)
    for group in groups if table.find(columns) is None else []:
        named = match_key(columns) in (match_key(group.name), match_key(group.prefix))
        if named and _is_system(group, table, (), reading):
            name = group.name if name == columns else name
            return source_of(name, CLASS_SCORES, group.found, reading)
    column = table.require(columns, "Name a column, or the prefix of one column per class.")
    return named_column(column if name == columns else name, table[column], [column], whole)


def _parse_mapping(spec: str) -> tuple[str, str | dict[str, str]]:
    name, _, columns = (part.strip() for part in spec.partition("="))
    if ":" not in columns:
        return name, columns
    pairs = [[side.strip() for side in pair.partition(":")[::2]] for pair in columns.split(",")]
    if not name or not all(map(all, pairs)) or len({label for label, _ in pairs}) < len(pairs):
        raise InputError(f"`system=` {spec!r} must read NAME=class:column,class:column.")
    return name, {pair[0]: pair[1] for pair in pairs}
