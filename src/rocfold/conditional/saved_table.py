"""The saved form of a table of conditions: the fields `by` and `conditions` of a policy file."""

from collections.abc import Sequence

import numpy as np

from rocfold.core.conditions import ConditionColumn, ConditionTable, condition_key
from rocfold.core.labels import plain_label
from rocfold.storage.json_fields import Document, Fields


def table_fields(table: ConditionTable, entries: Sequence[Document]) -> Document:
    """Return the table as JSON holds it, with each condition's further fields from `entries`."""
    columns = [
        {"name": column.name, "edges": list(column.edges), "bands": list(column.bands)}
        if column.edges
        else {"name": column.name}
        for column in table.columns
    ]
    rows = [{"values": list(row), **entry} for row, entry in zip(table.rows, entries)]
    return {"by": columns, "conditions": rows}


def load_table(fields: Fields) -> tuple[ConditionTable, list[Fields]]:
    """Return the table that `table_fields` wrote, and each condition's fields."""
    columns = tuple(_load_column(Fields(entry)) for entry in fields.get("by", list))
    if not columns:
        raise fields.wrong("by", "at least one column")
    entries = list(map(Fields, fields.get("conditions", list)))
    rows = tuple(tuple(map(plain_label, entry.get("values", list))) for entry in entries)
    distinct = {tuple(map(condition_key, row)) for row in rows if len(row) == len(columns)}
    if not rows or len(distinct) < len(rows):
        raise fields.wrong("conditions", "distinct, with a value for each column of 'by'")
    return ConditionTable(columns, rows), entries


def _load_column(fields: Fields) -> ConditionColumn:
    name = fields.get("name", str)
    if "edges" not in fields.document:
        return ConditionColumn(name)
    edges = fields.array("edges", (max(len(fields.get("edges", list)), 1),))
    column = ConditionColumn(name, tuple(edges.tolist()))
    if (np.diff(edges) <= 0).any() or fields.get("bands", list) != list(column.bands):
        raise fields.wrong("edges", "rising, and those of the bands")
    return column
