"""An argsort at the speed of a plain sort: each event's index rides in the low bits of its key."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF


@kernel
def pack(bits: Ints, index_bits: int) -> Ints:
    """`bits` are floats viewed as int64. The keys sort as the floats do, but for the low bits."""
    keys = np.empty(len(bits), dtype=np.int64)
    for event in range(len(bits)):
        magnitude = bits[event] & _MAGNITUDE
        signed = -magnitude if bits[event] < 0 else magnitude
        keys[event] = (signed >> index_bits << index_bits) | event
    return keys


@kernel
def unpack(keys: Ints, scores: Floats, index_bits: int, ordered: Floats) -> bool:
    """Turn sorted keys into the order, in place, and mend it where the low bits mattered.

    Gives up, returning False, if many scores differ in those bits alone.
    """
    for place in range(len(keys)):
        keys[place] &= (1 << index_bits) - 1
        ordered[place] = scores[keys[place]]
    allowance = 8 * len(keys)
    for place in range(1, len(keys)):
        score, event, to = ordered[place], keys[place], place
        while to > 0 and ordered[to - 1] > score:
            ordered[to], keys[to] = ordered[to - 1], keys[to - 1]
            to -= 1
        if to < place:
            ordered[to], keys[to] = score, event
            allowance -= place - to
            if allowance < 0:
                return False
    return True
