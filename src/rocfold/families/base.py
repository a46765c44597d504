"""What every family is, and the search that any of them can fall back on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.functionals.base import Functional
from rocfold.core.functionals.registry import as_functional
from rocfold.core.labels import Label
from rocfold.core.objective import PROOF, Losses, Objective, Outcomes, improves
from rocfold.core.systems import System
from rocfold.families.point import OperatingPoint
from rocfold.families.policy import Policy, SystemPolicy

Member = TypeVar("Member", bound=Policy)
SystemMember = TypeVar("SystemMember", bound=SystemPolicy)

_LINEARISATIONS = 6
_CLIMBS = 3


@dataclass(frozen=True)
class Found(Generic[Member]):
    """A search's policy, and a figure that no policy goes below, if one is known."""

    policy: Member
    bound: float | None = None


class Family(ABC, Generic[Member]):
    """All policies of one kind, judged on truthed events.

    A kind supplies `_minimise`, its search for the least sum of per-event losses, and `_climb`,
    its local steps for any other objective.
    """

    kind: str

    def __init__(self, events: Events) -> None:
        self._events = events

    @property
    def labels(self) -> tuple[Label, ...]:
        return self._events.axes.labels

    @property
    def decisions(self) -> tuple[Label, ...]:
        return self._events.axes.decisions

    def best(self, functional: Functional | str | None = None) -> OperatingPoint:
        """The best policy by a functional; by default, the one with the fewest errors."""
        objective = Objective(as_functional(functional), self._events)
        return self._point(self._search(objective), objective)._recorded(objective)

    def __repr__(self) -> str:
        return f"<{self.kind} family: {len(self._events):,} events, {len(self.labels)} classes>"

    @property
    @abstractmethod
    def _values(self) -> Any:
        """What this family's policies decide from."""

    @abstractmethod
    def _take(self, rows: Ints | Mask) -> Self:
        """The same family, on some of the events."""

    @abstractmethod
    def _minimise(self, losses: Losses, start: Member | None = None) -> Found[Member]:
        """The policy of least total loss. With a `start`, a quick step from it is enough."""

    @abstractmethod
    def _climb(self, start: Member, outcomes: Outcomes, objective: Objective) -> Member:
        """A policy at least as good as `start`."""

    def _untuned(self) -> Member | None:
        """The policy that someone would use without rocfold, if there is one."""
        return None

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes.direct(self._events)

    def _decide(self, policy: Member) -> Ints:
        return policy._decide(self._values)

    def _counts(self, policy: Member) -> Floats:
        return self._events.count(self._decide(policy))

    def _search(self, objective: Objective) -> Found[Member]:
        """The best policy, with a bound on the objective's merit."""
        if objective.linear is None:
            return Found(self._search_locally(objective))
        found = self._minimise(self._outcomes.losses(objective.linear))
        if found.bound is None:
            return found
        return Found(found.policy, found.bound + objective.unavoidable(objective.linear))

    def _search_locally(self, objective: Objective) -> Member:
        """Follow the objective's slope with the family's own search, then take exact steps."""
        starts = self._starts(objective)
        merits = {policy: objective.merit(self._counts(policy)) for policy in starts}
        latest = min(merits, key=merits.__getitem__)
        for _ in range(_LINEARISATIONS):
            slope = objective.slope(self._counts(latest))
            if slope is None:
                break
            latest = self._minimise(self._outcomes.losses(slope), latest).policy
            if latest in merits:
                break
            merits[latest] = objective.merit(self._counts(latest))
        ranked = sorted(merits, key=merits.__getitem__)
        best, least = ranked[0], merits[ranked[0]]
        for start in ranked[:_CLIMBS]:
            policy = self._climb(start, self._outcomes, objective)
            merit = objective.merit(self._counts(policy))
            if improves(merit, least):
                best, least = policy, merit
        return best

    def _starts(self, objective: Objective) -> list[Member]:
        untuned = self._untuned()
        tuned = [
            self._minimise(self._outcomes.losses(matrix), untuned).policy
            for matrix in objective.error_losses()
        ]
        return tuned if untuned is None else [untuned, *tuned]

    def _point(self, found: Found[Member], objective: Objective) -> OperatingPoint:
        """Every reported figure comes from applying the policy, never from the search's sums."""
        counts = self._counts(found.policy)
        value = float(objective.measure.values(counts))
        if np.isnan(value):
            raise InputError(
                f"{objective.measure.functional.name} is undefined for every policy tried in the "
                f"{self.kind} family. Choose another `functional=`, or check the events."
            )
        sign, bound = objective.measure.sign, found.bound
        optimal = bound is not None and reaches(sign * value, bound)
        if bound is not None:
            bound = value if optimal else sign * min(bound, sign * value)
        return OperatingPoint(
            value, optimal, bound, Confusion(counts, self._events.axes), found.policy
        )


def reaches(merit: float, bound: float) -> bool:
    return merit <= bound or merit - bound <= PROOF * abs(bound) + 1e-15


class SystemFamily(Family[SystemMember]):
    """A family of policies that read one system."""

    _policy_type: ClassVar[type[SystemPolicy]]

    def __init__(self, events: Events, system: System) -> None:
        super().__init__(events)
        self._system = system
        self._source = system.source

    @classmethod
    def _check(cls, events: Events, system: System) -> None:
        """Refuse a system that this kind cannot read."""
        if system.source.form not in cls._policy_type._forms:
            needs = " or ".join(_FORM_WORDS[form] for form in cls._policy_type._forms)
            raise InputError(
                f"The {cls.kind} family needs {needs}, but {system.source.name!r} has "
                f"{_FORM_WORDS[system.source.form]}. Choose another `family=`, or leave it on auto."
            )

    @property
    def _values(self) -> Any:
        return self._system.values

    def _take(self, rows: Ints | Mask) -> Self:
        return type(self)(self._events.take(rows), self._system.take(rows))


_FORM_WORDS = {"score": "one score", "class-scores": "a score per class", "labels": "hard labels"}
