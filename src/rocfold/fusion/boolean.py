"""The search under a Boolean rule over two two-class systems, and those rules' names."""

import math
from collections.abc import Sequence

from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rule_spec import (
    NEEDS_OF_ALARMS,
    FusionShape,
    NamedRule,
    RuleRequest,
    RuleSpec,
    needs_two_systems,
)
from rocfold.fusion.rules.boolean import BOOLEAN_RULES, BooleanRule
from rocfold.fusion.rules.voting import K_OF_N_NAME, VotesRule
from rocfold.fusion.threshold_pairs import ThresholdPairs
from rocfold.goals.losses import Losses
from rocfold.goals.objective import Objective
from rocfold.runtime.caching import cached_property
from rocfold.search.results import Points, SearchResult

# Above this many events, halving the plane is tried before the sweep.
_EVENTS_FOR_THE_PLANE = 5_000
# It is given up after this many visits for each event.
_PLANE_VISITS = 400
_MOST_PAIRS_TO_LIST = 20_000


class BooleanFamily(FusedFamily):
    """Fusions of two two-class systems under one Boolean rule.

    For two scores, its search is exact over all pairs of thresholds for any monotone or linear
    objective. Other systems are searched as under any fixed rule.
    """

    # A caller sets it where the loss is known to be nearly the same for most pairs.
    is_flat = False

    @property
    def rule(self) -> BooleanRule:
        """Its one rule."""
        return BooleanRule.expect(self._rules[0])

    @property
    def boolean_rule(self) -> BooleanRule:
        return self.rule

    @cached_property
    def _pairs(self) -> ThresholdPairs | None:
        """Its policies as pairs of thresholds, if both systems are scores."""
        first, second = (part.as_thresholds() for part in self.parts)
        if first is None or second is None:
            return None
        return ThresholdPairs(self.ensemble, first, second, self.rule)

    def prepare(self) -> None:
        # The ensemble builds its plane when first asked, and keeps it for every rule.
        _ = self.ensemble.plane

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        followed = self.rule.followed_system
        if followed is None:
            return super().search(objective)
        # The fusion is then one system alone, whose own bound holds.
        results = [part.search(objective) for part in self.parts]
        parts = tuple(result.policy for result in results)
        return SearchResult(FusedPolicy(self.decisions, parts, self.rule), results[followed].bound)

    def starts(self, objective: Objective) -> list[FusedPolicy]:
        frontier = self.frontier()
        if frontier is None:
            return super().starts(objective)
        return [frontier.best(objective).policy]

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        if self._pairs is None:
            return super().minimise(losses, start)
        best = None
        # On many events, halving the plane is far quicker than the sweep unless the loss is flat.
        if len(self.events) > _EVENTS_FOR_THE_PLANE and not self.is_flat:
            best = self._pairs.cheapest_by_halving(losses, _PLANE_VISITS * len(self.events))
        if best is None:
            best = self._pairs.cheapest_by_sweep(losses)
        return SearchResult(self._pairs.policy_at(best.below_first, best.below_second), best.loss)

    def size(self) -> int | None:
        if self._pairs is None:
            return super().size()
        size = math.prod(self._pairs.shape)
        return size if size <= _MOST_PAIRS_TO_LIST else None

    def enumerate(self) -> Points[FusedPolicy]:
        if self._pairs is None:
            return super().enumerate()
        return self._pairs.enumerate()

    def frontier(self) -> Points[FusedPolicy] | None:
        if self._pairs is not None:
            return self._pairs.curve
        if self.size() is None:
            return None
        return self.enumerate()

    def frontier_for(self, objective: Objective) -> Points[FusedPolicy] | None:
        # A user's function would be called for every cell, and there are more cells than points.
        if self._pairs is None or not objective.vectorised:
            return self.frontier()
        return self._pairs.curve_for(objective)

    def frontier_among(self, members: Sequence[FusedFamily]) -> Points[FusedPolicy] | None:
        if self._pairs is None:
            return self.frontier()
        rivals = [member.boolean_rule for member in members if member is not self]
        return self._pairs.curve_among([rule for rule in rivals if rule is not None])


def boolean_spec(name: str, shape: FusionShape) -> RuleSpec:
    """Return the spec of the Boolean rule of this name, for two two-class systems."""
    rule = BooleanRule(name, shape.positive(name))
    return RuleSpec(group=name, name=name, family=BooleanFamily, rules=(rule,), boolean_rule=rule)


def _build_for_two(request: RuleRequest) -> list[RuleSpec]:
    return [boolean_spec(request.name, request.shape)]


def _build_and_or(request: RuleRequest) -> list[RuleSpec]:
    """Return AND or OR. Over more than two systems they are votes: n of n, and 1 of n."""
    count = request.shape.system_count
    if count == 2:
        return _build_for_two(request)
    needed = count if request.name == "and" else 1
    rule = VotesRule(request.name, needed, request.shape.positive(request.name))
    return [RuleSpec(group=K_OF_N_NAME, name=rule.name, family=FusedFamily, rules=(rule,))]


def _entry(name: str) -> NamedRule:
    if name in ("and", "or"):
        return NamedRule(name, needs=NEEDS_OF_ALARMS, build=_build_and_or)
    return NamedRule(name, needs=(*NEEDS_OF_ALARMS, needs_two_systems), build=_build_for_two)


BOOLEANS = tuple(_entry(name) for name in BOOLEAN_RULES)
