"""Exact fusion of two scores, against scikit-learn's time for their two single curves."""

import numpy as np
from sklearn.metrics import roc_curve

import rocfold as rf
from benchmarks.harness import header, row, score_file, timed


def two_scores(events):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, events)
    return truth, {name: truth + rng.normal(size=events) for name in "ab"}


def main():
    header("job", "measured", "target")
    truth, systems = two_scores(10**6)
    peer = timed(lambda: [roc_curve(truth, scores) for scores in systems.values()])[0]
    seconds, best = timed(lambda: rf.fused_family(truth, systems, rules="and,or").best())
    assert best.optimal
    row("best of AND and OR, 10⁶ events", f"{seconds / peer:.2f} × scikit-learn", "0.4 ×")
    seconds, fused = timed(lambda: rf.fused_roc(truth, systems, rules="and,or"), 1)
    errors = (fused.fpr * (truth == 0).sum() + (1 - fused.tpr) * truth.sum()) / len(truth)
    assert np.isclose(errors.min(), best.value)
    row("their exact fused curve", f"{seconds / peer:.1f} × scikit-learn", "5 ×")
    if (path := score_file("bssr1_face_finger.csv")) is not None:
        seconds = timed(lambda: rf.fuse("truth", path, positive="genuine"), 1)[0]
        row("four biometric matchers, 52,217 events, 5 folds", f"{seconds:.1f} s", "10 s")
    print(f"\nscikit-learn's two curves: {peer:.2f} s")
