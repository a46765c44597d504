"""A user's own family: decisions, a confusion or a function for each of finitely many settings."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS, Source, System
from rocfold.families.system import SystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import near_best
from rocfold.policies import standalone
from rocfold.policies.base import Predictions, Publish
from rocfold.policies.system import SystemPolicy
from rocfold.search.family import BareFamily
from rocfold.search.results import Points, SearchResult
from rocfold.storage.json_fields import Document, Fields

# A user's function, which takes data of any kind and a setting, and returns the decisions.
Decide = Callable[[Any, Any], Any]


@dataclass(frozen=True, eq=False, repr=False)
class SettingPolicy(SystemPolicy):
    """One setting of a user's classifier.

    With the user's function it predicts from that function's input. Without it, as after loading
    from a file, it passes on the decisions made at its setting. `index` is the setting's place
    in its family.
    """

    setting: object
    index: int = 0
    _function: Decide | None = field(default=None, compare=False)

    kind = "setting"
    forms = (LABELS,)
    standalone_decide = standalone.decide_setting

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"setting": self.setting}

    def __str__(self) -> str:
        return f"the setting {self.setting!r}"

    def condition(self, code: int) -> str:
        return f"{self.source.name} at {self.setting!r} says {self.decisions[code]}"

    def decide_from(self, values: Ints) -> Ints:
        # New events come with one column of decisions, and the family's with one for each setting.
        return values if values.ndim == 1 else values[:, self.index]

    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        if self._function is not None:
            if isinstance(data, Mapping) and self.source.name in data:
                data = data[self.source.name]
            data = self._function(data, self.setting)
        return super().predict_codes(data, lenient)

    def parameters(self) -> Document:
        return {"setting": _as_json(self.setting)}

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        if source.classes != decisions or "setting" not in fields.document:
            raise fields.wrong("setting", "for a system that gives the policy's decisions")
        return cls(decisions, source, fields.document["setting"])


def _as_json(setting: object) -> object:
    """Return the setting as JSON holds it. What JSON cannot hold is recorded by its text."""
    try:
        # `parse_constant` turns NaN and the infinities, which strict JSON lacks, into text.
        return json.loads(json.dumps(setting, default=_as_plain_value), parse_constant=str)
    except (TypeError, ValueError):
        return str(setting)


def _as_plain_value(value: object) -> object:
    """Return a NumPy value as Python's own numbers and lists, and anything else as text."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


class SettingsFamily(SystemFamily[SettingPolicy]):
    """A user's settings, each with its decision for every event.

    The system's values are decision codes, with a column per setting. Every search tries them all,
    and so is exact. Among equally good settings the first wins.
    """

    kind = "setting"
    policy_type = SettingPolicy
    minimises_exactly = True
    is_listed = True

    def __init__(
        self,
        events: Events,
        system: System,
        settings: Sequence[object],
        function: Decide | None = None,
    ) -> None:
        super().__init__(events, system)
        self._settings = settings
        self._function = function

    def on(self, events: Events, system: System) -> Self:
        return type(self)(events, system, self._settings, self._function)

    def _policy_at(self, index: int) -> SettingPolicy:
        setting = self._settings[index]
        source = replace(self.source, columns=(str(setting),))
        return SettingPolicy(
            self.decisions, source, setting=setting, index=index, _function=self._function
        )

    def size(self) -> int:
        return len(self._settings)

    def enumerate(self) -> Points[SettingPolicy]:
        counts = [self.events.count(decided) for decided in self.outputs.T]
        return Points(np.array(counts), self._policy_at)

    def search(self, objective: Objective) -> SearchResult[SettingPolicy]:
        return self.enumerate().best(objective)

    def minimise(
        self, losses: Losses, start: SettingPolicy | None = None
    ) -> SearchResult[SettingPolicy]:
        totals = np.array([losses.total(decided) for decided in self.outputs.T])
        return SearchResult(self._policy_at(int(near_best(totals)[0])), float(totals.min()))

    def climb(
        self, start: SettingPolicy, outcomes: Outcomes, objective: Objective
    ) -> SettingPolicy:
        counts = [outcomes.counts(decided, objective.axes.shape) for decided in self.outputs.T]
        return Points(np.array(counts), self._policy_at).best(objective).policy


class ConfusionsFamily(BareFamily[SettingPolicy]):
    """A user's settings, known only by their confusions.

    `counts` has a confusion for each setting. In `events`, one event for each class stands in for
    all of that class, and carries its weight.
    """

    kind = "setting"
    is_listed = True

    def __init__(
        self, events: Events, counts: Floats, settings: Sequence[object], source: Source
    ) -> None:
        super().__init__(events)
        self._confusions = counts
        self._settings = settings
        self._source = source

    def _policy_at(self, index: int) -> SettingPolicy:
        setting = self._settings[index]
        source = replace(self._source, columns=(str(setting),))
        return SettingPolicy(self.decisions, source, setting=setting, index=index)

    def counts(self, policy: SettingPolicy) -> Floats:
        return np.asarray(self._confusions[policy.index])

    def size(self) -> int:
        return len(self._settings)

    def enumerate(self) -> Points[SettingPolicy]:
        return Points(self._confusions, self._policy_at)

    def search(self, objective: Objective) -> SearchResult[SettingPolicy]:
        return self.enumerate().best(objective)

    def minimise(
        self, losses: Losses, start: SettingPolicy | None = None
    ) -> SearchResult[SettingPolicy]:
        rates = self._confusions / self._confusions.sum(axis=2, keepdims=True)
        # With one event for each class, the weighted table is the loss per unit of each rate.
        totals = np.einsum("ktd,td->k", rates, losses.table * losses.weights[:, None])
        return SearchResult(self._policy_at(int(near_best(totals)[0])), float(totals.min()))

    def climb(
        self, start: SettingPolicy, outcomes: Outcomes, objective: Objective
    ) -> SettingPolicy:
        return self.search(objective).policy
