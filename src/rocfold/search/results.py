"""What a search hands back: one policy with its bound, or many with their confusions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.goals.objective import PROOF, Objective
from rocfold.goals.ties import near_best
from rocfold.policies.base import Policy

if TYPE_CHECKING:
    from rocfold.search.blending import Blend


Member = TypeVar("Member", bound=Policy)
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class SearchResult(Generic[Member]):
    """A search's policy, and a figure that no policy goes below, if one is known."""

    policy: Member
    bound: float | None = None
    blend: "Blend | None" = None
    # Under a guarantee: whether the limits are shown to hold on new events.
    guaranteed: bool | None = None


@dataclass(frozen=True, eq=False)
class Points(Generic[Member]):
    """The confusions of many policies, each of which is made only when it is wanted.

    As a family's frontier, they are `exact` if no non-dominated policy is lacking, and `whole` if
    none at all is.
    """

    counts: Floats
    policy_at: Callable[[int], Member]
    exact: bool = True
    whole: bool = True

    def best(self, objective: Objective) -> SearchResult[Member]:
        """The first of the best, and its merit."""
        chunks = np.array_split(self.counts, 1 + self.counts.size // _CELLS_AT_ONCE)
        merits = np.concatenate([objective.merits(chunk) for chunk in chunks])
        return SearchResult(self.policy_at(int(near_best(merits)[0])), float(merits.min()))

    def joined(self, more: "Points[Member]") -> "Points[Member]":
        size = len(self.counts)
        return Points(
            np.concatenate([self.counts, more.counts]),
            lambda index: self.policy_at(index) if index < size else more.policy_at(index - size),
        )


def reaches(merit: float, bound: float, sign: float = 1) -> bool:
    """A maximised value (`sign` −1) may be a difference of rates, whose zero has rounding error."""
    return merit <= bound or merit - bound <= PROOF * abs(bound) + (1e-15 if sign < 0 else 0)


def least_bound(each: Sequence[SearchResult[Any]]) -> float | None:
    """The bound over several families together."""
    bounds = [found.bound for found in each if found.bound is not None]
    return min(bounds) if len(bounds) == len(each) else None
