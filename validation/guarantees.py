"""Whether guaranteed limits hold on new events, and how much use the policies still are."""

import functools
from functools import partial

import numpy as np
from scipy.stats import norm

import rocfold as rf
from validation.crossing import (
    FRESH_FOR_A_POLICY,
    MOST_ERRORS,
    ORDERED,
    PAIR,
    PROBABILITIES,
    true_confusion,
)
from validation.promise import Outcome, Promise
from validation.worlds import World

LIMIT = 0.1
# A limited rate is taken from so many fresh events, and the other classes' rates from fewer.
FRESH_TO_JUDGE = 200_000
FRESH_TO_SHOW = 10_000
# The limit is on the last class, which is the one that is rare, wide or skewed.
WORLDS = [
    World("400 and 400, AUC 0.8", 400, 400, 0.8),
    World("40 and 400, AUC 0.95", 40, 400, 0.95),
    World("100 wide and 100, AUC 0.99", 100, 100, 0.99, spread=2),
    World("100 and 400, skewed", 100, 400, 0.9, is_skewed=True),
    World("200 and 200, tied", 200, 200, 0.95, is_tied=True),
    World("150 unequal groups and 50", 150, 50, 0.9, group_size=5, has_unequal_groups=True),
    World("600 and 400, uneven weights", 600, 400, 0.9, weighting="uneven"),
    World("300 and 300, stratified", 300, 300, 0.9, weighting="stratified"),
]
# For the slow trials.
COMBINED_WORLDS = [
    World("40 wide and 100, skewed, tied", 40, 100, 0.99, spread=2, is_skewed=True, is_tied=True),
    World("100 unequal groups and 30", 100, 30, 0.9, group_size=3, has_unequal_groups=True),
    World("200 and 100, stratified", 200, 100, 0.9, weighting="stratified"),
]
FRIENDS = World("", 400, 400, 0.97, systems=3, **PROBABILITIES)


def guarantee_fails(analysis, world, rng):
    """At least 90% of the last class must be found. The size is the recall of the other classes."""
    sample = world.draw(rng)
    last = world.classes - 1
    options = {"limits": {(last, last): 1 - LIMIT}, "guarantee": 0.95, "folds": 0, "rng": rng}
    if world.gives_probabilities:
        options["effort"] = 0
    elif world.classes > 2:
        options["order"] = [0, 1, 2]
    try:
        result = analysis(sample.truth, sample.systems, "risk", **options, **sample.options)
    except rf.InfeasibleError:
        return Outcome(None)
    confusion = true_confusion(world, result.best.policy, FRESH_TO_JUDGE, FRESH_TO_SHOW)
    recalls = np.diag(confusion.rates)
    return Outcome(bool(recalls[last] < 1 - LIMIT), recalls[:last].mean())


def two_limits_fail(world, rng):
    sample = world.draw(rng)
    options = {"limits": {(2, 0): LIMIT, (0, 2): LIMIT}, "guarantee": 0.95, "folds": 0, "rng": rng}
    try:
        result = rf.evaluate(sample.truth, sample.systems, order=[0, 1, 2], **options)
    except rf.InfeasibleError:
        return Outcome(None)
    rates = true_confusion(world, result.best.policy).rates
    return Outcome(bool(max(rates[2, 0], rates[0, 2]) > LIMIT), np.diag(rates).mean())


def long_groups_fail(rng):
    """Of 200 negative groups, 1% are 20 events long and score high. Each group counts once."""
    is_long = rng.random(200) < 0.01
    group = np.repeat(np.arange(400), np.r_[np.where(is_long, 20, 1), np.ones(200, dtype=int)])
    means = np.r_[np.where(is_long, 2.0, 0.0), np.full(200, 4.0)]
    scores = means[group] + rng.normal(size=len(group))
    options = {"limits": {"fpr": LIMIT}, "guarantee": 0.95, "folds": 0, "group": group}
    try:
        threshold = rf.evaluate(group >= 200, scores, **options).best.policy.threshold
    except rf.InfeasibleError:
        return Outcome(None)
    rate = 0.99 * norm.sf(threshold) + 0.01 * norm.sf(threshold - 2)
    return Outcome(bool(rate > LIMIT), norm.sf(threshold - 4))


def mean_probability_of_hostile(systems):
    return np.mean([scores[:, 2] for scores in systems.values()], axis=0)


@functools.cache
def hostiles_by_mean_probability(world):
    population = world.population(FRESH_FOR_A_POLICY, FRESH_FOR_A_POLICY)
    return np.sort(mean_probability_of_hostile(population.systems)[population.truth == 2])


def friends_are_called_hostile(analysis, world, rng):
    """Class 0 is the friends, and 2 the targets.

    The size is the targets found, as a share of those that a script finds. It decides hostile
    where the mean probability of hostile is above that of all 400 friends.
    """
    sample = world.draw(rng)
    options = {"limits": {(0, 2): 0.01}, "guarantee": 0.95, "folds": 0, "rng": rng}
    try:
        result = analysis(sample.truth, sample.systems, **options)
    except rf.InfeasibleError:
        return Outcome(None)
    rates = true_confusion(world, result.best.policy).rates
    bar = mean_probability_of_hostile(sample.systems)[sample.truth == 0].max()
    by_script = np.mean(hostiles_by_mean_probability(world) > bar)
    return Outcome(bool(rates[0, 2] > 0.01), rates[2, 2] / by_script)


def _promises():
    def promise(title, trial, world=None):
        return Promise(title, trial, 0, MOST_ERRORS, world=world)

    for title, analysis, changes, worlds in [
        ("threshold", rf.evaluate, {}, WORLDS),
        ("cut-points", rf.evaluate, ORDERED, WORLDS),
        ("fuse", rf.fuse, PAIR, WORLDS),
        ("best of two models", rf.evaluate, PROBABILITIES | PAIR, COMBINED_WORLDS),
        ("recommend", rf.recommend, PAIR, COMBINED_WORLDS),
    ]:
        for world in worlds:
            trial = partial(guarantee_fails, analysis, world.having(**changes))
            yield promise(f"guarantee, {title}", trial, world.name)
    yield promise("guarantee fails, long groups", partial(long_groups_fail))
    ordered = World("", 100, 100, 0.9, **ORDERED)
    yield promise("guarantee fails, two limits", partial(two_limits_fail, ordered))
    for name, analysis, systems in [
        ("evaluate, one model", rf.evaluate, 1),
        ("recommend, one model", rf.recommend, 1),
        ("fuse, three models", rf.fuse, 3),
        ("recommend, three models", rf.recommend, 3),
    ]:
        trial = partial(friends_are_called_hostile, analysis, FRIENDS.having(systems=systems))
        yield promise(f"guarantee fails, 400 friends, {name}", trial)


PROMISES = list(_promises())
