"""The family of every cascade of two cuts and a threshold, over every pair of some systems."""

import itertools
from collections.abc import Sequence
from typing import Self, cast

import numpy as np

from rocfold.cascades.cut_policy import CutCascadePolicy
from rocfold.cascades.cut_search import Pair, best_cuts
from rocfold.core.arrays import Ints, Mask
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.goals.goal import Goal
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.policies.base import Values
from rocfold.search.event_family import EventFamily
from rocfold.search.results import SearchResult

# In scores visited. It proves any search of 10,000 events, and most of far more.
_USUAL_EFFORT = 300_000_000
_FEWEST_PASSES = 60


class CutCascadeFamily(EventFamily[CutCascadePolicy]):
    """The cascades that are within the goal's budget, if it has one.

    Its search is exact for a goal that is linear in the counts and has no limits. Where the prices
    add to the costs, so they do in its losses and bounds.
    """

    kind = "cut-cascade"
    is_slow_to_search = True

    def __init__(self, systems: Sequence[ThresholdFamily], goal: Goal) -> None:
        super().__init__(systems[0].events)
        assert goal.prices is not None
        self._systems = systems
        self._goal = goal
        self._prices = goal.prices

    @property
    def values(self) -> Values:
        return {family.source.name: family.outputs for family in self._systems}

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)([family.take(rows) for family in self._systems], self._goal)

    def search(self, objective: Objective) -> SearchResult[CutCascadePolicy]:
        if objective.linear is None or objective.limits:
            return self.search_large(objective)
        effort = _USUAL_EFFORT if objective.goal.effort is None else objective.goal.effort
        result = self._best(self.outcomes.losses(objective.linear), effort)
        # The losses leave out what each event costs under its best decision.
        unavoidable = float(objective.linear.min(axis=1) @ self.events.totals)
        return SearchResult(result.policy, cast(float, result.bound) + unavoidable)

    def minimise(
        self, losses: Losses, start: CutCascadePolicy | None = None
    ) -> SearchResult[CutCascadePolicy]:
        if start is None:
            return SearchResult(self._best(losses, _USUAL_EFFORT).policy)
        step = self._best(losses, effort=0).policy
        is_better = improves(losses.total(self.decide(step)), on=losses.total(self.decide(start)))
        return SearchResult(step if is_better else start)

    def climb(
        self, start: CutCascadePolicy, outcomes: Outcomes, objective: Objective
    ) -> CutCascadePolicy:
        losses = outcomes.losses(objective.losses_near(self.counts(start)))
        return self.first_best([start, self.minimise(losses, start).policy], outcomes, objective)

    def _best(self, losses: Losses, effort: int) -> SearchResult[CutCascadePolicy]:
        positive = self._systems[0].positive
        by_event = losses.table[losses.rows][:, [1 - positive, positive]] * losses.weights[:, None]
        shares = self._goal.event_shares(self.events)
        prices = self._prices
        orders = [
            (first, second)
            for first, second in itertools.permutations(self._systems, 2)
            if prices.of([first.source.name]) <= prices.most
        ]
        # Of equally good cascades the first is taken, which is then the one that starts cheapest.
        orders.sort(key=lambda order: prices.of([order[0].source.name]))
        pairs = []
        for first, second in orders:
            first_price, second_price = (prices.of([each.source.name]) for each in (first, second))
            allowance = np.inf
            if prices.budget is not None and second_price:
                allowance = max(prices.budget - first_price, 0) / second_price
            pairs.append(
                Pair(
                    (first.line, second.line),
                    by_event,
                    shares,
                    first_loss=first_price * prices.add_to_costs,
                    second_loss=second_price * prices.add_to_costs,
                    allowance=allowance,
                )
            )
        index, cuts, bound = best_cuts(pairs, max(effort // len(self.events), _FEWEST_PASSES))
        first, second = orders[index]
        policy = CutCascadePolicy(
            self.decisions,
            low=first.policy_above(cuts.low),
            high=first.policy_above(cuts.high),
            between=second.policy_above(cuts.between),
        )
        return SearchResult(policy, bound)
