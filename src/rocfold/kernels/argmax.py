"""Exact line steps for argmax(score + offset).

A move shifts the offsets of a group of decisions together. Each event then changes its decision
at one shift, its crossing. Every row of scores has a finite maximum; other scores may be −inf.
`by_event` and `by_class` are the same scores in both layouts, so that every scan is contiguous.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

_ROUNDING = 4 * 2.0**-52
_MOST_BUCKETS = 4096
# Just off a half, so that a step never lands on a tie between symmetric scores.
_MIDDLE = 0.4937


@kernel
def leaders(by_event: Floats, offsets: Floats, floor: float) -> Ints:
    """Each event's decision. Sums within rounding error of each other tie, and go to the first."""
    size, width = by_event.shape
    top = np.empty(size, dtype=np.int64)
    for event in range(size):
        best, value, reach = 0, -np.inf, 0.0
        for k in range(width):
            candidate = by_event[event, k] + offsets[k]
            if candidate > value:
                own = _ROUNDING * (abs(by_event[event, k]) + abs(offsets[k]) + floor)
                if candidate - value > reach + own:
                    best, value, reach = k, candidate, own
        top[event] = best
    return top


@kernel
def crossings(
    by_event: Floats,
    by_class: Floats,
    offsets: Floats,
    top: Ints,
    members: Ints,
    floor: float,
    shift: Floats,
    slack: Floats,
    below: Ints,
    above: Ints,
) -> None:
    """Fill in each event's crossing, its rounding error, and its decision on either side."""
    size, width = by_event.shape
    inside = np.zeros(width, dtype=np.bool_)
    for k in members:
        inside[k] = True
    for event in range(size):
        leader = top[event]
        rival, rival_value = leader, -np.inf
        if inside[leader]:
            for k in range(width):
                value = by_event[event, k] + offsets[k]
                if value > rival_value and not inside[k]:
                    rival, rival_value = k, value
            low, high = rival, leader
            shift[event] = rival_value - (by_event[event, leader] + offsets[leader])
        else:
            for k in members:
                value = by_class[k, event] + offsets[k]
                if value > rival_value:
                    rival, rival_value = k, value
            low, high = leader, rival
            shift[event] = (by_event[event, leader] + offsets[leader]) - rival_value
        below[event], above[event] = low, high
        sizes = abs(by_event[event, leader]) + abs(rival_value)
        slack[event] = _ROUNDING * (sizes + abs(offsets[leader]) + 2 * abs(offsets[rival]) + floor)


@kernel
def step_between(lower: float, upper: float, scale: float) -> float:
    if lower == -np.inf:
        return upper - max(scale, abs(upper)) * _MIDDLE
    if upper == np.inf:
        return lower + max(scale, abs(lower)) * _MIDDLE
    return lower * (1 - _MIDDLE) + upper * _MIDDLE


@kernel
def _sort_by(keys: Floats, order: Ints, count: int) -> None:
    """Heapsort: it compiles in a fraction of the time of Numba's own argsort."""
    start, end = count // 2, count
    while end > 1:
        if start > 0:
            start -= 1
        else:
            end -= 1
            order[0], order[end] = order[end], order[0]
        parent, item = start, order[start]
        while 2 * parent + 1 < end:
            child = 2 * parent + 1
            if child + 1 < end and keys[order[child + 1]] > keys[order[child]]:
                child += 1
            if keys[order[child]] <= keys[item]:
                break
            order[parent] = order[child]
            parent = child
        order[parent] = item


@kernel
def _best_shift(
    shift: Floats, slack: Floats, change: Floats, live: Ints, count: int, scale: float
) -> tuple[float, float]:
    """The shift with the least running sum of `change` over the `live` events, and its gain.

    Events are first counted into buckets, and only the buckets that can hold the best are sorted.
    """
    buckets = min(_MOST_BUCKETS, count // 4 + 1)
    sums, falls = np.zeros(buckets), np.zeros(buckets)
    filled = np.zeros(buckets, dtype=np.bool_)
    bucket_of = np.empty(count, dtype=np.int64)
    now = 0.0
    for place in range(count):
        event = live[place]
        near = scale / (abs(shift[event]) + scale) / 2
        bucket = min(int((near if shift[event] < 0 else 1 - near) * buckets), buckets - 1)
        bucket_of[place] = bucket
        sums[bucket] += change[event]
        falls[bucket] += min(change[event], 0.0)
        filled[bucket] = True
        now += change[event] * (shift[event] < 0)
    running = least = 0.0
    for bucket in range(buckets):
        running += sums[bucket]
        least = min(least, running)
    # A filled bucket on each side comes along, so that the gaps at both ends are known.
    first, last, before, previous, running, reached = -1, -1, 0.0, -1, 0.0, False
    for bucket in range(buckets):
        if filled[bucket]:
            hopeful = running + falls[bucket] <= least + 1e-9 * (abs(running) + abs(least))
            if hopeful and first < 0:
                first = max(previous, 0)
                before = running - sums[previous] if previous >= 0 else 0.0
            if hopeful or reached:
                last = bucket
            previous, reached = bucket, hopeful
            running += sums[bucket]
    kept, earlier, later = 0, False, False
    for place in range(count):
        earlier |= bucket_of[place] < first
        later |= bucket_of[place] > last
        if first <= bucket_of[place] <= last:
            live[kept] = live[place]
            kept += 1
    _sort_by(shift, live, kept)
    best, best_shift, running, lower, reach = now, 0.0, before, -np.inf, 0.0
    for place in range(kept):
        event = live[place]
        has_gap = shift[event] - lower > reach + slack[event] and (place > 0 or not earlier)
        if running < best and has_gap:
            best, best_shift = running, step_between(lower, shift[event], scale)
        running += change[event]
        lower, reach = shift[event], slack[event]
    if kept > 0 and running < best and not later:
        best, best_shift = running, step_between(lower, np.inf, scale)
    return best_shift, now - best


@kernel
def descend(
    by_event: Floats,
    by_class: Floats,
    rows: Ints,
    table: Floats,
    weights: Floats,
    offsets: Floats,
    top: Ints,
    members: Ints,
    edges: Ints,
    floor: float,
    scale: float,
    least_gain: float,
) -> float:
    """Take the best step along each move in turn, updating `offsets` and `top`. Returns the gain.

    Move m shifts the decisions `members[edges[m]:edges[m + 1]]`.
    """
    size = len(top)
    shift, slack, change = np.empty(size), np.empty(size), np.empty(size)
    below, above = np.empty(size, dtype=np.int64), np.empty(size, dtype=np.int64)
    live = np.empty(size, dtype=np.int64)
    gained = 0.0
    for move in range(len(edges) - 1):
        group = members[edges[move] : edges[move + 1]]
        crossings(by_event, by_class, offsets, top, group, floor, shift, slack, below, above)
        count = 0
        for event in range(size):
            row = rows[event]
            change[event] = weights[event] * (table[row, above[event]] - table[row, below[event]])
            live[count] = event
            count += (change[event] != 0) & (abs(shift[event]) < np.inf)
        step, gain = _best_shift(shift, slack, change, live, count, scale)
        if gain > least_gain and abs(step) < 1e300:
            gained += gain
            for k in group:
                offsets[k] += step
            for event in range(size):
                top[event] = above[event] if shift[event] < step else below[event]
    return gained


@kernel
def centre(by_event: Floats, top: Ints, offsets: Floats, scale: float) -> Floats:
    """Move `offsets` to the middle of the region that gives these decisions.

    Returns how far each offset may then move without changing a decision.
    """
    size, width = by_event.shape
    # The decisions hold while offsets[j] − offsets[i] < walls[i, j].
    walls = np.full((width, width), np.inf)
    for event in range(size):
        leader = top[event]
        for k in range(width):
            if k != leader:
                walls[leader, k] = min(
                    walls[leader, k], by_event[event, leader] - by_event[event, k]
                )
    room = np.empty(width)
    for turn in range(5):
        # In label order, because a tie is won by the first label and so gives way in that order.
        for k in range(width):
            lower, upper = -np.inf, np.inf
            for other in range(width):
                lower = max(lower, offsets[other] - walls[k, other])
                upper = min(upper, offsets[other] + walls[other, k])
            if turn == 4:
                room[k] = max(0.0, min(offsets[k] - lower, upper - offsets[k], scale))
            elif lower > -np.inf and upper < np.inf:
                offsets[k] = lower / 2 + upper / 2
            elif lower > -np.inf:
                offsets[k] = lower + max(scale, 1e-9 * abs(lower))
            elif upper < np.inf:
                offsets[k] = upper - max(scale, 1e-9 * abs(upper))
    return room


@kernel
def tally(
    scores: Floats, terms: Floats, multiply: bool, truth: Ints, weights: Floats, counts: Floats
) -> None:
    """Add up the confusion of each row of `terms`, by the arithmetic that its policy uses."""
    size, width = scores.shape
    for policy in range(len(terms)):
        for event in range(size):
            best, largest = 0, -np.inf
            for k in range(width):
                score, term = scores[event, k], terms[policy, k]
                value = score * term if multiply else score + term
                best = k if value > largest else best
                largest = max(largest, value)
            counts[policy, truth[event], best] += weights[event]
