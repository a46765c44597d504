"""Cut-points, VUS and manifolds, through the public functions."""

import numpy as np

import rocfold as rf
from benchmarks.harness import class_probabilities, header, peak_mib, row, timed


def ten_classes():
    manifold = rf.family(*class_probabilities(10, 100_000)).manifold()
    assert len(manifold) == 2000
    manifold.roc_function(1 - np.eye(10))


def main():
    header("job", "measured", "target")
    row("manifold, 10 classes × 10⁵: peak memory", f"{peak_mib(ten_classes):.0f} MiB", "1 GB")
    truth, scores = rf.GaussianModel(range(5)).draw(200_000)
    shuffled = np.random.default_rng(0).permutation(len(truth))
    truth, scores = truth[shuffled], scores[shuffled]
    sort = timed(lambda: np.sort(scores), 15)[0]
    for name, job in {
        "best cut-points": lambda: rf.family(truth, scores).best(),
        "VUS": lambda: rf.vus(truth, scores),
    }.items():
        row(f"{name}, 5 classes × 10⁶", f"{timed(job, 15)[0] / sort:.1f} × `np.sort`", "15 ×")
    for name, events in {
        "multipliers": class_probabilities(3, 100_000),
        "cut-points": rf.GaussianModel(range(3)).draw(33_334),
    }.items():
        seconds, manifold = timed(lambda events=events: rf.family(*events).manifold(), 1)
        assert len(manifold) == 2000
        row(f"2,000-point manifold of {name}, 3 classes × 10⁵", f"{seconds:.2g} s", "10 s")
    print(f"\n`np.sort` of 10⁶ scores: {1000 * sort:.1f} ms")
