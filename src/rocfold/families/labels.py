"""Hard decisions: a family of one policy, which passes them on."""

from dataclasses import dataclass
from typing import Any, Self

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS, SCORE, Source, System
from rocfold.families.system import SystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.policies.base import SystemPolicy
from rocfold.search.results import Points, SearchResult
from rocfold.storage.json_fields import Fields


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

    @classmethod
    def _check(cls, events: Events, system: System) -> None:
        if system.source.form == SCORE:
            raise InputError(
                f"The labels family needs decisions spelled as the classes are, but "
                f"{system.source.name!r} holds other numbers. Leave `family=` on auto: a threshold "
                "or cut-points then read them."
            )
        super()._check(events, system)

    def _untuned(self) -> LabelsPolicy:
        return LabelsPolicy(self.decisions, self._source)

    def _size(self) -> int:
        return 1

    def _enumerate(self) -> Points[LabelsPolicy]:
        return Points(self._counts(self._untuned())[None], lambda _: self._untuned())

    def _search(self, objective: Objective) -> SearchResult[LabelsPolicy]:
        return self._enumerate().best(objective)

    def _minimise(
        self, losses: Losses, start: LabelsPolicy | None = None
    ) -> SearchResult[LabelsPolicy]:
        return SearchResult(self._untuned(), losses.total(self._values))

    def _climb(self, start: LabelsPolicy, outcomes: Outcomes, objective: Objective) -> LabelsPolicy:
        return start
