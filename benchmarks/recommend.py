"""`recommend` on real files beside scikit-learn's stacker, and at its largest sizes."""

import functools
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import rocfold as rf
from benchmarks.harness import header, peak_mib, row, score_file, timed

TARGETS = {"landsat3_bands": 0.014, "landsat6": 0.148, "mfeat": 0.018, "vehicle": 0.24}
SEEDS = range(10)
# Classes, systems and events.
LARGE = [(1000, 3, 10_000), (10, 32, 10_000), (2, 2, 1_000_000)]


def stacker_error(table):
    logs = np.log(table.drop(columns="truth") + 1e-6)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        decided = cross_val_predict(LogisticRegressionCV(), logs, table.truth, cv=folds)
    return np.mean(decided != table.truth)


def real_files():
    header("file", "error", "target", "the stacker's", "seconds", "÷ the stacker's (target 0.5)")
    for name, target in TARGETS.items():
        if (path := score_file(f"{name}.csv")) is None:
            continue
        table = pd.read_csv(path)
        errors = [rf.recommend("truth", table, rng=seed).best.held_out.value for seed in SEEDS]
        ours, _ = timed(functools.partial(rf.recommend, "truth", table), 2)
        theirs, their_error = timed(functools.partial(stacker_error, table), 1)
        figures = f"{np.mean(errors):.2%}", f"{target:.1%}", f"{their_error:.2%}"
        row(name, *figures, f"{ours:.1f}", f"{ours / theirs:.2f}")


def biometrics():
    if (path := score_file("bssr1_face_finger.csv")) is None:
        return
    start = time.perf_counter()
    result = rf.recommend("truth", path, positive="genuine", limits={"fpr": 1e-4})
    seconds = time.perf_counter() - start
    (_, misses), (false_matches, _) = result.best.held_out.confusion.counts
    print(
        f"\nFour biometric matchers at a false match rate of 1e-4: {misses:g} misses (target 7) "
        f"and {false_matches:g} false matches (target 8) held out, in {seconds:.0f} s.\n"
    )


def recommend_for(classes, systems, events):
    rng = np.random.default_rng(0)
    truth = np.arange(events) % classes
    scores = {}
    for index in range(systems):
        logits = rng.normal(size=(events, classes))
        logits[np.arange(events), truth] += np.sqrt(4 * np.log(classes) / systems)
        np.exp(logits, out=logits)
        logits /= logits.sum(axis=1, keepdims=True)
        scores[f"s{index}"] = logits
    warnings.simplefilter("ignore", rf.RocfoldWarning)
    assert rf.recommend(truth, scores).verdict == "better"


def large_sizes():
    header("classes", "systems", "events", "seconds", "peak memory (target 4,096 MiB)")
    for size in LARGE:
        start = time.perf_counter()
        peak = peak_mib(functools.partial(recommend_for, *size))
        seconds = time.perf_counter() - start
        row(*(f"{count:,}" for count in size), f"{seconds:.0f}", f"{peak:,.0f} MiB")


def main():
    real_files()
    biometrics()
    large_sizes()
