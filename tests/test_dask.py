import errno
import os
import signal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

import rocfold as rf
import rocfold.dask as rd
from rocfold.partitioned import cuts, grids, pairs, ranges, sampling
from samples import ABANDONS, BELOW_GUESSING, LEAKAGE, allows, uneven_costs
from test_column_types import AUC, COMPOSED, DECOMPOSED, LEFT, SCORES, TRUTH, mixed_frame


@pytest.fixture(autouse=True)
def coarse_grids(monkeypatch):
    """So that a few thousand events take several refinements, ranges and passes."""
    monkeypatch.setattr(grids, "FEW_EVENTS", 60)
    monkeypatch.setattr(cuts, "STRIPS", 16)
    monkeypatch.setattr(pairs, "STRIPS", 12)
    monkeypatch.setattr(ranges, "EVENTS_PER_RANGE", 400)
    monkeypatch.setattr(ranges, "cluster_memory", lambda client: 40_000)


def events(seed, classes=2, size=3000):
    """Ties within and across partitions, infinite scores, and one score that many events share."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(classes, size, p=rng.dirichlet([6] * classes))
    a, b = truth * rng.uniform(0.3, 2, (2, 1)) + rng.normal(size=(2, size))
    a, b = a.round(rng.choice([1, 2, 9])), (b + a * (seed % 3 == 0)).round(rng.choice([1, 9]))
    a[rng.integers(size, size=4)], b[rng.random(size) < 0.2 * (seed % 2)] = [-np.inf, np.inf] * 2, 0
    return pd.DataFrame({"truth": truth, "a": a, "b": b, "w": rng.integers(0, 5, size) / 4})


def partitioned(table, seed):
    """Uneven, with an empty partition; on odd seeds, in order of class."""
    table = table.sort_values("truth") if seed % 2 else table
    ends = np.sort(np.random.default_rng(seed).integers(len(table), size=1 + seed % 3))
    ends = [0, *ends, ends[-1], len(table)]
    return dd.from_map(
        lambda start, end: table.iloc[start:end], ends[:-1], ends[1:], meta=table[:0]
    )


GOALS = [
    {},
    {"costs": [[0, 1], [7, 0]], "priors": [0.9, 0.1]},
    {"functional": "mcc", "weights": "w"},
    {"limits": {"fpr": 0.03}, "lower": "b"},
    {"functional": "ppv", "limits": {"tpr": 0.5}, "positive": 0, "lower": True},
    {"functional": "f1"},
]


@allows(ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize("seed", range(6))
def test_thresholds_and_areas_equal_those_in_memory(seed, client):
    table, options = events(seed), {"system": ["a", "b"], **GOALS[seed]}
    ours = rd.evaluate("truth", partitioned(table, seed), scheduler=client, **options)
    theirs = rf.evaluate("truth", table, folds=0, **options)
    assert (ours.events, ours.ranking, ours.constant) == (
        theirs.events,
        theirs.ranking,
        theirs.constant,
    )
    for name, own in theirs.systems.items():
        found = ours.systems[name]
        assert (found.policy, found.confusion, found.optimal) == (own.policy, own.confusion, True)
        assert found.auc == pytest.approx(own.auc, abs=1e-13)
        if "weights" not in options:
            assert found.auc_interval == pytest.approx(own.auc_interval, abs=1e-12)
    assert str(ours.best.policy) in str(ours)


@allows(ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize(
    ("seed", "goal"),
    [
        (0, {"limits": {"any:1": 0.02}}),
        (1, {"functional": "precision", "limits": {"any:0": 0.8}, "weights": "w", "positive": 0}),
        (2, {"functional": "any:1", "limits": {"Sensitivity": 0.1}}),
        (3, {"functional": "1:1", "limits": {"fmr": 0.1}}),
    ],
)
def test_budgets_and_users_names_equal_those_in_memory(seed, goal, client):
    table, options = events(seed), {"system": "a", "folds": 0, **goal}
    ours = rd.evaluate("truth", partitioned(table, seed), scheduler=client, **options).best
    theirs = rf.evaluate("truth", table, **options).best
    assert (ours.value, ours.limits, ours.optimal) == (theirs.value, theirs.limits, True)


@allows(ABANDONS)
@pytest.mark.parametrize("seed", range(5))
def test_cutpoints_equal_those_in_memory(seed, client):
    classes, rng = 2 + seed % 4, np.random.default_rng(seed)
    costs = uneven_costs(rng, classes, classes + (classes == 2))
    costs[:, classes:] = 0.3
    options = {"system": "a", "order": list(range(classes)), "costs": costs}
    table, options = events(seed, classes), options | ({"weights": "w"} if seed % 2 else {})
    ours = rd.evaluate("truth", partitioned(table, seed), scheduler=client, **options).best
    theirs = rf.evaluate("truth", table, folds=0, **options).best
    assert (ours.policy, ours.confusion, ours.optimal) == (theirs.policy, theirs.confusion, True)


@allows(ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize("seed", range(7))
def test_boolean_fusions_equal_those_in_memory(seed, client):
    rules = (
        ["and", "or", "xor", "not-second", "first-and-not-second", "never"] if seed == 6 else None
    )
    table, options = events(seed), {"system": ["a", "b"], "rules": rules, **GOALS[seed % 6]}
    ours = rd.fuse("truth", partitioned(table, seed), scheduler=client, **options)
    theirs = rf.fuse("truth", table, folds=0, **options)
    values = [{own.rule: own.value for own in each.rules} for each in (ours, theirs)]
    assert values[0] == pytest.approx(values[1], abs=1e-12, nan_ok=True) and ours.best.optimal
    weights = table.w if "weights" in options else None
    applied = rf.confusion(table.truth, ours.best.policy.predict(table), weights=weights)
    assert applied == ours.best.confusion and ours.best.value == pytest.approx(theirs.best.value)
    alone = ours.best.policy.predict({"a": table.a, "b": None})
    assert ours.rule == "first" or (alone == theirs.systems["a"].policy.predict(table)).all()


def test_arrays_columns_and_a_thinned_curve(client):
    table = events(2)
    truth, scores = (
        da.from_array(table[name].to_numpy(), size) for name, size in (("truth", 700), ("a", 1100))
    )
    exact = rf.roc(table.truth, table.a)
    assert rd.auc(truth, scores, scheduler=client) == pytest.approx(exact.auc(), abs=1e-13)
    curve = rd.roc(truth, scores, tolerance=0.02, scheduler=client)
    points, kept = (np.column_stack([own.fpr, own.tpr]) for own in (exact, curve))
    gaps = np.abs(points[:, None] - kept).max(axis=2)
    assert gaps.min(axis=0).max() == 0 and gaps.min(axis=1).max() <= 0.02
    assert len(curve) < len(exact) and np.isin(curve.thresholds[1:], exact.thresholds).all()

    frame = partitioned(table.assign(truth=np.array(["no", "yes"])[table.truth]), 3)
    cost = rf.BayesCost([[0, 3, 1], [3, 0, 1]])
    policy = rf.family(np.array(["no", "yes"])[table.truth], table.a, positive="yes").best(cost)
    for decided, classes in (
        (rd.predict(policy.policy, frame.a), frame.truth),
        (
            rd.predict(policy.policy, scores),
            truth.map_blocks(np.array(["no", "yes"]).take, dtype="U3"),
        ),
    ):
        assert rd.confusion(classes, decided, scheduler=client) == policy.confusion


@pytest.fixture
def folder(tmp_path):
    table = events(1).drop(columns="w").assign(site_id=np.arange(3000) % 2)
    table.loc[5, "b"] = np.nan
    table.to_parquet(tmp_path / "scores", partition_cols="truth", row_group_size=500)
    return tmp_path / "scores"


def test_the_command_on_a_folder(folder, client, run, tmp_path):
    saved, address = tmp_path / "policy.json", ["--scheduler", client.scheduler.address]
    options = ["--drop-missing", "--json", "--folds", 0]
    for command in ("evaluate", "fuse"):
        ours = run(command, folder, *options, *address, "--save", saved).json
        theirs = run(command, folder, *options, "--scheduler", "none").json
        for name in ("events", "labels", "constant", "left"):
            assert ours[name] == theirs[name]
        for name in ("confusion", "dropped", "events"):
            assert [own[name] for own in ours["systems"].values()] == [
                own[name] for own in theirs["systems"].values()
            ]
    assert ours["fusion"]["value"] == theirs["fusion"]["value"]
    assert run("apply", saved, folder, *address, "-o", tmp_path / "out").status == 0
    decided, policy = pd.read_parquet(tmp_path / "out"), rf.load_policy(saved)
    assert len(decided) == 3000 and (decided.decision == policy.predict(decided)).all()
    assert "name a new folder" in run("apply", saved, folder, *address, "-o", tmp_path / "out").err
    assert "column 'b', row" in run("evaluate", folder, *address).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "policy.json", "scores"]


def test_a_local_cluster_by_default(folder, run):
    assert run("evaluate", folder, "--system", "a", "--json").json["events"] == 3000


@pytest.mark.parametrize(
    "options",
    [
        ["evaluate", "--folds", 21],
        ["evaluate", "--by", "site_id"],
        ["evaluate", "--report", "report.html"],
        ["evaluate", "--system", "p=0:a,1:b"],
        ["evaluate", "--system", "a", "--reject", "--functional", "mcc"],
        ["fuse", "--rules", "table"],
    ],
)
def test_what_does_not_run_there_says_so(options, folder, client, run):
    result = run(options[0], folder, *options[1:], "--scheduler", client.scheduler.address)
    assert result.status == 2 and "does not run on Dask" in result.err


def test_a_worker_is_killed_in_the_middle_of_a_pass(client, tmp_path):
    table, calls = events(4), tmp_path / "calls"

    def load(start):
        with calls.open("a") as log:
            log.write("x")
        # In the second pass, and again in a later one.
        if calls.stat().st_size in (9, 27):
            os.kill(os.getpid(), signal.SIGKILL)
        return table.iloc[start : start + 500]

    before = set(client.run(os.getpid).values())
    frame = dd.from_map(load, range(0, 3000, 500), meta=table[:0])
    ours = rd.evaluate("truth", frame, system="a", scheduler=client).best
    theirs = rf.evaluate("truth", table, system="a", folds=0).best
    assert (ours.policy, ours.confusion) == (theirs.policy, theirs.confusion)
    assert ours.auc == pytest.approx(theirs.auc, abs=1e-13)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != before
    with pytest.raises(rf.InputError, match="does not run on Dask"):
        ours.manifold()


@allows(ABANDONS, BELOW_GUESSING)
def test_what_a_sample_would_miss(client, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLED_ROWS", 100)
    table = events(2).assign(said=lambda own: (own.a > 0.5) * 1, grade=lambda own: (own.b > 0) * 1)
    table.loc[1, "grade"], table["b"] = 2, table.b.where(table.index % 30 == 1)
    table.loc[table.a.nlargest(200).index, "truth"] = 0
    band = {"system": ["a", "said"], "positive": 0, "costs": [[0, 1, 0.3], [2, 0, 0.3]]}
    rare = {"system": "a", "functional": "ppv", "limits": {"fpr": 0.01}}
    for options in ({"drop_missing": True}, band, rare):
        ours = rd.evaluate("truth", dd.from_pandas(table, 1), scheduler=client, **options).systems
        theirs = rf.evaluate("truth", table, folds=0, **options).systems
        assert ours.keys() == theirs.keys()
        for name, own in theirs.items():
            assert (ours[name].policy, ours[name].auc) == (own.policy, pytest.approx(own.auc))


def test_folders_whose_files_differ_in_their_types(client, tmp_path):
    for site, truth in (("007", pd.Categorical(["n", "p"])), ("008", ["n", "p "])):
        (folder := tmp_path / "in" / f"site={site}").mkdir(parents=True)
        pd.DataFrame({"truth": truth, "s": [1, 2.5]}, index=[5, 9]).to_parquet(folder / "a.parquet")
    result = rd.evaluate("truth", tmp_path / "in", positive="p", scheduler=client)
    assert result.best.confusion.counts.tolist() == [[2, 0], [0, 2]]
    rd.apply(result.best.policy, tmp_path / "in", tmp_path / "out", scheduler=client)
    decided = pd.read_parquet(tmp_path / "out")
    assert list(decided) == ["truth", "s", "site", "decision"] and set(decided.site) == {
        "007",
        "008",
    }


def saved_in_parts(folder, *parts):
    folder.mkdir(parents=True)
    for number, part in enumerate(parts):
        pd.DataFrame(part).to_parquet(folder / f"part.{number}.parquet")
    return folder


def test_the_columns_of_a_frame_and_those_derived_from_them(client, tmp_path):
    table = events(2).assign(**dict.fromkeys("cdefg", 0.5))
    table["a"] = table.a.clip(-9, 9)
    dd.from_pandas(table, 8).to_parquet(tmp_path / "scores")
    whole = dd.read_parquet(tmp_path / "scores")
    for frame, rows in ((whole, table), (whole[whole.w > 0.3], table[table.w > 0.3])):
        for derive in (lambda frame: frame.a, lambda frame: 2 * frame.a + frame.b - frame.c):
            ours = rd.auc(frame.truth, derive(frame), weights=frame.w, scheduler=client)
            assert ours == pytest.approx(rf.auc(rows.truth, derive(rows), weights=rows.w))
        counted = rd.confusion(frame.truth, (frame.a > frame.b) * 1, scheduler=client)
        assert counted == rf.confusion(rows.truth, (rows.a > rows.b) * 1)


@pytest.mark.parametrize(
    "truths",
    [
        ([False, True] * 2, [0, 1] * 2),
        ([0, 1] * 2, [False, True] * 2),
        (["a", DECOMPOSED] * 2, ["a", COMPOSED] * 2),
        (["a", DECOMPOSED] * 2, ["a", DECOMPOSED] * 2),
        (pd.array([0, 1, None, 1]), [0, 1] * 2),
    ],
)
def test_parts_that_spell_the_truth_differently(truths, client, tmp_path):
    parts = [pd.DataFrame({"truth": truth, "s": [0.1, 0.7, 0.5, 0.4]}) for truth in truths]
    folder = saved_in_parts(tmp_path / "scores", *parts)
    frame = dd.from_map(lambda at: parts[at], [0, 1], meta=parts[0][:0], enforce_metadata=False)
    options = {"positive": COMPOSED if "a" in truths[1] else 1, "drop_missing": True}
    for lazy, in_memory in ((folder, folder), (frame, pd.concat(parts))):
        ours = rd.evaluate("truth", lazy, scheduler=client, **options).best
        theirs = rf.evaluate("truth", in_memory, folds=0, **options).best
        assert ours.confusion.to_dict() == theirs.confusion.to_dict()
        assert ours.auc == pytest.approx(theirs.auc)


def test_decisions_in_two_unicode_forms(client):
    truth = da.from_array(np.array(["a", "b", "a", "b"]), 2)
    decided = da.from_array(np.array(["a", DECOMPOSED, "a", COMPOSED]), 2)
    assert rd.confusion(truth, decided, scheduler=client).to_dict()["b"][COMPOSED] == 2


@allows(LEAKAGE)
def test_columns_that_are_no_system(client, tmp_path):
    table = mixed_frame().set_axis(pd.Index([1, 2, 4, 8, 9, 11, 12, 20], name="tick"))
    folder = saved_in_parts(tmp_path / "scores", table[:3], table[3:])
    frame = dd.from_map(lambda rows: table.iloc[rows], [slice(3), slice(3, 8)], meta=table[:0])
    result = rd.evaluate("truth", folder, scheduler=client)
    assert result.to_dict()["left"] == LEFT | {"tick": "the table's index"}
    assert result.best.auc == AUC
    assert list(
        rd.evaluate("truth", frame[["truth", "s", "when", "took"]], scheduler=client).systems
    ) == ["s"]
    assert rd.evaluate("truth", folder, system="tick", scheduler=client).best.auc == 1
    with pytest.raises(rf.InputError, match="'when' holds dates or times"):
        rd.evaluate("truth", folder, system="when", scheduler=client)
    rd.apply(result.best.policy, folder, tmp_path / "out", scheduler=client)
    assert pd.read_parquet(tmp_path / "out").decision.tolist() == list("00011111")


@allows(LEAKAGE)
def test_decimal_marks_are_settled_by_the_whole_column(client, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLED_ROWS", 300)
    doubtful = [f"{number // 1000},{number % 1000:03}" for number in range(1000, 3000)]
    truth = [0] * 1000 + [1] * 1000

    def folder_with(name, cell):
        second = {"truth": truth, "s": [doubtful[0], cell, *doubtful[2:]]}
        return saved_in_parts(tmp_path / name, {"truth": truth, "s": doubtful}, second)

    best = rd.evaluate("truth", folder_with("commas", "0,5"), scheduler=client).best
    assert (best.auc, best.policy.threshold) == (1, pytest.approx(1.9995))
    with pytest.raises(rf.InputError, match=r"row 0 .*part\.0.*decimals or thousands"):
        rd.evaluate("truth", folder_with("mixed", "0.5"), scheduler=client)


def test_apply_under_folders_that_are_named_like_columns(client, tmp_path):
    folder = saved_in_parts(tmp_path / "s=1" / "scores", {"truth": TRUTH, "s": SCORES})
    output = tmp_path / "decision=12" / "out"
    output.parent.mkdir()
    policy = rd.evaluate("truth", folder, scheduler=client).best.policy
    rd.apply(policy, folder, output, scheduler=client)
    ours = rd.evaluate("truth", output, system="decision", scheduler=client)
    theirs = rf.evaluate("truth", output, system="decision", folds=0)
    assert ours.best.confusion.counts.tolist() == [[3, 1], [0, 4]]
    assert ours.best.confusion == theirs.best.confusion


def test_a_failed_write_names_the_output(tmp_path, monkeypatch):
    folder = saved_in_parts(tmp_path / "scores", {"s": SCORES})
    policy = rf.evaluate(TRUTH, {"s": SCORES}, folds=0).best.policy

    def fill_the_disk(table, path):
        raise OSError(errno.ENOSPC, f"Error writing {path}")

    # The default cluster's workers are threads of this process, so they see the change.
    monkeypatch.setattr(parquet, "write_table", fill_the_disk)
    with pytest.raises(rf.InputError, match=r"Cannot write \S*decided: No space left on device"):
        rd.apply(policy, folder, tmp_path / "decided")
    assert [path.name for path in tmp_path.iterdir()] == ["scores"]
