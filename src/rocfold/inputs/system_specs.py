"""Turning one entry of `system=` into a source: NAME, NAME=column, or NAME=class:column,…"""

from collections.abc import Mapping

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex, match_key
from rocfold.core.systems import CLASS_SCORES, Source
from rocfold.inputs.class_columns import ClassColumns, class_columns
from rocfold.inputs.system_forms import Reading, source_of, source_of_column
from rocfold.inputs.tables import Table


def source_from_spec(table: Table, spec: object, reading: Reading) -> Source:
    """Return the source that one entry of `system=` describes.

    The entry is text, or a pair of a name and its columns. Those are one column, the prefix of
    one column per class, or a dict of columns by class.
    """
    if isinstance(spec, tuple) and len(spec) == 2:
        name, columns = spec
    elif "=" in str(spec) and table.find(spec) is None:
        name, columns = _parse_spec(str(spec))
    else:
        name = columns = str(spec)
    system_reading = reading.for_system(name)
    if isinstance(columns, Mapping):
        return _from_columns_by_class(table, name, columns, system_reading)
    # A system that was given no name of its own takes the table's spelling.
    is_named_by_columns = name == columns
    group = _group_with_prefix(table, columns, system_reading)
    if group is not None:
        name = group.name if is_named_by_columns else name
        return source_of(name, CLASS_SCORES, group.found, system_reading)
    column = table.require(columns, "Name a column, or the prefix of one column per class.")
    name = column if is_named_by_columns else name
    return source_of_column(name, table[column], [column], reading)


def _parse_spec(spec: str) -> tuple[str, str | dict[str, str]]:
    """Return the name and the columns in NAME=column or NAME=class:column,class:column."""
    name, columns = _split_at("=", spec)
    if ":" not in columns:
        return name, columns
    pairs = [_split_at(":", pair) for pair in columns.split(",")]
    by_class = dict(pairs)
    are_filled_in = all(label and column for label, column in pairs)
    if not name or not are_filled_in or len(by_class) < len(pairs):
        raise InputError(f"`system=` {spec!r} must read NAME=class:column,class:column.")
    return name, by_class


def _split_at(separator: str, text: str) -> tuple[str, str]:
    before, _, after = text.partition(separator)
    return before.strip(), after.strip()


def _from_columns_by_class(
    table: Table, name: str, by_class: Mapping[object, object], reading: Reading
) -> Source:
    """Return the source of per-class scores. An entry for a confuser is allowed, and ignored."""
    library = reading.axes.library
    confusers = NameIndex([label for label in reading.axes.labels if label not in library])
    wanted = {label: column for label, column in by_class.items() if confusers.find(label) is None}
    order = NameIndex(library).arrange(list(wanted), f"`system=` {name}")
    columns = [table.require(column, "Check `system=`.") for column in wanted.values()]
    if len(set(columns)) < len(columns):
        raise InputError(f"`system=` {name} uses one column for two classes.")
    return source_of(name, CLASS_SCORES, [columns[position] for position in order], reading)


def _group_with_prefix(table: Table, prefix: object, reading: Reading) -> ClassColumns | None:
    """Return the per-class columns under this prefix, unless it is the whole name of a column."""
    groups = class_columns(table.names, reading.axes.library)
    if table.find(prefix) is not None:
        return None
    for group in groups:
        has_prefix = match_key(prefix) in (match_key(group.name), match_key(group.prefix))
        if has_prefix and is_class_system(group, table, reading):
            return group
    return None


def is_class_system(group: ClassColumns, table: Table, reading: Reading) -> bool:
    """Return whether the group has a score for every class of the library.

    A group with two or more of them, and at least half, was surely meant as a system. What it
    lacks is then an error.
    """
    if group.complete:
        return True
    library = reading.axes.library
    if len(group.found) < 2 or 2 * len(group.found) < len(library):
        return False
    absent_class = library[group.columns.index(None)]
    absent_column = f"{group.prefix}{absent_class}"
    raise InputError(
        f"{table.where} has {listing(group.found)}, but no column {absent_column!r} "
        f"for class {absent_class!r}. Add it, or map the columns with "
        "`system=` NAME=class:column,class:column."
    )
