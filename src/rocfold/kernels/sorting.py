"""Sorting by integer keys.

An argsort runs at the speed of a plain sort when each event's index rides in its key's low bits.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
_MOST_CROWDING = 12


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


@kernel
def sort_even(keys: Ints) -> bool:
    """Sort keys that are spread about evenly, by counting. If they are not, return False."""
    size, low, high = len(keys), keys[0], keys[0]
    for key in keys:
        low, high = min(low, key), max(high, key)
    span, shift = np.uint64(high - low), np.uint64(0)
    while span >> shift >= np.uint64(2 * size):
        shift += np.uint64(1)
    starts = np.zeros(np.int64(span >> shift) + 1, dtype=np.uint32)
    for key in keys:
        starts[np.uint64(key - low) >> shift] += 1
    place = work = 0
    for cell in range(len(starts)):
        filled = int(starts[cell])
        starts[cell], place, work = place, place + filled, work + filled * filled
    if work > _MOST_CROWDING * size:
        return False
    nearly = np.empty(size, dtype=np.int64)
    for key in keys:
        own = np.uint64(key - low) >> shift
        nearly[starts[own]] = key
        starts[own] += 1
    # A window of three sinks most keys into place without a branch; insertion does the rest.
    least, middle, most = low, low, low
    for index in range(size + 3):
        key = nearly[index] if index < size else high
        settled, key = min(least, key), max(least, key)
        least, key = min(middle, key), max(middle, key)
        middle, most = min(most, key), max(most, key)
        to = index - 3
        while to > 0 and keys[np.uint64(to - 1)] > settled:
            keys[to] = keys[to - 1]
            to -= 1
        keys[np.uint64(max(to, 0))] = settled
    return True
