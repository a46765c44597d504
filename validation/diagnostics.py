"""The intervals of sensitivity, predictive values and likelihood ratios, in the hard worlds."""

import functools
from functools import partial

import numpy as np

import rocfold as rf
from validation.crossing import LEAST_COVERAGE, crossed, folds_for
from validation.promise import covers, shared
from validation.worlds import COMBINED_WORLDS, HARD_WORLDS, World

STATED_PREVALENCE = 0.05
WORLDS = COMBINED_WORLDS + [
    world
    for world in HARD_WORLDS
    if world.name in ("10 and 1,000, AUC 0.95", "5 groups and 5", "200 and 200, stratified")
]
# With many events a rate is measured closely, so the gap between the policy's cut and the
# folds' cuts matters.
HELD_OUT_WORLDS = [
    *COMBINED_WORLDS,
    World("50 and 3,000, AUC 0.85", 50, 3000, 0.85),
    World("2,000 and 2,000, AUC 0.85", 2000, 2000, 0.85),
]


def true_figure(figure, rates, prevalence):
    specificity, fnr = rates
    sensitivity = 1 - fnr
    positives = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": prevalence * sensitivity / positives,
            "npv": (1 - prevalence) * specificity / (1 - positives),
        }[figure]


@functools.cache
def sorted_classes(world):
    """Return each class's scores in rising order, and the share of its weight below each."""
    population = world.population()
    weights = np.ones(len(population.truth)) if population.weights is None else population.weights
    classes = []
    for code in (0, 1):
        rows = np.flatnonzero(population.truth == code)
        rows = rows[np.argsort(population.scores[rows])]
        below = np.r_[0, np.cumsum(weights[rows])]
        classes.append((population.scores[rows], below / below[-1]))
    return classes


def true_rates(world, cut):
    """Return the share of each class below a threshold: the specificity, and the miss rate."""
    return [below[np.searchsorted(scores, cut)] for scores, below in sorted_classes(world)]


@functools.cache
def fixed_cut(world):
    """Return a threshold halfway between the classes' means."""
    population = world.population()
    return np.average(population.scores, weights=population.weights)


def figure_is_covered(analysis, figure, prevalence, world, rng):
    by_class, rates = analysis(prevalence, world, rng)
    share = prevalence or world.rare / (world.rare + world.common)
    return covers(getattr(by_class[1], figure).interval, true_figure(figure, rates, share))


@shared
def of_fixed_policy(prevalence, world, rng):
    """Return each class's figures, and the policy's true rates."""
    sample = world.draw(rng)
    cut = fixed_cut(world)
    decided = (sample.scores >= cut).astype(int)
    options = {"family": "labels", "prevalence": prevalence, "folds": 0, **sample.options}
    best = rf.evaluate(sample.truth, decided, "youden", **options).best
    return best.diagnostics.tuned, true_rates(world, cut)


@shared
def held_out(prevalence, world, rng):
    """The truth is that of the policy which was tuned on the whole sample."""
    sample = world.draw(rng)
    options = {"prevalence": prevalence, "folds": folds_for(world), "rng": rng, **sample.options}
    best = rf.evaluate(sample.truth, sample.systems, "youden", **options).best
    return best.diagnostics.held_out, true_rates(world, best.policy.threshold)


# At a stated prevalence, the intervals of PPV and NPV cover just when those of LR+ and LR− do.
FIGURES = [
    ("sensitivity", "sensitivity", None),
    ("specificity", "specificity", None),
    ("PPV", "ppv", None),
    ("NPV", "npv", None),
    ("LR+, and PPV at 5%", "ppv", STATED_PREVALENCE),
    ("LR−, and NPV at 5%", "npv", STATED_PREVALENCE),
]


def _checks(kind, analysis):
    return [
        (f"{kind} policy's {name}", partial(figure_is_covered, analysis, figure, prevalence), {})
        for name, figure, prevalence in FIGURES
    ]


PROMISES = [
    *crossed(_checks("a fixed", of_fixed_policy), WORLDS, LEAST_COVERAGE, 1),
    *crossed(_checks("held out, a", held_out), HELD_OUT_WORLDS, LEAST_COVERAGE, 1),
]
