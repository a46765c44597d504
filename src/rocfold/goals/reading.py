"""From a user's functional, costs, priors and limits to a goal."""

from rocfold.core.arguments import float_or_none
from rocfold.core.errors import InputError
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.costs import BAYES_COST
from rocfold.functionals.registry import FUNCTIONALS, SYNONYMS
from rocfold.goals.goal import Goal
from rocfold.goals.limits import Limit, StatedLimits
from rocfold.inputs.matrices import CostMatrix


def read_goal(
    functional: BareFunctional | None,
    limits: StatedLimits,
    *,
    costs: CostMatrix | None = None,
    priors: object = None,
    effort: int | None = None,
) -> Goal:
    """Return the goal. `functional` is None if the user named none.

    The costs and priors, whether given here or in the functional, also hold for every limit that
    takes them and has none of its own.
    """
    if functional is None:
        functional = _default_functional(limits, costs)
    functional = functional.for_classes(limits.axes)
    functionals = [functional, *(limit.functional for limit in limits)]
    if costs is None:
        costs = functional.costs
    else:
        _require_takes_costs(functionals)
    if priors is None:
        priors = functional.priors
    elif functional.priors is not None or all(member.on_rates for member in functionals):
        functional.require_takes_priors()

    def completed(member: BareFunctional) -> BareFunctional:
        if member.takes_costs and member.costs is None and costs is not None:
            member = member.with_costs(costs)
        if member.takes_priors and priors is not None:
            member = member.with_priors(priors)
        return member

    return Goal(
        completed(functional),
        tuple(Limit(completed(limit.functional), limit.worst) for limit in limits),
        effort,
    )


def _default_functional(limits: tuple[Limit, ...], costs: CostMatrix | None) -> BareFunctional:
    if costs is None and len(limits) == 1 and limits[0].functional.usual_goal is not None:
        return (FUNCTIONALS | SYNONYMS)[limits[0].functional.usual_goal]
    return BAYES_COST


def _require_takes_costs(functionals: list[BareFunctional]) -> None:
    takers = [functional for functional in functionals if functional.takes_costs]
    if not takers:
        raise InputError(
            f"`costs=` applies to bayes-cost, not to {functionals[0].name}. "
            "Leave out one of the two."
        )
    if any(functional.costs is not None for functional in takers):
        raise InputError("The functional already has costs. Give `costs=` in one place.")


def read_effort(effort: object) -> int | None:
    """Return a user's `effort=` as a whole number, or None for the default."""
    if effort is None:
        return None
    value = None if isinstance(effort, bool) else float_or_none(effort)
    if value is None or not 0 <= value <= 1e18 or not value.is_integer():
        raise InputError(
            f"`effort=` must be a whole number, 0 or more, such as 1e9; got {effort!r}."
        )
    return int(value)
