"""The family of all policies that follow one fitted transform."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.events import Events
from rocfold.core.systems import CLASS_SCORES, Source, System
from rocfold.families.bayes.policy import BayesPolicy
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.families.fitted.least_cost import LeastCostFamily
from rocfold.families.system import AnySystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.policies.base import BarePolicy, Values
from rocfold.policies.transformed import TransformedPolicy
from rocfold.runtime.caching import cached_property
from rocfold.search.event_family import EventFamily
from rocfold.search.results import Points, SearchResult
from rocfold.transforms.base import Transform

# What a policy calls the probabilities, in its words and its file.
_OUTPUT_NAME = "p"
_CUT_DECIMALS = 4


class FittedFamily(EventFamily[TransformedPolicy]):
    """The policies that decide from a transform's probabilities, where classes have these `shares`.

    They are thresholds for two classes and two decisions, and otherwise least-cost rules. Its
    search aims at new events, and proves nothing. `probabilities` may stand in for the transform's
    own, so that a rule can be tuned on those of fits that had not seen the events.
    """

    kind = "transformed"
    policy_type: ClassVar[type[TransformedPolicy]] = TransformedPolicy

    def __init__(
        self,
        events: Events,
        systems: Sequence[System],
        transform: Transform,
        shares: Floats,
        probabilities: Floats | None = None,
    ) -> None:
        super().__init__(events)
        self.systems = systems
        self.transform = transform
        self.shares = shares
        self._probabilities = probabilities

    def with_probabilities(self, probabilities: Floats | None) -> Self:
        """Return the family on these probabilities, or for None on its own, not yet computed."""
        return type(self)(self.events, self.systems, self.transform, self.shares, probabilities)

    @cached_property
    def least_cost_rules(self) -> LeastCostFamily:
        probabilities = self._probabilities
        if probabilities is None:
            probabilities = self.transform([system.values for system in self.systems])
        output = System(Source(_OUTPUT_NAME, CLASS_SCORES, self.labels), probabilities)
        return LeastCostFamily(self.events, output, self.shares)

    @cached_property
    def _thresholds(self) -> ThresholdFamily | None:
        axes = self.events.axes
        if len(axes.labels) > 2 or axes.extra:
            return None
        return ThresholdFamily(self.events, self.least_cost_rules.system)

    @property
    def rules(self) -> AnySystemFamily:
        """The family of the policies that follow the transform, on its probabilities."""
        return self._thresholds or self.least_cost_rules

    def followed_by(self, rule: BarePolicy) -> TransformedPolicy:
        """Return the policy that transforms the systems' outputs, and then applies this rule."""
        sources = tuple(system.source for system in self.systems)
        return self.policy_type(self.decisions, sources, self.transform, rule)

    @property
    def values(self) -> Values:
        return {system.source.name: system.values for system in self.systems}

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)(
            self.events.take(rows),
            [system.take(rows) for system in self.systems],
            self.transform,
            self.shares,
            None if self._probabilities is None else self._probabilities[rows],
        )

    def decide(self, policy: TransformedPolicy) -> Ints:
        return self.rules.decide(policy.then)

    def search(self, objective: Objective) -> SearchResult[TransformedPolicy]:
        rule = None if self._thresholds is None else self._derived_cut(self._thresholds, objective)
        return SearchResult(self.followed_by(rule or self.rules.search(objective).policy))

    def _derived_cut(self, thresholds: ThresholdFamily, objective: Objective) -> BarePolicy | None:
        """Return the threshold on the log odds that decides as the derived rule does, if any."""
        rule = self.least_cost_rules.derived_rule(objective)
        return None if rule is None else self._as_cut(thresholds, rule)

    def simplified(self, rule: BayesPolicy) -> BarePolicy:
        """Return a least-cost rule as a threshold, if it is one."""
        cut = None if self._thresholds is None else self._as_cut(self._thresholds, rule)
        return cut or rule

    @staticmethod
    def _as_cut(thresholds: ThresholdFamily, rule: BayesPolicy) -> BarePolicy | None:
        positive = thresholds.positive
        # The price of a budget falls on right decisions too, so errors count by what they add.
        regrets = rule.matrix - rule.matrix.diagonal()[:, None]
        false_alarm = regrets[1 - positive, positive]
        miss = regrets[positive, 1 - positive]
        if false_alarm <= 0 or miss <= 0:
            return None
        return thresholds.policy_at(round(math.log(false_alarm / miss), _CUT_DECIMALS) + 0.0)

    def minimise(
        self, losses: Losses, start: TransformedPolicy | None = None
    ) -> SearchResult[TransformedPolicy]:
        result = self.rules.minimise(losses, None if start is None else start.then)
        return SearchResult(self.followed_by(result.policy), result.bound)

    @cached_property
    def outcomes(self) -> Outcomes:
        # The rules know their own losses by the identity of these.
        return self.rules.outcomes

    def climb(
        self, start: TransformedPolicy, outcomes: Outcomes, objective: Objective
    ) -> TransformedPolicy:
        return self.followed_by(self.rules.climb(start.then, outcomes, objective))

    def size(self) -> int | None:
        return self.rules.size()

    def enumerate(self) -> Points[TransformedPolicy]:
        return self._following(self.rules.enumerate())

    def sample(
        self, around: list[TransformedPolicy], count: int, rng: np.random.Generator
    ) -> Points[TransformedPolicy]:
        return self._following(self.rules.sample([policy.then for policy in around], count, rng))

    def _following(self, rules: Points[Any]) -> Points[TransformedPolicy]:
        return rules.with_policies(functools.partial(self._policy_at, rules.policy_at))

    def _policy_at(self, rule_at: Callable[[int], BarePolicy], index: int) -> TransformedPolicy:
        return self.followed_by(rule_at(index))
