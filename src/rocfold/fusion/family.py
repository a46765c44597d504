"""The family of fused policies under one rule, searched one system at a time."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.families.system import AnySystemFamily
from rocfold.fusion.ensemble import Ensemble, SinglePolicies
from rocfold.fusion.policy import Fallback, FusedPolicy, labels_given
from rocfold.fusion.rules.base import Parts, Rule
from rocfold.fusion.rules.evidence import Evidence
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.ordering.row_groups import group_rows
from rocfold.policies.base import Values
from rocfold.runtime.threads import checkpoint, run_each
from rocfold.search.event_family import EventFamily
from rocfold.search.results import Points, SearchResult

_MOST_ROUNDS = 30
_MOST_RANDOM_STARTS = 6
_FINISHED_STARTS = 2
# In scores visited, so that results never depend on the clock.
_RANDOM_START_WORK = 3_000_000
_MOST_TO_LIST, _LISTING_WORK = 3000, 1_000_000


class FusedFamily(EventFamily[FusedPolicy]):
    """With the rule and the other systems fixed, one system's search is its usual one.

    This class searches under one fixed rule; subclasses choose the rule as well.
    """

    kind = "fusion"
    is_slow_to_search = True

    def __init__(self, ensemble: Ensemble, name: str, rules: Sequence[Rule] = ()) -> None:
        super().__init__(ensemble.events)
        self.ensemble, self.parts, self.name, self._rules = (
            ensemble,
            ensemble.parts,
            name,
            tuple(rules),
        )

    def _rule_for(self, said: Ints, losses: Losses, best_single: int) -> Rule:
        """This family's rule of least loss for these labels."""
        return self._rules[0]

    def _best_single(self, policy: FusedPolicy) -> int:
        return 0

    def _climb_rule(
        self, policy: FusedPolicy, said: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        if len(self._rules) < 2:
            return policy
        counts = [outcomes.counts(rule.apply(said), objective.axes.shape) for rule in self._rules]
        points = Points(np.array(counts), lambda index: replace(policy, rule=self._rules[index]))
        return points.best(objective).policy

    def prepare(self) -> None:
        """Work that several rules share, done before they go to separate threads."""

    @property
    def values(self) -> Values:
        return self.ensemble.values

    def on(self, ensemble: Ensemble) -> Self:
        return type(self)(ensemble, self.name, self._rules)

    def take(self, rows: Ints | Mask) -> Self:
        return self.on(self.ensemble.take(rows))

    def _fused(self, parts: Parts, losses: Losses, best_single: int) -> FusedPolicy:
        rule = self._rule_for(labels_given(parts, self.values), losses, best_single)
        return FusedPolicy(self.decisions, parts, rule)

    def with_other_costs(self, policy: FusedPolicy, costs: Floats) -> Points[FusedPolicy]:
        """The policy with its best rule for each of several cost matrices."""
        said, policies = policy.labels_given(self.values), [policy]
        # Events of one class with the same labels act as one heavier event.
        groups, examples = group_rows(np.column_stack([said, self.outcomes.rows]))
        weights = np.bincount(groups, self.outcomes.weights).astype(np.float64)
        merged = Outcomes(self.outcomes.rows[examples], self.outcomes.cells, weights)
        for own in costs if len(policy.parts) == len(self.parts) else ():
            rule = self._rule_for(said[examples], merged.losses(own), self._best_single(policy))
            policies.append(replace(policy, rule=rule))
        counts = [
            merged.counts(own.rule.apply(said[examples]), costs.shape[1:]) for own in policies
        ]
        return Points(np.array(counts), policies.__getitem__)

    def _singles_for(self, losses: Losses) -> SinglePolicies:
        if self.ensemble.singles is not None:
            return self.ensemble.singles

        def alone(index: int) -> tuple[Any, float]:
            part = self.parts[index]
            if self.ensemble.direct[index]:
                policy = part.minimise(losses, part.untuned()).policy
                return policy, losses.total(part.decide(policy))
            policy = part.untuned() or _varied(part, losses, None, np.random.default_rng(0))
            sums = losses.summed_by(part.decide(policy), len(part.decisions))
            return policy, float(sums.min(axis=1).sum())

        policies, totals = zip(*run_each(alone, range(len(self.parts))))
        return SinglePolicies(policies, int(np.argmin(totals)))

    def _starting_parts(self, losses: Losses, singles: SinglePolicies) -> Iterator[Parts]:
        yield singles.policies
        if all(part.is_fixed for part in self.parts):
            return
        if any(untuned := [part.untuned() for part in self.parts]):
            yield tuple(plain or own for plain, own in zip(untuned, singles.policies))
        rng = np.random.default_rng(0)
        affordable = _RANDOM_START_WORK // sum(own.size for own in self.values.values())
        for _ in range(min(_MOST_RANDOM_STARTS, max(2, affordable))):
            yield tuple(
                _varied(part, losses, own, rng, direct)
                for part, own, direct in zip(self.parts, singles.policies, self.ensemble.direct)
            )

    def size(self) -> int | None:
        sizes = [part.size() for part in self.parts]
        size = len(self._rules) * math.prod(size or 0 for size in sizes)
        return (
            size
            if 0 < size <= min(_MOST_TO_LIST, max(1, _LISTING_WORK // len(self.events)))
            else None
        )

    def enumerate(self) -> Points[FusedPolicy]:
        each = []
        for part in self.parts:
            points = part.enumerate()
            policies = [points.policy_at(index) for index in range(len(points.counts))]
            each.append([(policy, part.decide(policy).astype(np.int64)) for policy in policies])
        policies, counts = [], []
        for rule, *chosen in itertools.product(self._rules, *each):
            parts, said = zip(*chosen)
            policies.append(FusedPolicy(self.decisions, parts, rule))
            counts.append(self.events.count(rule.apply(np.column_stack(said))))
        return Points(np.array(counts), policies.__getitem__)

    def finished(self, policy: FusedPolicy, objective: Objective) -> FusedPolicy:
        if len(policy.parts) == 1:
            return policy
        losses = self.outcomes.losses(objective.losses_near(self.counts(policy)))
        widths, names = [len(part.decisions) for part in policy.parts], list(self.values)

        def alone(name: str) -> Any:
            index, singles = names.index(name), self.ensemble.singles
            if not self.ensemble.direct[index]:
                return None
            if singles is not None and singles.goal is objective.goal:
                return singles.policies[index]
            return self.parts[index].search(objective).policy

        evidence = Evidence.fit(policy.labels_given(self.values), widths, losses)
        return replace(
            policy, fallback=Fallback(evidence, tuple(run_each(alone, list(policy.system_names))))
        )

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        if start is not None and len(start.parts) == len(self.parts):
            first = self._fused(start.parts, losses, self._best_single(start))
            return SearchResult(self._alternate(first, losses)[0])
        singles = self._singles_for(losses)
        # One round shows which starts are worth finishing.
        begun = [
            self._alternate(self._fused(parts, losses, singles.best), losses, rounds=1)
            for parts in self._starting_parts(losses, singles)
        ]
        begun.sort(key=lambda run: run[1])
        finished = [self._alternate(policy, losses) for policy, _ in begun[:_FINISHED_STARTS]]
        best, least = min(finished, key=lambda run: run[1])
        return SearchResult(best, least if self._alternation_is_exact(best) else None)

    def _alternation_is_exact(self, policy: FusedPolicy) -> bool:
        """With one rule and at most one system to tune, that system's exact search is enough."""
        tunable = [self.parts[index] for index in self._tunable(policy)]
        if not tunable:
            return True
        return len(self._rules) == 1 and len(tunable) == 1 and tunable[0].minimises_exactly

    def _alternate(
        self, policy: FusedPolicy, losses: Losses, rounds: int = _MOST_ROUNDS
    ) -> tuple[FusedPolicy, float]:
        said = policy.labels_given(self.values)
        least = losses.total(policy.rule.apply(said))
        for _ in range(rounds):
            before = least
            for index in self._tunable(policy):
                checkpoint()
                groups, rows, decided = _contexts(policy, said, index, losses.rows)
                table = losses.table[rows[:, None], decided]
                own = Losses(groups, table, losses.weights)
                part = self.parts[index].minimise(own, policy.parts[index]).policy
                if part is policy.parts[index]:
                    continue
                policy = self._with_part(policy, said, index, part)
                rule = self._rule_for(said, losses, self._best_single(policy))
                policy = replace(policy, rule=rule)
            least = losses.total(policy.rule.apply(said))
            if not improves(least, before):
                break
        return policy, least

    def climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        if len(start.parts) < len(self.parts):
            return start
        policy, said, least = start, start.labels_given(self.values), np.inf
        for _ in range(_MOST_ROUNDS):
            policy = self._climb_rule(policy, said, outcomes, objective)
            for index in self._tunable(policy):
                groups, rows, decided = _contexts(policy, said, index, outcomes.rows)
                own = Outcomes(groups, outcomes.cells[rows[:, None], decided], outcomes.weights)
                part = self.parts[index].climb(policy.parts[index], own, objective)
                policy = self._with_part(policy, said, index, part)
            before = least
            least = objective.merit(outcomes.counts(policy.rule.apply(said), objective.axes.shape))
            if not improves(least, before):
                break
        return policy

    def starts(self, objective: Objective) -> list[FusedPolicy]:
        return [
            self.minimise(self.outcomes.losses(matrix)).policy
            for matrix in objective.error_losses()
        ]

    def _tunable(self, policy: FusedPolicy) -> list[int]:
        used = policy.rule.uses(len(self.parts))
        return [index for index in used if not self.parts[index].is_fixed]

    def _with_part(self, policy: FusedPolicy, said: Ints, index: int, part: Any) -> FusedPolicy:
        """The policy with one system's part replaced; `said` is updated to match."""
        said[:, index] = self.parts[index].decide(part)
        return replace(policy, parts=(*policy.parts[:index], part, *policy.parts[index + 1 :]))


def _contexts(policy: FusedPolicy, said: Ints, index: int, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Group the events by their row and by what the other systems say.

    Returns each event's group, each group's row, and the fused decision in each group for each
    label that system `index` may give.
    """
    keys = said.copy(order="F")
    keys[:, index] = rows
    groups, examples = group_rows(keys)
    width = len(policy.parts[index].decisions)
    variants = np.repeat(said[examples], width, axis=0)
    variants[:, index] = np.tile(np.arange(width), len(examples))
    return groups.astype(np.int64), rows[examples], policy.rule.apply(variants).reshape(-1, width)


def _varied(
    part: AnySystemFamily,
    losses: Losses,
    start: Any,
    rng: np.random.Generator,
    direct: bool = False,
) -> Any:
    """A random start. Systems that lean to different classes tell a rule more than copies do."""
    if direct:
        table = losses.table * np.exp(rng.normal(size=(len(losses.table), 1)))
        return part.minimise(Losses(losses.rows, table, losses.weights), start).policy
    # Labels of its own have no costs, so draw any of its policies.
    return part.random_policy(start, rng)
