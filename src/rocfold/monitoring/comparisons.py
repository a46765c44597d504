"""Tests of new shares against expected ones that have an error of their own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Mask, divide
from rocfold.monitoring.tallies import Shares


@dataclass(frozen=True, eq=False)
class Comparison:
    """New shares beside expected ones, in arrays of one shape.

    `z` is the evidence that each has moved, in standard errors and with the sign of the move.
    """

    expected: Floats
    now: Floats
    z: Floats
    is_tested: Mask

    def only(self, chosen: Mask) -> "Comparison":
        """Return the comparison with no other shares tested than the chosen ones."""
        return Comparison(self.expected, self.now, self.z * chosen, self.is_tested & chosen)


def compared(expected: Shares, now: Shares, luck: float = 0.0) -> Comparison:
    """Return the comparison of each share. The expected ones may be off by `luck` errors.

    The statistic is the signed root of the likelihood ratio of the 2 × 2 table, after half an event
    is moved towards agreement. Like Fisher's exact test it keeps its level in rare cells, but it
    also takes sizes that are not whole.
    """
    from scipy.special import kl_div

    is_tested = (expected.sizes > 0) & (now.sizes > 0)
    old_size = np.where(is_tested, expected.sizes_beside(now), 1.0)
    new_size = np.where(is_tested, now.sizes_beside(expected), 1.0)
    common = (expected.values * old_size + now.values * new_size) / (old_size + new_size)
    common = common.clip(0, 1)
    surplus = (now.values - common) * new_size
    surplus = np.sign(surplus) * np.maximum(np.abs(surplus) - 0.5, 0)
    deviance = np.zeros(surplus.shape)
    for size, extra in ((new_size, surplus), (old_size, -surplus)):
        for if_alike, excess in ((size * common, extra), (size * (1 - common), -extra)):
            deviance += 2 * kl_div(np.maximum(if_alike + excess, 0), if_alike)
    allowance = luck * np.sqrt(new_size / (old_size + new_size))
    strength = np.maximum(np.sqrt(np.maximum(deviance, 0)) - allowance, 0)
    z = np.where(is_tested, np.sign(surplus) * strength, 0.0)
    return Comparison(expected.values, now.values, z, is_tested)


def pooled(
    expected: Shares, now: Shares, independence: tuple[float, float], luck: float = 0.0
) -> Comparison:
    """Return one row that compares each column's share, averaged over the classes.

    Both sides have Mantel and Haenszel's weights, so a change of the class mix alone moves nothing.
    `independence` is that of the expected side's sample, and then that of the new one.
    """
    old_sizes = expected.sizes_beside(now)
    new_sizes = now.sizes_beside(expected)
    weights = np.nan_to_num(divide(old_sizes * new_sizes, old_sizes + new_sizes))
    weights = np.nan_to_num(divide(weights, weights.sum(axis=0)))

    def average(values: Floats, sizes: Floats, factor: float) -> Shares:
        spread = np.where(weights > 0, divide(weights**2, sizes), 0.0).sum(axis=0, keepdims=True)
        mean = (weights * values).sum(axis=0, keepdims=True).clip(0, 1)
        return Shares(mean, np.where(spread > 0, divide(factor, spread), 0.0))

    old_factor, new_factor = independence
    return compared(
        average(expected.values, old_sizes, old_factor),
        average(now.values, new_sizes, new_factor),
        luck,
    )


def beyond_all(comparisons: Sequence[Comparison]) -> Comparison:
    """Return the evidence that the shares lie on one side of all these expectations.

    The expected shares that it shows are those of the first.
    """
    z = np.array([comparison.z for comparison in comparisons])
    is_tested = np.all([comparison.is_tested for comparison in comparisons], axis=0)
    least = np.maximum(z.min(axis=0), 0) + np.minimum(z.max(axis=0), 0)
    return Comparison(comparisons[0].expected, comparisons[0].now, least, is_tested)


def strongest(comparisons: Sequence[Comparison]) -> float:
    """Return the largest evidence of a move in any of them."""
    return max((float(np.abs(each.z).max(initial=0)) for each in comparisons), default=0.0)
