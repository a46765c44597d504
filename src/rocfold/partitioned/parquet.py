"""A folder of Parquet files, cut into pieces that are small enough for a worker to read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.errors import InputError
from rocfold.inputs.files.parquet import files_in

if TYPE_CHECKING:
    import pandas
    import pyarrow
    from pyarrow.dataset import ParquetFileFragment, Partitioning

_ROWS_PER_PIECE = 1 << 20


@dataclass(frozen=True)
class Piece:
    """Some consecutive row groups of one file, and the row of the file at which they start."""

    fragment: "ParquetFileFragment"
    first_row: int


def parquet_pieces(path: Path) -> tuple["pyarrow.Schema", list[Piece]]:
    """Return a schema that fits all of a folder or a file, and its pieces. No rows are read."""
    import pyarrow
    from pyarrow import dataset

    try:
        root = path.resolve(strict=True)
        files = list(map(str, files_in(root) if root.is_dir() else [root]))
        whole = dataset.dataset(
            files,
            format="parquet",
            partitioning=_hive_partitioning(root, files),
            partition_base_dir=str(root),
        )
        pieces = [piece for file in whole.get_fragments() for piece in _pieces_of(file)]
        schemas = [whole.schema, *(piece.fragment.physical_schema for piece in pieces)]
        return _common_schema(schemas), pieces
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from None


def _hive_partitioning(root: Path, files: list[str]) -> "Partitioning | None":
    """Return how folders named key=value become columns, or None if there are no such folders."""
    import pyarrow
    from pyarrow import dataset

    folders = [folder for file in files for folder in Path(file).relative_to(root).parts[:-1]]
    keys = [folder.partition("=")[0] for folder in folders if "=" in folder]
    if not keys:
        return None
    # As text, so that the folder site=007 keeps its zeros.
    schema = pyarrow.schema(dict.fromkeys(keys, pyarrow.string()))
    return dataset.partitioning(schema, flavor="hive")


def _pieces_of(file: "ParquetFileFragment") -> Iterator[Piece]:
    """Yield at least one piece of the file. A row group is never split, however large it is."""
    group_ids: list[int] = []
    first_row = 0
    row_count = 0
    for group in file.row_groups:
        if group_ids and row_count + group.num_rows > _ROWS_PER_PIECE:
            yield Piece(file.subset(row_group_ids=group_ids), first_row)
            group_ids = []
            first_row += row_count
            row_count = 0
        group_ids.append(group.id)
        row_count += group.num_rows
    yield Piece(file.subset(row_group_ids=group_ids), first_row)


def _common_schema(schemas: list["pyarrow.Schema"]) -> "pyarrow.Schema":
    """Return a schema with every column of the schemas, and the metadata of the first."""
    import pyarrow

    types_by_column: dict[str, set[pyarrow.DataType]] = {}
    for schema in schemas:
        for field in schema:
            types_by_column.setdefault(field.name, set()).add(field.type)
    common_types = {name: _common_type(name, types) for name, types in types_by_column.items()}
    return pyarrow.schema(common_types, schemas[0].metadata)


def _common_type(name: str, types: set["pyarrow.DataType"]) -> "pyarrow.DataType":
    """Return a type that holds all of a column's types in the files, or text if none does."""
    import pyarrow

    schemas = [pyarrow.schema({name: column_type}) for column_type in types]
    try:
        return pyarrow.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pyarrow.ArrowException:
        return pyarrow.string()


def piece_table(piece: Piece, schema: "pyarrow.Schema", names: list[str] | None) -> "pyarrow.Table":
    """Read the named columns of a piece, or all of them for None."""
    import pyarrow

    try:
        return piece.fragment.to_table(
            schema=schema,
            columns=names,
            use_threads=False,
            # Arrow's own pool would keep what it frees, which counts against a worker's limit.
            memory_pool=pyarrow.system_memory_pool(),
        )
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {piece.fragment.path}: {error}") from None


def pandas_column(column: "pyarrow.ChunkedArray") -> "pandas.Series":
    """Return an Arrow column as a pandas one. Text is trimmed, and becomes categorical."""
    from pyarrow import compute, types

    if types.is_string(column.type) or types.is_large_string(column.type):
        column = compute.utf8_trim_whitespace(column)
    return column.to_pandas(strings_to_categorical=True)
