"""A long table with a row for each event, and the columns SYSTEM.COLUMN for the outputs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocfold.core.labels import match_key
from rocfold.core.systems import Source
from rocfold.inputs.columns import Column
from rocfold.inputs.derived_columns import PickedRows
from rocfold.inputs.long.layout import Layout, comparable_cells
from rocfold.inputs.long.recognising import Roles, layout_of, names_the_classes, refuse_differing
from rocfold.inputs.name_hints import bookkeeping_reason, suggests_output, suggests_time
from rocfold.inputs.tables import Table


class WideTable(Table):
    """The events of a long table. `left` says why each of its columns is not among these."""

    def __init__(
        self, table: Table, layout: Layout, roles: Roles, of_events: Sequence[str]
    ) -> None:
        """`of_events` are the columns that must describe the event: the truth, weights, groups."""
        self.layout = layout
        self.left = dict.fromkeys(layout.system_columns, "names the systems")
        self.left |= dict.fromkeys(layout.key_columns, "names the events")
        self._system_names = layout.system_names(table)
        self._original_names: dict[str, str] = {}
        self._rows = layout.rows_by_system()
        self._is_by_class = len(layout.system_columns) == 1 and names_the_classes(
            table[layout.system_columns[0]], roles.truth
        )
        if self._is_by_class:
            self.left[layout.system_columns[0]] = "names the class of each score"
        for name in of_events:
            self.left.pop(name, None)
            refuse_differing(layout, table[name])
        first_rows = layout.first_rows()
        columns: dict[str, Column] = {}
        outputs = []
        for name in dict.fromkeys(table.names):
            if name in layout.system_columns or not name:
                continue
            is_shared = name in of_events or name in layout.key_columns
            if is_shared or (not roles.is_for_policy and self._is_of_event(table, name)):
                columns[name] = PickedRows(table[name], first_rows)
            elif roles.is_for_policy or self._is_output(table, name):
                outputs.append(name)
        # One system's columns stay together, as a label and its confidence must.
        for index in range(layout.system_count):
            for name in outputs:
                columns |= self._spread(table, name, index, both_ways=roles.is_for_policy)
        super().__init__(table.where, list(columns), list(columns.values()))

    def _is_of_event(self, table: Table, name: str) -> bool:
        """Return whether a column is the same in all of an event's rows, and is no prediction."""
        if table[name].why_no_system is not None or suggests_output(name):
            return False
        return self.layout.differing_row(table[name]) is None

    def _is_output(self, table: Table, name: str) -> bool:
        """Return whether a column may hold the systems' outputs. If not, `left` gets the reason."""
        reason = table[name].why_no_system or bookkeeping_reason(name)
        if reason is None and suggests_time(name):
            reason = "dates or times"
        if reason is None and not suggests_output(name):
            cells = comparable_cells(table[name])
            if all(np.ptp(cells[rows[rows >= 0]]) == 0 for rows in self._rows):
                reason = "describes the system"
        if reason is not None:
            self.left[name] = reason
        return reason is None

    def _spread(self, table: Table, name: str, index: int, both_ways: bool) -> dict[str, Column]:
        """Return one system's part of a column, under each name that it may go by."""
        system = self._system_names[index]
        rows = self._rows[index]
        coded = table[self.layout.system_columns[0]].coded
        as_class = f"{name}.{coded.labels[coded.codes[rows.max()]]}"
        names = [as_class] if self._is_by_class else [f"{system}.{name}"]
        if both_ways and len(self.layout.system_columns) == 1:
            names = [f"{system}.{name}", as_class]
        self._original_names |= dict.fromkeys(names, name)
        absent = f"an event that has no row for {system!r}"
        return dict.fromkeys(names, PickedRows(table[name], rows, absent))

    def original_name(self, name: str) -> str:
        return self._original_names.get(name, name)

    def with_short_names(self, sources: Sequence[Source]) -> list[Source]:
        """Return the sources, with each that is its system's only one named as that system."""
        owners = [self.owner(source.name) for source in sources]
        return [
            replace(source, name=owner) if owner and owners.count(owner) == 1 else source
            for source, owner in zip(sources, owners)
        ]

    def owner(self, name: str) -> str | None:
        """Return the system that a name starts with."""
        owners = [system for system in self._system_names if name.startswith(f"{system}.")]
        return max(owners, key=len, default=None)

    def system_named(self, name: object) -> str | None:
        """Return the long table's system of this name, or None if it has none."""
        return next((own for own in self._system_names if match_key(own) == match_key(name)), None)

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
        """Return the name of a long table's column, or of a prefix, as each system has it."""
        is_column = any(
            match_key(original).startswith(match_key(name))
            for original in self._original_names.values()
        )
        if not isinstance(name, str) or self.find(name) or not is_column or self._is_by_class:
            return [name]
        return [f"{system}.{name}" for system in self._system_names]


def widened(table: Table, roles: Roles, of_events: Sequence[str]) -> tuple[Table, list[str]]:
    """Return the table with a row for each event, and any warning that it may be a long one."""
    layout, doubts = layout_of(table, roles)
    return (table if layout is None else WideTable(table, layout, roles, of_events)), doubts
