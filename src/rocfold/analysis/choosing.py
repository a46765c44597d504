"""The whole choice of a fusion, as it is repeated on each fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.analysis.fits import Fit, best_of
from rocfold.core.arrays import Mask
from rocfold.families.public import Family
from rocfold.fusion.ensemble import Ensemble, SinglePolicies
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.registry import RuleSpec
from rocfold.fusion.rule_set import RuleSetFamily
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import ranked, reaches
from rocfold.manifold.functionals import RocFunctional
from rocfold.results.fusion import RuleResult
from rocfold.runtime.threads import run_each
from rocfold.search.event_family import AnyEventFamily
from rocfold.search.results import least_bound


@dataclass(frozen=True)
class Choice:
    """The whole choice on one set of events: each system alone, each rule, and the best of each."""

    singles: list[Fit]
    rival: int
    rules: list[Fit]
    winner: int
    rank_values: list[float] | None
    family: RuleSetFamily
    order: tuple[int, ...] = ()

    @property
    def fused(self) -> Fit:
        """The best rule, with the bound that holds over all the rules that it was chosen from."""
        best = self.rules[self.winner]
        if self.rank_values is not None or len(self.rules) == 1:
            return best
        bound = least_bound([fit.found.bound for fit in self.rules])
        return replace(best, found=replace(best.found, bound=bound, blend=None))

    def ranking(self, objective: Objective) -> tuple[RuleResult, ...]:
        results, sign = [], objective.measure.sign
        for index, fit in enumerate(self.rules):
            bound, defined = fit.found.bound, objective.has_value(fit.merit)
            results.append(
                RuleResult(
                    fit.found.policy.rule.name,
                    sign * fit.merit + 0.0 if defined else np.nan,
                    defined and bound is not None and reaches(fit.merit, bound, sign),
                    None if self.rank_values is None else self.rank_values[index],
                )
            )
        order = self.order or sorted(range(len(results)), key=lambda index: self.rules[index].merit)
        return tuple(
            results[index] for index in sorted(order, key=lambda index: index != self.winner)
        )


@dataclass(frozen=True)
class Chooser:
    team: Ensemble
    singles: list[AnyEventFamily]
    specs: list[RuleSpec]
    rank_by: RocFunctional | None

    def choose(self, goal: Goal) -> Choice:
        alone = run_each(
            lambda family: Fit.of(family, goal.shared_among(len(self.singles))), self.singles
        )
        seeds = [self._seed(index, fit, goal) for index, fit in enumerate(alone)]
        team = Ensemble(
            self.team.events, self.team.parts, SinglePolicies(tuple(seeds), best_of(alone), goal)
        )
        family = RuleSetFamily([spec.build(team) for spec in self.specs])
        rules = [Fit.of(member, goal.shared_among(len(self.specs))) for member in family.members]
        if self.rank_by is None:
            return Choice(alone, best_of(alone), rules, best_of(rules), None, family)
        values = list(map(self.rank_by, map(Family, family.members)))
        order = self._ranked(values, rules)
        rival = self._ranked(list(map(self.rank_by, map(Family, self.singles))), alone)[0]
        winner = RuleSetFamily([family.members[order[0]]])
        return Choice(alone, rival, rules, order[0], values, winner, order)

    def _seed(self, index: int, alone: Fit, goal: Goal) -> Any:
        """The system's own best policy, in the family that the fusion tunes."""
        policy, part = alone.found.policy, self.team.parts[index]
        if isinstance(policy, FusedPolicy):
            return policy.parts[0]
        return (
            policy
            if policy.kind == part.kind
            else Fit.of(part, replace(goal, effort=0, risk=None)).found.policy
        )

    def _ranked(self, values: list[float], fits: list[Fit]) -> tuple[int, ...]:
        assert self.rank_by is not None
        usable = {
            str(index): value if Objective.has_value(fit.merit) else np.nan
            for index, (value, fit) in enumerate(zip(values, fits))
        }
        return tuple(map(int, ranked(usable, self.rank_by.direction)))

    def without(self, held: Mask, goal: Goal) -> Choice:
        training, unseen = self.team.take(~held), self.team.take(held)
        singles = [
            part if own is whole else own.take(~held)
            for own, whole, part in zip(self.singles, self.team.parts, training.parts)
        ]
        choice = replace(self, team=training, singles=singles).choose(goal)

        def applied(fit: Fit) -> Fit:
            policy = fit.found.policy
            return replace(fit, decided=policy.decide(unseen.values))

        return replace(
            choice,
            singles=list(map(applied, choice.singles)),
            rules=list(map(applied, choice.rules)),
            family=RuleSetFamily([self.specs[0].build(self.team)]),
        )
