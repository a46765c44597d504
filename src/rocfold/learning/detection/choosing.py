"""The learner that fits every candidate to a trial, and chooses the one to deploy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.marks import Scenes
from rocfold.detectors.calibrating import Calibrated, calibrate
from rocfold.detectors.goal import MarkGoal, Stakes
from rocfold.detectors.matching import Matched
from rocfold.detectors.policy import MarkPolicy
from rocfold.detectors.thresholds import best_for_each_class, best_shared, is_kept
from rocfold.inference.held_out import WIDENING
from rocfold.inference.marks import sum_of_gains, value_ratio
from rocfold.learning.detection.budget import lowest_bar
from rocfold.learning.detection.fusing import fit_fusion
from rocfold.learning.detection.recalibrated import recalibrated
from rocfold.learning.detection.trial import MarkFit, Trial, deal
from rocfold.learning.score_fusion import INNER_FOLDS

FUSION = "fusion"
# With fewer groups than this, folds of whole groups would say nothing, so they are ignored.
_FEWEST_GROUPS = 3


def recalibrated_name(detector: str) -> str:
    """Return the name of the candidate whose thresholds follow a detector's calibration."""
    return f"{detector} recalibrated"


def shared_name(detector: str) -> str:
    """Return the name of the candidate with one threshold for all of a detector's classes."""
    return f"{detector} one threshold"


def names_taken(detectors: Iterable[str]) -> set[str]:
    """Return the names that candidates may have, besides the detectors' own."""
    return {
        FUSION,
        *(name(each) for each in detectors for name in (recalibrated_name, shared_name)),
    }


@dataclass(frozen=True, eq=False)
class Choice:
    """Every candidate's policy by its name, and the `best` of them and the best `single` one.

    `stakes` are those at the single one's thresholds. `without` has, for each detector, the fusion
    of all the others.
    """

    policies: dict[str, MarkPolicy]
    guaranteed: dict[str, bool | None]
    best: str
    single: str
    stakes: Stakes
    without: dict[str, MarkPolicy]
    # All the hits and false alarms of the fusion, by fits that had not seen their images.
    fused: Matched | None = None


def choose(trial: Trial, goal: MarkGoal, *, leaves_each_out: bool = False) -> Choice:
    """Return the candidates. The usual winner is taken, unless another is shown to do better.

    That is the fusion, and for one detector its recalibrated thresholds. Taking the best of several
    noisy held-out values instead would be one more way to fit the noise.
    """
    scenes = trial.scenes
    fold_of = _inner_folds(scenes, goal.seed)
    calibrated = {
        name: calibrate(matched, len(goal.labels), fold_of)
        for name, matched in trial.matched.items()
    }
    policies: dict[str, MarkPolicy] = {}
    guaranteed: dict[str, bool | None] = {}
    favourites: dict[str, tuple[str, MarkFit]] = {}
    for detector in trial.matched:
        for name, (policy, shown) in _tuned_candidates(trial, detector, goal).items():
            policies[name] = policy
            guaranteed[name] = shown
        name, fit = _favourite(trial, detector, calibrated[detector], goal)
        if name == detector:
            fit = replace(fit, policy=policies[name], guaranteed=guaranteed[name])
        policies[name] = fit.policy
        guaranteed[name] = fit.guaranteed
        favourites[detector] = (name, fit)
    single, single_fit = _best_single(trial, favourites, policies, fold_of, goal)
    if len(calibrated) == 1:
        return Choice(policies, guaranteed, single, single, single_fit.stakes, {})
    fusion = fit_fusion(trial, calibrated, fold_of, goal)
    without = {}
    for left_out in calibrated if leaves_each_out else ():
        others = {name: each for name, each in calibrated.items() if name != left_out}
        if len(others) > 1:
            without[left_out] = fit_fusion(trial, others, fold_of, goal).fit.policy
        else:
            without[left_out] = favourites[next(iter(others))][1].policy
    is_beaten = _is_shown_better(single_fit.unseen, fusion.fit, scenes, goal)
    return Choice(
        policies={FUSION: fusion.fit.policy, **policies},
        guaranteed={FUSION: fusion.fit.guaranteed, **guaranteed},
        best=single if is_beaten else FUSION,
        single=single,
        stakes=single_fit.stakes,
        without=without,
        fused=fusion.unseen,
    )


def _inner_folds(scenes: Scenes, seed: int) -> Ints:
    if len(scenes.unit_areas) < _FEWEST_GROUPS:
        scenes = replace(scenes, groups=np.arange(len(scenes.groups)))
    return deal(scenes, min(INNER_FOLDS, len(scenes.unit_areas)), seed)


def _tuned_candidates(
    trial: Trial, detector: str, goal: MarkGoal
) -> dict[str, tuple[MarkPolicy, bool | None]]:
    """Return the proven best thresholds on these images, and whether any guarantee is shown.

    Thresholds that are each tuned to the images cannot be tested on them too, so under a guarantee
    there is only the shared one.
    """
    matched = trial.matched[detector]
    scenes = trial.scenes
    if goal.risk is not None:
        bar = lowest_bar(matched.scores, matched, scenes, goal)
        if bar.worth > -np.inf:
            matched = matched.take(matched.scores >= bar.worth)
        # Any threshold above the bar is guaranteed too.
        thresholds = np.maximum(best_shared(matched, scenes, goal), bar.worth)
        return {detector: (trial.policy([detector], thresholds), bar.shown)}
    tuned: dict[str, Floats] = {detector: best_for_each_class(matched, scenes, goal)}
    if len(goal.labels) > 1:
        tuned[shared_name(detector)] = best_shared(matched, scenes, goal)
    return {name: (trial.policy([detector], each), None) for name, each in tuned.items()}


def _favourite(
    trial: Trial, detector: str, calibrated: Calibrated, goal: MarkGoal
) -> tuple[str, MarkFit]:
    """Return the name and the fit of a detector's usual winner."""
    matched = trial.matched[detector]
    tuned = recalibrated(matched, calibrated, matched, trial.scenes, goal)
    policy = trial.policy([detector], tuned.thresholds)
    # With one class, a budget alone settles the threshold, whatever the calibration is.
    is_settled = len(goal.labels) == 1 and goal.limit is not None and goal.costs is None
    name = detector if is_settled else recalibrated_name(detector)
    return name, MarkFit(policy, tuned.unseen, tuned.stakes, tuned.guaranteed)


def _best_single(
    trial: Trial,
    favourites: Mapping[str, tuple[str, MarkFit]],
    policies: Mapping[str, MarkPolicy],
    fold_of: Ints,
    goal: MarkGoal,
) -> tuple[str, MarkFit]:
    """Return the best detector's favourite, or its proven thresholds if those are shown better."""
    scenes = trial.scenes

    def merit(detector: str) -> float:
        value = value_ratio(favourites[detector][1].unseen, scenes, goal).value
        return value if goal.direction == "min" else -value

    detector = min(favourites, key=merit)
    name, fit = favourites[detector]
    if name == detector or goal.risk is not None or not fold_of.any():
        return name, fit
    matched = trial.matched[detector]
    by_fold = [
        best_for_each_class(matched.on(fold_of != fold), scenes.only(fold_of != fold), goal)
        for fold in range(fold_of.max() + 1)
    ]
    cells = fold_of.take(matched.images) * len(goal.labels) + matched.classes
    unseen = matched.take(is_kept(replace(matched, classes=cells), np.concatenate(by_fold)))
    if _is_shown_better(unseen, fit, scenes, goal):
        return detector, replace(fit, policy=policies[detector], unseen=unseen)
    return name, fit


def _is_shown_better(kept: Matched, favourite: MarkFit, scenes: Scenes, goal: MarkGoal) -> bool:
    """Return whether these marks beat the favourite's, after paying for any more false alarms."""
    if goal.risk is not None:
        # The evidence would come from the images that test the guarantee.
        return False
    gain = sum_of_gains(kept, favourite.unseen, favourite.stakes, scenes, WIDENING)
    return gain.interval[0] > 0
