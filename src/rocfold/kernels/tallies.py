"""Counting events into cells."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

# The number of binary searches that advance together.
_LANES = 16


@kernel
def locate(edges: Floats, scores: Floats, cells: Ints, lows: Floats, highs: Floats) -> None:
    """Fill `cells` with each score's cell, which is the number of sorted `edges` at or under it.

    `lows` and `highs` are each cell's extreme scores, and are widened to take in these scores.
    """
    first_candidates = np.empty(_LANES, dtype=np.uint64)
    for first in range(0, len(scores), _LANES):
        # Several searches advance together and without branches, so that none waits for memory.
        # Each has narrowed its score to the `span` cells that begin at its first candidate.
        batch = scores[first : first + _LANES]
        span = len(edges) + 1
        for lane in range(len(batch)):
            first_candidates[lane] = 0
        while span > 1:
            half = np.uint64(span // 2)
            for lane in range(len(batch)):
                middle_edge = edges[first_candidates[lane] + half - np.uint64(1)]
                first_candidates[lane] += half * np.uint64(middle_edge <= batch[lane])
            span -= span // 2
        for lane in range(len(batch)):
            cell = first_candidates[lane]
            cells[first + lane] = cell
            score = batch[lane]
            lows[cell] = min(lows[cell], score)
            highs[cell] = max(highs[cell], score)
