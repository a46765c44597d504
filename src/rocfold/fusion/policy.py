"""A fused policy: each system's own policy, and a rule over the labels that they give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label
from rocfold.core.outline import Outline
from rocfold.core.systems import System
from rocfold.fusion.dial import fused_dial
from rocfold.fusion.rules.base import Parts, Rule
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.rules.kinds import RULE_KINDS
from rocfold.inputs.lookup import row_as_dict
from rocfold.inputs.tables import as_table
from rocfold.policies import standalone
from rocfold.policies.base import (
    BarePolicy,
    Exported,
    LoadPolicy,
    Predictions,
    Publish,
    Values,
    decide_where_able,
)
from rocfold.policies.dial import Dial, Mistake
from rocfold.policies.system import SystemPolicy
from rocfold.storage.json_fields import Document, Fields


@dataclass(frozen=True, eq=False)
class Fallback:
    """What decides when a system's score is missing.

    One system that is left alone uses its own best policy, if it has one in `alone`. Otherwise the
    labels that remain are weighed as evidence; with none, that gives the best constant decision.
    """

    evidence: Evidence
    alone: tuple[SystemPolicy | None, ...]

    def fill_in(
        self, decided: Ints, has_gap: Mask, labels: Ints, decided_by: Callable[[SystemPolicy], Ints]
    ) -> None:
        """Write into `decided` the decisions for the events that have a gap.

        `labels` are those that the systems gave, with −1 where missing. `decided_by` applies a
        policy of one system to the same events.
        """
        decided[has_gap] = self.evidence.decide(labels[has_gap])
        has_one_label = has_gap & ((labels >= 0).sum(axis=1) == 1)
        for column, policy in zip(labels.T, self.alone):
            if policy is None:
                continue
            is_alone = has_one_label & (column >= 0)
            if is_alone.any():
                decided[is_alone] = decided_by(policy)[is_alone]

    def document(self) -> Document:
        """Return its saved form."""
        alone = [None if policy is None else policy.document() for policy in self.alone]
        return {"evidence": self.evidence.to_dict(), "alone": alone}


@dataclass(frozen=True, eq=False)
class _Reading:
    """The labels for a user's data, with a column per system, and −1 where missing or unread."""

    labels: Ints
    is_one_event: bool


@dataclass(frozen=True, eq=False, repr=False)
class FusedPolicy(BarePolicy):
    """A policy in which each of `parts` gives one system's label, and `rule` decides from them.

    It predicts from a dict of scores by system name, or from a frame with all their columns.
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
        alone = [policy for policy in self.fallback.alone if policy is not None]
        if len(self.parts) == len(alone) == 2 and all(policy.is_brief for policy in alone):
            lines = ["If a score is missing, the other system decides."]
            lines += [f"With only {policy.source.name}: {policy}." for policy in alone]
        else:
            lines = ["If scores are missing, the other systems' labels are weighed as evidence."]
            if alone:
                lines.append("A system that is left alone uses its own best policy.")
        no_labels = np.full((1, len(self.parts)), -1)
        last_resort = self.decisions[self.fallback.evidence.decide(no_labels)[0]]
        lines.append(f"With no score at all: {last_resort}.")
        return " ".join(lines)

    def __str__(self) -> str:
        return self.rule.describe(self.parts, self.decisions)

    def outline(self) -> Outline:
        return self.rule.outline(self.parts, self.decisions)

    def parameters(self) -> Document:
        document: Document = {
            "systems": [part.document() for part in self.parts],
            "rule": {
                "kind": self.rule.kind,
                "name": self.rule.name,
                **self.rule.parameters(self.parts, self.decisions),
            },
        }
        if self.fallback is not None:
            document["missing"] = self.fallback.document()
        return document

    def labels_given(self, values: Values) -> Ints:
        """Return the labels that the rule reads, with a row per event and a column per system."""
        return labels_given(self.parts, values)

    def decide(self, values: Values) -> Ints:
        return self.rule.apply(self.labels_given(values))

    def decide_with_fallback(self, systems: Sequence[System]) -> Ints:
        by_name = {system.source.name: system for system in systems}

        def decided_by(part: SystemPolicy) -> Ints:
            return decide_where_able(part, [by_name[part.source.name]])

        labels = np.column_stack([decided_by(part) for part in self.parts])
        decided, has_gap = self._decided_by_rule(labels)
        if self.fallback is not None and has_gap.any():
            self.fallback.fill_in(decided, has_gap, labels, decided_by)
        return decided

    def dial(self, mistake: Mistake, values: Values) -> Dial[BarePolicy] | None:
        if any(part.decisions != self.decisions for part in self.parts):
            return None
        return fused_dial(self, self.parts, self.rule, mistake, values, self._with_parts)

    def _with_parts(self, parts: Parts) -> BarePolicy:
        return replace(self, parts=parts)

    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        data = self._by_system(data)
        reading = self._read_labels(data, self._needed_systems(), lenient)
        decided, has_gap = self._decided_by_rule(reading.labels)
        if self.fallback is not None and has_gap.any():
            reading = self._read_labels(data, range(len(self.parts)), lenient)
            # If the rule's own systems gave nothing at all, only the others tell how many events.
            has_gap = np.resize(has_gap, len(reading.labels))
            decided = np.resize(decided, len(reading.labels))
            self.fallback.fill_in(
                decided,
                has_gap,
                reading.labels,
                decided_by=lambda alone: alone.predict_codes(data, lenient=True).codes,
            )
        return Predictions(decided, reading.is_one_event)

    def missing_note(self, data: object) -> str | None:
        if self.fallback is None:
            return None
        reading = self._read_labels(data, self._needed_systems(), lenient=True)
        gap_count = int(self._gaps_in(reading.labels).sum())
        if gap_count == 0:
            return None
        return f"{gap_count} of the rows lack a system's score. {self.when_missing}"

    def _by_system(self, data: object) -> object:
        """Return a user's data as a dict or frame in which the systems can be looked up."""
        data = row_as_dict(data)
        if as_table(data, "scores") is not None:
            return data
        if len(self.parts) > 1:
            raise InputError(
                "A fused policy predicts from a dict or a frame that has the systems "
                f"{listing(self.system_names)}; got {type(data).__name__}."
            )
        return {self.parts[0].source.name: data}

    def _needed_systems(self) -> list[int]:
        """Return the indices of the systems that must be read to apply the rule."""
        used = list(self.rule.uses(len(self.parts)))
        if not used:
            # A rule that reads no system still needs one, to count the events.
            return [0]
        return used

    def _gaps_in(self, labels: Ints) -> Mask:
        """Return which events lack the label of a system that the rule needs."""
        return np.asarray((labels[:, self._needed_systems()] < 0).any(axis=1))

    def _decided_by_rule(self, labels: Ints) -> tuple[Ints, Mask]:
        """Return the rule's decisions, with −1 for the events that have a gap, and which do."""
        has_gap = self._gaps_in(labels)
        return np.where(has_gap, -1, self.rule.apply(np.maximum(labels, 0))), has_gap

    def _read_labels(self, data: object, systems: Sequence[int], lenient: bool) -> _Reading:
        """Return the labels that the systems of these indices give for a user's data."""
        lenient = lenient or self.fallback is not None
        predictions = [self.parts[index].predict_codes(data, lenient) for index in systems]
        labels = np.full((_event_count(predictions), len(self.parts)), -1, dtype=np.int64)
        for index, prediction in zip(systems, predictions):
            labels[:, index] = prediction.codes
        return _Reading(labels, all(prediction.is_one_event for prediction in predictions))


def labels_given(parts: Parts, values: Values) -> Ints:
    """Return the label that each part gives each event, with a column per part."""
    event_count = len(values[parts[0].source.name])
    # Labels are written and grouped a column at a time, so each column is kept contiguous.
    labels = np.empty((event_count, len(parts)), dtype=np.int64, order="F")
    for index, part in enumerate(parts):
        labels[:, index] = part.decide(values)
    return labels


def _event_count(predictions: list[Predictions]) -> int:
    """Return how many events the systems gave, or raise an `InputError` if they disagree."""
    # One bare missing value stands for a system that gave nothing at all.
    lengths = [
        len(prediction.codes)
        for prediction in predictions
        if not prediction.is_one_event or prediction.codes[0] >= 0
    ]
    if not lengths:
        return 1
    if len(set(lengths)) > 1:
        raise InputError(f"The systems have different numbers of events: {listing(lengths)}.")
    return lengths[0]


def _load_part(entry: object, load_child: LoadPolicy) -> SystemPolicy:
    """Return a saved policy, which must be for one system."""
    fields = Fields(entry)
    part = load_child(fields)
    if not isinstance(part, SystemPolicy):
        raise fields.wrong("kind", "that of a policy for one system")
    return part


def _load_fallback(
    missing: Fields, parts: Parts, decisions: tuple[Label, ...], load_child: LoadPolicy
) -> Fallback:
    """Return the fallback that `Fallback.document` wrote, if it fits these parts."""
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
