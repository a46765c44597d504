"""Each promise of an interval or a test, crossed with each of the hard worlds."""

import functools
from functools import partial

import numpy as np

import rocfold as rf
from validation.promise import Outcome, Promise, covers, shared
from validation.worlds import COMBINED_WORLDS, HARD_WORLDS, World

LEAST_COVERAGE = 0.93
MOST_ERRORS = 0.06
# A policy is applied to so many fresh events of each class. Its true rates are within about 0.003.
FRESH_FOR_A_POLICY = 20_000
MANY_SYSTEMS = 10
FAILURE_RATE = 0.07


@functools.cache
def true_area(world):
    population = world.population()
    of_one_score = rf.auc if world.classes == 2 else rf.vus
    area = rf.hand_till if world.gives_probabilities else of_one_score
    return float(area(population.truth, population.scores, weights=population.weights))


def true_confusion(world, policy, rare=FRESH_FOR_A_POLICY, common=FRESH_FOR_A_POLICY):
    population = world.population(rare, common)
    decided = policy.predict(population.systems)
    return rf.confusion(population.truth, decided, weights=population.weights)


def balanced_error(confusion):
    return 1 - np.diag(confusion.rates).mean()


def folds_for(world):
    return min(5, world.rare)


def auc_covered(method, world, rng):
    sample = world.draw(rng)
    # Groups are slow to resample.
    resamples = 200 if method == "bootstrap" and sample.group is not None else None
    interval = rf.auc_interval(
        sample.truth, sample.scores, method=method, resamples=resamples, **sample.options
    )
    return covers(interval, true_area(world))


def auc_with_failures_covered(auc, rng):
    """Each of 30 targets has a 7% chance of the lowest score. The rest have this AUC."""
    sample = World("", 30, 500, auc).draw(rng)
    has_failed = (sample.truth == 1) & (rng.random(len(sample.truth)) < FAILURE_RATE)
    scores = np.where(has_failed, sample.scores.min() - 1, sample.scores)
    return covers(rf.auc_interval(sample.truth, scores), auc * (1 - FAILURE_RATE))


def vus_covered(world, rng):
    sample = world.draw(rng)
    result = rf.evaluate(sample.truth, sample.scores, order=[0, 1, 2], folds=0, **sample.options)
    return covers(result.best.vus_interval, true_area(world))


def hand_till_covered(world, rng):
    sample = world.draw(rng)
    result = rf.evaluate(sample.truth, sample.scores, effort=0, folds=0, **sample.options)
    return covers(result.best.hand_till_interval, true_area(world))


@functools.cache
def true_curve(world):
    """Return the true TPR at 201 evenly spaced false-positive rates, without mixing policies."""
    population = world.population()
    curve = rf.roc(population.truth, population.scores, weights=population.weights)
    return curve.tpr[np.searchsorted(curve.fpr, np.linspace(0, 1, 201), side="right") - 1]


def band_covers(world, rng):
    sample = world.draw(rng)
    band = rf.roc(sample.truth, sample.scores, **sample.options).band()
    holds = (band.low <= true_curve(world) + 1e-9) & (true_curve(world) <= band.high + 1e-9)
    return Outcome(bool(holds.all()), np.mean(band.high - band.low))


@functools.cache
def true_errors(world):
    population = world.population()
    decided = population.scores.argmax(axis=1)
    return rf.confusion(population.truth, decided, weights=population.weights).errors


def errors_covered(world, rng):
    sample = world.draw(rng)
    low, high = rf.error_intervals(sample.truth, sample.scores.argmax(axis=1), **sample.options)
    holds = (low <= true_errors(world)) & (true_errors(world) <= high)
    return Outcome(bool(holds.all()), (high - low).max())


def held_out_covers(analysis, world, rng):
    """The classes count equally, so the rare one decides how wide the interval must be."""
    sample = world.draw(rng)
    options = {"priors": "equal", "folds": folds_for(world), "rng": rng, **sample.options}
    if world.gives_probabilities:
        options["family"] = "bayes"
    best = analysis(sample.truth, sample.systems, **options).best
    return covers(best.held_out.interval, balanced_error(true_confusion(world, best.policy)))


def limit_covered(world, rng):
    """The limit is on the rare class: at least 80% of it must be found."""
    sample = world.draw(rng)
    options = {"limits": {"tpr": 0.8}, "folds": folds_for(world), "rng": rng, **sample.options}
    best = rf.evaluate(sample.truth, sample.systems, "fpr", **options).best
    (limit,) = best.held_out.limits
    return covers(limit.interval, true_confusion(world, best.policy).rates[1, 1])


@shared
def compared(measure, world, rng):
    sample = world.draw(rng)
    options = sample.options
    if measure == "vus":
        options["order"] = [0, 1, 2]
    if measure == "held-out":
        options |= {"priors": "equal", "folds": folds_for(world), "rng": rng}
    return rf.compare(sample.truth, sample.systems, measure=measure, **options)


def equal_systems_differ(measure, world, rng):
    """With many systems, a finding is the overall test's."""
    result = compared(measure, world, rng)
    if np.isnan(result.p):
        return Outcome(None)
    low, high = result.pairs[0].interval
    return Outcome(result.p < 0.05, high - low)


def some_pair_differs(world, rng):
    return any(pair.p_holm < 0.05 for pair in compared("auc", world, rng).pairs)


def noisy_copy_is_better(analysis, world, rng):
    """The second system is the first with more noise, so it knows nothing further."""
    sample = world.draw(rng)
    systems = {"a": sample.scores, "b": sample.scores + rng.normal(size=len(sample.truth)) / 2}
    options = {"priors": "equal", "folds": folds_for(world), "rng": rng, **sample.options}
    result = analysis(sample.truth, systems, **options)
    low, high = result.gain.interval
    return Outcome(result.verdict == "better", high - low)


ORDERED = {"classes": 3}
PROBABILITIES = {"classes": 3, "gives_probabilities": True}
PAIR = {"systems": 2}
MANY = {"systems": MANY_SYSTEMS}

# Each has its title, its trial, and what it changes in every world.
INTERVALS = [
    ("AUC", partial(auc_covered, "delong"), {}),
    ("AUC by bootstrap", partial(auc_covered, "bootstrap"), {}),
    ("VUS", vus_covered, ORDERED),
    ("Hand–Till", hand_till_covered, PROBABILITIES),
    ("ROC band", band_covers, {}),
    ("all six errors", errors_covered, PROBABILITIES),
    ("held out, threshold", partial(held_out_covers, rf.evaluate), {}),
    ("held-out limit", limit_covered, {}),
]
SLOW_INTERVALS = [
    ("held out, probabilities", partial(held_out_covers, rf.evaluate), PROBABILITIES),
    ("held out, best of ten", partial(held_out_covers, rf.evaluate), MANY),
    ("held out, fuse", partial(held_out_covers, rf.fuse), PAIR),
    ("held out, recommend", partial(held_out_covers, rf.recommend), PAIR),
]
TESTS = [
    ("AUCs differ", partial(equal_systems_differ, "auc"), PAIR),
    ("VUSs differ", partial(equal_systems_differ, "vus"), ORDERED | PAIR),
    ("Hand–Tills differ", partial(equal_systems_differ, "hand-till"), PROBABILITIES | PAIR),
    ("held-out values differ", partial(equal_systems_differ, "held-out"), PAIR),
    ("ten AUCs differ", partial(equal_systems_differ, "auc"), MANY),
    ("some pair of ten differs", some_pair_differs, MANY),
]
SLOW_TESTS = [
    ("fuse says better", partial(noisy_copy_is_better, rf.fuse), {}),
    ("recommend says better", partial(noisy_copy_is_better, rf.recommend), {}),
]


def crossed(checks, worlds, low, high):
    """Return the promise of each check in each world."""
    return [
        Promise(title, partial(trial, world.having(**changes)), low, high, world=world.name)
        for title, trial, changes in checks
        for world in worlds
    ]


INTERVAL_PROMISES = [
    *crossed(INTERVALS, HARD_WORLDS, LEAST_COVERAGE, 1),
    *crossed(SLOW_INTERVALS, COMBINED_WORLDS, LEAST_COVERAGE, 1),
    Promise(
        "AUC 0.99 but for outright failures",
        partial(auc_with_failures_covered, 0.99),
        LEAST_COVERAGE,
        1,
        trials=10_000,
    ),
    # This one is known to fall short, and is measured so that the manual can say by how much.
    Promise(
        "AUC 0.95 but for outright failures (a known shortfall)",
        partial(auc_with_failures_covered, 0.95),
        0.9,
        1,
        trials=10_000,
    ),
]
TEST_PROMISES = [
    *crossed(TESTS, HARD_WORLDS, 0, MOST_ERRORS),
    *crossed(SLOW_TESTS, COMBINED_WORLDS, 0, MOST_ERRORS),
]
