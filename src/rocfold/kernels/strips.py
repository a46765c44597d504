"""Dealing a partition's events into folds, and into strips of their score.

A score's key is an integer that sorts as the score does. Its top 12 bits are its octave.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, Mask, inlined_kernel, inner_kernel, kernel

_MAGNITUDE = 0x7FFF_FFFF_FFFF_FFFF
_SIGN = -0x8000_0000_0000_0000
_MANTISSA_BITS = 52
_MANTISSA = (1 << _MANTISSA_BITS) - 1
_OCTAVES = 4096
_SLOTS_PER_EDGE = 4
# The number of binary searches that advance together.
_LANES = 16


@inner_kernel
def _pick(key: np.uint64, salt: np.uint64, count: int) -> np.uint64:
    """Return a number under `count`, from that output of SplitMix64 when seeded with the salt."""
    bits = key * np.uint64(0x9E37_79B9_7F4A_7C15) + salt
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58_476D_1CE4_E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D0_49BB_1331_11EB)
    # Its last step changes only the lower half, which is not used.
    return ((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)


@kernel
def pick_for_keys(keys: Ints, salt: np.uint64, count: int, picks: Ints) -> None:
    """Fill `picks` with a number under `count`, at most 2³², from a hash of each unsigned key."""
    for row in range(len(keys)):
        picks[row] = _pick(keys[row], salt, count)


@kernel
def pick_for_run(first: int, salt: np.uint64, count: int, picks: Ints) -> None:
    """Do the same for consecutive keys, from the `first`."""
    for row in range(len(picks)):
        picks[row] = _pick(np.uint64(first + row), salt, count)


@inner_kernel
def _key_of(bits: int) -> int:
    """Return the key of a score with these bits. Both zeros have the key 0."""
    return -(bits & _MAGNITUDE) if bits < 0 else bits


@inner_kernel
def _octave_of(key: int) -> np.uint64:
    return np.uint64((key >> _MANTISSA_BITS) + _OCTAVES // 2)


@inlined_kernel
def _slot_of(key: int, first_slots: Ints, shifts: Ints) -> int:
    octave = _octave_of(key)
    return int(first_slots[octave] + ((key & _MANTISSA) >> shifts[octave]))


@inner_kernel
def _guide_to(edge_bits: Ints, first_slots: Ints, shifts: Ints) -> Ints:
    """Return the number of edges under each slot, and fill in how a key finds its slot.

    Each octave is cut evenly into slots, of which it has several for each of its edges.
    """
    edge_counts = np.zeros(_OCTAVES, np.int64)
    for bits in edge_bits:
        edge_counts[_octave_of(_key_of(bits))] += 1
    slot_count = 0
    for octave in range(_OCTAVES):
        slot_bits = 0
        while 1 << slot_bits < _SLOTS_PER_EDGE * edge_counts[octave]:
            slot_bits += 1
        first_slots[octave] = slot_count
        shifts[octave] = _MANTISSA_BITS - slot_bits
        slot_count += 1 << slot_bits
    edges_under = np.zeros(slot_count + 1, np.uint32)
    for bits in edge_bits:
        edges_under[_slot_of(_key_of(bits), first_slots, shifts) + 1] += 1
    for slot in range(slot_count):
        edges_under[slot + 1] += edges_under[slot]
    return edges_under


@kernel
def locate(edges: Floats, scores: Floats, strips: Ints) -> None:
    """Fill `strips` with each score's strip: the number of sorted `edges` at or under it."""
    first_slots = np.empty(_OCTAVES, np.int64)
    shifts = np.empty(_OCTAVES, np.int64)
    edges_under = _guide_to(edges.view(np.int64), first_slots, shifts)
    # A search may look beyond the last edge, where no score passes.
    padded = np.full(2 * len(edges) + 1, np.nan)
    for index in range(len(edges)):
        padded[index] = edges[index]
    bits: Ints = scores.view(np.int64)
    candidates = np.empty(_LANES, np.uint64)
    for first in range(0, len(scores), _LANES):
        # Several searches advance together and without branches, so that none waits for memory.
        # Each has narrowed its score to the `span` strips that begin at its candidate.
        lanes = min(_LANES, len(scores) - first)
        span = 1
        for lane in range(lanes):
            key = _key_of(int(bits[np.uint64(first + lane)]))
            slot = np.uint64(_slot_of(key, first_slots, shifts))
            candidates[lane] = edges_under[slot]
            span = max(span, int(edges_under[slot + np.uint64(1)]) - int(edges_under[slot]) + 1)
        while span > 1:
            half = np.uint64(span // 2)
            for lane in range(lanes):
                middle_edge = padded[candidates[lane] + half - np.uint64(1)]
                candidates[lane] += half * np.uint64(middle_edge <= scores[np.uint64(first + lane)])
            span -= span // 2
        for lane in range(lanes):
            strips[np.uint64(first + lane)] = candidates[lane]


@kernel
def widen_ends(strips: Ints, folds: Ints, scores: Floats, ends: Floats) -> None:
    """Widen `ends[strip, fold]`, a lowest and a highest score, to take in these events."""
    for event in range(len(scores)):
        strip = np.uint64(strips[event])
        fold = np.uint64(folds[event])
        ends[strip, fold, 0] = min(ends[strip, fold, 0], scores[event])
        ends[strip, fold, 1] = max(ends[strip, fold, 1], scores[event])


@kernel
def add_polynomials(
    joints: Floats, coefficients: Floats, spans: Ints, scores: Floats, totals: Floats
) -> None:
    """Add to each total its span's polynomial, at the score's share of the way along that span.

    The coefficients run from the highest power down. Beyond the end joints, the value is level.
    """
    for event in range(len(scores)):
        span = np.uint64(spans[event])
        start = joints[span]
        end = joints[span + np.uint64(1)]
        share = (min(max(scores[event], start), end) - start) / (end - start)
        value = 0.0
        for power in range(coefficients.shape[1]):
            value = value * share + coefficients[span, power]
        totals[event] += value


@kernel
def count(keys: Ints, sizes: Ints) -> None:
    """Add 1 to the size of each key."""
    for key in keys:
        sizes[np.uint64(key)] += 1


@kernel
def deal(strips: Ints, values: Floats | Ints, next_free: Ints, dealt: Floats | Ints) -> None:
    """Write each value in `dealt` at the `next_free` place of its strip, and advance that."""
    for event in range(len(values)):
        strip = np.uint64(strips[event])
        dealt[np.uint64(next_free[strip])] = values[event]
        next_free[strip] += 1


@kernel
def deal_tags(strips: Ints, bits: Ints, is_positive: Mask, next_free: Ints, tags: Ints) -> None:
    """Deal a tag for each event in the same way. Among scores of one sign, tags sort as they do.

    Within one sign a key needs only 63 bits, so the event's class rides in the lowest.
    """
    for event in range(len(bits)):
        strip = np.uint64(strips[event])
        tags[np.uint64(next_free[strip])] = (_key_of(bits[event]) << 1 | is_positive[event]) ^ _SIGN
        next_free[strip] += 1


@kernel
def sum_placements(tags: Ints, moments: Floats) -> None:
    """Fill `moments` from sorted tags, with a column for the negatives and one for the positives.

    Its rows are the number of events, the sum of their placements, and the sum of the squares. A
    placement is the number of the other class above an event, with a tie as half.
    """
    negatives = 0
    positives = 0
    tied = 0
    tied_positives = 0
    negative_sum = 0.0
    positive_sum = 0.0
    negative_squares = 0.0
    positive_squares = 0.0
    for place in range(len(tags) - 1, -1, -1):
        tied += 1
        tied_positives += tags[place] & 1
        if place > 0 and tags[place - 1] >> 1 == tags[place] >> 1:
            continue
        tied_negatives = tied - tied_positives
        of_negative = positives + tied_positives / 2
        of_positive = negatives + tied_negatives / 2
        negative_sum += tied_negatives * of_negative
        positive_sum += tied_positives * of_positive
        negative_squares += tied_negatives * of_negative * of_negative
        positive_squares += tied_positives * of_positive * of_positive
        negatives += tied_negatives
        positives += tied_positives
        tied = 0
        tied_positives = 0
    moments[0, 0] = negatives
    moments[0, 1] = positives
    moments[1, 0] = negative_sum
    moments[1, 1] = positive_sum
    moments[2, 0] = negative_squares
    moments[2, 1] = positive_squares
