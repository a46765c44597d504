"""What ten times the events costs each job, in time and in memory beyond the input."""

import functools

import numpy as np

import rocfold as rf
from benchmarks.field import whole_curve
from benchmarks.fusion import two_scores
from benchmarks.harness import added_mib, class_probabilities, header, one_score, row, timed


def ordered(events):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 5, events)
    return truth, truth + rng.normal(size=events)


def weighted(events):
    return *one_score(events), np.random.default_rng(1).random(events)


def weighted_auc(truth, scores, weights):
    return rf.auc(truth, scores, weights=weights)


def weighted_curve(truth, scores, weights):
    return whole_curve(truth, scores, weights=weights)


def best(truth, scores):
    return rf.family(truth, scores).best()


def best_pair(truth, systems):
    return rf.fused_family(truth, systems, rules="and,or").best()


JOBS = {
    "AUC": (rf.auc, one_score, 10**6),
    "ROC curve": (whole_curve, one_score, 10**6),
    "weighted AUC": (weighted_auc, weighted, 10**6),
    "weighted ROC curve": (weighted_curve, weighted, 10**6),
    "`evaluate`, 5 folds": (rf.evaluate, one_score, 10**6),
    "cut-points, 5 classes": (best, ordered, 10**6),
    "best of AND and OR": (best_pair, two_scores, 10**6),
    "fused curve": (functools.partial(rf.fused_roc, rules="and,or"), two_scores, 10**5),
    "proven multipliers, 3 classes": (best, functools.partial(class_probabilities, 3), 10**5),
}


def main():
    header("job", "events", "time (target 14 ×)", "memory (target 11 ×)")
    for name, (job, make, events) in JOBS.items():
        sizes = events, 10 * events
        seconds = [timed(functools.partial(job, *make(size)), 3)[0] for size in sizes]
        memory = [added_mib(job, make, size) for size in sizes]
        row(
            name,
            " → ".join(f"{size:,}" for size in sizes),
            f"{seconds[1] / seconds[0]:.1f} ×",
            f"{memory[1] / memory[0]:.1f} ×",
        )
