"""One bootstrap resample of an AUC: a vector of counts per class, and one linear pass.

A resample changes how often each event counts but not the order of the scores, so nothing is
sorted again.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, inner_kernel, kernel

# The constants of the SplitMix64 generator.
_INCREMENT = 0x9E3779B97F4A7C15
_FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9
_SECOND_MULTIPLIER = 0x94D049BB133111EB
# A float holds this many of the generator's 64 bits exactly.
_FLOAT_BITS = 53
_TO_UNIT_INTERVAL = 2.0**-_FLOAT_BITS


@inner_kernel
def _draw(times_drawn: Ints, seed: int) -> None:
    """Fill in how often each event comes up in as many draws as there are events, by SplitMix64."""
    times_drawn[:] = 0
    state = np.uint64(seed)
    scale = len(times_drawn) * _TO_UNIT_INTERVAL
    for _ in range(len(times_drawn)):
        state += np.uint64(_INCREMENT)
        mixed = (state ^ (state >> np.uint64(30))) * np.uint64(_FIRST_MULTIPLIER)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(_SECOND_MULTIPLIER)
        bits = np.int64((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(64 - _FLOAT_BITS))
        times_drawn[np.uint32(bits * scale)] += 1


@kernel
def area(
    negatives: Floats,
    positives: Floats,
    below: Ints,
    through: Ints,
    seeds: Ints,
    cumulative: Floats,
) -> float:
    """Return the AUC of one resample, in which each class is drawn with its own of two `seeds`.

    `negatives` and `positives` are weights, in order of score. For each positive, `below` negatives
    score less and `through` score no more. `cumulative` is room for the negatives' running weight,
    with one more entry than there are negatives.
    """
    times_drawn = np.empty(max(len(negatives), len(positives)), dtype=np.int32)
    _draw(times_drawn[: len(negatives)], seeds[0])
    negative_weight = 0.0
    cumulative[0] = 0.0
    for event in range(len(negatives)):
        negative_weight += times_drawn[event] * negatives[event]
        cumulative[event + 1] = negative_weight

    _draw(times_drawn[: len(positives)], seeds[1])
    twice_ordered = 0.0
    positive_weight = 0.0
    for event in range(len(positives)):
        weight = times_drawn[event] * positives[event]
        # A lower negative is in both sums and a tied one in the second, so a tie counts half.
        twice_ordered += weight * (cumulative[below[event]] + cumulative[through[event]])
        positive_weight += weight
    return twice_ordered / (2 * negative_weight * positive_weight)
