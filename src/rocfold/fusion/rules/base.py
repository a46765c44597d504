"""What every rule is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, Self

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.core.outline import Outline
from rocfold.policies.system import SystemPolicy
from rocfold.storage.json_fields import Document, Fields

# For each system of a fusion, the policy that turns its outputs into a label.
Parts = tuple[SystemPolicy, ...]


class Rule(ABC):
    """A map from the systems' labels to one decision.

    Both are held as codes: a label is an index into the `decisions` of its system's part, and a
    decision is an index into those of the fused policy. A kind is listed in `kinds.RULE_KINDS`.
    """

    # The name of its kind in a saved file.
    kind: ClassVar[str]
    # Given the saved fusion and one event's labels, this returns the decision in an export.
    standalone_apply: ClassVar[Callable[..., object]]
    # What results call it.
    name: str

    @abstractmethod
    def apply(self, labels: Ints) -> Ints:
        """Return the decision for each row of labels, which has one column per system."""

    def uses(self, systems: int) -> Sequence[int]:
        """Return the indices of those of this many systems whose labels can change the decision."""
        return range(systems)

    @property
    def default_system(self) -> int | None:
        """The index of the system that it follows where it lists no decision, if there is one."""
        return None

    @abstractmethod
    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        """Return the whole fused policy in words."""

    def outline(self, parts: Parts, decisions: tuple[Label, ...]) -> Outline:
        """Return the same for a page, on which a rule of many cells is a table."""
        return [self.describe(parts, decisions)]

    @abstractmethod
    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> Document:
        """Return the fields of its saved form, besides its kind and name."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        """Return the rule whose `parameters` are in `fields`, or raise an `InputError`."""

    @classmethod
    def expect(cls, rule: "Rule") -> Self:
        """Return the rule with its exact type, for a family that makes only this kind."""
        assert isinstance(rule, cls)
        return rule


def describe_in_steps(parts: Parts, then: str) -> str:
    """Return the words for a rule that is too long for one line: each part, and then the rule."""
    lines = [f"  {part.source.name}: {part}".replace("\n", "\n  ") for part in parts]
    return "\n".join(["each system gives a label:", *lines, f"then {then}"])
