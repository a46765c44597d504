"""Exact line steps for the rule that decides argmax(score + offset).

A move adds one shift to the offsets of a group of decisions. As the shift grows, each event changes
its decision once, from the best outside the group to the best inside it. The shift at which that
happens is the event's crossing. The total loss is thus a step function of the shift, and a running
sum over the sorted crossings finds its minimum exactly.

The kernels share these arguments:

- `by_event` and `by_class` are the same scores in both layouts, (event, decision) and (decision,
  event), so that every scan is contiguous. Every event has a finite maximum; its other scores may
  be −inf.
- `error_floor` is added to the size of the scores when their rounding error is estimated. It is 1
  for logarithms, whose error does not shrink as they near zero.
- `scale` is a typical lead of the best score over the next, and so the size of a step that matters.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

# The relative error allowed for a score: four units in the last place.
_ROUNDING = 4 * 2.0**-52
_MOST_BUCKETS = 4096
_EVENTS_PER_BUCKET = 4
# The relative error allowed for a running sum over buckets.
_SUM_TOLERANCE = 1e-9
# Just off a half, so that a step never lands on a tie between symmetric scores.
_MIDDLE = 0.4937
# A longer step could make an offset overflow.
_LONGEST_STEP = 1e300
_CENTRING_ROUNDS = 4
# An offset keeps at least this relative distance from a wall, so that rounding cannot undo it.
_LEAST_CLEARANCE = 1e-9


@kernel
def leaders(by_event: Floats, offsets: Floats, error_floor: float) -> Ints:
    """Return each event's decision.

    Sums within rounding error of each other tie, and go to the first decision.
    """
    size, width = by_event.shape
    decisions = np.empty(size, dtype=np.int64)
    for event in range(size):
        leader = 0
        leader_value = -np.inf
        leader_error = 0.0
        for decision in range(width):
            value = by_event[event, decision] + offsets[decision]
            if value > leader_value:
                magnitude = abs(by_event[event, decision]) + abs(offsets[decision])
                error = _ROUNDING * (magnitude + error_floor)
                if value - leader_value > leader_error + error:
                    leader = decision
                    leader_value = value
                    leader_error = error
        decisions[event] = leader
    return decisions


@kernel
def crossings(
    by_event: Floats,
    by_class: Floats,
    offsets: Floats,
    decisions: Ints,
    members: Ints,
    error_floor: float,
    crossing: Floats,
    rounding_error: Floats,
    below: Ints,
    above: Ints,
) -> None:
    """Find each event's crossing for the move that shifts the decisions `members`.

    `decisions` are the events' present ones. The last four arguments are filled in: the crossing,
    its rounding error, and the event's decision for shifts below it and above it.
    """
    size, width = by_event.shape
    is_member = np.zeros(width, dtype=np.bool_)
    for member in members:
        is_member[member] = True
    for event in range(size):
        leader = decisions[event]
        # The rival is the best decision on the other side of the group's boundary.
        rival = leader
        rival_value = -np.inf
        if is_member[leader]:
            for decision in range(width):
                value = by_event[event, decision] + offsets[decision]
                if value > rival_value and not is_member[decision]:
                    rival = decision
                    rival_value = value
            best_outside = rival
            best_inside = leader
            crossing[event] = rival_value - (by_event[event, leader] + offsets[leader])
        else:
            for member in members:
                value = by_class[member, event] + offsets[member]
                if value > rival_value:
                    rival = member
                    rival_value = value
            best_outside = leader
            best_inside = rival
            crossing[event] = (by_event[event, leader] + offsets[leader]) - rival_value
        below[event] = best_outside
        above[event] = best_inside
        magnitude = abs(by_event[event, leader]) + abs(rival_value)
        rounding_error[event] = _ROUNDING * (
            magnitude + abs(offsets[leader]) + 2 * abs(offsets[rival]) + error_floor
        )


@kernel
def step_between(lower: float, upper: float, scale: float) -> float:
    """Return a shift well inside the gap between two crossings, one of which may be infinite."""
    if lower == -np.inf:
        return upper - max(scale, abs(upper)) * _MIDDLE
    if upper == np.inf:
        return lower + max(scale, abs(lower)) * _MIDDLE
    return lower * (1 - _MIDDLE) + upper * _MIDDLE


@kernel
def _sort_by(keys: Floats, order: Ints, count: int) -> None:
    """Sort the indices `order[:count]` in place, by ascending key.

    This is heapsort, which compiles in a fraction of the time of Numba's own argsort.
    """
    start = count // 2
    end = count
    while end > 1:
        if start > 0:
            # The heap is still being built, from the last parent back to the root.
            start -= 1
        else:
            # The heap's largest item goes to its final place.
            end -= 1
            order[0], order[end] = order[end], order[0]
        # The item at `start` sinks until neither child is larger.
        parent = start
        item = order[start]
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
    crossing: Floats, rounding_error: Floats, change: Floats, movers: Ints, count: int, scale: float
) -> tuple[float, float]:
    """Return the shift with the least loss, and its gain over no shift.

    The loss at a shift is the sum of `change` over those of the events `movers[:count]` that cross
    below it. Events are first counted into buckets, and only the buckets that can hold the best
    shift are sorted. `movers` is overwritten.
    """
    # Add up each bucket's changes, and apart from that its negative changes alone.
    buckets = min(_MOST_BUCKETS, count // _EVENTS_PER_BUCKET + 1)
    net_change = np.zeros(buckets)
    deepest_fall = np.zeros(buckets)
    is_filled = np.zeros(buckets, dtype=np.bool_)
    bucket_of = np.empty(count, dtype=np.int64)
    present_loss = 0.0
    for place in range(count):
        event = movers[place]
        # The whole line is squeezed into [0, 1] in order, with the finest buckets near zero.
        from_end = scale / (abs(crossing[event]) + scale) / 2
        position = from_end if crossing[event] < 0 else 1 - from_end
        bucket = min(int(position * buckets), buckets - 1)
        bucket_of[place] = bucket
        net_change[bucket] += change[event]
        deepest_fall[bucket] += min(change[event], 0.0)
        is_filled[bucket] = True
        present_loss += change[event] * (crossing[event] < 0)

    # The least loss at a boundary between buckets is the one to beat.
    loss = 0.0
    least_at_boundary = 0.0
    for bucket in range(buckets):
        loss += net_change[bucket]
        least_at_boundary = min(least_at_boundary, loss)

    # Find the span of buckets inside which the loss could fall that far. A filled bucket on each
    # side comes along, so that the gaps at both ends are known.
    first = -1
    last = -1
    loss_before_first = 0.0
    previous = -1
    loss = 0.0
    previous_may_win = False
    for bucket in range(buckets):
        if is_filled[bucket]:
            tolerance = _SUM_TOLERANCE * (abs(loss) + abs(least_at_boundary))
            may_win = loss + deepest_fall[bucket] <= least_at_boundary + tolerance
            if may_win and first < 0:
                first = max(previous, 0)
                loss_before_first = loss - net_change[previous] if previous >= 0 else 0.0
            if may_win or previous_may_win:
                last = bucket
            previous = bucket
            previous_may_win = may_win
            loss += net_change[bucket]

    # Keep the events of that span, and sort them.
    kept = 0
    any_earlier = False
    any_later = False
    for place in range(count):
        any_earlier |= bucket_of[place] < first
        any_later |= bucket_of[place] > last
        if first <= bucket_of[place] <= last:
            movers[kept] = movers[place]
            kept += 1
    _sort_by(crossing, movers, kept)

    # Try each gap between crossings that is wider than their rounding errors. The gaps before the
    # first and after the last are known only if no events were left out on that side.
    best_loss = present_loss
    best_shift = 0.0
    loss = loss_before_first
    lower = -np.inf
    lower_error = 0.0
    for place in range(kept):
        event = movers[place]
        is_wide = crossing[event] - lower > lower_error + rounding_error[event]
        has_gap = is_wide and (place > 0 or not any_earlier)
        if loss < best_loss and has_gap:
            best_loss = loss
            best_shift = step_between(lower, crossing[event], scale)
        loss += change[event]
        lower = crossing[event]
        lower_error = rounding_error[event]
    if kept > 0 and loss < best_loss and not any_later:
        best_loss = loss
        best_shift = step_between(lower, np.inf, scale)
    return best_shift, present_loss - best_loss


@kernel
def descend(
    by_event: Floats,
    by_class: Floats,
    rows: Ints,
    table: Floats,
    weights: Floats,
    offsets: Floats,
    decisions: Ints,
    members: Ints,
    edges: Ints,
    error_floor: float,
    scale: float,
    least_gain: float,
) -> float:
    """Take the best step along each move in turn, and return the total fall in the loss.

    Move m shifts the decisions `members[edges[m]:edges[m + 1]]`. An event loses
    `weights[event] * table[rows[event], decision]`. A step is taken only if it gains more than
    `least_gain`, and it updates `offsets` and the events' `decisions` in place.
    """
    size = len(decisions)
    crossing = np.empty(size)
    rounding_error = np.empty(size)
    change = np.empty(size)
    below = np.empty(size, dtype=np.int64)
    above = np.empty(size, dtype=np.int64)
    movers = np.empty(size, dtype=np.int64)
    total_gain = 0.0
    for move in range(len(edges) - 1):
        group = members[edges[move] : edges[move + 1]]
        crossings(
            by_event=by_event,
            by_class=by_class,
            offsets=offsets,
            decisions=decisions,
            members=group,
            error_floor=error_floor,
            crossing=crossing,
            rounding_error=rounding_error,
            below=below,
            above=above,
        )
        # Only the events whose loss changes at a finite shift matter.
        count = 0
        for event in range(size):
            row = rows[event]
            change[event] = weights[event] * (table[row, above[event]] - table[row, below[event]])
            movers[count] = event
            count += (change[event] != 0) & (abs(crossing[event]) < np.inf)
        step, gain = _best_shift(crossing, rounding_error, change, movers, count, scale)
        if gain > least_gain and abs(step) < _LONGEST_STEP:
            total_gain += gain
            for member in group:
                offsets[member] += step
            for event in range(size):
                decisions[event] = above[event] if crossing[event] < step else below[event]
    return total_gain


@kernel
def centre(by_event: Floats, decisions: Ints, offsets: Floats, scale: float) -> Floats:
    """Move `offsets`, in place, to the middle of the region that gives these decisions.

    Returns how far each offset may then move without changing a decision, up to `scale`.
    """
    size, width = by_event.shape
    # The decisions hold while offsets[j] − offsets[i] < walls[i, j].
    walls = np.full((width, width), np.inf)
    for event in range(size):
        leader = decisions[event]
        for other in range(width):
            if other != leader:
                lead = by_event[event, leader] - by_event[event, other]
                walls[leader, other] = min(walls[leader, other], lead)
    room = np.empty(width)
    # Each round centres one offset at a time between its walls. A last round only measures.
    for round_number in range(_CENTRING_ROUNDS + 1):
        # In label order, because a tie is won by the first label and so gives way in that order.
        for decision in range(width):
            lower = -np.inf
            upper = np.inf
            for other in range(width):
                lower = max(lower, offsets[other] - walls[decision, other])
                upper = min(upper, offsets[other] + walls[other, decision])
            if round_number == _CENTRING_ROUNDS:
                offset = offsets[decision]
                room[decision] = max(0.0, min(offset - lower, upper - offset, scale))
            elif lower > -np.inf and upper < np.inf:
                offsets[decision] = lower / 2 + upper / 2
            elif lower > -np.inf:
                offsets[decision] = lower + max(scale, _LEAST_CLEARANCE * abs(lower))
            elif upper < np.inf:
                offsets[decision] = upper - max(scale, _LEAST_CLEARANCE * abs(upper))
    return room


@kernel
def tally(
    scores: Floats, terms: Floats, multiply: bool, truth: Ints, weights: Floats, counts: Floats
) -> None:
    """Add each policy's confusion to `counts[policy, truth, decision]`.

    A policy is a row of `terms`: multipliers if `multiply` is set, and otherwise offsets. The
    arithmetic is the same that the policy itself uses, so that the decisions are too.
    """
    size, width = scores.shape
    for policy in range(len(terms)):
        for event in range(size):
            leader = 0
            largest = -np.inf
            for decision in range(width):
                score = scores[event, decision]
                term = terms[policy, decision]
                value = score * term if multiply else score + term
                leader = decision if value > largest else leader
                largest = max(largest, value)
            counts[policy, truth[event], leader] += weights[event]
