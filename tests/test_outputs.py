"""Outputs that cannot be made are refused by name, and where possible before the search."""

import re
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from rocfold.manifold import building, frontier
from samples import EXAMPLES, ROOT, noisy_probabilities, quiet

SONAR = EXAMPLES / "sonar.csv"
POLICY = ROOT / "tests" / "policies" / "threshold.json"
ANALYSES = ["recommend", "evaluate", "fuse"]


@contextmanager
def files_of_at_most(size):
    """Make a write beyond so many bytes fail, as on a full disk. Even root is held to this."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            ["evaluate", "sonar.parquet", "--positive", "mine", flag]
            for flag in ["--save", "--report", "--summary", "--manifold"]
        ),
        ["apply", POLICY, "sonar.parquet", "-o"],
        ["export", POLICY, "-o"],
    ],
    ids=["save", "report", "summary", "manifold", "apply", "export"],
)
def test_a_failed_write_names_the_output_and_keeps_the_old(arguments, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.read_csv(SONAR).to_parquet("sonar.parquet")
    assert run(*arguments, "out").status == 0
    (tmp_path / "out").write_text("as it was")
    with files_of_at_most(100):
        failed = run(*arguments, "out")
    assert (failed.status, failed.err) == (2, "Error: Cannot write out: File too large.\n")
    assert (tmp_path / "out").read_text() == "as it was"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "sonar.parquet"]


def test_a_name_that_the_system_refuses_is_bad_input(tmp_path):
    with pytest.raises(rf.InputError, match="Cannot write"):
        rf.load_policy(POLICY).save(tmp_path / ("long" * 100))


@pytest.fixture
def no_search(monkeypatch):
    for name in ANALYSES:
        module = sys.modules[getattr(rf, name).__module__]
        monkeypatch.setattr(module, "cross_validate", lambda *_, **__: pytest.fail("searched"))


def two_systems(classes):
    rng = np.random.default_rng(0)
    truth = np.arange(2 * classes) % classes
    return truth, {name: noisy_probabilities(rng, truth, classes, signal=9) for name in "pq"}


@pytest.mark.parametrize("command", ANALYSES)
def test_a_manifold_of_too_many_classes_is_refused_at_once(command, no_search, tmp_path):
    with pytest.raises(rf.InputError, match="with 101 classes is too large"):
        getattr(rf, command)(*two_systems(101), manifold=tmp_path / "manifold.csv")


def test_the_refusal_names_only_flags_that_exist(no_search, run, monkeypatch, tmp_path):
    monkeypatch.setattr(building, "MAX_CELLS", 1000)
    refused = run("evaluate", EXAMPLES / "vehicle.csv", "--manifold", tmp_path / "manifold.csv")
    assert refused.status == 2
    assert re.findall(r"--\w+", refused.err) == ["--manifold"]


@pytest.mark.parametrize("command", ANALYSES)
def test_a_manifold_with_an_empty_class_is_refused_at_once(command, no_search, tmp_path):
    truth, systems = two_systems(3)
    with pytest.raises(rf.InputError, match="Class 2 has no events, so its errors are unknown"):
        getattr(rf, command)(truth % 2, systems, labels=[0, 1, 2], manifold=tmp_path / "out.csv")


@quiet
def test_the_way_to_a_smaller_manifold_works(monkeypatch, tmp_path):
    monkeypatch.setattr(building, "MAX_CELLS", 20 * 5**2)
    truth, systems = two_systems(5)
    path = tmp_path / "manifold.csv"
    with pytest.raises(rf.InputError, match="size=20") as refusal:
        rf.evaluate(truth, systems, folds=0, manifold=path)
    advice = re.search(r"call (.*)\.$", str(refusal.value))[1]
    exec(advice, {"result": rf.evaluate(truth, systems, folds=0), "name": "p", "path": path})
    assert 1 <= len(pd.read_csv(path)) <= 20


@quiet
def test_systems_of_few_policies_get_their_manifolds_with_any_classes(monkeypatch, tmp_path):
    monkeypatch.setattr(building, "MAX_CELLS", 20 * 5**2)
    truth = np.array(list("abcde" * 6))
    systems = {"p": np.roll(truth, 1), "q": np.sort(truth)}
    rf.fuse(truth, systems, rules="table", folds=0, manifold=tmp_path / "manifold.csv")
    assert pd.read_csv(tmp_path / "manifold.csv")["system"].nunique() == 3


def test_a_system_with_labels_of_its_own_is_not_refused(run, tmp_path):
    options = ["--positive", "mine", "--system-labels", "low=faint,some,loud", "--folds", 0]
    options += ["--system", "low", "--system", "high", "--manifold", tmp_path / "manifold.csv"]
    assert run("evaluate", SONAR, *options).status == 0
    assert {"low", "high"} <= set(pd.read_csv(tmp_path / "manifold.csv")["system"])


def test_the_hull_of_a_thousand_classes_fits_in_memory():
    errors = np.random.default_rng(0).uniform(0.1, 0.2, (3, 999_000))
    errors[[0, 2], 0] = [0.1, 0.2]
    errors[1] = errors[[0, 2]].mean(axis=0)
    assert frontier.hull_corners(errors).tolist() == [0, 2]
    errors[1, -1] -= 0.001
    assert frontier.hull_corners(errors).tolist() == [0, 1, 2]


@pytest.mark.parametrize("seed", range(3))
def test_the_hull_is_the_same_a_few_errors_at_a_time(seed, monkeypatch):
    errors = np.random.default_rng(seed).dirichlet(np.ones(6), 80).round(1)
    errors = errors[frontier.non_dominated(errors)]
    all_at_once = frontier.hull_corners(errors).tolist()
    monkeypatch.setattr(frontier, "_AXES_AT_ONCE", 1)
    assert frontier.hull_corners(errors).tolist() == all_at_once
    assert len(all_at_once) < len(errors)
