"""Names for the array types that the layers pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocfold.runtime.threads import run_each, slices

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Cells = NDArray[Any]


def frozen(array: Cells) -> Cells:
    """The array, made read-only, so that a result cannot drift from what was computed."""
    array.setflags(write=False)
    return array


def divide(numerator: Any, denominator: Any) -> Floats:
    """A quotient in which 0/0 is quietly undefined (NaN)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.true_divide(numerator, denominator), dtype=np.float64)


def scaled(values: Floats, divisor: float) -> Floats:
    """`values / divisor` on every core: for a long curve, fresh memory is most of the cost."""
    result = np.empty(len(values))
    run_each(lambda part: np.divide(values[part], divisor, out=result[part]), slices(len(values)))
    return result


def rates_of(counts: Floats) -> Floats:
    """Each row of each confusion over its sum, for sums over cells: an empty row stays zero."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, 1.0))
