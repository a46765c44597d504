"""What every policy is: a deployable rule from scores to a decision."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from rocfold.core.arrays import Cells, Ints
from rocfold.core.labels import Label
from rocfold.core.systems import Source
from rocfold.inputs.lookup import load_columns, locate, refuse_missing
from rocfold.policies.sources import load_source, source_document
from rocfold.storage.json_fields import Fields

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Policy(ABC):
    """A rule that decides one of `decisions` for each event. `str(policy)` says it in words.

    `tuned_for` records the functional, costs and priors that it was chosen for, and the rates
    to expect.
    """

    decisions: tuple[Label, ...]
    tuned_for: dict[str, Any] | None = field(default=None, kw_only=True)

    def predict(self, scores: Any) -> Any:
        """The decision for one event, or an array of decisions for many.

        Frames and dicts are matched by name; a bare array follows the order of the labels.
        """
        codes, single = self._predict_codes(scores)
        if single:
            return self.decisions[int(codes[0])]
        one_type = len({type(decision) for decision in self.decisions}) == 1
        return np.array(self.decisions, dtype=None if one_type else object)[codes]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy as JSON, which `rf.load_policy` and `rocfold apply` read."""
        from rocfold.policy_files.files import save_policy

        save_policy(self, path)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the policy as a Python file whose `predict` needs only the standard library."""
        from rocfold.policy_files.export import export_policy

        export_policy(self, path)

    def to_dict(self) -> dict[str, Any]:
        """The policy file's content."""
        document = {"format": FORMAT, **self._document()}
        return document if self.tuned_for is None else document | {"tuned_for": self.tuned_for}

    @property
    @abstractmethod
    def kind(self) -> str: ...

    @abstractmethod
    def __str__(self) -> str: ...

    def __repr__(self) -> str:
        return f"<{self.kind} policy: {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and self._document() == other._document()

    def __hash__(self) -> int:
        return hash((self.kind, self.decisions))

    def _document(self) -> dict[str, Any]:
        return {"kind": self.kind, "decisions": list(self.decisions), **self._parameters()}

    @abstractmethod
    def _parameters(self) -> dict[str, Any]: ...

    @abstractmethod
    def _predict_codes(self, data: Any, lenient: bool = False) -> tuple[Ints, bool]:
        """Indices into `decisions` for a user's data, and whether it was one bare event.

        An event that lacks the scores for a decision is an error, or −1 if `lenient`.
        """

    @abstractmethod
    def _decide(self, values: Any) -> Ints:
        """Indices into `decisions` for values that are already checked."""

    @abstractmethod
    def _columns(self) -> list[str]:
        """Names by which the header of a file of new events can be recognised."""


@dataclass(frozen=True, eq=False, repr=False)
class SystemPolicy(Policy):
    """A policy that reads one system."""

    _source: Source
    _forms: ClassVar[tuple[str, ...]]

    @classmethod
    def _load(cls, fields: Fields) -> Self:
        source = load_source(fields.part("system"), cls._forms)
        return cls._from_fields(fields, fields.labels("decisions"), source)

    @classmethod
    @abstractmethod
    def _from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self: ...

    @abstractmethod
    def _decide(self, values: Cells) -> Ints: ...

    def _document(self) -> dict[str, Any]:
        return super()._document() | {"system": source_document(self._source)}

    def _predict_codes(self, data: Any, lenient: bool = False) -> tuple[Ints, bool]:
        located = locate(self._source, data)
        system = load_columns(self._source, located.columns)
        if not lenient:
            refuse_missing(
                system, located.columns, "The policy needs it: fill it in, or drop such rows."
            )
        return np.where(system.missing, -1, self._decide(system.values)), located.is_one_event

    def _says(self, code: int) -> str:
        """In words, the condition under which the policy gives this decision."""
        return f"{self._source.name} says {self.decisions[code]}"

    def _columns(self) -> list[str]:
        source = self._source
        prefixed = [f"{source.name}.{label}" for label in source.classes]
        return [*source.columns, source.name, *prefixed]


def show_number(value: float) -> str:
    """The shortest text that reads back as exactly this float."""
    return repr(float(value) + 0.0).removesuffix(".0")
