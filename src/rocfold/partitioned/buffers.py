"""Arrays for a task's passing use."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def reused_empty(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return an unfilled array from Arrow's pool, which keeps freed memory for the next task.

    Dask has its workers hand freed memory back to the system at once. Mapping a large array afresh
    for each partition then takes longer than filling it.
    """
    import pyarrow

    return np.frombuffer(pyarrow.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)
