"""A random mixture of policies: each event is decided by one of them, drawn by its share."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocfold.core.arguments import read_seed
from rocfold.core.arrays import Floats, Ints
from rocfold.policies.base import Policy
from rocfold.storage.json_fields import Fields


@dataclass(frozen=True, eq=False, repr=False)
class MixturePolicy(Policy):
    policies: tuple[Policy, ...]
    shares: tuple[float, ...]
    _seed: int | None = None

    kind = "mixture"

    def predict(self, scores: Any, *, rng: Any = None) -> Any:
        """As for any policy. Without `rng`, the draws differ from call to call."""
        return Policy.predict(self._seeded(read_seed(rng)), scores)

    def __str__(self) -> str:
        lines = [
            f"  {share:.2%}: " + str(policy).replace("\n", "\n    ")
            for policy, share in zip(self.policies, self.shares)
        ]
        return "\n".join(["for each event, one of these at random:", *lines])

    def _seeded(self, seed: int) -> Self:
        return replace(self, _seed=seed)

    def _draw(self, decided: Sequence[Ints]) -> Ints:
        size = len(decided[0])
        # The stream of Python's random.Random(seed), which an exported policy can repeat.
        stream, state = np.random.RandomState(), random.Random(self._seed).getstate()[1]
        stream.set_state(("MT19937", np.array(state[:-1], dtype=np.uint32), state[-1], 0, 0.0))
        chosen = np.searchsorted(np.cumsum(self.shares)[:-1], stream.random_sample(size), "right")
        return np.asarray(np.array(decided)[chosen, np.arange(size)])

    def _decide(self, values: Any) -> Ints:
        return self._draw([policy._decide(values) for policy in self.policies])

    def _predict_codes(self, data: Any, lenient: bool = False) -> tuple[Ints, bool]:
        answers = [policy._predict_codes(data, lenient) for policy in self.policies]
        return self._draw([codes for codes, _ in answers]), answers[0][1]

    def _columns(self) -> list[str]:
        return [name for policy in self.policies for name in policy._columns()]

    def _parameters(self) -> dict[str, Any]:
        pairs = zip(self.policies, self.shares)
        return {"policies": [{"share": share, **policy._document()} for policy, share in pairs]}

    @classmethod
    def _load(cls, fields: Fields, load: Callable[[Fields], Policy]) -> Self:
        parts, decisions = (
            list(map(Fields, fields.get("policies", list))),
            fields.labels("decisions"),
        )
        policies, shares = tuple(map(load, parts)), tuple(part.number("share") for part in parts)
        if abs(sum(shares) - 1) > 1e-9 or min(shares) < 0:
            raise fields.wrong("policies", "policies whose shares add up to 1")
        if any(policy.decisions != decisions for policy in policies):
            raise fields.wrong("policies", "policies with the mixture's decisions")
        return cls(decisions, policies, shares)


def mixed(policies: Sequence[Policy], shares: Floats) -> Policy:
    """The mixture, or its one policy if it has no more."""
    if len(policies) == 1:
        return policies[0]
    return MixturePolicy(policies[0].decisions, tuple(policies), tuple(shares.tolist()))
