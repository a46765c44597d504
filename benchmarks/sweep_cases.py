"""The sweep's simulated files, and each command's main options on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.harness import several_systems
from validation.scenes import SceneWorld

SITES = 8
ROWS_PER_OBJECT = 4


@dataclass(frozen=True)
class Suite:
    """Commands on one kind of file. `write(size)` makes the files in the working folder.

    `commands` has each plain command line, with the options to add to it one at a time.
    """

    name: str
    usual_size: int
    write: object
    commands: dict


def write_table(truth, columns):
    """Save events that have a weight, a site and an object besides their scores."""
    rng = np.random.default_rng(1)
    order = np.argsort(truth, kind="stable")
    objects = np.empty(len(truth), dtype=int)
    objects[order] = np.arange(len(truth)) // ROWS_PER_OBJECT + truth[order]
    table = pd.DataFrame({"truth": truth, **columns, "object": objects})
    table["weight"] = rng.uniform(0.5, 2, len(truth))
    table["site"] = [f"site {site}" for site in rng.integers(0, SITES, objects.max() + 1)[objects]]
    table.to_parquet("events.parquet")
    table.drop(columns="truth").to_parquet("untruthed.parquet")
    classes = truth.max() + 1
    costs = rng.choice([1, 3, 10], (classes, classes)) * (1 - np.eye(classes, dtype=int))
    pd.DataFrame(costs).to_csv("costs.csv", index_label="truth")


def write_two_scores(size):
    rng = np.random.default_rng(0)
    truth = (rng.random(size) < 0.2).astype(int)
    write_table(truth, {name: 1.5 * truth + rng.normal(size=size) for name in ("s0", "s1")})


def write_six_classes(size):
    truth, systems = several_systems(6, 3, size, signal=2)
    columns = {
        f"{name}:{label}": column
        for name, scores in systems.items()
        for label, column in enumerate(scores.T)
    }
    write_table(truth, columns)


def write_ordered_classes(size):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 4, size)
    write_table(truth, {name: 1.5 * truth + rng.normal(size=size) for name in ("s0", "s1")})


def write_marks(size):
    world = SceneWorld("sweep", size, classes=5, signals=(2.5, 2.0))
    survey = world.draw(np.random.default_rng(0))
    for name, table in {"truth": survey.truth, **survey.marks}.items():
        pd.DataFrame(table).to_csv(f"{name}.csv", index=False)
    images = np.arange(size)
    facts = {"image": images, "site": images % SITES, "flight": images // 10}
    pd.DataFrame(facts).to_csv("images.csv", index=False)


def analyses(systems, limit, extras):
    """Return the commands on a table of these systems, with this limit and further options."""
    table = "events.parquet " + " ".join(f"--system s{index}" for index in range(systems))
    shared = [
        "--costs costs.csv",
        "--priors equal",
        "--functional macro-f1",
        "--functional worst-class-error",
        f"--limit {limit}",
        f"--limit {limit} --guarantee 0.95",
        f"--limit {limit} --by site --limits-in-each",
        "--reject --limit declaration-rate=0.9",
        "--weights weight",
        "--group object",
        "--looks object",
        "--by site",
        "--test events.parquet",
        "--report report.html",
        "--manifold manifold.csv",
    ]
    return {
        f"{command} {table}{extras.get('all', '')}": [*shared, *extras.get(command, [])]
        for command in ("evaluate", "fuse", "recommend")
    } | {
        f"compare {table}{extras.get('all', '')}": [
            "--weights weight",
            "--group object",
            "--measure held-out",
        ],
        "check policy.json events.parquet": ["--weights weight", "--group object", "--by site"],
        "check policy.json untruthed.parquet": [],
        "apply policy.json events.parquet -o decided.csv": [],
    }


PRICES = "--price s0=1 --price s1=10 --budget 4"

SUITES = [
    Suite(
        "two classes, two scores",
        10_000,
        write_two_scores,
        analyses(
            2,
            "fpr=0.05",
            {
                "evaluate": ["--rank-by auc"],
                "fuse": ["--rules all", "--rank-by auc"],
                "recommend": [PRICES],
            },
        ),
    ),
    Suite(
        "six classes, three systems",
        2_000,
        write_six_classes,
        analyses(
            3,
            "0:0=0.9",
            {
                "evaluate": ["--family bayes", "--reject --confuser 5"],
                "fuse": ["--rules all"],
                "recommend": [PRICES + " --price s2=10", "--reject --confuser 5"],
            },
        ),
    ),
    Suite(
        "four ordered classes, two scores",
        2_000,
        write_ordered_classes,
        analyses(2, "3:3=0.9", {"all": " --order 0,1,2,3"}),
    ),
    Suite(
        "two detectors, five classes",
        300,
        write_marks,
        {
            "detections truth.csv a.csv b.csv --images images.csv": [
                "--costs miss=3",
                "--limit false-alarms=0.3",
                "--limit false-alarms=0.3 --guarantee 0.95",
                "--group flight",
                "--by site",
                "--report report.html",
            ]
        },
    ),
]
