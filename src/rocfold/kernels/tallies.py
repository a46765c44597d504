"""Counting events into cells."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

_SIDE_BY_SIDE = 16


@kernel
def locate(edges: Floats, scores: Floats, cells: Ints, lows: Floats, highs: Floats) -> None:
    """Each score's cell, the number of edges at or under it, and each cell's extreme scores."""
    found = np.empty(_SIDE_BY_SIDE, dtype=np.uint64)
    for first in range(0, len(scores), _SIDE_BY_SIDE):
        # Several searches advance together and without branches, so that none waits for memory.
        batch, span = scores[first : first + _SIDE_BY_SIDE], len(edges) + 1
        for own in range(len(batch)):
            found[own] = 0
        while span > 1:
            half = np.uint64(span // 2)
            for own in range(len(batch)):
                found[own] += half * np.uint64(
                    edges[found[own] + half - np.uint64(1)] <= batch[own]
                )
            span -= span // 2
        for own in range(len(batch)):
            cell = found[own]
            cells[first + own] = cell
            lows[cell], highs[cell] = min(lows[cell], batch[own]), max(highs[cell], batch[own])
