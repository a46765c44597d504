"""One bootstrap resample of an AUC: a vector of counts per class, and one linear pass."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel


@kernel
def _draw(times: Ints, seed: int) -> None:
    """How often each event comes up in as many draws, by the SplitMix64 generator."""
    times[:] = 0
    state, scale = np.uint64(seed), len(times) * 2.0**-53
    for _ in range(len(times)):
        state += np.uint64(0x9E3779B97F4A7C15)
        mixed = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits = np.int64((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11))
        times[np.uint32(bits * scale)] += 1


@kernel
def area(
    negatives: Floats, positives: Floats, below: Ints, through: Ints, seeds: Ints, sums: Floats
) -> float:
    """`negatives` and `positives` are weights, in order of score.

    For each positive, `below` negatives score less and `through` score no more. `sums` is room
    for the negatives' running weight.
    """
    times = np.empty(max(len(negatives), len(positives)), dtype=np.int32)
    _draw(times[: len(negatives)], seeds[0])
    running = sums[0] = 0.0
    for event in range(len(negatives)):
        running += times[event] * negatives[event]
        sums[event + 1] = running
    _draw(times[: len(positives)], seeds[1])
    twice = total = 0.0
    for event in range(len(positives)):
        weight = times[event] * positives[event]
        twice += weight * (sums[below[event]] + sums[through[event]])
        total += weight
    return twice / (2 * running * total)
