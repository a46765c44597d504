"""The builder of a policy's `Diagnostics`."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from rocfold.core.arrays import Floats, frozen
from rocfold.core.axes import Axes
from rocfold.core.confusion import axes_of
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.goals.goal import Goal
from rocfold.inference.calibration import calibration
from rocfold.inference.class_figures import (
    at_priors,
    class_figures,
    figures_of_counts,
    for_final_policy,
    without_intervals,
)
from rocfold.learning.forecasts import Forecasts
from rocfold.learning.learner import Fit
from rocfold.learning.score_fusion import shares_for
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.matching import Stakes, cllr, min_cllr, min_detection_cost
from rocfold.manifold.net_benefit import (
    curve_of_probabilities,
    curve_of_rates,
    net_benefit,
    usual_thresholds,
)
from rocfold.ordering.sweeps import Sweep
from rocfold.points.curves import DetCurve
from rocfold.points.diagnostics import Basis, Diagnostics, Footing
from rocfold.points.figures import ClassFigures, accuracy_of
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.public import bare_policy
from rocfold.results.score_evidence import (
    ScoreEvidence,
    evidence_of_family,
    evidence_on_new_events,
    has_scores,
)
from rocfold.study.settings import EventOptions
from rocfold.study.study import Study

Point = TypeVar("Point", bound=OperatingPoint)


def evidence_for(point: OperatingPoint, study: Study, fit: Fit | None) -> ScoreEvidence | None:
    """Return what needs no folds: the scores on any test events, or else a system's own.

    `fit` is None on Dask, where it holds only stand-ins for the events.
    """
    policy = bare_policy(point.policy)
    if not has_scores(policy):
        return None
    if study.test is None:
        return None if fit is None else evidence_of_family(fit.family)
    test = replace(study.test, were_judged=True)
    events, _, rows = test.decided_with_rows([point.policy], study.seed, lenient=True)
    shares = shares_for(study.goal, events.axes, point.confusion.counts.sum(axis=1))
    return evidence_on_new_events(policy, test, events, rows, shares)


def diagnosed(
    point: Point,
    study: Study,
    fit: Fit | None,
    evidence: ScoreEvidence | None,
    *,
    tuned_in_folds: Floats | None,
    is_tested: bool,
) -> Point:
    """Return the point, and any mixture of it, with their diagnostics.

    Without the `fit` that holds the real events, only a confusion of plain counts has intervals.
    `tuned_in_folds` sums the confusions of any folds' policies on the events that tuned them.
    """
    goal = study.goal
    is_plain = are_plain(study.settings.events)
    axes = axes_of(point.confusion)
    if fit is not None and not is_plain:
        tuned = class_figures(
            fit.family.events, fit.family.decide(fit.policy), goal.priors
        ).by_class
    else:
        tuned = figures_of_counts(point.confusion.counts, axes, goal.priors).by_class
        tuned = tuned if is_plain else without_intervals(tuned)
    basis = Basis.TUNING if point.held_out is None else Basis.TEST if is_tested else Basis.FOLDS
    unseen = _held_out_figures(point, None if is_tested else tuned_in_folds, goal)
    diagnostics = diagnostics_of(
        tuned, unseen, goal, axes, basis=basis, evidence=evidence, is_plain=is_plain
    )
    mixture = point.mixture
    if mixture is not None:
        mixture = diagnosed(mixture, study, None, None, tuned_in_folds=None, is_tested=False)
    return replace(point, diagnostics=diagnostics, mixture=mixture)


def _held_out_figures(
    point: OperatingPoint, tuned_in_folds: Floats | None, goal: Goal
) -> dict[Label, ClassFigures] | None:
    if point.held_out is None:
        return None
    accuracy = accuracy_of(point.held_out)
    if tuned_in_folds is None:
        return accuracy.by_class
    held_out = point.held_out.confusion
    return for_final_policy(accuracy, held_out, point.confusion, tuned_in_folds, goal.priors)


def are_plain(options: EventOptions) -> bool:
    """Return whether the events are equal and independent."""
    return options.group is None and (options.weights is None or options.repeats)


def diagnostics_of(
    tuned: dict[Label, ClassFigures] | None,
    held_out: dict[Label, ClassFigures] | None,
    goal: Goal,
    axes: Axes,
    *,
    basis: Basis,
    evidence: ScoreEvidence | None,
    is_plain: bool,
) -> Diagnostics:
    """Return the diagnostics of a policy whose decisions are judged on the events of `basis`."""
    diagnostics = Diagnostics(
        tuned=tuned,
        held_out=held_out,
        _footing=Footing(
            axes=axes,
            decisions=basis,
            scores=None if evidence is None else evidence.basis,
            has_stated_priors=goal.priors is not None,
            is_plain=is_plain,
            costs=_error_costs(goal, axes),
        ),
    )
    forecasts = None if evidence is None else evidence.forecasts
    if forecasts is not None:
        events = at_priors(forecasts.events, goal.priors)
        curve = calibration(events, forecasts.labels, forecasts.chances, forecasts.came_true)
        diagnostics = replace(diagnostics, calibration=curve)
    if len(axes.labels) > 2 or len(axes.library) < 2:
        return diagnostics
    by_class = held_out or tuned
    assert by_class is not None
    figures = by_class[axes.sides_or_order("Diagnostics")[1]]
    stakes = _stakes(goal, axes, figures.prevalence)
    if stakes is not None and not axes.extra:
        diagnostics = _with_costs_of_decisions(diagnostics, figures, stakes, axes)
    if evidence is None or evidence.sweep is None:
        return diagnostics
    diagnostics = _with_ranking(diagnostics, evidence.sweep, None if axes.extra else stakes, axes)
    if forecasts is None:
        return diagnostics
    return _with_forecasts(diagnostics, forecasts, figures.prevalence)


def _error_costs(goal: Goal, axes: Axes) -> tuple[float, float] | None:
    """Return how much more a miss, and a false alarm, cost than the right decision does.

    It is None for a goal of the rates alone. Such a policy ignores the prevalence, so equal costs
    would judge it by a goal that it never had.
    """
    costs = goal.cost_matrix(axes)
    if axes.shape != (2, 2) or (costs is None and goal.functional.on_rates):
        return None
    if costs is None:
        return 1.0, 1.0
    negative, positive = map(axes.labels.index, axes.sides_or_order("Diagnostics"))
    miss = costs[positive, negative] - costs[positive, positive]
    false_alarm = costs[negative, positive] - costs[negative, negative]
    return float(miss), float(false_alarm)


def _stakes(goal: Goal, axes: Axes, prevalence: float) -> Stakes | None:
    """Return the stakes, or None if one constant decision costs nothing."""
    miss, false_alarm = _error_costs(goal, axes) or (1 - prevalence, prevalence)
    stakes = Stakes(prevalence, miss, false_alarm)
    has_costs = stakes.miss > 0 and stakes.false_alarm > 0 and stakes.risk_threshold < 1
    return stakes if has_costs and 0 < prevalence < 1 else None


def _with_costs_of_decisions(
    diagnostics: Diagnostics, figures: ClassFigures, stakes: Stakes, axes: Axes
) -> Diagnostics:
    tpr = figures.sensitivity.value
    fpr = 1 - figures.specificity.value
    if np.isnan(tpr + fpr):
        return diagnostics
    diagnostics = replace(diagnostics, detection_cost=float(stakes.cost(fpr, 1 - tpr)))
    if axes.positive is None:
        return diagnostics
    prevalence = stakes.prevalence
    return replace(
        diagnostics,
        risk_threshold=stakes.risk_threshold,
        net_benefit=float(net_benefit(tpr, fpr, prevalence, stakes.risk_threshold)),
        decision_curve=curve_of_rates(tpr, fpr, prevalence, usual_thresholds(prevalence), axes),
    )


def _with_ranking(
    diagnostics: Diagnostics, sweep: Sweep, stakes: Stakes | None, axes: Axes
) -> Diagnostics:
    """Return the diagnostics with the figures that depend only on the order of the scores."""
    curve = BareCurve(
        axes=axes, false_alarms=sweep.false_alarms, hits=sweep.hits, policy_at=_no_policy
    )
    hull = curve.hull()
    fpr, fnr = curve.thinned_errors()
    return replace(
        diagnostics,
        equal_error_rate=curve.equal_error_rate(),
        min_detection_cost=None if stakes is None else min_detection_cost(hull, stakes),
        min_cllr=min_cllr(hull),
        det=DetCurve(frozen(fpr), frozen(fnr), _no_thresholds),
    )


def _with_forecasts(
    diagnostics: Diagnostics, forecasts: Forecasts, prevalence: float
) -> Diagnostics:
    assert forecasts.log_ratios is not None
    events = forecasts.events
    is_positive = forecasts.came_true[:, 0]
    diagnostics = replace(diagnostics, cllr=cllr(forecasts.log_ratios, is_positive, events.weights))
    if events.axes.positive is None or not 0 < prevalence < 1:
        return diagnostics
    curve = curve_of_probabilities(
        events, is_positive, forecasts.chances[:, 0], prevalence, usual_thresholds(prevalence)
    )
    return replace(diagnostics, decision_curve=curve)


def _no_policy(point: int) -> None:
    return None


def _no_thresholds() -> Floats:
    raise InputError(
        "A result's DET curve is thinned, and keeps no thresholds. Use roc(truth, scores).det()."
    )
