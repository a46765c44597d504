"""The 16 Boolean rules over two two-class systems."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.document import Fields
from rocfold.core.labels import Label
from rocfold.core.objective import Losses, Objective
from rocfold.families.base import Found, SystemFamily
from rocfold.families.threshold import ThresholdFamily
from rocfold.fusion.family import FusedFamily, Singles
from rocfold.fusion.policy import FusedPolicy, Parts, Rule
from rocfold.fusion.threshold_pairs import best_pair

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


@dataclass(frozen=True)
class BooleanRule(Rule):
    name: str
    positive: int

    kind = "boolean"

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
        if not self.uses(2):
            return f"always {decisions[yes if self.name == 'always' else no]}"
        first, second = parts
        condition = BOOLEAN_RULES[self.name][1].format(
            a=first._says(yes), A=first._says(no), b=second._says(yes), B=second._says(no)
        )
        return f"{decisions[yes]} if {condition}, otherwise {decisions[no]}"

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        return {"positive": decisions[self.positive]}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        if len(decisions) != 2 or [part.decisions for part in parts] != [decisions] * 2:
            raise fields.wrong("kind", "a rule that fits its systems")
        names = tuple(BOOLEAN_RULES)
        return cls(names[fields.code("name", names)], fields.code("positive", decisions))


class BooleanFamily(FusedFamily):
    """Exact over all pairs of thresholds, for every functional linear in the confusion."""

    def __init__(
        self, name: str, parts: Sequence[SystemFamily[Any]], singles: Singles | None = None
    ) -> None:
        super().__init__(parts, singles)
        self.name = name
        positive = self._events.axes.sides_or_order(f"The rule {name!r}")[1]
        self._rule = BooleanRule(name, self.decisions.index(positive))

    def _rule_for(self, said: Ints, losses: Losses, best_single: int) -> Rule:
        return self._rule

    def _alternation_is_exact(self, policy: FusedPolicy) -> bool:
        tunable = self._tunable(policy)
        return len(tunable) <= 1 and all(self._parts[i].kind == "threshold" for i in tunable)

    def _search(self, objective: Objective) -> Found[FusedPolicy]:
        if self.name not in ("first", "second"):
            return super()._search(objective)
        alone = [part._search(objective) for part in self._parts]
        policy = FusedPolicy(self.decisions, tuple(found.policy for found in alone), self._rule)
        return Found(policy, alone[self._rule.uses(2)[0]].bound)

    def _minimise(self, losses: Losses, start: FusedPolicy | None = None) -> Found[FusedPolicy]:
        first, second = self._parts
        if not (
            len(self._rule.uses(2)) == 2
            and isinstance(first, ThresholdFamily)
            and isinstance(second, ThresholdFamily)
        ):
            return super()._minimise(losses, start)
        sides = [1 - self._rule.positive, self._rule.positive]
        own = losses.table.T[sides].take(losses.rows, axis=1) * losses.weights
        *below, least = best_pair(first._line, second._line, own, self._rule.alarms)
        parts = first._above(below[0]), second._above(below[1])
        return Found(FusedPolicy(self.decisions, parts, self._rule), least)
