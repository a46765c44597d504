"""Tests of the differences between systems that were judged on the same events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from rocfold.core.arrays import Floats

_DUST = 1e-13


def critical_value(tail: float, freedom: int | None) -> float:
    """Normal, or Student's where the variance comes from groups, which may be few."""
    if freedom is None:
        return -NormalDist().inv_cdf(tail)
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, tail)) if freedom else math.nan


@dataclass(frozen=True, eq=False)
class JointEstimates:
    """Several values, and parts of their errors: the covariance is `parts @ parts.T`."""

    values: Floats
    parts: Floats
    freedom: int | None = None

    def difference(self, a: int, b: int) -> tuple[float, tuple[float, float], float, float]:
        """a − b, its 95% interval, z and the two-sided p. With no spread, p is 1 or undefined."""
        difference = float(self.values[a] - self.values[b])
        error = math.sqrt(float(((self.parts[a] - self.parts[b]) ** 2).sum()))
        if not error > _DUST:
            same = abs(difference) < _DUST and not math.isnan(error)
            return (
                (0.0, (0.0, 0.0), 0.0, 1.0)
                if same
                else (difference, (math.nan,) * 2, math.nan, math.nan)
            )
        z, reach = difference / error, critical_value(0.025, self.freedom) * error
        return difference, (difference - reach, difference + reach), z, self._chance(z**2, 1)

    def _chance(self, chi_square: float, contrasts: int) -> float:
        """Of so large a statistic: by χ², or by Hotelling's F with groups."""
        if self.freedom is None and contrasts == 1:
            return math.erfc(math.sqrt(chi_square / 2))
        from scipy.special import chdtrc, fdtrc

        if self.freedom is None:
            return float(chdtrc(contrasts, chi_square))
        if (rest := self.freedom - contrasts + 1) < 1:
            return math.nan
        return float(fdtrc(contrasts, rest, chi_square * rest / (contrasts * self.freedom)))

    def overall(self) -> tuple[float, int, float]:
        """Wald's test that all are equal: χ², its degrees of freedom, and p."""
        contrasts, parts = self.values[1:] - self.values[0], self.parts[1:] - self.parts[0]
        if not (np.isfinite(contrasts).all() and np.isfinite(parts).all()):
            return math.nan, 0, math.nan
        variances, axes = np.linalg.eigh(np.einsum("ae,be->ab", parts, parts))
        along, spread = contrasts @ axes, variances > max(1e-10 * variances.max(), _DUST**2)
        if (np.abs(along[~spread]) > 1e-9).any():
            return math.nan, int(spread.sum()), math.nan
        statistic, freedom = (
            float((along[spread] ** 2 / variances[spread]).sum()),
            int(spread.sum()),
        )
        return statistic, freedom, self._chance(statistic, freedom) if freedom else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all stays at the level used."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    raised = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(raised), 1)
    return [float(value) for value in adjusted]
