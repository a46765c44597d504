"""The search for any objective, in a family too large to enumerate."""

from typing import Any

import numpy as np

from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.policies.base import Policy
from rocfold.search.blending import Blender
from rocfold.search.family import Family
from rocfold.search.mixtures import best_mixture, tighten
from rocfold.search.results import SearchResult, reaches

_LINEARISATIONS = 8
_CLIMBS = 3
# In scores: above this, only the best start is climbed from.
_LARGE = 2_000_000
_SAMPLING_WORK, _SAMPLED_CELLS = 20_000_000, 1_000_000
_FEWEST_SAMPLES, _MOST_SAMPLES, _KEPT_SAMPLES = 50, 1500, 8
_SAMPLING_ROUNDS = 4


def search_locally(family: Family[Any], objective: Objective) -> SearchResult[Any]:
    if objective.limits:
        return _within_limits(family, objective)
    guides = [objective.without_limits(measure) for measure in objective.measure.guides()]
    starts = _following_slopes(family, (guides or [objective])[0])
    for guide in guides:
        starts.append(_best_climb(family, starts, guide))
    return SearchResult(_explored(family, starts, objective))


def _following_slopes(family: Family[Any], objective: Objective) -> list[Policy]:
    """Take the objective's slope as costs, for the family's own search, again and again."""
    merits = {own: objective.merit(family._counts(own)) for own in family._starts(objective)}
    latest, costs = min(merits, key=merits.__getitem__), None
    for _ in range(_LINEARISATIONS):
        slope = objective.measure.slope(family._counts(latest))
        if slope is None or not np.isfinite(slope).all() or not slope.any():
            break
        # Averaged with those before it, because a steep slope overshoots.
        costs = slope if costs is None else (slope + costs) / 2
        latest = family._minimise(family._outcomes.losses(costs), latest).policy
        if latest in merits:
            break
        merits[latest] = objective.merit(family._counts(latest))
    return list(merits)


def _within_limits(family: Family[Any], objective: Objective) -> SearchResult[Any]:
    """The best mixture bounds every policy, and its parts are good places to start from."""
    free = family._search(objective.without_limits())
    merit = objective.merit(family._counts(free.policy))
    if free.bound is not None and reaches(merit, free.bound, objective.measure.sign):
        return free
    blender = Blender(family, effort=objective.goal.effort)
    blend, bound = best_mixture(blender, objective, free.policy)
    if blend is not None:
        tighten(blender, objective, blend)
    starts = blender.policies if blend else [*blender.policies, *family._starts(objective)]
    bounds = [own for own in (bound, free.bound) if own is not None]
    return SearchResult(_explored(family, starts, objective), max(bounds, default=None), blend)


def _explored(family: Family[Any], starts: list[Policy], objective: Objective) -> Policy:
    """Line steps stall at corners and along limits, so also climb from random policies nearby."""
    best, around = _best_climb(family, starts, objective), starts
    count = min(_MOST_SAMPLES, _SAMPLING_WORK // (len(family._events) * len(family.decisions)))
    if not family._samples_cheaply or count < _FEWEST_SAMPLES:
        return best
    count = min(count, _SAMPLED_CELLS // objective.axes.wrong.size if objective.vectorised else 200)
    rng = np.random.default_rng(0)
    for _ in range(_SAMPLING_ROUNDS if count else 0):
        points = family._sample([best, *around], count, rng)
        ranked = np.argsort(objective.merits(points.counts), kind="stable")[:_KEPT_SAMPLES]
        around = [points.policy_at(int(index)) for index in ranked]
        best = family._first_best([best, *around[:1]], family._outcomes, objective)
    return _best_climb(family, [best, *around], objective)


def _best_climb(family: Family[Any], starts: list[Policy], objective: Objective) -> Policy:
    counts = {own: family._counts(own) for own in starts}
    merits = {own: objective.merit(counts[own]) for own in counts}
    ranked = sorted(merits, key=merits.__getitem__)
    climbs = 1 if len(family._events) * len(family.decisions) > _LARGE else _CLIMBS
    # A policy just beyond a limit is often a better start than one well within it.
    near_misses = [own for own in ranked[climbs:] if not objective.has_value(merits[own])]
    best, least = ranked[0], merits[ranked[0]]
    for start in ranked[:climbs] + near_misses[:climbs]:
        policy = family._climb(start, family._outcomes, objective)
        merit = objective.merit(family._counts(policy))
        if improves(merit, least):
            best, least = policy, merit
    return best
