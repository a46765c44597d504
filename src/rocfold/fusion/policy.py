"""A fused policy: each system's own policy, and a rule over the labels that they give."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label
from rocfold.fusion.evidence import Evidence
from rocfold.inputs.lookup import row_as_dict
from rocfold.inputs.tables import as_table
from rocfold.policies.base import Policy, SystemPolicy
from rocfold.storage.json_fields import Fields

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


def each_label(parts: Parts, then: str) -> str:
    """The wording of a rule that is too long for one line."""
    lines = [f"  {part._source.name}: {part}".replace("\n", "\n  ") for part in parts]
    return "\n".join(["each system gives a label:", *lines, f"then {then}"])


@dataclass(frozen=True, eq=False)
class Fallback:
    """What decides when a system's score is missing.

    One system that is left alone uses its own best policy, if it has one in `alone`. Otherwise the
    labels that remain are weighed as evidence; with none, that gives the best constant decision.
    """

    evidence: Evidence
    alone: tuple[SystemPolicy | None, ...]


@dataclass(frozen=True, eq=False, repr=False)
class FusedPolicy(Policy):
    """Predicts from a dict of scores by system name, or from a frame with all their columns.

    A score that is None or NaN is missing, and the policy then falls back on the other systems.
    """

    _parts: Parts
    _rule: Rule
    _fallback: Fallback | None = None

    kind = "fusion"

    @property
    def rule(self) -> str:
        return self._rule.name

    @property
    def systems(self) -> dict[str, Policy]:
        """The policy that turns each system's scores into the label that the rule reads."""
        return {part._source.name: part for part in self._parts}

    @property
    def when_missing(self) -> str:
        """In words, what it decides when a system's score is missing."""
        if self._fallback is None:
            return "A missing score is an error."
        nothing = self.decisions[
            self._fallback.evidence.decide(np.full((1, len(self._parts)), -1))[0]
        ]
        alone = [own for own in self._fallback.alone if own is not None]
        if len(self._parts) == len(alone) == 2 and all(own.kind == "threshold" for own in alone):
            lines = ["If a score is missing, the other system decides."]
            lines += [f"With only {own._source.name}: {own}." for own in alone]
        else:
            lines = ["If scores are missing, the other systems' labels are weighed as evidence."]
            lines += ["A system that is left alone uses its own best policy."] * bool(alone)
        return " ".join([*lines, f"With no score at all: {nothing}."])

    def __str__(self) -> str:
        return self._rule.describe(self._parts, self.decisions)

    def _parameters(self) -> dict[str, Any]:
        rule, fallback = self._rule, self._fallback
        own = {"kind": rule.kind, "name": rule.name, **rule.parameters(self._parts, self.decisions)}
        document = {"systems": [part._document() for part in self._parts], "rule": own}
        if fallback is None:
            return document
        alone = [None if part is None else part._document() for part in fallback.alone]
        return document | {"missing": {"evidence": fallback.evidence.to_dict(), "alone": alone}}

    def _said(self, values: Mapping[str, Any]) -> Ints:
        return labels_given(self._parts, values)

    def _decide(self, values: Mapping[str, Any]) -> Ints:
        return self._rule.apply(self._said(values))

    def _predict_codes(self, data: Any, lenient: bool = False) -> tuple[Ints, bool]:
        data = row_as_dict(data)
        if as_table(data, "scores") is None:
            if len(self._parts) > 1:
                raise InputError(
                    "A fused policy predicts from a dict or a frame that has the systems "
                    f"{listing(self.systems)}; got {type(data).__name__}."
                )
            data = {self._parts[0]._source.name: data}
        # A rule that reads no system still needs one, to count the events.
        used = self._rule.uses(len(self._parts)) or [0]
        said, single = self._read(data, used, lenient)
        gaps = (said[:, list(used)] < 0).any(axis=1)
        decided = np.where(gaps, -1, self._rule.apply(np.maximum(said, 0)))
        if self._fallback is not None and gaps.any():
            said, single = self._read(data, range(len(self._parts)), lenient)
            # If the rule's own systems gave nothing at all, only the others tell how many events.
            gaps, decided = (np.resize(own, len(said)) for own in (gaps, decided))
            decided[gaps] = self._fallback.evidence.decide(said[gaps])
            lonely = gaps & ((said >= 0).sum(axis=1) == 1)
            for own, alone in zip(said.T, self._fallback.alone):
                if alone is not None and (rows := lonely & (own >= 0)).any():
                    decided[rows] = alone._predict_codes(data, True)[0][rows]
        return decided, single

    def _read(self, data: Any, used: Sequence[int], lenient: bool) -> tuple[Ints, bool]:
        lenient = lenient or self._fallback is not None
        answers = [self._parts[index]._predict_codes(data, lenient) for index in used]
        # One bare missing value stands for a system that gave nothing at all.
        lengths = [len(codes) for codes, single in answers if not single or codes[0] >= 0] or [1]
        if len(set(lengths)) > 1:
            raise InputError(f"The systems have different numbers of events: {listing(lengths)}.")
        said = np.full((lengths[0], len(self._parts)), -1, dtype=np.int64)
        for index, (codes, _) in zip(used, answers):
            said[:, index] = codes
        return said, all(single for _, single in answers)

    def _gaps(self, data: Any) -> int:
        """How many events lack a score that the rule reads."""
        used = list(self._rule.uses(len(self._parts)) or [0])
        return int((self._read(data, used, True)[0][:, used] < 0).any(axis=1).sum())

    def _columns(self) -> list[str]:
        return [name for part in self._parts for name in part._columns()]


def labels_given(parts: Parts, values: Mapping[str, Any]) -> Ints:
    said = np.empty((len(values[parts[0]._source.name]), len(parts)), dtype=np.int64, order="F")
    for index, part in enumerate(parts):
        said[:, index] = part._decide(values[part._source.name])
    return said
