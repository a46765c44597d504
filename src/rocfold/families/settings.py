"""A user's own family: decisions, a confusion or a function for each of finitely many settings."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS, Source, System
from rocfold.families.system import SystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import near_best
from rocfold.policies.base import SystemPolicy
from rocfold.search.family import Family
from rocfold.search.results import Points, SearchResult
from rocfold.storage.json_fields import Fields

Decide = Callable[[Any, Any], Any]


@dataclass(frozen=True, eq=False, repr=False)
class SettingPolicy(SystemPolicy):
    """One setting of a user's classifier.

    With the user's function it predicts from that function's input. Without it, as after loading
    from a file, it passes on the decisions made at its setting.
    """

    setting: Any
    _index: int = 0
    _function: Decide | None = field(default=None, compare=False)

    kind = "setting"
    _forms = (LABELS,)

    def __str__(self) -> str:
        return f"the setting {self.setting!r}"

    def _says(self, code: int) -> str:
        return f"{self._source.name} at {self.setting!r} says {self.decisions[code]}"

    def _decide(self, values: Ints) -> Ints:
        return values if values.ndim == 1 else values[:, self._index]

    def _predict_codes(self, data: Any, lenient: bool = False) -> tuple[Ints, bool]:
        if self._function is not None:
            if isinstance(data, Mapping) and self._source.name in data:
                data = data[self._source.name]
            data = self._function(data, self.setting)
        return super()._predict_codes(data, lenient)

    def _parameters(self) -> dict[str, Any]:
        return {"setting": _as_json(self.setting)}

    @classmethod
    def _from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        if source.classes != decisions or "setting" not in fields.document:
            raise fields.wrong("setting", "for a system that gives the policy's decisions")
        return cls(decisions, source, fields.document["setting"])


def _as_json(setting: Any) -> Any:
    """The setting as JSON holds it; what JSON cannot hold is recorded by its text."""

    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)

    try:
        return json.loads(json.dumps(setting, default=plain), parse_constant=str)
    except (TypeError, ValueError):
        return str(setting)


class SettingsFamily(SystemFamily[SettingPolicy]):
    """Exact over the settings, of which the first among equals wins.

    The system's values are decision codes, with a column per setting.
    """

    kind = "setting"
    _policy_type = SettingPolicy

    def __init__(
        self, events: Events, system: System, settings: list[Any], function: Decide | None = None
    ) -> None:
        super().__init__(events, system)
        self._settings, self._function = settings, function

    def _on(self, events: Events, system: System) -> Self:
        return type(self)(events, system, self._settings, self._function)

    def _at(self, index: int) -> SettingPolicy:
        setting = self._settings[index]
        source = replace(self._source, columns=(str(setting),))
        return SettingPolicy(self.decisions, source, setting, index, self._function)

    def _size(self) -> int:
        return len(self._settings)

    def _enumerate(self) -> Points[SettingPolicy]:
        return Points(np.array([self._events.count(said) for said in self._values.T]), self._at)

    def _search(self, objective: Objective) -> SearchResult[SettingPolicy]:
        return self._enumerate().best(objective)

    def _minimise(
        self, losses: Losses, start: SettingPolicy | None = None
    ) -> SearchResult[SettingPolicy]:
        totals = np.array([losses.total(said) for said in self._values.T])
        return SearchResult(self._at(int(near_best(totals)[0])), float(totals.min()))

    def _climb(
        self, start: SettingPolicy, outcomes: Outcomes, objective: Objective
    ) -> SettingPolicy:
        counts = [outcomes.counts(said, objective.axes.shape) for said in self._values.T]
        return Points(np.array(counts), self._at).best(objective).policy


class ConfusionsFamily(Family[SettingPolicy]):
    """Settings known only by their confusions. One event per class stands in for its weight."""

    kind = "setting"

    def __init__(self, events: Events, counts: Floats, settings: list[Any], source: Source) -> None:
        super().__init__(events)
        self._all_counts, self._settings, self._source = counts, settings, source

    def _at(self, index: int) -> SettingPolicy:
        source = replace(self._source, columns=(str(self._settings[index]),))
        return SettingPolicy(self.decisions, source, self._settings[index], index)

    def _counts(self, policy: SettingPolicy) -> Floats:
        return np.asarray(self._all_counts[policy._index])

    def _size(self) -> int:
        return len(self._settings)

    def _enumerate(self) -> Points[SettingPolicy]:
        return Points(self._all_counts, self._at)

    def _search(self, objective: Objective) -> SearchResult[SettingPolicy]:
        return self._enumerate().best(objective)

    def _minimise(
        self, losses: Losses, start: SettingPolicy | None = None
    ) -> SearchResult[SettingPolicy]:
        rates = self._all_counts / self._all_counts.sum(axis=2, keepdims=True)
        totals = np.einsum("ktd,td->k", rates, losses.table * losses.weights[:, None])
        return SearchResult(self._at(int(near_best(totals)[0])), float(totals.min()))

    @property
    def _values(self) -> NoReturn:
        raise InputError("A family of confusions has no events. Build it from decisions instead.")

    def _take(self, rows: Ints | Mask) -> Self:
        return self._values

    def _climb(
        self, start: SettingPolicy, outcomes: Outcomes, objective: Objective
    ) -> SettingPolicy:
        return self._search(objective).policy
