"""The family of fused policies under one rule, searched one system at a time."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.objective import Losses, Objective, Outcomes, improves
from rocfold.core.ranks import group_rows
from rocfold.core.work import checkpoint
from rocfold.families.base import Family, Found, SystemFamily
from rocfold.fusion.policy import FusedPolicy, Parts, Rule

_MOST_ROUNDS = 30
_MOST_RANDOM_STARTS = 6
_FINISHED_STARTS = 2
# In scores visited, so that results never depend on the clock.
_RANDOM_START_WORK = 3_000_000


@dataclass(frozen=True)
class Singles:
    """Each system's own best policy, and which of the systems is the best."""

    policies: Parts
    best: int


class FusedFamily(Family[FusedPolicy]):
    """With the rule and the other systems fixed, one system's search is its usual one."""

    kind = "fusion"
    name: str

    def __init__(self, parts: Sequence[SystemFamily[Any]], singles: Singles | None = None) -> None:
        super().__init__(parts[0]._events)
        self._parts, self._singles = tuple(parts), singles

    @abstractmethod
    def _rule_for(self, said: Ints, losses: Losses, best_single: int) -> Rule:
        """This family's rule of least loss for these labels."""

    def _best_single(self, policy: FusedPolicy) -> int:
        return 0

    def _climb_rule(
        self, policy: FusedPolicy, said: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        return policy

    @property
    def _values(self) -> list[Any]:
        return [part._values for part in self._parts]

    def _take(self, rows: Ints | Mask) -> Self:
        twin = copy.copy(self)
        vars(twin).pop("_outcomes", None)
        # The singles were tuned on the events that are now being left out.
        FusedFamily.__init__(twin, [part._take(rows) for part in self._parts])
        return twin

    def _fused(self, parts: Parts, losses: Losses, best_single: int) -> FusedPolicy:
        said = np.column_stack([part._decide(own) for part, own in zip(parts, self._values)])
        rule = self._rule_for(said.astype(np.int64), losses, best_single)
        return FusedPolicy(self.decisions, parts, rule)

    def _singles_for(self, losses: Losses) -> Singles:
        if self._singles is not None:
            return self._singles
        policies = tuple(part._minimise(losses, part._untuned()).policy for part in self._parts)
        totals = [losses.total(part._decide(own)) for part, own in zip(self._parts, policies)]
        return Singles(policies, int(np.argmin(totals)))

    def _starting_parts(self, losses: Losses, singles: Singles) -> Iterator[Parts]:
        yield singles.policies
        if all(part.kind == "labels" for part in self._parts):
            return
        yield tuple(part._untuned() or own for part, own in zip(self._parts, singles.policies))
        rng = np.random.default_rng(0)
        affordable = _RANDOM_START_WORK // sum(values.size for values in self._values)
        for _ in range(min(_MOST_RANDOM_STARTS, max(2, affordable))):
            # Systems that lean towards different classes tell the rule more than copies do.
            yield tuple(
                part._minimise(_reweighted(losses, rng), own).policy
                for part, own in zip(self._parts, singles.policies)
            )

    def _minimise(self, losses: Losses, start: FusedPolicy | None = None) -> Found[FusedPolicy]:
        if start is not None:
            first = self._fused(start._parts, losses, self._best_single(start))
            return Found(self._alternate(first, losses)[0])
        singles = self._singles_for(losses)
        # One round shows which starts are worth finishing.
        begun = [
            self._alternate(self._fused(parts, losses, singles.best), losses, rounds=1)
            for parts in self._starting_parts(losses, singles)
        ]
        begun.sort(key=lambda run: run[1])
        finished = [self._alternate(policy, losses) for policy, _ in begun[:_FINISHED_STARTS]]
        best, least = min(finished, key=lambda run: run[1])
        return Found(best, least if self._alternation_is_exact(best) else None)

    def _alternation_is_exact(self, policy: FusedPolicy) -> bool:
        return all(part.kind == "labels" for part in self._parts)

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


def _reweighted(losses: Losses, rng: np.random.Generator) -> Losses:
    factors = np.exp(rng.normal(size=(len(losses.table), 1)))
    return Losses(losses.rows, losses.table * factors, losses.weights)
