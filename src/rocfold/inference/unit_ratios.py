"""Bounds on a ratio of two sums over independent units, such as false alarms over images.

The cases may crowd into a few units, so the variance is the one that the units show, and never less
than that of independent cases. A sample may well have missed its worst unit, so each bound supposes
one more, as extreme as any that was seen. For independent cases the bounds are exactly Clopper and
Pearson's for a share, and Garwood's for a rate.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.inference.paired import critical_value
from rocfold.points.figures import Estimate

# The chance beyond each end of a 95% interval.
TAIL = 0.025


@dataclass(frozen=True, eq=False)
class UnitRatio:
    """Each unit's `cases` and its `totals`. In a share the cases are among the totals.

    `step` is what one case may add.
    """

    cases: Floats
    totals: Floats
    is_share: bool
    step: float = 1.0

    @property
    def value(self) -> float:
        """The ratio, or NaN if there is nothing to divide by."""
        total = self.totals.sum()
        return float(self.cases.sum() / total) if total > 0 else math.nan

    @property
    def residuals(self) -> Floats:
        """How many more cases each unit has than its total would lead one to expect."""
        return np.asarray(self.cases - self.value * self.totals)

    def as_part_of(self, whole: "UnitRatio") -> "UnitRatio":
        """Return the same ratio, whose supposed unit is as extreme as any in a larger sample."""
        if math.isnan(whole.value):
            return self
        residuals = np.abs(whole.residuals) if self.is_share else whole.residuals
        return replace(self, step=max(self.step, float(residuals.max())))

    def estimate(self, widening: float = 1.0, tail: float = TAIL) -> Estimate:
        """Return the value with an interval, about `widening` times as wide as a sample's."""
        value = self.value
        if math.isnan(value):
            return Estimate(value, (math.nan, math.nan))
        low = self.lower_bound(tail, widening)
        high = self.upper_bound(tail, widening)
        return Estimate(value, (min(low, value), max(high, value)))

    def upper_bound(self, risk: float, widening: float = 1.0) -> float:
        """Return a bound that the true ratio is above with a chance of about `risk` at most."""
        from scipy.special import betaincinv, gammaincinv

        cases = float(self.cases.sum())
        total = float(self.totals.sum())
        inflation = self._inflation(risk, widening)
        if math.isinf(inflation) or (self.is_share and cases >= total):
            return 1.0 if self.is_share else math.inf
        residuals = self.residuals
        variance = self._variance(residuals) * inflation
        if not self.is_share:
            further = max(self.step, residuals.max())
            scale = (variance + further**2) / (cases + further)
            return float(gammaincinv((cases + further) / scale, 1 - risk) * scale / total)
        rest = total - cases
        # The supposed unit has only cases. If none was seen, they may bunch as the rest do.
        further = max(self.step, min(np.abs(residuals).max() * total / rest, self.totals.max()))
        bunching = variance * total / (cases * rest) if cases else 0.0
        scale = (bunching * cases + further**2) / (cases + further)
        return float(betaincinv((cases + further) / scale, rest / scale, 1 - risk))

    def lower_bound(self, risk: float, widening: float = 1.0) -> float:
        """Return the same from below."""
        from scipy.special import gammaincinv

        if self.is_share:
            return 1 - replace(self, cases=self.totals - self.cases).upper_bound(risk, widening)
        cases = float(self.cases.sum())
        inflation = self._inflation(risk, widening)
        if not cases or math.isinf(inflation):
            return 0.0
        scale = self._variance(self.residuals) * inflation / cases
        return float(gammaincinv(cases / scale, risk) * scale / self.totals.sum())

    def _variance(self, residuals: Floats) -> float:
        independent = self.cases.sum() * (1 - self.value if self.is_share else 1)
        return float(max(residuals @ residuals, independent * min(self.step, 1.0)))

    def _inflation(self, risk: float, widening: float) -> float:
        """Return the factor on a variance for its having been estimated from few units."""
        if self.is_share and self.totals.max() <= 1:
            return widening**2
        return widening**2 * few_units_factor(int(np.count_nonzero(self.totals)), risk) ** 2


def few_units_factor(units: int, risk: float) -> float:
    """Return how much wider than a normal interval Student's is, for a plain sum of squares."""
    if units < 2:
        return math.inf
    # The ratio has no meaning at even odds, where both are zero.
    risk = min(risk, 0.25)
    student = critical_value(risk, units - 1) / critical_value(risk, None)
    return student * math.sqrt(units / (units - 1))


def sum_estimate(value: float, influences: Floats, step: float, widening: float) -> Estimate:
    """Return a difference with its interval, from how far each unit moves it.

    The influences add up to zero. One more unit is supposed, as extreme as any that was seen, and
    at least one `step`.
    """
    further = max(step, float(np.abs(influences).max()))
    spread = math.hypot(float(np.linalg.norm(influences)) * widening, further)
    margin = critical_value(TAIL, None) * few_units_factor(len(influences), TAIL) * spread
    return Estimate(value + 0.0, (value - margin, value + margin))
