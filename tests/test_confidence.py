"""A label with its confidence."""

import runpy
import warnings

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from samples import ABANDONS, BELOW_GUESSING, ROOT, allows, areas, frame, shape

SONAR = frame("sonar.csv")
TRUTH = (SONAR.truth == "mine").astype(int)
SAID = (SONAR.low > 0.5).astype(int)
CONFIDENCE = np.maximum(SONAR.low, 1 - SONAR.low)
AUC = round(rf.auc(TRUTH, SONAR.low), 4)


def test_the_published_shape(run):
    result = run("evaluate", shape("confidence.csv"), "--json").json
    assert areas(result) == {"prediction_label": 0.8, "prediction_score": 0.89}


@pytest.mark.parametrize(
    ("label", "score"),
    [
        ("label", "score"),
        ("pred", "prob"),
        ("zq", "confidence"),
        ("net_class", "net_score"),
    ],
)
@pytest.mark.parametrize("whole", [1, 100])
def test_it_is_read_as_the_probabilities(label, score, whole):
    table = pd.DataFrame({"truth": TRUTH, label: SAID, score: CONFIDENCE * whole})
    assert areas(rf.evaluate("truth", table, folds=0))[score] == AUC


@allows(BELOW_GUESSING)
def test_without_telling_names_it_takes_clear_evidence():
    table = pd.DataFrame({"truth": TRUTH, "a": SAID, "b": CONFIDENCE})
    with pytest.warns(rf.RocfoldWarning, match=r"as if it were the confidence in a\."):
        assert rf.evaluate("truth", table, folds=0).systems["b"].columns == ("b",)
    assert areas(rf.evaluate("truth", pd.concat([table] * 5), folds=0))["b"] == AUC


def test_labels_that_are_written_as_floats():
    table = pd.DataFrame({"truth": TRUTH, "pred": SAID * 1.0, "score": CONFIDENCE})
    assert areas(rf.evaluate("truth", table, folds=0))["score"] == AUC


def test_each_of_two_has_its_own_label():
    table = {"truth": SONAR.truth}
    for name in ("low", "mid"):
        table[f"{name}_conf"] = np.maximum(SONAR[name], 1 - SONAR[name])
        table[f"{name}_label"] = np.where(SONAR[name] > 0.5, "mine", "rock")
    found = areas(rf.evaluate("truth", table, folds=0))
    assert (found["low_conf"], found["mid_conf"]) == (AUC, round(rf.auc(TRUTH, SONAR.mid), 4))


@pytest.mark.parametrize("label", [SAID, (SONAR.mid > 0.5).astype(int)], ids=["own", "another's"])
def test_a_plain_score_above_a_half_stays_one(label):
    table = pd.DataFrame({"truth": TRUTH, "pred": label, "score": 0.5 + SONAR.low / 2})
    system = rf.evaluate("truth", table, folds=0).systems["score"]
    assert (system.columns, round(system.auc, 4)) == (("score",), AUC)


def test_a_similarity_is_no_confidence_in_a_good_expert():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth = np.arange(80) % 2
        similarity = 0.5 + 0.5 / (1 + np.exp(0.5 - truth - rng.normal(size=80)))
        table = {
            "truth": truth,
            "expert_decision": truth ^ (np.arange(80) < 3),
            "similarity": similarity,
        }
        with warnings.catch_warnings(action="ignore", category=rf.RocfoldWarning):
            system = rf.evaluate("truth", table, folds=0).systems["similarity"]
        assert system.auc == rf.auc(truth, similarity)


def test_labels_that_reject_have_no_confidence():
    said = np.where(CONFIDENCE < 0.55, "reject", np.where(SAID, "mine", "rock"))
    table = {"truth": SONAR.truth, "pred": said, "conf": CONFIDENCE}
    with warnings.catch_warnings(action="ignore", category=rf.RocfoldWarning):
        result = rf.evaluate("truth", table, reject=True, positive="mine", folds=0)
    assert result.systems["conf"].columns == ("conf",)


def test_a_policy_for_percentages_refuses_fractions(tmp_path):
    table = pd.DataFrame({"truth": TRUTH, "pred": SAID, "conf": 100 * CONFIDENCE})
    policy = rf.evaluate("truth", table, system="pred+conf", folds=0).best.policy
    policy.export(tmp_path / "p.py")
    for predict in (policy.predict, runpy.run_path(str(tmp_path / "p.py"))["predict"]):
        assert predict({"pred": True, "conf": 89}) == 1
        with pytest.raises(ValueError, match="from 0 to 100"):
            predict({"pred": 1, "conf": 0.89})


def test_named_alone_it_is_a_plain_score_with_a_warning():
    table = pd.DataFrame({"truth": TRUTH, "pred": SAID, "conf": CONFIDENCE})
    with pytest.warns(rf.RocfoldWarning) as caught:
        assert rf.evaluate("truth", table, system="conf", folds=0).best.columns == ("conf",)
    assert "`system=` pred+conf" in str(caught[0].message)
    assert areas(rf.evaluate("truth", table, system="net=pred+conf", folds=0)) == {"net": AUC}


def with_four_classes():
    vehicle = frame("vehicle.csv")[::2]
    scores = vehicle.filter(like="shape")
    said = scores.idxmax(axis=1).str.removeprefix("shape.")
    return pd.DataFrame({"truth": vehicle.truth, "pred": said, "conf": scores.max(axis=1)})


@allows(ABANDONS)
def test_with_more_classes_it_is_used_on_request():
    table = with_four_classes()
    labels = rf.evaluate("truth", table, folds=0)
    assert labels.left == {"conf": "a confidence; to use it, name the system pred+conf"}
    costs = np.c_[1 - np.eye(4), np.full(4, 0.3)]
    options = {"costs": costs, "reject": True, "folds": 0}
    together = rf.evaluate("truth", table, system="pred+conf", **options).best
    assert together.untuned.value == pytest.approx(labels.best.value)
    assert together.value < 0.9 * labels.best.value


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.recommend])
@pytest.mark.parametrize("options", [{}, {"positive": "van"}])
def test_the_policy_reads_both_columns(analysis, options, tmp_path):
    table = with_four_classes()
    saved = tmp_path / "p.json"
    best = analysis("truth", table, system="pred+conf", folds=0, save=saved, **options).best
    policy = rf.load_policy(saved)
    assert rf.check(policy, "truth", table).confusion == best.confusion
    decided = policy.predict(table).tolist()
    policy.export(tmp_path / "p.py")
    predict = runpy.run_path(str(tmp_path / "p.py"))["predict"]
    assert list(map(predict, table.to_dict("records"))) == decided
    pair = [table.pred[0], table.conf[0]]
    assert policy.predict(pair) == predict(pair) == decided[0]
    for decide in (policy.predict, predict):
        with pytest.raises(ValueError, match="from 0 to 1"):
            decide({"pred": "bus", "conf": 70})
        for gap in ({"pred": None, "conf": 0.7}, {"pred": "bus", "conf": None}):
            with pytest.raises(ValueError, match="missing"):
                decide(gap)
    with pytest.raises(rf.InputError, match="no column 'pred'"):
        policy.predict(table[["conf"]])


def test_a_saved_policy_opens(run):
    saved = ROOT / "tests" / "policies" / "converted" / "confidence.json"
    assert run("check", saved, shape("confidence.csv"), "--json").json["value"] == 0.15
