"""How the best cost and policy change as one cost or one prior moves."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocfold import kernels
from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats, rates_of
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.core.labels import NameIndex
from rocfold.families.public import able_to_decide
from rocfold.functionals.public import bare_functional, public_functional
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import reaches
from rocfold.policies.public import Policy, public_policy
from rocfold.search.family import AnyFamily

_MOST_SEARCHES = 4000


@dataclass(frozen=True, eq=False)
class CostCurve:
    """The least Bayes cost: `values` at the `breaks`, and straight lines between them.

    `policies[i]` is best from `breaks[i]` to `breaks[i + 1]`. `optimal` says that it is proven.
    """

    breaks: Floats
    values: Floats
    optimal: bool
    policies: tuple[Policy, ...] = field(repr=False)
    confusions: tuple[Confusion, ...] = field(repr=False)

    def __call__(self, at: Any) -> Any:
        return np.interp(self._inside(at), self.breaks, self.values)

    def policy(self, at: float) -> Policy:
        if np.ndim(at):
            raise InputError(f"Give one place on the curve; got {at!r}.")
        return self.policies[int(np.searchsorted(self.breaks[1:-1], self._inside(at)))]

    def _inside(self, at: Any) -> Floats:
        places, low, high = np.asarray(at, dtype=np.float64), self.breaks[0], self.breaks[-1]
        if not ((places >= low) & (places <= high)).all():
            raise InputError(f"The curve runs from {low:g} to {high:g}; got {at!r}.")
        return places


def cost_curve(family: AnyFamily, cost: Any, prior: Any, error: Any, span: Any) -> CostCurve:
    """Eisner and Severance's method: search again only where two best policies' lines cross."""
    cost = bare_functional(cost)
    family = able_to_decide(family, cost)
    base, slope, (low, high) = _line_of_costs(family, cost, prior, error, span)
    policies, lines, proven = [], [], True

    def search(at: float) -> int:
        nonlocal proven
        found = family.cheapest(np.maximum(base + at * slope, 0))
        rates = rates_of(family.counts(found.policy))
        policies.append(found.policy)
        lines.append(((rates * base).sum(), (rates * slope).sum()))
        proven &= found.bound is not None and reaches(height(-1, at), found.bound)
        return len(lines) - 1

    def height(line: int, at: float) -> float:
        return float(lines[line][0] + at * lines[line][1])

    waiting = [(search(low), search(high))]
    while waiting and len(lines) < _MOST_SEARCHES:
        left, right = waiting.pop(0)
        if lines[left][1] > lines[right][1]:
            at = (lines[right][0] - lines[left][0]) / (lines[left][1] - lines[right][1])
            if low < at < high and not reaches(height(left, at), height(new := search(at), at)):
                waiting += [(left, new), (new, right)]

    # The lower envelope of lines is the hull of their (slope, height) pairs, from the steepest.
    heights, slopes = np.array(lines).T
    order = np.lexsort((heights, -slopes))
    order = order[np.r_[True, np.diff(slopes[order]) < 0]]
    order = order[kernels.curves.upper_hull(-slopes[order], -heights[order])]
    breaks = np.clip(np.r_[low, -np.diff(heights[order]) / np.diff(slopes[order]), high], low, high)
    wide = np.diff(breaks) > 1e-12 * breaks[1:]
    order, breaks = order[wide], np.r_[low, breaks[1:][wide][:-1], high]
    return CostCurve(
        breaks,
        (heights[order] + breaks[:, None] * slopes[order]).min(axis=1),
        proven and not waiting,
        tuple(public_policy(policies[line]) for line in order),
        tuple(Confusion(family.counts(policies[line]), family.events.axes) for line in order),
    )


def _line_of_costs(
    family: AnyFamily, cost: Any, prior: Any, error: Any, span: Any
) -> tuple[Floats, Floats, tuple[float, float]]:
    """prior × cost as base + x × slope, and the range of x."""
    if not cost.takes_costs:
        raise InputError(f"A cost curve takes an rf.BayesCost; got {public_functional(cost)!r}.")
    if (prior is None) == (error is None):
        raise InputError("Say what moves: `prior=` a class, or `error=` (truth, decision).")
    axes, totals = family.events.axes, family.events.totals
    costs, priors = (
        cost.cost_matrix(axes),
        Objective(Goal(cost), family.events).checked().measure.priors(totals),
    )
    if error is None:
        truth = NameIndex(axes.labels).require(prior, "`prior=`")
        own = np.arange(len(priors)) == truth
        others = np.where(own, 0, priors if priors[~own].any() else totals)
        base = costs * (others / others.sum())[:, None]
        slope, ends, highest = costs * own[:, None] - base, (0.0, 1.0), 1.0
    else:
        if isinstance(error, str) or np.shape(np.array(error, dtype=object)) != (2,):
            raise InputError(f"`error=` must be a pair (truth, decision); got {error!r}.")
        truth = NameIndex(axes.labels).require(error[0], "`error=`")
        cell = truth, NameIndex(axes.decisions).require(error[1], "`error=`", "decisions")
        base, slope = costs * priors[:, None], np.zeros(axes.shape)
        base[cell], slope[cell] = 0, priors[truth]
        ends, highest = (0.0, 10 * float(costs.max()) or 1.0), 1e100
    if totals[truth] == 0:
        raise InputError(f"Class {axes.labels[truth]!r} has no events, so its errors are unknown.")
    pair = ends if span is None else span if isinstance(span, list | tuple | np.ndarray) else ()
    given = np.array(list(map(float_or_none, pair)), dtype=np.float64)
    if given.shape != (2,) or not 0 <= given[0] < given[1] <= highest:
        raise InputError(f"`span=` must be (low, high), from 0 to {highest:g}; got {span!r}.")
    return base, slope, (float(given[0]), float(given[1]))
