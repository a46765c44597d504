"""The sets of a table's columns that are one system with a score for each class."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, is_number, match_key
from rocfold.core.systems import (
    CLASS_SCORES,
    UNNAMED_SYSTEM,
    Source,
    are_log_probabilities,
    are_probabilities,
)
from rocfold.inputs.class_columns import SEPARATORS, ClassColumns, class_columns
from rocfold.inputs.system_forms import Reading, source_of
from rocfold.inputs.tables import Table

# After a system's prefix, these name its column of decisions, and not another class.
_DECISION_ENDINGS = ("class", "label", "decision", "prediction", "pred")
_TOP_ROWS = 100


@dataclass(frozen=True)
class ClassSystem:
    """Columns named after some `classes`: the judged ones, or the labels merged into those."""

    group: ClassColumns
    classes: tuple[Label, ...]

    def source(self, name: str, reading: Reading) -> Source:
        """Return the source of these columns, under this name."""
        is_merged = self.classes != reading.axes.library
        return source_of(name, CLASS_SCORES, self.group.found, reading, is_merged=is_merged)


def candidate_systems(names: Sequence[str], reading: Reading) -> list[ClassSystem]:
    """Return the sets of columns that are named after classes. Some may lack a few."""
    library = reading.axes.library
    merging = reading.axes.merging
    systems = []
    if merging is not None and merging.labels != library:
        groups = _groups(names, merging.labels)
        systems = [ClassSystem(group, merging.labels) for group in groups if group.complete]
    used = {column for system in systems for column in system.group.found}
    free_names = [name for name in names if name not in used]
    return systems + [ClassSystem(group, library) for group in _groups(free_names, library)]


def _groups(names: Sequence[str], classes: tuple[Label, ...]) -> list[ClassColumns]:
    """Return the columns that end with a class and, among more than two, those that start with one.

    Of two classes, each such column is a score by itself.
    """
    groups = class_columns(names, classes)
    if len(classes) == 2:
        return groups
    used = {column for group in groups if len(group.found) > 1 for column in group.found}
    index = NameIndex(classes)
    by_ending: dict[str, list[str | None]] = {}
    for name in names:
        places = [] if name in used else [at for at, mark in enumerate(name) if mark in SEPARATORS]
        for place in places:
            code = index.find(name[:place])
            if code is not None:
                by_ending.setdefault(name[place:], [None] * len(classes))[code] = name
    endings = [ClassColumns(ending, tuple(columns)) for ending, columns in by_ending.items()]
    return groups + [group for group in endings if group.complete]


def is_whole(system: ClassSystem, table: Table) -> bool:
    """Return whether the columns have a score for every class.

    Two or more of them, and at least half, were surely meant as a system. What they lack is then
    an error.
    """
    group = system.group
    if group.complete:
        return True
    if len(group.found) < 2 or 2 * len(group.found) < len(system.classes):
        return False
    absent_class = system.classes[group.columns.index(None)]
    siblings = [name for name in table.names if name in group.found or _is_numbered(name, group)]
    problem = (
        f"{table.where} has {listing(group.found)}, but no column "
        f"{f'{group.prefix}{absent_class}'!r} for class {absent_class!r}."
    )
    if len(siblings) == len(system.classes):
        raise InputError(f"{problem} {_mapping_advice(group.name, siblings, system.classes)}")
    raise InputError(
        f"{problem} Add it, or map the columns with `system=` NAME=class:column,class:column. If "
        f"{absent_class!r} marks the rows that have no truth, give `missing_value=` "
        f"{shlex.quote(str(absent_class))}"
    )


def _is_numbered(name: str, group: ClassColumns) -> bool:
    return name.startswith(group.prefix) and is_number(name.removeprefix(group.prefix))


def refuse_unknown_classes(system: ClassSystem, table: Table, names: Sequence[str]) -> None:
    """Raise an error if other columns under the system's prefix seem to score further classes."""
    group = system.group
    if not group.prefix:
        return
    siblings = [name for name in names if name.startswith(group.prefix) and name not in group.found]
    if all(map(is_number, system.classes)):
        suspects = [name for name in siblings if _is_numbered(name, group)]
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


def about_unmatched_columns(table: Table, names: Sequence[str], reading: Reading) -> str | None:
    """Return a message if some single scores seem to be one per class, under other names."""
    classes = reading.axes.library
    by_stem: dict[str, list[str]] = {}
    for name in names:
        first_word_end = next((at for at, mark in enumerate(name) if at and mark in SEPARATORS), 0)
        last_word_start = max(map(name.rfind, SEPARATORS)) + 1
        stems = (name[:first_word_end], name[:last_word_start], name.rstrip("0123456789"))
        for stem in dict.fromkeys(stem.strip(SEPARATORS) for stem in (*stems, "")):
            by_stem.setdefault(stem, []).append(name)
    for stem, columns in sorted(by_stem.items(), key=lambda pair: -len(pair[0])):
        if len(columns) == len(classes) and _are_of_one_system(table, stem, columns):
            return (
                f"{table.where}: {listing(columns, most=4)} look like a score per class, but are "
                f"not named after the classes {listing(classes, most=4)}. "
                f"{_mapping_advice(stem or UNNAMED_SYSTEM, columns, classes)}"
            )
    return None


def _are_of_one_system(table: Table, stem: str, columns: Sequence[str]) -> bool:
    """Return whether the columns are a distribution, or are numbered from 0 as a matrix's are."""
    endings = [name.removeprefix(stem).strip(SEPARATORS) for name in columns]
    if endings == list(map(str, range(len(columns)))):
        return True
    top = np.column_stack([table[name].parse().values[:_TOP_ROWS] for name in columns])
    top = top[~np.isnan(top).any(axis=1)]
    is_distribution = are_probabilities(top) or are_probabilities(top / 100)
    return len(top) > 0 and (is_distribution or are_log_probabilities(top))


def _mapping_advice(name: str, columns: Sequence[str], classes: Sequence[Label]) -> str:
    pairs = ",".join(f"{label}:{column}" for label, column in zip(classes, columns))
    spec = f"{name.replace('=', ' ')}={pairs}"
    return f"If they are in that order, give `system=` {shlex.quote(spec)}"
