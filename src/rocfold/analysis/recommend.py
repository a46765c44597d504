"""What to deploy: the choice among all the ways to use some systems, judged on new events."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from rocfold.analysis.areas import summaries_of
from rocfold.analysis.candidates import candidates_for
from rocfold.analysis.curves_of_use import by_number_of_looks, price_curve
from rocfold.analysis.judging import trial_of, unseen_confusers
from rocfold.core.aliases import ColumnLike, SystemsLike
from rocfold.core.arrays import Floats
from rocfold.core.errors import InputError
from rocfold.core.systems import SCORE
from rocfold.functionals.public import FunctionalLike
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.guarantee import require_enough_events
from rocfold.learning.cross_validation import CrossValidation, cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.learning.forecasts import forecasts_in_folds
from rocfold.learning.leaving_out import LeavingOutLearner
from rocfold.learning.recommending import Method, Recommender
from rocfold.learning.score_fusion import MAX_SYSTEMS
from rocfold.learning.trial import Trial
from rocfold.manifold.summaries import Summary
from rocfold.points.diagnostics import Basis
from rocfold.points.figures import Estimate
from rocfold.results.deployment import check_deliverable, deliver
from rocfold.results.findings import main_area
from rocfold.results.recommendation import Recommendation
from rocfold.results.recommending import RecommendFindings, build_recommendation
from rocfold.results.score_evidence import ScoreEvidence, evidence_of_forecasts
from rocfold.runtime.blas import single_threaded_blas
from rocfold.study.options import Options
from rocfold.study.preparation import prepare
from rocfold.study.settings import read_settings
from rocfold.study.study import Study


def recommend(
    truth: ColumnLike,
    systems: SystemsLike,
    functional: FunctionalLike = None,
    **options: Unpack[Options],
) -> Recommendation:
    """Find the policy that is expected to do best on new events, for one system or several.

    The candidates are each system tuned, each system recalibrated, the fusion of the labels and the
    fusion of the scores. The whole choice among them is repeated in each fold, so `best.held_out`
    is what to expect of `best.policy`. With `folds=0` the choice is still made.

    With `by`, a policy by condition is a further candidate. With `prices`, so is a cascade, which
    asks a dear system only where that is worth it; the tuning then needs every score.

    Parameters
    ----------
    truth, systems, functional
        As in `evaluate`. Among several systems a score may be missing, and the others then decide;
        `drop_missing` leaves such rows out instead.
    **options
        Those of `evaluate`, except `rank_by`.

    Returns
    -------
    Recommendation
        What to deploy, every candidate's figures, and whether fusion helps. Print it for the
        summary.

    Raises
    ------
    InputError
        If the data or an option cannot be used. The message says why, and what to do.
    InfeasibleError
        If no policy meets the limits. Its `nearest` is the result.

    Examples
    --------
    >>> import rocfold as rf
    >>> result = rf.recommend("truth", "examples/sonar.csv", positive="mine", folds=3)
    >>> result.name
    'score fusion'
    >>> result.best.held_out
    <0.2404, 95% interval 0.1887 to 0.3027>
    >>> result.best.policy.predict({"low": 0.9, "mid": 0.6, "high": 0.8})
    'mine'
    """
    settings = read_settings(options, "recommend")
    if settings.goal.rank_by is not None:
        raise InputError("recommend chooses by the goal itself. Leave out `rank_by=`.")
    keeps_gaps = not settings.events.drops_rows and not settings.goal.prices
    study = prepare("recommend", truth, systems, functional, settings, keeps_gaps=keeps_gaps)
    # The usual winner is seldom beaten, so it is better off with all of a guarantee's risk.
    study = study.choosing_before_testing()
    data = study.dataset(study.systems, keeps_gaps=keeps_gaps)
    _check(study, data)
    check_deliverable([data], settings.outputs)
    with single_threaded_blas():
        findings = _findings(study, data)
        result = build_recommendation(study, findings)
        deliver(result, settings.outputs)
    return result


def _findings(study: Study, data: Dataset) -> RecommendFindings:
    candidates, notes = candidates_for(study, data)
    recommender = Recommender(candidates)
    splits = study.splits(data.events)
    validation = cross_validate(
        recommender, data, study.goal, splits, refit=True, activity="Trying the candidates"
    )
    trial = trial_of(validation, study, data)
    cascades = recommender.named(Method.CASCADE)
    curve = price_curve(validation.candidate(cascades[0]), study, data) if cascades else None
    by_looks = None
    if study.looks is not None and trial is not None and trial.is_from_folds:
        winner = validation.whole.ranking[0]
        learner = candidates[winner].learner
        by_looks = by_number_of_looks(learner, study, keeps_gaps=data.has_gaps)
        most_looks = int(study.looks.objects.sizes.max())
        by_looks[most_looks] = trial.estimate(trial.candidates[winner])
    return RecommendFindings(
        data=data,
        candidates=candidates,
        fit=validation.whole,
        splits=splits,
        trial=trial,
        chosen_in_folds=[str(fold.chosen) for fold in validation.folds],
        drift=_drift(validation, data, study.goal),
        contributions=_contributions(recommender, validation, trial, study, data),
        unseen_confusers=unseen_confusers(recommender, data, study.goal),
        areas=_areas(data),
        notes=notes,
        price_curve=curve,
        by_looks=by_looks,
        evidence=_evidence_in_folds(validation, data, study.goal),
        tuned_in_folds=_tuned_in_folds(validation),
    )


def _tuned_in_folds(validation: CrossValidation) -> dict[str, Floats | None]:
    """Return the folds' tuned confusions for each candidate, or for the choice that led to it."""
    whole = validation.whole
    by_name = {name: validation.candidate(name) for name in whole.candidates}
    if whole.rival is not None:
        by_name[whole.rival.ranking[0]] = validation.rival()
    by_name[whole.ranking[0]] = validation
    return {name: of_candidate.tuned_in_folds for name, of_candidate in by_name.items()}


def _evidence_in_folds(
    validation: CrossValidation, data: Dataset, goal: Goal
) -> ScoreEvidence | None:
    """Return what the recommended candidate's own fits in the folds forecast, if anything.

    A fold may have chosen a candidate without probabilities, so the choice is not repeated.
    """
    forecasts = forecasts_in_folds(validation.candidate(validation.whole.ranking[0]), data, goal)
    return None if forecasts is None else evidence_of_forecasts(forecasts, Basis.FOLDS)


def _check(study: Study, data: Dataset) -> None:
    """Raise an error, before any long work, for systems or a guarantee that cannot be served."""
    families = list(data.families.values())
    if len(families) > MAX_SYSTEMS:
        raise InputError(
            f"recommend takes at most {MAX_SYSTEMS} systems; got {len(families)}. Name those to "
            "use in `system=`; evaluate ranks any number."
        )
    for name, family in data.families.items():
        if family.is_listed:
            raise InputError(
                f"recommend takes scores or labels, but {name!r} is a family of settings. "
                "Use evaluate or fuse for it."
            )
        if family.system.missing.all():
            raise InputError(f"{name!r} has no scores at all. Name the others in `system=`.")
    # The proof of a cascade spends it too.
    if study.goal.prices is None:
        study.require_effort_is_used(families, data.events)
    if study.goal.risk is not None:
        # One threshold asks for the fewest events of any policy.
        least_demanding = min(families, key=lambda family: family.as_thresholds() is None)
        require_enough_events(least_demanding, study.goal.shared_among(2))


def _areas(data: Dataset) -> dict[str, Summary | None]:
    """Return the AUC or VUS of each system that has one score."""
    areas = {}
    for name, family in data.families.items():
        if family.source.form == SCORE and data.gives_decisions(name):
            areas[name] = main_area(summaries_of(data.only(name).families[name]))
    return areas


def _drift(validation: CrossValidation, data: Dataset, goal: Goal) -> float:
    """Return how far the policy's value lies from those of the folds' policies, under a guarantee.

    A guaranteed policy turns on a few extreme events, so it may be far bolder or more cautious than
    those whose held-out figures stand for it. Other policies differ too little for that to matter.
    """
    if goal.risk is None or not validation.folds:
        return 0.0
    measure = Objective(goal, data.events).measure
    policies = [validation.whole.policy, *(fold.policy for fold in validation.folds)]
    whole, *of_folds = (
        float(measure.values(data.events.count(data.decided_by(policy)))) for policy in policies
    )
    return float(np.nan_to_num(whole - np.mean(of_folds)))


def _contributions(
    recommender: Recommender,
    validation: CrossValidation,
    trial: Trial | None,
    study: Study,
    data: Dataset,
) -> dict[str, Estimate] | None:
    """Return what the fusion of scores would lose on new events without each system."""
    if trial is None or len(data.families) == 1:
        return None
    (fusion,) = recommender.named(Method.SCORE_FUSION)
    if len(data.families) == 2:
        others = reversed(recommender.named(Method.RECALIBRATED))
        return {
            name: trial.gain(trial.candidates[fusion], trial.candidates[other])
            for name, other in zip(data.families, others)
        }
    fused = validation.candidate(fusion)
    fusions = [fold.policy for fold in fused.folds] or [fused.whole.policy]
    # These policies are not deployed, so they need no guarantee.
    goal = replace(study.goal, risk=None)
    leaving_out = cross_validate(
        list(map(LeavingOutLearner.like, fusions)),
        data,
        goal,
        validation.splits,
        refit=not fused.folds,
        activity="Leaving out each system",
    )
    if study.test is not None:
        study = replace(study, test=replace(study.test, were_judged=True))
    lesser = trial_of(leaving_out, study, data)
    assert lesser is not None
    return {name: lesser.gain(lesser.whole, lesser.candidates[name]) for name in data.families}
