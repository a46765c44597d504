"""From a learner's cross-validation to the findings that `evaluate` and `fuse` share."""

from dataclasses import replace

import numpy as np

from rocfold.analysis.areas import summaries_of
from rocfold.core.axes import Axes
from rocfold.core.labels import Label
from rocfold.families.system import SystemFamily
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import held_out
from rocfold.learning.cross_validation import CrossValidation, fit_without
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Learner
from rocfold.learning.one_system import SystemLearner
from rocfold.points.figures import HeldOut
from rocfold.results.findings import Choice, Summaries, SystemFindings
from rocfold.runtime.threads import run_each
from rocfold.study.study import Study


def held_out_figures(validation: CrossValidation, data: Dataset, goal: Goal) -> HeldOut | None:
    """Return the figures of the pooled held-out decisions, or None if there were no folds."""
    if not validation.folds:
        return None
    events = data.events
    decided = validation.decided
    if data.has_gaps:
        # A system is judged on the events that it has, here as when it is alone.
        events = events.take(decided >= 0)
        decided = decided[decided >= 0]
    return held_out(events, decided, Objective(goal, events), goal.seed)


def choice_among(validation: CrossValidation, data: Dataset, goal: Goal) -> Choice | None:
    """Return how a `BestOf` of the systems did, or None if no choice was cross-validated."""
    if len(data.families) < 2:
        return None
    figures = held_out_figures(validation, data, goal)
    if figures is None:
        return None
    chosen = frozenset(fold.chosen for fold in validation.folds)
    return Choice(held_out=figures, among=frozenset(data.families), chosen=chosen)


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
    return SystemFindings(
        family=family,
        fit=fit,
        events=len(data.events),
        dropped=dropped,
        summaries=summaries_of(family) if data.gives_decisions(learner.name) else Summaries(),
        held_out=held_out_figures(validation, data, goal),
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
