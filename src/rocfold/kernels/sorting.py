"""Sorting by integer keys.

An argsort runs at the speed of a plain sort when each event's index rides in its key's low bits.
`pack` makes such keys, any sort puts them in order, and `unpack` reads the indices back.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
# `unpack` gives up when it has moved scores by more than this many places each, on average.
_MOST_MOVES_PER_KEY = 8
# `sort_even` gives up if the average key is in a cell with more keys than this.
_MOST_CROWDING = 12
# The number of keys that `sort_even` holds back in variables.
_WINDOW = 3


@kernel
def pack(bits: Ints, index_bits: int) -> Ints:
    """Return a key for each score, with the event's index in its lowest `index_bits` bits.

    `bits` are the scores viewed as int64. The keys sort as the scores do, but for those low bits.
    """
    keys = np.empty(len(bits), dtype=np.int64)
    for event in range(len(bits)):
        magnitude = bits[event] & _MAGNITUDE
        signed = -magnitude if bits[event] < 0 else magnitude
        keys[event] = (signed >> index_bits << index_bits) | event
    return keys


@kernel
def unpack(keys: Ints, scores: Floats, index_bits: int, ordered: Floats) -> bool:
    """Turn sorted keys into the scores' order, in place, and fill `ordered` with the scores in it.

    Scores that differ only in the bits that held the index may be out of order, which an insertion
    sort mends. If there are many such scores it gives up, and the result is False.
    """
    for place in range(len(keys)):
        keys[place] &= (1 << index_bits) - 1
        ordered[place] = scores[keys[place]]
    moves_left = _MOST_MOVES_PER_KEY * len(keys)
    for place in range(1, len(keys)):
        score = ordered[place]
        event = keys[place]
        slot = place
        while slot > 0 and ordered[slot - 1] > score:
            ordered[slot] = ordered[slot - 1]
            keys[slot] = keys[slot - 1]
            slot -= 1
        if slot < place:
            ordered[slot] = score
            keys[slot] = event
            moves_left -= place - slot
            if moves_left < 0:
                return False
    return True


@kernel
def sort_even(keys: Ints) -> bool:
    """Sort keys that are spread about evenly, in place. If they are not, only return False.

    A counting sort into narrow cells leaves each key close to its place, and an insertion sort
    then finishes in linear time.
    """
    size = len(keys)
    low = keys[0]
    high = keys[0]
    for key in keys:
        low = min(low, key)
        high = max(high, key)

    # Count the keys into cells of width 2^shift, with at most two cells for each key.
    span = np.uint64(high - low)
    shift = np.uint64(0)
    while span >> shift >= np.uint64(2 * size):
        shift += np.uint64(1)
    starts = np.zeros(np.int64(span >> shift) + 1, dtype=np.uint32)
    for key in keys:
        starts[np.uint64(key - low) >> shift] += 1

    # Turn the counts into each cell's first place. Insertion is quadratic in a cell's size.
    place = 0
    work = 0
    for cell in range(len(starts)):
        cell_size = int(starts[cell])
        starts[cell] = place
        place += cell_size
        work += cell_size * cell_size
    if work > _MOST_CROWDING * size:
        return False

    nearly_sorted = np.empty(size, dtype=np.int64)
    for key in keys:
        key_cell = np.uint64(key - low) >> shift
        nearly_sorted[starts[key_cell]] = key
        starts[key_cell] += 1

    # A window of the three largest keys so far sinks most keys into place without a branch: each
    # new key enters it, and the smallest of the four leaves. Insertion does the rest. The window
    # starts with copies of `low`, which are written over, and copies of `high` flush it at the end.
    least = low
    middle = low
    most = low
    for index in range(size + _WINDOW):
        key = nearly_sorted[index] if index < size else high
        leaving = min(least, key)
        key = max(least, key)
        least = min(middle, key)
        key = max(middle, key)
        middle = min(most, key)
        most = max(most, key)
        slot = index - _WINDOW
        while slot > 0 and keys[np.uint64(slot - 1)] > leaving:
            keys[slot] = keys[slot - 1]
            slot -= 1
        keys[np.uint64(max(slot, 0))] = leaving
    return True
