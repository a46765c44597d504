"""A family of policies that read one system."""

from typing import Any, ClassVar, Self, TypeVar, cast

from rocfold.core.arrays import Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import System
from rocfold.policies.base import SystemPolicy
from rocfold.search.family import Family

SystemMember = TypeVar("SystemMember", bound=SystemPolicy)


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
        return self._on(self._events.take(rows), self._system.take(rows))

    def _with_extra(self, extra: tuple[Label, ...]) -> Self:
        from rocfold.families.registry import with_extra

        return cast(Self, with_extra(self, extra))

    def _on(self, events: Events, system: System) -> Self:
        """The same kind of family, on other events."""
        return type(self)(events, system)


_FORM_WORDS = {"score": "one score", "class-scores": "a score per class", "labels": "hard labels"}
