"""A long table with a row for each event, and the columns SYSTEM.COLUMN for the outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rocfold.core.labels import match_key
from rocfold.core.systems import Source
from rocfold.inputs.derived_columns import PickedRows
from rocfold.inputs.long.layout import Layout
from rocfold.inputs.system_forms import WITH_CONFIDENCE
from rocfold.inputs.tables import Table


@dataclass(frozen=True)
class Part:
    """One system's rows of a long table's column; or, for None, each event's first row."""

    column: str
    system: int | None = None


class WideTable(Table):
    """The events of a long table. `left` says why each of its columns is not among the `parts`."""

    def __init__(
        self, table: Table, layout: Layout, parts: Mapping[str, Part], left: Mapping[str, str]
    ) -> None:
        self.layout = layout
        self.left = dict(left)
        self._parts = parts
        self._system_names = layout.system_names(table)
        first_rows = layout.first_rows()
        rows = layout.rows_by_system()
        columns = []
        for part in parts.values():
            if part.system is None:
                columns.append(PickedRows(table[part.column], first_rows))
            else:
                absent = f"an event that has no row for {self._system_names[part.system]!r}"
                columns.append(PickedRows(table[part.column], rows[part.system], absent))
        super().__init__(table.where, list(parts), columns)

    def original_name(self, name: str) -> str:
        return self._parts[name].column if name in self._parts else name

    def owner(self, name: str) -> str | None:
        """Return the system that a name starts with."""
        owners = [system for system in self._system_names if name.startswith(f"{system}.")]
        return max(owners, key=len, default=None)

    def system_named(self, name: object) -> str | None:
        """Return the long table's system of this name, or None if it has none."""
        names = self._system_names
        return next((system for system in names if match_key(system) == match_key(name)), None)

    def with_short_names(self, sources: Sequence[Source], kept: Sequence[str]) -> list[Source]:
        """Return the sources, with each that is its system's only one named as that system.

        Those whose names are to be `kept` stay as they are.
        """
        kept_keys = set(map(match_key, kept))
        owners = [self.owner(source.columns[-1]) for source in sources]
        renamed = []
        for source, owner in zip(sources, owners):
            is_only_one = owners.count(owner) == 1 and owner == self.owner(source.name)
            if owner is not None and is_only_one and match_key(source.name) not in kept_keys:
                source = replace(source, name=owner)
            renamed.append(source)
        return renamed

    def names_among(self, sources: Sequence[Source], names: Sequence[object]) -> list[object]:
        """Return the names, with each of a column or a system replaced by those of its sources."""
        found: list[object] = []
        for name in names:
            meant = [
                source.name
                for source in sources
                if match_key(name) == match_key(self.original_name(source.columns[0]))
                or match_key(name) == match_key(self.owner(source.columns[0]))
            ]
            found += meant or [name]
        return found

    def for_each_system(self, name: object) -> list[object]:
        """Return a long table's column, prefix or LABEL+CONFIDENCE as each system has it."""
        if not isinstance(name, str) or self.find(name):
            return [name]
        halves = name.split(WITH_CONFIDENCE)
        start = match_key(system_part(self._system_names[0], halves[-1]))
        if not any(match_key(column).startswith(start) for column in self.names):
            return [name]
        return [
            WITH_CONFIDENCE.join(self.find(half) or system_part(system, half) for half in halves)
            for system in self._system_names
        ]


def system_part(system: str, column: str) -> str:
    """Return the name of one system's part of a column."""
    return f"{system}.{column.removeprefix('.')}"


def class_part(label: str, column: str) -> str:
    """Return the name of one class's part of a column, in a table with a row for each class."""
    return f"{column}.{label}"
