"""Bayes cost, and the cost matrices that users give it."""

from typing import Any

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.priors import read_priors
from rocfold.functionals.base import Functional
from rocfold.functionals.ratios import RatioMeasure
from rocfold.inputs.matrices import read_matrix


class BayesCost(Functional):
    """The expected cost of one event: Σ prior[t] × rate[t, d] × costs[t, d]. Minimised.

    `costs[truth, decision]` is an array, a nested dict or a frame; by default every error costs 1.
    `priors` is "equal", a list or a dict; by default the sample's weighted shares.

    Oxley's Example 13 maximises this and its matrix form weights the decision. Here it is
    minimised, with the priors on the truth, as the example's double sum has them.
    """

    name = "bayes-cost"
    direction = "min"
    _monotone = False

    def __init__(self, costs: Any = None, priors: Any = None) -> None:
        self._costs = None if costs is None else read_matrix(costs, "`costs=`")
        self._priors = read_priors(priors)

    def _bind(self, axes: Axes) -> RatioMeasure:
        return RatioMeasure(self, axes, (self._matrix(axes), np.ones(axes.shape)))

    def _matrix(self, axes: Axes) -> Floats:
        return axes.zero_one if self._costs is None else self._costs.resolve(axes)
