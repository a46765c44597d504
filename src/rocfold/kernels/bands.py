"""The best band of a first score within which to ask a second."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel


@kernel
def best_band(
    edges: Ints,
    losses: Floats,
    second_ranks: Ints,
    lowest: int,
    highest: int,
    outside: Floats,
    earliest: Ints,
    entering: Floats,
    queue: Ints,
) -> tuple[float, int, int]:
    """Return the least total loss, and the band's first level and the one after its last.

    The events are in order of the first score, whose levels start at `edges`. `losses` has each
    one's loss as a negative and as a positive, with the price of asking. Within the band, an event
    is negative if its second rank is below `lowest`, and positive if it is `highest` or more. Any
    other gets the better of the two, which makes the answer a bound for all the thresholds between.

    `outside[k]` has the loss of the levels under k as negatives, and that of the rest as positives.
    A band that ends at k may start no earlier than `earliest[k]`. The last two arrays are scratch.
    """
    best = np.inf
    best_start = 0
    best_end = 0
    inside = 0.0
    # The queue holds the starts that may yet be best, with ever higher losses of entering there.
    head = 0
    tail = 0
    for end in range(len(edges)):
        if end:
            for event in range(np.uint64(edges[end - 1]), np.uint64(edges[end])):
                rank = second_ranks[event]
                as_negative = losses[event, 0] if rank < highest else np.inf
                as_positive = losses[event, 1] if rank >= lowest else np.inf
                inside += min(as_negative, as_positive)
        entering[end] = outside[end, 0] - inside
        while tail > head and entering[np.uint64(queue[tail - 1])] >= entering[end]:
            tail -= 1
        queue[tail] = end
        tail += 1
        while queue[head] < earliest[end]:
            head += 1
        total = entering[np.uint64(queue[head])] + inside + outside[end, 1]
        if total < best:
            best = total
            best_start = queue[head]
            best_end = end
    return best, best_start, best_end
