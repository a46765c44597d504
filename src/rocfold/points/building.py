"""From a search's answer to an operating point. Every figure comes from applying the policy."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.confusion import Confusion, by_name
from rocfold.core.errors import InputError
from rocfold.goals.objective import Objective
from rocfold.goals.ties import reaches
from rocfold.monitoring.recording import Provenance
from rocfold.points.by_condition import with_tuned_conditions
from rocfold.points.figures import (
    BROKEN,
    MET,
    HeldOut,
    budget_result,
    declarations_of,
    limit_result,
)
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.base import BarePolicy
from rocfold.policies.mixture import mixed
from rocfold.policies.public import bare_policy, public_policy
from rocfold.search.blending import TOLERANCE, Blender
from rocfold.search.event_family import EventFamily
from rocfold.search.family import AnyFamily
from rocfold.search.mixtures import best_mixture
from rocfold.search.results import Points, SearchResult
from rocfold.storage.json_fields import finite_or_none

Point = TypeVar("Point", bound=OperatingPoint)

_MOST_KNOWN_POINTS = 20_000


def point_at(
    policy: BarePolicy, counts: Floats, objective: Objective, slack: float = 0.0
) -> OperatingPoint:
    """Return the operating point of a policy with this confusion, with no claim to be the best.

    `slack` is the relative tolerance of the solver that found it, by which a limit may be passed.
    """
    limits = []
    for limit, measure in objective.limits:
        value = float(measure.values(counts))
        is_broken = limit.excess(value) > 10 * slack * abs(limit.worst)
        limits.append(limit_result(limit, value, BROKEN if is_broken else MET))
    confusion = Confusion(counts, objective.axes)
    return OperatingPoint(
        value=float(objective.measure.values(counts)),
        optimal=False,
        bound=None,
        confusion=confusion,
        policy=public_policy(policy),
        limits=tuple(limits),
        declarations=declarations_of(confusion, objective.goal.priors),
    )


def searched_point(
    family: AnyFamily, result: SearchResult[Any], objective: Objective
) -> OperatingPoint:
    """Return the operating point of a search's answer, ready to deploy and with its bound."""
    point = point_at(result.policy, family.counts(result.policy), objective)
    if np.isnan(point.value) and point.feasible:
        raise InputError(
            f"{objective.goal.functional.name} is undefined for every policy tried in the "
            f"{family.kind} family. Choose another `functional=`, or check the events."
        )
    if isinstance(family, EventFamily) and family.events.conditions is not None:
        point = with_tuned_conditions(point, family.events, family.decide(result.policy), objective)
    finished = public_policy(family.finished(result.policy, objective))
    point = replace(point, policy=finished, guaranteed=result.guaranteed)
    if result.bound is None or not point.feasible or not objective.has_value(result.bound):
        return point
    return _bounded(point, result.bound, objective.measure.sign)


def priced(point: OperatingPoint, price: float | None, objective: Objective) -> OperatingPoint:
    """Return the point with its mean price, and with any budget among its limits."""
    prices = objective.goal.prices
    if prices is None or price is None:
        return point
    point = replace(point, price=price)
    if prices.budget is None:
        return point
    point = replace(point, limits=(*point.limits, budget_result(prices, price)))
    return point if point.feasible else replace(point, optimal=False, bound=None)


def best_mixture_point(
    family: AnyFamily, result: SearchResult[Any], objective: Objective
) -> OperatingPoint | None:
    """Return the best random mixture under the limits, if there is one. A guarantee has none."""
    if not objective.limits or result.guaranteed is not None or objective.goal.in_each_of:
        return None
    blend = result.blend
    if blend is None:
        known = _all_useful_policies(family, objective)
        blender = Blender(family, known, complete=known is not None, effort=objective.goal.effort)
        blend, _ = best_mixture(blender, objective, result.policy)
    if blend is None:
        return None
    policy = mixed([family.finished(part, objective) for part in blend.policies], blend.shares)
    point = point_at(policy, blend.rates * objective.totals[:, None], objective, TOLERANCE)
    if not point.feasible or np.isnan(point.value):
        return None
    if blend.bound is None:
        return point
    return _bounded(point, blend.bound, objective.measure.sign, 100 * TOLERANCE * abs(point.value))


def _all_useful_policies(family: AnyFamily, objective: Objective) -> Points[Any] | None:
    """Return every policy that the best mixture could use, if they can be had quickly."""
    size = family.size()
    if size is not None and size <= _MOST_KNOWN_POINTS:
        return family.enumerate()
    frontier = family.frontier() if objective.monotone else None
    return frontier if frontier is not None and frontier.exact else None


def _bounded(
    point: OperatingPoint, bound: float, sign: float, slack: float = 0.0
) -> OperatingPoint:
    """Return the point with a bound on its merit, and as optimal if it is within `slack` of it."""
    if reaches(sign * point.value, bound + slack, sign):
        return replace(point, optimal=True, bound=point.value)
    return replace(point, bound=sign * bound + 0.0)


def recorded(
    point: Point,
    objective: Objective,
    held_out: HeldOut | None = None,
    provenance: Provenance | None = None,
) -> Point:
    """Return the point with its held-out figures, and with `tuned_for` written into its policy.

    Without a `provenance`, the record lacks what a test for drift needs.
    """
    goal = objective.goal
    axes = objective.axes
    expected = held_out or point
    policy = bare_policy(point.policy)
    tuned_rates = None if held_out is None else point.confusion.rates
    record = {
        **goal.saved(axes, objective.totals),
        "guarantee": goal.confidence if point.guaranteed else None,
        "expected": {
            "held_out": held_out is not None,
            "value": finite_or_none(expected.value),
            "rates": by_name(expected.confusion.rates, axes),
            **({} if provenance is None else provenance.document(policy, axes, tuned_rates)),
        },
    }
    mixture = point.mixture
    return replace(
        point,
        policy=public_policy(policy, record, axes.input_files),
        held_out=held_out,
        mixture=None if mixture is None else recorded(mixture, objective, None, provenance),
    )
