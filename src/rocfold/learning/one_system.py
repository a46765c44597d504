"""The learner that tunes one system alone."""

from dataclasses import dataclass

from rocfold.families.registry import FamilyType
from rocfold.fusion.table import TableFamily
from rocfold.goals.goal import Goal
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner, tune
from rocfold.search.event_family import AnyEventFamily


@dataclass(frozen=True)
class SystemLearner(Learner):
    """Tunes the system `name` in its own family, or in one of `family_type`."""

    name: str
    family_type: FamilyType = None

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        return tune(self.family_on(data), goal)

    def family_on(self, data: Dataset) -> AnyEventFamily:
        """Return the family that it searches."""
        alone = data.only(self.name)
        family = alone.families[self.name]
        if not alone.gives_decisions(self.name):
            # Labels of its own get their meaning from a table over them.
            return TableFamily(alone.ensemble, "table")
        if self.family_type is not None:
            return self.family_type(family.events, family.system)
        return family
