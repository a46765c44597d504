"""The default table, which guards against overfitting."""

import itertools
import math
from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.fusion.ensemble import Ensemble, SinglePolicies
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.shrinking import shrunk_losses, useful_systems
from rocfold.fusion.table import (
    TableFamily,
)
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.ordering.row_groups import group_rows
from rocfold.runtime.caching import cached_property
from rocfold.search.results import Points, SearchResult

_ERRORS_PER_PARAMETER = 3
_FEW_CELLS, _EVENTS_PER_CELL = 16, 20


class ShrunkTableFamily(TableFamily):
    """Sparse cells lean on the systems' separate records. It aims at new events: never optimal."""

    _booleans = _fixed = None

    def _rule_for(self, said: Ints, losses: Losses, best_single: int) -> TableRule:
        groups, examples = group_rows(said)
        tuples, evidence = said[examples], Evidence.fit(said, self._widths, losses)
        sums = shrunk_losses(losses.summed_by(groups, len(examples)), tuples, evidence, losses)
        rule = self._cheapest_table(tuples, sums, evidence)
        differs = rule.decided != rule.default(tuples)
        return replace(rule, tuples=tuples[differs], decided=rule.decided[differs])

    def with_other_costs(self, policy: FusedPolicy, costs: Floats) -> Points[FusedPolicy]:
        """Shrinking depends on how many events a cell has, so they cannot be merged."""
        said, complete = policy.labels_given(self.values), len(policy.parts) == len(self.parts)
        losses = map(self.outcomes.losses, costs if complete else ())
        rules = [self._rule_for(said, own, 0) for own in losses]
        return self.applied([policy, *(replace(policy, rule=rule) for rule in rules)])

    def _alternation_is_exact(self, policy: FusedPolicy) -> bool:
        return False

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        """With few errors for each parameter, tuning would fit their noise, and is left out."""
        parts = self._singles_for(losses).policies if start is None else start.parts
        if len(parts) == len(self.parts):
            plain = tuple(part.untuned() or own for part, own in zip(self.parts, parts))
            policy = self._fused(plain, losses, 0)
            errors = np.count_nonzero(losses.table[losses.rows, self.decide(policy)])
            parameters = sum(self._widths[index] - 1 for index in self._tunable(policy))
            if errors < _ERRORS_PER_PARAMETER * parameters:
                return SearchResult(policy)
        return super().minimise(losses, start)

    def starts(self, objective: Objective) -> list[FusedPolicy]:
        return FusedFamily.starts(self, objective)

    def _climb_rule(
        self, policy: FusedPolicy, said: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        """Only the costs are varied: choosing cell by cell would undo the shrinking."""
        assert isinstance(policy.rule, TableRule) and isinstance(policy.rule.otherwise, Evidence)
        costs, options = policy.rule.otherwise.costs, [policy]
        for truth, factor in itertools.product(
            range(min(len(costs), 20)), (0.1, 0.5, 0.8, 1.25, 2, 10)
        ):
            table = costs * np.where(np.arange(len(costs)) == truth, factor, 1)[:, None]
            losses = Losses(outcomes.rows, table, outcomes.weights)
            options.append(replace(policy, rule=self._rule_for(said, losses, 0)))
        return self.first_best(options, outcomes, objective)


class ChosenTableFamily(TableFamily):
    """The default: a table over the systems that prove useful, shrunk if it would be sparse."""

    @cached_property
    def _full(self) -> TableFamily:
        return table_over(self.ensemble)

    def with_other_costs(self, policy: FusedPolicy, costs: Floats) -> Points[FusedPolicy]:
        return self._full.with_other_costs(policy, costs)

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        return self._full.minimise(losses, start)

    def climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        return self._full.climb(start, outcomes, objective)

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        found = self._full.search(objective)
        policy, counts = found.policy, self.counts(found.policy)
        # A system that adds little on average may be the very one that meets a limit.
        if len(self.parts) < 3 or objective.limits:
            return found
        losses = self.outcomes.losses(objective.losses_near(counts))
        kept = useful_systems(policy.labels_given(self.values), self._widths, losses)
        if len(kept) == len(self.parts):
            return found
        singles = self._singles_for(losses)
        best = kept.index(singles.best) if singles.best in kept else 0
        ensemble = self.ensemble.only(
            kept, SinglePolicies(tuple(singles.policies[i] for i in kept), best)
        )
        fewer = table_over(ensemble).search(objective).policy
        merit = objective.merit(self.counts(fewer))
        if self.ensemble.direct[singles.best]:
            alone = self.parts[singles.best].counts(singles.policies[singles.best])
            if improves(objective.merit(alone), merit):
                return found
        if not objective.has_value(merit):
            return found
        return SearchResult(fewer, found.bound)


def table_over(ensemble: Ensemble, size: int | None = None) -> TableFamily:
    """The free table if the events can fill it; otherwise the shrunk one."""
    cells = math.prod(len(part.decisions) for part in ensemble.parts)
    if cells <= max(_FEW_CELLS, (size or len(ensemble.events)) // _EVENTS_PER_CELL):
        return TableFamily(ensemble, "table")
    return ShrunkTableFamily(ensemble, "shrunk-table")
