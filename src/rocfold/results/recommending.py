"""The builder of what `recommend` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS
from rocfold.families.public import AbsentEvents, Family
from rocfold.functionals.public import public_functional
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import ranked
from rocfold.inference.held_out import keeps_limits, overstep, verdict
from rocfold.inference.splits import Splits
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit
from rocfold.learning.recommending import Candidate, Method
from rocfold.learning.score_fusion import size_note
from rocfold.learning.trial import Trial
from rocfold.manifold.summaries import Summary
from rocfold.points.building import best_mixture_point, priced, recorded, searched_point
from rocfold.points.figures import NOT_SHOWN, Estimate, PricedEstimate
from rocfold.points.operating_point import OperatingPoint
from rocfold.results import baselines
from rocfold.results.base import Origin
from rocfold.results.candidate_figures import figures_by_name, stretched
from rocfold.results.condition_verdict import judge_conditions
from rocfold.results.deployment import mixture_does_better
from rocfold.results.diagnosing import diagnosed, evidence_for
from rocfold.results.provenance import provenance_of, provenance_of_totals
from rocfold.results.recommendation import Recommendation
from rocfold.results.score_evidence import ScoreEvidence
from rocfold.results.warning_lists import warned_recommendation
from rocfold.runtime.threads import run_each
from rocfold.study.study import Study


@dataclass(frozen=True)
class AbsentData:
    """What stand-ins do not show of the real events: their number, and the rows dropped."""

    events: AbsentEvents
    size: int
    dropped: dict[Label | None, int]


@dataclass(frozen=True, kw_only=True)
class RecommendFindings:
    """A `Recommender`'s fit on all the events, and its `trial` on unseen ones if there was one."""

    data: Dataset
    candidates: Mapping[str, Candidate]
    fit: Fit
    splits: Splits
    trial: Trial | None
    chosen_in_folds: list[str]
    # The winner's value less the mean of the folds' policies' values, where that matters.
    drift: float
    contributions: dict[str, Estimate] | None
    unseen_confusers: dict[Label, float] | None
    # The AUC or VUS of each system of one score, which shows whether that runs the wrong way.
    areas: Mapping[str, Summary | None]
    notes: list[str]
    price_curve: list[PricedEstimate] | None = None
    # The held-out value with only so many of each object's looks.
    by_looks: dict[int, Estimate] | None = None
    # The probabilities that the winner's fits in the folds gave, if they give any.
    evidence: ScoreEvidence | None = None
    # By candidate: the sum of the folds' policies' confusions on the events that tuned them.
    tuned_in_folds: Mapping[str, Floats | None] = field(default_factory=dict)
    # Set on Dask, where the data and the fits hold only stand-ins.
    absent: AbsentData | None = None

    @property
    def size(self) -> int:
        return len(self.data.events) if self.absent is None else self.absent.size

    @property
    def winner(self) -> str:
        return self.fit.ranking[0]

    @property
    def rival(self) -> str | None:
        return None if self.fit.rival is None else self.fit.rival.ranking[0]

    def named(self, method: Method) -> list[str]:
        return [name for name, candidate in self.candidates.items() if candidate.method is method]


def build_recommendation(study: Study, findings: RecommendFindings) -> Recommendation:
    """Return the result, and raise its warnings."""
    goal = study.goal
    events = findings.data.events
    fits = findings.fit.candidates
    trial = findings.trial
    absent = findings.absent
    points = _points(study, findings)
    best = points[findings.winner]
    gained = None
    if trial is not None and trial.rival is not None:
        gained = trial.net_gain()
    rival = findings.rival
    leaders = [findings.winner] if rival is None else [findings.winner, rival]
    of_conditions = judge_conditions(findings.candidates, leaders, fits, points, trial)
    origin = Origin(
        goal=goal,
        recipe=study.recipe,
        bound=None,
        families={name: Family(absent.events if absent else fits[name].family) for name in points},
        family_types={name: type(family) for name, family in findings.data.families.items()},
        wants_mixture=study.settings.outputs.mixture,
        landmarks=(*findings.named(Method.RECALIBRATED), *findings.named(Method.SCORE_FUSION)),
        condition_pair=of_conditions.pair,
        conditions_matter=findings.fit.has_evidence,
        goes_by_tuned_value=absent is not None,
    )
    result = Recommendation(
        events=findings.size,
        labels=events.axes.labels,
        functional=public_functional(goal.functional),
        constant=baselines.best_constant(goal, events),
        costliest_error=baselines.costliest_error(goal.functional, events.axes),
        left=study.left,
        folds=findings.splits.count,
        tested=trial is not None and not trial.is_from_folds,
        warnings=(),
        _origin=origin,
        name=findings.winner,
        candidates=points,
        rival=rival,
        gain=gained,
        verdict=_verdict(findings, gained, points),
        simplest=None if trial is None else _simplest(findings, trial, points),
        contributions=findings.contributions,
        cost_of_labels=None if trial is None else _cost_of_labels(findings, trial, points),
        columns={system.source.name: system.source.columns for system in study.systems},
        dropped=_dropped(study, findings),
        notes=_notes(findings, best, goal.functional.sign),
        condition_gain=of_conditions.gain,
        condition_verdict=of_conditions.verdict,
        price_curve=findings.price_curve,
        by_looks=findings.by_looks,
    )
    return warned_recommendation(
        result,
        study,
        findings.data,
        areas=findings.areas,
        splits=findings.splits,
        drift=findings.drift,
    )


def _dropped(study: Study, findings: RecommendFindings) -> dict[Label | None, int]:
    if findings.absent is not None:
        return findings.absent.dropped
    return study.dropped([] if findings.data.has_gaps else study.systems)


def _points(study: Study, findings: RecommendFindings) -> dict[str, OperatingPoint]:
    """Return each candidate's operating point: the winner's, and then from best to worst."""
    # A fusion of labels is finished by tuning each system alone, which needs no proof either.
    goal = replace(study.goal, effort=study.goal.effort or 0)
    objective = Objective(goal, findings.data.events)
    trial = findings.trial
    winner = findings.winner
    figures = {}
    if trial is not None:
        # In memory, a fitted transform's cut follows from the costs if those are all the goal.
        derives_cuts = findings.absent is None and not goal.limits and objective.linear is not None
        figures = figures_by_name(trial, findings.candidates, winner, findings.rival, derives_cuts)
        if findings.drift:
            value_range = study.goal.functional.value_range
            figures[winner] = stretched(figures[winner], findings.drift, value_range)

    test = None if trial is None or trial.is_from_folds else trial.events

    def point_of(name: str) -> OperatingPoint:
        fit = findings.fit.candidates[name]
        point = priced(searched_point(fit.family, fit.result, objective), fit.price, objective)
        if name == winner:
            point = replace(point, unseen_confusers=findings.unseen_confusers)
            if study.settings.outputs.mixture:
                point = replace(
                    point, mixture=best_mixture_point(fit.family, fit.result, objective)
                )
        if findings.absent is None:
            provenance = provenance_of(study, fit, test)
        else:
            provenance = provenance_of_totals(study, findings.data.events, test)
        point = recorded(point, objective, figures.get(name), provenance)
        of_real_events = fit if findings.absent is None else None
        evidence = None
        if name == winner:
            evidence = findings.evidence or evidence_for(point, study, of_real_events)
        in_folds = findings.tuned_in_folds.get(name)
        return diagnosed(
            point,
            study,
            of_real_events,
            evidence,
            tuned_in_folds=in_folds,
            is_tested=test is not None,
        )

    points = dict(zip(findings.candidates, run_each(point_of, list(findings.candidates))))
    values = {name: _standing(point, goal) for name, point in points.items()}
    order = [winner, *ranked(values, study.goal.functional.direction)]
    return {name: points[name] for name in order}


def _standing(point: OperatingPoint, goal: Goal) -> float:
    """Return the value by which a candidate is ranked, or NaN if it breaks a limit."""
    figures = point.held_out or point
    if not keeps_limits(point):
        return np.nan
    adds_price = goal.prices is not None and goal.prices.add_to_costs
    return figures.value + (figures.price or 0.0) * adds_price


def _verdict(
    findings: RecommendFindings, gained: Estimate | None, points: Mapping[str, OperatingPoint]
) -> str | None:
    if findings.rival is None:
        return None
    # Where one system is recommended, any gain is that of a fusion which only some folds chose.
    if findings.rival == findings.winner:
        return NOT_SHOWN
    return verdict(gained, points[findings.winner], points[findings.rival])


def _notes(findings: RecommendFindings, best: OperatingPoint, sign: float) -> tuple[str, ...]:
    """Return the sentences on what was not tried, and on whose figures these are."""
    fitted = [*findings.named(Method.SCORE_FUSION), *findings.named(Method.RECALIBRATED)]
    notes = [*findings.notes, size_note(findings.fit.candidates[fitted[0]].policy)]
    folds = len(findings.chosen_in_folds)
    others = folds - findings.chosen_in_folds.count(findings.winner)
    if others > folds / 2:
        notes.append(
            f"{others} of the {folds} folds chose another candidate, so the held-out figures of "
            "the recommended one are mostly those of others."
        )
    elif others and best.price is not None:
        notes.append(
            f"{others} of the {folds} folds chose another candidate, whose price is part of the "
            "recommended one's held-out price."
        )
    elif others and (findings.by_looks or best.conditions):
        notes.append(
            f"{others} of the {folds} folds chose another candidate. The recommended one's "
            "held-out figures include that, but no gain by condition or value by looks does."
        )
    if mixture_does_better(best, sign):
        notes.append(
            "The mixture is tuned right up to the limits, and nothing is held out for it. The "
            "table and the verdict are for the single policy."
        )
    return tuple(filter(None, notes))


def _simplest(
    findings: RecommendFindings, trial: Trial, points: Mapping[str, OperatingPoint]
) -> str:
    """Return the best of the simplest candidates that the winner is not shown to beat."""
    candidates = findings.candidates
    chosen = trial.standing_for(findings.winner, findings.rival)
    winner = points[findings.winner]
    for method in Method:
        if method >= candidates[findings.winner].method:
            break
        # The points are in order, so the first of a method has the best chance.
        names = [
            name
            for name, point in points.items()
            if candidates[name].method is method
            and len(candidates[name].systems) <= len(candidates[findings.winner].systems)
            and _is_comparable(point, winner)
        ]
        if names and chosen.net_gain(names[0]).interval[0] <= 0:
            return names[0]
    return findings.winner


def _cost_of_labels(
    findings: RecommendFindings, trial: Trial, points: Mapping[str, OperatingPoint]
) -> Estimate | None:
    """Return what fusing the scores gains on fusing the labels, if there are scores to fuse."""
    of_labels = findings.named(Method.LABEL_FUSION)
    has_scores = any(family.source.form != LABELS for family in findings.data.families.values())
    if not of_labels or not has_scores:
        return None
    (of_scores,) = findings.named(Method.SCORE_FUSION)
    cost = trial.gain(trial.candidates[of_scores], trial.candidates[of_labels[0]])
    ahead, behind = points[of_scores], points[of_labels[0]]
    if cost.value < 0:
        ahead, behind = behind, ahead
    return cost if behind.feasible and _is_comparable(ahead, behind) else None


def _is_comparable(point: OperatingPoint, other: OperatingPoint) -> bool:
    """Return whether a point's value owes nothing to going further beyond the limits."""
    return keeps_limits(point) and overstep(point) <= overstep(other)
