"""One step of the dynamic programme for a multiple-choice knapsack."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel


@kernel
def add_choices(before: Floats, sizes: Ints, gains: Floats, after: Floats, chosen: Ints) -> None:
    """Add one of some items to each packing, where `before[k]` is the best gain of total size k.

    `after` gets the same with the item, and starts as −∞. `chosen` gets which item that took.
    """
    for item in range(len(sizes)):
        size = sizes[item]
        gain = gains[item]
        for used in range(min(len(before), len(after) - size)):
            total = before[np.uint64(used)] + gain
            if total > after[np.uint64(used + size)]:
                after[np.uint64(used + size)] = total
                chosen[np.uint64(used + size)] = item
