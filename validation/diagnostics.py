"""The intervals of sensitivity, predictive values and likelihood ratios, in the hard worlds."""

import functools
from functools import partial

import numpy as np

import rocfold as rf
from validation.crossing import LEAST_COVERAGE, crossed, folds_for, true_confusion
from validation.promise import covers
from validation.worlds import COMBINED_WORLDS, HARD_WORLDS

STATED_PREVALENCE = 0.05
WORLDS = COMBINED_WORLDS + [
    world
    for world in HARD_WORLDS
    if world.name in ("10 and 1,000, AUC 0.95", "5 groups and 5", "200 and 200, stratified")
]


def true_figure(figure, rates, prevalence):
    (specificity, fpr), (_, sensitivity) = rates
    positives = prevalence * sensitivity + (1 - prevalence) * fpr
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": prevalence * sensitivity / positives,
            "npv": (1 - prevalence) * specificity / (1 - positives),
        }[figure]


@functools.cache
def fixed_cut(world):
    """Return a threshold halfway between the classes' means, and its true rates."""
    population = world.population()
    scores, truth, weights = population.scores, population.truth, population.weights
    cut = np.average(scores, weights=weights)
    return cut, rf.confusion(truth, (scores >= cut).astype(int), weights=weights).rates


def outcome(by_class, figure, rates, world, prevalence):
    share = prevalence or world.rare / (world.rare + world.common)
    return covers(getattr(by_class[1], figure).interval, true_figure(figure, rates, share))


def of_fixed_policy_covered(figure, prevalence, world, rng):
    sample = world.draw(rng)
    cut, rates = fixed_cut(world)
    decided = (sample.scores >= cut).astype(int)
    options = {"family": "labels", "prevalence": prevalence, "folds": 0, **sample.options}
    best = rf.evaluate(sample.truth, decided, "youden", **options).best
    return outcome(best.diagnostics.tuned, figure, rates, world, prevalence)


def held_out_covered(figure, prevalence, world, rng):
    """The truth is that of the policy which was tuned on the whole sample."""
    sample = world.draw(rng)
    options = {"prevalence": prevalence, "folds": folds_for(world), "rng": rng, **sample.options}
    best = rf.evaluate(sample.truth, sample.systems, "youden", **options).best
    rates = true_confusion(world, best.policy).rates
    return outcome(best.diagnostics.held_out, figure, rates, world, prevalence)


# At a stated prevalence, the intervals of PPV and NPV cover just when those of LR+ and LR− do.
FIGURES = [
    ("sensitivity", "sensitivity", None),
    ("specificity", "specificity", None),
    ("PPV", "ppv", None),
    ("NPV", "npv", None),
    ("LR+, and PPV at 5%", "ppv", STATED_PREVALENCE),
    ("LR−, and NPV at 5%", "npv", STATED_PREVALENCE),
]


def _checks(kind, trial):
    return [
        (f"{kind} policy's {name}", partial(trial, figure, prevalence), {})
        for name, figure, prevalence in FIGURES
    ]


PROMISES = [
    *crossed(_checks("a fixed", of_fixed_policy_covered), WORLDS, LEAST_COVERAGE, 1),
    *crossed(_checks("held out, a", held_out_covered), COMBINED_WORLDS, LEAST_COVERAGE, 1),
]
