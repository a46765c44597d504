"""Families of policies that read one system."""

from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from rocfold.core.arrays import Cells, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, System
from rocfold.ordering.lines import Line
from rocfold.policies.base import Values
from rocfold.policies.system import SystemPolicy
from rocfold.search.event_family import EventFamily

SystemMember = TypeVar("SystemMember", bound=SystemPolicy)

_FORM_WORDS = {SCORE: "one score", CLASS_SCORES: "a score per class", LABELS: "hard labels"}


class SystemFamily(EventFamily[SystemMember]):
    """A family of policies that read one system. This is what `family=` chooses among.

    A kind supplies `kind`, `policy_type`, `minimise` and `climb`, and is listed in
    `families.registry.FAMILIES`. Its policies' `kind` is the same as its own.
    """

    policy_type: ClassVar[type[SystemPolicy]]
    # Whether `minimise` always finds the least loss, with or without a start.
    minimises_exactly: ClassVar[bool] = False
    # Whether `prove` spends `effort=`.
    takes_effort: ClassVar[bool] = False
    # Whether it has one policy, which passes on the system's labels, and so nothing to tune.
    is_fixed: ClassVar[bool] = False
    # Whether it cuts one score. A column of numbers is then a score even if they spell classes,
    # and the family holds on to the positive class or the order that it was built with.
    cuts_one_score: ClassVar[bool] = False
    # Whether asking for it says that the classes are ordered, by default as they are listed.
    implies_order: ClassVar[bool] = False
    # A sentence for the summary of any result that uses it.
    note: ClassVar[str | None] = None

    def __init__(self, events: Events, system: System) -> None:
        super().__init__(events)
        self.system = system
        self.source = system.source

    @classmethod
    def build(cls, events: Events, system: System) -> Self:
        """Return the family on a user's system, if it can read it."""
        cls.check(events, system)
        return cls(events, system)

    @classmethod
    def check(cls, events: Events, system: System) -> None:
        """Raise an `InputError` if this kind cannot read the system, or make these decisions."""
        if system.source.form not in cls.policy_type.forms:
            needs = " or ".join(_FORM_WORDS[form] for form in cls.policy_type.forms)
            raise InputError(
                f"The {cls.kind} family needs {needs}, but {system.source.name!r} has "
                f"{_FORM_WORDS[system.source.form]}. Choose another `family=`, or leave it on auto."
            )

    @property
    def outputs(self) -> Cells:
        """The system's scores or label codes."""
        return self.system.values

    @property
    def values(self) -> Values:
        return {self.source.name: self.outputs}

    def on(self, events: Events, system: System) -> Self:
        """Return the same kind of family on other events, with the same decisions."""
        return type(self)(events, system)

    def adapted_to(self, events: Events, system: System) -> "AnySystemFamily":
        """Return the nearest kind of family on events that may allow further decisions."""
        return self.on(events, system)

    def take(self, rows: Ints | Mask) -> Self:
        return self.on(self.events.take(rows), self.system.take(rows))

    def with_extra_decisions(self, extra: tuple[Label, ...]) -> "AnySystemFamily":
        axes = self.events.axes.with_extra(extra)
        system = self.system
        if self.source.form == LABELS:
            system = replace(system, source=replace(self.source, classes=axes.decisions))
        return self.adapted_to(replace(self.events, axes=axes), system)

    def sorted_line(self) -> Line | None:
        """Return the line of scores that it sorts, if it has one, so that none is sorted twice."""
        return None

    def random_policy(self, near: SystemMember | None, rng: np.random.Generator) -> SystemMember:
        """Return any policy, for a fusion to start from where the system's labels have no costs."""
        start = near or self.untuned()
        if start is None:
            start = self.minimise(self.outcomes.losses(self.events.axes.zero_one)).policy
        return self.sample([start], 1, rng).policy_at(0)


AnySystemFamily = SystemFamily[Any]
