"""Whatever a user passes as the systems, and the other columns that may be among them."""

import os
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass

from rocfold.core.errors import InputError, warn
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.files.score_files import Files, named_files, read_table
from rocfold.inputs.long.pairing import NOT_LONG, Roles
from rocfold.inputs.long.widening import widened, widened_for_policy
from rocfold.inputs.tables import Table, as_table, is_frame
from rocfold.inputs.truth_columns import find_truth, require_truth
from rocfold.study.settings import Settings


@dataclass(frozen=True)
class Data:
    """A user's systems: a score table, or else each system's own scores or family by name."""

    table: Table | None
    by_name: dict[str, object]
    # Warnings about how the table was read.
    doubts: Sequence[str] = ()

    def column(self, given: object, option: str) -> object:
        """Return the column for an option that is a column's name, the column itself, or None."""
        if not isinstance(given, str):
            return given
        if self.table is None:
            raise InputError(f"`{option}=` is a column's name, but the systems are not a table.")
        if option == "truth":
            return require_truth(self.table, given).column
        return self.table[_required(self.table, given, option)]

    @property
    def scores(self) -> object:
        """The table, or else the dict of systems."""
        return self.by_name if self.table is None else self.table

    def columns_taken_by(self, given: object, option: str) -> list[str]:
        """Return the table's columns that an option uses up, which must not become systems."""
        table = self.table
        if table is None or given is None:
            return []
        if isinstance(given, str) and option == "truth":
            return list(require_truth(table, given).names)
        if isinstance(given, str):
            return [_required(table, given, option)]
        # A column that was passed by value may still be in the frame.
        named = table.find(option)
        if named is not None:
            return [named]
        flags = as_table(given, option) if is_frame(given) else None
        if flags is not None and len(flags.names) > 1:
            return [name for name in flags.names if name in table.names]
        if getattr(given, "shape", ())[1:] > (1,):
            return []
        column = ArrayColumn(given, option)
        likeliest = table.find(getattr(given, "name", ""))
        for name in sorted(table.names, key=lambda name: name != likeliest):
            if column.same_as(table[name]):
                if name != likeliest:
                    warn(f"column {name!r} equals the {option}, so it is not taken for a system.")
                return [name]
        return []


def read_data(
    systems: object, truth: object, settings: Settings, needed: Sequence[str] | None = None
) -> Data:
    """Return a user's systems, read from their files if they are paths.

    For new events, `needed` are the columns that the policies read.
    """
    if isinstance(systems, Table):
        return Data(systems, {})
    table: Table | None = None
    paths = named_files(systems) if isinstance(truth, str) else []
    if paths and isinstance(truth, str):
        lenient = settings.events.drops_rows
        shared = settings.events.column_names
        table = read_table(paths, settings.files, truth=truth, shared=shared, lenient=lenient)
    elif isinstance(systems, str | os.PathLike):
        raise InputError("With a file of scores, give the truth as its column's name.")
    elif is_frame(systems) or (isinstance(systems, Mapping) and isinstance(truth, str)):
        table = as_table(systems, "the table")
    if table is not None and isinstance(truth, str) and not _is_ragged(systems, paths):
        table, doubts = by_event(table, truth, settings, needed)
        return Data(table, {}, doubts)
    if settings.files.long:
        raise InputError("`long=` applies to a table, with the truth given as its column's name.")
    if table is not None:
        return Data(table, {})
    if not isinstance(systems, Mapping):
        return Data(None, {UNNAMED_SYSTEM: systems})
    if not systems:
        raise InputError("The dict of systems is empty.")
    return Data(None, {str(name): scores for name, scores in systems.items()})


def _is_ragged(systems: object, paths: Files) -> bool:
    """Return whether a dict's entries are not columns of one length, which is reported later."""
    if paths or not isinstance(systems, Mapping):
        return False
    if any(
        not isinstance(item, Sized) or getattr(item, "ndim", 1) != 1 for item in systems.values()
    ):
        return True
    return len(set(map(len, systems.values()))) > 1


def by_event(
    table: Table, truth: str | None, settings: Settings, needed: Sequence[str] | None
) -> tuple[Table, list[str]]:
    """Return the table with a row for each event, and any warning that it may not have one.

    For new events, `needed` are the columns that the policies read, and the truth may be absent.
    """
    found = None if truth is None else find_truth(table, truth)
    if found is None and needed is None:
        return table, []
    options = settings.events
    roles = Roles(
        truth=None if found is None else found.column,
        of_events=[*(found.names if found else ()), *_found(table, options.column_names)],
        outputs=_found(table, settings.systems.system) if needed is None else (),
        # Rows of one object are no sign of a long table, any more than those of one group are.
        group=_group_name(table, options.looks.text if options.looks else options.group),
        long=settings.files.long,
        on=settings.files.on,
    )
    if needed is not None:
        return widened_for_policy(table, roles, needed), []
    wide, doubts = widened(table, roles)
    by_value = [
        role for role in (options.weights, options.group) if not isinstance(role, str | None)
    ]
    if (by_value or options.has_circumstances_by_value) and wide is not table:
        roles_named = "`weights=` and `group=`" if by_value else "`by=` and `looks=`"
        raise InputError(
            f"{table.where} has a row for each event and system, so {roles_named} must "
            f"be names of its columns. To read every row as an event, give `long=` {NOT_LONG}"
        )
    return wide, doubts


def _group_name(table: Table, group: object) -> str | None:
    """Return the groups' column, or the empty name for groups that are not one of the table's."""
    if group is None:
        return None
    return table.find(group if isinstance(group, str) else getattr(group, "name", "")) or ""


def _found(table: Table, names: Sequence[object]) -> list[str]:
    return [name for name in map(table.find, names) if name is not None]


def _required(table: Table, name: str, option: str) -> str:
    return table.require(name, f"Name the right one in `{option}=`.")
