"""What the families share whose rule is a table that gives each tuple its cheapest decision."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.starting import single_policies
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import TIE
from rocfold.ordering.row_groups import group_rows
from rocfold.runtime.caching import cached_property
from rocfold.search.results import Points


@dataclass(frozen=True, eq=False)
class TableCells:
    """The distinct tuples of labels that the events have, and the weight of each class in each."""

    tuples: Ints
    class_weights: Floats

    def __len__(self) -> int:
        return len(self.tuples)


@dataclass(frozen=True, eq=False)
class FixedTable:
    """For systems with nothing to tune: the cells, and one policy whose table lists them."""

    policy: FusedPolicy
    cells: TableCells


class FittedTableFamily(FusedFamily):
    """Fusions under a table that is fitted to the events as they are, with no shrinking.

    At fixed parts, the cheapest decision for each tuple is the best of all rules for any losses.
    Subclasses differ in which other tables they list, and climb through, for other objectives.
    """

    def _best_single(self, policy: FusedPolicy) -> int:
        if policy.rule.default_system is not None:
            return policy.rule.default_system
        # The rule weighs evidence. A system with labels of its own makes the next one do so too.
        for index, is_direct in enumerate(self.ensemble.gives_decisions):
            if not is_direct:
                return index
        return 0

    def _best_rule(self, labels: Ints, losses: Losses, best_single: int) -> TableRule:
        groups, examples = group_rows(labels)
        cell_losses = losses.summed_by(groups, len(examples))
        otherwise: int | Evidence = best_single
        if not self.ensemble.gives_decisions[best_single]:
            # Its labels are no decisions, so it cannot be followed.
            otherwise = Evidence.fit(labels, self.ensemble.widths, losses)
        return cheapest_table(self.name, labels[examples], cell_losses, otherwise)

    def starts(self, objective: Objective) -> list[FusedPolicy]:
        starts = super().starts(objective)
        singles = self.ensemble.singles
        if singles is None or not self.ensemble.gives_decisions[singles.best]:
            return starts
        # An empty table is the best single system, which the fusion must not fall short of.
        empty_table = TableRule(
            name=self.name,
            tuples=np.empty((0, len(self.parts)), dtype=np.int64),
            decided=np.empty(0, dtype=np.int64),
            otherwise=singles.best,
        )
        return [FusedPolicy(self.decisions, singles.policies, empty_table), *starts]

    def _cells(self, labels: Ints) -> TableCells:
        """Return the cells into which these labels sort the events."""
        groups, examples = group_rows(labels)
        # Summing losses that are 1 for an event's own class, and 0 for others, counts each class.
        in_class = Losses(self.outcomes.rows, np.eye(len(self.labels)), self.outcomes.weights)
        return TableCells(labels[examples], in_class.summed_by(groups, len(examples)))

    @cached_property
    def _fixed_table(self) -> FixedTable:
        """The cells that every policy has, if the ensemble `has_only_hard_labels`."""
        losses = self.outcomes.losses(self.events.axes.zero_one)
        singles = single_policies(self.ensemble, losses)
        policy = self._fused(singles.policies, losses, singles.best)
        return FixedTable(policy, self._cells(policy.labels_given(self.values)))

    def _climb_chain(
        self, policy: FusedPolicy, cells: TableCells, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        """Return the best of the policy and of its `likelihood_ratio_chain`, if it has one."""
        if objective.axes.shape != (2, 2):
            return policy
        best_in_chain = likelihood_ratio_chain(policy, cells).best(objective).policy
        return self.first_best([policy, best_in_chain], outcomes, objective)


def cheapest_table(
    name: str, tuples: Ints, cell_losses: Floats, otherwise: int | Evidence
) -> TableRule:
    """Return the table that gives each tuple the decision of least loss in its row of losses.

    A tie goes to the decision that `otherwise` makes.
    """
    rule = TableRule(name, tuples, cell_losses.argmin(axis=1), otherwise)
    defaults = rule.default(tuples)
    default_losses = cell_losses[np.arange(len(cell_losses)), defaults]
    is_tied = default_losses <= cell_losses.min(axis=1) * (1 + TIE)
    return replace(rule, decided=np.where(is_tied, defaults, rule.decided))


def with_cells(policy: FusedPolicy, tuples: Ints, decided: Ints) -> FusedPolicy:
    """Return the policy with these cells in place of those of its table."""
    rule = replace(TableRule.expect(policy.rule), tuples=tuples, decided=decided)
    return replace(policy, rule=rule)


def likelihood_ratio_chain(policy: FusedPolicy, cells: TableCells) -> Points[FusedPolicy]:
    """Return the policy under each table that gives the second of two classes its likeliest cells.

    The table at index k gives the first class to the k cells that are least likely for the second.
    """
    weights = cells.class_weights
    order = np.argsort(rates_of(weights)[:, 1], kind="stable")
    counts = np.zeros((len(order) + 1, 2, 2))
    counts[1:, :, 0] = np.cumsum(weights[order], axis=0)
    counts[:-1, :, 1] = np.cumsum(weights[order[::-1]], axis=0)[::-1]
    places = np.argsort(order)
    return Points(counts, functools.partial(_chain_policy_at, policy, cells.tuples, places))


def _chain_policy_at(policy: FusedPolicy, tuples: Ints, places: Ints, index: int) -> FusedPolicy:
    return with_cells(policy, tuples, (places >= index).astype(np.int64))
