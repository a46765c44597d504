"""The 16 Boolean rules over two two-class systems."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.labels import Label
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy, Parts, Rule
from rocfold.fusion.threshold_pairs import best_pair
from rocfold.goals.losses import Losses
from rocfold.goals.objective import Objective
from rocfold.runtime.caching import cached_property
from rocfold.search.results import Points, SearchResult
from rocfold.storage.json_fields import Fields

_EVENTS_FOR_THE_PLANE, _PLANE_VISITS = 5_000, 400
_MOST_PAIRS_TO_LIST = 20_000

# Simplest first. Each rule has its alarms for (first, second) = 00, 01, 10, 11, and its wording,
# in which a capital is the system's negative.
BOOLEAN_RULES = {
    "never": ("0000", "never"),
    "always": ("1111", "always"),
    "first": ("0011", "{a}"),
    "second": ("0101", "{b}"),
    "and": ("0001", "{a} and {b}"),
    "or": ("0111", "{a} or {b}"),
    "not-first": ("1100", "{A}"),
    "not-second": ("1010", "{B}"),
    "first-and-not-second": ("0010", "{a} and {B}"),
    "second-and-not-first": ("0100", "{A} and {b}"),
    "first-or-not-second": ("1011", "{a} or {B}"),
    "second-or-not-first": ("1101", "{A} or {b}"),
    "nor": ("1000", "{A} and {B}"),
    "nand": ("1110", "{A} or {B}"),
    "xor": ("0110", "exactly one of ({a}) and ({b})"),
    "xnor": ("1001", "both or neither of ({a}) and ({b})"),
}
_WORDING = dict(BOOLEAN_RULES.values())


@dataclass(frozen=True)
class BooleanRule(Rule):
    name: str
    positive: int

    kind = "boolean"

    @property
    def alarms(self) -> Ints:
        """1 where the rule alarms, indexed by whether each system does."""
        return np.array([int(bit) for bit in BOOLEAN_RULES[self.name][0]]).reshape(2, 2)

    def apply(self, said: Ints) -> Ints:
        by_code = self.alarms if self.positive else 1 - self.alarms[::-1, ::-1]
        return by_code[said[:, 0], said[:, 1]]

    def uses(self, systems: int) -> Sequence[int]:
        return [axis for axis in (0, 1) if np.diff(self.alarms, axis=axis).any()]

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        yes, no = self.positive, 1 - self.positive
        first, second = parts
        # A cut beyond all the scores makes a system constant, and the rule a simpler one.
        alarms = self.alarms
        for axis, part in enumerate(parts):
            if (said := part._says(yes)) in ("always", "never"):
                alarms = alarms.take([int(said == "always")] * 2, axis)
        if (alarms == alarms[0, 0]).all():
            return f"always {decisions[yes if alarms[0, 0] else no]}"
        condition = _WORDING["".join(map(str, alarms.flat))].format(
            a=first._says(yes), A=first._says(no), b=second._says(yes), B=second._says(no)
        )
        return f"{decisions[yes]} if {condition}, otherwise {decisions[no]}"

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        return {"positive": decisions[self.positive], "alarms": self.alarms.tolist()}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        if len(decisions) != 2 or [part.decisions for part in parts] != [decisions] * 2:
            raise fields.wrong("kind", "a rule that fits its systems")
        names = tuple(BOOLEAN_RULES)
        rule = cls(names[fields.code("name", names)], fields.code("positive", decisions))
        if fields.get("alarms", list) != rule.alarms.tolist():
            raise fields.wrong("alarms", f"those of the rule {rule.name}")
        return rule


class BooleanFamily(FusedFamily):
    """For two scores, exact over all pairs of thresholds for any monotone or linear objective."""

    # Set where the loss is known to be nearly the same for most pairs.
    is_flat = False

    @cached_property
    def _rule(self) -> BooleanRule:
        assert isinstance(self._rules[0], BooleanRule)
        return self._rules[0]

    @cached_property
    def _thresholds(self) -> tuple[ThresholdFamily, ThresholdFamily] | None:
        first, second = self._parts
        if isinstance(first, ThresholdFamily) and isinstance(second, ThresholdFamily):
            return first, second
        return None

    def _prepare(self) -> None:
        _ = self._team.plane

    def _at(self, below_first: int, below_second: int) -> FusedPolicy:
        assert self._thresholds is not None
        first, second = self._thresholds
        parts = first._above(int(below_first)), second._above(int(below_second))
        return FusedPolicy(self.decisions, parts, self._rule)

    def _search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        if self.name in ("first", "second"):
            alone = [part._search(objective) for part in self._parts]
            policy = FusedPolicy(self.decisions, tuple(found.policy for found in alone), self._rule)
            return SearchResult(policy, alone[self._rule.uses(2)[0]].bound)
        return super()._search(objective)

    def _starts(self, objective: Objective) -> list[FusedPolicy]:
        frontier = self._frontier()
        return super()._starts(objective) if frontier is None else [frontier.best(objective).policy]

    def _minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        if self._thresholds is None:
            return super()._minimise(losses, start)
        first, second = self._thresholds
        sides, alarms, best = (
            [1 - self._rule.positive, self._rule.positive],
            self._rule.alarms,
            None,
        )
        table = losses.table[np.ix_(sides, sides)]
        # On many events, halving the plane is far quicker than the sweep unless the loss is flat.
        halves = len(self._events) > _EVENTS_FOR_THE_PLANE and not self.is_flat
        if halves and table.any() and not table.diagonal().any():
            assert self._team.plane is not None
            costs = np.array([table[0, 1], table[1, 0]])
            best = self._team.plane.cheapest(alarms, costs, _PLANE_VISITS * len(self._events))
        if best is None:
            own = losses.table.T[sides].take(losses.rows, axis=1) * losses.weights
            best = best_pair(first._line, second._line, own, alarms)
        return SearchResult(self._at(best[0], best[1]), best[2])

    def _size(self) -> int | None:
        if self._thresholds is None:
            return super()._size()
        size = math.prod(len(part._line.edges) for part in self._thresholds)
        return size if size <= _MOST_PAIRS_TO_LIST else None

    def _enumerate(self) -> Points[FusedPolicy]:
        if self._thresholds is None:
            return super()._enumerate()
        first, second = (part._line for part in self._thresholds)
        rows, columns = len(first.edges), len(second.edges)
        weights = np.zeros((rows - 1, columns - 1, 2))
        np.add.at(weights, (first.ranks, second.ranks, self._events.codes), self._outcomes.weights)
        counts = np.zeros((rows, columns, 2, 2))
        for x, y in np.ndindex(2, 2):
            side = self._rule.alarms[x, y] == self._rule.positive
            counts[..., int(side)] += _on_side(_on_side(weights, 0, x), 1, y)
        return Points(counts.reshape(-1, 2, 2), lambda index: self._at(*divmod(index, columns)))

    def _frontier(self) -> Points[FusedPolicy] | None:
        if self._thresholds is None:
            return None if self._size() is None else self._enumerate()
        return self._curve

    @cached_property
    def _curve(self) -> Points[FusedPolicy]:
        plane, positive = self._team.plane, self._rule.positive
        assert plane is not None
        points = plane.frontier(self._rule.alarms)
        counts = np.empty((len(points), 2, 2))
        for side, truth in enumerate((1 - positive, positive)):
            counts[:, truth, positive] = points[:, side] * plane.units[side]
            counts[:, truth, 1 - positive] = (plane.totals[side] - points[:, side]) * plane.units[
                side
            ]
        return Points(counts, lambda index: self._at(*points[index, 2:]), whole=False)


def _on_side(weights: Floats, axis: int, passing: int) -> Floats:
    """For each cut along an axis, the weight that passes it, or that is under it."""
    ordered = np.flip(weights, axis) if passing else weights
    sums = np.insert(np.cumsum(ordered, axis=axis), 0, 0, axis=axis)
    return np.flip(sums, axis) if passing else sums
