"""A confidence band around the ROC curve of one score."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from rocfold.core.arguments import confidence_level
from rocfold.core.arrays import Floats, divide
from rocfold.core.errors import InputError
from rocfold.inference.sizes import class_sizes
from rocfold.manifold.bare_curve import BareCurve, read_fractions

_DEFAULT_RATES = 201
# At most so many order statistics are bounded; a rate between two takes the looser bound.
_KNOTS = 120
_DRAWS = 10_000
# A quantile of the simulation is trusted if at least so many draws lie beyond it.
_FEWEST_DRAWS_BEYOND = 20
# A number of events that is whole but for rounding is taken as whole.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class RocBand:
    """Confidence bounds on a ROC curve, which hold at all of its false positive rates at once.

    Attributes
    ----------
    fpr : numpy.ndarray
        The false positive rates.
    low, high : numpy.ndarray
        The bounds between which the true curve lies at each of those rates.
    """

    fpr: Floats
    low: Floats
    high: Floats


def band_of(curve: BareCurve, confidence: float, fpr: object) -> RocBand:
    """Return the band at these false positive rates, or at evenly spaced ones for None.

    Each class's rates are bounded at all thresholds at once, whatever the distributions of the
    scores.
    """
    if fpr is None:
        fpr = np.linspace(0, 1, _DEFAULT_RATES)
    rates = read_fractions(fpr, "`fpr=`")
    family = curve.family
    if family is None:
        raise InputError("A band needs the whole curve of one score, not a hull, a fusion or Dask.")
    sizes = class_sizes(family.events)
    # The two classes are independent, so their confidences multiply.
    per_class = math.sqrt(confidence_level(confidence))
    least_fpr, most_fpr = _along_all_thresholds(curve.fpr, sizes[1 - family.positive], per_class)
    least_tpr, most_tpr = _along_all_thresholds(curve.tpr, sizes[family.positive], per_class)
    low = np.append(0.0, least_tpr)[np.searchsorted(most_fpr, rates, side="right")]
    high = np.append(most_tpr, 1.0)[np.searchsorted(least_fpr, rates, side="right")]
    return RocBand(rates, np.where(rates >= 1, 1.0, low), high)


def _along_all_thresholds(
    rates: Floats, effective_size: float, confidence: float
) -> tuple[Floats, Floats]:
    """Return lower and upper bounds on one class's true rates, which hold all at once."""
    size = max(1, int(effective_size + _ROUNDING))
    knots, lows, highs = _order_statistic_bounds(size, confidence)
    counts = rates * size
    low = np.append(0.0, lows)[np.searchsorted(knots, counts + _ROUNDING, side="right")]
    high = np.append(highs, 1.0)[np.searchsorted(knots, counts + 1 - _ROUNDING)]
    return low, high


@functools.lru_cache(maxsize=32)
def _order_statistic_bounds(size: int, confidence: float) -> tuple[Floats, Floats, Floats]:
    """Return some ranks among `size` uniform draws, and bounds below and above on those draws.

    Every bound has the same risk, which a simulation sets so that all hold with this confidence.
    """
    from scipy.special import betainc, betaincinv

    # The ranks crowd towards both ends, where rates are small.
    from_an_end = np.geomspace(1, (size + 1) / 2, _KNOTS // 4)
    even = np.linspace(1, size, _KNOTS // 2)
    knots = np.unique(np.r_[from_an_end, even, size + 1 - from_an_end].round())
    from_the_top = size + 1 - knots
    if (1 - confidence) * _DRAWS >= _FEWEST_DRAWS_BEYOND:
        # Uniform order statistics are running sums of gamma variables, as shares of their total.
        gaps = np.diff(knots, prepend=0, append=size + 1)
        sums = np.random.default_rng(0).gamma(gaps, size=(_DRAWS, len(gaps))).cumsum(axis=1)
        draws = divide(sums[:, :-1], sums[:, -1:])
        # The risk of each bound is under that of them all, so only draws in those tails matter.
        # The chance of a draw is slow to compute for many events.
        in_tail = draws <= betaincinv(knots, from_the_top, 1 - confidence)
        in_tail |= draws >= betaincinv(knots, from_the_top, confidence)
        chances = betainc(knots, from_the_top, draws, out=np.full(draws.shape, 0.5), where=in_tail)
        risk = np.quantile(np.minimum(chances, 1 - chances).min(axis=1), 1 - confidence)
    else:
        # Beyond what the simulation can see, Bonferroni's inequality still holds.
        risk = (1 - confidence) / (2 * len(knots))
    return knots, betaincinv(knots, from_the_top, risk), betaincinv(knots, from_the_top, 1 - risk)
