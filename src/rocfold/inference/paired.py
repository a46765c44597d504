"""Tests of the differences between systems that were judged on the same events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from rocfold.core.arrays import Floats

_Z95 = NormalDist().inv_cdf(0.975)
_DUST = 1e-13


@dataclass(frozen=True, eq=False)
class Joint:
    """Several values, and parts of their errors: the covariance is `parts @ parts.T`."""

    values: Floats
    parts: Floats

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
        z, reach = difference / error, _Z95 * error
        return difference, (difference - reach, difference + reach), z, math.erfc(abs(z) / 2**0.5)

    def overall(self) -> tuple[float, int, float]:
        """Wald's test that all are equal: χ², its degrees of freedom, and p."""
        from scipy.special import chdtrc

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
        return statistic, freedom, float(chdtrc(freedom, statistic)) if freedom else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all stays at the level used."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    raised = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(raised), 1)
    return [float(value) for value in adjusted]
