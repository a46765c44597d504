"""The measured three-class manifold approaching the true one. Writes docs/convergence.svg."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import rocfold as rf
from benchmarks.harness import header, row

EVENTS = [10**power for power in range(2, 7)]
TRIALS = 20


def main():
    model = rf.GaussianModel([0, 1, 2])
    true = model.manifold(1000)
    header("events", "median distance", "largest distance", "median cost gap", "95% bound")
    distances, gaps, bounds = [], [], []
    for events in EVENTS:
        distances.append([])
        gaps.append([])
        for seed in range(TRIALS):
            measured = rf.family(*model.draw(events // 3, rng=seed)).manifold(1000, exact=False)
            distances[-1].append(measured.distance(true))
            if seed < 3:
                gaps[-1].append(measured.cost_gap(true))
        bounds.append(measured.error_bound())
        figures = np.median(distances[-1]), max(distances[-1]), np.median(gaps[-1]), bounds[-1]
        row(f"{events:,}", *(f"{figure:.2g}" for figure in figures))
    within = sum(np.sum(np.array(own) <= bound) for own, bound in zip(distances, bounds))
    print(f"\n{within} of {TRIALS * len(EVENTS)} distances are within the bound.")
    draw(distances, gaps, bounds)


def draw(distances, gaps, bounds):
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rocfold"})
    figure, axes = plt.subplots(figsize=(6.4, 4), layout="constrained")
    axes.loglog(EVENTS, bounds, "k--", label="95% bound, for any scores")
    axes.loglog(EVENTS, distances, ".", color="#0072B2", alpha=0.35)
    axes.loglog(
        EVENTS, np.median(distances, axis=1), color="#0072B2", label="distance: trials and median"
    )
    axes.loglog(
        EVENTS, np.median(gaps, axis=1), "s-", color="#D55E00", label="gap in best cost: median"
    )
    axes.set(xlabel="truthed events", ylabel="error of the measured manifold")
    axes.set_title("Cut-points for unit normals at 0, 1 and 2")
    axes.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "convergence.svg", metadata={"Date": None})
