"""Promises about detectors' marks, in worlds where false alarms cluster."""

from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np

import rocfold as rf
from rocfold.analysis.detection.scenes import scenes_of
from rocfold.detectors.applying import mark_policy
from rocfold.detectors.matching import matched
from rocfold.detectors.thresholds import is_kept
from rocfold.marks.joining import Reading, join
from rocfold.results.detection.curve import FrocCurve
from validation.promise import Outcome, Promise, covers, shared
from validation.scenes import CLUSTERED, RARE_CLASSES, SCENE_WORLDS, SEQUENCES

_LIMIT = 0.3
_WITHIN_LIMIT = {"limits": {"false-alarms": _LIMIT}}
_COSTS = {"costs": {"miss": 3, "false-alarm": 1}}
_RATES = np.geomspace(0.01, 3, 30)


@lru_cache(maxsize=2)
def _population(world):
    """So many images that their figures stand for the true ones. A fusion must run on them all."""
    has_several = len(world.signals) > 1 or world.has_echo
    images = 30_000 if has_several else 200_000
    survey = world.with_images(images).draw(np.random.default_rng(99))
    joined = join(survey.truth, survey.marks, Reading(survey.images, _names(world)))
    scenes = scenes_of(joined, None, None, None, None)
    return scenes, joined.marks, matched(scenes, joined.marks["a"])


def _names(world):
    return list(range(world.classes))


def true_figures(world, policy):
    """Return the policy's share found, rate of false alarms, F1 and cost on the population."""
    scenes, marks, of_first = _population(world)
    rule = mark_policy(policy)
    if policy.systems == ("a",):
        is_hit = of_first.is_hit[is_kept(of_first, rule.thresholds)]
    else:
        is_hit = matched(scenes, rule.kept(marks)).is_hit
    hits = is_hit.sum()
    alarms = len(is_hit) - hits
    targets = len(scenes.counted)
    return {
        "found": hits / targets,
        "false_alarm_rate": alarms / scenes.area,
        "f1": 2 * hits / (len(is_hit) + targets),
        "cost": (3 * (targets - hits) + alarms) / scenes.area,
    }


@cache
def _true_curve(world):
    scenes, _, of_first = _population(world)
    return FrocCurve(of_first, scenes, 1.0, ())(_RATES)


def tuned(world, rng, **options):
    return _tuned(world, options, rng)


@shared
def _tuned(world, options, rng):
    survey = world.draw(rng)
    return rf.detections(
        survey.truth,
        survey.marks,
        images=survey.images,
        names=_names(world),
        group=world.group,
        rng=rng,
        **options,
    )


def value_is_covered(world, goal, rng):
    result = tuned(world, rng, **goal)
    truth = true_figures(world, result.best.policy)[result.functional]
    return covers(result.best.held_out.interval, truth)


def false_alarms_are_covered(world, goal, rng):
    best = tuned(world, rng, **goal).best
    truth = true_figures(world, best.policy)["false_alarm_rate"]
    return covers(best.held_out.overall.false_alarm_rate.interval, truth)


def conditions_are_covered(world, goal, rng):
    """The sites do not differ, so each has the population's figures."""
    best = tuned(world, rng, by="site", **goal).best
    truth = true_figures(world, best.policy)
    found = [
        covers(each.limits[0].interval, truth["false_alarm_rate"])
        if each.limits
        else covers(each.interval, truth["f1"])
        for each in best.held_out.conditions
    ]
    return Outcome(all(each.occurred for each in found), found[0].size)


def curve_is_covered(world, rng):
    band = tuned(world, rng, folds=0).curves["a"].band(rates=_RATES)
    truth = _true_curve(world)
    is_within = (band.low <= truth) & (truth <= band.high)
    return Outcome(bool(is_within.all()), np.median(band.high - band.low))


def guarantee_is_broken(world, rng):
    try:
        best = tuned(world, rng, guarantee=0.95, folds=0, **_WITHIN_LIMIT).best
    except rf.InfeasibleError:
        return Outcome(False, 0.0)
    truth = true_figures(world, best.policy)
    return Outcome(bool(truth["false_alarm_rate"] > _LIMIT), truth["found"])


def fusion_is_called_better(world, goal, rng):
    return tuned(world, rng, **goal).verdict == "better"


def gain_is_covered(world, rng):
    result = tuned(world, rng)
    ours, theirs = (
        true_figures(world, result.candidates[name].policy)["f1"]
        for name in (result.name, result.rival)
    )
    return covers(result.gain.interval, ours - theirs)


def drift_is_detected(world, later, has_truth, rng):
    policy = tuned(world, rng, **_WITHIN_LIMIT).best.policy
    survey = later.draw(rng)
    truth = survey.truth if has_truth else None
    check = rf.check(policy, truth, survey.marks, images=survey.images, group=world.group)
    return check.drift.detected


def _in_worlds(title, trial, arguments, low, high, worlds=SCENE_WORLDS, trials=400):
    return [
        Promise(title, partial(trial, world, *arguments), low, high, trials, world.name)
        for world in worlds
    ]


def _drift(title, change, has_truth, low, high):
    return [
        Promise(
            title,
            partial(drift_is_detected, world, change(world), has_truth),
            low,
            high,
            400,
            world.name,
        )
        for world in SCENE_WORLDS
    ]


_FUSED_WORLDS = (CLUSTERED, SEQUENCES, RARE_CLASSES)
_ECHOED = [replace(world, has_echo=True) for world in _FUSED_WORLDS]
_PAIRED = [replace(world, signals=(2.5, 2.0)) for world in _FUSED_WORLDS]
_HAZY = replace(CLUSTERED, signals=(1.5,))

PROMISES = [
    *_in_worlds("marks held out, found", value_is_covered, [_WITHIN_LIMIT], 0.93, 1),
    *_in_worlds("marks held out, F1", value_is_covered, [{}], 0.93, 1),
    *_in_worlds("marks held out, cost", value_is_covered, [_COSTS], 0.93, 1),
    *_in_worlds("marks held out, false alarms", false_alarms_are_covered, [_WITHIN_LIMIT], 0.93, 1),
    *_in_worlds("3 sites held out, false alarms", conditions_are_covered, [_WITHIN_LIMIT], 0.93, 1),
    *_in_worlds("3 sites held out, F1", conditions_are_covered, [{}], 0.93, 1),
    *_in_worlds("FROC band", curve_is_covered, [], 0.93, 1),
    *_in_worlds("false-alarm guarantee broken", guarantee_is_broken, [], 0, 0.07),
    *_drift("false drift in marks", lambda world: world, True, 0, 0.07),
    *_drift("false drift in 30 images", lambda world: world.with_images(30), False, 0, 0.07),
    Promise(
        "drift in marks is found when hits weaken",
        partial(drift_is_detected, CLUSTERED, _HAZY, True),
        0.8,
        1,
        200,
    ),
    *_in_worlds(
        "fused marks held out, found", value_is_covered, [_WITHIN_LIMIT], 0.92, 1, _PAIRED, 200
    ),
    *_in_worlds("fused marks held out, gain", gain_is_covered, [], 0.92, 1, _PAIRED, 200),
    *_in_worlds("fused guarantee broken", guarantee_is_broken, [], 0, 0.08, _PAIRED, 200),
    *_in_worlds(
        "an echo is better", fusion_is_called_better, [_WITHIN_LIMIT], 0, 0.05, _ECHOED, 200
    ),
    *_in_worlds("a second detector is better", fusion_is_called_better, [{}], 0.5, 1, _PAIRED, 200),
]
