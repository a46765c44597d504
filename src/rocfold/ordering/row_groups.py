"""Grouping the equal rows of a matrix of codes."""

import numpy as np

from rocfold.core.arrays import Ints

# Keys stay under this, so that they fit an int64.
_KEY_LIMIT = 2**62
# Up to this many possible keys for each row, counting them is quicker than sorting.
_MOST_KEYS_PER_ROW = 16


def fingerprint_factors(columns: int) -> Ints:
    """Return factors by which a row of codes adds up, with overflow, to a fingerprint.

    Changing one code changes one term. Two different rows have about one chance in 10¹⁸ of the same
    fingerprint, which is good enough for a search whose answer is then applied exactly.
    """
    return np.random.default_rng(0).integers(-(2**63), 2**63, columns) | 1


def group_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Return each row's group, and the index of one row of each group.

    `rows` is a matrix of codes ≥ 0. Equal rows form a group, and the groups are numbered from zero
    in the lexicographic order of their rows.
    """
    # A row's key is the number whose digits are its codes, with a radix for each column.
    keys = np.zeros(len(rows), dtype=np.int64)
    possible_keys = 1
    for column in rows.T:
        radix = int(column.max(initial=0)) + 1
        if possible_keys * radix >= _KEY_LIMIT:
            # Renumbering the keys that occur makes room for more digits.
            distinct, keys = np.unique(keys, return_inverse=True)
            possible_keys = len(distinct)
        keys *= radix
        keys += column
        possible_keys *= radix
    if possible_keys <= _MOST_KEYS_PER_ROW * len(rows):
        # A key's group is the number of smaller keys that occur.
        groups = (np.cumsum(np.bincount(keys, minlength=possible_keys) > 0) - 1)[keys]
    else:
        groups = np.unique(keys, return_inverse=True)[1]
    examples = np.empty(int(groups.max(initial=-1)) + 1, dtype=np.intp)
    examples[groups] = np.arange(len(rows))
    return groups, examples
