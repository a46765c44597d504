"""Exact line steps on a sum of losses, under the rule argmax(score + offset).

The total loss is a step function of a move's shift, so a running sum over the sorted crossings
finds its minimum exactly. `kernels.crossings` explains the terms.
"""

import numpy as np

from rocfold.kernels.crossings import (
    LONGEST_STEP,
    Movers,
    Position,
    Scores,
    Shortlist,
    find,
    sort_by,
    squeezed,
    step_between,
    take_step,
)
from rocfold.kernels.jit import Floats, Ints, inner_kernel, kernel

_MOST_BUCKETS = 4096
_EVENTS_PER_BUCKET = 4
# The relative error allowed for a running sum over buckets.
_SUM_TOLERANCE = 1e-9


@inner_kernel
def _best_shift(
    crossing: Floats,
    rounding_error: Floats,
    change: Floats,
    movers: Ints,
    count: int,
    scale: float,
    horizon: float,
) -> tuple[float, float]:
    """Return the shift under the horizon with the least loss, and its gain over no shift.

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
        bucket = min(int(squeezed(crossing[event], scale) * buckets), buckets - 1)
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
    sort_by(crossing, movers, kept)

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
    if kept > 0 and loss < best_loss and not any_later and horizon - lower > 2 * lower_error:
        best_loss = loss
        best_shift = step_between(lower, horizon, scale)
    return best_shift, present_loss - best_loss


@kernel
def descend(
    scores: Scores,
    shortlist: Shortlist | None,
    position: Position,
    movers: Movers,
    members: Ints,
    edges: Ints,
    rows: Ints,
    table: Floats,
    weights: Floats,
    least_gain: float,
) -> float:
    """Take the best step along each move in turn, and return the total fall in the loss.

    Move m shifts the decisions `members[edges[m]:edges[m + 1]]`. An event loses
    `weights[event] * table[rows[event], decision]`. A step is taken only if it gains more than
    `least_gain`, and it updates the `position` in place. `movers` is scratch.
    """
    events, crossing, rounding_error, below, above, _ = movers
    change = np.empty(len(events))
    changing = np.empty(len(events), dtype=np.int64)
    total_gain = 0.0
    for move in range(len(edges) - 1):
        group = members[edges[move] : edges[move + 1]]
        mover_count, horizon = find(scores, shortlist, position, group, movers)
        # Only the events whose loss changes at a finite shift matter.
        count = 0
        for place in range(mover_count):
            event = events[place]
            row = rows[event]
            change[place] = weights[event] * (table[row, above[place]] - table[row, below[place]])
            changing[count] = place
            count += (
                (change[place] != 0) & (-np.inf < crossing[place]) & (crossing[place] < horizon)
            )
        step, gain = _best_shift(
            crossing, rounding_error, change, changing, count, scores.scale, horizon
        )
        if gain > least_gain and abs(step) < LONGEST_STEP:
            total_gain += gain
            take_step(shortlist, position, group, movers, mover_count, step)
    return total_gain
