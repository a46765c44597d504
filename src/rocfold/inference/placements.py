"""An AUC and DeLong's variance, in a form that adds up over ranges of the scores."""

import functools
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.ordering.sweeps import Sweep

_LEVELS_AT_ONCE = 1 << 15


@dataclass(frozen=True, eq=False)
class PlacementSums:
    """The placements of two classes' events, summed up.

    An event's placement is the weight of the other class above it, with ties as half. Each field
    has an entry for the negatives and one for the positives: `totals` is the class's weight,
    `sums` adds up its placements, and `squares` their squared deviations from their mean.
    """

    totals: Floats
    sums: Floats
    squares: Floats

    @staticmethod
    def of(sweep: Sweep) -> "PlacementSums":
        """Return the spread of all of a sweep's events."""
        firsts = range(0, len(sweep.levels), _LEVELS_AT_ONCE)
        highest_first = (_spread_of_levels(sweep, first) for first in firsts)
        return functools.reduce(PlacementSums.above, highest_first)

    @staticmethod
    def of_one_score(totals: Floats) -> "PlacementSums":
        """Return the spread of events that all tie, given each class's weight."""
        return PlacementSums(totals, sums=totals * totals[::-1] / 2, squares=np.zeros(2))

    def above(self, lower: "PlacementSums") -> "PlacementSums":
        """Return the spread of these events together with others whose scores are all lower."""
        totals = self.totals + lower.totals
        # Each lower event now has all of this part's other class above it as well.
        lower_sums = lower.sums + lower.totals * self.totals[::-1]
        # The two parts' means differ, which adds to the squares, unless a part lacks the class.
        products = self.totals * lower.totals
        is_in_both = products > 0
        scaled_gaps = lower_sums * self.totals - self.sums * lower.totals
        mean_gaps = scaled_gaps / np.where(is_in_both, products, 1)
        squares_between = mean_gaps**2 * (products / np.where(is_in_both, totals, 1))
        return PlacementSums(
            totals=totals,
            sums=self.sums + lower_sums,
            squares=self.squares + lower.squares + squares_between,
        )

    @property
    def area(self) -> float:
        """The AUC, which is the mean share of the positives that lie above a negative."""
        return min(1.0, float(self.sums[0] / self.totals.prod()))

    @property
    def variance(self) -> float:
        """DeLong's variance of the AUC, for independent events that each weigh 1."""
        placement_variances = self.squares / self.totals / self.totals[::-1] ** 2
        return float((placement_variances / np.maximum(self.totals - 1, 1)).sum())


def _spread_of_levels(sweep: Sweep, first: int) -> PlacementSums:
    """Return the spread of one batch of the sweep's distinct scores, as if there were no others."""
    points = slice(first, first + _LEVELS_AT_ONCE + 1)
    negatives = sweep.false_alarms[points] - sweep.false_alarms[first]
    positives = sweep.hits[points] - sweep.hits[first]
    by_class = [_class_moments(negatives, positives), _class_moments(positives, negatives)]
    totals, sums, squares = np.array(by_class).T
    return PlacementSums(totals, sums, squares)


def _class_moments(running: Floats, running_other: Floats) -> tuple[float, float, float]:
    """Return one class's entries in a `sums`, from both classes' weights above each point."""
    level_weights = np.diff(running)
    placements = (running_other[:-1] + running_other[1:]) / 2
    total = running[-1]
    placement_sum = (level_weights * placements).sum()
    deviations = placements - placement_sum / (total if total != 0 else 1)
    return total, placement_sum, (level_weights * deviations**2).sum()
