"""Classes that are merged or renamed, and one against the rest."""

import runpy

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rocfold as rf
import rocfold.dask as rd
from samples import ROOT, areas, frame, shape

VEHICLE = frame("vehicle.csv")[::3].reset_index(drop=True)
LABELS = ["bus", "opel", "saab", "van"]
SHAPE = VEHICLE.filter(like="shape").to_numpy()
VEHICLE["said"] = np.array(LABELS)[VEHICLE.filter(like="moments").to_numpy().argmax(axis=1)]
CARS = {"car": ["opel", "saab"]}


def merged_by_hand():
    table = VEHICLE.replace(dict.fromkeys(CARS["car"], "car"))
    for name in ("shape", "moments"):
        table[f"{name}.car"] = table.pop(f"{name}.opel") + table.pop(f"{name}.saab")
    return table


def values(result):
    return {name: system.confusion.to_dict() for name, system in result.systems.items()}


def test_one_against_the_rest(run):
    options = [shape("three_codes.csv"), "--truth", "label", "--positive"]
    result = run("evaluate", *options, "1.0", "--json").json
    assert (result["labels"], areas(result)["voice"]) == (["rest", "1.0"], 0.8906)
    assert "Classes: rest is 0.0, 2.0" in run("evaluate", *options, "1").out
    several = run("evaluate", *options, "1,2", "--json").json
    assert (several["labels"], areas(several)["live"]) == (["0.0", "1.0 or 2.0"], 0.9531)


def test_merging_is_as_if_done_by_hand():
    merged = rf.evaluate("truth", VEHICLE, classes=CARS, folds=0)
    assert merged.labels == ("bus", "car", "van")
    assert values(merged) == values(rf.evaluate("truth", merged_by_hand(), folds=0))
    only_the_truth = merged_by_hand().assign(truth=VEHICLE.truth)
    assert values(rf.evaluate("truth", only_the_truth, classes="car=opel,saab", folds=0)) == values(
        merged
    )


@pytest.mark.parametrize(
    ("scores", "options"),
    [(SHAPE, {}), (np.log(SHAPE + 1e-9) + 3, {}), (-np.log(SHAPE + 1e-9), {"lower": True})],
    ids=["probabilities", "logits", "distances"],
)
def test_per_class_scores_are_pooled(scores, options):
    result = rf.evaluate(VEHICLE.truth, scores, positive=["opel", "saab"], folds=0, **options)
    expected = rf.auc(VEHICLE.truth.isin(CARS["car"]), SHAPE[:, 1:3].sum(axis=1))
    assert result.best.auc == pytest.approx(expected, abs=1e-3)


def test_a_numbered_truth_takes_the_columns_names(run):
    names = ["--class", "ash=0", "--class", "elm=1", "--class", "oak=2"]
    result = run("evaluate", shape("coded_truth.csv"), "--truth", "target", *names, "--json").json
    assert (result["labels"], areas(result)) == (["ash", "elm", "oak"], {"prediction": 0.9375})


def test_swapped_names_and_a_detector_of_one_class():
    truth = np.arange(30) % 2
    said = truth ^ (np.arange(30) < 6)
    swapped = rf.evaluate(truth, {"said": said}, classes={1: 0, 0: 1}, folds=0)
    assert swapped.best.value == pytest.approx(0.2)
    truth = np.arange(30) % 3
    said = ((truth == 2) ^ (np.arange(30) < 6)).astype(int)
    assert rf.evaluate(truth, {"said": said}, positive=2, folds=0).best.value == pytest.approx(0.2)


def test_labels_that_are_already_the_new_classes_are_not_merged_again():
    truth = np.arange(30) % 3
    said = ((truth == 2) ^ (np.arange(30) < 6)).astype(int)
    result = rf.evaluate(truth, {"said": said}, classes={0: [0, 1], 1: 2}, folds=0)
    assert result.best.value == pytest.approx(0.2)


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse, rf.recommend])
@pytest.mark.parametrize("options", [{"classes": CARS}, {"positive": "saab"}])
@pytest.mark.parametrize("as_logits", [False, True])
def test_the_policy_reads_the_data_as_it_was(analysis, options, as_logits, tmp_path):
    table = VEHICLE.copy()
    if as_logits:
        scores = table.select_dtypes("number")
        table[scores.columns] = np.log(scores + 1e-6) + 1
    best = analysis("truth", table, folds=0, save=tmp_path / "p.json", **options).best
    policy = rf.load_policy(tmp_path / "p.json")
    assert rf.check(policy, "truth", table).confusion == best.confusion
    policy.export(tmp_path / "p.py")
    predict = runpy.run_path(str(tmp_path / "p.py"))["predict"]
    assert list(map(predict, table.to_dict("records"))) == policy.predict(table).tolist()


def test_a_saved_policy_opens():
    policy = rf.load_policy(ROOT / "tests" / "policies" / "converted" / "merged.json")
    assert rf.check(policy, "truth", VEHICLE).confusion.counts.tolist() == [[140, 3], [21, 118]]


def test_a_new_label_joins_the_rest_and_no_other_class():
    new = VEHICLE.replace({"truth": {"van": "tram"}})
    against_rest = rf.evaluate("truth", VEHICLE, positive="bus", folds=0).best
    with pytest.warns(rf.RocfoldWarning, match="'tram' were counted among the class 'rest'"):
        assert rf.check(against_rest.policy, "truth", new).confusion == against_rest.confusion
    with pytest.raises(rf.InputError, match="'tram' is not one of"):
        rf.evaluate("truth", VEHICLE, classes=CARS, test=new)


def test_on_dask(client):
    table = VEHICLE[["truth", "shape.saab", "said"]]
    lazy = dd.from_pandas(table, 3)
    in_memory = rf.evaluate("truth", table, positive="opel,saab", folds=0)
    assert values(rd.evaluate("truth", lazy, positive="opel,saab", scheduler=client)) == values(
        in_memory
    )
    slip = pd.DataFrame({"truth": ["hit", "miss"] * 20 + ["Total"], "s": np.arange(41) % 7 / 9})
    with pytest.raises(rf.InputError, match="the rarest, 'Total'"):
        rd.evaluate("truth", dd.from_pandas(slip, 2), positive="hit", scheduler=client)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": {"car": ["opel", "fiat"]}}, "'fiat', which is not among the truth's labels"),
        ({"classes": {"a": ["opel", "saab"], "b": ["saab"]}}, "'saab' in two classes"),
        ({"classes": {"van": ["opel"]}}, "the truth has that label too"),
        ({"classes": {"all": LABELS}}, "only one class"),
        ({"classes": "car"}, "as NAME=a,b"),
        ({"positive": LABELS}, "leave at least one"),
        ({"classes": CARS, "confusers": "van"}, "cannot be combined"),
    ],
)
def test_bad_classes(options, message):
    with pytest.raises(rf.InputError, match=message):
        rf.evaluate("truth", VEHICLE, **options)
