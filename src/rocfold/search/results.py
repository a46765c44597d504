"""What a search hands back: one policy with its bound, or many with their confusions."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.goals.objective import Objective
from rocfold.goals.ties import near_best
from rocfold.policies.base import BarePolicy
from rocfold.policies.mixture import mixed

Member = TypeVar("Member", bound=BarePolicy)
Other = TypeVar("Other", bound=BarePolicy)

_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Blend:
    """The best mixture found, with its expected rates and value. None goes under `bound`.

    `prices` are the costs on the rates for which it is best.
    """

    policies: tuple[BarePolicy, ...]
    shares: Floats
    rates: Floats
    value: float
    bound: float | None
    prices: Floats

    @property
    def policy(self) -> BarePolicy:
        """The mixture as one policy."""
        return mixed(self.policies, self.shares)


@dataclass(frozen=True)
class SearchResult(Generic[Member]):
    """A search's policy, and a merit or loss that no policy goes below, if one is known."""

    policy: Member
    bound: float | None = None
    # The best mixture under the limits, if the search came upon it.
    blend: Blend | None = None
    # Under a guarantee: whether the limits are shown to hold on new events.
    guaranteed: bool | None = None
    # If rivals are chosen among before testing: a merit that owes nothing to the testing events.
    merit_before_testing: float | None = None


@dataclass(frozen=True, eq=False)
class CutRun:
    """So many consecutive points, whose policies differ only in one or two cuts.

    `cuts_at` gives a row of cuts, as users see them, for each of some places in the run.
    """

    size: int
    cuts_at: Callable[[Ints], Floats]
    policy_with: Callable[[Sequence[float]], BarePolicy]
    start: int = 0


@dataclass(frozen=True, eq=False)
class Points(Generic[Member]):
    """The confusions of many policies, each of which is made only when it is wanted.

    As a family's frontier, they are `exact` if no non-dominated policy is lacking, and `whole` if
    none at all is. A manifold keeps them, so `policy_at` must be picklable: no lambda or closure.
    """

    counts: Floats
    policy_at: Callable[[int], Member]
    exact: bool = True
    whole: bool = True
    # Those of the points that can be printed without making each policy.
    runs: tuple[CutRun, ...] = ()

    def best(self, objective: Objective) -> SearchResult[Member]:
        """Return the first of the best policies, with its merit as the bound."""
        chunks = np.array_split(self.counts, 1 + self.counts.size // _CELLS_AT_ONCE)
        merits = np.concatenate([objective.merits(chunk) for chunk in chunks])
        return SearchResult(self.policy_at(int(near_best(merits)[0])), float(merits.min()))

    def with_policies(self, policy_at: Callable[[int], Other]) -> "Points[Other]":
        """Return the same confusions as those of other policies."""
        return Points(self.counts, policy_at, self.exact, self.whole)

    def joined(self, more: "Points[Member]") -> "Points[Member]":
        """Return these points followed by `more`."""
        policy_at = functools.partial(_either, len(self.counts), self.policy_at, more.policy_at)
        later_runs = (replace(run, start=run.start + len(self.counts)) for run in more.runs)
        counts = np.concatenate([self.counts, more.counts])
        return Points(counts, policy_at, runs=(*self.runs, *later_runs))


def made_from(make: Callable[[Any], Member], rows: Cells) -> Callable[[int], Member]:
    """Return a `policy_at` that makes each policy from its row of parameters."""
    return functools.partial(_make_at, make, rows)


def _make_at(make: Callable[[Any], Member], rows: Cells, index: int) -> Member:
    return make(rows[index])


def _either(
    size: int, first: Callable[[int], Member], second: Callable[[int], Member], index: int
) -> Member:
    return first(index) if index < size else second(index - size)


def least_bound(bounds: Sequence[float | None]) -> float | None:
    """Return the bound over several families together, if each has one."""
    known = [bound for bound in bounds if bound is not None]
    return min(known) if len(known) == len(bounds) else None
