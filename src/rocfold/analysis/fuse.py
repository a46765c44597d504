"""The best fusion of several systems (Oxley's Problems 1 and 2), and whether it helps."""

from dataclasses import dataclass, replace
from typing import Any, Unpack, cast

import numpy as np

from rocfold.analysis import checks, fusion_extras
from rocfold.analysis.assembly import deliver, shared_fields, system_result
from rocfold.analysis.fits import Fit, best_of, operating_point, pooled, unseen_confusers
from rocfold.analysis.results import Fusion, RuleResult
from rocfold.analysis.study import Options, Study, part_of, prepare
from rocfold.core.arrays import Mask
from rocfold.core.errors import InputError
from rocfold.core.functionals.base import Functional
from rocfold.core.limits import Goal
from rocfold.core.objective import Objective, ranked
from rocfold.core.work import run_each
from rocfold.families.base import Family, least_bound, reaches
from rocfold.fusion.dependence import dependence
from rocfold.fusion.family import Singles, Team
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.registry import RuleSpec, read_rules
from rocfold.fusion.rule_set import RuleSetFamily
from rocfold.fusion.table import ChosenTableFamily, table_over
from rocfold.inference.guarantee import require_enough_events
from rocfold.inference.held_out import gain, verdict
from rocfold.inference.splits import Splits
from rocfold.manifold.functionals import RocFunctional
from rocfold.manifold.roc import RocCurve

MAX_FUSED_SYSTEMS = 32
_READING_OPTIONS = {
    *("labels", "positive", "order", "weights", "system", "system_labels", "lower", "family"),
    *("drop_missing", "missing_value", "reject", "confusers", "repeats", "group"),
}


def fuse(
    truth: Any,
    systems: Any,
    functional: Functional | str | None = None,
    *,
    rules: Any = None,
    **options: Unpack[Options],
) -> Fusion:
    """Evaluate each system, find the best fusion of their labels, and say whether it helps.

    `rules` names the rules to search, or gives your own as a function of the systems' labels or
    a dict by tuple of labels; "all" is every rule that applies. The default is AND, OR and each
    system alone for exactly two two-class systems. Otherwise it is a table, over the systems that
    prove useful, and shrunk if it would be sparse. With `rank_by`, that functional picks the rule.
    The other arguments are those of `evaluate`. A row with a missing value is dropped for all.
    """
    study = prepare(truth, systems, functional, options, "fuse")
    team, specs = _team(study, rules)
    singles, events, goal = study.singles(study.systems, team), team.events, study.goal
    study.check_effort(singles)
    if goal.risk is not None:
        require_enough_events(specs[0].build(team), goal.shared_among(len(specs)))
    chooser, splits = (
        _Chooser(team, singles, specs, study.rank_by),
        Splits.of(events, study.folds, study.seed),
    )

    def choose(fold: int | None) -> _Choice:
        return chooser.choose(goal) if fold is None else chooser.without(splits.held(fold), goal)

    choices = run_each(choose, splits.runs, "Fusing")
    whole, dropped = choices[0], study.dropped(study.systems)
    results = [
        system_result(study, own, [choice.singles[index] for choice in choices], splits, dropped)
        for index, own in enumerate(singles)
    ]
    family, fused = whole.family, [choice.fused for choice in choices]
    best = replace(
        operating_point(family, goal, fused, splits, study.seed, study.test),
        unseen_confusers=unseen_confusers(
            events, goal, lambda held, own: chooser.without(held, own).fused
        ),
    )
    assert isinstance(best.policy, FusedPolicy)
    objective, gained = Objective(goal, events), None
    if splits.count:
        rival = pooled([choice.singles[choice.rival] for choice in choices], splits)
        gained = gain(events, pooled(fused, splits), rival, objective.measure, study.seed)
    if study.test is not None:
        new, (ours, theirs) = study.test.decided_by(
            [best.policy, results[whole.rival].policy], study.seed
        )
        gained = gain(new, ours, theirs, objective.measure, study.seed, widening=1.0)
    notes = [checks.broken_limit_note("fusion", best)]
    notes.append(checks.abandoned_note("fusion", best.confusion) if best.feasible else None)
    alone = [[choice.singles[index] for choice in choices] for index in range(len(singles))]
    result = Fusion(
        **shared_fields(study, events, singles, results, [splits], notes),
        _bound=whole.fused.found.bound,
        _fused=best,
        family=family,
        rule=best.policy.rule,
        rules=whole.ranking(objective),
        gain=gained,
        in_sample_gain=objective.measure.sign * (results[whole.rival].value - best.value) + 0.0,
        verdict=verdict(gained, best, results[whole.rival]),
        contributions=fusion_extras.contributions(team, goal, fused, alone, splits, study.seed),
        score_level=fusion_extras.score_level(team, goal, splits, study.seed),
        dependence=dependence(
            best.policy, best.policy._said(team.values), events, objective.measure
        ),
    )
    by_name = {part_of(own)._source.name: own for own in singles}
    deliver(result, by_name | {"fusion" + "+" * ("fusion" in by_name): family}, options, study.seed)
    return result


def fused_family(truth: Any, systems: Any, *, rules: Any = None, **options: Any) -> Family[Any]:
    """Oxley's ℜ(𝔸, 𝔹): every fused policy under these rules, as a family like any other.

    It takes the arguments of `fuse` that say how to read the systems.
    """
    for name in options.keys() - _READING_OPTIONS:
        raise TypeError(f"A fused family takes no keyword {name!r}; give goals to its best()")
    team, specs = _team(prepare(truth, systems, None, cast(Options, options), "fuse"), rules)
    # A family is all its policies: leaving systems out is a choice that `fuse` makes.
    return RuleSetFamily(
        [
            table_over(team) if spec.family is ChosenTableFamily else spec.build(team)
            for spec in specs
        ]
    )


def fused_roc(truth: Any, systems: Any, *, rules: Any = None, **options: Any) -> RocCurve:
    """The ROC curve of a fusion. For two scores it is exact over all pairs of thresholds."""
    return fused_family(truth, systems, rules=rules, **options).roc()


def _team(study: Study, rules: Any) -> tuple[Team, list[RuleSpec]]:
    if not 2 <= len(study.systems) <= MAX_FUSED_SYSTEMS:
        raise InputError(
            f"Fusion takes from 2 to {MAX_FUSED_SYSTEMS} systems; got {len(study.systems)}. "
            "Name them in `system=`, or use evaluate for one system."
        )
    team = study.team(study.systems)
    return team, read_rules(rules, [part.decisions for part in team.parts], team.events.axes)


@dataclass(frozen=True)
class _Choice:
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
        bound = least_bound([fit.found for fit in self.rules])
        return replace(best, found=replace(best.found, bound=bound, blend=None))

    def ranking(self, objective: Objective) -> tuple[RuleResult, ...]:
        results, sign = [], objective.measure.sign
        for index, fit in enumerate(self.rules):
            bound, defined = fit.found.bound, objective.has_value(fit.merit)
            results.append(
                RuleResult(
                    fit.found.policy.rule,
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
class _Chooser:
    team: Team
    singles: list[Family[Any]]
    specs: list[RuleSpec]
    rank_by: RocFunctional | None

    def choose(self, goal: Goal) -> _Choice:
        alone = run_each(
            lambda family: Fit.of(family, goal.shared_among(len(self.singles))), self.singles
        )
        seeds = [self._seed(index, fit, goal) for index, fit in enumerate(alone)]
        team = Team(self.team.events, self.team.parts, Singles(tuple(seeds), best_of(alone), goal))
        family = RuleSetFamily([spec.build(team) for spec in self.specs])
        rules = [Fit.of(member, goal.shared_among(len(self.specs))) for member in family._members]
        if self.rank_by is None:
            return _Choice(alone, best_of(alone), rules, best_of(rules), None, family)
        values = list(map(self.rank_by, family._members))
        order = self._ranked(values, rules)
        rival = self._ranked(list(map(self.rank_by, self.singles)), alone)[0]
        winner = RuleSetFamily([family._members[order[0]]])
        return _Choice(alone, rival, rules, order[0], values, winner, order)

    def _seed(self, index: int, alone: Fit, goal: Goal) -> Any:
        """The system's own best policy, in the family that the fusion tunes."""
        policy, part = alone.found.policy, self.team.parts[index]
        if isinstance(policy, FusedPolicy):
            return policy._parts[0]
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

    def without(self, held: Mask, goal: Goal) -> _Choice:
        training, unseen = self.team.take(~held), self.team.take(held)
        singles = [
            part if own is whole else own._take(~held)
            for own, whole, part in zip(self.singles, self.team.parts, training.parts)
        ]
        choice = replace(self, team=training, singles=singles).choose(goal)

        def applied(fit: Fit) -> Fit:
            policy = fit.found.policy
            values = (
                unseen.values if policy.kind == "fusion" else unseen.values[policy._source.name]
            )
            return replace(fit, decided=policy._decide(values))

        return replace(
            choice,
            singles=list(map(applied, choice.singles)),
            rules=list(map(applied, choice.rules)),
            family=RuleSetFamily([self.specs[0].build(self.team)]),
        )
