"""The held-out cost of `auto`, against the untuned least-cost rule and tuned multipliers."""

import numpy as np
import pandas as pd

import rocfold as rf
from benchmarks.harness import header, row, score_file

FILES = "agnews_gpt2 iemocap_w2v2 hpc_cv vehicle landsat6 landsat3_bands cifar10_cleanlab mfeat"
SEEDS = range(10)


def first_system(path):
    table = pd.read_csv(path)
    prefix, labels = table.columns[1].split(".")[0], sorted(set(table.truth))
    scores = table[[f"{prefix}.{label}" for label in labels]].to_numpy()
    return table.truth, np.exp(scores) if scores.min() < 0 else scores


def cost_matrices(classes, seed):
    even = 1 - np.eye(classes)
    last = even.copy()
    last[-1] *= 100
    return [even, even * np.random.default_rng(seed).choice([1, 2, 5, 20], even.shape), last]


def held_out_cost(events, costs, family):
    runs = [rf.evaluate(*events, costs=costs, family=family, rng=seed).best for seed in SEEDS]
    return np.mean([run.held_out.value for run in runs]), runs[0]


def main():
    header("file", "0–1 costs", "random costs", "last class × 100")
    of_better, of_untuned = [], []
    for index, name in enumerate(FILES.split()):
        if (path := score_file(f"{name}.csv")) is None:
            continue
        events, cells = first_system(path), []
        for costs in cost_matrices(events[1].shape[1], index):
            auto, run = held_out_cost(events, costs, "auto")
            tuned = (
                auto
                if run.family == "multipliers"
                else held_out_cost(events, costs, "multipliers")[0]
            )
            of_better.append(auto / min(tuned, run.least_cost.value))
            of_untuned.append(auto / run.least_cost.value)
            cells.append(f"{of_better[-1]:.3f} ({of_untuned[-1]:.3f})")
        row(name, *cells)
    print(
        f"\nGeometric mean against the better of the two: {np.exp(np.mean(np.log(of_better))):.3f}"
    )
    print(f"Worst case against the untuned rule: {max(of_untuned):.3f}")
