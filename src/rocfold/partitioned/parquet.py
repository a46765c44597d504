"""A folder of Parquet files, cut into pieces that are small enough for a worker to read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.arrays import Cells
from rocfold.core.errors import InputError
from rocfold.inputs.cells import masked_integers
from rocfold.inputs.column_types import reason_in_type, reasons_in_metadata
from rocfold.inputs.files.parquet_folders import Part, parts_of

if TYPE_CHECKING:
    import pandas
    import pyarrow
    from pyarrow.dataset import ParquetFileFragment

_ROWS_PER_PIECE = 1 << 20


@dataclass(frozen=True)
class Piece:
    """Some consecutive row groups of one file, and the row of the file at which they start.

    Both dicts go by a column's name in the whole folder. They give its name in this file, or else
    the text that the file's subfolders give it.
    """

    path: str
    row_groups: list[int]
    first_row: int
    stored_names: dict[str, str]
    folder_cells: dict[str, str | None]


@dataclass(frozen=True)
class Folder:
    """A folder's or a file's pieces, and a schema that fits them all.

    `reasons` says by name which columns their types or metadata show to be no system, and why.
    """

    schema: "pyarrow.Schema"
    pieces: list[Piece]
    reasons: dict[str, str]


def open_folder(path: Path) -> Folder:
    """Return the layout of a folder of Parquet files, or of one such file. No rows are read."""
    import pyarrow
    from pyarrow import dataset, fs

    try:
        parts = parts_of(path)
        files = [
            dataset.ParquetFileFormat().make_fragment(str(part.path), fs.LocalFileSystem())
            for part in parts
        ]
        spellings: dict[str, str] = {}
        stored_names = [_by_common_name(file.physical_schema.names, spellings) for file in files]
        pieces = [
            Piece(file.path, row_groups, first_row, names, _folder_cells(part, names, spellings))
            for part, file, names in zip(parts, files, stored_names)
            for row_groups, first_row in _runs_of_row_groups(file)
        ]
        schema = _common_schema(files, stored_names, pieces)
        return Folder(schema, pieces, _reasons(schema, files))
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from None


def _by_common_name(names: list[str], spellings: dict[str, str]) -> dict[str, str]:
    """Return one file's names by their first spelling in the folder, whatever their letter case.

    `spellings` gathers those, by the name in lower case.
    """
    by_common_name = {}
    for name in names:
        spelling = spellings.setdefault(name.lower(), name)
        # One file may have both spellings, and they are then two columns.
        by_common_name[name if spelling in names else spelling] = name
    return by_common_name


def _folder_cells(
    part: Part, stored_names: dict[str, str], spellings: dict[str, str]
) -> dict[str, str | None]:
    cells = part.cells_beside(stored_names)
    return {spellings.get(name.lower(), name): cell for name, cell in cells.items()}


def _runs_of_row_groups(file: "ParquetFileFragment") -> Iterator[tuple[list[int], int]]:
    """Yield at least one run, with its first row. A row group is never split, however large."""
    group_ids: list[int] = []
    first_row = 0
    row_count = 0
    for group in file.row_groups:
        if group_ids and row_count + group.num_rows > _ROWS_PER_PIECE:
            yield group_ids, first_row
            group_ids = []
            first_row += row_count
            row_count = 0
        group_ids.append(group.id)
        row_count += group.num_rows
    yield group_ids, first_row


def _common_schema(
    files: list["ParquetFileFragment"], stored_names: list[dict[str, str]], pieces: list[Piece]
) -> "pyarrow.Schema":
    """Return a schema with the stored columns, then the subfolders', and the first's metadata."""
    import pyarrow

    types_by_column: dict[str, set[pyarrow.DataType]] = {}
    for file, names in zip(files, stored_names):
        stored = file.physical_schema
        if len(names) < len(stored):
            raise InputError(f"{file.path} has two columns of one name. Rename one.")
        for name, field in zip(names, stored):
            types_by_column.setdefault(name, set()).add(field.type)
    for piece in pieces:
        for name in piece.folder_cells:
            types_by_column.setdefault(name, set()).add(pyarrow.string())
    common_types = {name: _common_type(types) for name, types in types_by_column.items()}
    return pyarrow.schema(common_types, files[0].physical_schema.metadata)


def _common_type(types: set["pyarrow.DataType"]) -> "pyarrow.DataType":
    """Return a type that holds all of a column's types in the files, or text if none does."""
    import pyarrow

    plain_types = {kind.value_type if pyarrow.types.is_dictionary(kind) else kind for kind in types}
    # Beside numbers, false and true are 0 and 1, as they are in memory.
    as_numbers = {pyarrow.uint8() if kind == pyarrow.bool_() else kind for kind in plain_types}
    for candidates in (types, plain_types, as_numbers):
        schemas = [pyarrow.schema({"column": kind}) for kind in candidates]
        with suppress(pyarrow.ArrowException):
            return pyarrow.unify_schemas(schemas, promote_options="permissive").field(0).type
    return pyarrow.string()


def _reasons(schema: "pyarrow.Schema", files: list["ParquetFileFragment"]) -> dict[str, str]:
    documents = {(file.physical_schema.metadata or {}).get(b"pandas", b"") for file in files}
    reasons: dict[str, str] = {}
    for document in sorted(documents):
        reasons |= reasons_in_metadata(document)
    for field in schema:
        reason = reason_in_type(field.type)
        if reason is not None:
            reasons[field.name] = reason
    return reasons


def piece_table(piece: Piece, schema: "pyarrow.Schema", names: list[str] | None) -> "pyarrow.Table":
    """Read the named columns of a piece, or all of them for None."""
    import pyarrow
    from pyarrow import parquet

    names = schema.names if names is None else names
    stored_names = [piece.stored_names[name] for name in names if name in piece.stored_names]
    columns = {}
    try:
        # A dataset's scanner would give each column in batches, which must then be copied into one.
        with parquet.ParquetFile(piece.path, pre_buffer=False) as file:
            stored = file.read_row_groups(piece.row_groups, stored_names, use_threads=False)
            row_count = sum(file.metadata.row_group(index).num_rows for index in piece.row_groups)
        for name in names:
            kind = schema.field(name).type
            if name in piece.stored_names:
                columns[name] = stored[piece.stored_names[name]].cast(kind)
            else:
                # A column that the file lacks altogether is missing in its rows.
                cell = pyarrow.scalar(piece.folder_cells.get(name)).cast(kind)
                columns[name] = pyarrow.repeat(cell, row_count)
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {piece.path}: {error}") from None
    return pyarrow.table(columns, metadata=schema.metadata)


def partition_column(column: "pyarrow.ChunkedArray") -> "pandas.Series | Cells":
    """Return an Arrow column as a pandas one. Text is trimmed, and becomes categorical.

    Integers with gaps become a masked array, since pandas would make floats of them.
    """
    import pyarrow
    from pyarrow import compute, types

    masked = masked_integers(column)
    if masked is not None:
        return masked
    if types.is_binary(column.type) or types.is_large_binary(column.type):
        # Some writers store text as plain bytes.
        with suppress(pyarrow.ArrowInvalid):
            column = column.cast(pyarrow.large_string())
    if types.is_string(column.type) or types.is_large_string(column.type):
        column = compute.utf8_trim_whitespace(column)
    return column.to_pandas(strings_to_categorical=True)
