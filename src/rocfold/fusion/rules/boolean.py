"""The 16 Boolean rules over two two-class systems."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.fusion.rules.base import Parts, Rule
from rocfold.policies import standalone
from rocfold.storage.json_fields import Fields

# Simplest first. Each rule has its alarms for (first, second) = 00, 01, 10, 11, and its wording,
# in which a capital is the system's negative.
BOOLEAN_RULES = {
    "never": ("0000", "never"),
    "always": ("1111", "always"),
    "first": ("0011", "{a}"),
    "second": ("0101", "{b}"),
    "and": ("0001", "{a} and {b}"),
    "or": ("0111", "{a} or {b}"),
    "not-first": ("1100", "{A}"),
    "not-second": ("1010", "{B}"),
    "first-and-not-second": ("0010", "{a} and {B}"),
    "second-and-not-first": ("0100", "{A} and {b}"),
    "first-or-not-second": ("1011", "{a} or {B}"),
    "second-or-not-first": ("1101", "{A} or {b}"),
    "nor": ("1000", "{A} and {B}"),
    "nand": ("1110", "{A} or {B}"),
    "xor": ("0110", "exactly one of ({a}) and ({b})"),
    "xnor": ("1001", "both or neither of ({a}) and ({b})"),
}
_WORDING = dict(BOOLEAN_RULES.values())


@dataclass(frozen=True)
class BooleanRule(Rule):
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
        """1 where the rule alarms, indexed by whether each system does."""
        return np.array([int(bit) for bit in BOOLEAN_RULES[self.name][0]]).reshape(2, 2)

    def apply(self, said: Ints) -> Ints:
        by_code = self.alarms if self.positive else 1 - self.alarms[::-1, ::-1]
        return by_code[said[:, 0], said[:, 1]]

    def uses(self, systems: int) -> Sequence[int]:
        return [axis for axis in (0, 1) if np.diff(self.alarms, axis=axis).any()]

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        yes, no = self.positive, 1 - self.positive
        first, second = parts
        # A cut beyond all the scores makes a system constant, and the rule a simpler one.
        alarms = self.alarms
        for axis, part in enumerate(parts):
            if (said := part.condition(yes)) in ("always", "never"):
                alarms = alarms.take([int(said == "always")] * 2, axis)
        if (alarms == alarms[0, 0]).all():
            return f"always {decisions[yes if alarms[0, 0] else no]}"
        condition = _WORDING["".join(map(str, alarms.flat))].format(
            a=first.condition(yes),
            A=first.condition(no),
            b=second.condition(yes),
            B=second.condition(no),
        )
        return f"{decisions[yes]} if {condition}, otherwise {decisions[no]}"

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        return {"positive": decisions[self.positive], "alarms": self.alarms.tolist()}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        if len(decisions) != 2 or [part.decisions for part in parts] != [decisions] * 2:
            raise fields.wrong("kind", "a rule that fits its systems")
        names = tuple(BOOLEAN_RULES)
        rule = cls(names[fields.code("name", names)], fields.code("positive", decisions))
        if fields.get("alarms", list) != rule.alarms.tolist():
            raise fields.wrong("alarms", f"those of the rule {rule.name}")
        return rule
