"""The family of fused policies under one rule, searched one system at a time."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.families.system import SystemFamily
from rocfold.fusion.ensemble import Ensemble, SinglePolicies
from rocfold.fusion.evidence import Evidence
from rocfold.fusion.policy import Fallback, FusedPolicy, Parts, Rule, labels_given
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.ordering.row_groups import group_rows
from rocfold.runtime.threads import checkpoint, run_each
from rocfold.search.family import Family
from rocfold.search.results import Points, SearchResult

_MOST_ROUNDS = 30
_MOST_RANDOM_STARTS = 6
_FINISHED_STARTS = 2
# In scores visited, so that results never depend on the clock.
_RANDOM_START_WORK = 3_000_000
_MOST_TO_LIST, _LISTING_WORK = 3000, 1_000_000


class FusedFamily(Family[FusedPolicy]):
    """With the rule and the other systems fixed, one system's search is its usual one.

    This class searches under one fixed rule; subclasses choose the rule as well.
    """

    kind = "fusion"

    def __init__(self, team: Ensemble, name: str, rules: Sequence[Rule] = ()) -> None:
        super().__init__(team.events)
        self._team, self._parts, self.name, self._rules = team, team.parts, name, tuple(rules)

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
        points = Points(np.array(counts), lambda index: replace(policy, _rule=self._rules[index]))
        return points.best(objective).policy

    def _prepare(self) -> None:
        """Work that several rules share, done before they go to separate threads."""

    @property
    def _values(self) -> dict[str, Any]:
        return self._team.values

    def _on(self, team: Ensemble) -> Self:
        return type(self)(team, self.name, self._rules)

    def _take(self, rows: Ints | Mask) -> Self:
        return self._on(self._team.take(rows))

    def _fused(self, parts: Parts, losses: Losses, best_single: int) -> FusedPolicy:
        rule = self._rule_for(labels_given(parts, self._values), losses, best_single)
        return FusedPolicy(self.decisions, parts, rule)

    def _with_other_costs(self, policy: FusedPolicy, costs: Floats) -> Points[FusedPolicy]:
        """The policy with its best rule for each of several cost matrices."""
        said, policies = policy._said(self._values), [policy]
        # Events of one class with the same labels act as one heavier event.
        groups, examples = group_rows(np.column_stack([said, self._outcomes.rows]))
        weights = np.bincount(groups, self._outcomes.weights).astype(np.float64)
        merged = Outcomes(self._outcomes.rows[examples], self._outcomes.cells, weights)
        for own in costs if len(policy._parts) == len(self._parts) else ():
            rule = self._rule_for(said[examples], merged.losses(own), self._best_single(policy))
            policies.append(replace(policy, _rule=rule))
        counts = [
            merged.counts(own._rule.apply(said[examples]), costs.shape[1:]) for own in policies
        ]
        return Points(np.array(counts), policies.__getitem__)

    def _singles_for(self, losses: Losses) -> SinglePolicies:
        if self._team.singles is not None:
            return self._team.singles

        def alone(index: int) -> tuple[Any, float]:
            part = self._parts[index]
            if self._team.direct[index]:
                policy = part._minimise(losses, part._untuned()).policy
                return policy, losses.total(part._decide(policy))
            policy = part._untuned() or _varied(part, losses, None, np.random.default_rng(0))
            sums = losses.summed_by(part._decide(policy), len(part.decisions))
            return policy, float(sums.min(axis=1).sum())

        policies, totals = zip(*run_each(alone, range(len(self._parts))))
        return SinglePolicies(policies, int(np.argmin(totals)))

    def _starting_parts(self, losses: Losses, singles: SinglePolicies) -> Iterator[Parts]:
        yield singles.policies
        if all(part.kind == "labels" for part in self._parts):
            return
        if any(untuned := [part._untuned() for part in self._parts]):
            yield tuple(plain or own for plain, own in zip(untuned, singles.policies))
        rng = np.random.default_rng(0)
        affordable = _RANDOM_START_WORK // sum(own.size for own in self._values.values())
        for _ in range(min(_MOST_RANDOM_STARTS, max(2, affordable))):
            yield tuple(
                _varied(part, losses, own, rng, direct)
                for part, own, direct in zip(self._parts, singles.policies, self._team.direct)
            )

    def _size(self) -> int | None:
        sizes = [part._size() for part in self._parts]
        size = len(self._rules) * math.prod(size or 0 for size in sizes)
        return (
            size
            if 0 < size <= min(_MOST_TO_LIST, max(1, _LISTING_WORK // len(self._events)))
            else None
        )

    def _enumerate(self) -> Points[FusedPolicy]:
        each = []
        for part in self._parts:
            points = part._enumerate()
            policies = [points.policy_at(index) for index in range(len(points.counts))]
            each.append([(policy, part._decide(policy).astype(np.int64)) for policy in policies])
        policies, counts = [], []
        for rule, *chosen in itertools.product(self._rules, *each):
            parts, said = zip(*chosen)
            policies.append(FusedPolicy(self.decisions, parts, rule))
            counts.append(self._events.count(rule.apply(np.column_stack(said))))
        return Points(np.array(counts), policies.__getitem__)

    def _finished(self, policy: FusedPolicy, objective: Objective) -> FusedPolicy:
        if len(policy._parts) == 1:
            return policy
        losses = self._outcomes.losses(objective.losses_near(self._counts(policy)))
        widths, names = [len(part.decisions) for part in policy._parts], list(self._values)

        def alone(name: str) -> Any:
            index, singles = names.index(name), self._team.singles
            if not self._team.direct[index]:
                return None
            if singles is not None and singles.goal is objective.goal:
                return singles.policies[index]
            return self._parts[index]._search(objective).policy

        evidence = Evidence.fit(policy._said(self._values), widths, losses)
        return replace(
            policy, _fallback=Fallback(evidence, tuple(run_each(alone, list(policy.systems))))
        )

    def _minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        if start is not None and len(start._parts) == len(self._parts):
            first = self._fused(start._parts, losses, self._best_single(start))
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
        kinds = [self._parts[index].kind for index in self._tunable(policy)]
        return not kinds or (
            len(self._rules) == 1 and kinds in (["threshold"], ["cutpoints"], ["setting"])
        )

    def _alternate(
        self, policy: FusedPolicy, losses: Losses, rounds: int = _MOST_ROUNDS
    ) -> tuple[FusedPolicy, float]:
        said = policy._said(self._values)
        least = losses.total(policy._rule.apply(said))
        for _ in range(rounds):
            before = least
            for index in self._tunable(policy):
                checkpoint()
                groups, rows, decided = _contexts(policy, said, index, losses.rows)
                table = losses.table[rows[:, None], decided]
                own = Losses(groups, table, losses.weights)
                part = self._parts[index]._minimise(own, policy._parts[index]).policy
                if part is policy._parts[index]:
                    continue
                policy = self._with_part(policy, said, index, part)
                rule = self._rule_for(said, losses, self._best_single(policy))
                policy = replace(policy, _rule=rule)
            least = losses.total(policy._rule.apply(said))
            if not improves(least, before):
                break
        return policy, least

    def _climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        if len(start._parts) < len(self._parts):
            return start
        policy, said, least = start, start._said(self._values), np.inf
        for _ in range(_MOST_ROUNDS):
            policy = self._climb_rule(policy, said, outcomes, objective)
            for index in self._tunable(policy):
                groups, rows, decided = _contexts(policy, said, index, outcomes.rows)
                own = Outcomes(groups, outcomes.cells[rows[:, None], decided], outcomes.weights)
                part = self._parts[index]._climb(policy._parts[index], own, objective)
                policy = self._with_part(policy, said, index, part)
            before = least
            least = objective.merit(outcomes.counts(policy._rule.apply(said), objective.axes.shape))
            if not improves(least, before):
                break
        return policy

    def _starts(self, objective: Objective) -> list[FusedPolicy]:
        return [
            self._minimise(self._outcomes.losses(matrix)).policy
            for matrix in objective.error_losses()
        ]

    def _tunable(self, policy: FusedPolicy) -> list[int]:
        used = policy._rule.uses(len(self._parts))
        return [index for index in used if self._parts[index].kind != "labels"]

    def _with_part(self, policy: FusedPolicy, said: Ints, index: int, part: Any) -> FusedPolicy:
        """The policy with one system's part replaced; `said` is updated to match."""
        said[:, index] = self._parts[index]._decide(part)
        return replace(policy, _parts=(*policy._parts[:index], part, *policy._parts[index + 1 :]))


def _contexts(policy: FusedPolicy, said: Ints, index: int, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Group the events by their row and by what the other systems say.

    Returns each event's group, each group's row, and the fused decision in each group for each
    label that system `index` may give.
    """
    keys = said.copy(order="F")
    keys[:, index] = rows
    groups, examples = group_rows(keys)
    width = len(policy._parts[index].decisions)
    variants = np.repeat(said[examples], width, axis=0)
    variants[:, index] = np.tile(np.arange(width), len(examples))
    return groups.astype(np.int64), rows[examples], policy._rule.apply(variants).reshape(-1, width)


def _varied(
    part: SystemFamily[Any],
    losses: Losses,
    start: Any,
    rng: np.random.Generator,
    direct: bool = False,
) -> Any:
    """A random start. Systems that lean to different classes tell a rule more than copies do."""
    if direct:
        table = losses.table * np.exp(rng.normal(size=(len(losses.table), 1)))
        return part._minimise(Losses(losses.rows, table, losses.weights), start).policy
    # Labels of its own have no costs, so draw any of its policies.
    if part.kind == "labels":
        return part._untuned()
    if isinstance(part, ThresholdFamily):
        return part._above(int(rng.uniform(0.2, 0.8) * len(part._line.levels)))
    return part._sample([start or part._untuned()], 1, rng).policy_at(0)
