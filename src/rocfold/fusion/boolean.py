"""The 16 Boolean rules over two two-class systems."""

import math

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.fusion.threshold_pairs import best_pair
from rocfold.goals.losses import Losses
from rocfold.goals.objective import Objective
from rocfold.runtime.caching import cached_property
from rocfold.search.abilities import Thresholds
from rocfold.search.results import Points, SearchResult

_EVENTS_FOR_THE_PLANE, _PLANE_VISITS = 5_000, 400
_MOST_PAIRS_TO_LIST = 20_000


class BooleanFamily(FusedFamily):
    """For two scores, exact over all pairs of thresholds for any monotone or linear objective."""

    # Set where the loss is known to be nearly the same for most pairs.
    is_flat = False

    @cached_property
    def rule(self) -> BooleanRule:
        assert isinstance(self._rules[0], BooleanRule)
        return self._rules[0]

    @cached_property
    def _thresholds(self) -> tuple[Thresholds, Thresholds] | None:
        first, second = (part.as_thresholds() for part in self.parts)
        return None if first is None or second is None else (first, second)

    def prepare(self) -> None:
        _ = self.ensemble.plane

    def policy_at(self, below_first: int, below_second: int) -> FusedPolicy:
        assert self._thresholds is not None
        first, second = self._thresholds
        parts = first.policy_above(int(below_first)), second.policy_above(int(below_second))
        return FusedPolicy(self.decisions, parts, self.rule)

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        if self.rule.followed_system is not None:
            alone = [part.search(objective) for part in self.parts]
            policy = FusedPolicy(self.decisions, tuple(found.policy for found in alone), self.rule)
            return SearchResult(policy, alone[self.rule.followed_system].bound)
        return super().search(objective)

    def starts(self, objective: Objective) -> list[FusedPolicy]:
        frontier = self.frontier()
        return super().starts(objective) if frontier is None else [frontier.best(objective).policy]

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        if self._thresholds is None:
            return super().minimise(losses, start)
        first, second = self._thresholds
        sides, alarms, best = (
            [1 - self.rule.positive, self.rule.positive],
            self.rule.alarms,
            None,
        )
        table = losses.table[np.ix_(sides, sides)]
        # On many events, halving the plane is far quicker than the sweep unless the loss is flat.
        halves = len(self.events) > _EVENTS_FOR_THE_PLANE and not self.is_flat
        if halves and table.any() and not table.diagonal().any():
            assert self.ensemble.plane is not None
            costs = np.array([table[0, 1], table[1, 0]])
            best = self.ensemble.plane.cheapest(alarms, costs, _PLANE_VISITS * len(self.events))
        if best is None:
            own = losses.table.T[sides].take(losses.rows, axis=1) * losses.weights
            best = best_pair(first.line, second.line, own, alarms)
        return SearchResult(self.policy_at(best[0], best[1]), best[2])

    def size(self) -> int | None:
        if self._thresholds is None:
            return super().size()
        size = math.prod(len(part.line.edges) for part in self._thresholds)
        return size if size <= _MOST_PAIRS_TO_LIST else None

    def enumerate(self) -> Points[FusedPolicy]:
        if self._thresholds is None:
            return super().enumerate()
        first, second = (part.line for part in self._thresholds)
        rows, columns = len(first.edges), len(second.edges)
        weights = np.zeros((rows - 1, columns - 1, 2))
        np.add.at(weights, (first.ranks, second.ranks, self.events.codes), self.outcomes.weights)
        counts = np.zeros((rows, columns, 2, 2))
        for x, y in np.ndindex(2, 2):
            side = self.rule.alarms[x, y] == self.rule.positive
            counts[..., int(side)] += _on_side(_on_side(weights, 0, x), 1, y)
        return Points(
            counts.reshape(-1, 2, 2), lambda index: self.policy_at(*divmod(index, columns))
        )

    def frontier(self) -> Points[FusedPolicy] | None:
        if self._thresholds is None:
            return None if self.size() is None else self.enumerate()
        return self._curve

    @cached_property
    def _curve(self) -> Points[FusedPolicy]:
        plane, positive = self.ensemble.plane, self.rule.positive
        assert plane is not None
        points = plane.frontier(self.rule.alarms)
        counts = np.empty((len(points), 2, 2))
        for side, truth in enumerate((1 - positive, positive)):
            counts[:, truth, positive] = points[:, side] * plane.units[side]
            counts[:, truth, 1 - positive] = (plane.totals[side] - points[:, side]) * plane.units[
                side
            ]
        return Points(counts, lambda index: self.policy_at(*points[index, 2:]), whole=False)


def _on_side(weights: Floats, axis: int, passing: int) -> Floats:
    """For each cut along an axis, the weight that passes it, or that is under it."""
    ordered = np.flip(weights, axis) if passing else weights
    sums = np.insert(np.cumsum(ordered, axis=axis), 0, 0, axis=axis)
    return np.flip(sums, axis) if passing else sums
