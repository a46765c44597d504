"""The best fusion of several systems (Oxley's Problems 1 and 2), and whether it helps."""

from dataclasses import replace
from typing import Any, Unpack, cast

from rocfold.analysis import fusion_extras
from rocfold.analysis.assembly import deliver, shared_fields, system_result
from rocfold.analysis.choosing import Choice, Chooser
from rocfold.analysis.fits import operating_point, pooled, unseen_confusers
from rocfold.core.errors import InputError
from rocfold.families.public import Family
from rocfold.functionals.public import Functional
from rocfold.fusion.dependence import dependence
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.registry import RuleSpec, read_rules
from rocfold.fusion.rule_set import RuleSetFamily
from rocfold.goals.objective import Objective
from rocfold.inference.guarantee import require_enough_events
from rocfold.inference.held_out import gain, verdict
from rocfold.inference.splits import Splits
from rocfold.manifold.roc import RocCurve
from rocfold.policies.public import bare_policy
from rocfold.results import warning_signs
from rocfold.results.fusion import Fusion, fusion_name
from rocfold.runtime.threads import run_each
from rocfold.study.preparation import Options, prepare
from rocfold.study.study import Study, part_of

MAX_FUSED_SYSTEMS = 32
_READING_OPTIONS = {
    *("labels", "positive", "order", "weights", "system", "system_labels", "lower", "family"),
    *("drop_missing", "missing_value", "reject", "confusers", "repeats", "group", "on"),
    *("sheet", "encoding"),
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
    study = replace(study, recipe=study.recipe.including(rules=rules))
    team, specs = _team(study, rules)
    singles, events, goal = study.singles(study.systems, team), team.events, study.goal
    study.check_effort(singles)
    if goal.risk is not None:
        require_enough_events(specs[0].build(team), goal.shared_among(len(specs)))
    chooser, splits = (
        Chooser(team, singles, specs, study.rank_by),
        Splits.of(events, study.folds, study.seed),
    )

    def choose(fold: int | None) -> Choice:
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
    policy = bare_policy(best.policy)
    assert isinstance(policy, FusedPolicy)
    objective, gained = Objective(goal, events), None
    if splits.count:
        rival = pooled([choice.singles[choice.rival] for choice in choices], splits)
        gained = gain(events, pooled(fused, splits), rival, objective.measure, study.seed)
    if study.test is not None:
        new, (ours, theirs) = study.test.decided_by(
            [best.policy, results[whole.rival].policy], study.seed
        )
        gained = gain(new, ours, theirs, objective.measure, study.seed, widening=1.0)
    notes = [warning_signs.broken_limit_note("fusion", best)]
    notes.append(warning_signs.abandoned_note("fusion", best.confusion) if best.feasible else None)
    alone = [[choice.singles[index] for choice in choices] for index in range(len(singles))]
    result = Fusion(
        **shared_fields(study, events, singles, results, [splits], whole.fused.found.bound, notes),
        _fused=best,
        fused_family=Family(family),
        rule=best.policy.rule,
        rules=whole.ranking(objective),
        gain=gained,
        in_sample_gain=objective.measure.sign * (results[whole.rival].value - best.value) + 0.0,
        verdict=verdict(gained, best, results[whole.rival]),
        contributions=fusion_extras.contributions(team, goal, fused, alone, splits, study.seed),
        score_level=fusion_extras.score_level(team, goal, splits, study.seed),
        dependence=dependence(policy, policy.labels_given(team.values), events, objective.measure),
    )
    by_name = {part_of(own).source.name: own for own in singles}
    deliver(result, by_name | {fusion_name(result): family}, options, study.seed)
    return result


def fused_family(truth: Any, systems: Any, *, rules: Any = None, **options: Any) -> Family:
    """Oxley's ℜ(𝔸, 𝔹): every fused policy under these rules, as a family like any other.

    It takes the arguments of `fuse` that say how to read the systems.
    """
    for name in options.keys() - _READING_OPTIONS:
        raise TypeError(f"A fused family takes no keyword {name!r}; give goals to its best()")
    team, specs = _team(prepare(truth, systems, None, cast(Options, options), "fuse"), rules)
    # A family is all its policies: leaving systems out is a choice that `fuse` makes.
    return Family(RuleSetFamily([spec.build_whole(team) for spec in specs]))


def fused_roc(truth: Any, systems: Any, *, rules: Any = None, **options: Any) -> RocCurve:
    """The ROC curve of a fusion. For two scores it is exact over all pairs of thresholds."""
    return fused_family(truth, systems, rules=rules, **options).roc()


def _team(study: Study, rules: Any) -> tuple[Ensemble, list[RuleSpec]]:
    if not 2 <= len(study.systems) <= MAX_FUSED_SYSTEMS:
        raise InputError(
            f"Fusion takes from 2 to {MAX_FUSED_SYSTEMS} systems; got {len(study.systems)}. "
            "Name them in `system=`, or use evaluate for one system."
        )
    team = study.team(study.systems)
    return team, read_rules(rules, [part.decisions for part in team.parts], team.events.axes)
