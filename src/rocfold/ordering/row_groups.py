"""Grouping the equal rows of a matrix of codes."""

import numpy as np

from rocfold.core.arrays import Ints


def group_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows of a matrix of codes ≥ 0: each row's number, and a row of each."""
    keys, size = np.zeros(len(rows), dtype=np.int64), 1
    for column in rows.T:
        radix = int(column.max(initial=0)) + 1
        if size * radix >= 2**62:
            distinct, keys = np.unique(keys, return_inverse=True)
            size = len(distinct)
        keys *= radix
        keys += column
        size *= radix
    if size <= 16 * len(rows):
        groups = (np.cumsum(np.bincount(keys, minlength=size) > 0) - 1)[keys]
    else:
        groups = np.unique(keys, return_inverse=True)[1]
    examples = np.empty(int(groups.max(initial=-1)) + 1, dtype=np.intp)
    examples[groups] = np.arange(len(rows))
    return groups, examples
