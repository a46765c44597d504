"""A user's large table as partitions, each of which a worker can load when it is needed."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocfold.core.errors import InputError
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.files.parquet import files_in
from rocfold.inputs.tables import Table
from rocfold.partitioned.cluster import later

_ROWS_PER_PARTITION = 1 << 20


@dataclass(frozen=True)
class Partition:
    """`columns` is a dict of arrays or pandas columns. `first_row` places it within `where`."""

    where: str
    columns: dict[str, Any]
    first_row: int = 0

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def table(self) -> Table:
        def row_name(row: int) -> str:
            return f"row {self.first_row + row} (counting from 0)"

        columns = [
            ArrayColumn(own, f"{self.where}, column {name!r}", row_name)
            for name, own in self.columns.items()
        ]
        return Table(self.where, list(self.columns), columns)


class Partitions:
    """From a folder of Parquet files, a Dask frame, or a dict of Dask arrays or columns."""

    def __init__(self, data: Any) -> None:
        self.is_folder = isinstance(data, str | os.PathLike)
        self.where = str(data) if self.is_folder else "the table"
        self._data = data
        if self.is_folder:
            self._schema, self._pieces = parquet_pieces(Path(data))
            self.names = list(self._schema.names)
        elif isinstance(data, Mapping) and all(map(_is_lazy, data.values())):
            self.names = list(map(str, data))
        elif _is_lazy(data) and hasattr(data, "columns"):
            self.names = list(map(str, data.columns))
        else:
            raise InputError(
                "rocfold.dask takes a folder of Parquet files, a Dask frame, or Dask arrays or "
                f"columns; got {type(data).__name__}. For data in memory, use rocfold itself."
            )

    def load(self, names: list[str]) -> list[Any]:
        """A task for each partition, which reads these columns."""
        names = list(dict.fromkeys(names))
        if self.is_folder:
            return [
                later(functools.partial(read_piece, own, self._schema, names))
                for own in self._pieces
            ]
        given = self._data
        keys = dict(zip(self.names, given if isinstance(given, Mapping) else given.columns))
        if not isinstance(given, Mapping):
            frames = given[[keys[name] for name in names]].to_delayed()
            return [later(_from_frame, index, own) for index, own in enumerate(frames)]
        parts = _aligned([given[keys[name]] for name in names])
        return [later(_from_columns, index, names, *own) for index, own in enumerate(zip(*parts))]


def gathered(truth: Any, systems: Any, weights: Any) -> tuple[Partitions, str, str | None]:
    """The partitions, and the names there of the truth and the weights."""
    if isinstance(truth, str):
        if weights is not None and not isinstance(weights, str):
            raise InputError("With a table, give `weights=` as a column's name.")
        return Partitions(systems), truth, weights
    if _is_lazy(systems) and hasattr(systems, "columns"):
        systems = {
            name: systems[name]
            for name in systems.columns
            if name != getattr(truth, "name", None) and name != getattr(weights, "name", None)
        }
    columns = dict(systems) if isinstance(systems, Mapping) else {UNNAMED_SYSTEM: systems}
    if clash := {"truth", "weights"} & columns.keys():
        raise InputError(f"A system is named {clash.pop()!r}. Rename it.")
    columns |= {"truth": truth} | ({} if weights is None else {"weights": weights})
    return Partitions(columns), "truth", None if weights is None else "weights"


def _is_lazy(data: Any) -> bool:
    return hasattr(data, "to_delayed")


def _aligned(columns: list[Any]) -> list[list[Any]]:
    if any(own.ndim != 1 for own in columns):
        raise InputError("A score per class does not run on Dask. Give one score for each event.")
    sized = [own for own in columns if hasattr(own, "chunks") and own.size == own.size]
    if len({own.size for own in sized}) > 1:
        raise InputError("The arrays have different lengths. Give one row per event in each.")
    if len(sized) == len(columns):
        columns = [own.rechunk(columns[0].chunks) for own in columns]
    if len({own.npartitions for own in columns}) > 1:
        raise InputError("The columns are partitioned differently. Take them from one Dask frame.")
    return [list(own.to_delayed()) for own in columns]


def _from_frame(index: int, frame: Any) -> Partition:
    return Partition(f"partition {index}", {str(name): frame[name] for name in frame.columns})


def _from_columns(index: int, names: list[str], *columns: Any) -> Partition:
    if len(set(map(len, columns))) > 1:
        raise InputError(f"In partition {index}, the columns have different lengths.")
    return Partition(f"partition {index}", dict(zip(names, columns)))


@dataclass(frozen=True)
class Piece:
    """Some row groups of one file."""

    fragment: Any
    first_row: int


def parquet_pieces(path: Path) -> tuple[Any, list[Piece]]:
    import pyarrow
    from pyarrow import dataset

    try:
        root = path.resolve(strict=True)
        files = list(map(str, files_in(root) if root.is_dir() else [root]))
        # As text, so that the folder site=007 keeps its zeros.
        folders = [part for own in files for part in Path(own).relative_to(root).parts[:-1]]
        keys = dict.fromkeys(
            (part.partition("=")[0] for part in folders if "=" in part), pyarrow.string()
        )
        hive = dataset.partitioning(pyarrow.schema(keys), flavor="hive") if keys else None
        found = dataset.dataset(
            files, format="parquet", partitioning=hive, partition_base_dir=str(root)
        )
        pieces = []
        for fragment in found.get_fragments():
            groups: list[int] = []
            first = end = 0
            for group in fragment.row_groups:
                if groups and end + group.num_rows - first > _ROWS_PER_PARTITION:
                    pieces.append(Piece(fragment.subset(row_group_ids=groups), first))
                    groups, first = [], end
                groups, end = [*groups, group.id], end + group.num_rows
            pieces.append(Piece(fragment.subset(row_group_ids=groups), first))
        schemas = [found.schema, *(own.fragment.physical_schema for own in pieces)]
        return _common_schema(schemas), pieces
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from None


def _common_schema(schemas: list[Any]) -> Any:
    """A column whose types do not agree among the files is read as text."""
    import pyarrow

    types: dict[str, set[Any]] = {}
    for field in (field for schema in schemas for field in schema):
        types.setdefault(field.name, set()).add(field.type)

    def common(name: str) -> Any:
        each = [pyarrow.schema({name: own}) for own in types[name]]
        try:
            return pyarrow.unify_schemas(each, promote_options="permissive").field(0).type
        except pyarrow.ArrowException:
            return pyarrow.string()

    return pyarrow.schema({name: common(name) for name in types}, schemas[0].metadata)


def piece_table(piece: Piece, schema: Any, names: list[str] | None) -> Any:
    import pyarrow

    try:
        # Arrow's own pool would keep what it frees, which counts against a worker's limit.
        options = {"use_threads": False, "memory_pool": pyarrow.system_memory_pool()}
        return piece.fragment.to_table(schema=schema, columns=names, **options)
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {piece.fragment.path}: {error}") from None


def read_piece(piece: Piece, schema: Any, names: list[str]) -> Partition:
    return as_partition(piece, piece_table(piece, schema, names))


def as_partition(piece: Piece, table: Any) -> Partition:
    from pyarrow import compute, types

    def converted(column: Any) -> Any:
        is_text = types.is_string(column.type) or types.is_large_string(column.type)
        column = compute.utf8_trim_whitespace(column) if is_text else column
        return column.to_pandas(strings_to_categorical=True)

    columns = {name: converted(table[name]) for name in table.column_names}
    return Partition(piece.fragment.path, columns, piece.first_row)
