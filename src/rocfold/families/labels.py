"""Hard decisions: a family of one policy, which passes them on."""

from dataclasses import dataclass
from typing import Any, Self

from rocfold.core.arrays import Ints
from rocfold.core.document import Fields
from rocfold.core.labels import Label
from rocfold.core.objective import Losses, Objective, Outcomes
from rocfold.core.systems import LABELS, Source
from rocfold.families.base import Found, SystemFamily
from rocfold.families.policy import SystemPolicy


@dataclass(frozen=True, eq=False, repr=False)
class LabelsPolicy(SystemPolicy):
    kind = "labels"
    _forms = (LABELS,)

    def __str__(self) -> str:
        return f"the label that {self._source.name} gives"

    def _decide(self, values: Ints) -> Ints:
        return values

    def _parameters(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        if source.classes != decisions:
            raise fields.wrong("decisions", "the system's classes")
        return cls(decisions, source)


class LabelsFamily(SystemFamily[LabelsPolicy]):
    kind = "labels"
    _policy_type = LabelsPolicy

    def _untuned(self) -> LabelsPolicy:
        return LabelsPolicy(self.decisions, self._source)

    def _search(self, objective: Objective) -> Found[LabelsPolicy]:
        return Found(self._untuned(), objective.merit(self._counts(self._untuned())))

    def _minimise(self, losses: Losses, start: LabelsPolicy | None = None) -> Found[LabelsPolicy]:
        return Found(self._untuned(), losses.total(self._values))

    def _climb(self, start: LabelsPolicy, outcomes: Outcomes, objective: Objective) -> LabelsPolicy:
        return start
