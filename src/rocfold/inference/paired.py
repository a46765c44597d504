"""Tests of the differences between systems that were judged on the same events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rocfold.core.arrays import Floats

# The chance beyond each end of a 95% interval.
_TAIL = 0.025
# A difference or a standard error below this is zero but for rounding.
_ROUNDING_ERROR = 1e-13
# So is a variance below this fraction of the largest one.
_LEAST_RELATIVE_VARIANCE = 1e-10
# And so is a contrast below this, once it has been turned onto the covariance's axes.
_LEAST_CONTRAST = 1e-9
# From here on, the series is within 0.0001 of Student's 97.5% point.
_FREEDOM_FOR_SERIES = 30
_FREEDOM_PER_CONTRAST = 3


def critical_value(tail: float, freedom: float | None) -> float:
    """Return the number of standard errors beyond which a chance of `tail` lies.

    The law is Student's with so many degrees of freedom, or normal if that is None.
    """
    normal = -NormalDist().inv_cdf(tail)
    if freedom is None:
        return normal
    if freedom >= _FREEDOM_FOR_SERIES:
        # Fisher's series spares the usual case SciPy, which is slow to import.
        first = (normal**3 + normal) / 4
        second = (5 * normal**5 + 16 * normal**3 + 3 * normal) / 96
        return normal + first / freedom + second / freedom**2
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, tail)) if freedom > 0 else math.nan


def expanded_tail(tail: float, freedom: float) -> float:
    """Return the smaller tail of the resamples that stands for this one, with few units.

    Resamples of n units vary less than samples do, and lack Student's heavy tails. This is
    Hesterberg's correction for both.
    """
    if freedom <= 0:
        return 0.0
    critical = critical_value(tail, freedom) * math.sqrt((freedom + 1) / freedom)
    return NormalDist().cdf(-critical)


class Difference(NamedTuple):
    """The difference between two values, its 95% interval, z and the two-sided p."""

    value: float
    interval: tuple[float, float]
    z: float
    p: float


class OverallTest(NamedTuple):
    """Wald's test that several values are all equal."""

    chi_square: float
    degrees_of_freedom: int
    p: float


@dataclass(frozen=True, eq=False)
class JointEstimates:
    """Several values from the same events, with a row of the parts of each one's error.

    Their covariance is `parts @ parts.T`, with `freedom` degrees of freedom. If `is_normal`, one
    difference is tested as if the covariance were known, as DeLong's test does.
    """

    values: Floats
    parts: Floats
    freedom: float
    is_normal: bool = False

    def difference(self, first: int, second: int) -> Difference:
        """Return the value at the index `first` less that at `second`, with its test.

        If the difference has no spread, p is 1 for equal values and otherwise undefined.
        """
        value = float(self.values[first] - self.values[second])
        standard_error = math.sqrt(float(((self.parts[first] - self.parts[second]) ** 2).sum()))
        if standard_error > _ROUNDING_ERROR:
            z = value / standard_error
            margin = (
                critical_value(_TAIL, None if self.is_normal else self.freedom) * standard_error
            )
            interval = (value - margin, value + margin)
            return Difference(value, interval, z=z, p=self._p_value(z**2, contrast_count=1))
        if abs(value) < _ROUNDING_ERROR and not math.isnan(standard_error):
            return Difference(value=0.0, interval=(0.0, 0.0), z=0.0, p=1.0)
        return Difference(value, interval=(math.nan, math.nan), z=math.nan, p=math.nan)

    @property
    def can_be_tested_at_once(self) -> bool:
        """Whether the covariance is known well enough for Wald's test to have any power."""
        contrast_count = len(self.values) - 1
        return contrast_count == 1 or self.freedom >= _FREEDOM_PER_CONTRAST * contrast_count

    def overall(self) -> OverallTest:
        """Return Wald's test that all the values are equal."""
        contrasts = self.values[1:] - self.values[0]
        parts = self.parts[1:] - self.parts[0]
        if not (np.isfinite(contrasts).all() and np.isfinite(parts).all()):
            return OverallTest(chi_square=math.nan, degrees_of_freedom=0, p=math.nan)
        # Systems that agree make the covariance singular, so it is inverted axis by axis.
        variances, axes = np.linalg.eigh(np.einsum("ae,be->ab", parts, parts))
        along_axes = contrasts @ axes
        varies = variances > max(_LEAST_RELATIVE_VARIANCE * variances.max(), _ROUNDING_ERROR**2)
        rank = int(varies.sum())
        if (np.abs(along_axes[~varies]) > _LEAST_CONTRAST).any():
            # A difference that has no spread cannot be tested.
            return OverallTest(chi_square=math.nan, degrees_of_freedom=rank, p=math.nan)
        chi_square = float((along_axes[varies] ** 2 / variances[varies]).sum())
        p_value = self._p_value(chi_square, rank) if rank else 1.0
        return OverallTest(chi_square, degrees_of_freedom=rank, p=p_value)

    def _p_value(self, chi_square: float, contrast_count: int) -> float:
        """Return the chance of so large a statistic, by Hotelling's F."""
        if self.is_normal and contrast_count == 1:
            # The usual case needs no SciPy, which is slow to import.
            return math.erfc(math.sqrt(chi_square / 2))
        from scipy.special import fdtrc

        denominator_freedom = self.freedom - contrast_count + 1
        if denominator_freedom <= 0:
            return math.nan
        f_statistic = chi_square * denominator_freedom / (contrast_count * self.freedom)
        return float(fdtrc(contrast_count, denominator_freedom, f_statistic))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values adjusted by Holm's method, in the order given.

    The chance of any false finding among them all then stays at the level used.
    """
    order = np.argsort(p_values, kind="stable")
    tests_left = np.arange(len(order), 0, -1)
    multiplied = np.array(p_values)[order] * tests_left
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(multiplied), 1)
    return [float(value) for value in adjusted]
