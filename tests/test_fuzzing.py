"""Whatever a reader is given, it gives a result or a clear error. FUZZ=100 tries far more."""

import gzip
import io
import json
import os
import random

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from samples import ROOT, frame, quiet, shape
from test_policies import KINDS, scores_for

# A mutated input that can still be read may rightly draw any warning.
pytestmark = quiet
EFFORT = int(os.environ.get("FUZZ", 1))
PIECES = [
    *",;\t|\n\r\"' .-+e%=:\\\0\ufeff\u00a0\u2028é戦(){}[]0159",
    *["", "\n\n", '""', "NA", "nan", "inf", "-inf", "1e999", "1e-400", "9" * 400, "true", "null"],
    *["truth", "a", "b", "c", "p_a", "reject", "id", "fpr", "mcc", "0x1F", "1_0", "٣", "²"],
]
TWO_CLASSES = "truth,radar,said,w\na,0.9,a,1\nb,0.25,b,2\na,0.5,b,1\nb,0.75,b,3\n"
THREE_CLASSES = "truth;p_a;p_b;p_c\na;0,7;0,2;0,1\nb;0,1;0,8;0,1\nc;0,2;0,2;0,6\nc;0;0;1\n"
COSTS = "truth,a,b,reject\na,0,4.5,1\nb,1,0,0.5\n"


def mutants(text, count):
    rng = random.Random(text[:40])
    for _ in range(count * EFFORT):
        own = text
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(own) + 1)
            end = start + rng.choice([0, 0, 1, 1, 2, 3, 12])
            if isinstance(own, bytes):
                piece = rng.randbytes(len(own[start:end]) or rng.randint(0, 1))
            else:
                piece = rng.choice([*PIECES, own[start:end] * 2])
            own = own[:start] + piece + own[end:]
        yield own


def is_clear(result):
    if result.status == 0:
        return bool(result.json)
    return result.status in (1, 2) and len(result.err.strip()) > 20


@pytest.mark.parametrize(
    ("text", "options"),
    [(TWO_CLASSES, ["--positive", "a", "--weights", "w"]), (THREE_CLASSES, ["--drop-missing"])],
    ids=["two", "three"],
)
def test_score_tables(text, options, run, write):
    results = [
        run("evaluate", write(own), *options, "--folds", 0, "--json") for own in mutants(text, 40)
    ]
    assert all(map(is_clear, results)) and {own.status for own in results} == {0, 2}


def test_joined_files_and_files_of_one_class(run, write):
    truth, other = write("id,truth\n1,a\n2,b\n3,a\n", "truth.csv"), write("0.1\n0.4\n", "b.txt")
    for own in mutants("id,s\n3,0.5\n1,0.7\n2,0.1\n", 20):
        assert is_clear(
            run("evaluate", truth, write(own), "--on", "id", "--positive", "a", "--json")
        )
    for own in mutants("Scores\n0.5\n0.7\n-1\n", 20):
        assert is_clear(run("evaluate", other, write(own, "a.txt"), "--positive", "a", "--json"))


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "csv.gz"])
def test_damaged_binary_files(ending, run, write):
    table, stream = frame("sonar.csv").iloc[::20, :2], io.BytesIO()
    if ending == "csv.gz":
        stream.write(gzip.compress(table.to_csv().encode(), mtime=0))
    else:
        (table.to_parquet if ending == "parquet" else table.to_excel)(stream)
    for own in mutants(stream.getvalue(), 20):
        assert is_clear(run("evaluate", write(own, f"a.{ending}"), "--positive", "mine", "--json"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("spaces_header.txt", ""),
        ("spaces_no_header.txt", "--columns id,truth,s --positive spoof"),
        ("no_header.csv", "--columns truth,p0,p1,p2 --class a=0,1"),
        ("lines.jsonl", ""),
        ("long_model.csv", "--drop-missing"),
        ("long_case.csv", "--long modality --on case"),
        ("onehot_truth.csv", "--positive ash"),
        ("confidence.csv", ""),
        ("truth_twice.csv", "--truth true_label"),
        ("weka_distribution.csv", "--truth actual"),
    ],
)
def test_published_shapes(name, options, run, write):
    results = [
        run("evaluate", write(text, name), *options.split(), "--folds", 0, "--json")
        for text in mutants(shape(name).read_text(), 15)
    ]
    assert all(map(is_clear, results)) and 2 in {result.status for result in results}


def test_files_without_names_or_keys(run, write):
    for text in mutants(shape("no_header.csv").read_text(), 15):
        assert is_clear(run("evaluate", write(text), "--json"))
    options = [shape("rowwise_a.csv"), "--truth", "target", "--on", "row", "--folds", 0, "--json"]
    for text in mutants(shape("rowwise_b.csv").read_text(), 15):
        assert is_clear(run("evaluate", write(text), *options))
    nested = [{"truth": n % 2, "m": {"probs": [n / 9, 1 - n / 9], "a": [n]}} for n in range(6)]
    for text in mutants(json.dumps(nested), 15):
        assert is_clear(run("evaluate", write(text, "a.json"), "--folds", 0, "--json"))


@pytest.mark.parametrize("ending", ["npy", "npz", "feather"])
def test_damaged_arrays(ending, run, write):
    table = pd.read_json(shape("lines.jsonl"), lines=True)[["truth", "score"]]
    stream = io.BytesIO()
    if ending == "npy":
        np.save(stream, table.to_records(index=False))
    elif ending == "npz":
        np.savez_compressed(stream, **table)
    else:
        table.to_feather(stream)
    for content in mutants(stream.getvalue(), 30):
        assert is_clear(run("evaluate", write(content, f"a.{ending}"), "--folds", 0, "--json"))


def test_cost_files_and_limits(run, write):
    options = [write(TWO_CLASSES), "--system", "radar", "--positive", "a", "--folds", 0, "--json"]
    for own in mutants(COSTS, 40):
        assert is_clear(run("evaluate", *options, "--costs", write(own, "costs.csv")))
    family, outcomes = rf.family(list("abcabc"), [1, 2, 3, 2, 4, 5], order=list("abc")), set()
    for own in [*mutants("a+b:c=0.25", 150), *mutants("mcc=0.1", 150)]:
        try:
            outcomes.add(family.best(limits=own).feasible)
        except (rf.InputError, rf.InfeasibleError):
            outcomes.add(False)
    assert outcomes == {True, False}


VALUES = [
    None,
    True,
    0,
    -1,
    2,
    0.5,
    1e308,
    -1e308,
    10**400,
    "",
    "never",
    "inf",
    "\ud800",
    [],
    {},
    [[0]],
]


def changed(document, rng):
    """With one value replaced, by an odd one or by another of the document's own."""
    document, places = json.loads(json.dumps(document)), []

    def collect(node):
        for key in node if isinstance(node, dict) else range(min(len(node), 4)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                collect(node[key])

    collect(document)
    (node, key), (other, other_key) = rng.choices(places, k=2)
    node[key] = json.loads(json.dumps(rng.choice([rng.choice(VALUES), other[other_key]])))
    return json.dumps(document)


CONVERTED = {
    "converted/merged": frame("vehicle.csv").assign(said="van"),
    "converted/confidence": pd.read_csv(shape("confidence.csv")),
}


@pytest.mark.parametrize("kind", [*KINDS, *CONVERTED])
def test_policies(kind, tmp_path, write):
    text, rng = (ROOT / "tests" / "policies" / f"{kind}.json").read_text(), random.Random(kind)
    table = CONVERTED[kind] if kind in CONVERTED else pd.read_csv(scores_for(kind, tmp_path))[::40]
    refused = 0
    for own in [*mutants(text, 5), *(changed(json.loads(text), rng) for _ in range(15 * EFFORT))]:
        path = write(own, "p.json")
        try:
            policy = rf.load_policy(path)
            policy.export(tmp_path / "predict.py"), policy.save(tmp_path / "again.json")
            compile((tmp_path / "predict.py").read_text(encoding="utf-8"), "predict.py", "exec")
            assert json.dumps(rf.check(policy, "truth", table).to_dict(), allow_nan=False)
        except rf.InputError:
            refused += 1
    assert refused
