"""The bootstrap beside rapidstats, and paired DeLong beside pauc."""

import time

import numpy as np
import pauc
import rapidstats

import rocfold as rf
from benchmarks.fusion import two_scores
from benchmarks.harness import header, row, timed


def once(job):
    start, answer = time.perf_counter(), job()
    return time.perf_counter() - start, answer


def main():
    header("job", "seconds", "the peer's time ÷ ours", "target")
    truth, systems = two_scores(10**5)
    seconds, ours = timed(lambda: rf.auc_interval(truth, systems["a"], method="bootstrap"))
    peer = rapidstats.Bootstrap(1000, sampling_method="poisson", seed=0, chunksize=50)
    their_seconds, (low, _, high) = once(lambda: peer.roc_auc(truth == 1, systems["a"]))
    assert np.allclose(ours, (low, high), atol=5e-4)
    row(
        "1,000 AUC resamples of 10⁵ events",
        f"{seconds:.2f}",
        f"{their_seconds / seconds:.1f} (rapidstats)",
        20,
    )

    truth, systems = two_scores(10**6)
    seconds, ours = timed(lambda: rf.compare(truth, systems).pairs[0])
    their_seconds, theirs = once(
        lambda: pauc.compare(*(pauc.ROC(truth, own, direction="<") for own in systems.values()))
    )
    assert np.isclose(ours.z, theirs.stat)
    row("paired DeLong, 10⁶ events", f"{seconds:.2f}", f"{their_seconds / seconds:.1f} (pauc)", 4)
