"""The learners that fit a table over the systems' labels for new events."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rocfold.core.arrays import Mask
from rocfold.families.registry import FamilyType
from rocfold.families.system import AnySystemFamily
from rocfold.fusion.chosen_table import DEFAULT_TABLE
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.smooth.pursuit import smooth_fusion
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.guarantee import guaranteed_search
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner, judged, tune
from rocfold.search.in_each import search_in_each
from rocfold.search.results import SearchResult


@dataclass(frozen=True)
class SmoothFusionLearner(Learner):
    """Fits a table over the systems, and their own policies, to do well on new events.

    It tunes no system alone and seeks no proof, so it is quick. Where `smooth_fusion` does not
    serve, it searches the default table on these events instead.

    `family_types` has, by system, any type of family to use in place of the dataset's.
    """

    family_types: Mapping[str, FamilyType]

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        family = DEFAULT_TABLE.build(data.ensemble)
        objective = Objective(goal, data.events)
        ensemble = Ensemble(data.events, [self._family_for(name, data) for name in data.families])
        if goal.risk is not None:
            propose = functools.partial(_smooth_fusion_on, ensemble)
            return judged(family, guaranteed_search(family, goal, propose=propose), goal)
        policy = smooth_fusion(ensemble, objective)
        if policy is None:
            return tune(family, goal)

        def search(aim: Objective) -> SearchResult[FusedPolicy]:
            if aim.goal is goal:
                return SearchResult(policy)
            return SearchResult(smooth_fusion(ensemble, aim) or policy)

        return replace(judged(family, search_in_each(family, goal, search), goal), is_smooth=True)

    def _family_for(self, name: str, data: Dataset) -> AnySystemFamily:
        family = data.families[name]
        if not data.gives_decisions(name):
            return family
        family_type = self.family_types.get(name)
        return family if family_type is None else family_type(family.events, family.system)


def _smooth_fusion_on(ensemble: Ensemble, rows: Mask, goal: Goal) -> FusedPolicy | None:
    tuning = ensemble.take(rows)
    return smooth_fusion(tuning, Objective(goal, tuning.events))


@dataclass(frozen=True)
class SmoothAloneLearner(Learner):
    """Fits one system as a smooth fusion would, with no other system to learn from."""

    name: str
    family_type: FamilyType

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        return SmoothFusionLearner({self.name: self.family_type}).fit(data.only(self.name), goal)
