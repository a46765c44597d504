"""What every rule is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.policies.system import SystemPolicy
from rocfold.storage.json_fields import Fields

Parts = tuple[SystemPolicy, ...]


class Rule(ABC):
    """A map from the systems' labels to one decision. Both are held as codes."""

    kind: ClassVar[str]
    # Given the saved fusion and one event's labels, this returns the decision in an export.
    standalone_apply: ClassVar[Callable[..., object]]
    name: str

    @abstractmethod
    def apply(self, said: Ints) -> Ints:
        """The decision for each row of labels, which has one column per system."""

    def uses(self, systems: int) -> Sequence[int]:
        """The systems whose labels can change the decision."""
        return range(systems)

    @abstractmethod
    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str: ...

    @abstractmethod
    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self: ...


def each_label(parts: Parts, then: str) -> str:
    """The wording of a rule that is too long for one line."""
    lines = [f"  {part.source.name}: {part}".replace("\n", "\n  ") for part in parts]
    return "\n".join(["each system gives a label:", *lines, f"then {then}"])
