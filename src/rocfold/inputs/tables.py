"""Named columns, whether they come from a dict, a pandas or Polars frame, Arrow, or a file."""

from collections.abc import Mapping, Sequence
from typing import Any

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex
from rocfold.inputs.column_types import reason_in_name, reasons_in_metadata
from rocfold.inputs.columns import ArrayColumn, Column

# A pandas or Polars frame, or an Arrow table or record batch. It is known by its attributes, as
# none of those libraries may be installed.
Frame = Any


class Table:
    """Columns by name. `where` is the table as a message names it.

    Each of `columns` is a `Column`, or a user's data that becomes one when it is first asked for.
    """

    def __init__(self, where: str, names: Sequence[str], columns: Sequence[object]) -> None:
        self.where = where
        self.names = tuple(names)
        self._columns = list(columns)
        self._index = NameIndex(self.names)

    def find(self, name: object) -> str | None:
        """Return the column's name as the table spells it, or None if it has no such column."""
        if str(name) in self.names:
            return str(name)
        index = self._index.find(name)
        return None if index is None else self.names[index]

    def original_name(self, name: str) -> str:
        """Return what the column was called where it came from, before any files were joined."""
        return name

    def require(self, name: object, advice: str) -> str:
        """Return the column's name as `find` does, or raise an error that ends with `advice`."""
        spelling = self.find(name)
        if spelling is None:
            raise InputError(
                f"{self.where} has no column {name!r}; its columns are "
                f"{listing(self.names, most=20)}. {advice}"
            )
        return spelling

    def __getitem__(self, name: str) -> Column:
        """Return the column with exactly this name."""
        if self.names.count(name) > 1:
            raise InputError(f"{self.where} has two columns named {name!r}. Rename one.")
        index = self.names.index(name)
        column = self._columns[index]
        if not isinstance(column, Column):
            where = f"{self.where}, column {name!r}"
            column = ArrayColumn(column, where, why_no_system=reason_in_name(name))
            self._columns[index] = column
        return column


def is_frame(data: object) -> bool:
    """Return whether the data has named columns and two dimensions, as a frame does."""
    return hasattr(data, "columns") and len(getattr(data, "shape", ())) == 2


def as_table(data: object, where: str) -> Table | None:
    """Return the data as a table if it has named columns, and otherwise None."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        return Table(where, [str(name) for name in data], list(data.values()))
    if is_frame(data):
        return _from_frame(data, where)
    return None


def frame_names(frame: Frame) -> list[object]:
    """Return the names of a frame's columns. Arrow's `columns` are the columns themselves."""
    return list(frame.column_names if _is_arrow_table(frame) else frame.columns)


def _is_arrow_table(frame: Frame) -> bool:
    # The class is asked, because a pandas frame has each of its columns as an attribute.
    return hasattr(type(frame), "column_names")


def _from_frame(frame: Frame, where: str) -> Table:
    names = frame_names(frame)
    if len(set(names)) < len(names):
        raise InputError(f"{where} has two columns of one name: {listing(names)}. Rename one.")
    columns = [frame[name] for name in names]
    if _is_arrow_table(frame):
        reasons = reasons_in_metadata((frame.schema.metadata or {}).get(b"pandas"))
        for index, name in enumerate(names):
            if name in reasons:
                reason = reasons[str(name)]
                column_where = f"{where}, column {name!r}"
                columns[index] = ArrayColumn(frame[name], column_where, why_no_system=reason)
    return Table(where, [str(name) for name in names], columns)
