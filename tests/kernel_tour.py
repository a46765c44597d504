"""Small calls that between them reach the kernels of every module. Run, it prints their answers."""

import json

import numpy as np

import rocfold as rf
from rocfold import kernels


def answers():
    rng = np.random.default_rng(0)
    return [*long_curves(rng), *searches(rng), *climbs(rng), *bands(rng), *cells(rng), *marks(rng)]


def long_curves(rng):
    # Shorter ones are left to NumPy.
    truth = rng.integers(2, size=21_000)
    scores = rng.normal(size=len(truth)) + truth
    curve = rf.roc(truth, scores)
    weighted = rf.roc(truth, scores, weights=rng.uniform(1, 2, len(truth)))
    resampled = rf.auc_interval(truth[:150], scores[:150], method="bootstrap", resamples=100)
    return [rf.auc(truth, scores), curve.thresholds[1:-1].sum(), weighted.auc(), *resampled]


def searches(rng):
    truth = np.arange(18) % 3
    logits = rng.normal(size=(2, len(truth), 3)) + np.eye(3)[truth]
    first, second = np.exp(logits) / np.exp(logits).sum(axis=2, keepdims=True)
    offsets = rf.family(truth, first)
    pair = {"first": first[:, 0], "second": second[:, 0]}
    return [
        offsets.best().value,
        offsets.manifold().distance(rf.family(truth, second).manifold()),
        rf.family(truth, first, kind="bayes").best().value,
        rf.family(truth, logits[0, :, 2], order=[0, 1, 2]).best().value,
        rf.vus(truth, logits[0, :, 2], order=[0, 1, 2]),
        rf.fused_roc(truth == 0, pair).auc(),
        rf.fuse(truth == 0, pair, folds=0).best.value,
        rf.fuse(truth, {"first": first, "second": second}, folds=0).best.value,
    ]


def climbs(rng):
    # These have too many policies to list.
    truth = np.arange(180) % 3
    logits = rng.normal(size=(len(truth), 3)) + np.eye(3)[truth]
    is_positive = np.arange(600) % 2
    pair = {name: rng.normal(size=len(is_positive)) + is_positive for name in ("first", "second")}
    fused = rf.fused_roc(is_positive, pair, rules="and")
    climbed = rf.family(truth, logits).best("macro-f1")
    ordered = rf.evaluate(truth, logits[:, 2], order=[0, 1, 2], folds=0)
    return [fused.hull().auc(), climbed.value, *ordered.best.vus_interval]


def bands(rng):
    truth = np.arange(60) % 2
    pair = {name: rng.normal(size=len(truth)) + truth for name in ("first", "second")}
    result = rf.recommend(truth, pair, prices={"second": 1}, budget=0.3, folds=0)
    return [result.candidates["cut cascade"].value]


def cells(rng):
    # Only the Dask back end calls these.
    scores = rng.normal(size=40).round(1)
    strips = np.empty(len(scores), np.int32)
    kernels.strips.locate(np.linspace(-1, 1, 5), scores, strips)
    folds = np.empty(len(scores), np.int8)
    kernels.strips.pick_for_run(7, np.uint64(2**63 + 1), 5, folds)
    tags = np.empty(len(scores), np.int64)
    bits = np.abs(scores).view(np.int64)
    kernels.strips.deal_tags(0 * strips, bits, folds > 2, np.zeros(1, np.int64), tags)
    moments = np.empty((3, 2))
    kernels.strips.sum_placements(np.sort(tags), moments)
    return [*strips, *folds, *moments.ravel()]


def marks(rng):
    things = {"image": np.arange(60) % 6, "class": np.arange(60) % 4}
    things |= {axis: rng.uniform(20, 200, 60) for axis in "xy"}
    found = []
    for size in ({"w": np.full(60, 9), "h": np.full(60, 9)}, {"radius": np.full(60, 3)}):
        detectors = {
            name: things | size | {"x": rng.normal(things["x"], 3), "score": rng.random(60)}
            for name in ("first", "second")
        }
        limits = {"false-alarms": 2}
        result = rf.detections(things | size, detectors, images=range(6), limits=limits, folds=0)
        found += [result.best.value, result.candidates["first"].value]
    return found


if __name__ == "__main__":
    print(json.dumps(list(map(float, answers()))))
