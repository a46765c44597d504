"""The one builder of the results of `evaluate` and `fuse`, in memory and on Dask."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar, cast

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.families.public import Family
from rocfold.functionals.public import public_functional
from rocfold.fusion.dependence import dependence
from rocfold.fusion.policy import FusedPolicy
from rocfold.goals.objective import Objective
from rocfold.goals.ties import ranked, reaches
from rocfold.inference.held_out import gain, held_out, verdict
from rocfold.learning.best_of import best_of, rank_value_of
from rocfold.learning.learner import Fit
from rocfold.monitoring.recording import Provenance
from rocfold.points.building import best_mixture_point, recorded, searched_point
from rocfold.points.figures import NOT_SHOWN, HeldOut
from rocfold.points.misses import total_miss
from rocfold.points.operating_point import OperatingPoint
from rocfold.results import baselines
from rocfold.results.base import Origin, origin_of
from rocfold.results.diagnosing import diagnosed, evidence_for
from rocfold.results.evaluation import Evaluation
from rocfold.results.findings import Findings, FusionFindings, SystemFindings
from rocfold.results.fusion import Fusion, RuleResult
from rocfold.results.provenance import provenance_of, provenance_of_totals
from rocfold.results.systems import SystemResult
from rocfold.results.warning_lists import warned_evaluation
from rocfold.search.results import least_bound
from rocfold.study.study import Study

Point = TypeVar("Point", bound=OperatingPoint)


def build_evaluation(study: Study, findings: Findings) -> Evaluation:
    """Return the result for each system alone, and raise its warnings."""
    return warned_evaluation(_evaluation(study, findings), study, findings)


def build_fusion(study: Study, findings: Findings, fusion: FusionFindings) -> Fusion:
    """Return the result for each system alone and for their fusion, and raise its warnings."""
    alone = _evaluation(study, findings)
    fit = fusion.fit
    objective = Objective(study.goal, fit.family.events)
    best = _point(study, findings, fit, objective, fusion.held_out)
    best = replace(best, unseen_confusers=fusion.unseen_confusers)
    best = _diagnosed(best, study, findings, fit, fusion.tuned_in_folds)
    rival = alone.systems[fusion.rival]
    gained = fusion.gain
    if study.test is not None:
        events, decided = study.test.decided_by([best.policy, rival.policy], study.seed)
        gained = gain(events, decided[0], decided[1], objective.measure, study.seed, widening=1.0)
    policy = cast(FusedPolicy, fit.policy)
    labels = policy.labels_given(fit.family.values)
    against_rival = verdict(gained, best, rival)
    gains_by_smoothing = against_rival == "better" and fusion.smoothing_may_explain
    origin = replace(
        origin_of(alone), bound=fit.result.bound, gains_by_smoothing=gains_by_smoothing
    )
    result = Fusion(
        **vars(replace(alone, _origin=origin)),
        _fused=best,
        fused_family=Family(findings.absent or fit.family),
        rule=policy.rule.name,
        rules=tuple(_rule_result(study, fit.candidates[name], objective) for name in fit.ranking),
        gain=gained,
        in_sample_gain=objective.measure.sign * (rival.value - best.value) + 0.0,
        verdict=NOT_SHOWN if gains_by_smoothing else against_rival,
        contributions=fusion.contributions,
        score_level=fusion.score_level,
        dependence=dependence(policy, labels, fit.family.events, objective.measure),
    )
    return warned_evaluation(result, study, findings)


def _evaluation(study: Study, findings: Findings) -> Evaluation:
    goal = study.goal
    events = findings.events
    families = {
        name: Family(findings.absent or system.fit.family)
        for name, system in findings.systems.items()
    }
    systems = {
        name: _system_result(study, findings, system, families[name])
        for name, system in findings.systems.items()
    }
    judge = study.rank_by or goal.functional
    ranking = _ranking(systems, judge.direction)
    if goal.chooses_before_testing:
        # The values on all the events would let the test of the guarantee sway the choice.
        ranking = best_of({name: system.fit for name, system in findings.systems.items()}).ranking
    choice = findings.choice
    if choice is not None:
        # The best of several is partly the luckiest, and so are its own held-out figures.
        fit = findings.systems[choice.winner].fit
        systems[choice.winner] = recorded(
            systems[choice.winner],
            Objective(goal, fit.family.events),
            choice.held_out,
            _provenance(study, findings, fit),
        )
    for name, system in findings.systems.items():
        judged = choice if choice is not None and name == choice.winner else system
        systems[name] = _diagnosed(
            systems[name], study, findings, system.fit, judged.tuned_in_folds
        )
    origin = Origin(
        goal=goal,
        recipe=study.recipe,
        bound=least_bound([system.fit.result.bound for system in findings.systems.values()]),
        families=families,
        family_types={name: type(system.family) for name, system in findings.systems.items()},
        wants_mixture=study.settings.outputs.mixture,
        close_winner=None if choice is None else choice.winner,
        second_opinion=findings.second_opinion,
    )
    return Evaluation(
        events=findings.size,
        labels=events.axes.labels,
        functional=public_functional(goal.functional),
        systems=systems,
        ranking=ranking,
        ranked_by=judge.name,
        constant=baselines.best_constant(goal, events),
        costliest_error=baselines.costliest_error(goal.functional, events.axes),
        left=study.left,
        folds=max((splits.count for splits in findings.splits), default=0),
        tested=_is_tested(study, findings),
        warnings=(),
        _origin=origin,
    )


def _is_tested(study: Study, findings: Findings) -> bool:
    return study.test is not None or findings.test is not None


def _diagnosed(
    point: Point, study: Study, findings: Findings, fit: Fit, tuned_in_folds: Floats | None
) -> Point:
    of_real_events = fit if findings.absent is None else None
    evidence = evidence_for(point, study, of_real_events)
    return diagnosed(
        point,
        study,
        of_real_events,
        evidence,
        tuned_in_folds=tuned_in_folds,
        is_tested=_is_tested(study, findings),
    )


def _ranking(systems: Mapping[str, SystemResult], direction: str) -> tuple[str, ...]:
    """Return the names from best to worst. Those that miss the limits come last, nearest first."""
    values = {}
    for name, system in sorted(systems.items(), key=lambda pair: total_miss(pair[1])):
        value = system.value if system.rank_value is None else system.rank_value
        values[name] = value if system.feasible else np.nan
    return tuple(ranked(values, direction))


def _system_result(
    study: Study, findings: Findings, system: SystemFindings, family: Family
) -> SystemResult:
    goal = study.goal
    events = system.fit.family.events
    point = _point(study, findings, system.fit, Objective(goal, events), system.held_out)
    untuned = None
    least_cost = None
    if system.family.decisions == events.axes.decisions:
        untuned = baselines.plain_argmax(goal, events, system.family.system)
        least_cost = baselines.least_cost(goal, events, system.family.system)
    return SystemResult(
        **vars(replace(point, unseen_confusers=system.unseen_confusers)),
        **vars(system.summaries),
        family=system.family.kind,
        columns=system.family.source.columns,
        events=system.events,
        dropped=system.dropped,
        untuned=untuned,
        least_cost=least_cost,
        rank_value=_rank_value(study, system.fit),
        _family=family,
    )


def _point(
    study: Study, findings: Findings, fit: Fit, objective: Objective, unseen: HeldOut | None
) -> OperatingPoint:
    """Return a fit's operating point. Any test events replace the `unseen` figures."""
    point = searched_point(fit.family, fit.result, objective)
    if findings.absent is None:
        point = replace(point, mixture=best_mixture_point(fit.family, fit.result, objective))
    events = None
    if study.test is not None:
        events, (decided,) = study.test.decided_by([point.policy], study.seed)
        unseen = held_out(events, decided, Objective(study.goal, events), study.seed, widening=1.0)
    return recorded(point, objective, unseen, _provenance(study, findings, fit, test=events))


def _provenance(
    study: Study, findings: Findings, fit: Fit, test: Events | None = None
) -> Provenance | None:
    if findings.absent is None:
        return provenance_of(study, fit, test)
    return provenance_of_totals(study, fit.family.events, findings.test if test is None else test)


def _rule_result(study: Study, fit: Fit, objective: Objective) -> RuleResult:
    sign = objective.measure.sign
    bound = fit.result.bound
    has_value = objective.has_value(fit.merit)
    return RuleResult(
        rule=cast(FusedPolicy, fit.policy).rule.name,
        value=sign * fit.merit + 0.0 if has_value else np.nan,
        optimal=has_value and bound is not None and reaches(fit.merit, bound, sign),
        rank_value=_rank_value(study, fit),
    )


def _rank_value(study: Study, fit: Fit) -> float | None:
    return None if study.rank_by is None else rank_value_of(fit, study.rank_by)
