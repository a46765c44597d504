"""The least-cost rules of probabilities that can be taken as true."""

from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.core.systems import System
from rocfold.families.bayes.family import BayesFamily
from rocfold.families.bayes.policy import BayesPolicy
from rocfold.families.fitted.pricing import MOST_PRICED_LIMITS, priced_costs
from rocfold.goals.losses import Losses
from rocfold.goals.objective import Objective
from rocfold.runtime.caching import cached_property
from rocfold.search.results import SearchResult

# A goal that is not linear is followed for this many steps.
_SLOPES_FOLLOWED = 12


class LeastCostFamily(BayesFamily):
    """The rule of least expected cost for every cost matrix.

    The system has a probability for each true class, confusers included, where the classes have
    these `shares`. The best policy for any goal is then the rule for some matrix. So the search
    derives the matrix from the goal, and fits no more than a price for each limit.
    """

    def __init__(self, events: Events, system: System, shares: Floats) -> None:
        super().__init__(events, system)
        self._shares = shares

    def on(self, events: Events, system: System) -> Self:
        return type(self)(events, system, self._shares)

    @cached_property
    def _most_probable(self) -> BayesPolicy:
        matrix = self.events.axes.zero_one
        return BayesPolicy(self.decisions, self.source, power=1.0, matrix=matrix, of_logs=False)

    def least_cost_rule(self, losses: Floats) -> BayesPolicy:
        return self.rule_for(self.as_costs(losses))

    def rule_for(self, costs: Floats) -> BayesPolicy:
        """Return the rule that weighs the probabilities by these costs."""
        return self._rounded_policy(1.0, costs)

    def as_costs(self, losses: Floats) -> Floats:
        """Return the regrets by which the probabilities are weighed, from losses per count."""
        regrets = losses - losses.min(axis=1, keepdims=True)
        return np.asarray(regrets * (self.events.totals / self._shares)[:, None])

    def calibrated(self) -> tuple[BayesPolicy, Floats]:
        return self._most_probable, self.events.totals / self._shares

    def _fitted(self, losses: Losses, may_tune: bool) -> BayesPolicy:
        return self.least_cost_rule(losses.table)

    def search(self, objective: Objective) -> SearchResult[BayesPolicy]:
        rule = self.derived_rule(objective)
        return self.search_large(objective) if rule is None else SearchResult(rule)

    def derived_rule(self, objective: Objective) -> BayesPolicy | None:
        """Return the rule whose costs follow from the goal, or None if a search is needed.

        One is needed for a goal with corners, for a user's own function, and for limits that no
        prices are found to meet.
        """
        forms = objective.limit_forms
        if forms is None or len(forms) > MOST_PRICED_LIMITS:
            return None
        if objective.linear is not None and not objective.limits:
            return self.least_cost_rule(objective.linear)
        if objective.linear is not None:
            rules = [self._within_limits(objective.linear, forms)]
        elif objective.measure.guides() or not objective.vectorised:
            return None
        else:
            rules = self._following_slopes(objective, forms)
        best = self.first_best(rules, self.outcomes, objective)
        return best if objective.has_value(objective.merit(self.counts(best))) else None

    def implied_costs(self, objective: Objective) -> Floats:
        """Return the costs whose rule serves the goal, in the unit of a linear goal's value."""
        forms = objective.limit_forms
        if objective.linear is not None and forms is not None and len(forms) <= MOST_PRICED_LIMITS:
            return self._priced(self.as_costs(objective.linear), forms, self.outputs, self.events)
        matrix = self.search(objective).policy.matrix
        if objective.linear is None or not matrix.any():
            return matrix
        return np.asarray(matrix * self.as_costs(objective.linear).max() / matrix.max())

    def _following_slopes(self, objective: Objective, forms: Floats) -> list[BayesPolicy]:
        """Return the rule whose costs are the goal's slope at that rule's own confusion.

        The plain rules that it starts from come after it.
        """
        starts = [self._within_limits(losses, forms) for losses in objective.error_losses()]
        rule = self.first_best(starts, self.outcomes, objective)
        losses = None
        for step in range(_SLOPES_FOLLOWED):
            slope = objective.measure.slope(self.counts(rule))
            if slope is None or not np.isfinite(slope).all() or not slope.any():
                break
            # A steep slope overshoots, so each counts for less than the one before.
            losses = slope if losses is None else losses + (slope - losses) * 2 / (step + 2)
            rule = self._within_limits(losses, forms)
        return [rule, *starts]

    def _within_limits(self, losses: Floats, forms: Floats) -> BayesPolicy:
        """Return the rule for these losses, with a price on each limit that it would break."""
        return self.rule_for(self._priced(self.as_costs(losses), forms, self.outputs, self.events))

    def rule_within(
        self, costs: Floats, objective: Objective, rows: Ints, events: Events
    ) -> BayesPolicy:
        """Return the rule for these costs, priced so that the `events` of some rows meet limits."""
        assert objective.limit_forms is not None
        return self.rule_for(self._priced(costs, objective.limit_forms, self.outputs[rows], events))

    def _priced(self, costs: Floats, forms: Floats, outputs: Floats, events: Events) -> Floats:
        totals = events.totals
        excesses = forms / np.where(totals > 0, totals, np.inf)[:, None]
        return priced_costs(
            outputs,
            events,
            costs=costs,
            excesses=list(excesses),
            surcharges=[self.as_costs(excess) for excess in excesses],
        )
