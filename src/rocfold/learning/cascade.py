"""The learner of a cascade that fuses its answers: the order of asking, the gates and the rule."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.cascades.family import CascadeFamily
from rocfold.cascades.fitting_gates import bar_within, fit_gates, reaches
from rocfold.cascades.gates import Gate
from rocfold.cascades.ordering import Order, best_order
from rocfold.cascades.stages import Stage, Stages
from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.prices import Prices
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner
from rocfold.learning.score_fusion import FusedScores, ScoreFusionLearner, decided_from
from rocfold.transforms.fitting import fit_score_fusion, thinned
from rocfold.transforms.ridge_path import RIDGES
from rocfold.transforms.score_fusion import ScoreFusion

_MOST_EVENTS_FOR_GATES = 20_000
_MOST_EVENTS_FOR_ORDER = 5000
# The curve has a cascade at each of these shares of the way from the least price to the most.
_CURVE_SHARES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75)


@dataclass(frozen=True)
class CascadeLearner(Learner):
    """Fits a cascade of the systems `names`, of which some must have a price.

    The fit's candidates are the same cascade at other budgets, which trace cost against price.
    """

    names: tuple[str, ...]

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        prices = goal.prices
        assert prices is not None
        everything = ScoreFusionLearner(self.names).fused(data, goal)
        costs = _implied_costs(everything, goal)
        sketch = _Sketch(data, everything, costs, goal)
        order = best_order(self.names, prices, sketch.cost_of)
        stages = [
            ScoreFusionLearner(_among(self.names, order[:count])).fused(data, goal)
            for count in range(1, len(order) + 1)
        ]
        draft = _Draft(data, goal, order, stages, costs)
        if goal.limits or Objective(goal, data.events).linear is None:
            # The trade-offs that suit the fusion of everything may not suit the cascade.
            costs = _implied_costs(draft.scores_at(draft.bar_for(prices.budget)), goal)
            draft = _Draft(data, goal, order, stages, costs)
        least = min(prices.by_system.values())
        most = prices.of(self.names)
        curve = {
            str(share): draft.fit_at(least + share * (most - least)) for share in _CURVE_SHARES
        }
        return replace(draft.fit_at(prices.budget), candidates=curve)


def _among(names: Sequence[str], stages: Order) -> tuple[str, ...]:
    """Return the systems that these stages ask, in the order in which other learners have them."""
    return tuple(name for name in names if any(name in stage for stage in stages))


def _implied_costs(scores: FusedScores, goal: Goal) -> Floats:
    """Return the costs under which the cheapest decisions from these scores serve the goal."""
    family = scores.unseen_family
    if not scores.seen.all():
        family = family.take(scores.seen)
    return family.least_cost_rules.implied_costs(Objective(goal, family.events))


def _sample(events: Events, scores: FusedScores, most: int) -> tuple[Ints, Floats]:
    """Return some of the rows that the scores were fitted to, and their shares of a mean."""
    rows = np.flatnonzero(scores.seen)
    rows = rows[thinned(events.take(rows), most, np.random.default_rng(0))]
    sample = events.take(rows)
    per_weight = scores.family.shares / np.where(sample.totals > 0, sample.totals, 1)
    return rows, per_weight[sample.codes] * sample.weights_or_ones


def _bar(budget: float | None, reach: Floats, prices: Sequence[float], shares: Floats) -> float:
    # Without a budget, an event asks on if the gain is at least the price.
    return 0.0 if budget is None else bar_within(budget, reach, prices, shares)


def _at_stops(stages: Sequence[Floats], stops: Ints) -> Floats:
    """Return each event's probabilities at the stage of its index in `stops`."""
    probabilities = stages[0].copy()
    for index, stage in enumerate(stages[1:], start=1):
        probabilities[stops == index] = stage[stops == index]
    return probabilities


class _Draft:
    """A cascade with its stages and gates, which lacks only a bar and the rule that follows."""

    def __init__(
        self, data: Dataset, goal: Goal, order: Order, stages: Sequence[FusedScores], costs: Floats
    ) -> None:
        assert goal.prices is not None
        self._data = data
        self._goal = goal
        self._order = order
        self._stages = stages
        self._prices = [goal.prices.of(names) for names in order]
        self._shares = goal.event_shares(data.events)
        # As applied, and by weights that had not seen the events.
        self._own = [stage.family.rules.outputs for stage in stages]
        self._unseen = [stage.unseen_family.rules.outputs for stage in stages]
        rows, shares = _sample(data.events, stages[0], _MOST_EVENTS_FOR_GATES)
        self._gates = fit_gates([each[rows] for each in self._unseen], self._prices, costs, shares)
        self._own_reach = reaches(self._gates, self._own)
        self._unseen_reach = reaches(self._gates, self._unseen)

    def bar_for(self, budget: float | None) -> float:
        """Return the bar that spends this budget."""
        return _bar(budget, self._own_reach, self._prices, self._shares)

    def scores_at(self, bar: float) -> FusedScores:
        """Return the cascade's probabilities with this bar."""
        systems = {name: family.system for name, family in self._data.families.items()}
        gates: list[Gate | None] = [*self._gates, None]
        stages = tuple(
            Stage(tuple(systems[name].source for name in names), _without_fallback(scores), gate)
            for names, scores, gate in zip(self._order, self._stages, gates)
        )
        family = CascadeFamily(
            self._data.events,
            [systems[name] for names in self._order for name in names],
            Stages(stages, bar),
            self._stages[0].family.shares,
            _at_stops(self._own, (self._own_reach >= bar).sum(axis=0)),
        )
        unseen = _at_stops(self._unseen, (self._unseen_reach >= bar).sum(axis=0))
        return FusedScores(family, unseen, self._stages[0].seen)

    def fit_at(self, budget: float | None) -> Fit:
        """Return the whole cascade for this budget."""
        bar = self.bar_for(budget)
        paid = self._prices[0] + self._prices[1:] @ (self._own_reach >= bar)
        price = self._goal.mean_price(self._data.events, paid)
        return replace(decided_from(self.scores_at(bar), self._goal), price=price)


def _without_fallback(scores: FusedScores) -> ScoreFusion:
    """Return a stage's fusion. It needs no way to deal with gaps: a cascade needs what it asks."""
    fusion = scores.family.transform
    assert isinstance(fusion, ScoreFusion)
    return replace(fusion, fallback=None)


class _Sketch:
    """Quick cascades on a sample of the events, by which orders are compared."""

    def __init__(self, data: Dataset, everything: FusedScores, costs: Floats, goal: Goal) -> None:
        assert goal.prices is not None
        rows, self._shares = _sample(data.events, everything, _MOST_EVENTS_FOR_ORDER)
        self._prices: Prices = goal.prices
        self._costs = costs
        self._events = data.events.take(rows)
        self._systems = {name: each.system.take(rows) for name, each in data.families.items()}
        self._class_shares = everything.family.shares
        # Decisions are judged by the best probabilities, which are far less noisy than the truth.
        self._expected = everything.unseen_family.rules.outputs[rows] @ costs
        self._probabilities = functools.cache(self._fused)

    def _fused(self, names: tuple[str, ...]) -> Floats:
        systems = [self._systems[name] for name in names]
        fusion = fit_score_fusion(
            systems, self._events, self._class_shares, RIDGES[2], with_fallback=False
        )
        return fusion.transform([system.values for system in systems])

    def cost_of(self, order: Order) -> float:
        """Return the mean cost of a cascade in this order, with its price if that adds to it."""
        stages = [
            self._probabilities(_among(list(self._systems), order[:count]))
            for count in range(1, len(order) + 1)
        ]
        prices = [self._prices.of(names) for names in order]
        reach = reaches(fit_gates(stages, prices, self._costs, self._shares), stages)
        asks = reach >= _bar(self._prices.budget, reach, prices, self._shares)
        decided = (_at_stops(stages, asks.sum(axis=0)) @ self._costs).argmin(axis=1)
        each = self._expected[np.arange(len(decided)), decided]
        if self._prices.add_to_costs:
            each = each + prices[0] + prices[1:] @ asks
        return float(self._shares @ each)
