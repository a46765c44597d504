"""Confidence intervals for an AUC, a VUS or a Hand–Till summary.

The variance that a sample shows is too small when it happens to lack a class's hardest events, and
that is also when its area is too high. So the interval is extended to the areas that could have
given this one, had they the variance that a model gives them: a score interval, as Wilson's is.
"""

import math
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.inference.paired import critical_value

# The exponential of much more than this overflows.
_LARGEST_EXPONENT = 700
_BISECTIONS = 60


@dataclass(frozen=True, eq=False)
class VarianceModel:
    """Hanley and McNeil's variance of an area, with the wider placements in the smallest class.

    `sizes` are the numbers of independent events in the classes. The area is a mean over pairs of
    classes if `of_pairs`, as an AUC or Hand–Till is. A VUS compares all the classes at once.
    """

    sizes: Floats
    of_pairs: bool = True

    def variance(self, area: float) -> float:
        """Return the variance of an estimate whose true value is `area`."""
        in_wide_class = area**2 * (1 - area) / (1 + area)
        in_narrow_class = min(in_wide_class, area * (1 - area) ** 2 / (2 - area))
        # What is left of one comparison's variance, once both events' placements are known.
        in_pairs = area * (1 - area) - in_wide_class - in_narrow_class
        other_count = len(self.sizes) - 1
        of_smallest = 1 / float(self.sizes.min())
        of_others = float((1 / self.sizes).sum()) - of_smallest
        # All the errors may lie in the smallest class, but each other class has only its part.
        from_smallest = in_wide_class * of_smallest
        from_others = (in_narrow_class + in_pairs * of_smallest / other_count) * of_others
        if not self.of_pairs:
            return from_smallest + from_others / other_count
        share_of_pairs = 2 / len(self.sizes)
        return share_of_pairs * (from_smallest + share_of_pairs * from_others)

    def extended(
        self, interval: tuple[float, float], seen: float, tail: float
    ) -> tuple[float, float]:
        """Return the interval, with its ends moved out to those of the score interval."""
        low, high = interval
        if self.of_pairs:
            # Reversing the scores turns such an area a into 1 − a.
            high = max(high, 1 - self._lowest(1 - seen, tail))
        elif seen == 0:
            _, high = unanimous_interval(seen, self.sizes, tail)
        return min(low, self._lowest(seen, tail)), high

    def _lowest(self, seen: float, tail: float) -> float:
        """Return the least true area that gives one as high as `seen` with the chance `tail`."""
        critical = critical_value(tail, freedom=None)
        low = 0.0
        high = seen
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            if seen - middle > critical * math.sqrt(self.variance(middle)):
                low = middle
            else:
                high = middle
        return low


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
