"""One seeded trial of each promise against a Gaussian truth: whether its event occurred."""

from functools import partial

import numpy as np
from scipy.special import expit, logit
from scipy.stats import norm

import rocfold as rf
from validation.promise import Outcome, Promise, covers

PAIR = rf.GaussianModel([0, 1.5])
WEAK_PAIR = rf.GaussianModel([0, 1])
TRIPLE = rf.GaussianModel([0, 1, 2])
TRIPLE_VUS = 0.536152
PER_GROUP, WITHIN_GROUP = 5, 0.6


def draw(model, events, rng, grouped=False):
    """Groups share a class, and a part of their noise; each score's own law is unchanged."""
    classes, size = len(model.means), PER_GROUP if grouped else 1
    groups = np.arange(events // classes * classes) // size
    truth, share = groups % classes, WITHIN_GROUP * grouped
    noise = share**0.5 * rng.normal(size=groups[-1] + 1)[groups]
    noise += (1 - share) ** 0.5 * rng.normal(size=len(truth))
    return truth, model.means[truth] + noise, groups if grouped else None


def auc_covered(auc, grouped, rng):
    model = rf.GaussianModel([0, 2**0.5 * norm.ppf(auc)])
    truth, scores, group = draw(model, 200 * PER_GROUP**grouped, rng, grouped)
    return covers(rf.auc_interval(truth, scores, group=group), auc)


def auc_interval_is_much_wider(auc, grouped, rng):
    """The size is its width over that of the logit interval with DeLong's variance alone."""
    model = rf.GaussianModel([0, 2**0.5 * norm.ppf(auc)])
    truth, scores, group = draw(model, 200 * PER_GROUP**grouped, rng, grouped)
    seen = rf.auc(truth, scores)
    margin = seen - rf.auc_interval(truth, scores, group=group, method="delong-wald")[0]
    plain = expit(logit(seen) + np.array([-1, 1]) * margin / (seen * (1 - seen)))
    ratio = np.ptp(rf.auc_interval(truth, scores, group=group)) / np.ptp(plain)
    return Outcome(bool(ratio > 1.15), ratio)


def vus_covered(grouped, rng):
    truth, scores, group = draw(TRIPLE, 300 * PER_GROUP**grouped, rng, grouped)
    best = rf.evaluate(truth, scores, order=[0, 1, 2], group=group, folds=0).best
    return covers(best.vus_interval, TRIPLE_VUS)


def held_out_covers(events, grouped, rng):
    truth, scores, group = draw(PAIR, events, rng, grouped)
    best = rf.evaluate(truth, scores, group=group, rng=rng).best
    return covers(best.held_out.interval, rf.functional("risk")(PAIR.confusion(best.policy)))


def best_of_many_covers(shared_noise, rng):
    """Twenty equally good systems, whose noise has this share of its variance in common."""
    truth = np.arange(100) % 2
    noise = shared_noise**0.5 * rng.normal(size=100)
    noise = noise + (1 - shared_noise) ** 0.5 * rng.normal(size=(20, 100))
    systems = {f"s{index}": WEAK_PAIR.means[truth] + row for index, row in enumerate(noise)}
    best = rf.evaluate(truth, systems, rng=rng).best
    error = rf.functional("risk")(WEAK_PAIR.confusion(best.policy.threshold))
    return covers(best.held_out.interval, error)


def useless_second_is_better(kind, classes, events, rng):
    truth, first, _ = draw(PAIR if classes == 2 else TRIPLE, events, rng)
    noise = rng.normal(size=len(truth))
    second = {"noise": noise, "a copy": first, "a noisy copy": first + noise / 2}[kind]
    fusion = rf.fuse(truth, {"a": first, "b": second}, order=range(classes), rng=rng)
    return fusion.verdict == "better"


def useful_second_is_better(halves, rng):
    truth, half = np.arange(400) % 2, np.arange(400) % 4 < 2
    signals = (2.5 * half, 2.5 * ~half) if halves else (1.5, 1.5)
    systems = {name: truth * signal + rng.normal(size=400) for name, signal in zip("ab", signals)}
    return rf.fuse(truth, systems, rng=rng).verdict == "better"


def _promises():
    for grouped, note in ((False, ""), (True, ", grouped")):
        for auc in (0.6, 0.8, 0.95):
            yield Promise(
                f"AUC interval covers {auc}{note}", partial(auc_covered, auc, grouped), 0.93, 0.97
            )
            # Under half of the trials means that the median is at most 15% wider.
            title = f"AUC interval is over 15% wider than DeLong's, {auc}{note}"
            yield Promise(title, partial(auc_interval_is_much_wider, auc, grouped), 0, 0.5)
        yield Promise(f"VUS interval covers{note}", partial(vus_covered, grouped), 0.93, 0.97)
        for events in (100, 400):
            title = f"held-out interval covers, {events} events{note}"
            yield Promise(title, partial(held_out_covers, events, grouped), 0.92, 0.98)
    for shared_noise, note in ((0, "independent"), (0.5, "correlated")):
        title = f"held-out interval covers, best of 20 {note} systems"
        yield Promise(title, partial(best_of_many_covers, shared_noise), 0.92, 0.98)
    yield Promise(
        "better, two independent detectors", partial(useful_second_is_better, False), 0.4, 1
    )
    yield Promise(
        "better, each sees half the targets", partial(useful_second_is_better, True), 0.95, 1
    )
    for classes in (2, 3):
        for events in (100, 400, 4000):
            for kind in ("noise", "a copy", "a noisy copy"):
                title = f"better, second is {kind}, {classes} classes, {events:,} events"
                yield Promise(
                    title, partial(useless_second_is_better, kind, classes, events), 0, 0.05
                )


PROMISES = list(_promises())
