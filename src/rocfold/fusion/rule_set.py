"""The fused family of several rules: the union of each rule's own."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import near_best
from rocfold.policies.base import Values
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each
from rocfold.search.event_family import EventFamily
from rocfold.search.results import Points, SearchResult, least_bound

# In events visited by one call of `nearby`.
_NEARBY_WORK = 20_000_000
# It scales the logarithms of the random costs that `nearby` draws.
_COST_SPREAD = 1.5


class RuleSetFamily(EventFamily[FusedPolicy]):
    """The union of several fused families over the same systems.

    The members are simplest first, and the first of equals wins.
    """

    kind = "fusion"
    is_slow_to_search = True

    def __init__(self, members: Sequence[FusedFamily]) -> None:
        super().__init__(members[0].events)
        self.members = list(members)

    @property
    def values(self) -> Values:
        return self.members[0].values

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)([member.take(rows) for member in self.members])

    def _member_of(self, policy: FusedPolicy) -> FusedFamily:
        """Return the member that is named as the policy's rule is, or else the last.

        The default table's rule has another name than its family if it is shrunk.
        """
        for member in self.members:
            if member.name == policy.rule.name:
                return member
        return self.members[-1]

    def _best_of_members(
        self,
        search: Callable[[FusedFamily], SearchResult[FusedPolicy]],
        merit: Callable[[FusedPolicy], float],
    ) -> SearchResult[FusedPolicy]:
        """Search every member, and return the policy of least merit with a bound over them all."""
        self.members[0].prepare()
        results = run_each(search, self.members)
        if len(results) == 1:
            return results[0]
        merits = np.array([merit(result.policy) for result in results])
        best = results[near_best(merits)[0]]
        return SearchResult(best.policy, least_bound([result.bound for result in results]))

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        return self._best_of_members(
            search=lambda member: member.search(objective),
            merit=lambda policy: objective.merit(self.counts(policy)),
        )

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        def search(member: FusedFamily) -> SearchResult[FusedPolicy]:
            if start is not None and member is self._member_of(start):
                return member.minimise(losses, start)
            return member.minimise(losses)

        return self._best_of_members(search, merit=lambda policy: losses.total(self.decide(policy)))

    def climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        return self._member_of(start).climb(start, outcomes, objective)

    def finished(self, policy: FusedPolicy, objective: Objective) -> FusedPolicy:
        # A fallback does not depend on the rule's family, so any member can add it.
        return self.members[0].finished(policy, objective)

    def nearby(
        self, around: list[FusedPolicy], count: int, rng: np.random.Generator
    ) -> Points[FusedPolicy]:
        """Return the policies with their rules chosen anew for random costs, and the same parts."""
        wrong = self.events.axes.wrong
        totals = self.events.totals[:, None]
        affordable = min(count, _NEARBY_WORK // len(self.events))
        draws_per_policy = max(1, affordable // len(around))
        # Each cell of a cost matrix has a random factor, and so has each class's whole row.
        log_factors = rng.normal(size=(len(around), draws_per_policy, *wrong.shape))
        log_factors += rng.normal(size=(*log_factors.shape[:3], 1))
        factors: Floats = np.exp(_COST_SPREAD * log_factors)

        def refitted(index: int) -> Points[FusedPolicy]:
            policy = around[index]
            return self._member_of(policy).with_other_costs(policy, factors[index] * wrong / totals)

        return functools.reduce(Points.joined, run_each(refitted, range(len(around))))

    def size(self) -> int | None:
        sizes = [member.size() for member in self.members]
        known_sizes = [size for size in sizes if size is not None]
        return sum(known_sizes) if len(known_sizes) == len(sizes) else None

    def enumerate(self) -> Points[FusedPolicy]:
        return functools.reduce(Points.joined, [member.enumerate() for member in self.members])

    def frontier(self) -> Points[FusedPolicy] | None:
        return self._frontier

    @cached_property
    def _frontier(self) -> Points[FusedPolicy] | None:
        members = self.members
        members[0].prepare()
        frontiers = run_each(lambda one: one.frontier_among(members), members, "Tracing curves")
        known = [frontier for frontier in frontiers if frontier is not None]
        if len(known) < len(frontiers):
            return None
        return replace(functools.reduce(Points.joined, known), whole=False)
