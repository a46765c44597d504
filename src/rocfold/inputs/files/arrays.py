"""NumPy's .npy and .npz files. An array is a column, or a matrix of numbered columns."""

import tokenize
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rocfold.core.arrays import Cells
from rocfold.core.errors import InputError, listing, warn
from rocfold.inputs.files.loaded import Loaded, new_sql_name, refuse_too_wide
from rocfold.inputs.files.typed import load_typed

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SUFFIXES = (".npy", ".npz")
# A small .npz file can unpack to any size.
MAX_UNPACKED_BYTES = 2**32
# What NumPy and its zip reader raise for a damaged file.
_DAMAGE = (
    ValueError,
    TypeError,
    SyntaxError,
    OverflowError,
    MemoryError,
    RuntimeError,
    tokenize.TokenError,
    zipfile.BadZipFile,
)


def load_arrays(database: "DuckDBPyConnection", path: Path, where: str, stem: str) -> Loaded:
    """Make a view of the file's arrays. A matrix `logits` has the columns logits.0, logits.1, …

    The one array of a .npy file is named after the file.
    """
    names: list[str] = []
    columns: list[Cells] = []
    arrays = _read(path, stem)
    for name, array in _of_one_length(arrays, where).items():
        for column_name, column in _columns_of(name, array, where):
            names.append(column_name)
            columns.append(_storable(column, f"{where}, array {name!r}"))
    refuse_too_wide(len(names), where)
    view = new_sql_name()
    database.register(view, {f"c{index}": column for index, column in enumerate(columns)})
    file = load_typed(database.table(view), where, stem).named(names)
    return replace(file, is_bare=list(arrays) == [stem] and arrays[stem].dtype.names is None)


def _read(path: Path, stem: str) -> dict[str, Cells]:
    """Return the arrays by name. Pickled objects are never loaded."""
    try:
        with path.open("rb") as stream:
            contents = np.load(stream, allow_pickle=False)
            if isinstance(contents, np.ndarray):
                return {stem: contents}
            size = sum(member.file_size for member in contents.zip.infolist())
            if size > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to {size / 2**30:,.1f} GiB; the limit is "
                    f"{MAX_UNPACKED_BYTES / 2**30:g} GiB. Save the events as Parquet."
                )
            return {name: np.asarray(contents[name]) for name in contents.files}
    except InputError:
        raise
    except _DAMAGE as error:
        if "Object arrays" in str(error):
            raise InputError(
                f"{path} holds Python objects, which can run any code when they are loaded. Save "
                "arrays of numbers or of text: labels.astype(str) makes one."
            ) from None
        raise InputError(f"{path} is damaged, or is not a NumPy file. Save it again.") from None


def _of_one_length(arrays: dict[str, Cells], where: str) -> dict[str, Cells]:
    """Return the arrays that have a row for each event, without such as a list of class names."""
    lengths = Counter(len(array) for array in arrays.values() if array.ndim)
    if not lengths:
        raise InputError(f"{where} has no array with a row for each event.")
    size = max(lengths, key=lambda length: (lengths[length] > 1, length))
    if len(lengths) > 1 and lengths[size] == 1:
        raise InputError(
            f"{where}: the arrays {listing(arrays)} have different lengths. Give each one row per "
            "event; or, if each holds one class's scores, save each as a .npy file and name both."
        )
    others = [name for name, array in arrays.items() if array.shape[:1] != (size,)]
    if others:
        warn(f"{where}: {listing(others)} do not have {size:,} rows, and were not read.")
    return {name: array for name, array in arrays.items() if name not in others}


def _columns_of(name: str, array: Cells, where: str) -> list[tuple[str, Cells]]:
    if array.dtype.names is not None and array.ndim == 1:
        fields = array.dtype.names
        return [column for field in fields for column in _columns_of(field, array[field], where)]
    if array.ndim > 2 or 0 in array.shape[1:]:
        raise InputError(
            f"{where}: {name!r} has the shape {array.shape}. Give a row for each event, with one "
            "value or one for each class."
        )
    if array.ndim == 1 or array.shape[1] == 1:
        return [(name, array.reshape(-1))]
    refuse_too_wide(array.shape[1], where)
    return [(f"{name}.{index}", column) for index, column in enumerate(array.T)]


def _storable(column: Cells, where: str) -> Cells:
    """Return the column in a type and a byte order that DuckDB takes."""
    kind = column.dtype.kind
    if kind == "f":
        return np.ascontiguousarray(column, np.float32 if column.itemsize <= 4 else np.float64)
    if kind in "biu":
        return np.ascontiguousarray(column, column.dtype.newbyteorder("="))
    if kind == "S":
        return np.strings.decode(column, "utf-8", "replace").astype(object)
    if kind in "UMm":
        return column.astype(str).astype(object)
    raise InputError(f"{where} holds {column.dtype}, which is neither plain numbers nor text.")
