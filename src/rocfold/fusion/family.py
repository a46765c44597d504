"""The family of fused policies under one rule, searched one system at a time.

Throughout, `labels` are the codes that a policy's parts give, with a row per event and a column per
system.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.families.quick import quick_search
from rocfold.families.system import AnySystemFamily
from rocfold.fusion.contexts import contexts_of
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.policy import Fallback, FusedPolicy, labels_given
from rocfold.fusion.rules.base import Parts, Rule
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.starting import single_policies, starting_parts
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.ordering.row_groups import group_rows
from rocfold.policies.base import Values
from rocfold.policies.system import SystemPolicy
from rocfold.runtime.threads import checkpoint, run_each
from rocfold.search.event_family import EventFamily
from rocfold.search.results import Points, SearchResult

# In a round, each system is tuned once.
_MOST_ROUNDS = 30
_STARTS_TO_FINISH = 2
# A family is listed only if it has few policies, and applying them all visits few events.
_MOST_TO_LIST = 3000
_LISTING_WORK = 1_000_000


class _Tuned(NamedTuple):
    """A policy with its total loss."""

    policy: FusedPolicy
    loss: float


class FusedFamily(EventFamily[FusedPolicy]):
    """Every fusion of the ensemble's systems under a rule.

    With the rule and the other systems fixed, one system's search is its usual one, so the search
    takes the systems in turn. This class has one fixed rule. A subclass that chooses among `rules`
    overrides `_best_rule`; one that fits its rule to the events has no `rules`, and overrides
    `_climb_rule` too.
    """

    kind = "fusion"
    is_slow_to_search = True

    def __init__(self, ensemble: Ensemble, name: str, rules: Sequence[Rule] = ()) -> None:
        super().__init__(ensemble.events)
        self.ensemble = ensemble
        self.parts = ensemble.parts
        self.name = name
        self._rules = tuple(rules)

    @classmethod
    def whole(cls, ensemble: Ensemble, name: str, rules: Sequence[Rule] = ()) -> "FusedFamily":
        """Return the family of all this kind's policies, whose search leaves no system out."""
        return cls(ensemble, name, rules)

    @property
    def values(self) -> Values:
        return self.ensemble.values

    def take(self, rows: Ints | Mask) -> Self:
        return type(self)(self.ensemble.take(rows), self.name, self._rules)

    def prepare(self) -> None:
        """Do any work that several rules share, before their searches go to separate threads."""

    @property
    def boolean_rule(self) -> BooleanRule | None:
        """Its one rule, if that is a Boolean rule over two systems."""
        return None

    def frontier_among(self, members: Sequence["FusedFamily"]) -> Points[FusedPolicy] | None:
        """Return its share of these families' joint frontier, which may lack what they match."""
        return self.frontier()

    # Choosing the rule, for labels that stay as they are.

    def _best_rule(self, labels: Ints, losses: Losses, best_single: int) -> Rule:
        """Return this family's rule of least loss for these labels.

        `best_single` is the index of the system to follow where the events do not settle it.
        """
        return self._rules[0]

    def _best_single(self, policy: FusedPolicy) -> int:
        """Return the `best_single` with which to choose the policy's rule anew."""
        return 0

    def _climb_rule(
        self, policy: FusedPolicy, labels: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        """Return the policy with a rule whose merit for these labels is at least as good."""
        if len(self._rules) < 2:
            return policy
        counts = [outcomes.counts(rule.apply(labels), objective.axes.shape) for rule in self._rules]
        points = Points(np.array(counts), functools.partial(self._with_rule_at, policy))
        return points.best(objective).policy

    def _with_rule_at(self, policy: FusedPolicy, index: int) -> FusedPolicy:
        return replace(policy, rule=self._rules[index])

    def _fused(self, parts: Parts, losses: Losses, best_single: int) -> FusedPolicy:
        """Return the policy of these parts under their best rule."""
        rule = self._best_rule(labels_given(parts, self.values), losses, best_single)
        return FusedPolicy(self.decisions, parts, rule)

    def with_other_costs(self, policy: FusedPolicy, costs: Floats) -> Points[FusedPolicy]:
        """Return the policy, then its parts under their best rule for each of the cost matrices."""
        labels = policy.labels_given(self.values)
        # Events of one class with the same labels act as one heavier event.
        groups, examples = group_rows(np.column_stack([labels, self.outcomes.rows]))
        weights = np.bincount(groups, self.outcomes.weights).astype(np.float64)
        merged = Outcomes(self.outcomes.rows[examples], self.outcomes.cells, weights)
        tuples = labels[examples]

        variants = [policy]
        if self._has_every_system(policy):
            for matrix in costs:
                rule = self._best_rule(tuples, merged.losses(matrix), self._best_single(policy))
                variants.append(replace(policy, rule=rule))
        counts = [
            merged.counts(variant.rule.apply(tuples), costs.shape[1:]) for variant in variants
        ]
        return Points(np.array(counts), variants.__getitem__)

    # Listing every policy.

    def size(self) -> int | None:
        if not self._rules:
            return None
        part_sizes = [part.size() for part in self.parts]
        known_sizes = [size for size in part_sizes if size is not None]
        if len(known_sizes) < len(part_sizes):
            return None
        size = len(self._rules) * math.prod(known_sizes)
        affordable = max(1, _LISTING_WORK // len(self.events))
        return size if 0 < size <= min(_MOST_TO_LIST, affordable) else None

    def enumerate(self) -> Points[FusedPolicy]:
        options_by_system = [_policies_with_labels(part) for part in self.parts]
        policies = []
        counts = []
        for rule in self._rules:
            for options in itertools.product(*options_by_system):
                parts, columns = zip(*options)
                policies.append(FusedPolicy(self.decisions, parts, rule))
                counts.append(self.events.count(rule.apply(np.column_stack(columns))))
        return Points(np.array(counts), policies.__getitem__)

    # Searching, one system at a time.

    def starts(self, objective: Objective) -> list[FusedPolicy]:
        return [
            self.minimise(self.outcomes.losses(matrix)).policy
            for matrix in objective.error_losses()
        ]

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        if start is not None and self._can_step_from(start):
            refitted = self._fused(start.parts, losses, self._best_single(start))
            return SearchResult(self._alternate(refitted, losses).policy)
        singles = single_policies(self.ensemble, losses)
        # One round shows which starts are worth finishing.
        begun = [
            self._alternate(self._fused(parts, losses, singles.best), losses, rounds=1)
            for parts in starting_parts(self.ensemble, losses, singles)
        ]
        begun.sort(key=attrgetter("loss"))
        finished = [self._alternate(run.policy, losses) for run in begun[:_STARTS_TO_FINISH]]
        best = min(finished, key=attrgetter("loss"))
        bound = best.loss if self._alternation_is_exact(best.policy) else None
        return SearchResult(best.policy, bound)

    def _alternation_is_exact(self, policy: FusedPolicy) -> bool:
        """Return whether `_alternate`, having ended at this policy, must have found the least loss.

        It has if there is no system to tune, or if there is one rule and one system to tune, whose
        own search is exact.
        """
        tunable = [self.parts[index] for index in self._tunable_systems(policy)]
        if not tunable:
            return True
        return len(self._rules) == 1 and len(tunable) == 1 and tunable[0].minimises_exactly

    def _alternate(self, policy: FusedPolicy, losses: Losses, rounds: int = _MOST_ROUNDS) -> _Tuned:
        """Tune each system in turn, and the rule after each, until a round gains nothing."""
        labels = policy.labels_given(self.values)
        loss = losses.total(policy.rule.apply(labels))
        for _ in range(rounds):
            for index in self._tunable_systems(policy):
                checkpoint()
                part_losses = contexts_of(policy, labels, index, losses.rows).losses(losses)
                part = self.parts[index].minimise(part_losses, policy.parts[index]).policy
                if part is policy.parts[index]:
                    continue
                policy = self._with_part(policy, labels, index, part)
                rule = self._best_rule(labels, losses, self._best_single(policy))
                policy = replace(policy, rule=rule)
            previous_loss = loss
            loss = losses.total(policy.rule.apply(labels))
            if not improves(loss, previous_loss):
                break
        return _Tuned(policy, loss)

    def climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        if not self._has_every_system(start):
            return start
        policy = start
        labels = start.labels_given(self.values)
        merit = np.inf
        for _ in range(_MOST_ROUNDS):
            policy = self._climb_rule(policy, labels, outcomes, objective)
            for index in self._tunable_systems(policy):
                part_outcomes = contexts_of(policy, labels, index, outcomes.rows).outcomes(outcomes)
                part = self.parts[index].climb(policy.parts[index], part_outcomes, objective)
                policy = self._with_part(policy, labels, index, part)
            previous_merit = merit
            counts = outcomes.counts(policy.rule.apply(labels), objective.axes.shape)
            merit = objective.merit(counts)
            if not improves(merit, previous_merit):
                break
        return policy

    def _has_every_system(self, policy: FusedPolicy) -> bool:
        """Return whether the policy has a part for each system. The default table may drop some."""
        return len(policy.parts) == len(self.parts)

    def _can_step_from(self, policy: FusedPolicy) -> bool:
        """Return whether every part is of its family's kind. A smooth fit may give other kinds."""
        return self._has_every_system(policy) and all(
            isinstance(policy.parts[index], self.parts[index].policy_type)
            for index in self._tunable_systems(policy)
        )

    def _tunable_systems(self, policy: FusedPolicy) -> list[int]:
        """Return the indices of the systems that the rule reads and that have something to tune."""
        used = policy.rule.uses(len(self.parts))
        return [index for index in used if not self.parts[index].is_fixed]

    def _with_part(
        self, policy: FusedPolicy, labels: Ints, index: int, part: SystemPolicy
    ) -> FusedPolicy:
        """Return the policy with one system's part replaced, and update `labels` to match."""
        labels[:, index] = self.parts[index].decide(part)
        return replace(policy, parts=(*policy.parts[:index], part, *policy.parts[index + 1 :]))

    # Making the chosen policy ready for missing scores.

    def finished(self, policy: FusedPolicy, objective: Objective) -> FusedPolicy:
        """Return the policy with a fallback for events that lack a system's score."""
        if len(policy.parts) == 1:
            return policy
        losses = self.outcomes.losses(objective.losses_near(self.counts(policy)))
        widths = [len(part.decisions) for part in policy.parts]
        evidence = Evidence.fit(policy.labels_given(self.values), widths, losses)
        alone = run_each(functools.partial(self._best_alone, objective), policy.system_names)
        return replace(policy, fallback=Fallback(evidence, tuple(alone)))

    def _best_alone(self, objective: Objective, system_name: str) -> SystemPolicy | None:
        """Return a system's own best policy, or None if its labels are not the decisions."""
        index = list(self.values).index(system_name)
        if not self.ensemble.gives_decisions[index]:
            return None
        singles = self.ensemble.singles
        if singles is not None and singles.goal is objective.goal:
            return singles.policies[index]
        part = self.parts[index]
        is_hurried = objective.goal.effort == 0
        result = quick_search(part, objective) if is_hurried else part.search(objective)
        policy: SystemPolicy = result.policy
        return policy


def _policies_with_labels(part: AnySystemFamily) -> list[tuple[SystemPolicy, Ints]]:
    """Return every policy of one system, each with the labels that it gives the events."""
    points = part.enumerate()
    policies = [points.policy_at(index) for index in range(len(points.counts))]
    return [(policy, part.decide(policy).astype(np.int64)) for policy in policies]
