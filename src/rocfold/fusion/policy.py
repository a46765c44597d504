"""A fused policy: each system's own policy, and a rule over the labels that they give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label
from rocfold.fusion.rules.base import Parts, Rule
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.rules.kinds import RULE_KINDS
from rocfold.inputs.lookup import row_as_dict
from rocfold.inputs.tables import as_table
from rocfold.policies import standalone
from rocfold.policies.base import BarePolicy, Exported, LoadPolicy, Predictions, Publish
from rocfold.policies.system import SystemPolicy
from rocfold.storage.json_fields import Fields


@dataclass(frozen=True, eq=False)
class Fallback:
    """What decides when a system's score is missing.

    One system that is left alone uses its own best policy, if it has one in `alone`. Otherwise the
    labels that remain are weighed as evidence; with none, that gives the best constant decision.
    """

    evidence: Evidence
    alone: tuple[SystemPolicy | None, ...]


@dataclass(frozen=True, eq=False, repr=False)
class FusedPolicy(BarePolicy):
    """Predicts from a dict of scores by system name, or from a frame with all their columns.

    A score that is None or NaN is missing, and the policy then falls back on the other systems.
    """

    parts: Parts
    rule: Rule
    fallback: Fallback | None = None

    kind = "fusion"

    @property
    def system_names(self) -> list[str]:
        """The names of the systems whose labels the rule is given."""
        return [part.source.name for part in self.parts]

    @property
    def children(self) -> tuple[BarePolicy, ...]:
        alone = () if self.fallback is None else self.fallback.alone
        return (*self.parts, *(policy for policy in alone if policy is not None))

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {
            "rule": self.rule.name,
            # The policy that turns each system's scores into the label that the rule reads.
            "systems": {part.source.name: publish(part) for part in self.parts},
            "when_missing": self.when_missing,
        }

    def exported(self) -> list[Exported]:
        return [
            Exported("DECIDERS", self.kind, standalone.decide_fusion),
            Exported("RULES", self.rule.kind, type(self.rule).standalone_apply),
        ]

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        parts = tuple(_load_part(entry, load_child) for entry in fields.get("systems", list))
        if not parts or len({part.source.name for part in parts}) < len(parts):
            raise fields.wrong("systems", "policies for systems of different names")
        decisions = fields.labels("decisions")
        saved_rule = fields.part("rule")
        rule_type = list(RULE_KINDS.values())[saved_rule.code("kind", tuple(RULE_KINDS))]
        fallback = None
        if fields.optional("missing", dict) is not None:
            fallback = _load_fallback(fields.part("missing"), parts, decisions, load_child)
        return cls(decisions, parts, rule_type.from_fields(saved_rule, parts, decisions), fallback)

    @property
    def when_missing(self) -> str:
        """In words, what it decides when a system's score is missing."""
        if self.fallback is None:
            return "A missing score is an error."
        nothing = self.decisions[
            self.fallback.evidence.decide(np.full((1, len(self.parts)), -1))[0]
        ]
        alone = [own for own in self.fallback.alone if own is not None]
        if len(self.parts) == len(alone) == 2 and all(own.is_brief for own in alone):
            lines = ["If a score is missing, the other system decides."]
            lines += [f"With only {own.source.name}: {own}." for own in alone]
        else:
            lines = ["If scores are missing, the other systems' labels are weighed as evidence."]
            lines += ["A system that is left alone uses its own best policy."] * bool(alone)
        return " ".join([*lines, f"With no score at all: {nothing}."])

    def __str__(self) -> str:
        return self.rule.describe(self.parts, self.decisions)

    def parameters(self) -> dict[str, Any]:
        rule, fallback = self.rule, self.fallback
        own = {"kind": rule.kind, "name": rule.name, **rule.parameters(self.parts, self.decisions)}
        document = {"systems": [part.document() for part in self.parts], "rule": own}
        if fallback is None:
            return document
        alone = [None if part is None else part.document() for part in fallback.alone]
        return document | {"missing": {"evidence": fallback.evidence.to_dict(), "alone": alone}}

    def labels_given(self, values: Mapping[str, Any]) -> Ints:
        return labels_given(self.parts, values)

    def decide(self, values: Mapping[str, Any]) -> Ints:
        return self.rule.apply(self.labels_given(values))

    def predict_codes(self, data: Any, lenient: bool = False) -> Predictions:
        data = row_as_dict(data)
        if as_table(data, "scores") is None:
            if len(self.parts) > 1:
                raise InputError(
                    "A fused policy predicts from a dict or a frame that has the systems "
                    f"{listing(self.system_names)}; got {type(data).__name__}."
                )
            data = {self.parts[0].source.name: data}
        # A rule that reads no system still needs one, to count the events.
        used = self.rule.uses(len(self.parts)) or [0]
        said, single = self._read(data, used, lenient)
        gaps = (said[:, list(used)] < 0).any(axis=1)
        decided = np.where(gaps, -1, self.rule.apply(np.maximum(said, 0)))
        if self.fallback is not None and gaps.any():
            said, single = self._read(data, range(len(self.parts)), lenient)
            # If the rule's own systems gave nothing at all, only the others tell how many events.
            gaps, decided = (np.resize(own, len(said)) for own in (gaps, decided))
            decided[gaps] = self.fallback.evidence.decide(said[gaps])
            lonely = gaps & ((said >= 0).sum(axis=1) == 1)
            for own, alone in zip(said.T, self.fallback.alone):
                if alone is not None and (rows := lonely & (own >= 0)).any():
                    decided[rows] = alone.predict_codes(data, True).codes[rows]
        return Predictions(decided, single)

    def _read(self, data: Any, used: Sequence[int], lenient: bool) -> tuple[Ints, bool]:
        lenient = lenient or self.fallback is not None
        predictions = [self.parts[index].predict_codes(data, lenient) for index in used]
        answers = [(answer.codes, answer.is_one_event) for answer in predictions]
        # One bare missing value stands for a system that gave nothing at all.
        lengths = [len(codes) for codes, single in answers if not single or codes[0] >= 0] or [1]
        if len(set(lengths)) > 1:
            raise InputError(f"The systems have different numbers of events: {listing(lengths)}.")
        said = np.full((lengths[0], len(self.parts)), -1, dtype=np.int64)
        for index, (codes, _) in zip(used, answers):
            said[:, index] = codes
        return said, all(single for _, single in answers)

    def missing_note(self, data: object) -> str | None:
        if self.fallback is None:
            return None
        used = list(self.rule.uses(len(self.parts)) or [0])
        gaps = int((self._read(data, used, True)[0][:, used] < 0).any(axis=1).sum())
        return f"{gaps} of the rows lack a system's score. {self.when_missing}" if gaps else None


def labels_given(parts: Parts, values: Mapping[str, Any]) -> Ints:
    said = np.empty((len(values[parts[0].source.name]), len(parts)), dtype=np.int64, order="F")
    for index, part in enumerate(parts):
        said[:, index] = part.decide(values)
    return said


def _load_part(entry: object, load_child: LoadPolicy) -> SystemPolicy:
    fields = Fields(entry)
    part = load_child(fields)
    if not isinstance(part, SystemPolicy):
        raise fields.wrong("kind", "that of a policy for one system")
    return part


def _load_fallback(
    missing: Fields, parts: Parts, decisions: tuple[Label, ...], load_child: LoadPolicy
) -> Fallback:
    alone = tuple(
        None if entry is None else _load_part(entry, load_child)
        for entry in missing.get("alone", list)
    )
    fit_their_parts = all(
        policy is None or (policy.decisions, policy.source) == (decisions, part.source)
        for policy, part in zip(alone, parts)
    )
    if len(alone) != len(parts) or not fit_their_parts:
        raise missing.wrong("alone", "a policy or null for each system")
    widths = [len(part.decisions) for part in parts]
    return Fallback(Evidence.from_fields(missing.part("evidence"), widths, decisions), alone)
