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
from rocfold.runtime.threads import run_each
from rocfold.search.event_family import EventFamily
from rocfold.search.results import Points, SearchResult, least_bound

_NEARBY_WORK = 20_000_000


class RuleSetFamily(EventFamily[FusedPolicy]):
    """The members are simplest first, and the first of equals wins."""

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
        return next((own for own in self.members if own.name == policy.rule.name), self.members[-1])

    def _best(
        self,
        search: Callable[[FusedFamily], SearchResult[FusedPolicy]],
        merit: Callable[[FusedPolicy], float],
    ) -> SearchResult[FusedPolicy]:
        self.members[0].prepare()
        each = run_each(search, self.members)
        if len(each) == 1:
            return each[0]
        best = each[near_best(np.array([merit(found.policy) for found in each]))[0]]
        return SearchResult(best.policy, least_bound([result.bound for result in each]))

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        return self._best(
            lambda member: member.search(objective), lambda own: objective.merit(self.counts(own))
        )

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        def search(member: FusedFamily) -> SearchResult[FusedPolicy]:
            fits = start is not None and member is self._member_of(start)
            return member.minimise(losses, start if fits else None)

        return self._best(search, lambda own: losses.total(self.decide(own)))

    def climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        return self._member_of(start).climb(start, outcomes, objective)

    def finished(self, policy: FusedPolicy, objective: Objective) -> FusedPolicy:
        return self.members[0].finished(policy, objective)

    def nearby(
        self, around: list[FusedPolicy], count: int, rng: np.random.Generator
    ) -> Points[FusedPolicy]:
        """The rule is chosen anew for other costs, and each system's own policy is kept."""
        wrong, totals = self.events.axes.wrong, self.events.totals[:, None]
        each = min(count, _NEARBY_WORK // len(self.events)) // len(around)

        def refitted(task: tuple[FusedPolicy, Floats]) -> Points[FusedPolicy]:
            member = self._member_of(task[0])
            return member.with_other_costs(task[0], task[1] * wrong / totals)

        logs = rng.normal(size=(len(around), max(1, each), *wrong.shape))
        logs += rng.normal(size=(*logs.shape[:3], 1))
        return functools.reduce(
            Points.joined, run_each(refitted, list(zip(around, np.exp(1.5 * logs))))
        )

    def size(self) -> int | None:
        sizes = [member.size() for member in self.members]
        return None if None in sizes else sum(size or 0 for size in sizes)

    def enumerate(self) -> Points[FusedPolicy]:
        return functools.reduce(Points.joined, [member.enumerate() for member in self.members])

    def frontier(self) -> Points[FusedPolicy] | None:
        self.members[0].prepare()
        each = run_each(lambda member: member.frontier(), self.members, "Tracing curves")
        known = [points for points in each if points is not None]
        if len(known) < len(each):
            return None
        return replace(functools.reduce(Points.joined, known), whole=False)
