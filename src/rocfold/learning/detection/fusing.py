"""Fitting the fusion of detectors, and the thresholds that follow it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.core.marks import BOX, Scenes
from rocfold.core.systems import System
from rocfold.detectors.calibrating import Calibrated, calibrate, excess_logits
from rocfold.detectors.clusters import Clusters, gather
from rocfold.detectors.fusion import OUTCOMES, DetectorFusion, evidence_sources, hit_chances
from rocfold.detectors.goal import MarkGoal
from rocfold.detectors.matching import Matched, matched
from rocfold.learning.detection.recalibrated import recalibrated
from rocfold.learning.detection.trial import MarkFit, Trial
from rocfold.transforms.fitting import fit_score_fusion
from rocfold.transforms.score_fusion import ScoreFusion

# Two marks of one point are each within its radius, and seldom further than this from each other.
_REACH_IN_RADII = 1.5


@dataclass(frozen=True, eq=False)
class FittedDetectors:
    """The fusion's fit, and all its hits and false alarms by fits that had not seen them."""

    fit: MarkFit
    unseen: Matched


def fit_fusion(
    trial: Trial, calibrated: Mapping[str, Calibrated], fold_of: Ints, goal: MarkGoal
) -> FittedDetectors:
    """Return the fusion of the detectors that are `calibrated`. `fold_of` has the images' folds.

    Each step is fitted to the out-of-fold outputs of the one before, as it will meet on new images.
    """
    scenes = trial.scenes
    marks = trial.marks_on(scenes.included)
    detectors = [marks[name] for name in calibrated]
    reach = _reach(scenes)
    as_logits = [
        replace(each, scores=fitted.unseen(each.scores, each.classes, each.images))
        for each, fitted in zip(detectors, calibrated.values())
    ]
    clusters = gather(as_logits, reach)
    scores, chances = _fit_scores(clusters, scenes, fold_of)
    unseen = matched(scenes, clusters.scored(chances))
    calibrations = tuple(fitted.calibration for fitted in calibrated.values())
    fusion = DetectorFusion(calibrations, reach, scores)
    # The policy's own marks matter only to a limit, which it must keep on these images too.
    applied = unseen if goal.limit is None else matched(scenes, fusion(detectors))
    tuned = recalibrated(
        unseen, calibrate(unseen, len(goal.labels), fold_of), applied, scenes, goal
    )
    policy = trial.policy(list(calibrated), tuned.thresholds, fusion)
    return FittedDetectors(MarkFit(policy, tuned.unseen, tuned.stakes, tuned.guaranteed), unseen)


def _reach(scenes: Scenes) -> float:
    if scenes.targets.places.shape[1] == BOX or not len(scenes.counted):
        return 1.0
    return float(_REACH_IN_RADII * np.median(scenes.counted.radii))


def _fit_scores(clusters: Clusters, scenes: Scenes, fold_of: Ints) -> tuple[ScoreFusion, Floats]:
    """Return the fusion of scores, and each cluster's chance by a fit that had not seen it."""
    logits = clusters.evidence[:-2]
    # Of two clusters on one target, the hit is the one with more and surer marks.
    support = np.nansum(0.5 + 0.5 * np.tanh(logits / 2), axis=0)
    outcomes = matched(scenes, clusters.scored(support))
    evidence = clusters.evidence[:, outcomes.marks]
    is_hit = outcomes.is_hit
    folds = fold_of[outcomes.images]
    if is_hit.all() or not is_hit.any():
        # A model needs both outcomes, so it gets one of each that has no evidence.
        evidence = np.hstack([evidence, np.full((len(evidence), 2), np.nan)])
        is_hit = np.r_[is_hit, False, True]
        folds = np.r_[folds, 0, 0]
    systems = list(map(System, evidence_sources(len(logits)), evidence))
    events = Events(Axes.build(OUTCOMES, positive=OUTCOMES[1]), is_hit.astype(np.int8))
    fitted = fit_score_fusion(
        systems, events, events.sizes / len(events), folds, with_fallback=True
    )
    chances = hit_chances(fitted.transform, clusters)
    assert fitted.unseen is not None
    is_real = fitted.rows < len(outcomes)
    counts = (np.bincount(folds[rows], minlength=folds.max() + 1) for rows in (is_hit, ~is_hit))
    inflation = np.exp(excess_logits(*counts))[folds[fitted.rows]]
    of_alarm, of_hit = fitted.unseen.T
    levelled = of_hit / (of_hit + of_alarm * inflation)
    chances[outcomes.marks[fitted.rows[is_real]]] = levelled[is_real]
    return fitted.transform, chances
