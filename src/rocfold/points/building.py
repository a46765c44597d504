"""From a search's answer to an operating point. Every figure comes from applying the policy."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocfold.core.errors import InputError
from rocfold.goals.objective import Objective
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.mixture import MixturePolicy
from rocfold.search.blending import TOLERANCE, Blender
from rocfold.search.family import Family
from rocfold.search.mixtures import best_mixture
from rocfold.search.results import SearchResult, reaches

_MOST_KNOWN_POINTS = 20_000


def operating_point(
    family: Family[Any], found: SearchResult[Any], objective: Objective
) -> OperatingPoint:
    point = single_point(family, found, objective)
    if objective.limits and found.guaranteed is None:
        return replace(point, mixture=_mixture(family, found, objective))
    return point


def single_point(
    family: Family[Any], found: SearchResult[Any], objective: Objective
) -> OperatingPoint:
    """Without the best mixture."""
    point = OperatingPoint._of(found.policy, family._counts(found.policy), objective)
    if np.isnan(point.value) and point.feasible:
        raise InputError(
            f"{objective.goal.functional.name} is undefined for every policy tried in the "
            f"{family.kind} family. Choose another `functional=`, or check the events."
        )
    point = replace(point, policy=family._finished(found.policy, objective))
    if found.guaranteed is not None:
        return replace(point, guaranteed=found.guaranteed)
    if found.bound is None or not point.feasible or not objective.has_value(found.bound):
        return point
    sign = objective.measure.sign
    return _bounded(point, found.bound, sign, reaches(sign * point.value, found.bound, sign))


def _bounded(point: OperatingPoint, bound: float, sign: float, optimal: bool) -> OperatingPoint:
    return replace(point, optimal=optimal, bound=point.value if optimal else sign * bound + 0.0)


def _mixture(
    family: Family[Any], found: SearchResult[Any], objective: Objective
) -> OperatingPoint | None:
    blend = found.blend
    if blend is None:
        size = family._size()
        known = family._enumerate() if size is not None and size <= _MOST_KNOWN_POINTS else None
        if known is None and objective.monotone and (known := family._frontier()) is not None:
            known = known if known.exact else None
        blender = Blender(family, known, known is not None, objective.goal.effort)
        blend, _ = best_mixture(blender, objective, found.policy)
    if blend is None:
        return None
    if isinstance(policy := blend.policy, MixturePolicy):
        policy = replace(
            policy, policies=tuple(family._finished(own, objective) for own in policy.policies)
        )
    else:
        policy = family._finished(policy, objective)
    counts = blend.rates * objective.totals[:, None]
    point, sign = (
        OperatingPoint._of(policy, counts, objective, TOLERANCE),
        objective.measure.sign,
    )
    if not point.feasible or np.isnan(point.value):
        return None
    if blend.bound is None:
        return point
    return _bounded(
        point,
        blend.bound,
        sign,
        reaches(sign * point.value, blend.bound + 100 * TOLERANCE * abs(point.value), sign),
    )
