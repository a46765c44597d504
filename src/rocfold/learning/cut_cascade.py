"""The learner of the proven cascade: two cuts on one score, and then a threshold on another."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rocfold.cascades.cut_family import CutCascadeFamily
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import TIE
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner, tune
from rocfold.learning.paying import with_price


@dataclass(frozen=True)
class CutCascadeLearner(Learner):
    """Finds the best such cascade of any two of the systems `names`, which have thresholds."""

    names: tuple[str, ...]

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        systems = [cast(ThresholdFamily, data.families[name]) for name in self.names]
        fit = with_price(tune(CutCascadeFamily(systems, goal), goal), data, goal)
        assert goal.prices is not None and fit.result.bound is not None and fit.price is not None
        # The search bounds the cost with any price that adds to it, but a value is the cost alone.
        added = fit.price if goal.prices.add_to_costs else 0.0
        bound = fit.result.bound - added
        linear = Objective(goal, data.events).linear
        assert linear is not None
        largest = float(np.abs(linear).max(axis=1) @ data.events.totals) + added
        if abs(fit.merit - bound) <= TIE * largest:
            # The search subtracts long sums, so even a cost of zero has their rounding error.
            bound = fit.merit
        return replace(fit, result=replace(fit.result, bound=bound))
