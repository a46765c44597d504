"""Names for the array types that the layers pass to each other, and small operations on them."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocfold.runtime.threads import run_each, slices

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
# An array of any dtype: numbers, text or Python objects.
Cells = NDArray[Any]

_FEW_COLUMNS = 7


def frozen(array: Cells) -> Cells:
    """Make the array read-only and return it, so that a result cannot be changed later."""
    array.setflags(write=False)
    return array


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Return the quotient as floats. 0/0 is undefined (NaN), and gives no warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.true_divide(numerator, denominator), dtype=np.float64)


def to_digits(values: Floats, digits: int) -> Floats:
    """Return values of 0 or more with so many significant digits, so that their texts are short.

    Whole numbers keep all their digits, and anything under 10⁻³⁰ becomes 0.
    """
    exponents = np.floor(np.log10(np.where(values > 1e-30, values, 1)))
    powers = 10.0 ** np.maximum(digits - 1 - exponents, 0)
    return np.asarray(np.round(values * powers) / powers)


def scaled(values: Floats, divisor: float) -> Floats:
    """Return `values / divisor`, computed on every core.

    Threads help because, for a long curve, touching fresh memory is most of the cost.
    """
    result = np.empty(len(values))
    run_each(lambda part: np.divide(values[part], divisor, out=result[part]), slices(len(values)))
    return result


def along_rows(combine: np.ufunc, matrix: Floats) -> Floats:
    """Return each row combined into one number, as a column.

    NumPy's own reductions are slow along short rows, so few columns are taken one at a time.
    """
    if 2 <= matrix.shape[1] <= _FEW_COLUMNS:
        return np.asarray(functools.reduce(combine, matrix.T))[:, None]
    return np.asarray(combine.reduce(matrix, axis=1, keepdims=True))


def rates_of(counts: Floats) -> Floats:
    """Return each row of each confusion divided by its sum.

    An empty row stays zero, and does not become NaN, so that sums over cells remain defined.
    """
    # NumPy's own sum is slow along so short a row.
    is_pair = counts.shape[-1] == 2 and counts.dtype == np.float64
    totals = counts[..., :1] + counts[..., 1:] if is_pair else counts.sum(axis=-1, keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, 1.0))
