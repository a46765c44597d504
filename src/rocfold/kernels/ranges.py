"""Dealing events into ranges of their score, which can then be sorted apart and within the cache.

`bits` are the scores viewed as int64. A table gives the range of each of many cells, which are
evenly spaced in the order of the bits: cell = (key − low) >> shift. Each range has two slots, the
negatives' and then the positives'.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, kernel

_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF


@kernel
def _slot(bits: int, table: Ints, low: int, shift: int) -> int:
    # Halved, so that a difference of keys cannot overflow. Both zeros have the key 0.
    magnitude = (bits & _MAGNITUDE) >> 1
    key = -magnitude if bits < 0 else magnitude
    return int(table[np.uint64(min(max((key - low) >> shift, 0), len(table) - 1))])


@kernel
def count(bits: Ints, is_positive: Mask, table: Ints, low: int, shift: int, sizes: Ints) -> None:
    for event in range(len(bits)):
        sizes[np.uint64(_slot(bits[event], table, low, shift) + is_positive[event])] += 1


@kernel
def deal(
    bits: Ints,
    is_positive: Mask,
    values: Floats,
    table: Ints,
    low: int,
    shift: int,
    places: Ints,
    dealt: Floats,
) -> None:
    """Write each event's value at the next free place of its slot."""
    for event in range(len(bits)):
        slot = np.uint64(_slot(bits[event], table, low, shift) + is_positive[event])
        dealt[np.uint64(places[slot])] = values[event]
        places[slot] += 1
