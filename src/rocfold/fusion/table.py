"""Tables fitted to the events: free, or ordered by likelihood ratio."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.fusion.boolean import BooleanFamily
from rocfold.fusion.fitted_table import (
    FittedTableFamily,
    TableCells,
    likelihood_ratio_chain,
    with_cells,
)
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rule_set import RuleSetFamily
from rocfold.fusion.rule_spec import NamedRule, fitted_by, needs_two_classes
from rocfold.fusion.rules.boolean import BOOLEAN_RULES, BooleanRule
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.starting import single_policies
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.results import Points, SearchResult, made_from

_MOST_TABLES_TO_LIST = 70_000
# With this many cells there are far too many tables to list, so a larger power is not worked out.
_MOST_CELLS_TO_COUNT = 64
_MOST_CELLS_TO_CLIMB = 3000


class TableFamily(FittedTableFamily):
    """Fusions under a free table, in which any tuple of labels may get any decision."""

    @cached_property
    def _booleans(self) -> RuleSetFamily | None:
        """The same family as Boolean rules, if the systems are two, with two classes as labels.

        There are then 16 tables, and each has an exact search.
        """
        axes = self.events.axes
        if len(self.parts) != 2 or axes.shape != (2, 2) or not all(self.ensemble.gives_decisions):
            return None
        _, positive_class = axes.sides_or_order("A table")
        positive = self.decisions.index(positive_class)
        members = [
            BooleanFamily(self.ensemble, name, [BooleanRule(name, positive)])
            for name in BOOLEAN_RULES
        ]
        return RuleSetFamily(members)

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        # A linear objective without limits goes through `minimise`.
        is_linear = objective.linear is not None and not objective.limits
        if self._booleans is None or is_linear:
            return super().search(objective)
        result = self._booleans.search(objective)
        return SearchResult(_boolean_as_table(self.name, result.policy), result.bound)

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        if self._booleans is None or start is not None:
            return super().minimise(losses, start)
        result = self._booleans.minimise(losses)
        best_single = single_policies(self.ensemble, losses).best
        return SearchResult(self._fused(result.policy.parts, losses, best_single), result.bound)

    def frontier(self) -> Points[FusedPolicy] | None:
        if self._booleans is None:
            return None
        points = self._booleans.frontier()
        if points is None:
            return None
        return points.with_policies(functools.partial(_table_at, self.name, points.policy_at))

    def size(self) -> int | None:
        if not self.ensemble.has_only_hard_labels:
            return None
        size: int = len(self.decisions) ** min(len(self._fixed_table.cells), _MOST_CELLS_TO_COUNT)
        return size if size <= _MOST_TABLES_TO_LIST else None

    def enumerate(self) -> Points[FusedPolicy]:
        cells = self._fixed_table.cells
        decision_count = len(self.decisions)
        tables = np.array(list(itertools.product(range(decision_count), repeat=len(cells))))
        # The indices are k for the table, c for the cell, t for the truth and d for the decision.
        counts = np.einsum("ct,kcd->ktd", cells.class_weights, np.eye(decision_count)[tables])
        with_table = functools.partial(with_cells, self._fixed_table.policy, cells.tuples)
        return Points(counts, made_from(with_table, tables))

    def _climb_rule(
        self, policy: FusedPolicy, labels: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        cells = self._cells(labels)
        policy = self._climb_chain(policy, cells, outcomes, objective)
        return self._climb_cell_by_cell(policy, cells, objective)

    def _climb_cell_by_cell(
        self, policy: FusedPolicy, cells: TableCells, objective: Objective
    ) -> FusedPolicy:
        """Return the policy after giving each cell its best decision in turn, heaviest first."""
        weights = cells.class_weights
        decided = policy.rule.apply(cells.tuples)
        one_hot = np.eye(len(self.decisions))
        counts = weights.T @ one_hot[decided]
        # A count that is left with less than half of the lightest event is really empty.
        rounding_error = self.outcomes.weights.min() / 2
        heaviest_first = np.argsort(-weights.sum(axis=1), kind="stable")
        for cell in heaviest_first[:_MOST_CELLS_TO_CLIMB]:
            checkpoint()
            # What this cell adds to the confusion under each decision.
            cell_counts = weights[cell, :, None] * one_hot[:, None, :]
            other_counts = counts - cell_counts[decided[cell]]
            options = np.where(other_counts < rounding_error, 0.0, other_counts) + cell_counts
            merits = objective.merits(options)
            if improves(merits.min(), merits[decided[cell]]):
                decided[cell] = merits.argmin()
                counts = options[decided[cell]]
        return with_cells(policy, cells.tuples, decided)


def _boolean_as_table(name: str, policy: FusedPolicy) -> FusedPolicy:
    """Return the policy with its Boolean rule written out as a table of this name."""
    tuples = np.array(list(np.ndindex(2, 2)))
    return replace(policy, rule=TableRule(name, tuples, policy.rule.apply(tuples), otherwise=0))


def _table_at(name: str, boolean_at: Callable[[int], FusedPolicy], index: int) -> FusedPolicy:
    return _boolean_as_table(name, boolean_at(index))


class ChainFamily(FittedTableFamily):
    """Fusions of two classes under the tables that cut the cells' likelihood-ratio order.

    The best table for any Bayes cost is among them.
    """

    def size(self) -> int | None:
        if not self.ensemble.has_only_hard_labels:
            return None
        return len(self._fixed_table.cells) + 1

    def enumerate(self) -> Points[FusedPolicy]:
        return likelihood_ratio_chain(self._fixed_table.policy, self._fixed_table.cells)

    def _climb_rule(
        self, policy: FusedPolicy, labels: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        return self._climb_chain(policy, self._cells(labels), outcomes, objective)


TABLE = NamedRule("table", needs=(), build=fitted_by(TableFamily))
LIKELIHOOD_RATIO = NamedRule(
    "likelihood-ratio", needs=(needs_two_classes,), build=fitted_by(ChainFamily)
)
