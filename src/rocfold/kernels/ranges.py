"""Dealing events into ranges of their score, which can then be sorted apart and within the cache.

`bits` are the scores viewed as int64. A score's key is an integer that sorts as the score does: the
bits of its magnitude, negated for a score under zero. Keys are divided into many evenly spaced
cells, with cell = (key / 2 − low) >> shift, and `table` gives the range of each cell.

The ranges come in pairs: an even one for the scores under zero, and an odd one for the rest. Within
one sign a key needs only 63 bits, so an event's class can ride in the lowest bit of its tag, and
one plain sort of a range's tags puts both classes in order.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, inner_kernel, kernel

_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
_SIGN = -0x8000_0000_0000_0000
_CELLS_PER_KEY = 4


@inner_kernel
def _range_of(bits: int, table: Ints, low: int, shift: int) -> int:
    """Return the index of a score's range. A score beyond the table goes by its nearest cell."""
    magnitude = bits & _MAGNITUDE
    # Both zeros have the key 0. It is halved, so that a difference of keys cannot overflow.
    key = -magnitude if bits < 0 else magnitude
    cell = min(max(((key >> 1) - low) >> shift, 0), len(table) - 1)
    return int(table[np.uint64(cell)] + (key >= 0))


@kernel
def count(bits: Ints, is_positive: Mask, table: Ints, low: int, shift: int, sizes: Ints) -> None:
    """Add range r's number of negatives to `sizes[2r]`, and of positives to `sizes[2r + 1]`."""
    for event in range(len(bits)):
        range_index = _range_of(bits[event], table, low, shift)
        sizes[np.uint64(2 * range_index + is_positive[event])] += 1


@kernel
def deal_tags(
    bits: Ints, is_positive: Mask, table: Ints, low: int, shift: int, next_free: Ints, tags: Ints
) -> None:
    """Write each event's tag in `tags` at the `next_free` place of its range, and advance that."""
    for event in range(len(bits)):
        range_index = np.uint64(_range_of(bits[event], table, low, shift))
        magnitude = bits[event] & _MAGNITUDE
        key = -magnitude if bits[event] < 0 else magnitude
        # The shifted keys are in order as unsigned numbers. With the top bit flipped, they are in
        # order as signed ones.
        tags[np.uint64(next_free[range_index])] = (key << 1 | is_positive[event]) ^ _SIGN
        next_free[range_index] += 1


@kernel
def deal_weighted(
    scores: Floats,
    is_positive: Mask,
    weights: Floats,
    table: Ints,
    low: int,
    shift: int,
    next_free: Ints,
    dealt: Floats,
) -> None:
    """Deal weighted events into the two rows of `dealt`, at the places that `deal_tags` would use.

    The first row gets the scores. The second gets the weights, negated for negative events.
    """
    bits: Ints = scores.view(np.int64)
    for event in range(len(scores)):
        range_index = np.uint64(_range_of(bits[event], table, low, shift))
        place = np.uint64(next_free[range_index])
        score = scores[event]
        signed_weight = weights[event] * (2 * is_positive[event] - 1)
        dealt[0, place] = score
        dealt[1, place] = signed_weight
        next_free[range_index] += 1


@kernel
def twice_ordered_pairs(tags: Ints) -> int:
    """Return a sum over the pairs of a positive and a negative among sorted tags.

    A pair counts 2 where the positive has the higher score, and 1 for a tie.
    """
    total = 0
    negatives_below = 0
    # A negative sorts before the positives that tie with it, so this includes the tied ones.
    negatives_so_far = 0
    previous_key = tags[0] >> 1
    for tag in tags:
        key = tag >> 1
        is_positive = tag & 1
        negatives_below = negatives_below if key == previous_key else negatives_so_far
        previous_key = key
        total += is_positive * (negatives_below + negatives_so_far)
        negatives_so_far += 1 - is_positive
    return total


@kernel
def split_off(tags: Ints, side: int, keys: Ints) -> None:
    """Move one side's keys to the front of `keys`, and the other's to the front of `tags`.

    `keys` needs one place to spare.
    """
    taken = 0
    for index in range(len(tags)):
        tag = tags[index]
        keys[np.uint64(taken)] = tag >> 1
        tags[np.uint64(index - taken)] = tag >> 1
        taken += (tag & 1) == side


@inner_kernel
def _count_under(ascending: Ints, low: int, high: int, key: int) -> int:
    """Return how many keys are under this one, given that it is from `low` to `high`."""
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def twice_under(ascending: Ints, keys: Ints) -> int:
    """Return a sum over the pairs of one of the `ascending` keys and one of the unsorted `keys`.

    A pair counts 2 where the first is lower, and 1 for a tie. The last ascending key must be above
    all others, and does not count.
    """
    size = len(ascending) - 1
    low = ascending[0]
    high = ascending[size - 1]
    # The keys are counted into narrow cells, most of which get none or one.
    shift = 0
    while (high - low) >> shift >= _CELLS_PER_KEY * size:
        shift += 1
    starts = np.zeros(((high - low) >> shift) + 2, dtype=np.uint32)
    for index in range(size):
        starts[np.uint64(((ascending[index] - low) >> shift) + 1)] += 1
    passed = 0
    for cell in range(len(starts)):
        passed += starts[cell]
        starts[cell] = passed
    total = 0
    for key in keys:
        key_cell = np.uint64((min(max(key, low), high) - low) >> shift)
        under = np.uint64(starts[key_cell])
        under += np.uint64(ascending[under] < key)
        under += np.uint64(ascending[under] < key)
        if ascending[under] > key:
            total += 2 * int(np.int64(under))
        else:
            start = int(np.int64(under))
            end = int(np.int64(starts[key_cell + np.uint64(1)]))
            total += _count_under(ascending, start, end, key)
            total += _count_under(ascending, start, end, key + 1)
    return total


@kernel
def read_tags(
    tags: Ints, under_zero: bool, above: Ints, levels: Ints, false_alarms: Floats, hits: Floats
) -> int:
    """Read one range's sorted tags into a curve, and return its number of levels.

    `levels` gets the bits of the distinct scores, descending. `false_alarms` and `hits` get the
    negatives and positives at or above each, starting from `above`, the two classes' events in
    higher ranges. `under_zero` is the range's sign, which the tags do not hold.
    """
    level_count = 0
    negatives = above[0]
    positives = above[1]
    previous_key = -1
    for step in range(len(tags)):
        tag = tags[np.uint64(len(tags) - 1 - step)]
        key = ((tag ^ _SIGN) >> 1) & _MAGNITUDE
        # A tied event writes over its level's entry, which saves a branch.
        level_count += key != previous_key
        negatives = negatives + 1 - (tag & 1)
        positives = positives + (tag & 1)
        previous_key = key
        level = np.uint64(level_count - 1)
        levels[level] = -key | _SIGN if under_zero else key
        false_alarms[level] = negatives
        hits[level] = positives
    return level_count


@kernel
def accumulate(
    scores: Floats,
    order: Ints,
    signed_weights: Floats,
    levels: Floats,
    false_alarms: Floats,
    hits: Floats,
) -> int:
    """Read one range's weighted events into a curve, and return its number of levels.

    `scores` are ascending, and `order` gives the index of each in `signed_weights`. The outputs are
    as for `read_tags`, except that the levels are floats and the sums start from zero.
    """
    level_count = 0
    previous_score = np.nan
    negative_weight = 0.0
    positive_weight = 0.0
    for place in range(len(scores) - 1, -1, -1):
        weight = signed_weights[np.uint64(order[place])]
        negative_weight += max(-weight, 0.0)
        positive_weight += max(weight, 0.0)
        score = scores[place]
        level_count += score != previous_score
        previous_score = score
        level = np.uint64(level_count - 1)
        levels[level] = score
        false_alarms[level] = negative_weight
        hits[level] = positive_weight
    return level_count
