"""Passes over all the scores, for the rule that decides argmax(score + offset).

These kernels, and those of the line steps, share some arguments:

- `by_event` has the scores by event and decision. Every event has a finite maximum; its other
  scores may be −inf.
- `error_floor` is added to the size of the scores when their rounding error is estimated. It is 1
  for logarithms, whose error does not shrink as they near zero.
- `scale` is a typical lead of the best score over the next, and so the size of a step that matters.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

# The relative error allowed for a score: four units in the last place.
ROUNDING = 4 * 2.0**-52
_CENTRING_ROUNDS = 4
# An offset keeps at least this relative distance from a wall, so that rounding cannot undo it.
_LEAST_CLEARANCE = 1e-9
# An event's shortlist has at least this many of its best decisions.
_ALWAYS_LISTED = 4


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
                error = ROUNDING * (magnitude + error_floor)
                if value - leader_value > leader_error + error:
                    leader = decision
                    leader_value = value
                    leader_error = error
        decisions[event] = leader
    return decisions


@kernel
def shortlist(
    by_event: Floats, offsets: Floats, ceilings: Floats, edges: Ints, listed: Ints
) -> None:
    """List each event's few best decisions, and all that could lead it from under their ceilings.

    Event e's go to `listed[edges[e]:edges[e + 1]]`, in ascending order.
    """
    size, width = by_event.shape
    best_values = np.empty(_ALWAYS_LISTED)
    best_decisions = np.empty(_ALWAYS_LISTED, dtype=np.int64)
    # A decision's ceiling, or infinity while it is among the event's best.
    heights = ceilings.copy()
    count = 0
    for event in range(size):
        for rank in range(_ALWAYS_LISTED):
            best_values[rank] = -np.inf
            best_decisions[rank] = 0
        to_beat = -np.inf
        for decision in range(width):
            value = by_event[event, decision] + offsets[decision]
            if value > to_beat:
                rank = _ALWAYS_LISTED - 1
                while rank > 0 and best_values[rank - 1] < value:
                    best_values[rank] = best_values[rank - 1]
                    best_decisions[rank] = best_decisions[rank - 1]
                    rank -= 1
                best_values[rank] = value
                best_decisions[rank] = decision
                to_beat = best_values[-1]
        for best in best_decisions:
            heights[best] = np.inf
        lead = best_values[0]
        for decision in range(width):
            listed[np.uint64(count)] = decision
            count += by_event[event, decision] + heights[decision] >= lead
        for best in best_decisions:
            heights[best] = ceilings[best]
        edges[event + 1] = count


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
        best = by_event[event, leader]
        for other in range(width):
            walls[leader, other] = min(walls[leader, other], best - by_event[event, other])
    for decision in range(width):
        walls[decision, decision] = np.inf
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
