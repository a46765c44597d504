"""Tables fitted to the events: free, or ordered by likelihood ratio."""

import itertools
from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.fusion.boolean import BooleanFamily
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rule_set import RuleSetFamily
from rocfold.fusion.rules.boolean import BOOLEAN_RULES, BooleanRule
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.rules.table import TableRule
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import TIE, improves
from rocfold.ordering.row_groups import group_rows
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.results import Points, SearchResult

_MOST_TABLES_TO_LIST = 70_000
_MOST_CELLS_TO_CLIMB = 3000


class TableFamily(FusedFamily):
    """At fixed parameters the cheapest decision for each tuple is the best of all rules."""

    @cached_property
    def _widths(self) -> list[int]:
        return [len(part.decisions) for part in self.parts]

    def _best_single(self, policy: FusedPolicy) -> int:
        otherwise = policy.rule.otherwise if isinstance(policy.rule, TableRule) else None
        if isinstance(otherwise, int):
            return otherwise
        return next((index for index, direct in enumerate(self.ensemble.direct) if not direct), 0)

    def _rule_for(self, said: Ints, losses: Losses, best_single: int) -> TableRule:
        groups, examples = group_rows(said)
        tuples, sums = said[examples], losses.summed_by(groups, len(examples))
        direct = self.ensemble.direct[best_single]
        otherwise = best_single if direct else Evidence.fit(said, self._widths, losses)
        return self._cheapest_table(tuples, sums, otherwise)

    def _cheapest_table(self, tuples: Ints, sums: Floats, otherwise: int | Evidence) -> TableRule:
        rule = TableRule(self.name, tuples, sums.argmin(axis=1), otherwise)
        followed = rule.default(tuples)
        tied = sums[np.arange(len(sums)), followed] <= sums.min(axis=1) * (1 + TIE)
        return replace(rule, decided=np.where(tied, followed, rule.decided))

    @cached_property
    def _booleans(self) -> RuleSetFamily | None:
        """Two two-class systems have 16 tables, and each has an exact search."""
        if (
            len(self.parts) != 2
            or self.events.axes.shape != (2, 2)
            or not all(self.ensemble.direct)
        ):
            return None
        positive = self.decisions.index(self.events.axes.sides_or_order("A table")[1])
        return RuleSetFamily(
            [
                BooleanFamily(self.ensemble, name, [BooleanRule(name, positive)])
                for name in BOOLEAN_RULES
            ]
        )

    def _as_table(self, policy: FusedPolicy) -> FusedPolicy:
        tuples = np.array(list(np.ndindex(2, 2)))
        return replace(policy, rule=TableRule(self.name, tuples, policy.rule.apply(tuples), 0))

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        if self._booleans is None or (objective.linear is not None and not objective.limits):
            return super().search(objective)
        found = self._booleans.search(objective)
        return SearchResult(self._as_table(found.policy), found.bound)

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        if self._booleans is None or start is not None:
            return super().minimise(losses, start)
        found = self._booleans.minimise(losses)
        return SearchResult(
            self._fused(found.policy.parts, losses, self._singles_for(losses).best), found.bound
        )

    def frontier(self) -> Points[FusedPolicy] | None:
        points = None if self._booleans is None else self._booleans.frontier()
        if points is None:
            return None
        return replace(points, policy_at=lambda index: self._as_table(points.policy_at(index)))

    @cached_property
    def _fixed(self) -> tuple[FusedPolicy, Floats] | None:
        """For hard labels: a policy that lists the tuples, and each tuple's weight by class."""
        if any(not part.is_fixed for part in self.parts):
            return None
        losses = self.outcomes.losses(self.events.axes.zero_one)
        singles = self._singles_for(losses)
        policy = self._fused(singles.policies, losses, singles.best)
        return policy, self._by_class(policy.labels_given(self.values))[1]

    def _by_class(self, said: Ints) -> tuple[Ints, Floats]:
        groups, examples = group_rows(said)
        classes = Losses(self.outcomes.rows, np.eye(len(self.labels)), self.outcomes.weights)
        return said[examples], classes.summed_by(groups, len(examples))

    def size(self) -> int | None:
        size = None if self._fixed is None else len(self.decisions) ** min(len(self._fixed[1]), 64)
        return size if size is not None and size <= _MOST_TABLES_TO_LIST else None

    def enumerate(self) -> Points[FusedPolicy]:
        assert self._fixed is not None
        policy, weights = self._fixed
        tables = np.array(list(itertools.product(range(len(self.decisions)), repeat=len(weights))))
        counts = np.einsum("ct,kcd->ktd", weights, np.eye(len(self.decisions))[tables])
        return Points(counts, lambda index: _with_table(policy, tables[index]))

    def starts(self, objective: Objective) -> list[FusedPolicy]:
        starts, singles = super().starts(objective), self.ensemble.singles
        if singles is None or not self.ensemble.direct[singles.best]:
            return starts
        # An empty table is the best single system, which the fusion must not fall short of.
        nothing = np.empty((0, len(self.parts)), dtype=np.int64)
        alone = TableRule(self.name, nothing, nothing[:, 0], singles.best)
        return [FusedPolicy(self.decisions, singles.policies, alone), *starts]

    def _chain(self, policy: FusedPolicy, said: Ints) -> Points[FusedPolicy]:
        """For two classes: the tables that give the second class to the tuples likeliest for it."""
        tuples, weights = self._by_class(said)
        order = np.argsort(rates_of(weights)[:, 1], kind="stable")
        counts = np.zeros((len(order) + 1, 2, 2))
        counts[1:, :, 0] = np.cumsum(weights[order], axis=0)
        counts[:-1, :, 1] = np.cumsum(weights[order[::-1]], axis=0)[::-1]
        places = np.argsort(order)
        return Points(counts, lambda index: _with_table(policy, (places >= index) * 1, tuples))

    def _climb_rule(
        self, policy: FusedPolicy, said: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        if objective.axes.shape == (2, 2):
            chained = self._chain(policy, said).best(objective).policy
            policy = self.first_best([policy, chained], outcomes, objective)
        return self._each_tuple_in_turn(policy, said, objective)

    def _each_tuple_in_turn(
        self, policy: FusedPolicy, said: Ints, objective: Objective
    ) -> FusedPolicy:
        tuples, weights = self._by_class(said)
        decided, choices = policy.rule.apply(tuples), np.eye(len(self.decisions))
        counts, dust = weights.T @ choices[decided], self.outcomes.weights.min() / 2
        for cell in np.argsort(-weights.sum(axis=1), kind="stable")[:_MOST_CELLS_TO_CLIMB]:
            checkpoint()
            own = weights[cell, :, None] * choices[:, None, :]
            rest = counts - own[decided[cell]]
            options = np.where(rest < dust, 0.0, rest) + own
            merits = objective.merits(options)
            if improves(merits.min(), merits[decided[cell]]):
                decided[cell] = merits.argmin()
                counts = options[decided[cell]]
        return _with_table(policy, decided, tuples)


class ChainFamily(TableFamily):
    """The tables of the likelihood-ratio order. Any Bayes cost's best table is among them."""

    _booleans = None

    def size(self) -> int | None:
        return None if self._fixed is None else len(self._fixed[1]) + 1

    def enumerate(self) -> Points[FusedPolicy]:
        assert self._fixed is not None
        return self._chain(self._fixed[0], self._fixed[0].labels_given(self.values))

    def _each_tuple_in_turn(
        self, policy: FusedPolicy, said: Ints, objective: Objective
    ) -> FusedPolicy:
        return policy


def _with_table(policy: FusedPolicy, decided: Ints, tuples: Ints | None = None) -> FusedPolicy:
    rule = policy.rule
    assert isinstance(rule, TableRule)
    tuples = rule.tuples if tuples is None else tuples
    return replace(policy, rule=replace(rule, tuples=tuples, decided=decided))
