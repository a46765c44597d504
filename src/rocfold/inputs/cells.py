"""Any library's array or column as a NumPy array, with no cell changed on the way."""

from typing import Any

import numpy as np

from rocfold.core.arrays import Cells
from rocfold.core.errors import InputError
from rocfold.inputs.coding import EXACT_INTEGERS, is_arrow_column

# A user's data. Its library is known by its attributes, as none of them may be installed.
_AnyData = Any


def as_cells(data: _AnyData, where: str) -> Cells:
    """Return any list, array or column as an array, without turning its numbers or NaNs into text.

    The masked cells of a masked array become None.
    """
    masked = masked_integers(data)
    if masked is not None:
        data = masked
    if isinstance(data, np.ma.MaskedArray):
        return np.asarray(np.where(np.ma.getmaskarray(data), np.array(None), data.data))
    try:
        data = _readable_by_numpy(data)
        cells = np.asarray(data)
    except ValueError:
        raise InputError(f"{where} has rows of different lengths.") from None
    except (TypeError, RuntimeError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"{where} cannot be read as an array ({cause}). Pass a list, or a dense NumPy array "
            "in this machine's main memory."
        ) from None
    if isinstance(data, list | tuple) and _may_have_been_coerced(cells):
        return np.asarray(data, dtype=object)
    if _is_integer_series(data) and _may_have_been_coerced(cells):
        return np.fromiter(data, dtype=object)
    return cells


def masked_integers(data: _AnyData) -> Cells | None:
    """Return a column of integers or Booleans with gaps as a masked array, and otherwise None."""
    if isinstance(data, np.ma.MaskedArray):
        return data if data.ndim == 1 and data.dtype.kind in "biu" else None
    if not is_arrow_column(data):
        return None
    data = _without_dictionary(data)
    is_boolean = str(data.type) == "bool"
    is_integer = str(data.type).removeprefix("u") in ("int8", "int16", "int32", "int64")
    if not data.null_count or not (is_boolean or is_integer):
        return None
    filled = data.fill_null(False if is_boolean else 0)
    return np.ma.masked_array(np.asarray(filled), mask=np.asarray(data.is_null()))


def _readable_by_numpy(data: _AnyData) -> object:
    """Return tensors and Arrow columns in a form that NumPy reads rightly, and the rest as is."""
    if is_arrow_column(data):
        return _without_dictionary(data)
    if isinstance(data, list | tuple) and data and _is_tensor(data[0]):
        return [np.asarray(_readable_by_numpy(item)).tolist() for item in data]
    if not _is_tensor(data):
        return data
    tensor = data.detach().cpu()
    # NumPy lacks these types. A 32-bit float holds all their values.
    is_narrow = any(name in str(tensor.dtype) for name in ("bfloat16", "float8"))
    return tensor.float() if is_narrow else tensor


def _without_dictionary(column: _AnyData) -> _AnyData:
    """Return an Arrow column of categories as their values.

    On the way to NumPy, a missing category would otherwise become one of the others.
    """
    return column.cast(column.type.value_type) if hasattr(column.type, "index_type") else column


def _is_tensor(data: object) -> bool:
    return hasattr(type(data), "detach") and hasattr(type(data), "cpu")


def _is_integer_series(data: object) -> bool:
    """Return whether it is a pandas or Polars column of integers, which become floats at a gap."""
    type_name = str(getattr(data, "dtype", "")).lower()
    return hasattr(data, "to_list") and type_name.startswith(("int", "uint"))


def _may_have_been_coerced(cells: Cells) -> bool:
    """Return whether NumPy, to give the cells one dtype, may have made text or rounded integers."""
    if cells.dtype.kind == "f":
        limit = np.float64(EXACT_INTEGERS)
        return bool(((cells >= limit) | (cells <= -limit)).any())
    return cells.dtype.kind == "U"
