"""Named columns, whether they come from a dict, a pandas or Polars frame, or a file."""

from collections.abc import Mapping, Sequence
from typing import Any

from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex
from rocfold.inputs.columns import ArrayColumn, Column


class Table:
    """`where` is the table as a message names it."""

    def __init__(self, where: str, names: Sequence[str], columns: Sequence[Any]) -> None:
        self.where = where
        self.names = tuple(names)
        self._columns = list(columns)
        self._index = NameIndex(self.names)

    def find(self, name: object) -> str | None:
        """The column's name as the table spells it."""
        if str(name) in self.names:
            return str(name)
        index = self._index.find(name)
        return None if index is None else self.names[index]

    def own_name(self, name: str) -> str:
        """What the column was called where it came from."""
        return name

    def require(self, name: object, advice: str) -> str:
        found = self.find(name)
        if found is None:
            raise InputError(
                f"{self.where} has no column {name!r}; its columns are "
                f"{listing(self.names, 20)}. {advice}"
            )
        return found

    def __getitem__(self, name: str) -> Column:
        if self.names.count(name) > 1:
            raise InputError(f"{self.where} has two columns named {name!r}. Rename one.")
        index = self.names.index(name)
        if not isinstance(self._columns[index], Column):
            where = f"{self.where}, column {name!r}"
            self._columns[index] = ArrayColumn(self._columns[index], where)
        column: Column = self._columns[index]
        return column


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and len(getattr(data, "shape", ())) == 2


def as_table(data: Any, where: str) -> Table | None:
    """`data` as a table if it has named columns; otherwise None."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        return Table(where, [str(name) for name in data], list(data.values()))
    if is_frame(data):
        names = list(data.columns)
        if len(set(names)) < len(names):
            raise InputError(f"{where} has two columns of one name: {listing(names)}. Rename one.")
        return Table(where, [str(name) for name in names], [data[name] for name in names])
    return None
