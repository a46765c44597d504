"""Searching for one policy that meets the limits in every condition."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.goals.by_condition import excesses_in_each, merit_in_each, values_where_defined
from rocfold.goals.goal import Goal
from rocfold.goals.limits import Limit
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.search.abilities import Thresholds
from rocfold.search.event_family import AnyEventFamily, EventFamily
from rocfold.search.results import Member, SearchResult

_MOST_ROUNDS = 8
# Each round cuts the room under a broken limit to between these shares of what it was.
_CUTS = (0.25, 0.9)
# The search ends once the rooms that do and do not suffice are within this ratio.
_CLOSE_ENOUGH = 1.06


def search_in_each(
    family: EventFamily[Member],
    goal: Goal,
    search: Callable[[Objective], SearchResult[Member]] | None = None,
) -> SearchResult[Member]:
    """Return the family's best policy, with any limits that must hold in each condition doing so.

    For a threshold that is exact. Otherwise the limits over all the events are tightened until
    every condition meets them. `search` may stand in for the family's own.
    """
    search = search or family.search
    objective = Objective(goal, family.events)
    if not goal.in_each_of or not goal.limits:
        return search(objective)
    thresholds = family.as_thresholds()
    if thresholds is not None:
        return _best_threshold(thresholds, objective)
    first = search(objective)
    # Whatever meets the limits in each condition is also among those that this bound is for.
    return SearchResult(_tightened(family, objective, search, first.policy), first.bound)


def _tightened(
    family: AnyEventFamily,
    objective: Objective,
    search: Callable[[Objective], SearchResult[Member]],
    policy: Member,
) -> Member:
    goal = objective.goal
    events = family.events
    # For each limit, as shares of its room: the one in use, the largest that is known to suffice,
    # and the least that is known not to.
    rooms = np.ones(len(goal.limits))
    enough = np.zeros(len(rooms))
    too_much = np.ones(len(rooms))
    whole_rooms = np.array([abs(limit.worst - _best_end(limit)) or 1.0 for limit in goal.limits])
    tried: list[tuple[float, Member]] = []
    while True:
        decided = family.decide(policy)
        tried.append((merit_in_each(objective, events, decided), policy))
        excesses = excesses_in_each(objective, events, decided)
        is_broken = excesses > 0
        too_much = np.where(is_broken, rooms, too_much)
        enough = np.where(is_broken, enough * (enough < rooms), rooms)
        if len(tried) > _MOST_ROUNDS or (too_much <= _CLOSE_ENOUGH * enough).all():
            return min(tried, key=lambda pair: pair[0])[1]
        in_proportion = rooms * np.clip(1 / (1 + excesses / whole_rooms), *_CUTS)
        rooms = np.where(enough > 0, np.sqrt(enough * too_much), in_proportion)
        if len(tried) == _MOST_ROUNDS:
            rooms = np.where(enough > 0, rooms, 0.0)
        limits = tuple(map(_with_room, goal.limits, rooms.tolist()))
        tighter = Objective(replace(goal, limits=limits, effort=0), events)
        # Only the first cut moves the limits far. After it, a climb usually keeps up with them.
        climbed = _climbed(family, policy, tighter) if len(tried) > 1 else None
        policy = search(tighter).policy if climbed is None else climbed


def _climbed(family: EventFamily[Member], start: Member, objective: Objective) -> Member | None:
    """Return the policy that a climb from `start` reaches, if it is within the limits."""
    policy = family.climb(start, family.outcomes, objective)
    return policy if objective.has_value(objective.merit(family.counts(policy))) else None


def _best_end(limit: Limit) -> float:
    """Return the value that no policy does better than, or a stand-in if there is no such end."""
    sign = limit.functional.sign
    end = limit.functional.value_range[0 if sign > 0 else 1]
    return end if np.isfinite(end) else limit.worst - sign * (abs(limit.worst) or 1.0)


def _with_room(limit: Limit, share: float) -> Limit:
    end = _best_end(limit)
    return replace(limit, worst=end + share * (limit.worst - end))


def _best_threshold(thresholds: Thresholds, objective: Objective) -> SearchResult[Any]:
    """Return the best threshold that every condition allows, or else the nearest miss."""
    line = thresholds.line
    # Entry k of these is the change at the cut that has k levels under it.
    misses = np.zeros(len(line.levels) + 2, np.int64)
    excesses = np.zeros(len(misses))
    for code, rows, events in thresholds.events.in_each_condition():
        own_levels, ranks = np.unique(line.ranks[rows], return_inverse=True)
        by_level = np.zeros((len(own_levels), 2))
        np.add.at(by_level, (ranks, events.codes), events.weights_or_ones)
        counts = _counts_at_each_cut(by_level, thresholds.positive)
        excess = np.zeros(len(counts))
        for limit, measure in objective.limits:
            values = values_where_defined(measure, counts)
            excess += np.where(np.isnan(values), 0, limit.in_condition(code).excess(values))
        starts: Ints = np.r_[0, own_levels + 1]
        misses[starts] += np.ediff1d(np.r_[0, excess > 0])
        excesses[starts] += np.diff(excess, prepend=0)
    # A point has as many levels above it as its index.
    allowed = np.flatnonzero(np.cumsum(misses[:-1])[::-1] == 0)
    if len(allowed):
        return thresholds.points(allowed).best(objective)
    nearest = int(np.cumsum(excesses[:-1]).argmin())
    return SearchResult(thresholds.policy_above(nearest), INFEASIBLE)


def _counts_at_each_cut(by_level: Floats, positive: int) -> Floats:
    """Return the confusion with 0, 1 and so on of the levels under the cut."""
    counts = np.zeros((len(by_level) + 1, 2, 2))
    counts[1:, :, 1 - positive] = np.cumsum(by_level, axis=0)
    counts[:-1, :, positive] = np.cumsum(by_level[::-1], axis=0)[::-1]
    return counts
