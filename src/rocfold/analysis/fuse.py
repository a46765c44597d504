"""The best fusion of several systems (Oxley's Problems 1 and 2), and whether it helps."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Unpack

from rocfold.analysis.judging import (
    choice_among,
    held_out_figures,
    system_findings,
    unseen_confusers,
)
from rocfold.analysis.smoothing_credit import smoothing_may_explain
from rocfold.core.aliases import ColumnLike, SystemsLike
from rocfold.core.errors import InputError
from rocfold.families.public import Family
from rocfold.functionals.public import FunctionalLike
from rocfold.fusion.registry import read_rules
from rocfold.fusion.rule_set import RuleSetFamily
from rocfold.fusion.rule_spec import RuleSpec
from rocfold.goals.goal import Goal
from rocfold.inference.guarantee import require_enough_events
from rocfold.inference.held_out import gain
from rocfold.inference.splits import Splits
from rocfold.learning.best_of import BestOf
from rocfold.learning.contributions import contributions
from rocfold.learning.cross_validation import CrossValidation, cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.learning.discriminant import DiscriminantLearner, is_affordable
from rocfold.learning.label_fusion import FusionLearner
from rocfold.learning.second_opinion import SecondOpinion
from rocfold.manifold.roc import RocCurve
from rocfold.points.figures import HeldOut
from rocfold.results.building import build_fusion
from rocfold.results.deployment import check_deliverable, deliver
from rocfold.results.findings import Findings, FusionFindings
from rocfold.results.fusion import Fusion
from rocfold.study.options import OPTIONS, Options, Topic
from rocfold.study.preparation import prepare
from rocfold.study.settings import read_settings
from rocfold.study.study import Study

MAX_FUSED_SYSTEMS = 32

# Names of rules, or a user's own as a function of the labels or a dict by tuple of labels.
RulesLike = str | Callable[..., object] | Iterable[object] | None


def fuse(
    truth: ColumnLike,
    systems: SystemsLike,
    functional: FunctionalLike = None,
    *,
    rules: RulesLike = None,
    **options: Unpack[Options],
) -> Fusion:
    """Evaluate each system, find the best fusion of their labels, and say whether it helps.

    Each system decides, and a rule combines the decisions. `recommend` also tries fusing the
    scores, which usually does better.

    Parameters
    ----------
    truth, systems, functional
        As in `evaluate`. A row with a missing value is dropped for all the systems.
    rules
        The names of the rules to search, or "all" for every rule that applies. Your own rule is a
        function of the systems' labels, or a dict by tuple of labels. The default is AND, OR and
        each system alone for exactly two two-class systems. Otherwise it is a table, over the
        systems that prove useful, and shrunk if it would be sparse. Where that cannot be proven
        best, it aims at new events, not at the best value on these.
    **options
        Those of `evaluate`. With `rank_by`, that functional picks the rule.

    Returns
    -------
    Fusion
        Each system alone, the best fusion, and the verdict. Print it for the summary.

    Raises
    ------
    InputError
        If the data or an option cannot be used. The message says why, and what to do.
    InfeasibleError
        If no policy meets the limits. Its `nearest` is the result.

    Examples
    --------
    >>> import rocfold as rf
    >>> result = rf.fuse("truth", "examples/sonar.csv", positive="mine", system=["low", "high"])
    >>> result.rule, result.verdict
    ('and', 'not-shown')
    >>> result.gain
    <-0.009615, 95% interval -0.06949 to 0.0487>
    """
    settings = read_settings(options, "fuse")
    study = prepare("fuse", truth, systems, functional, settings, rules=rules)
    data, specs = _dataset_and_rules(study, rules)
    check_deliverable([data], settings.outputs)
    study = study.choosing_among(max(len(specs), len(data.families)), needs_split=True)
    goal = study.goal
    learners = {name: study.learner_alone(name, data) for name in data.families}
    study.require_effort_is_used(data.families.values(), data.events)
    if goal.risk is not None:
        require_enough_events(specs[0].build(data.ensemble), goal.shared_among(len(specs)))
    learner = FusionLearner(BestOf(learners, study.rank_by), specs)
    splits = study.splits(data.events)
    fused = cross_validate(learner, data, goal, splits, refit=True, activity="Fusing")
    best_system = fused.rival()
    dropped = study.dropped(study.systems)
    alone = {
        name: system_findings(study, of_system, data, best_system.candidate(name), dropped)
        for name, of_system in learners.items()
    }
    findings = Findings(
        events=data.events,
        size=len(data.events),
        systems=alone,
        choice=choice_among(study, best_system, data, alone),
        splits=[splits],
        second_opinion=SecondOpinion.on([fused, best_system], data, goal),
    )
    of_fusion = _fusion_findings(learner, data, goal, fused)
    # Without a gain in the folds, there is no credit to question.
    if study.test is not None or (of_fusion.gain is not None and of_fusion.gain.interval[0] > 0):
        may_explain = smoothing_may_explain(study, data, fused)
        of_fusion = replace(of_fusion, smoothing_may_explain=may_explain)
    result = build_fusion(study, findings, of_fusion)
    deliver(result, settings.outputs)
    return result


def _fusion_findings(
    learner: FusionLearner, data: Dataset, goal: Goal, fused: CrossValidation
) -> FusionFindings:
    best_system = fused.rival()
    findings = FusionFindings(
        fit=fused.whole,
        rival=best_system.whole.ranking[0],
        held_out=held_out_figures(fused, data, goal),
        tuned_in_folds=fused.tuned_in_folds,
        unseen_confusers=unseen_confusers(learner, data, goal),
    )
    if not fused.folds:
        return findings
    measure = goal.functional.bind(data.events.axes)
    return replace(
        findings,
        gain=gain(data.events, fused.decided, best_system.decided, measure, goal.seed),
        contributions=contributions(fused, data, goal),
        score_level=_score_level(data, goal, fused.splits),
    )


def _score_level(data: Dataset, goal: Goal, splits: Splits) -> HeldOut | None:
    """Return the held-out figures of a linear fusion of the scores, if one is affordable."""
    if not is_affordable(data):
        return None
    validation = cross_validate(DiscriminantLearner(), data, goal, splits, activity="Fusing scores")
    return held_out_figures(validation, data, goal)


def fused_family(
    truth: ColumnLike, systems: SystemsLike, *, rules: RulesLike = None, **options: Unpack[Options]
) -> Family:
    """Return every fused policy under some rules, as a family like any other.

    This is Oxley's ℜ(𝔸, 𝔹). Give a goal to its `best`, or ask for its `manifold`.

    Parameters
    ----------
    truth, systems, rules
        As in `fuse`.
    **options
        Those of `fuse` that say how to read the systems. Goals are not among them.

    Returns
    -------
    Family
        Every choice of a rule, and of a policy for each system.

    Raises
    ------
    InputError
        If the data or an option cannot be used. The message says why, and what to do.

    Examples
    --------
    >>> import rocfold as rf
    >>> systems = {"a": [0.1, 0.8, 0.2, 0.7, 0.9], "b": [0.8, 0.1, 0.2, 0.7, 0.6]}
    >>> rf.fused_family([0, 0, 0, 1, 1], systems, rules="and").best().value
    0.0
    """
    for name in options:
        option = OPTIONS.get(name)
        if option is None or not (option.topic is Topic.TABLE or option.shapes_family):
            raise TypeError(f"A fused family takes no keyword {name!r}; give goals to its best()")
    study = prepare("fuse", truth, systems, None, read_settings(options, "fuse"))
    data, specs = _dataset_and_rules(study, rules)
    return Family(RuleSetFamily([spec.build_whole(data.ensemble) for spec in specs]))


def fused_roc(
    truth: ColumnLike, systems: SystemsLike, *, rules: RulesLike = None, **options: Unpack[Options]
) -> RocCurve:
    """Return the ROC curve of a fusion of labels.

    For two scores it is exact over all pairs of thresholds.

    Parameters
    ----------
    truth, systems, rules
        As in `fuse`.
    **options
        Those of `fuse` that say how to read the systems. Goals are not among them.

    Returns
    -------
    RocCurve
        The best true positive rate of any fused policy, at each false positive rate.

    Raises
    ------
    InputError
        If the data or an option cannot be used. The message says why, and what to do.

    Examples
    --------
    >>> import rocfold as rf
    >>> systems = {"a": [0.1, 0.8, 0.2, 0.7, 0.9], "b": [0.8, 0.1, 0.2, 0.7, 0.6]}
    >>> rf.fused_roc([0, 0, 0, 1, 1], systems).auc()
    1.0
    """
    return fused_family(truth, systems, rules=rules, **options).roc()


def _dataset_and_rules(study: Study, rules: RulesLike) -> tuple[Dataset, list[RuleSpec]]:
    if not 2 <= len(study.systems) <= MAX_FUSED_SYSTEMS:
        raise InputError(
            f"Fusion takes from 2 to {MAX_FUSED_SYSTEMS} systems; got {len(study.systems)}. "
            "Name them in `system=`, or use evaluate for one system."
        )
    data = study.dataset(study.systems)
    label_sets = [family.decisions for family in data.families.values()]
    return data, read_rules(rules, label_sets, data.events.axes)
