import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocfold as rf
from rocfold.fusion.rules.kinds import RULE_KINDS
from rocfold.policies.base import with_descendants
from rocfold.policies.public import bare_policy
from rocfold.policy_files.kinds import policy_kinds
from rocfold.transforms.encodings import ENCODINGS
from rocfold.transforms.registry import TRANSFORMS
from samples import (
    EXAMPLES,
    ROOT,
    frame,
)

FIXTURES = ROOT / "tests" / "policies"
SONAR = ["--positive", "mine"]
IN_EACH = ["--limit", "fpr=0.3", "--limits-in-each"]

# For each kind of policy: a command that makes one.
KINDS = {
    "threshold": ["evaluate", "sonar", *SONAR],
    "threshold-lower": [
        "evaluate",
        "sonar",
        "--positive",
        "rock",
        "--system",
        "low",
        "--lower",
        "low",
    ],
    "threshold-log-ratio": ["evaluate", "pairs", "--system", "p"],
    "threshold-difference": ["evaluate", "pairs", "--system", "d=mine:low,rock:mid"],
    "cutpoints": ["evaluate", "vehicle", "--system", "s=shape.van", "--order", "bus,opel,saab,van"],
    "labels": ["evaluate", "pairs", "--system", "said"],
    "offsets": ["evaluate", "vehicle", "--family", "offsets", "--functional", "mcc"],
    "multipliers": ["evaluate", "vehicle", "--family", "multipliers"],
    "bayes": ["evaluate", "vehicle", "--priors", "bus=0.7,opel=0.1,saab=0.1,van=0.1"],
    "band": ["evaluate", "sonar", *SONAR, "--reject", "--limit", "correct-given-declared=0.9"],
    "confuser": ["evaluate", "vehicle", "--confuser", "van", "--reject"],
    "fusion-boolean": ["fuse", "sonar", *SONAR, "--system", "low", "--system", "high"],
    "fusion-table": ["fuse", "vehicle", "--family", "multipliers", "--rules", "table"],
    "fusion-votes": ["fuse", "sonar", *SONAR, "--rules", "2-of-3"],
    "fusion-majority": ["fuse", "sonar", *SONAR, "--rules", "majority"],
    "fusion-priority": ["fuse", "vehicle", "--rules", "priority"],
    "fusion-unanimous": ["fuse", "vehicle", "--rules", "unanimous-or-reject", "--reject"],
    "fusion-shrunk": ["fuse", "vehicle", "--rules", "shrunk-table"],
    "fusion-across": ["fuse", "sonar", *SONAR, "--system-labels", "low=faint,some,loud"],
    "fusion-table-mixed": ["fuse", "pairs", *SONAR, "--rules", "table"],
    "recalibrated": ["recommend", "vehicle", "--system", "shape", "--priors", "equal"],
    "score-fusion": ["recommend", "vehicle", "--reject", "--limit", "declaration-rate=0.9"],
    "score-fusion-mixed": ["recommend", "forms", *SONAR],
    "cascade": [
        "recommend",
        "vehicle",
        "--price",
        "shape=10",
        "--price",
        "moments=1",
        "--budget",
        "6",
    ],
    "by-condition": ["recommend", "sites", *SONAR, "--by", "site", "--by", "depth=50", *IN_EACH],
}


# Those that the first release did not have.
LATER_KINDS = ("cascade", "by-condition")
# The events that tuned the saved policies which no command here makes.
OWN_SCORES = {"cut-cascade": EXAMPLES / "sonar.csv", "looks": EXAMPLES / "simulated_tracks.csv"}


def scores_for(kind, folder):
    name = KINDS[kind][1]
    if name not in ("pairs", "forms", "sites"):
        return EXAMPLES / f"{name}.csv"
    table = frame("sonar.csv")
    if name == "sites":
        # At one site, a made-up fault turns a score round.
        table["site"] = np.where(table.index % 2, "bay", "reef")
        table["depth"] = table.index % 100
        table["low"] = table.low.where(table.site == "bay", 1 - table.low)
        table.to_csv(folder / "sites.csv", index=False)
        return folder / "sites.csv"
    table["p.rock"], table["p.mine"] = 1 - table.high, table.high
    table["said"] = np.where(table.mid > 0.5, "mine", "rock")
    if name == "forms":
        # One system of each form that a fusion of scores reads.
        table["z.rock"], table["z.mine"] = -3 * table.mid, 2 * table.mid
        table = table.assign(low=40 * table.low).drop(columns=["mid", "high"])
    table.to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"


def applied_confusion(run, policy, scores, folder):
    assert run("apply", policy, scores, "-o", folder / "out.csv").status == 0
    decided = pd.read_csv(folder / "out.csv", dtype=str)
    assert decided.drop(columns=["decision", "asked"], errors="ignore").equals(
        pd.read_csv(scores, dtype=str)
    )
    return rf.confusion(decided.truth, decided.decision)


@pytest.mark.parametrize("kind", KINDS)
def test_apply_reproduces_the_reported_confusion(kind, run, tmp_path):
    command, _, *options = KINDS[kind]
    scores, saved = scores_for(kind, tmp_path), tmp_path / "policy.json"
    result = run(command, scores, *options, "--json", "--save", saved, "--folds", 2).json
    point = result.get("best") or result.get("fusion") or result["systems"][result["ranking"][0]]
    applied = applied_confusion(run, saved, scores, tmp_path).to_dict()
    for truth, row in point["confusion"].items():
        assert {name: applied[truth].get(name, 0) for name in row} == row
    assert rf.load_policy(saved).to_dict() == point["policy"] == json.loads(saved.read_text())


@pytest.mark.parametrize("kind", KINDS)
def test_saved_files_of_every_kind_still_open(kind, run, tmp_path):
    saved = FIXTURES / f"{kind}.json"
    document = json.loads(saved.read_text())
    assert rf.load_policy(saved).to_dict() == document
    applied = applied_confusion(run, saved, scores_for(kind, tmp_path), tmp_path)
    for truth, rates in zip(applied.labels, applied.rates):
        expected = document["tuned_for"]["expected"]["rates"][truth]
        assert rates.tolist() == [expected.get(decision, 0) for decision in applied.decisions]


@pytest.mark.parametrize("kind", OWN_SCORES)
def test_saved_cut_cascades_and_policies_of_looks_still_open(kind):
    document = json.loads((FIXTURES / f"{kind}.json").read_text())
    policy = rf.load_policy(FIXTURES / f"{kind}.json")
    assert policy.to_dict() == document
    checked = rf.check(policy, "truth", OWN_SCORES[kind])
    assert np.array_equal(checked.confusion.rates, checked.expected_rates)


def test_predicting_loads_neither_numba_nor_scipy():
    script = f"""
import csv, sys, rocfold as rf
row = next(csv.DictReader(open({str(EXAMPLES / "vehicle.csv")!r})))
assert rf.load_policy({str(FIXTURES / "fusion-table.json")!r}).predict(row) == "van"
assert not {{"numba", "scipy", "duckdb"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_one_event_or_many_in_any_container():
    table = frame("vehicle.csv").head(5)
    policy = rf.load_policy(FIXTURES / "multipliers.json")
    name, classes = policy.to_dict()["system"]["name"], list(policy.decisions)
    bare = table[[f"{name}.{label}" for label in classes]].to_numpy()
    expected = policy.predict(bare).tolist()
    by_class = dict(zip(classes[::-1], bare.T[::-1]))
    for many in (table, pl.DataFrame(table.to_dict("list")), bare.tolist(), by_class, {name: bare}):
        assert policy.predict(many).tolist() == expected
    for one in (bare[0], dict(zip(classes, bare[0])), table.iloc[0], {name: bare[0]}):
        assert policy.predict(one) == expected[0] and isinstance(policy.predict(one), str)
    assert policy.predict(bare[:0]).tolist() == []
    assert (
        rf.load_policy(FIXTURES / "threshold.json").predict(pd.Series({"low": 1, "x": 0})) == "mine"
    )


def test_predict_refuses_what_it_cannot_read():
    policy, table = rf.load_policy(FIXTURES / "multipliers.json"), frame("vehicle.csv")
    name = policy.to_dict()["system"]["name"]
    with pytest.raises(rf.InputError, match=f"no column '{name}.bus'"):
        policy.predict(table.drop(columns=table.filter(like=name).columns))
    tuned = rf.family(table.truth, table.filter(like="shape")).best("risk").policy
    with pytest.raises(rf.InputError, match=r"no column 'shape\.bus'"):
        tuned.predict(table.filter(like="moments"))
    with pytest.raises(rf.InputError, match="needs a column for each"):
        policy.predict([[0.5, 0.5]])
    with pytest.raises(rf.InputError, match=r"'opel', row 0.*NaN"):
        policy.predict([0.5, np.nan, 0.2, 0.3])


def test_a_policy_records_what_it_was_tuned_for():
    cost = rf.BayesCost([[0, 1], [4, 0]], priors=[0.9, 0.1])
    record = rf.family([0, 0, 1], [1.0, 2.0, 3.0]).best(cost).policy.tuned_for
    assert record["costs"] == {"0": {"0": 0, "1": 1}, "1": {"0": 4, "1": 0}}
    assert record["priors"] == pytest.approx({"0": 0.9, "1": 0.1})
    assert record["expected"]["rates"]["1"] == {"0": 0, "1": 1}


def _damaged(document):
    """The document with each field in turn removed or replaced."""
    items = document.items() if isinstance(document, dict) else list(enumerate(document))[:2]
    for key, value in items:
        deeper = _damaged(value) if isinstance(value, dict | list) and key != "tuned_for" else []
        for replacement in [None, "?", -1, [], {}, [[]], *deeper]:
            copy = document.copy()
            copy[key] = replacement
            yield copy
        copy = document.copy()
        del copy[key]
        yield copy


@pytest.mark.parametrize("kind", [*KINDS, *OWN_SCORES])
def test_a_damaged_policy_gives_a_clear_error_or_still_works(kind, tmp_path, write):
    refused = 0
    table = pd.read_csv(OWN_SCORES.get(kind) or scores_for(kind, tmp_path)).head(3)
    for document in _damaged(json.loads((FIXTURES / f"{kind}.json").read_text())):
        path = write(json.dumps(document), "damaged.json")
        try:
            policy = rf.load_policy(path)
            assert set(policy.predict(table)) <= set(policy.decisions) and str(policy)
        except rf.InputError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format": 2}', "Upgrade"), ("truth,a", "not a rocfold policy"), ("[" * 10**5, "damaged")],
    ids=["newer", "other", "deep"],
)
def test_files_that_are_no_policy(text, message, write):
    with pytest.raises(rf.InputError, match=message):
        rf.load_policy(write(text))


def test_saved_mixtures_and_settings_still_open():
    for kind, data, expected in [("mixture", [-9, 9], [0, 2]), ("setting", {"up": [1]}, [1])]:
        policy = rf.load_policy(FIXTURES / f"{kind}.json")
        assert policy.to_dict() == json.loads((FIXTURES / f"{kind}.json").read_text())
        assert policy.predict(data).tolist() == expected


def test_every_registered_kind_has_a_saved_file():
    policies = [
        member
        for path in FIXTURES.glob("*.json")
        for member in with_descendants(bare_policy(rf.load_policy(path)))
    ]
    documents = [policy.document() for policy in policies]
    documents += [rf.load_policy(path).to_dict() for path in FIXTURES.glob("detections/*.json")]
    kinds = set(policy_kinds())
    assert {document["kind"] for document in documents} == kinds
    for field, registered in (("rule", RULE_KINDS), ("transform", TRANSFORMS)):
        saved = {document[field]["kind"] for document in documents if field in document}
        assert saved == set(registered)
    transforms = [document["transform"] for document in documents if "transform" in document]
    assert {own["kind"] for saved in transforms for own in saved["encodings"]} == set(ENCODINGS)
    manual = (ROOT / "docs" / "policy-files.md").read_text()
    assert all(f"`{kind}`" in manual for kind in (*kinds, *RULE_KINDS, *TRANSFORMS, *ENCODINGS))
    # The tests of applying and exporting go through `KINDS`; these have tests of their own.
    others = ("mixture", "setting", "cut-cascade", "looks")
    assert {path.stem for path in FIXTURES.glob("*.json")} == {*KINDS, *others}
