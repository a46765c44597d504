"""Turning one entry of `system=` into a source."""

from collections.abc import Mapping

from rocfold.core.errors import InputError
from rocfold.core.labels import NameIndex, match_key
from rocfold.core.systems import CLASS_SCORES, Source
from rocfold.inputs.class_systems import ClassSystem, candidate_systems, is_whole
from rocfold.inputs.system_forms import (
    WITH_CONFIDENCE,
    Reading,
    confidence_source,
    source_of,
    source_of_column,
)
from rocfold.inputs.tables import Table


def source_from_spec(table: Table, spec: object, reading: Reading) -> Source:
    """Return the source that one entry of `system=` describes.

    The entry is COLUMNS, NAME=COLUMNS, or a pair of the two. The columns are one column, the prefix
    of one column per class, LABEL+CONFIDENCE, or class:column,class:column or a dict of those.
    """
    if isinstance(spec, Source):
        return spec
    if isinstance(spec, tuple) and len(spec) == 2:
        name, columns = spec
    elif "=" in str(spec) and table.find(spec) is None:
        name, columns = _parse_spec(str(spec), table)
    else:
        name = columns = str(spec)
    system_reading = reading.for_system(name)
    if isinstance(columns, Mapping):
        return _from_columns_by_class(table, name, columns, system_reading)
    # A system that was given no name of its own takes the table's spelling.
    is_named_by_columns = name == columns
    system = _system_with_prefix(table, columns, system_reading)
    if system is not None:
        return system.source(system.group.name if is_named_by_columns else name, system_reading)
    pair = _label_and_confidence(table, columns)
    if pair is not None:
        name = pair[1] if is_named_by_columns else name
        return confidence_source(name, table, pair, system_reading)
    column = table.require(columns, "Name a column, or the prefix of one column per class.")
    name = column if is_named_by_columns else name
    return source_of_column(name, table[column], [column], reading)


def _parse_spec(spec: str, table: Table) -> tuple[str, str | dict[str, str]]:
    """Return the name and the columns in NAME=column or NAME=class:column,class:column."""
    name, columns = _split_at("=", spec)
    if ":" not in columns or table.find(columns) is not None:
        return name, columns
    pairs = [_class_and_column(pair, table) for pair in columns.split(",")]
    by_class = dict(pairs)
    are_filled_in = all(label and column for label, column in pairs)
    if not name or not are_filled_in or len(by_class) < len(pairs):
        raise InputError(f"`system=` {spec!r} must read NAME=class:column,class:column.")
    return name, by_class


def _class_and_column(pair: str, table: Table) -> tuple[str, str]:
    """Return the parts of class:column, either of which may hold a colon itself."""
    for place in (place for place, mark in enumerate(pair) if mark == ":"):
        if table.find(pair[place + 1 :]) is not None:
            return pair[:place].strip(), pair[place + 1 :].strip()
    return _split_at(":", pair)


def _split_at(separator: str, text: str) -> tuple[str, str]:
    before, _, after = text.partition(separator)
    return before.strip(), after.strip()


def _from_columns_by_class(
    table: Table, name: str, by_class: Mapping[object, object], reading: Reading
) -> Source:
    """Return the source of per-class scores. An entry for a confuser is allowed, and ignored."""
    library = reading.axes.library
    confusers = NameIndex([label for label in reading.axes.labels if label not in library])
    given = NameIndex(reading.given_labels)
    is_merged = len(by_class) == len(given.names) > 0 and None not in map(given.find, by_class)
    wanted = {label: column for label, column in by_class.items() if confusers.find(label) is None}
    order = (given if is_merged else NameIndex(library)).arrange(list(wanted), f"`system=` {name}")
    columns = [table.require(column, "Check `system=`.") for column in wanted.values()]
    if len(set(columns)) < len(columns):
        raise InputError(f"`system=` {name} uses one column for two classes.")
    columns = [columns[position] for position in order]
    return source_of(name, CLASS_SCORES, columns, reading, is_merged=is_merged)


def _system_with_prefix(table: Table, prefix: object, reading: Reading) -> ClassSystem | None:
    """Return the per-class columns under this prefix, unless it is the whole name of a column."""
    systems = candidate_systems(table.names, reading)
    if table.find(prefix) is not None:
        return None
    for system in systems:
        group = system.group
        has_prefix = match_key(prefix) in (match_key(group.name), match_key(group.prefix))
        if has_prefix and is_whole(system, table):
            return system
    return None


def _label_and_confidence(table: Table, columns: object) -> tuple[str, str] | None:
    """Return the two columns in LABEL+CONFIDENCE, unless one column has that whole name."""
    label, confidence = map(table.find, _split_at(WITH_CONFIDENCE, str(columns)))
    if WITH_CONFIDENCE not in str(columns) or table.find(columns) or not (label and confidence):
        return None
    return label, confidence
