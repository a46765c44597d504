"""Dealing events into ranges of their score, which can then be sorted apart and within the cache.

`bits` are the scores viewed as int64. A table gives the range of each of many cells, which are
evenly spaced in the order of the bits: cell = (key − low) >> shift. The ranges come in pairs, for
the scores under zero and for the rest. Within one sign a score needs only 63 bits, so an event's
class can ride in the lowest bit of its tag, and one plain sort puts both classes in order.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, kernel

_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
_SIGN = -0x8000_0000_0000_0000


@kernel
def _range(bits: int, table: Ints, low: int, shift: int) -> int:
    magnitude = bits & _MAGNITUDE
    # Both zeros have the key 0. It is halved, so that a difference of keys cannot overflow.
    key = -magnitude if bits < 0 else magnitude
    cell = min(max(((key >> 1) - low) >> shift, 0), len(table) - 1)
    return int(table[np.uint64(cell)] + (key >= 0))


@kernel
def count(bits: Ints, is_positive: Mask, table: Ints, low: int, shift: int, sizes: Ints) -> None:
    """Each range's negatives and positives."""
    for event in range(len(bits)):
        sizes[np.uint64(2 * _range(bits[event], table, low, shift) + is_positive[event])] += 1


@kernel
def deal_tags(
    bits: Ints, is_positive: Mask, table: Ints, low: int, shift: int, places: Ints, tags: Ints
) -> None:
    """Write each event's tag at the next free place of its range."""
    for event in range(len(bits)):
        own, magnitude = np.uint64(_range(bits[event], table, low, shift)), bits[event] & _MAGNITUDE
        key = -magnitude if bits[event] < 0 else magnitude
        tags[np.uint64(places[own])] = (key << 1 | is_positive[event]) ^ _SIGN
        places[own] += 1


@kernel
def deal_weighted(
    scores: Floats,
    is_positive: Mask,
    weights: Floats,
    table: Ints,
    low: int,
    shift: int,
    places: Ints,
    dealt: Floats,
) -> None:
    """As `deal_tags`: a row of scores, and a row of weights that are negated for negatives."""
    bits: Ints = scores.view(np.int64)
    for event in range(len(scores)):
        own = np.uint64(_range(bits[event], table, low, shift))
        place = np.uint64(places[own])
        dealt[0, place], dealt[1, place] = (
            scores[event],
            weights[event] * (2 * is_positive[event] - 1),
        )
        places[own] += 1


@kernel
def twice_ordered_pairs(tags: Ints) -> int:
    """Over the pairs among sorted tags: 2 where the positive has the higher score, 1 for a tie."""
    total = below = through = 0
    previous = tags[0] >> 1
    for tag in tags:
        below = below if tag >> 1 == previous else through
        previous = tag >> 1
        total += (tag & 1) * (below + through)
        through += 1 - (tag & 1)
    return total


@kernel
def read_tags(
    tags: Ints, under_zero: bool, above: Ints, levels: Ints, false_alarms: Floats, hits: Floats
) -> int:
    """From sorted tags: the descending levels' bits, and the counts at or above each.

    `above` are the two classes' events in higher ranges. Returns the number of levels.
    """
    count, alarms, found, previous = 0, above[0], above[1], -1
    for step in range(len(tags)):
        tag = tags[np.uint64(len(tags) - 1 - step)]
        key = ((tag ^ _SIGN) >> 1) & _MAGNITUDE
        count, alarms, found = count + (key != previous), alarms + 1 - (tag & 1), found + (tag & 1)
        previous, place = key, np.uint64(count - 1)
        levels[place] = -key | _SIGN if under_zero else key
        false_alarms[place], hits[place] = alarms, found
    return count


@kernel
def accumulate(
    scores: Floats, order: Ints, weights: Floats, levels: Floats, false_alarms: Floats, hits: Floats
) -> int:
    """As `read_tags`, from zero, for ascending scores and the `order` of their signed weights."""
    count, previous, alarms, found = 0, np.nan, 0.0, 0.0
    for step in range(len(scores) - 1, -1, -1):
        weight = weights[np.uint64(order[step])]
        alarms, found = alarms + max(-weight, 0.0), found + max(weight, 0.0)
        count += scores[step] != previous
        previous, place = scores[step], np.uint64(count - 1)
        levels[place], false_alarms[place], hits[place] = previous, alarms, found
    return count
