"""A user's large table as partitions, each of which a worker can load when it is needed."""

import functools
import math
import os
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rocfold.core.errors import InputError
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.coding import Coded, code_near_integers
from rocfold.inputs.column_types import reason_in_name
from rocfold.inputs.columns import ArrayColumn, row_from_zero
from rocfold.inputs.tables import Table
from rocfold.partitioned.cluster import PARTS_PER_SUM, DaskCollection, later
from rocfold.partitioned.parquet import Piece, open_folder, partition_column, piece_table
from rocfold.runtime.caching import cached_property

if TYPE_CHECKING:
    import pandas
    import pyarrow
    from dask.delayed import Delayed

# A path, a Dask frame, or a dict of Dask arrays or columns.
LargeTable = Any
# One partition's column: an array, or a pandas column.
PartitionColumn = Any
Part = TypeVar("Part")

# A folder's pieces are read in batches only if that leaves each thread this many tasks.
_FEWEST_TASKS_PER_THREAD = 4


@dataclass(frozen=True)
class Roles:
    """The names of the columns that describe the events."""

    truth: str
    weights: str | None = None
    group: str | None = None

    @property
    def columns(self) -> list[str]:
        """Those that there are."""
        return [name for name in (self.truth, self.weights, self.group) if name is not None]

    @property
    def are_plain(self) -> bool:
        """Whether the events are equal and independent."""
        return self.weights is None and self.group is None


class _TaskColumn(ArrayColumn):
    """A column on a worker, whose cores are all busy, so that coding it on threads would lose."""

    @cached_property
    def coded(self) -> Coded:
        dtype = getattr(self._data, "dtype", None)
        is_plain = isinstance(dtype, np.dtype) and dtype.kind in "biu" and self._masked is None
        return (code_near_integers(self.cells) if is_plain else None) or super().coded


@dataclass(frozen=True)
class Partition:
    """Some consecutive rows of a table, in memory.

    `columns` holds NumPy arrays or pandas columns. For messages, `where` names their source and
    `first_row` places them within it. `reasons` says by name which columns are no system, and why.
    """

    where: str
    columns: dict[str, PartitionColumn]
    first_row: int = 0
    reasons: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def table(self, marks_are_checked: bool = False) -> Table:
        """Return the rows as a table, whose messages count them from the start of their source.

        `marks_are_checked` is as for an `ArrayColumn`.
        """

        def row_name(row: int) -> str:
            return row_from_zero(self.first_row + row)

        columns = [
            _TaskColumn(
                cells,
                f"{self.where}, column {name!r}",
                row_name,
                why_no_system=self.reasons.get(name) or reason_in_name(name),
                marks_are_checked=marks_are_checked,
            )
            for name, cells in self.columns.items()
        ]
        return Table(self.where, list(self.columns), columns)


class Partitions:
    """A folder of Parquet files, a Dask frame, or a dict of Dask arrays or columns, as yet unread.

    `names` are its columns, and `where` is what a message calls it.
    """

    def __init__(self, data: LargeTable) -> None:
        self.is_folder = isinstance(data, str | os.PathLike)
        self.where = str(data) if self.is_folder else "the table"
        self._data = data
        if self.is_folder:
            self._folder = open_folder(Path(data))
            self.names = list(self._folder.schema.names)
        elif isinstance(data, Mapping) and all(map(is_lazy, data.values())):
            self.names = list(map(str, data))
        elif _is_lazy_frame(data):
            self.names = list(map(str, data.columns))
        else:
            raise InputError(
                "rocfold.dask takes a folder of Parquet files, a Dask frame, or Dask arrays or "
                f"columns; got {type(data).__name__}. For data in memory, use rocfold itself."
            )

    def __len__(self) -> int:
        """Return about how many partitions there are."""
        if self.is_folder:
            return len(self._folder.pieces)
        if isinstance(self._data, Mapping):
            return len(self._parts_by_name[self.names[0]])
        return int(self._data.npartitions)

    def in_batches(
        self,
        names: list[str],
        function: Callable[[int, Partition], Part],
        add: Callable[..., Part],
        threads: int,
    ) -> list["Delayed"]:
        """Return tasks that read these columns, and `add` what the function gives for a few parts.

        It is given each partition's index too. The partitions are the same whichever columns are
        read, so that each row keeps its number.
        """
        names = list(dict.fromkeys(names))
        if not self.is_folder:
            load = self._load_dict if isinstance(self._data, Mapping) else self._load_frame
            tasks = enumerate(load(names))
            return [later(functools.partial(function, index), task) for index, task in tasks]
        folder = self._folder
        read = functools.partial(_from_piece, folder.schema, folder.reasons, names)
        run = functools.partial(_run_batch, read, function, add)
        pieces = list(enumerate(folder.pieces))
        # A batch is the first level of a sum's tree, so its size does not change the rounding.
        has_enough = len(pieces) >= PARTS_PER_SUM * _FEWEST_TASKS_PER_THREAD * threads
        size = PARTS_PER_SUM if has_enough else 1
        return [
            later(functools.partial(run, pieces[first : first + size]))
            for first in range(0, len(pieces), size)
        ]

    def _load_dict(self, names: list[str]) -> list["Delayed"]:
        parts_by_column = [self._parts_by_name[name] for name in names]
        return [
            later(_from_columns, index, names, *parts)
            for index, parts in enumerate(zip(*parts_by_column))
        ]

    @cached_property
    def _parts_by_name(self) -> dict[str, list["Delayed"]]:
        return dict(zip(self.names, _aligned_parts(list(self._data.values()))))

    def _load_frame(self, names: list[str]) -> list["Delayed"]:
        # The user's own names need not be text.
        key_of = dict(zip(self.names, self._data.columns))
        frames = _parts(self._data[[key_of[name] for name in names]])
        return [later(_from_frame, index, frame) for index, frame in enumerate(frames)]


def as_one_table(
    truth: str | DaskCollection,
    systems: LargeTable | DaskCollection,
    weights: str | DaskCollection | None,
    group: str | DaskCollection | None = None,
) -> tuple[Partitions, Roles]:
    """Return the user's data as one table, and the names there of what describes the events.

    Either `truth`, `weights` and `group` name columns of `systems`, or they are Dask columns or
    arrays.
    """
    roles = {"truth": truth, "weights": weights, "group": group}
    given = {role: column for role, column in roles.items() if column is not None}
    if isinstance(truth, str):
        for role, column in given.items():
            if not isinstance(column, str):
                raise InputError(f"With a table, give `{role}=` as a column's name.")
        return Partitions(systems), Roles(**given)
    columns = _system_columns(systems, [getattr(column, "name", None) for column in given.values()])
    clashes = {"truth", "weights", *given} & columns.keys()
    if clashes:
        raise InputError(f"A system is named {clashes.pop()!r}. Rename it.")
    return Partitions(columns | given), Roles(**{role: role for role in given})


def _system_columns(
    systems: LargeTable | DaskCollection, not_systems: list[object]
) -> dict[str, DaskCollection]:
    """Return a new dict of the systems by name. A frame's columns `not_systems` are left out."""
    if _is_lazy_frame(systems):
        return {name: systems[name] for name in systems.columns if name not in not_systems}
    if isinstance(systems, Mapping):
        return dict(systems)
    return {UNNAMED_SYSTEM: systems}


def is_lazy(data: object) -> bool:
    """Return whether it is a Dask frame, column or array."""
    return hasattr(data, "to_delayed")


def _is_lazy_frame(data: object) -> bool:
    # A Dask column has `columns` too.
    return is_lazy(data) and hasattr(data, "columns") and getattr(data, "ndim", None) == 2


def _has_known_length(column: DaskCollection) -> bool:
    # Only an array can know its length, and one that does not has the size NaN.
    return hasattr(column, "chunks") and not math.isnan(column.size)


def _aligned_parts(columns: list[DaskCollection]) -> list[list["Delayed"]]:
    """Return each column as a task per partition, with equally many for every column."""
    if any(column.ndim != 1 for column in columns):
        raise InputError("A score per class does not run on Dask. Give one score for each event.")
    known_lengths = [column.size for column in columns if _has_known_length(column)]
    if len(set(known_lengths)) > 1:
        raise InputError("The arrays have different lengths. Give one row per event in each.")
    if len(known_lengths) == len(columns):
        columns = [column.rechunk(columns[0].chunks) for column in columns]
    parts_by_column = [_parts(column) for column in columns]
    if len(set(map(len, parts_by_column))) > 1:
        raise InputError("The columns are partitioned differently. Take them from one Dask frame.")
    return parts_by_column


def _parts(column: DaskCollection) -> list["Delayed"]:
    """Return a task for each partition of a Dask array, column or frame, as the user sees them."""
    if not hasattr(column, "simplify"):
        return list(column.to_delayed())
    # Dask's full optimisation joins small files into partitions, in another way for each column.
    # Simplifying only spares reading the other columns, unless a filter lets it skip whole files.
    simplified = column.simplify()
    keeps_partitions = simplified.npartitions == column.npartitions
    return list((simplified if keeps_partitions else column).to_delayed(optimize_graph=False))


def _from_frame(index: int, frame: "pandas.DataFrame") -> Partition:
    return Partition(f"partition {index}", {str(name): frame[name] for name in frame.columns})


def _from_columns(index: int, names: list[str], *columns: Sized) -> Partition:
    if len(set(map(len, columns))) > 1:
        raise InputError(f"In partition {index}, the columns have different lengths.")
    return Partition(f"partition {index}", dict(zip(names, columns)))


def _run_batch(
    read: Callable[[Piece], Partition],
    function: Callable[[int, Partition], Part],
    add: Callable[..., Part],
    pieces: list[tuple[int, Piece]],
) -> Part:
    parts = [function(index, read(piece)) for index, piece in pieces]
    return add(*parts) if len(parts) > 1 else parts[0]


def _from_piece(
    schema: "pyarrow.Schema", reasons: dict[str, str], names: list[str], piece: Piece
) -> Partition:
    return as_partition(piece, piece_table(piece, schema, names), reasons)


def as_partition(piece: Piece, table: "pyarrow.Table", reasons: dict[str, str]) -> Partition:
    """Return the rows that were read from a piece of a Parquet file as a partition."""
    columns = {name: partition_column(table[name]) for name in table.column_names}
    return Partition(piece.path, columns, piece.first_row, reasons)
