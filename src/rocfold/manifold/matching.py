"""The figures of a matcher, as in speaker and face recognition: detection cost and Cllr."""

import math
from dataclasses import dataclass

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats, Mask, divide
from rocfold.core.errors import InputError
from rocfold.core.priors import read_prevalence
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.curve_scores import log_ratios_in


@dataclass(frozen=True)
class Stakes:
    """The share of positive events, and what each of the two errors costs."""

    prevalence: float
    miss: float = 1.0
    false_alarm: float = 1.0

    @property
    def risk_threshold(self) -> float:
        """The probability of the positive class at which both decisions cost the same."""
        return self.false_alarm / (self.false_alarm + self.miss)

    @property
    def bayes_threshold(self) -> float:
        """The log likelihood ratio at which they do."""
        never, always = self._constant_costs
        return math.log(always / never)

    @property
    def _constant_costs(self) -> tuple[float, float]:
        return self.prevalence * self.miss, (1 - self.prevalence) * self.false_alarm

    def cost(self, fpr: Floats | float, fnr: Floats | float) -> Floats:
        """Return the expected cost at these rates, over that of the better constant decision."""
        never, always = self._constant_costs
        return divide(never * fnr + always * fpr, min(never, always))


def min_detection_cost(hull: BareCurve, stakes: Stakes) -> float:
    """Return the least cost on a curve. Its hull is enough, since the least is at a corner."""
    return float(stakes.cost(hull.fpr, hull.det().fnr).min())


def cllr(log_ratios: Floats, is_positive: Mask, weights: Floats | None) -> float:
    """Return the mean over the two classes of their events' logarithmic losses, in bits."""
    losses = []
    for rows, sign in ((is_positive, -1.0), (~is_positive, 1.0)):
        of_class = np.logaddexp(0.0, sign * log_ratios[rows])
        losses.append(np.average(of_class, weights=None if weights is None else weights[rows]))
    return float(np.mean(losses) / math.log(2))


def min_cllr(hull: BareCurve) -> float:
    """Return the Cllr after the best monotone recalibration.

    That gives all the events on one edge of the convex hull the edge's slope as their ratio.
    """
    shares = np.array([np.diff(hull.tpr), np.diff(hull.fpr)])
    posteriors = divide(shares, shares.sum(axis=0))
    return float(-(shares[shares > 0] * np.log2(posteriors[shares > 0])).sum() / 2) + 0.0


def detection_cost_of_curve(
    curve: BareCurve,
    prevalence: object,
    miss: object,
    false_alarm: object,
    *,
    minimum: bool,
    posterior_at: object,
) -> float:
    """Return the least or the actual cost of a user's curve, after checking the arguments."""
    share = read_prevalence(prevalence)
    if share is None:
        share = curve.prevalence
    stakes = Stakes(share, _read_cost(miss, "`miss=`"), _read_cost(false_alarm, "`false_alarm=`"))
    if minimum:
        read_prevalence(posterior_at, "`posterior_at=`")
        return min_detection_cost(curve.hull(), stakes)
    events, is_positive, log_ratios = log_ratios_in(curve, posterior_at, "The actual cost")
    is_alarm = log_ratios >= stakes.bayes_threshold
    weights = events.weights_or_ones
    fpr = np.average(is_alarm[~is_positive], weights=weights[~is_positive])
    fnr = np.average(~is_alarm[is_positive], weights=weights[is_positive])
    return float(stakes.cost(float(fpr), float(fnr)))


def cllr_of_curve(curve: BareCurve, *, minimum: bool, posterior_at: object) -> float:
    """Return the least or the actual Cllr of a user's curve."""
    if minimum:
        read_prevalence(posterior_at, "`posterior_at=`")
        return min_cllr(curve.hull())
    events, is_positive, log_ratios = log_ratios_in(curve, posterior_at, "Cllr")
    return cllr(log_ratios, is_positive, events.weights)


def _read_cost(value: object, option: str) -> float:
    cost = float_or_none(value)
    if cost is None or not 0 < cost < math.inf:
        raise InputError(f"{option} must be a cost above 0; got {value!r}.")
    return cost
