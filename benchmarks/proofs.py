"""Proven operating points, beside SciPy's differential evolution over the same offsets."""

import time

import numpy as np
from scipy.optimize import differential_evolution

import rocfold as rf
from benchmarks.harness import class_probabilities, header, row, timed


def evolve(truth, scores):
    logs = np.log(scores)

    def error(offsets):
        return np.mean((logs + np.r_[0, offsets]).argmax(axis=1) != truth)

    start = time.perf_counter()
    answer = differential_evolution(error, [(-4, 4)] * (scores.shape[1] - 1), seed=0, polish=False)
    return time.perf_counter() - start, answer.fun


def best(truth, scores):
    return timed(lambda: rf.family(truth, scores).best(), 1 if scores.size > 10**6 else 3)


def main():
    header("classes × events", "seconds", "proven")
    for classes, events in [(3, 10**6), (4, 10**4), (5, 10**3)]:
        seconds, point = best(*class_probabilities(classes, events))
        row(f"{classes} × {events:,}", f"{seconds:.2g}", point.optimal)
    print()
    header(
        "classes × events",
        "error",
        "proven",
        "evolution's error",
        "evolution's time ÷ ours",
        "target",
    )
    for classes, target in [(3, "1"), (10, "20")]:
        events = class_probabilities(classes, 10**5)
        (seconds, point), (their_seconds, theirs) = best(*events), evolve(*events)
        figures = (
            f"{point.value:.5f}",
            point.optimal,
            f"{theirs:.5f}",
            f"{their_seconds / seconds:.1f}",
        )
        row(f"{classes} × 100,000", *figures, target)
