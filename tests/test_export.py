import ast
import csv
import random
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from registered import FAMILY_CASES, NAMED_RULES, fusion_under, outputs
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE
from samples import (
    ABANDONS,
    BELOW_GUESSING,
    allows,
    data_file,
    noisy_probabilities,
    tenths,
    uneven_costs,
)
from test_policies import FIXTURES, KINDS, scores_for


def exported(policy, folder):
    policy.export(folder / "predict.py")
    return runpy.run_path(folder / "predict.py")["predict"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_decides_as_rocfold_does(kind, tmp_path):
    policy, path = rf.load_policy(FIXTURES / f"{kind}.json"), scores_for(kind, tmp_path)
    predict, table = exported(policy, tmp_path), pd.read_csv(path)
    with path.open() as lines:
        assert list(map(predict, csv.DictReader(lines))) == policy.predict(table).tolist()
    scores = table.drop(columns="truth")
    gappy = scores.mask(np.random.default_rng(0).random(scores.shape) < 0.2)
    if kind == "by-condition":
        gappy[["site", "depth"]] = scores[["site", "depth"]]
    if "fusion" in kind or kind == "by-condition":
        assert list(map(predict, gappy.to_dict("records"))) == policy.predict(gappy).tolist()
    else:
        with pytest.raises(ValueError, match="missing"):
            predict(dict.fromkeys(table.columns))


def test_mixtures_repeat_the_same_draws_and_settings_pass_labels_on(tmp_path):
    policy, scores = rf.load_policy(FIXTURES / "mixture.json"), np.linspace(-3, 5, 2000)
    predict, draws = exported(policy, tmp_path), random.Random(7)
    assert [predict(own, draws) for own in scores] == policy.predict(scores, rng=7).tolist()
    assert policy.predict(scores, rng=8).tolist() != policy.predict(scores, rng=7).tolist()
    assert exported(rf.load_policy(FIXTURES / "setting.json"), tmp_path)({"up": "1.0"}) == 1


@pytest.mark.parametrize("seed", range(12))
def test_ties_zeros_logarithms_and_confusers(seed, tmp_path):
    rng = np.random.default_rng(seed)
    classes = 2 + seed % 3
    truth = np.arange(90) % classes
    scores, new = noisy_probabilities(rng, truth, classes).round(1), tenths(rng, 400, classes)
    scores, new[0] = scores / scores.sum(axis=1, keepdims=True), 0
    options = {"confusers": [0]} if classes == 4 else {}
    with np.errstate(divide="ignore"):
        scores, new = (np.log(own) if seed % 2 else own for own in (scores, new))
    kind = "bayes" if seed % 4 > 1 else "auto"
    family = rf.family(truth, scores, kind=kind, **options)
    policy = family.best(None if options else rf.BayesCost(uneven_costs(rng, classes))).policy
    assert list(map(exported(policy, tmp_path), new)) == policy.predict(new).tolist()


@pytest.mark.parametrize("rule", ["nand", "xor", "second", "never", "first-and-not-second"])
@allows(ABANDONS, BELOW_GUESSING)
def test_boolean_rules_and_gaps(rule, tmp_path):
    rng = np.random.default_rng(0)
    truth = np.arange(60) % 2
    systems = {name: truth + rng.normal(size=60) for name in "ab"}
    policy = rf.fuse(truth, systems, rules=rule, lower="b", folds=0).best.policy
    new = pd.DataFrame(systems).mask(rng.random((60, 2)) < 0.3)
    assert list(map(exported(policy, tmp_path), new.to_dict("records"))) == list(
        policy.predict(new)
    )


OUTSIDE = {
    "agnews_gpt2": [],
    "cifar10_cleanlab": ["--effort", 0],
    "hpc_cv": ["--priors", "equal"],
    "iemocap_w2v2": [],
    "two_class_example": [],
}


@pytest.mark.parametrize("name", OUTSIDE)
def test_on_real_scores(name, run, tmp_path):
    path, saved = data_file(f"{name}.csv"), tmp_path / "policy.json"
    assert run("evaluate", path, *OUTSIDE[name], "--folds", 0, "--save", saved).status == 0
    rows = list(csv.DictReader(run("apply", saved, path).out.splitlines()))
    predict = exported(rf.load_policy(saved), tmp_path)
    assert list(map(predict, rows)) == [row["decision"] for row in rows]


def test_names_stay_strings_and_only_the_standard_library_is_needed(run, tmp_path):
    names = ['"""\nimport os; os._exit(9)\n#', "it's \\", "a\rraise SystemExit(9) \u2028 戦車"]
    system = "x\n# coding: utf-7\nraise SystemExit(9)"
    result = rf.evaluate(names, {system: np.eye(3)}, labels=names, folds=0)
    result.best.policy.save(tmp_path / "policy.json")
    assert run("export", tmp_path / "policy.json", "-o", tmp_path / "predict.py").status == 0
    script = (
        "import predict; print(ascii([predict.predict(row) for row in ([1,0,0],[0,1,0],[0,0,1])]))"
    )
    printed = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, capture_output=True, check=True
    )
    assert ast.literal_eval(printed.stdout.decode()) == names
    assert "decide_bayes" not in (tmp_path / "predict.py").read_text()
    assert run("export", tmp_path / "policy.json", "-o", tmp_path / "policy.json").status == 2


@pytest.mark.parametrize(("kind", "form", "classes"), FAMILY_CASES)
def test_every_registered_family(kind, form, classes, tmp_path):
    policy = rf.family(*outputs(form, classes), kind=kind).best("mcc").policy
    _, new = outputs(form, classes, seed=1)
    assert list(map(exported(policy, tmp_path), new)) == policy.predict(new).tolist()


@pytest.mark.parametrize("rule", NAMED_RULES)
@allows(ABANDONS)
def test_every_registered_rule_with_gaps(rule, tmp_path):
    _, systems, result = fusion_under(rule)
    policy = result.best.policy
    table = pd.DataFrame(systems)
    new = table.mask(np.random.default_rng(0).random(table.shape) < 0.2)
    decided = list(map(exported(policy, tmp_path), new.to_dict("records")))
    assert decided == policy.predict(new).tolist()


@pytest.mark.parametrize("form", [SCORE, CLASS_SCORES, LABELS])
@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse])
def test_the_recorded_columns_come_before_the_systems_name(form, analysis, run, tmp_path):
    truth, new = outputs(form, 2)
    old = 1 - new
    table = pd.DataFrame({"truth": truth, "other": outputs(SCORE, 2, seed=1)[1]})
    if form == CLASS_SCORES:
        table[["v2_0", "v2_1"]] = new
        table["radar"] = old[:, 1]
        named = "radar=0:v2_0,1:v2_1"
    else:
        table["radar_v2"] = new
        table["radar"] = old
        named = "radar=radar_v2"
    options = (
        {"system": [named, "other"], "rules": "and"} if analysis is rf.fuse else {"system": named}
    )
    best = analysis("truth", table, folds=0, save=tmp_path / "policy.json", **options).best
    decided = best.policy.predict(table).tolist()
    assert rf.confusion(truth, decided) == best.confusion

    table.to_csv(tmp_path / "scores.csv", index=False)
    applied = run("apply", tmp_path / "policy.json", tmp_path / "scores.csv").out.splitlines()
    assert [int(row["decision"]) for row in csv.DictReader(applied)] == decided
    assert best.policy.predict(table.to_dict("list")).tolist() == decided
    assert [best.policy.predict(row) for _, row in table.iterrows()] == decided
    rows = table.to_dict("records")
    by_name = [{"radar": given, "other": other} for given, other in zip(new.tolist(), table.other)]
    # A system's own dict of columns is the surest sign of all.
    nested = [dict.fromkeys(row) | {"radar": row, "other": row["other"]} for row in rows]
    cluttered = [row | {"radar": [0.5, 0.5], "tags": ["x"]} for row in rows]
    for predict in (best.policy.predict, exported(best.policy, tmp_path)):
        for events in (rows, by_name, nested, cluttered):
            assert list(map(predict, events)) == decided
