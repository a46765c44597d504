"""A fusion of scores that is fitted to a sample, and thresholded on all the events.

No event may be judged by a fit that could have seen it. So besides the fit to deploy, each half of
the folds is judged by a fit to a sample of the other half. A fit for each fold would do too, but
every fit must score every event in every pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.systems import System
from rocfold.families.cuts.contrast import Contrast
from rocfold.families.cuts.policies import ThresholdPolicy
from rocfold.families.fitted.family import FittedFamily
from rocfold.families.system import AnySystemFamily
from rocfold.learning.learner import Fit
from rocfold.learning.score_fusion import inner_folds, shares_for
from rocfold.partitioned import cuts
from rocfold.partitioned.drawing import drawn
from rocfold.partitioned.grids import Fold, FoldedGrid, first_edges
from rocfold.partitioned.log_odds import FusedView, TabulatedPolicy
from rocfold.partitioned.narrowing import ReducedEvents
from rocfold.partitioned.plans import Plan, together
from rocfold.partitioned.question import Fits, Question
from rocfold.partitioned.systems import Counted, best_cuts, family_of
from rocfold.search.results import SearchResult
from rocfold.transforms.fitting import affordable_events, fit_score_fusion
from rocfold.transforms.score_fusion import ScoreFusion, probabilities_from


@dataclass(frozen=True, eq=False)
class FusedScores:
    """The `fits` of a fusion, whose policies are for judging, and the fit that may be `deployed`.

    `sample_sizes` count each class among the events that its transform was fitted to.
    """

    fits: Fits
    deployed: Fit
    sample_sizes: Ints


def fused_scores(question: Question, counted: Counted) -> Plan[FusedScores]:
    """Return the fusion of all the systems. `counted` is any one of them."""
    all_folds = range(question.stream.reader.dealer.hands)
    plans = [_fitted_and_cut(question, counted.folded, all_folds, [None])]
    for judged in _judged_together(counted):
        others = [fold for fold in all_folds if fold not in judged]
        plans.append(_fitted_and_cut(question, counted.folded, others, judged))
    parts = yield from together(plans)
    fits = {fold: fit for own, _ in parts for fold, fit in own.items()}
    whole = fits[None]
    policy = cast(FittedFamily, whole.family).followed_by(whole.policy.children[0])
    _, sample_sizes = parts[0]
    return FusedScores(fits, replace(whole, result=SearchResult(policy)), sample_sizes)


def _judged_together(counted: Counted) -> list[list[int]]:
    """Return the two halves of the folds, or each fold alone if a half lacks a class."""
    folds = list(range(counted.splits.count))
    halves = [folds[::2], folds[1::2]]
    sizes = counted.folded.fold_sizes
    if all(sizes[half].sum(axis=0).all() for half in halves):
        return halves
    return [[fold] for fold in folds]


def _fitted_and_cut(
    question: Question, counts: FoldedGrid, sampled_folds: Sequence[int], folds: Sequence[Fold]
) -> Plan[tuple[Fits, Ints]]:
    """Return a transform with its best cut without each of the `folds`, and its sample's sizes."""
    family, sample_sizes = yield from _fitted(question, counts, sampled_folds)
    probabilities = family.least_cost_rules.system
    contrast = Contrast.of(probabilities, family.events.axes)
    view = FusedView.fitted(cast(ScoreFusion, family.transform), contrast, family.systems)
    edges = first_edges(view.log_odds([system.values for system in family.systems]), cuts.STRIPS)
    folded = yield from FoldedGrid.over(view, [edges])

    def family_on(few: ReducedEvents) -> AnySystemFamily:
        logits = np.zeros((2, len(few.codes)))
        logits[contrast.high] = few.scores[0]
        # The transform rounds its logits as this does, so these are its very probabilities.
        outputs = System(probabilities.source, probabilities_from(logits))
        return family.rules.on(few.events(family.events.axes), outputs)

    def followed(fit: Fit) -> Fit:
        rules = family_of(fit)
        of_cuts = FittedFamily(
            rules.events, family.systems, family.transform, family.shares, rules.outputs
        )
        cut = cast(ThresholdPolicy, fit.policy)
        sources = tuple(system.source for system in family.systems)
        policy = TabulatedPolicy(cut.decisions, sources, family.transform, cut, view, cut.cut)
        # The cut is the best for this transform, but the transform is not proven to be.
        return Fit(SearchResult(policy), fit.merit, of_cuts)

    fits, _ = yield from best_cuts(question, folded, folds, family_on)
    return {fold: followed(fit) for fold, fit in fits.items()}, sample_sizes


def _fitted(
    question: Question, counts: FoldedGrid, folds: Sequence[int]
) -> Plan[tuple[FittedFamily, Ints]]:
    """Return the family of a transform fitted to a sample of these folds, and its class sizes."""
    study = question.study
    # The fit thins the larger classes in any case, so a rare one is drawn whole.
    most = affordable_events(study.systems, study.events)
    chances = np.zeros(counts.fold_sizes.shape)
    chances[folds] = most / counts.fold_sizes[folds].sum(axis=0)
    sample = yield from drawn(question.names, chances)
    events = sample.events
    shares = shares_for(study.goal, events.axes, counts.of_folds(folds).totals)
    fusion = fit_score_fusion(
        sample.systems,
        events,
        shares,
        inner_folds(events, study.seed),
        with_fallback=len(sample.systems) > 1,
    )
    family = FittedFamily(events, sample.systems, fusion.transform, shares)
    return family, events.take(fusion.rows).sizes
