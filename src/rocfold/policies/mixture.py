"""A random mixture of policies: each event is decided by one of them, drawn by its share."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.outline import Outline, introduced
from rocfold.inputs.looks import objects_in
from rocfold.policies import standalone
from rocfold.policies.base import (
    BarePolicy,
    Exported,
    LoadPolicy,
    Predictions,
    Publish,
    Values,
    looks_column,
)
from rocfold.storage.json_fields import Document, Fields


@dataclass(frozen=True, eq=False, repr=False)
class MixturePolicy(BarePolicy):
    """`policies` with their `shares`, which add up to 1. Without a `seed`, its draws are fresh."""

    policies: tuple[BarePolicy, ...]
    shares: tuple[float, ...]
    seed: int | None = None

    kind = "mixture"

    @property
    def children(self) -> tuple[BarePolicy, ...]:
        return self.policies

    @property
    def is_random(self) -> bool:
        return True

    def seeded(self, seed: int) -> Self:
        return replace(self, seed=seed)

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"policies": tuple(map(publish, self.policies)), "shares": self.shares}

    def __str__(self) -> str:
        lines = [
            f"  {share:.2%}: " + str(policy).replace("\n", "\n    ")
            for policy, share in zip(self.policies, self.shares)
        ]
        return "\n".join(["for each event, one of these at random:", *lines])

    def outline(self) -> Outline:
        steps: Outline = ["for each event, one of these at random:"]
        for policy, share in zip(self.policies, self.shares):
            steps += introduced(f"{share:.2%}: ", policy.outline())
        return steps

    def decide(self, values: Values) -> Ints:
        return self._draw([policy.decide(values) for policy in self.policies])

    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        answers = [policy.predict_codes(data, lenient) for policy in self.policies]
        column = looks_column(self)
        if column is None or answers[0].is_one_event:
            return Predictions(
                self._draw([each.codes for each in answers]), answers[0].is_one_event
            )
        # All the looks at an object share one draw.
        objects = objects_in(data, column, len(answers[0].codes))
        codes = self._draw([answer.codes[objects.first_rows] for answer in answers])
        return Predictions(codes[objects.of_row])

    def _draw(self, decided: Sequence[Ints]) -> Ints:
        """Return, for each event, the decision of one policy drawn by the shares."""
        size = len(decided[0])
        # The stream of Python's random.Random(seed), which an exported policy can repeat.
        *key, position = random.Random(self.seed).getstate()[1]
        stream = np.random.RandomState()
        stream.set_state(("MT19937", np.array(key, dtype=np.uint32), position, 0, 0.0))
        chosen = np.searchsorted(np.cumsum(self.shares)[:-1], stream.random_sample(size), "right")
        return np.asarray(np.array(decided)[chosen, np.arange(size)])

    def parameters(self) -> Document:
        pairs = zip(self.policies, self.shares)
        return {"policies": [{"share": share, **policy.document()} for policy, share in pairs]}

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        entries = list(map(Fields, fields.get("policies", list)))
        decisions = fields.labels("decisions")
        policies = tuple(map(load_child, entries))
        shares = tuple(entry.number("share") for entry in entries)
        if abs(sum(shares) - 1) > 1e-9 or min(shares) < 0:
            raise fields.wrong("policies", "policies whose shares add up to 1")
        if any(policy.decisions != decisions for policy in policies):
            raise fields.wrong("policies", "policies with the mixture's decisions")
        if any(policy.is_random for policy in policies):
            raise fields.wrong("policies", "policies that do not draw at random themselves")
        return cls(decisions, policies, shares)

    def exported(self) -> list[Exported]:
        return [Exported("DECIDERS", self.kind, standalone.decide_mixture)]


def mixed(policies: Sequence[BarePolicy], shares: Floats) -> BarePolicy:
    """Return the mixture of the policies, or the policy itself if there is only one."""
    if len(policies) == 1:
        return policies[0]
    return MixturePolicy(policies[0].decisions, tuple(policies), tuple(shares.tolist()))
