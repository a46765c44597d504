"""The default table, which guards against overfitting."""

import math
from collections.abc import Sequence

from rocfold.core.arrays import Floats
from rocfold.fusion.ensemble import Ensemble, SinglePolicies
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rule_spec import RuleSpec
from rocfold.fusion.rules.base import Rule
from rocfold.fusion.shrunk_table import ShrunkTableFamily
from rocfold.fusion.starting import single_policies
from rocfold.fusion.table import TABLE, TableFamily
from rocfold.fusion.useful_systems import useful_systems
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.runtime.caching import cached_property
from rocfold.search.results import Points, SearchResult

# A table is left free if it has only a few cells, or enough events for each.
_FEW_CELLS = 16
_EVENTS_PER_CELL = 20


def table_over(ensemble: Ensemble, size: int | None = None) -> FusedFamily:
    """Return the family of the free table if the events can fill it, or else of the shrunk one.

    `size` stands in for the number of events, where these are only a part of them.
    """
    cell_count = math.prod(ensemble.widths)
    if cell_count <= max(_FEW_CELLS, (size or len(ensemble.events)) // _EVENTS_PER_CELL):
        return TableFamily(ensemble, "table")
    return ShrunkTableFamily(ensemble, "shrunk-table")


class ChosenTableFamily(TableFamily):
    """Fusions under a table, searched with an eye to new events.

    Its search keeps only the systems that prove useful, and shrinks a table that would be sparse.
    """

    @classmethod
    def whole(cls, ensemble: Ensemble, name: str, rules: Sequence[Rule] = ()) -> FusedFamily:
        return table_over(ensemble)

    @cached_property
    def _over_all_systems(self) -> FusedFamily:
        return table_over(self.ensemble)

    def with_other_costs(self, policy: FusedPolicy, costs: Floats) -> Points[FusedPolicy]:
        return self._over_all_systems.with_other_costs(policy, costs)

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        return self._over_all_systems.minimise(losses, start)

    def climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        return self._over_all_systems.climb(start, outcomes, objective)

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        result = self._over_all_systems.search(objective)
        # A system that adds little on average may be the very one that meets a limit.
        if len(self.parts) < 3 or objective.limits:
            return result
        losses = self.outcomes.losses(objective.losses_near(self.counts(result.policy)))
        kept = useful_systems(result.policy.labels_given(self.values), self.ensemble.widths, losses)
        if len(kept) == len(self.parts):
            return result
        singles = single_policies(self.ensemble, losses)
        smaller = table_over(self._ensemble_of(kept, singles)).search(objective).policy
        if not self._is_acceptable(smaller, singles, objective):
            return result
        return SearchResult(smaller, result.bound)

    def _ensemble_of(self, kept: list[int], singles: SinglePolicies) -> Ensemble:
        """Return the ensemble of the systems with these indices, with their share of `singles`."""
        policies = tuple(singles.policies[index] for index in kept)
        best = kept.index(singles.best) if singles.best in kept else 0
        return self.ensemble.only(kept, SinglePolicies(policies, best))

    def _is_acceptable(
        self, policy: FusedPolicy, singles: SinglePolicies, objective: Objective
    ) -> bool:
        """Return whether the policy has a value, and the best single system does not beat it."""
        merit = objective.merit(self.counts(policy))
        if self.ensemble.gives_decisions[singles.best]:
            counts_alone = self.parts[singles.best].counts(singles.policies[singles.best])
            if improves(objective.merit(counts_alone), merit):
                return False
        return objective.has_value(merit)


DEFAULT_TABLE = RuleSpec(
    group=TABLE.name, name=TABLE.name, family=ChosenTableFamily, aims_at_new_events=True
)
