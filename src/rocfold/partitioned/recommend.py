"""What to deploy, on Dask: one system tuned, or the fusion of the scores."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from rocfold.analysis.areas import summaries_of
from rocfold.analysis.candidates import unused_name
from rocfold.analysis.judging import trial_on_test_events
from rocfold.core.arrays import Ints
from rocfold.core.systems import SCORE
from rocfold.functionals.public import FunctionalLike
from rocfold.inference.splits import Splits
from rocfold.learning.dataset import Dataset
from rocfold.learning.one_system import SystemLearner
from rocfold.learning.recommending import Candidate, Method
from rocfold.learning.score_fusion import ScoreFusionLearner
from rocfold.learning.trial import Trial
from rocfold.partitioned.choosing import BEST_SYSTEM
from rocfold.partitioned.cluster import connected
from rocfold.partitioned.narrowing import totals_as_events
from rocfold.partitioned.plans import Plan, both
from rocfold.partitioned.question import Fits, Question, tuned_in_folds
from rocfold.partitioned.score_fusion import fused_scores
from rocfold.partitioned.streams import not_on_dask
from rocfold.partitioned.survey import survey
from rocfold.partitioned.systems import (
    EVENTS_ON_THE_CLUSTER,
    Counted,
    as_chosen,
    choices_among,
    counted_systems,
    family_of,
    tuned_systems,
)
from rocfold.results.deployment import deliver
from rocfold.results.findings import main_area
from rocfold.results.recommendation import Recommendation
from rocfold.results.recommending import AbsentData, RecommendFindings, build_recommendation
from rocfold.runtime.blas import single_threaded_blas
from rocfold.study.options import Options

# All the candidates' decisions are counted jointly, which doubles the counts with each system.
MAX_SYSTEMS = 8
# The name of the whole choice among the candidates. No column can have it.
_RECOMMENDED = "\0recommended"


def recommend(
    truth: object,
    systems: object,
    functional: FunctionalLike = None,
    *,
    scheduler: object = None,
    **options: Unpack[Options],
) -> Recommendation:
    """Find what to deploy, as `rf.recommend` does, on Dask.

    It takes two classes, and systems with one score or with labels. The candidates are each system
    tuned, and the fusion of the scores or, for one system, its recalibration. The fusion or
    recalibration is fitted to a sample, which the result's `notes` state. Its threshold is the best
    on all the events, and they all judge it.

    Parameters
    ----------
    truth, systems, functional, scheduler, **options
        As in `rocfold.dask.evaluate`. A row with a missing value is an error, or with
        `drop_missing` is dropped for all the systems.

    Returns
    -------
    Recommendation
        The policy to deploy, with its held-out figures and the verdict on fusion.

    Raises
    ------
    InputError
        If the data cannot be read, or the job needs something that does not run on Dask.
    InfeasibleError
        If no candidate meets the limits.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import rocfold.dask as rd
    >>> frame = dd.read_csv("examples/sonar.csv")
    >>> rd.recommend("truth", frame, positive="mine", folds=2).name
    'score fusion'
    """
    with connected(scheduler) as client, single_threaded_blas():
        question = survey(
            client, truth, systems, functional, options, "recommend", shares_rows=True
        )
        if question.stream.reader.axes.shape != (2, 2):
            raise not_on_dask("A recommendation among more than two classes or decisions")
        if len(question.names) > MAX_SYSTEMS:
            raise not_on_dask(f"A recommendation among more than {MAX_SYSTEMS} systems")
        study, findings = question.answered_by(_findings)
        result = build_recommendation(study, findings)
    deliver(result, study.settings.outputs)
    return result


def _findings(question: Question) -> Plan[RecommendFindings]:
    names = question.names
    systems = yield from counted_systems(question)
    first = systems[names[0]]
    singles, fused = yield from both(
        tuned_systems(question, systems), fused_scores(question, first)
    )
    fusion, candidates = _candidates(names)
    # The fusion comes first, and so wins a tie.
    fits = {fusion: fused.fits} | singles
    choices = choices_among(fits)
    best_systems = choices_among(singles)
    winner = choices[None]
    rival = best_systems[None]
    on_all = {name: own[None] for name, own in fits.items()} | {fusion: fused.deployed}
    fit = replace(
        on_all[winner],
        candidates=on_all,
        ranking=(winner, *(name for name in fits if name != winner)),
        rival=replace(on_all[rival], ranking=(rival,)) if len(names) > 1 else None,
    )
    splits = first.splits
    trial = None
    if question.study.test is not None:
        trial = trial_on_test_events(fit, question.study.test, question.study.goal)
    elif question.can_judge(splits):
        chosen = {
            _RECOMMENDED: as_chosen(fits, choices),
            BEST_SYSTEM: as_chosen(fits, best_systems),
        }
        splits, trial = yield from _trial(question, splits, fits, chosen)
    families = [family_of(on_all[name]) for name in names]
    judged = fits | {rival: as_chosen(fits, best_systems)} if len(names) > 1 else fits
    judged = judged | {winner: as_chosen(fits, choices)}
    return RecommendFindings(
        data=Dataset(
            totals_as_events(first.family.events.axes, first.folded.whole.totals), families
        ),
        candidates=candidates,
        fit=fit,
        splits=splits,
        trial=trial,
        chosen_in_folds=[choices[fold] for fold in range(splits.count)],
        drift=0.0,
        contributions=None,
        unseen_confusers=None,
        # These only show whether a score runs the wrong way, for which the stand-ins are enough.
        areas={
            family.source.name: main_area(summaries_of(family))
            for family in families
            if family.source.form == SCORE
        },
        notes=_notes(names, first, fused.sample_sizes),
        tuned_in_folds={name: tuned_in_folds(own) for name, own in judged.items()},
        absent=AbsentData(EVENTS_ON_THE_CLUSTER, first.size, first.dropped),
    )


def _candidates(names: tuple[str, ...]) -> tuple[str, dict[str, Candidate]]:
    """Return the name of the fitted candidate, and all the candidates by name."""
    candidates = {name: Candidate(Method.TUNED, (name,), SystemLearner(name)) for name in names}
    is_fusion = len(names) > 1
    fusion = unused_name("score fusion" if is_fusion else f"{names[0]} recalibrated", names)
    method = Method.SCORE_FUSION if is_fusion else Method.RECALIBRATED
    return fusion, candidates | {fusion: Candidate(method, names, ScoreFusionLearner(names))}


def _trial(
    question: Question, splits: Splits, fits: dict[str, Fits], chosen: Mapping[str, Fits]
) -> Plan[tuple[Splits, Trial | None]]:
    """Return the folds, and the held-out decisions of the candidates and of the two choices."""
    contenders = {**fits, **chosen}
    (decided,) = yield from question.decided(contenders, [tuple(contenders)])
    splits = question.confirmed(splits, decided.events)
    if not question.can_judge(splits):
        return splits, None
    return splits, Trial(
        events=decided.events,
        goal=question.study.goal,
        is_from_folds=question.test is None,
        widening=question.widening,
        whole=decided.by[_RECOMMENDED],
        candidates={name: decided.by[name] for name in fits},
        rival=decided.by[BEST_SYSTEM] if len(question.names) > 1 else None,
    )


def _notes(names: tuple[str, ...], counted: Counted, sample_sizes: Ints) -> list[str]:
    """Return the sentences on the sample, and on the usual candidates that were not tried."""
    what = "fusion of scores" if len(names) > 1 else "recalibration"
    if sample_sizes.sum() == counted.size:
        notes = [f"The {what} was fitted to all the events, and so was its threshold."]
    else:
        sizes = [f"{size:,} of {label}" for size, label in zip(sample_sizes, counted.family.labels)]
        notes = [
            f"The {what} was fitted to a random sample of {sample_sizes.sum():,} events: "
            f"{' and '.join(sizes)}. Its threshold is the best on all {counted.size:,}."
        ]
    if len(names) > 1:
        notes.append("On Dask, labels are not fused and no system is recalibrated alone.")
    return notes
