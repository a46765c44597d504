"""The best random mixture under limits."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.policies.base import BarePolicy
from rocfold.search.blending import TOLERANCE, Blender, Programme
from rocfold.search.results import Blend

# No mixture is sought for confusions with more cells than this.
_MOST_RATES_TO_BLEND = 2500
_SMALLEST_LIMIT_UNIT = 1e-11
_MOST_RATIO_STEPS = 8
# The ratio that a mixture is asked to beat while the best so far is undefined.
_STAND_IN_RATIO = 0.5

# The surcharge on a broken limit starts at 1% of the prices' range, and grows by this factor.
_SURCHARGE_GROWTH = 3.0
_MOST_TIGHTENINGS = 6


class BestMixture(NamedTuple):
    """The best mixture found within the limits, and a merit that no mixture goes below.

    Either may be None. The bound is `INFEASIBLE` if it is proven that no mixture meets the limits.
    """

    blend: Blend | None
    bound: float | None


_NO_MIXTURE = BestMixture(blend=None, bound=None)


def best_mixture(blender: Blender, objective: Objective, start: BarePolicy) -> BestMixture:
    """Return the best mixture that meets the limits, searching from the policy `start`.

    It needs limits and a goal that are linear in the rates, or ratios of such.
    """
    blender.add(start)
    forms = objective.limit_forms
    if forms is None or forms[0].size > _MOST_RATES_TO_BLEND:
        return _NO_MIXTURE
    forms = _in_own_units(forms)
    nearest = blender.least_excess(forms, np.zeros(len(forms)))
    if nearest.value > TOLERANCE:
        if nearest.bound is not None and nearest.bound > TOLERANCE:
            return BestMixture(blend=None, bound=INFEASIBLE)
        return _NO_MIXTURE
    if objective.linear is not None:
        return _best_for_linear_goal(blender, objective, forms, feasible=nearest)
    return _best_for_ratio(blender, objective, forms, feasible=nearest)


def _in_own_units(forms: Floats) -> Floats:
    """Return each limit's form in units of its smallest entry.

    The solver's tolerance then means the same for a tiny limit as for a large one.
    """
    magnitudes = np.abs(forms).reshape(len(forms), -1)
    units = np.where(magnitudes > 0, magnitudes, np.inf).min(axis=1, initial=1.0)
    return np.asarray(forms / np.maximum(units, _SMALLEST_LIMIT_UNIT)[:, None, None])


def _best_for_linear_goal(
    blender: Blender, objective: Objective, forms: Floats, feasible: Blend
) -> BestMixture:
    """Return the best mixture within the limits' `forms`, which one programme finds."""
    assert objective.linear is not None
    costs = objective.linear * objective.totals[:, None]
    # In units of a feasible value, so that the solver's tolerance is relative to it.
    value = _value_of(feasible, objective)
    unit = _unit_of(costs) if value == 0 else abs(value)
    blend = _cheapest_within(blender, costs / unit, forms)
    if blend is None:
        return _NO_MIXTURE
    bound = None if blend.bound is None else blend.bound * unit
    return BestMixture(replace(blend, bound=bound), bound)


def _best_for_ratio(
    blender: Blender, objective: Objective, forms: Floats, feasible: Blend
) -> BestMixture:
    """Return the best mixture within the limits' `forms`, if the goal is one ratio.

    This is Dinkelbach's method: ask, again and again, for the mixture that most exceeds the best
    so far.
    """
    measure = objective.measure
    best = feasible
    for _ in range(_MOST_RATIO_STEPS):
        value = _value_of(best, objective)
        to_beat = measure.excess_forms(np.nan_to_num(value, nan=_STAND_IN_RATIO), objective.totals)
        if to_beat is None or len(to_beat) != 1:
            return _NO_MIXTURE
        # These costs are below zero for just those mixtures that beat the value.
        costs = to_beat[0]
        challenger = _cheapest_within(blender, costs / _unit_of(costs), forms)
        if challenger is None:
            return _NO_MIXTURE
        if challenger.value >= -TOLERANCE:
            is_proven = challenger.bound is not None and challenger.bound >= -TOLERANCE
            bound = measure.sign * value if is_proven and not np.isnan(value) else None
            return BestMixture(replace(best, bound=bound, prices=challenger.prices), bound)
        best = challenger
    return BestMixture(replace(best, bound=None), None)


def _value_of(blend: Blend, objective: Objective) -> float:
    """Return the functional's value on a mixture's expected confusion."""
    return float(objective.measure.values(blend.rates * objective.totals[:, None]))


def _unit_of(costs: Floats) -> float:
    """Return the size of the largest cost, or 1 if they are all zero."""
    largest = float(np.abs(costs).max())
    return 1.0 if largest == 0 else largest


def _cheapest_within(blender: Blender, costs: Floats, forms: Floats) -> Blend | None:
    """Return the mixture of least Σ costs × rates for which every Σ form × rates is ≤ 0."""
    zeros = np.zeros(len(forms))
    return blender.solve(Programme(costs=costs, rows=forms, limits=zeros, slopes=zeros))


def tighten(blender: Blender, objective: Objective, blend: Blend) -> None:
    """Add policies to the blender that come ever nearer to meeting the limits without mixing.

    From the blend's prices, it prices the broken limits ever higher, until a single policy meets
    them all or the steps run out.
    """
    forms = objective.limit_forms
    assert forms is not None
    prices = blend.prices
    policy = min(blender.policies, key=lambda candidate: blender.price(candidate, blend.prices))
    for step in range(_MOST_TIGHTENINGS):
        broken = forms[np.tensordot(forms, blender.rates_under(policy), 2) > 0]
        if not len(broken):
            return
        percent = _SURCHARGE_GROWTH**step
        prices = prices + broken.sum(axis=0) * np.ptp(blend.prices) * percent / 100
        policy = blender.search(prices, policy).policy
        blender.add(policy)
