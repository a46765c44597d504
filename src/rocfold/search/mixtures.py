"""The best random mixture under limits."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, rates_of
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.policies.base import BarePolicy
from rocfold.search.blending import TOLERANCE, Blender, Programme
from rocfold.search.family import AnyFamily
from rocfold.search.results import Blend

_MOST_RATIO_STEPS = 8
_TIGHTENINGS = 6
_MOST_RATES_TO_BLEND = 2500


def best_mixture(
    blender: Blender, objective: Objective, start: BarePolicy
) -> tuple[Blend | None, float | None]:
    """The best mixture that meets the limits, if one is found, and a bound on any one's merit.

    It needs limits and a goal that are linear in the rates, or ratios of such. A ratio is improved
    by Dinkelbach's method: ask, again and again, for the mixture that most exceeds the best so far.
    """
    blender.add(start)
    forms, measure, totals = objective.limit_forms, objective.measure, objective.totals
    if forms is None or forms[0].size > _MOST_RATES_TO_BLEND:
        return None, None
    # In units of each limit, so that the solver's tolerance means the same for a tiny one.
    sizes = np.abs(forms).reshape(len(forms), -1)
    units = np.where(sizes > 0, sizes, np.inf).min(axis=1, initial=1.0)
    forms = forms / np.maximum(units, 1e-11)[:, None, None]
    blend, zeros = blender.least_excess(forms, np.zeros(len(forms))), np.zeros(len(forms))
    if blend.value > TOLERANCE:
        return None, INFEASIBLE if blend.bound is not None and blend.bound > TOLERANCE else None
    for _ in range(_MOST_RATIO_STEPS):
        value = float(measure.values(blend.rates * totals[:, None]))
        if objective.linear is not None:
            costs = objective.linear * totals[:, None]
        elif (
            goals := measure.excess_forms(np.nan_to_num(value, nan=0.5), totals)
        ) is not None and len(goals) == 1:
            costs = goals[0]
        else:
            return None, None
        unit = float(np.abs(costs).max()) or 1.0
        if objective.linear is not None:
            unit = abs(value) or unit
        if (better := blender.solve(Programme(costs / unit, forms, zeros, zeros))) is None:
            return None, None
        if objective.linear is not None:
            bound = None if better.bound is None else better.bound * unit
            return replace(better, bound=bound), bound
        if better.value >= -TOLERANCE:
            proven = better.bound is not None and better.bound >= -TOLERANCE and not np.isnan(value)
            bound = measure.sign * value if proven else None
            return replace(blend, bound=bound, prices=better.prices), bound
        blend = better
    return replace(blend, bound=None), None


def tighten(blender: Blender, objective: Objective, blend: Blend) -> None:
    """Price the broken limits ever higher, until a single policy meets them all."""
    forms, prices, family = objective.limit_forms, blend.prices, blender.family
    assert forms is not None
    policy = min(blender.policies, key=lambda own: float((_rates(family, own) * prices).sum()))
    for step in range(_TIGHTENINGS):
        broken = forms[np.tensordot(forms, _rates(family, policy), 2) > 0]
        if not len(broken):
            return
        prices = prices + broken.sum(axis=0) * np.ptp(blend.prices) * 3.0**step / 100
        policy = blender.search(prices, policy).policy
        blender.add(policy)


def _rates(family: AnyFamily, policy: BarePolicy) -> Floats:
    return rates_of(family.counts(policy))
