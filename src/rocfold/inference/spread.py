"""An AUC and DeLong's variance, in a form that adds up over ranges of the scores."""

import functools
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.ordering.sweeps import Sweep

_LEVELS_AT_ONCE = 1 << 15


@dataclass(frozen=True, eq=False)
class Spread:
    """Each field has an entry for the negatives and one for the positives.

    An event's placement is the weight of the other class above it, with ties as half. `sums` adds
    them up, and `squares` their squared deviations from their mean.
    """

    totals: Floats
    sums: Floats
    squares: Floats

    @staticmethod
    def of(found: Sweep) -> "Spread":
        def part(first: int) -> Spread:
            rows = slice(first, first + _LEVELS_AT_ONCE + 1)
            counts = [own[rows] - own[first] for own in (found.false_alarms, found.hits)]
            fields = []
            for own, other in (counts, counts[::-1]):
                sizes, placements = np.diff(own), (other[:-1] + other[1:]) / 2
                total = (sizes * placements).sum()
                deviations = placements - total / (own[-1] or 1)
                fields.append((own[-1], total, (sizes * deviations**2).sum()))
            return Spread(*np.array(fields).T)

        firsts = range(0, len(found.levels), _LEVELS_AT_ONCE)
        return functools.reduce(Spread.above, map(part, firsts))

    @staticmethod
    def of_one_score(totals: Floats) -> "Spread":
        return Spread(totals, totals * totals[::-1] / 2, np.zeros(2))

    def above(self, lower: "Spread") -> "Spread":
        """These events together with others whose scores are all lower."""
        totals, raised = self.totals + lower.totals, lower.sums + lower.totals * self.totals[::-1]
        both = self.totals * lower.totals
        # The two parts' means differ, which adds to the squares.
        gaps = (raised * self.totals - self.sums * lower.totals) / np.where(both > 0, both, 1)
        between = gaps**2 * (both / np.where(both > 0, totals, 1))
        return Spread(totals, self.sums + raised, self.squares + lower.squares + between)

    @property
    def area(self) -> float:
        return min(1.0, float(self.sums[0] / self.totals.prod()))

    @property
    def variance(self) -> float:
        """For independent events that each weigh 1."""
        shares = self.squares / self.totals / self.totals[::-1] ** 2
        return float((shares / np.maximum(self.totals - 1, 1)).sum())
