"""Bayes cost: the expected cost of one event."""

import math
from dataclasses import dataclass

import numpy as np

from rocfold.core.axes import Axes
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.ratios import RatioMeasure


@dataclass(frozen=True, kw_only=True, eq=False)
class ExpectedCost(BareFunctional):
    """Σ prior[t] × rate[t, d] × costs[t, d]."""

    takes_costs = True

    def bind(self, axes: Axes) -> RatioMeasure:
        return RatioMeasure(self, axes, self.cost_matrix(axes), np.ones(axes.shape))


# Without costs, every error costs 1. A user's costs may favour an error, so it is not monotone.
BAYES_COST = ExpectedCost(
    name="bayes-cost",
    direction="min",
    monotone=False,
    value_range=(0.0, math.inf),
    is_error_rate=True,
)
