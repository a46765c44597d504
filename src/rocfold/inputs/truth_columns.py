"""A truth that is spread over several columns: a flag for each class, or two ids that agree."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, match_key
from rocfold.inputs.cells import as_cells
from rocfold.inputs.class_columns import SEPARATORS
from rocfold.inputs.coding import Coded
from rocfold.inputs.columns import ArrayColumn, Column
from rocfold.inputs.derived_columns import LabelColumn
from rocfold.inputs.name_hints import suggests_decision, suggests_output, suggests_truth, words_of
from rocfold.inputs.tables import Table, as_table, is_frame

# In `truth=`, this stands between two columns that agree for the positive events.
_SAME = "=="
_ROW_TYPES = (list, tuple, np.ndarray)
_USUAL_NAME = "truth"
_FLAG_OF = {"0": 0.0, "false": 0.0, "1": 1.0, "true": 1.0}
# Beyond this width, a table is not searched for flags that the user did not name.
_MOST_COLUMNS_SEARCHED = 5000
_FEW_LABELS = 20


@dataclass(frozen=True)
class TruthColumns:
    """A table's truth, and the names of the columns that it is made from."""

    column: Column
    names: tuple[str, ...]


def find_truth(table: Table, name: str) -> TruthColumns | None:
    """Return the truth that `truth=` names, or None if the table has none of that name.

    The name is that of a column, the prefix of a flag for each class, a list A,B,C of such flags,
    or A==B. The usual name also finds the one set of flags that is named like a truth.
    """
    found = table.find(name)
    if found is not None:
        return TruthColumns(table[found], (found,))
    for separator, combine in ((_SAME, _agreement), (",", _from_flags)):
        parts = [table.find(part.strip()) for part in name.split(separator)]
        if len(parts) > 1 and None not in parts:
            return combine(table, [part for part in parts if part is not None])
    groups = _groups_by_stem(table)
    named = [names for stem, names in groups.items() if match_key(stem) == match_key(name)]
    if not named and match_key(name) == _USUAL_NAME:
        named = [
            names
            for stem, names in groups.items()
            if suggests_truth(stem) and _are_flags(table, names)
        ]
        # Two such sets, as labels.0 and its longer stem, may be the very same columns.
        named = [list(names) for names in dict.fromkeys(map(tuple, named))]
    return _from_flags(table, named[0]) if len(named) == 1 else None


def require_truth(table: Table, name: str) -> TruthColumns:
    """Return what `find_truth` does, or raise an error that points to a likelier truth."""
    truth = find_truth(table, name)
    if truth is not None:
        return truth
    raise InputError(
        f"{table.where} has no column {name!r}; its columns are {listing(table.names, most=20)}. "
        f"{_advice(table, name)}"
    )


def _advice(table: Table, name: str) -> str:
    if os.path.isfile(name):  # noqa: PTH113
        return f"If the file {name} holds the truth, list it among the files too."
    names = [column for column in table.names if table.names.count(column) == 1]
    flags = [column for column in names[:_MOST_COLUMNS_SEARCHED] if _are_flags(table, [column])]
    sets = {
        stem: names for stem, names in _groups_by_stem(table).items() if set(names) <= set(flags)
    }
    for spec, members in (sets | {",".join(flags): flags}).items():
        if len(members) > 1 and _have_one_flag_a_row(table, members):
            return (
                f"If {listing(members, most=3)} flag each class, give `truth=` {shlex.quote(spec)}"
            )
    likely = [column for column in names if suggests_truth(column)]
    # Beside Score, a column Label is as likely to be the prediction.
    has_predicted_label = any(
        suggests_output(column) and suggests_decision(column) for column in names
    )
    if not has_predicted_label and sum(_has_few_labels(table, column) for column in names[:50]) > 1:
        likely = [column for column in likely if not suggests_decision(column)]
    if likely:
        return f"Name the right one, as in `truth=` {shlex.quote(likely[0])}"
    subjects = [column for column in names if "subject" in words_of(column)]
    if len(subjects) == 2:
        spec = shlex.quote(_SAME.join(subjects))
        return f"If an event is positive where two identities agree, give `truth=` {spec}"
    return "Name the right one in `truth=`."


def _has_few_labels(table: Table, name: str) -> bool:
    try:
        return 2 <= table[name].distinct_count() <= _FEW_LABELS
    except InputError:
        return False


def _have_one_flag_a_row(table: Table, names: Sequence[str]) -> bool:
    flags = [_flags(table[name]) for name in names]
    return bool((np.sum([column for column in flags if column is not None], axis=0) == 1).all())


def one_hot_column(data: object, where: str, labels: Sequence[Label] | None) -> Column | None:
    """Return a truth that was given as a matrix or a frame of flags, or None for any other.

    A matrix's columns follow the `labels`, or else are the classes 0, 1, 2, …
    """
    if is_frame(data):
        table = as_table(data, where)
        assert table is not None
        return _from_flags(table, list(table.names)).column if len(table.names) > 1 else None
    is_nested = isinstance(data, list | tuple) and len(data) > 0 and isinstance(data[0], _ROW_TYPES)
    if not is_nested and len(getattr(data, "shape", ())) != 2:
        return None
    cells = as_cells(data.toarray() if hasattr(data, "toarray") else data, where)
    if cells.ndim != 2 or cells.shape[1] < 2:
        return None
    width = cells.shape[1]
    if labels is not None and len(labels) != width:
        raise InputError(f"{where} has {width} columns, but `labels=` has {len(labels)} classes.")
    columns = [ArrayColumn(cells[:, code], f"{where}, column {code}") for code in range(width)]
    return _flagged_class(columns, tuple(labels or range(width)))


def _groups_by_stem(table: Table) -> dict[str, list[str]]:
    """Return the sets of two or more columns whose names start, or end, with the same words."""
    groups: dict[tuple[bool, str], list[str]] = {}
    for name in dict.fromkeys(table.names):
        for place in (place for place, letter in enumerate(name) if letter in SEPARATORS):
            before = name[:place].strip(SEPARATORS)
            after = name[place:].strip(SEPARATORS + ")")
            if before and after:
                groups.setdefault((True, before), []).append(name)
                groups.setdefault((False, after), []).append(name)
    by_stem = {stem: list(dict.fromkeys(names)) for (_, stem), names in sorted(groups.items())}
    return {stem: names for stem, names in by_stem.items() if len(names) > 1}


def _from_flags(table: Table, names: list[str]) -> TruthColumns:
    column = _flagged_class([table[name] for name in names], _class_names(names))
    return TruthColumns(column, tuple(names))


def _class_names(names: list[str]) -> tuple[str, ...]:
    """Return the names without the whole words that they all start or end with."""
    start = os.path.commonprefix(names)  # noqa: RUF071
    end = os.path.commonprefix([name[::-1] for name in names])  # noqa: RUF071
    skipped_start, skipped_end = (
        max(shared.rfind(separator) for separator in SEPARATORS) + 1 for shared in (start, end)
    )
    if skipped_start:
        skipped_end = int(start[skipped_start - 1] == "(")
    classes = tuple(name[skipped_start : len(name) - skipped_end] for name in names)
    return classes if all(classes) and len(set(classes)) == len(classes) else tuple(names)


def _flagged_class(columns: Sequence[Column], classes: tuple[Label, ...]) -> Column:
    """Return the class whose flag is set in each row. A row without one has no truth."""
    size = len(columns[0].coded.codes)
    codes = np.full(size, -1, np.int32)
    for code, column in enumerate(columns):
        flags = _flags(column)
        if flags is None or len(flags) != size:
            raise InputError(
                f"{column.where} is taken for the flag of a class, but does not hold 0 or 1 for "
                "each event. Give the truth as one label per event, before the scores."
            )
        twice = (flags == 1) & (codes >= 0)
        if twice.any():
            row = int(twice.argmax())
            raise InputError(
                f"{column.at(row)}: the event is of both {classes[codes[row]]!r} and "
                f"{classes[code]!r}. If events can have several labels, judge one at a time: give "
                "its column alone in `truth=`, and its scores in `system=`."
            )
        codes[flags == 1] = code
    return LabelColumn(Coded(classes, codes), columns[0])


def _are_flags(table: Table, names: Sequence[str]) -> bool:
    if any(table.names.count(name) > 1 or table[name].why_no_system for name in names):
        return False
    return all(_flags(table[name]) is not None for name in names)


def _flags(column: Column) -> Floats | None:
    """Return a column of 0 and 1, or of false and true, as numbers; or None for any other."""
    try:
        parsed = column.parse()
    except InputError:
        return None
    if not parsed.text_count:
        values = np.nan_to_num(parsed.values, posinf=2, neginf=2)
        return values if ((values == 0) | (values == 1)).all() else None
    coded = column.coded
    keys = [match_key(label) for label in coded.labels[: len(_FLAG_OF) + 1]]
    if len(coded.labels) > len(_FLAG_OF) or not _FLAG_OF.keys() >= set(keys):
        return None
    return np.asarray(np.array([*(_FLAG_OF[key] for key in keys), 0.0])[coded.codes])


def _agreement(table: Table, names: list[str]) -> TruthColumns:
    """Return "true" where the columns hold the same label, and "false" where they do not."""
    code_of: dict[str, int] = {}
    codes = []
    for name in names:
        coded = table[name].coded
        shared_codes = [code_of.setdefault(str(label), len(code_of)) for label in coded.labels]
        codes.append(coded.recode(shared_codes))
    agree = np.all([other == codes[0] for other in codes], axis=0)
    is_missing = np.any([column < 0 for column in codes], axis=0)
    coded = Coded(("false", "true"), np.where(is_missing, -1, agree).astype(np.int8))
    return TruthColumns(LabelColumn(coded, table[names[0]]), tuple(names))
