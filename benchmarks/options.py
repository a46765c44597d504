"""The jobs that are hardest for an option or a size, each beside its plain run or a peer."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import rocfold as rf
from benchmarks.harness import header, process, row, several_systems, timed

EVENTS = 10_000


def compared(job, seconds, beside, its_seconds, target):
    row(job, f"{seconds:.1f}", beside, f"{seconds / its_seconds:.2f}", target)


def seconds_of(call, *arguments, **options):
    return timed(functools.partial(call, *arguments, **options), 2)[0]


def save_two_scores(path, share, signal):
    rng = np.random.default_rng(0)
    truth = (rng.random(10**6) < share).astype(int)
    scores = {name: signal * truth + rng.normal(size=len(truth)) for name in "ab"}
    pd.DataFrame({"truth": truth, **scores}).to_parquet(path)


def two_scores(folder):
    path = Path(folder, "scores.parquet")
    report = ("--report", Path(folder, "report.html"))
    save_two_scores(path, share=0.5, signal=1)
    plain = process("-m", "rocfold", "evaluate", path, *report, repeats=2).seconds
    for flag, output in (report, ("--manifold", Path(folder, "manifold.csv"))):
        seconds = process("-m", "rocfold", "fuse", path, flag, output, repeats=2).seconds
        compared(f"`fuse {flag}`, two scores, 10⁶ events", seconds, "`evaluate --report`", plain, 3)

    save_two_scores(path, share=1e-4, signal=3)
    plain = process("-m", "rocfold", "fuse", path, repeats=2).seconds
    limited = process("-m", "rocfold", "fuse", path, "--limit", "fpr=0.001", repeats=2)
    job = f"`fuse --limit`, 10⁶ events, 0.01% positive ({limited.peak_mib:.0f} MiB)"
    compared(job, limited.seconds, "no limit", plain, "3; 0.7 GB")


def one_limit():
    for classes in (20, 100):
        data = several_systems(classes, 1, EVENTS, signal=2.5)
        # The best policy without it finds under 80% of that class.
        limits = {"0:0": 0.9}
        seconds = seconds_of(rf.evaluate, *data, limits=limits)
        job = f"`evaluate` with a limit, {classes} classes, 10⁴ events"
        compared(job, seconds, "no limit", seconds_of(rf.evaluate, *data), 3)


def many_systems():
    for classes in (2, 10):
        few, many = (
            seconds_of(rf.fuse, *several_systems(classes, systems, EVENTS, signal=1))
            for systems in (8, 32)
        )
        compared(f"`fuse`, 32 systems, {classes} classes, 10⁴ events", many, "8 systems", few, 6)


def macro_f1():
    data = several_systems(10, 3, EVENTS)
    seconds = seconds_of(rf.fuse, *data, "macro-f1")
    job = "`fuse` for macro-F1, three systems, 10 classes, 10⁴ events"
    compared(job, seconds, "for errors", seconds_of(rf.fuse, *data), 2)


def many_classes():
    truth, systems = several_systems(1000, 1, 2 * EVENTS, signal=3.5)
    plain = seconds_of(rf.evaluate, truth, systems)
    peer = seconds_of(roc_auc_score, truth, systems["s0"], multi_class="ovr")
    job = "`evaluate`, 1,000 classes, 20,000 events"
    compared(job, plain, "scikit-learn's one-against-rest AUC", peer, 1)
    seconds = seconds_of(rf.evaluate, truth, systems, "macro-f1")
    compared("the same for macro-F1", seconds, "for errors", plain, 1.5)


def main():
    header("job", "seconds", "beside", "ratio", "target")
    with tempfile.TemporaryDirectory() as folder:
        two_scores(folder)
    one_limit()
    many_systems()
    macro_f1()
    many_classes()
