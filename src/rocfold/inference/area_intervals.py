"""Confidence intervals for an AUC, a VUS or a Hand–Till summary.

The variance that a sample shows is too small when it happens to lack a class's hardest events, and
that is also when its area is too high. So the interval is extended to the areas that could have
given this one, with the further variance that their further errors would bring. That is a score
interval, as Wilson's is, and it comes to the plain interval as the events grow many.
"""

import math
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.inference.paired import critical_value
from rocfold.runtime.caching import cached_property

# The exponential of much more than this overflows.
_LARGEST_EXPONENT = 700
_BISECTIONS = 60


@dataclass(frozen=True, eq=False)
class UnseenErrors:
    """What errors that were not seen would add to an area's variance, by Hanley and McNeil's model.

    `sizes` are the numbers of independent events in the classes, and the errors are put in the
    smallest. The area is a mean over pairs of classes if `of_pairs`, as an AUC or Hand–Till is.
    A VUS compares all the classes at once.
    """

    sizes: Floats
    of_pairs: bool = True

    def added_variance(self, area: float, seen: float) -> float:
        """Return the variance of an estimate at the true `area`, less that at the one `seen`."""
        added = self._of_two_smallest(area) - self._of_two_smallest(seen)
        return self._share_of_comparisons * max(added, 0)

    @property
    def _share_of_comparisons(self) -> float:
        """The share of the area's comparisons in which any one class takes part."""
        return 2 / len(self.sizes) if self.of_pairs else 1.0

    def _of_two_smallest(self, area: float) -> float:
        """Return the variance of the two smallest classes' AUC, if the smaller is the wider."""
        smallest, second = self._two_smallest
        in_wide_class = area**2 * (1 - area) / (1 + area)
        in_narrow_class = area * (1 - area) ** 2 / (2 - area)
        of_pair = area * (1 - area)
        total = of_pair + (second - 1) * in_wide_class + (smallest - 1) * in_narrow_class
        return total / (smallest * second)

    @cached_property
    def _two_smallest(self) -> list[float]:
        return sorted(self.sizes.tolist())[:2]

    def extended(
        self, interval: tuple[float, float], seen: float, margin: float, tail: float
    ) -> tuple[float, float]:
        """Return the interval, with its end towards guessing moved out to the score interval's.

        `margin` is the half-width that the sample's own variance gives.
        """
        low, high = interval
        if self.of_pairs and seen < 0.5:
            # Reversing the scores turns such an area a into 1 − a.
            return low, max(high, 1 - self._lowest(1 - seen, margin, tail))
        if seen == 0:
            return unanimous_interval(seen, self.sizes, tail)
        return min(low, self._lowest(seen, margin, tail)), high

    def _lowest(self, seen: float, margin: float, tail: float) -> float:
        """Return the least true area that gives one as high as `seen` with the chance `tail`."""
        critical = critical_value(tail, freedom=None)
        low = 0.0
        high = seen
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            if (seen - middle) ** 2 > margin**2 + critical**2 * self.added_variance(middle, seen):
                low = middle
            else:
                high = middle
        # Whatever the model, so large a share of a class could fail outright and not be seen.
        unseen_share = 1 - unanimous_interval(1.0, self.sizes, tail)[0]
        return min(low, 1 - self._share_of_comparisons * unseen_share)


def logit_interval(value: float, margin: float) -> tuple[float, float]:
    """Return value ± margin, taken on the logit scale so that it stays between 0 and 1."""
    if not 0 < value < 1:
        return value, value
    logit_margin = margin / (value * (1 - value))
    odds_ratio = math.exp(min(logit_margin, _LARGEST_EXPONENT))
    low = value / (value + (1 - value) * odds_ratio)
    high = value / (value + (1 - value) / odds_ratio)
    return low, high


def unanimous_interval(value: float, sizes: Floats, tail: float) -> tuple[float, float]:
    """Return Clopper and Pearson's interval for an area of 0 or 1.

    The events form separate sets of one for each class, and all of those came out the same way.
    """
    bound = tail ** (1 / float(np.min(sizes)))
    return (bound, 1.0) if value > 0.5 else (0.0, 1 - bound)
