"""Where events change their decisions along a move, under the rule argmax(score + offset).

A move adds one shift to the offsets of a group of decisions. As the shift grows, each event changes
its decision once, from the best outside the group to the best inside it. The shift at which that
happens is the event's crossing. `kernels.argmax` explains the common arguments.
"""

from typing import NamedTuple

import numpy as np

from rocfold.kernels.argmax import ROUNDING
from rocfold.kernels.jit import Floats, Ints, Mask, inlined_kernel, inner_kernel, kernel

# Just off a half, so that a step never lands on a tie between symmetric scores.
_MIDDLE = 0.4937
# A longer step could make an offset overflow.
LONGEST_STEP = 1e300


class Position(NamedTuple):
    """Some offsets, and each event's decision under them, which is its leader."""

    offsets: Floats
    leaders: Ints


class Scores(NamedTuple):
    """The scores by event, and again by decision unless there is a shortlist."""

    by_event: Floats
    by_class: Floats
    error_floor: float
    scale: float


class Shortlist(NamedTuple):
    """The pairs of an event and a decision that may meet while no offset passes its ceiling.

    They are listed with their scores twice: by event, and by decision. One search owns the last
    two arrays, which have each leader's score, and −1 for each event.
    """

    event_edges: Ints
    decisions: Ints
    scores_by_event: Floats
    decision_edges: Ints
    events: Ints
    scores_by_decision: Floats
    ceilings: Floats
    leading_scores: Floats
    places: Ints


class Movers(NamedTuple):
    """Events with their crossings, the rounding errors of those, and their decisions on each side.

    A rival is the one of the two decisions that the event does not have now.
    """

    events: Ints
    crossing: Floats
    rounding_error: Floats
    below: Ints
    above: Ints
    rival_scores: Floats


@inlined_kernel
def _rounding_error(
    leading_score: float,
    leader_offset: float,
    rival_value: float,
    rival_offset: float,
    floor: float,
) -> float:
    magnitude = abs(leading_score) + abs(rival_value)
    return ROUNDING * (magnitude + abs(leader_offset) + 2 * abs(rival_offset) + floor)


@inner_kernel
def _of_all(
    scores: Scores, position: Position, members: Ints, is_member: Mask, movers: Movers
) -> int:
    """Make every event a mover."""
    by_event, by_class, error_floor, _ = scores
    offsets, leaders = position
    events, crossing, rounding_error, below, above, _ = movers
    size, width = by_event.shape
    for event in range(size):
        leader = leaders[event]
        leading_score = by_event[event, leader]
        rival = leader
        rival_value = -np.inf
        if is_member[leader]:
            for decision in range(width):
                value = by_event[event, decision] + offsets[decision]
                if value > rival_value and not is_member[decision]:
                    rival = decision
                    rival_value = value
            below[event] = rival
            above[event] = leader
            crossing[event] = rival_value - (leading_score + offsets[leader])
        else:
            for member in members:
                value = by_class[member, event] + offsets[member]
                if value > rival_value:
                    rival = member
                    rival_value = value
            below[event] = leader
            above[event] = rival
            crossing[event] = (leading_score + offsets[leader]) - rival_value
        events[event] = event
        rounding_error[event] = _rounding_error(
            leading_score, offsets[leader], rival_value, offsets[rival], error_floor
        )
    return int(size)


@inner_kernel
def _of_listed(
    shortlist: Shortlist,
    error_floor: float,
    position: Position,
    members: Ints,
    is_member: Mask,
    movers: Movers,
) -> int:
    """Make a mover of each event that lists one of the members."""
    event_edges, decisions, scores_by_event, decision_edges, listed, scores = shortlist[:6]
    leading_scores = shortlist.leading_scores
    places = shortlist.places
    offsets, leaders = position
    events, crossing, rounding_error, below, above, rival_scores = movers
    count = 0
    for member in members:
        for entry in range(decision_edges[member], decision_edges[member + 1]):
            event = listed[entry]
            leader = leaders[event]
            leading_value = leading_scores[event] + offsets[leader]
            rival = member
            rival_score = scores[entry]
            if is_member[leader]:
                if leader != member:
                    continue
                rival_score = -np.inf
                for other in range(event_edges[event], event_edges[event + 1]):
                    decision = decisions[other]
                    value = scores_by_event[other] + offsets[decision]
                    if value > rival_score + offsets[rival] and not is_member[decision]:
                        rival = decision
                        rival_score = scores_by_event[other]
            rival_value = rival_score + offsets[rival]
            gap = leading_value - rival_value
            # An event may list several members, and then its nearest counts.
            place = places[event]
            if place < 0:
                place = count
                places[event] = place
                count += 1
            elif gap >= crossing[place]:
                continue
            events[place] = event
            crossing[place] = -gap if is_member[leader] else gap
            below[place] = rival if is_member[leader] else leader
            above[place] = leader if is_member[leader] else rival
            rival_scores[place] = rival_score
            rounding_error[place] = _rounding_error(
                leading_scores[event], offsets[leader], rival_value, offsets[rival], error_floor
            )
    for place in range(count):
        places[events[place]] = -1
    return count


@kernel
def find(
    scores: Scores, shortlist: Shortlist | None, position: Position, members: Ints, movers: Movers
) -> tuple[int, float]:
    """Fill in the movers for a shift of the `members`; return their number, and the horizon.

    The shift must stay under the horizon, beyond which not all of the crossings are known.
    """
    is_member = np.zeros(len(position.offsets), dtype=np.bool_)
    for member in members:
        is_member[member] = True
    horizon = np.inf
    if shortlist is None:
        return _of_all(scores, position, members, is_member, movers), horizon
    for member in members:
        horizon = min(horizon, shortlist.ceilings[member] - position.offsets[member])
    count = _of_listed(shortlist, scores.error_floor, position, members, is_member, movers)
    return count, horizon


@kernel
def take_step(
    shortlist: Shortlist | None,
    position: Position,
    members: Ints,
    movers: Movers,
    count: int,
    step: float,
) -> None:
    """Shift the members' offsets, and give the movers their new leaders."""
    offsets, leaders = position
    events, crossing, _, below, above, rival_scores = movers
    for member in members:
        offsets[member] += step
    for place in range(count):
        event = events[place]
        leader = above[place] if crossing[place] < step else below[place]
        if shortlist is not None and leader != leaders[event]:
            shortlist.leading_scores[event] = rival_scores[place]
        leaders[event] = leader


@kernel
def step_between(lower: float, upper: float, scale: float) -> float:
    """Return a shift well inside the gap between two crossings, one of which may be infinite."""
    if lower == -np.inf:
        return upper - max(scale, abs(upper)) * _MIDDLE
    if upper == np.inf:
        return lower + max(scale, abs(lower)) * _MIDDLE
    return lower * (1 - _MIDDLE) + upper * _MIDDLE


@inlined_kernel
def squeezed(crossing: float, scale: float) -> float:
    """Return a place in [0, 1] that keeps the crossings' order, and is finest near zero."""
    from_end = scale / (abs(crossing) + scale) / 2
    return from_end if crossing < 0 else 1 - from_end


@inner_kernel
def sort_by(keys: Floats, order: Ints, count: int) -> None:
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
