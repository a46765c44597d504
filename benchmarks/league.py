"""What rocfold's policy costs on new events, divided by what the best short script costs.

A cell is a table, a number of tuning events and a goal. The best script is picked in each cell
with hindsight, which no user has.
"""

import itertools
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.model_selection import train_test_split

import rocfold as rf
from benchmarks import league_scripts as scripts
from benchmarks.harness import header, row
from benchmarks.league_tables import KINDS, SEEN, UNSEEN, score_table

SIZES = (250, 1500)
SPLITS = 3
GOALS = ("equal costs", "uneven costs", "review")
REVIEW_COST = 0.2
REVIEW_BUDGET = 0.1
# Added to both costs, so that a cell with next to no errors is not decided by one event.
COST_FLOOR = 1e-3
# For each job: rocfold's function, the number of systems, the scripts and the goals.
JOBS = {
    "`recommend`, three systems": (rf.recommend, 3, scripts.FOR_THREE_SYSTEMS, GOALS),
    "`recommend`, one system": (rf.recommend, 1, scripts.FOR_ONE_SYSTEM, GOALS),
    "`fuse`, labels only": (rf.fuse, 3, scripts.FOR_LABELS, GOALS[:2]),
}


def cost_matrix(goal, classes, rng):
    """Costs by truth and decision. Under `review`, a last column sends the event to a person."""
    errors = 1 - np.eye(classes)
    if goal == "review":
        return np.column_stack([errors, np.full(classes, REVIEW_COST)])
    return errors * rng.choice([1, 3, 10], errors.shape) if goal == "uneven costs" else errors


def rocfold_decides(analysis, costs, truth, systems, new):
    classes = len(costs)
    limits = {"declaration-rate": 1 - REVIEW_BUDGET} if costs.shape[1] > classes else None
    result = analysis(truth, dict(zip("abc", systems)), costs=costs, limits=limits, folds=0)
    decided = result.best.policy.predict(dict(zip("abc", new)))
    return np.array([classes if label == "reject" else label for label in decided])


def script_decides(probabilities_of, costs, systems, new):
    """The decision of least expected cost, with the most doubtful events sent to review."""
    classes = len(costs)
    expected = probabilities_of(new) @ costs[:, :classes]
    decided = expected.argmin(axis=1)
    if costs.shape[1] > classes:
        doubts = (probabilities_of(systems) @ costs[:, :classes]).min(axis=1)
        bar = max(REVIEW_COST, np.quantile(doubts, 1 - REVIEW_BUDGET))
        decided[expected.min(axis=1) > bar] = classes
    return decided


def mean_cost(decided, truth, costs):
    """Each review beyond the budget costs as much again as an error."""
    overspent = max(0, np.mean(decided == len(costs)) - REVIEW_BUDGET)
    return costs[truth, decided].mean() + overspent


def costs_in_one_split(job, all_truth, all_systems, size, split):
    """Yield each goal with rocfold's cost on the new events, and then each script's."""
    analysis, count, rivals, goals = JOBS[job]
    tuning, judging = train_test_split(
        np.arange(len(all_truth)),
        train_size=min(size, len(all_truth) // 2),
        stratify=all_truth,
        random_state=split,
    )
    used = all_systems if count == 3 else [all_systems[split % 3]]
    truth = all_truth[tuning]
    systems = [system[tuning] for system in used]
    new = [system[judging] for system in used]
    fitted = [script(truth, systems) for script in rivals]
    for goal in goals:
        costs = cost_matrix(goal, truth.max() + 1, np.random.default_rng([size, split]))
        decisions = [rocfold_decides(analysis, costs, truth, systems, new)]
        decisions += [script_decides(script, costs, systems, new) for script in fitted]
        yield goal, [mean_cost(decided, all_truth[judging], costs) for decided in decisions]


def ratios_in(name, kind):
    warnings.simplefilter("ignore")
    truth, systems = score_table(name, kind)
    cells = []
    for job, size in itertools.product(JOBS, SIZES):
        splits = [dict(costs_in_one_split(job, truth, systems, size, k)) for k in range(SPLITS)]
        for goal in splits[0]:
            ours, *theirs = np.mean([split[goal] for split in splits], axis=0) + COST_FLOOR
            cells.append((job, name, kind, size, goal, ours / min(theirs), ours / gmean(theirs)))
    return cells


def main():
    names, kinds = zip(*itertools.product(SEEN + UNSEEN, KINDS))
    # The tables fill the cores, so each has one thread. New processes read these as they start.
    settings = dict(os.environ)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", ROCFOLD_THREADS="1")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        found = list(itertools.chain.from_iterable(pool.map(ratios_in, names, kinds)))
    os.environ.clear()
    os.environ.update(settings)
    show(pd.DataFrame(found, columns=["job", "name", "kind", "size", "goal", "best", "typical"]))


def show(cells):
    header("job", "÷ best script", "unseen data sets", "worst cell", "ahead in", "÷ typical script")
    for job, own in cells.groupby("job", sort=False):
        row(
            job,
            f"{gmean(own.best):.3f}",
            f"{gmean(own.best[own.name.isin(UNSEEN)]):.3f}",
            f"{own.best.max():.2f}",
            f"{(own.best < 1).sum()} of {len(own)}",
            f"{gmean(own.typical):.3f}",
        )
    print()
    header("data set", *JOBS)
    for name, own in cells.groupby("name", sort=False):
        row(name, *(f"{gmean(own.best[own.job == job]):.2f}" for job in JOBS))
