"""How the best cost and policy change as one cost or one prior moves."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocfold import kernels
from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import NameIndex
from rocfold.families.public import able_to_decide
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.public import FunctionalLike, bare_functional, public_functional
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import reaches
from rocfold.policies.base import BarePolicy
from rocfold.policies.public import Policy, public_policy
from rocfold.search.family import AnyFamily

_MOST_SEARCHES = 4000
# By default, an error's cost runs from 0 to this many times the largest cost.
_DEFAULT_REACH = 10
_HIGHEST_COST = 1e100
# A stretch that is narrower than this, relative to where it ends, is rounding error.
_NARROWEST = 1e-12


@dataclass(frozen=True, eq=False)
class CostCurve:
    """The least Bayes cost as one prior or cost moves, from `Family.cost_curve`.

    The curve is made of straight lines, and one policy is the best along each of them.

    Attributes
    ----------
    breaks : numpy.ndarray
        The values of the prior or cost at which the lines begin and end.
    values : numpy.ndarray
        The least cost at each of the `breaks`.
    optimal : bool
        Whether it is proven that no policy of the family does better anywhere on the curve.
    policies : tuple of Policy
        The best policies, of which `policies[i]` is best from `breaks[i]` to `breaks[i + 1]`.
    confusions : tuple of Confusion
        The confusion of each of the `policies`.
    """

    breaks: Floats
    values: Floats
    optimal: bool
    policies: tuple[Policy, ...] = field(repr=False)
    confusions: tuple[Confusion, ...] = field(repr=False)

    def __call__(self, at: ArrayLike) -> Any:
        """Return the least cost at some place on the curve, as in `curve(0.3)`.

        Parameters
        ----------
        at
            One value of the prior or cost that moves, or several.

        Returns
        -------
        float or numpy.ndarray
            The least cost at each value.

        Raises
        ------
        InputError
            If a value lies outside the curve's span.
        """
        return np.interp(self._inside(at), self.breaks, self.values)

    def policy(self, at: float) -> Policy:
        """Return the best policy at one place on the curve.

        Parameters
        ----------
        at
            One value of the prior or cost that moves.

        Returns
        -------
        Policy
            The policy whose cost is least there.

        Raises
        ------
        InputError
            If the value lies outside the curve's span.
        """
        if np.ndim(at):
            raise InputError(f"Give one place on the curve; got {at!r}.")
        return self.policies[int(np.searchsorted(self.breaks[1:-1], self._inside(at)))]

    def _inside(self, at: ArrayLike) -> Floats:
        places = np.asarray(at, dtype=np.float64)
        low = self.breaks[0]
        high = self.breaks[-1]
        if not ((places >= low) & (places <= high)).all():
            raise InputError(f"The curve runs from {low:g} to {high:g}; got {at!r}.")
        return places


@dataclass(frozen=True, eq=False)
class _MovingPrices:
    """The matrix of prior × cost, as `base` + x × `slope` for x from `low` to `high`."""

    base: Floats
    slope: Floats
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class _CostLine:
    """A policy's cost as a straight line in x. It is `proven` best where it was searched for."""

    policy: BarePolicy
    intercept: float
    slope: float
    proven: bool

    def cost_at(self, x: float) -> float:
        return float(self.intercept + x * self.slope)


def cost_curve(
    family: AnyFamily, functional: FunctionalLike, prior: object, error: object, span: object
) -> CostCurve:
    """Return the least cost as a class's `prior`, or an `error`'s cost, moves over the `span`."""
    cost = bare_functional(functional)
    family = able_to_decide(family, cost)
    prices = _read_moving_prices(family.events, cost, prior=prior, error=error, span=span)
    lines, is_complete = _best_lines(family, prices)
    intercepts = np.array([line.intercept for line in lines])
    slopes = np.array([line.slope for line in lines])
    lowest, breaks = _lower_envelope(intercepts, slopes, prices.low, prices.high)
    policies = [lines[index].policy for index in lowest]
    axes = family.events.axes
    return CostCurve(
        breaks=breaks,
        values=(intercepts[lowest] + breaks[:, None] * slopes[lowest]).min(axis=1),
        optimal=is_complete and all(line.proven for line in lines),
        policies=tuple(public_policy(policy, None, axes.input_files) for policy in policies),
        confusions=tuple(Confusion(family.counts(policy), axes) for policy in policies),
    )


def _best_lines(family: AnyFamily, prices: _MovingPrices) -> tuple[list[_CostLine], bool]:
    """Return the lines of the best policies, and whether the search ran to its end.

    This is Eisner and Severance's method: search again only where two best policies' lines cross.
    """
    lines = [_best_line_at(family, prices, x) for x in (prices.low, prices.high)]
    neighbours = [(lines[0], lines[1])]
    while neighbours and len(lines) < _MOST_SEARCHES:
        left, right = neighbours.pop(0)
        if left.slope <= right.slope:
            continue
        crossing = (right.intercept - left.intercept) / (left.slope - right.slope)
        if not prices.low < crossing < prices.high:
            continue
        middle = _best_line_at(family, prices, crossing)
        lines.append(middle)
        if not reaches(left.cost_at(crossing), middle.cost_at(crossing)):
            neighbours += [(left, middle), (middle, right)]
    return lines, not neighbours


def _best_line_at(family: AnyFamily, prices: _MovingPrices, x: float) -> _CostLine:
    """Return the line of the best policy at one value of x."""
    result = family.cheapest(np.maximum(prices.base + x * prices.slope, 0))
    rates = rates_of(family.counts(result.policy))
    intercept = (rates * prices.base).sum()
    slope = (rates * prices.slope).sum()
    proven = result.bound is not None and reaches(float(intercept + x * slope), result.bound)
    return _CostLine(result.policy, intercept, slope, proven)


def _lower_envelope(
    intercepts: Floats, slopes: Floats, low: float, high: float
) -> tuple[Ints, Floats]:
    """Return which lines are the lowest from `low` to `high`, in turn, and the breaks in x."""
    # The lower envelope of lines is the hull of their (slope, intercept) pairs, from the steepest.
    order = np.lexsort((intercepts, -slopes))
    order = order[np.r_[True, np.diff(slopes[order]) < 0]]
    order = order[kernels.curves.upper_hull(-slopes[order], -intercepts[order])]
    crossings = -np.diff(intercepts[order]) / np.diff(slopes[order])
    breaks = np.clip(np.r_[low, crossings, high], low, high)
    is_wide = np.diff(breaks) > _NARROWEST * breaks[1:]
    return order[is_wide], np.r_[low, breaks[1:][is_wide][:-1], high]


def _read_moving_prices(
    events: Events, cost: BareFunctional, *, prior: object, error: object, span: object
) -> _MovingPrices:
    """Return the prices that a user's `prior=` or `error=`, and `span=`, describe."""
    if not cost.takes_costs:
        raise InputError(f"A cost curve takes an rf.BayesCost; got {public_functional(cost)!r}.")
    if (prior is None) == (error is None):
        raise InputError("Say what moves: `prior=` a class, or `error=` (truth, decision).")
    axes = events.axes
    costs = cost.cost_matrix(axes)
    priors = Objective(Goal(cost), events).checked().measure.priors(events.totals)
    if error is None:
        truth = NameIndex(axes.labels).require(prior, "`prior=`")
        base, slope = _as_prior_moves(costs, priors, events.totals, truth)
        default_high = 1.0
        highest = 1.0
    else:
        truth, decision = _read_error(error, axes)
        base, slope = _as_cost_moves(costs, priors, truth, decision)
        default_high = _DEFAULT_REACH * float(costs.max()) if costs.any() else 1.0
        highest = _HIGHEST_COST
    if events.totals[truth] == 0:
        raise InputError(f"Class {axes.labels[truth]!r} has no events, so its errors are unknown.")
    low, high = _read_span(span, default_high, highest)
    return _MovingPrices(base, slope, low, high)


def _as_prior_moves(
    costs: Floats, priors: Floats, totals: Floats, truth: int
) -> tuple[Floats, Floats]:
    """Return the base and slope of the prices, where x is the prior of one class.

    The other priors keep their proportions; if they are all zero, they take the sample's.
    """
    is_moving = np.arange(len(priors)) == truth
    others = np.where(is_moving, 0, priors if priors[~is_moving].any() else totals)
    base = costs * (others / others.sum())[:, None]
    return base, costs * is_moving[:, None] - base


def _as_cost_moves(
    costs: Floats, priors: Floats, truth: int, decision: int
) -> tuple[Floats, Floats]:
    """Return the base and slope of the prices, where x is the cost of one error."""
    base = costs * priors[:, None]
    base[truth, decision] = 0
    slope = np.zeros(costs.shape)
    slope[truth, decision] = priors[truth]
    return base, slope


def _read_error(error: Any, axes: Axes) -> tuple[int, int]:
    """Return the cell that a user's pair (truth, decision) names."""
    if isinstance(error, str) or np.shape(np.array(error, dtype=object)) != (2,):
        raise InputError(f"`error=` must be a pair (truth, decision); got {error!r}.")
    truth = NameIndex(axes.labels).require(error[0], "`error=`")
    decision = NameIndex(axes.decisions).require(error[1], "`error=`", "decisions")
    return truth, decision


def _read_span(span: object, default_high: float, highest: float) -> tuple[float, float]:
    """Return a user's (low, high), which must lie from 0 to `highest`."""
    given = (0.0, default_high) if span is None else span
    if isinstance(given, list | tuple | np.ndarray):
        ends = np.array([float_or_none(end) for end in given], dtype=np.float64)
        if ends.shape == (2,) and 0 <= ends[0] < ends[1] <= highest:
            return float(ends[0]), float(ends[1])
    raise InputError(f"`span=` must be (low, high), from 0 to {highest:g}; got {span!r}.")
