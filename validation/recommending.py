"""One seeded trial of each promise of `recommend`: whether its event occurred."""

from functools import partial

import numpy as np
from scipy.special import softmax

import rocfold as rf
from validation.promise import Outcome, Promise, covers
from validation.trials import PAIR, TRIPLE, draw

# A policy's true cost is taken from so many fresh events.
FRESH_EVENTS = 60_000


def two_detectors(events, rng, grouped=False):
    truth, first, group = draw(PAIR, events, rng, grouped)
    _, second, _ = draw(PAIR, events, rng, grouped)
    return truth, {"a": first, "b": second}, {"group": group}


def overconfident_models(count, events, rng):
    """Probabilities of four classes, from models that share half of their noise's variance."""
    truth = np.arange(events) % 4
    shared = rng.normal(size=(events, 4))
    systems = {}
    for index in range(count):
        noise = (shared + rng.normal(size=(events, 4))) / 2**0.5
        systems[f"s{index}"] = softmax(3 * (1.5 * np.eye(4)[truth] + noise), axis=1)
    return truth, systems, {}


def rare_and_skewed(events, rng):
    """One event in twenty is a target, which costs ten times as much to miss."""
    truth = (np.arange(events) % 20 == 0).astype(int)
    systems = {name: np.exp(1.5 * truth + rng.normal(size=events)) for name in "ab"}
    return truth, systems, {"costs": np.array([[0, 1], [10, 0]])}


def held_out_covers(world, events, rng):
    truth, systems, options = world(events, rng)
    best = rf.recommend(truth, systems, rng=rng, **options).best
    new_truth, new_systems, _ = world(FRESH_EVENTS, rng)
    costs = options.get("costs", 1 - np.eye(truth.max() + 1))
    return covers(best.held_out.interval, costs[new_truth, best.policy.predict(new_systems)].mean())


def useless_second_is_better(kind, classes, events, rng):
    truth, first, _ = draw(PAIR if classes == 2 else TRIPLE, events, rng)
    noise = rng.normal(size=len(truth))
    second = {"noise": noise, "a copy": first, "a noisy copy": first + noise / 2}[kind]
    result = rf.recommend(truth, {"a": first, "b": second}, order=range(classes), rng=rng)
    return result.verdict == "better"


def noise_beside_a_biased_model_is_better(rng):
    """Fusing would also correct the first model's bias, which the second must get no credit for."""
    truth, systems, _ = overconfident_models(1, 400, rng)
    biased = systems["s0"] * [30, 1, 1, 0.1]
    systems = {
        "biased": biased / biased.sum(axis=1, keepdims=True),
        "noise": softmax(rng.normal(size=biased.shape), axis=1),
    }
    return rf.recommend(truth, systems, rng=rng).verdict == "better"


def useful_second_is_better(rng):
    truth, systems, _ = two_detectors(400, rng)
    return rf.recommend(truth, systems, rng=rng).verdict == "better"


def guaranteed_interval_covers(rng):
    truth, systems, _ = two_detectors(600, rng)
    try:
        best = rf.recommend(truth, systems, limits={"fpr": 0.06}, guarantee=0.9, rng=rng).best
    except rf.InfeasibleError:
        return Outcome(None)
    positives = {name: PAIR.means[1] + rng.normal(size=FRESH_EVENTS) for name in systems}
    return covers(best.held_out.interval, best.policy.predict(positives).mean())


def _promises():
    def promise(title, trial, low, high):
        # A target with two ends needs the more trials.
        trials = 400 if low > 0 and high < 1 else 200
        return Promise(f"recommend: {title}", trial, low, high, trials)

    worlds = [
        ("two detectors", two_detectors, 100),
        ("two detectors", two_detectors, 400),
        ("two detectors, grouped", partial(two_detectors, grouped=True), 200),
        ("a rare class and skewed scores", rare_and_skewed, 400),
        ("one model", partial(overconfident_models, 1), 200),
        ("three models", partial(overconfident_models, 3), 200),
    ]
    for name, world, events in worlds:
        title = f"held-out interval covers, {name}, {events} events"
        yield promise(title, partial(held_out_covers, world, events), 0.92, 0.98)
    # This interval is stretched to hold two others, so it may rightly cover more.
    title = "held-out interval covers, under a guarantee, 600 events"
    yield promise(title, partial(guaranteed_interval_covers), 0.92, 1)
    yield promise("better, two independent detectors", partial(useful_second_is_better), 0.4, 1)
    for classes, events in ((2, 100), (2, 2000), (3, 400)):
        for kind in ("noise", "a copy", "a noisy copy"):
            title = f"better, second is {kind}, {classes} classes, {events:,} events"
            yield promise(title, partial(useless_second_is_better, kind, classes, events), 0, 0.05)
    title = "better, second is noise, first is biased"
    yield promise(title, partial(noise_beside_a_biased_model_is_better), 0, 0.05)


PROMISES = list(_promises())
