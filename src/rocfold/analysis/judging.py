"""From a learner's cross-validation to the findings that the analyses share."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rocfold.analysis.areas import summaries_of
from rocfold.core.axes import Axes
from rocfold.core.labels import Label
from rocfold.families.system import SystemFamily
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import WIDENING, held_out
from rocfold.inference.selection import may_be_equal, widening_for_best_of
from rocfold.learning.best_of import best_of
from rocfold.learning.cross_validation import CrossValidation, fit_without
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner
from rocfold.learning.one_system import SystemLearner
from rocfold.learning.trial import Payments, Trial
from rocfold.points.figures import HeldOut
from rocfold.policies.public import bare_policy, public_policy
from rocfold.results.findings import Choice, Summaries, SystemFindings
from rocfold.runtime.threads import run_each
from rocfold.study.new_events import NewEvents
from rocfold.study.study import Study


def held_out_figures(validation: CrossValidation, data: Dataset, goal: Goal) -> HeldOut | None:
    """Return the figures of the pooled held-out decisions, or None if there were no folds."""
    if not validation.folds:
        return None
    return held_out(data.events, validation.decided, Objective(goal, data.events), goal.seed)


def choice_among(
    study: Study, validation: CrossValidation, data: Dataset, systems: Mapping[str, SystemFindings]
) -> Choice | None:
    """Return how a `BestOf` of the dataset's systems did on held-out events.

    It is None if no choice was cross-validated, or if the winner on all the events was so clear
    that its own figures stand.
    """
    if len(data.families) < 2 or not validation.folds:
        return None
    fits = {name: system.fit for name, system in systems.items()}
    winner = best_of(fits, study.rank_by).ranking[0]
    if winner not in data.families:
        return None
    chosen = [str(fold.chosen) for fold in validation.folds]
    widening = _widening(max(chosen, key=chosen.count), validation, data, systems)
    if set(chosen) == {winner} and widening == WIDENING:
        return None
    events = data.events
    decided = validation.decided
    if data.has_gaps:
        # The figures are for the winner's policy, so they must rest on the winner's rows. It
        # decides any of them that a fold's choice lacks.
        by_winner = validation.candidate(winner).decided
        rows = by_winner >= 0
        events = events.take(rows)
        decided = np.where(decided >= 0, decided, by_winner)[rows]
    figures = held_out(events, decided, Objective(study.goal, events), study.seed, widening)
    return Choice(winner=winner, held_out=figures, tuned_in_folds=validation.tuned_in_folds)


def _widening(
    favourite: str,
    validation: CrossValidation,
    data: Dataset,
    systems: Mapping[str, SystemFindings],
) -> float:
    """Return the factor for the choice's interval, from the rivals of the folds' favourite."""
    rivals = [
        validation.candidate(name).decided
        for name in data.families
        if name != favourite and may_be_equal(systems[name].held_out, systems[favourite].held_out)
    ]
    return widening_for_best_of(validation.candidate(favourite).decided, rivals, data.events)


def system_findings(
    study: Study,
    learner: SystemLearner,
    data: Dataset,
    validation: CrossValidation,
    dropped: dict[Label | None, int],
) -> SystemFindings:
    """Return the findings for one system, from its own refitted cross-validation."""
    fit = validation.whole
    # A learner may have tuned another family of the system than the dataset's own.
    family = fit.family if isinstance(fit.family, SystemFamily) else data.families[learner.name]
    goal = study.goal.shared_among(len(study.systems))
    # Before the summaries, whose sorted scores stay in memory and would add to this one's peak.
    figures = held_out_figures(validation, data, goal)
    return SystemFindings(
        family=family,
        fit=fit,
        events=len(data.events),
        dropped=dropped,
        summaries=summaries_of(family) if data.gives_decisions(learner.name) else Summaries(),
        held_out=figures,
        tuned_in_folds=validation.tuned_in_folds,
        unseen_confusers=unseen_confusers(learner, data.only(learner.name), goal),
    )


def unseen_confusers(learner: Learner, data: Dataset, goal: Goal) -> dict[Label, float] | None:
    """Return each confuser's acceptance when the learner has not seen it, if there are several."""
    events = data.events
    axes = events.axes
    confusers = np.flatnonzero(~axes.in_library & (events.totals > 0)).tolist()
    if len(confusers) < 2:
        return None

    def acceptance(code: int) -> float:
        held = events.codes == code
        decided = fit_without(held, learner, data, _without_class(goal, axes, code)).decided
        return float(np.average(decided < len(axes.library), weights=events.weights_or_ones[held]))

    shares = run_each(acceptance, confusers, "Leaving out each confuser")
    return {axes.labels[code]: share for code, share in zip(confusers, shares)}


def _without_class(goal: Goal, axes: Axes, code: int) -> Goal:
    """Return the goal without the limits that cannot be judged if this class has no events."""
    counts = np.ones(axes.shape)
    counts[code] = 0
    limits = tuple(
        limit for limit in goal.limits if not np.isnan(limit.functional.bind(axes).values(counts))
    )
    return replace(goal, limits=limits, risk=goal.risk if limits else None)


def trial_of(validation: CrossValidation, study: Study, data: Dataset) -> Trial | None:
    """Return a learner's decisions on the test events or in its folds, or None without either."""
    if study.test is not None:
        return trial_on_test_events(validation.whole, study.test, study.goal)
    if not validation.folds:
        return None
    first = validation.folds[0]
    return Trial(
        events=data.events,
        goal=study.goal,
        is_from_folds=True,
        widening=WIDENING,
        whole=validation.decided,
        candidates={name: validation.candidate(name).decided for name in first.candidates},
        rival=None if first.rival is None else validation.rival().decided,
        paid=None if first.paid is None else _payments(validation),
    )


def _payments(validation: CrossValidation) -> Payments:
    first = validation.folds[0]
    return Payments(
        whole=validation.paid,
        candidates={name: validation.candidate(name).paid for name in first.candidates},
        rival=None if first.rival is None else validation.rival().paid,
    )


def trial_on_test_events(fit: Fit, test: NewEvents, goal: Goal) -> Trial:
    """Return what a fit, its candidates and its rival decide on test events."""
    objective = Objective(goal, fit.family.events)
    policies = [
        public_policy(member.family.finished(member.policy, objective))
        for member in (fit, *fit.candidates.values())
    ]
    # A gap is no error if the policy to deploy can decide it, but all are judged on the same rows.
    lenient = test.were_judged or bare_policy(policies[0]).decides_gaps
    events, (whole, *others), rows = test.decided_with_rows(policies, goal.seed, lenient)
    candidates = dict(zip(fit.candidates, others))
    rival = None if fit.rival is None else candidates[fit.rival.ranking[0]]
    paid = None
    if goal.prices is not None:
        by_whole, *by_others = (goal.prices.paid(test.asked_by(each, rows)) for each in policies)
        by_name = dict(zip(fit.candidates, by_others))
        by_rival = None if fit.rival is None else by_name[fit.rival.ranking[0]]
        paid = Payments(whole=by_whole, candidates=by_name, rival=by_rival)
    return Trial(
        events=events,
        goal=goal,
        is_from_folds=False,
        widening=1.0,
        whole=whole,
        candidates=candidates,
        rival=rival,
        paid=paid,
    )
