"""What a column's type, or its table's metadata, says about it. No cells need to be read."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from rocfold.core.labels import Label
from rocfold.inputs.coding import TIME_TYPES, is_null

# The reasons for which a column is no system, as a summary gives them.
INDEX = "the table's index"
TIMES = "dates or times"
LISTS = "lists"
RECORDS = "records"
BYTES = "bytes"

# A list, an array, or a column of pandas, Polars or Arrow, none of which may be installed.
_AnyColumn = Any

# NumPy, pandas, Polars, Arrow and DuckDB start the names of their types alike.
_TYPE_NAMES = {
    TIMES: re.compile(r"date|time|duration|period|interval$|month_day_nano|.*pandas\.period"),
    LISTS: re.compile(r"(large_|fixed_size_)?list|array"),
    RECORDS: re.compile(r"struct|map|union"),
    BYTES: re.compile(r"(large_|fixed_size_)?binary|blob|bytes|\|s\d"),
}
_CELL_TYPES: dict[str, tuple[type, ...]] = {
    TIMES: TIME_TYPES,
    LISTS: (list, tuple, set, frozenset, np.ndarray),
    RECORDS: (Mapping,),
    BYTES: (bytes, bytearray),
}
# What pandas and Dask call an index without a name when they store it.
_STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def reason_in_type(column_type: object) -> str | None:
    """Return why no column of this type is a system, or None if one may be."""
    name = str(column_type).lower()
    return next((reason for reason, start in _TYPE_NAMES.items() if start.match(name)), None)


def reason_in_name(name: str) -> str | None:
    """Return `INDEX` if a library gave the column this name when it stored an index."""
    return INDEX if _STORED_INDEX.fullmatch(name) else None


def reason_in_column(column: _AnyColumn) -> str | None:
    """Return why a column in memory is no system: by its type, or else by its first object."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return None
    column_type = getattr(column, "dtype", getattr(column, "type", None))
    # Categories have a type of their own.
    column_type = getattr(getattr(column_type, "categories", None), "dtype", column_type)
    is_list = isinstance(column, list | tuple)
    if not is_list and (str(column_type).lower() != "object" or getattr(column, "ndim", 1) != 1):
        return reason_in_type(column_type)
    cell = next((cell for cell in column if not is_null(cell)), None)
    is_matrix_of_one_column = is_list and all(map(_has_one_item, column))
    if isinstance(cell, Label) or is_matrix_of_one_column:
        return None
    return next((reason for reason, types in _CELL_TYPES.items() if isinstance(cell, types)), None)


def _has_one_item(cell: object) -> bool:
    if isinstance(cell, np.ndarray):
        return cell.size == 1
    return isinstance(cell, list | tuple) and len(cell) == 1


def reasons_in_metadata(pandas_metadata: bytes | None) -> dict[str, str]:
    """Return by name the columns that are no system, from the JSON that pandas stores with a table.

    Metadata that cannot be understood says nothing, since the table can be read without it.
    """
    try:
        document = json.loads(pandas_metadata or b"")
        # An index that is only a range is described by a dict, and is not stored.
        reasons = {name: INDEX for name in document["index_columns"] if isinstance(name, str)}
        for column in document["columns"]:
            reason = reason_in_type(column.get("numpy_type"))
            if reason is not None:
                reasons[str(column.get("field_name"))] = reason
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
    return reasons


def ordered_categories(column: _AnyColumn) -> list[object] | None:
    """Return the categories from lowest to highest, if the column's type gives them an order."""
    column_type: Any = getattr(column, "dtype", None)
    if getattr(column_type, "ordered", False) or type(column_type).__name__ == "Enum":
        return list(column_type.categories)
    return None
