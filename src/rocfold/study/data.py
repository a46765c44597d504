"""Whatever a user passes as the systems, and the other columns that may be among them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocfold.core.errors import InputError, warn
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.files.file_options import FileOptions
from rocfold.inputs.files.score_files import named_files, read_table
from rocfold.inputs.tables import Table, as_table, is_frame


@dataclass(frozen=True)
class Data:
    """A user's systems: a score table, or else each system's own scores or family by name."""

    table: Table | None
    by_name: dict[str, object]

    def column(self, given: object, option: str) -> object:
        """Return the column for an option that is a column's name, the column itself, or None."""
        if not isinstance(given, str):
            return given
        if self.table is None:
            raise InputError(f"`{option}=` is a column's name, but the systems are not a table.")
        return self.table[_required(self.table, given, option)]

    def columns_taken_by(self, given: object, option: str) -> list[str]:
        """Return the table's columns that an option uses up, which must not become systems."""
        table = self.table
        if table is None or given is None:
            return []
        if isinstance(given, str):
            return [_required(table, given, option)]
        # A column that was passed by value may still be in the frame.
        named = table.find(option)
        if named is not None:
            return [named]
        column = ArrayColumn(given, option)
        likeliest = table.find(getattr(given, "name", ""))
        for name in sorted(table.names, key=lambda name: name != likeliest):
            if column.same_as(table[name]):
                if name != likeliest:
                    warn(f"column {name!r} equals the {option}, so it is not taken for a system.")
                return [name]
        return []


def read_data(
    systems: object, truth: object, files: FileOptions, *, lenient: bool, roles: Sequence[object]
) -> Data:
    """Return a user's systems, read from their files if they are paths.

    `roles` are the weights and groups, which may name columns that joined files share. If
    `lenient`, a join may leave cells empty.
    """
    paths = named_files(systems) if isinstance(truth, str) else []
    if paths and isinstance(truth, str):
        shared = [role for role in roles if isinstance(role, str)]
        return Data(read_table(paths, files, truth=truth, shared=shared, lenient=lenient), {})
    if isinstance(systems, str | os.PathLike):
        raise InputError("With a file of scores, give the truth as its column's name.")
    holds_the_truth = isinstance(systems, Mapping) and isinstance(truth, str)
    if isinstance(systems, Table) or is_frame(systems) or holds_the_truth:
        return Data(as_table(systems, "the table"), {})
    if not isinstance(systems, Mapping):
        return Data(None, {UNNAMED_SYSTEM: systems})
    if not systems:
        raise InputError("The dict of systems is empty.")
    return Data(None, {str(name): scores for name, scores in systems.items()})


def _required(table: Table, name: str, option: str) -> str:
    return table.require(name, f"Name the right one in `{option}=`.")
