"""Rules that count votes: k of n, majority, a priority order of labels, and unanimity."""

import itertools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.fusion.rules.base import Parts, Rule, each_label
from rocfold.policies import standalone
from rocfold.storage.json_fields import Fields

MOST_LABELS_TO_ORDER = 6


def require_shared_labels(fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> None:
    if any(part.decisions != decisions for part in parts):
        raise fields.wrong("kind", "a rule that fits its systems' labels")


@dataclass(frozen=True)
class VotesRule(Rule):
    name: str
    needed: int
    positive: int

    kind = "votes"
    standalone_apply = standalone.rule_votes

    def apply(self, said: Ints) -> Ints:
        enough = (said == self.positive).sum(axis=1) >= self.needed
        return np.where(enough, self.positive, 1 - self.positive)

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        votes = [part.condition(self.positive) for part in parts]
        condition = f"at least {self.needed} of these hold: {'; '.join(votes)}"
        if self.needed in (1, len(parts)):
            condition = (" or " if self.needed == 1 else " and ").join(votes)
        return (
            f"{decisions[self.positive]} if {condition}, otherwise {decisions[1 - self.positive]}"
        )

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        return {"needed": self.needed, "positive": decisions[self.positive]}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        require_shared_labels(fields, parts, decisions)
        if len(decisions) != 2 or not 1 <= fields.get("needed", int) <= len(parts):
            raise fields.wrong("needed", "a number of the systems, which have two labels")
        return cls(
            fields.get("name", str), fields.get("needed", int), fields.code("positive", decisions)
        )


@dataclass(frozen=True)
class MajorityRule(Rule):
    """The commonest label. A tie goes to the system `chair`, or else to the earliest system."""

    chair: int

    kind = "majority"
    standalone_apply = standalone.rule_majority
    name = "majority"

    def apply(self, said: Ints) -> Ints:
        votes = np.column_stack([(said == own[:, None]).sum(axis=1) for own in said.T]) * 2
        votes[:, self.chair] += 1
        return np.asarray(said[np.arange(len(said)), votes.argmax(axis=1)])

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        chair = parts[self.chair].source.name
        return each_label(parts, f"take the commonest; a tie goes to {chair}, then to the earliest")

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        return {"ties": parts[self.chair].source.name}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        require_shared_labels(fields, parts, decisions)
        return cls(fields.code("ties", tuple(part.source.name for part in parts)))


@dataclass(frozen=True)
class PriorityRule(Rule):
    """The first label in `order` that any system gives."""

    name: str
    order: tuple[int, ...]

    kind = "priority"
    standalone_apply = standalone.rule_priority

    def apply(self, said: Ints) -> Ints:
        return np.asarray(np.array(self.order)[np.argsort(self.order)[said].min(axis=1)])

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        order = ", ".join(str(decisions[code]) for code in self.order)
        return each_label(parts, f"take the first of {order} that any gives")

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        return {"order": [decisions[code] for code in self.order]}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        require_shared_labels(fields, parts, decisions)
        if set(order := fields.labels("order")) != set(decisions):
            raise fields.wrong("order", "the decisions")
        return cls(fields.get("name", str), tuple(map(decisions.index, order)))


@dataclass(frozen=True)
class UnanimousRule(Rule):
    otherwise: int

    kind = "unanimous"
    standalone_apply = standalone.rule_unanimous
    name = "unanimous-or-reject"

    def apply(self, said: Ints) -> Ints:
        return np.where((said == said[:, :1]).all(axis=1), said[:, 0], self.otherwise)

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        return each_label(parts, f"take it if all agree, otherwise {decisions[self.otherwise]}")

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        return {"otherwise": decisions[self.otherwise]}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        require_shared_labels(fields, parts, decisions)
        return cls(fields.code("otherwise", decisions))


def every_priority(decisions: int) -> list[Rule]:
    return [PriorityRule("priority", order) for order in itertools.permutations(range(decisions))]
