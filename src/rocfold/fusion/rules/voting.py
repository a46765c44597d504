"""Rules that count votes: k of n, majority, a priority order of labels, and unanimity.

In all of them, each system's labels are the decisions themselves.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.fusion.rules.base import Parts, Rule, describe_in_steps
from rocfold.policies import standalone
from rocfold.storage.json_fields import Document, Fields

# The name under which users ask for every `VotesRule`, and by which all of them are ranked.
K_OF_N_NAME = "k-of-n"


def _require_shared_labels(fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> None:
    if any(part.decisions != decisions for part in parts):
        raise fields.wrong("kind", "a rule that fits its systems' labels")


@dataclass(frozen=True)
class VotesRule(Rule):
    """Of two decisions, it takes `positive` if at least `needed` systems give that label."""

    name: str
    needed: int
    positive: int

    kind = "votes"
    standalone_apply = standalone.rule_votes

    def apply(self, labels: Ints) -> Ints:
        has_enough = (labels == self.positive).sum(axis=1) >= self.needed
        return np.where(has_enough, self.positive, 1 - self.positive)

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        votes = [part.condition(self.positive) for part in parts]
        if self.needed == 1:
            condition = " or ".join(votes)
        elif self.needed == len(parts):
            condition = " and ".join(votes)
        else:
            condition = f"at least {self.needed} of these hold: {'; '.join(votes)}"
        negative = 1 - self.positive
        return f"{decisions[self.positive]} if {condition}, otherwise {decisions[negative]}"

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> Document:
        return {"needed": self.needed, "positive": decisions[self.positive]}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        _require_shared_labels(fields, parts, decisions)
        if len(decisions) != 2 or not 1 <= fields.get("needed", int) <= len(parts):
            raise fields.wrong("needed", "a number of the systems, which have two labels")
        return cls(
            name=fields.get("name", str),
            needed=fields.get("needed", int),
            positive=fields.code("positive", decisions),
        )


@dataclass(frozen=True)
class MajorityRule(Rule):
    """It takes the commonest label. A tie goes to the system `chair`, or else to the earliest."""

    chair: int

    kind = "majority"
    standalone_apply = standalone.rule_majority
    name = "majority"

    def apply(self, labels: Ints) -> Ints:
        # Each system scores 2 for every system that agrees with it, so that the chair's extra 1
        # can break a tie and do no more.
        support = 2 * np.column_stack(
            [(labels == column[:, None]).sum(axis=1) for column in labels.T]
        )
        support[:, self.chair] += 1
        return np.asarray(labels[np.arange(len(labels)), support.argmax(axis=1)])

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        chair = parts[self.chair].source.name
        then = f"take the commonest; a tie goes to {chair}, then to the earliest"
        return describe_in_steps(parts, then)

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> Document:
        return {"ties": parts[self.chair].source.name}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        _require_shared_labels(fields, parts, decisions)
        return cls(fields.code("ties", tuple(part.source.name for part in parts)))


@dataclass(frozen=True)
class PriorityRule(Rule):
    """It takes the first label in `order` that any system gives."""

    name: str
    order: tuple[int, ...]

    kind = "priority"
    standalone_apply = standalone.rule_priority

    def apply(self, labels: Ints) -> Ints:
        place_by_label = np.argsort(self.order)
        first_places = place_by_label[labels].min(axis=1)
        return np.asarray(np.array(self.order)[first_places])

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        order = ", ".join(str(decisions[code]) for code in self.order)
        return describe_in_steps(parts, f"take the first of {order} that any gives")

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> Document:
        return {"order": [decisions[code] for code in self.order]}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        _require_shared_labels(fields, parts, decisions)
        order = fields.labels("order")
        if set(order) != set(decisions):
            raise fields.wrong("order", "the decisions")
        return cls(fields.get("name", str), tuple(map(decisions.index, order)))


@dataclass(frozen=True)
class UnanimousRule(Rule):
    """It takes the label that every system gives, or the decision `otherwise` if they differ."""

    otherwise: int

    kind = "unanimous"
    standalone_apply = standalone.rule_unanimous
    name = "unanimous-or-reject"

    def apply(self, labels: Ints) -> Ints:
        all_agree = (labels == labels[:, :1]).all(axis=1)
        return np.where(all_agree, labels[:, 0], self.otherwise)

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        then = f"take it if all agree, otherwise {decisions[self.otherwise]}"
        return describe_in_steps(parts, then)

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> Document:
        return {"otherwise": decisions[self.otherwise]}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        _require_shared_labels(fields, parts, decisions)
        return cls(fields.code("otherwise", decisions))
