"""Hard decisions: a family of one policy, which passes them on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS, SCORE, Source, System
from rocfold.families.system import SystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.policies import standalone
from rocfold.policies.system import SystemPolicy
from rocfold.search.results import Points, SearchResult
from rocfold.storage.json_fields import Document, Fields


@dataclass(frozen=True, eq=False, repr=False)
class LabelsPolicy(SystemPolicy):
    """An event gets the label that the system gives it."""

    kind = "labels"
    forms = (LABELS,)
    standalone_decide = standalone.decide_labels

    def __str__(self) -> str:
        return f"the label that {self.source.name} gives"

    def decide_from(self, values: Ints) -> Ints:
        return values

    def parameters(self) -> Document:
        return {}

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        if source.classes != decisions:
            raise fields.wrong("decisions", "the system's classes")
        return cls(decisions, source)


class LabelsFamily(SystemFamily[LabelsPolicy]):
    """The one policy that passes on a system's labels. Every search returns it."""

    kind = "labels"
    policy_type = LabelsPolicy
    is_fixed = True

    @classmethod
    def check(cls, events: Events, system: System) -> None:
        # This comes before the general check, because it gives better advice.
        if system.source.form == SCORE:
            raise InputError(
                f"The labels family needs decisions spelled as the classes are, but "
                f"{system.source.name!r} holds other numbers. Leave `family=` on auto: a threshold "
                "or cut-points then read them."
            )
        super().check(events, system)

    def untuned(self) -> LabelsPolicy:
        return LabelsPolicy(self.decisions, self.source)

    def random_policy(self, near: LabelsPolicy | None, rng: np.random.Generator) -> LabelsPolicy:
        return self.untuned()

    def size(self) -> int:
        return 1

    def enumerate(self) -> Points[LabelsPolicy]:
        return self.applied([self.untuned()])

    def search(self, objective: Objective) -> SearchResult[LabelsPolicy]:
        return self.enumerate().best(objective)

    def minimise(
        self, losses: Losses, start: LabelsPolicy | None = None
    ) -> SearchResult[LabelsPolicy]:
        return SearchResult(self.untuned(), losses.total(self.outputs))

    def climb(self, start: LabelsPolicy, outcomes: Outcomes, objective: Objective) -> LabelsPolicy:
        return start
