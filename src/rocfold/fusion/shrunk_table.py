"""A table whose sparse cells are shrunk towards what independent systems would suggest."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.fitted_table import cheapest_table
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rule_spec import NamedRule, fitted_by
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.shrinking import shrunk_losses
from rocfold.fusion.starting import single_policies, with_substitutes
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import near_best
from rocfold.ordering.row_groups import group_rows
from rocfold.runtime.threads import checkpoint
from rocfold.search.results import Points, SearchResult

_ERRORS_PER_PARAMETER = 3
# A climb tries the costs of one class at a time, multiplied by each of these.
_COST_FACTORS = (0.1, 0.5, 0.8, 1.25, 2, 10)
_MOST_CLASSES_TO_VARY = 20


class ShrunkTableFamily(FusedFamily):
    """Fusions under a table whose sparse cells lean on the systems' separate records.

    It aims at new events, so its policies are never claimed to be optimal on these.
    """

    def _best_rule(self, labels: Ints, losses: Losses, best_single: int = 0) -> TableRule:
        """Return the shrunk table. It follows no one system, so `best_single` is not used."""
        groups, examples = group_rows(labels)
        tuples = labels[examples]
        evidence = Evidence.fit(labels, self.ensemble.widths, losses)
        cell_losses = losses.summed_by(groups, len(examples))
        cell_losses = shrunk_losses(cell_losses, tuples, evidence, losses)
        rule = cheapest_table(self.name, tuples, cell_losses, evidence)
        # Only the cells that overrule the evidence need to be listed.
        differs = rule.decided != rule.default(tuples)
        return replace(rule, tuples=tuples[differs], decided=rule.decided[differs])

    def with_other_costs(self, policy: FusedPolicy, costs: Floats) -> Points[FusedPolicy]:
        # Shrinking depends on how many events a cell has, so like events cannot be merged.
        variants = [policy]
        if self._has_every_system(policy):
            labels = policy.labels_given(self.values)
            for matrix in costs:
                rule = self._best_rule(labels, self.outcomes.losses(matrix))
                variants.append(replace(policy, rule=rule))
        return self.applied(variants)

    def _alternation_is_exact(self, policy: FusedPolicy) -> bool:
        return False

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        """Return a policy of low loss, whose parts are left untuned if it makes few errors.

        With few errors for each parameter, tuning would fit their noise.
        """
        parts = single_policies(self.ensemble, losses).policies if start is None else start.parts
        if self.ensemble.has_only_hard_labels and len(parts) == len(self.parts):
            return SearchResult(self._fused(parts, losses, best_single=0))
        if len(parts) == len(self.parts):
            untuned_parts = with_substitutes([part.untuned() for part in self.parts], parts)
            untuned = self._fused(untuned_parts, losses, best_single=0)
            if self._has_too_few_errors(untuned, losses):
                return SearchResult(untuned)
        return super().minimise(losses, start)

    def _has_too_few_errors(self, policy: FusedPolicy, losses: Losses) -> bool:
        """Return whether too few events have a loss under the policy to tune its parts on."""
        errors = np.count_nonzero(losses.table[losses.rows, self.decide(policy)])
        widths = self.ensemble.widths
        parameters = sum(widths[index] - 1 for index in self._tunable_systems(policy))
        return bool(errors < _ERRORS_PER_PARAMETER * parameters)

    def _climb_rule(
        self, policy: FusedPolicy, labels: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        # Only the costs are varied, because choosing cell by cell would undo the shrinking.
        evidence = TableRule.expect(policy.rule).evidence
        assert evidence is not None
        classes = np.arange(len(evidence.costs))
        tables = [
            evidence.costs * np.where(classes == truth, factor, 1)[:, None]
            for truth in classes[:_MOST_CLASSES_TO_VARY]
            for factor in _COST_FACTORS
        ]
        merits = objective.merits(self._counts_under(tables, labels, outcomes))
        losses = Losses(outcomes.rows, tables[near_best(merits)[0]], outcomes.weights)
        rules = [policy.rule, self._best_rule(labels, losses)]
        counts = [outcomes.counts(rule.apply(labels), objective.axes.shape) for rule in rules]
        return replace(policy, rule=rules[near_best(objective.merits(np.array(counts)))[0]])

    def _counts_under(self, tables: list[Floats], labels: Ints, outcomes: Outcomes) -> Floats:
        """Return the confusion of the shrunk table for each cost matrix, apart from ties.

        A cell's shrunk weight of each class does not depend on the costs, so it is found once.
        """
        class_count, width = tables[0].shape
        groups, examples = group_rows(labels)
        in_class = Losses(outcomes.rows, np.eye(class_count), outcomes.weights)
        evidence = Evidence.fit(labels, self.ensemble.widths, in_class)
        weights = in_class.summed_by(groups, len(examples))
        shrunk = shrunk_losses(weights, labels[examples], evidence, in_class)
        cells, truth = np.nonzero(weights)
        merged = Outcomes(truth, outcomes.cells, weights[cells, truth])
        counts = []
        for table in tables:
            checkpoint()
            decided = (shrunk @ table).argmin(axis=1)
            counts.append(merged.counts(decided[cells], (class_count, width)))
        return np.array(counts)


SHRUNK_TABLE = NamedRule("shrunk-table", needs=(), build=fitted_by(ShrunkTableFamily))
