"""The policies that the report's explorer gives for other costs, against those of a new run.

It drives the page in Chromium, and downloads each policy as a reader would.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import rocfold as rf
from benchmarks.harness import header, row

EXAMPLES = Path(__file__).parents[1] / "examples"
EDITS = 20
SPLITS = 3


def seeded_edits(costs, shares, count):
    """Yield costs and priors. In turn a few costs, the priors, all the costs, or both change."""
    rng = np.random.default_rng(20)
    errors = 1 - np.eye(len(costs))
    for turn in range(count):
        new_costs = costs.copy()
        priors = shares
        if turn % 4 == 0:
            for cell in rng.choice(np.argwhere(errors), size=2):
                new_costs[tuple(cell)] = rng.choice([0.5, 2, 5, 10, 20, 50])
        if turn % 4 == 2:
            new_costs = rng.integers(1, 21, costs.shape) * errors
        if turn % 4 == 3:
            new_costs = (costs * rng.lognormal(size=costs.shape)).round(2)
        if turn % 2:
            priors = rng.dirichlet(np.full(len(costs), 2))
        yield new_costs, priors


def type_in(page, costs, priors=None):
    """Fill in the explorer's boxes one by one, and return the cost that it then shows."""
    values = [*np.ravel(costs), *([] if priors is None else priors)]
    page.evaluate(
        """values => {
            const boxes = document.querySelectorAll("#inputs input[type=number]");
            values.forEach((value, at) => {
                boxes[at].value = value;
                boxes[at].dispatchEvent(new Event("input", { bubbles: true }));
            });
        }""",
        list(map(float, values)),
    )
    return float(page.get_attribute("#outcome", "data-cost"))


def downloaded(page, folder):
    with page.expect_download() as started:
        page.click("#take-policy")
    started.value.save_as(folder / "policy.json")
    return rf.load_policy(folder / "policy.json")


def cost_on(table, policy, costs, priors):
    return rf.BayesCost(costs, priors)(rf.confusion(table["truth"], policy.predict(table)))


def advised(result):
    """Return the point that the result's report tells its reader to deploy."""
    if hasattr(result, "rules") and result.verdict != "better":
        return result.systems[result.ranking[0]]
    return result.best


def ratios(analysis, tuning, judging, costs, browser):
    """Return, for each edit, the explorer's cost over a new run's: as tuned, and as judged."""
    shares = tuning["truth"].value_counts(normalize=True).sort_index().to_numpy()
    found = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        result = analysis("truth", tuning, costs=costs, report=folder / "report.html")
        page = browser.new_page()
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("#exploring")
        is_fusion = hasattr(result, "rules") and advised(result) is result.best
        # A page that advises one system offers that system's policies, as `evaluate` would.
        rerun = rf.evaluate if analysis is rf.fuse and not is_fusion else analysis
        for new_costs, priors in seeded_edits(costs, shares, EDITS):
            shown = type_in(page, new_costs, priors)
            new_run = rerun("truth", tuning, costs=new_costs, priors=priors, folds=0).best
            policies = (downloaded(page, folder), new_run.policy)
            taken, run = (cost_on(judging, policy, new_costs, priors) for policy in policies)
            found.append([shown / new_run.value, taken / run])
        page.close()
    return found


def main():
    from playwright.sync_api import sync_playwright

    if shutil.which("chromium") is None:
        print("Chromium is not installed.")
        return
    costs = {
        "vehicle": pd.read_csv(EXAMPLES / "vehicle_costs.csv", index_col=0).to_numpy(float),
        "landsat3_bands": 1 - np.eye(3),
        "landsat6": 1 - np.eye(6),
    }
    header("file", "command", "on the tuning events", "on new events")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, matrix in costs.items():
            table = pd.read_csv(EXAMPLES / f"{name}.csv")
            for analysis in (rf.recommend, rf.evaluate, rf.fuse):
                found = []
                for seed in range(SPLITS):
                    is_tuning = np.random.default_rng(seed).random(len(table)) < 0.5
                    found += ratios(analysis, table[is_tuning], table[~is_tuning], matrix, browser)
                row(name, analysis.__name__, *(f"{mean:.2f}" for mean in np.mean(found, axis=0)))
