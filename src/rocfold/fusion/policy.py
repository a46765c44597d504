"""A fused policy: each system's own policy, and a rule over the labels that they give."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.document import Fields
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label
from rocfold.core.systems import row_as_dict
from rocfold.core.table import as_table
from rocfold.families.policy import Policy, SystemPolicy

Parts = tuple[SystemPolicy, ...]


class Rule(ABC):
    """A map from the systems' labels to one decision. Both are held as codes."""

    kind: ClassVar[str]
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


@dataclass(frozen=True, eq=False, repr=False)
class FusedPolicy(Policy):
    """Predicts from a dict of scores by system name, or from a frame with all their columns."""

    _parts: Parts
    _rule: Rule

    kind = "fusion"

    @property
    def rule(self) -> str:
        return self._rule.name

    @property
    def systems(self) -> dict[str, Policy]:
        """The policy that turns each system's scores into the label that the rule reads."""
        return {part._source.name: part for part in self._parts}

    def __str__(self) -> str:
        return self._rule.describe(self._parts, self.decisions)

    def _parameters(self) -> dict[str, Any]:
        rule = self._rule
        return {
            "systems": [part._document() for part in self._parts],
            "rule": {
                "kind": rule.kind,
                "name": rule.name,
                **rule.parameters(self._parts, self.decisions),
            },
        }

    def _said(self, values: Sequence[Any]) -> Ints:
        said = np.empty((len(values[0]), len(values)), dtype=np.int64, order="F")
        for index, (part, own) in enumerate(zip(self._parts, values)):
            said[:, index] = part._decide(own)
        return said

    def _decide(self, values: Sequence[Any]) -> Ints:
        return self._rule.apply(self._said(values))

    def _predict_codes(self, data: Any, lenient: bool = False) -> tuple[Ints, bool]:
        data = row_as_dict(data)
        if as_table(data, "scores") is None:
            raise InputError(
                "A fused policy predicts from a dict or a frame that has the systems "
                f"{listing(self.systems)}; got {type(data).__name__}."
            )
        # A rule that reads no system still needs one, to count the events.
        used = self._rule.uses(len(self._parts)) or [0]
        answers = [self._parts[index]._predict_codes(data, lenient) for index in used]
        lengths = [len(codes) for codes, _ in answers]
        if len(set(lengths)) > 1:
            raise InputError(f"The systems have different numbers of events: {listing(lengths)}.")
        said = np.zeros((lengths[0], len(self._parts)), dtype=np.int64)
        said[:, list(used)] = np.column_stack([codes for codes, _ in answers])
        decided = np.where((said < 0).any(axis=1), -1, self._rule.apply(np.maximum(said, 0)))
        return decided, all(single for _, single in answers)

    def _columns(self) -> list[str]:
        return [name for part in self._parts for name in part._columns()]
