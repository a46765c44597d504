"""Branch and bound for the offsets of least total loss.

A node is a region: strict upper bounds on every t[i] − t[j], closed under shortest paths. It
keeps the events whose loss is still open there, as the first `counts[node]` entries of `events`.

The bound sets each open event's cheapest possible decision against one rival. If the rival beats
it, the event loses at least its second cheapest loss. That depends on one difference of offsets
alone, so the events of each pair are minimised together, over buckets of that difference.

A decision counts as possible only if it can win by more than rounding error, so that equal ratios
of probabilities stay one tie after a logarithm.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

_ROUNDING = 4 * 2.0**-52
# A node this close to the best loss cannot beat it by more than the error of a long sum.
CLOSE_ENOUGH = 1 - 2e-11
_MOST_BUCKETS = 256
_SAMPLE = 15
_FIRST, _SECOND, _EITHER = 0, 1, 2


@kernel
def _error(score: float, floor: float) -> float:
    return 0.0 if score == -np.inf else _ROUNDING * (abs(score) + floor / 2)


@kernel
def _lead(scores: Floats, event: int, winner: int, loser: int, floor: float) -> float:
    ours, theirs = scores[event, winner], scores[event, loser]
    return float((ours - _error(ours, floor)) - (theirs + _error(theirs, floor)))


@kernel
def _nearest_inside(region: Floats, target: Floats, point: Floats) -> None:
    point[0] = 0.0
    for k in range(1, len(point)):
        value = target[k] - target[0]
        for other in range(k):
            value = min(
                max(value, point[other] - region[other, k]), point[other] + region[k, other]
            )
        point[k] = value


@kernel
def _assess(
    scores: Floats,
    rows: Ints,
    table: Floats,
    weights: Floats,
    floor: float,
    region: Floats,
    point: Floats,
    events: Ints,
    count: int,
    pairs: Ints,
    origins: Floats,
    densities: Floats,
    sums: Floats,
    buckets: int,
    stakes: Floats,
) -> tuple[int, float]:
    """Move the open events forward and bucket them; return their count and the rest's loss."""
    width = len(point)
    low, high = np.empty(width), np.empty(width)
    possible = np.empty(width, dtype=np.bool_)
    still_open, settled = 0, 0.0
    for place in range(count):
        event = events[place]
        row = rows[event]
        for k in range(width):
            error = _error(scores[event, k], floor)
            low[k], high[k] = scores[event, k] - error, scores[event, k] + error
        cheapest, least, second, most = -1, np.inf, np.inf, -np.inf
        for k in range(width):
            can_win = True
            for other in range(width):
                can_win &= (other == k) | ((low[k] - high[other]) + region[k, other] > 0)
            possible[k] = can_win
            if can_win:
                loss = table[row, k]
                second, most = min(second, max(least, loss)), max(most, loss)
                if loss < least:
                    cheapest, least = k, loss
        if most <= least:
            # With no possible decision, the whole region is one of this event's ties.
            settled += weights[event] * least
            continue
        rival, strongest = -1, -np.inf
        for k in range(width):
            if possible[k] and k != cheapest and (rival < 0 or high[k] + point[k] > strongest):
                rival, strongest = k, high[k] + point[k]
        i, j = min(cheapest, rival), max(cheapest, rival)
        pair = i * width + j
        along = (scores[event, j] - scores[event, i] - origins[pair]) * densities[pair]
        slot = pair * buckets + int(min(max(along, 0.0), buckets - 1.0))
        sums[slot, _FIRST] += weights[event] * (least if i == cheapest else second)
        sums[slot, _SECOND] += weights[event] * (second if i == cheapest else least)
        sums[slot, _EITHER] += weights[event] * least
        stakes[pair] += weights[event] * (most - least)
        events[place], events[still_open] = events[still_open], event
        pairs[still_open] = pair
        still_open += 1
    return still_open, settled


@kernel
def _least_over_buckets(sums: Floats, first: int, buckets: int) -> tuple[float, int]:
    """Events in buckets below the difference go to the pair's first decision."""
    least, best, below = np.inf, 0, 0.0
    for bucket in range(buckets):
        least += sums[first + bucket, _SECOND]
        if below + sums[first + bucket, _EITHER] < least:
            least, best = below + sums[first + bucket, _EITHER], bucket
        below += sums[first + bucket, _FIRST]
    return least, best


@kernel
def _median_event(scores: Floats, events: Ints, pairs: Ints, count: int, i: int, j: int) -> int:
    """The median, by the difference of their scores, of a sample of the pair's open events."""
    pair, members = i * scores.shape[1] + j, 0
    for place in range(count):
        members += pairs[place] == pair
    keys, sample = np.empty(_SAMPLE), np.empty(_SAMPLE, dtype=np.int64)
    stride, seen, taken = members // _SAMPLE + 1, 0, 0
    for place in range(count):
        if pairs[place] == pair:
            if seen == taken * stride:
                key, to = scores[events[place], j] - scores[events[place], i], taken
                while to > 0 and keys[to - 1] > key:
                    keys[to], sample[to] = keys[to - 1], sample[to - 1]
                    to -= 1
                keys[to], sample[to] = key, events[place]
                taken += 1
            seen += 1
    return int(sample[taken // 2])


@kernel
def _narrow(region: Floats, i: int, j: int, bound: float, narrowed: Floats) -> None:
    for a in range(len(region)):
        for b in range(len(region)):
            narrowed[a, b] = (
                region[a, b] if a == b else min(region[a, b], region[a, i] + bound + region[j, b])
            )


@kernel
def explore(
    scores: Floats,
    rows: Ints,
    table: Floats,
    weights: Floats,
    floor: float,
    scale: float,
    target: Floats,
    events: Ints,
    pairs: Ints,
    regions: Floats,
    counts: Ints,
    settled: Floats,
    bounds: Floats,
    depth: int,
    best: float,
    best_region: Floats,
    allowance: int,
) -> tuple[int, float, int]:
    """Work down the stack of nodes, depth first. Returns its depth, the best loss and the work.

    A better leaf is copied to `best_region`. `target` is a good set of offsets, to aim by.
    """
    width, work = scores.shape[1], 0
    region, point = np.empty((width, width)), np.empty(width)
    origins, densities, stakes = np.empty(width**2), np.empty(width**2), np.empty(width**2)
    sums = np.empty((width**2 * _MOST_BUCKETS, 3))
    while 0 < depth < len(counts) and work < allowance:
        depth -= 1
        if bounds[depth] >= best * CLOSE_ENOUGH:
            continue
        count = counts[depth]
        work += (count + 2 * width) * width
        buckets = min(_MOST_BUCKETS, 4 * count // width**2 + 1)
        for i in range(width):
            for j in range(width):
                region[i, j] = regions[depth, i, j]
        _nearest_inside(region, target, point)
        for i in range(width):
            for j in range(i + 1, width):
                pair, here = i * width + j, point[i] - point[j]
                origins[pair] = max(-region[j, i], here - 3 * scale)
                span = min(region[i, j], here + 3 * scale) - origins[pair]
                densities[pair], stakes[pair] = min(buckets / span, 1e300) if span > 0 else 0.0, 0.0
                for slot in range(pair * buckets, (pair + 1) * buckets):
                    sums[slot, _FIRST] = sums[slot, _SECOND] = sums[slot, _EITHER] = 0.0
        count, fixed = _assess(
            scores, rows, table, weights, floor, region, point,
            events, count, pairs, origins, densities, sums, buckets, stakes,
        )  # fmt: skip
        fixed += settled[depth]
        bound, first, second, largest, promising = fixed, 0, 0, -1.0, 0
        for i in range(width):
            for j in range(i + 1, width):
                if stakes[i * width + j] > 0:
                    least, bucket = _least_over_buckets(sums, (i * width + j) * buckets, buckets)
                    bound += least
                    if stakes[i * width + j] > largest:
                        first, second, largest, promising = i, j, stakes[i * width + j], bucket
        bound = max(bound, bounds[depth])
        if bound >= best * CLOSE_ENOUGH:
            continue
        if largest < 0:
            best = fixed
            _narrow(region, 0, 0, np.inf, best_region)
            continue
        event = _median_event(scores, events, pairs, count, first, second)
        pair = first * width + second
        cut = (scores[event, second] - scores[event, first] - origins[pair]) * densities[pair]
        # The side on which this pair did best goes on top, to be searched first.
        winner, loser = (second, first) if promising + 0.5 > cut else (first, second)
        for _ in range(2):
            _narrow(
                region, loser, winner, _lead(scores, event, winner, loser, floor), regions[depth]
            )
            counts[depth], settled[depth], bounds[depth] = count, fixed, bound
            winner, loser, depth = loser, winner, depth + 1
    return depth, best, work
