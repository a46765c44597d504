"""The 16 Boolean rules over two two-class systems."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.fusion.rules.base import Parts, Rule
from rocfold.policies import standalone
from rocfold.storage.json_fields import Document, Fields


class TruthTable(NamedTuple):
    """When a Boolean rule alarms, as bits and in words."""

    # Its alarms when those of (first, second) are 00, 01, 10 and 11.
    bits: str
    # Here a and b are the conditions for each system's alarm, and A and B are their opposites.
    wording: str


# By name, simplest first.
BOOLEAN_RULES = {
    "never": TruthTable("0000", "never"),
    "always": TruthTable("1111", "always"),
    "first": TruthTable("0011", "{a}"),
    "second": TruthTable("0101", "{b}"),
    "and": TruthTable("0001", "{a} and {b}"),
    "or": TruthTable("0111", "{a} or {b}"),
    "not-first": TruthTable("1100", "{A}"),
    "not-second": TruthTable("1010", "{B}"),
    "first-and-not-second": TruthTable("0010", "{a} and {B}"),
    "second-and-not-first": TruthTable("0100", "{A} and {b}"),
    "first-or-not-second": TruthTable("1011", "{a} or {B}"),
    "second-or-not-first": TruthTable("1101", "{A} or {b}"),
    "nor": TruthTable("1000", "{A} and {B}"),
    "nand": TruthTable("1110", "{A} or {B}"),
    "xor": TruthTable("0110", "exactly one of ({a}) and ({b})"),
    "xnor": TruthTable("1001", "both or neither of ({a}) and ({b})"),
}
_WORDING_BY_BITS = {table.bits: table.wording for table in BOOLEAN_RULES.values()}


@dataclass(frozen=True)
class BooleanRule(Rule):
    """The rule of this name in `BOOLEAN_RULES`. An alarm is the label or decision `positive`."""

    name: str
    positive: int

    kind = "boolean"
    standalone_apply = standalone.rule_boolean

    @property
    def followed_system(self) -> int | None:
        """The index of the one system whose label is always the decision, if there is one."""
        return {"first": 0, "second": 1}.get(self.name)

    @property
    def alarms(self) -> Ints:
        """A 2 × 2 array with 1 where the rule alarms, indexed by whether each system does."""
        return np.array([int(bit) for bit in BOOLEAN_RULES[self.name].bits]).reshape(2, 2)

    def apply(self, labels: Ints) -> Ints:
        decision_by_labels = self.alarms
        if self.positive == 0:
            # An alarm then has the code 0, in both the labels and the decision.
            decision_by_labels = 1 - decision_by_labels[::-1, ::-1]
        # The four decisions are the bits of one byte, which spares any wide array.
        bits = np.packbits(decision_by_labels.ravel(), bitorder="little").astype(np.int8)[0]
        places = 2 * labels[:, 0].astype(np.int8) + labels[:, 1].astype(np.int8)
        return np.asarray((bits >> places) & 1)

    def uses(self, systems: int) -> Sequence[int]:
        return [axis for axis in (0, 1) if np.diff(self.alarms, axis=axis).any()]

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        negative = 1 - self.positive
        alarms = self._simplified_alarms(parts)
        if alarms.all():
            return f"always {decisions[self.positive]}"
        if not alarms.any():
            return f"always {decisions[negative]}"
        first, second = parts
        bits = "".join(map(str, alarms.flat))
        condition = _WORDING_BY_BITS[bits].format(
            a=first.condition(self.positive),
            A=first.condition(negative),
            b=second.condition(self.positive),
            B=second.condition(negative),
        )
        return f"{decisions[self.positive]} if {condition}, otherwise {decisions[negative]}"

    def _simplified_alarms(self, parts: Parts) -> Ints:
        """Return the alarms of the simplest rule that does the same with these parts.

        A cut beyond all the scores makes a system constant, and the rule can then ignore it.
        """
        alarms = self.alarms
        for axis, part in enumerate(parts):
            condition = part.condition(self.positive)
            if condition == "always":
                alarms = alarms.take([1, 1], axis)
            elif condition == "never":
                alarms = alarms.take([0, 0], axis)
        return alarms

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> Document:
        return {"positive": decisions[self.positive], "alarms": self.alarms.tolist()}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        if len(decisions) != 2 or [part.decisions for part in parts] != [decisions, decisions]:
            raise fields.wrong("kind", "a rule that fits its systems")
        names = tuple(BOOLEAN_RULES)
        name = names[fields.code("name", names)]
        rule = cls(name, fields.code("positive", decisions))
        if fields.get("alarms", list) != rule.alarms.tolist():
            raise fields.wrong("alarms", f"those of the rule {rule.name}")
        return rule
