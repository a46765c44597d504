"""A column that is no classifier never wins in silence, and a real one is never left out."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rocfold as rf
import rocfold.dask as rd
from samples import ABANDONS, BELOW_GUESSING, LEAKAGE, allows, areas, noisy_probabilities, shape

SIZE = 120
ROWS = np.arange(SIZE)
# Sorted by class, so that anything that rises down the table would be perfect.
TRUTH = (ROWS >= 70).astype(int)
RNG = np.random.default_rng(0)
SCORE = (1 / (1 + np.exp(1 - 2 * TRUTH - RNG.normal(size=SIZE)))).round(4)
LABEL = (SCORE + RNG.normal(0, 0.1, SIZE) > 0.55).astype(int)
CHANCE = np.where(TRUTH == 1, SCORE, 1 - SCORE)
TABLE = pd.DataFrame({"truth": TRUTH, "net": SCORE, "expert": LABEL})

NO_CLASSIFIERS = {
    "from a thousand": ("zq", ROWS + 1000, "a counter"),
    "in tens": ("zq", ROWS * 10, "a counter"),
    "downwards": ("zq", -ROWS, "a counter"),
    "as floats": ("zq", ROWS + 1.0, "a counter"),
    "again in each fold": ("zq", ROWS % 24, "a counter"),
    "with rows dropped": ("zq", np.cumsum(1 + (ROWS % 9 == 0)), "a counter"),
    "two rows each": ("zq", ROWS // 2, "a counter"),
    "with a gap": ("zq", np.where(ROWS == 5, np.nan, ROWS), "a counter"),
    "shuffled": ("zq", RNG.permutation(SIZE), "an id"),
    "case numbers": ("Case No.", np.sort(RNG.choice(9000, SIZE, replace=False)), "an id"),
    "an index of a split": ("orig_index", RNG.choice(9000, SIZE, replace=False), "an id"),
    "seconds": ("zq", 1.7e9 + np.cumsum(RNG.random(SIZE)), "dates or times"),
    "nanoseconds": ("zq", 17 * 10**17 + np.cumsum(RNG.integers(1, 999, SIZE)), "dates or times"),
    "a running time": ("inference_time_ms", RNG.random(SIZE) + TRUTH, "dates or times"),
    "dates": ("zq", pd.date_range("2024", periods=SIZE), "dates or times"),
    "a fold": ("cv_fold", ROWS % 2, "a grouping"),
    "a setting": ("mtry", np.full(SIZE, 12), "never varies"),
    "an epoch": ("epoch", ROWS // 40 + 3, "a grouping"),
    "a named copy": ("y_true", TRUTH, "a copy of the truth"),
    "the opposite": ("zq", 1 - TRUTH, "the truth in another coding"),
    "other codes": ("zq", 2 + 5 * TRUTH, "the truth in another coding"),
    "signs": ("zq", 2.0 * TRUTH - 1, "the truth in another coding"),
    "right": ("zq", (LABEL == TRUTH).astype(int), "says whether expert is right"),
    "wrong": ("zq", LABEL != TRUTH, "says whether expert is right"),
    "right at a half": ("ok", (SCORE >= 0.5) == TRUTH, "says whether net is right"),
    "right at another cut": (
        "is_correct",
        (SCORE >= 0.7) == TRUTH,
        "says whether a system is right",
    ),
    "the true class's chance": ("zq", CHANCE, "worked out from the truth and net"),
    "a log loss": ("zq", -np.log(CHANCE).round(3), "worked out from the truth and net"),
    "a residual": ("zq", TRUTH - SCORE, "worked out from the truth and net"),
    "a squared error": ("brier", (TRUTH - SCORE) ** 2, "worked out from the truth and net"),
}


@pytest.mark.parametrize("kind", NO_CLASSIFIERS)
@pytest.mark.parametrize("place", [0, 3])
def test_it_is_left_with_the_reason(kind, place):
    name, values, reason = NO_CLASSIFIERS[kind]
    table = TABLE.copy()
    table.insert(place, name, values)
    result = rf.evaluate("truth", table, folds=0)
    assert (list(result.systems), result.left) == (["net", "expert"], {name: reason})


@pytest.mark.parametrize("kind", ["in tens", "the opposite", "right", "a log loss", "seconds"])
def test_files_and_dask_leave_the_same(kind, tmp_path, client):
    name, values, reason = NO_CLASSIFIERS[kind]
    table = TABLE.assign(**{name: values})
    table.to_csv(tmp_path / "a.csv", index=False)
    assert rf.recommend("truth", tmp_path / "a.csv", folds=0).left == {name: reason}
    on_dask = rd.evaluate("truth", dd.from_pandas(table, 3), scheduler=client)
    assert on_dask.left == {name: reason}


REAL_SYSTEMS = {
    "ratings": ("reader", np.clip(np.round(5 * SCORE), 1, 5).astype(int)),
    "whole scores": ("zq", np.round(1000 * SCORE).astype(int)),
    "ranks": ("rank", SCORE.argsort().argsort()),
    "a marker named as an index": ("risk_index", np.round(100 * SCORE).astype(int)),
    "a marker that is a time": ("prothrombin_time", 11 + 4 * SCORE),
    "an anomaly score": ("reconstruction_error", SCORE**2 + RNG.random(SIZE)),
    "a model of images": ("image", np.sqrt(SCORE)),
    "the labels of a score": ("zq", (SCORE >= 0.5).astype(int)),
    "a matcher of dates": ("date_match", np.sqrt(SCORE)),
    "labels named like a counter": ("step", (SCORE > 0.4).astype(int)),
    "a twin": ("zq", SCORE),
    "a constant": ("zq", np.full(SIZE, 0.3)),
}


@allows(ABANDONS)
@pytest.mark.parametrize("kind", REAL_SYSTEMS)
def test_a_real_system_stays(kind):
    name, values = REAL_SYSTEMS[kind]
    result = rf.evaluate("truth", TABLE.assign(**{name: values}), folds=0)
    assert (list(result.systems), result.left) == (["net", "expert", name], {})


@allows(ABANDONS, BELOW_GUESSING, LEAKAGE)
def test_random_systems_are_never_left():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        size = rng.integers(20, 60)
        truth = np.sort(np.r_[0, 0, 0, 1, 1, 1, rng.random(size - 6) < 0.4]).astype(int)
        noisy = truth * rng.uniform(0, 2) + rng.normal(size=(5, size))
        table = pd.DataFrame(
            {
                "truth": truth,
                "a": 1 / (1 + np.exp(-noisy[0])),
                "b": (noisy[1] > 0.5).astype(int),
                "c": (noisy[2] > 0.5).astype(int),
                "d": np.clip(noisy[3] + 3, 1, 5).round().astype(int),
                "e": (20 * noisy[4]).round().astype(int),
            }
        )
        assert rf.evaluate("truth", table, folds=0).left == {}, seed


@allows(LEAKAGE)
def test_naming_it_overrides():
    result = rf.evaluate("truth", TABLE.assign(zq=ROWS), system=["zq", "net"], folds=0)
    assert result.ranking == ("zq", "net")


def test_the_truth_in_another_coding(run):
    options = ["--truth", "true_name", "--positive", "worn", "--json"]
    twice = run("evaluate", shape("truth_twice.csv"), *options).json
    assert areas(twice) == {"pred_label": 0.75, "prob": 0.86}
    assert twice["left"] == {"true_label": "the truth in another coding"}
    flags = run("evaluate", shape("onehot_and_truth.csv"), "--json").json
    assert areas(flags) == {"p": 0.9375}
    assert list(flags["left"]) == ["true_ash", "true_elm", "true_oak"]


def test_a_flag_for_right_is_not_fused(run):
    result = run("evaluate", shape("correct_column.csv"), "--json").json
    assert {name: system["value"] for name, system in result["systems"].items()} == {"pred": 0.25}
    assert run("fuse", shape("correct_column.csv"), "--rules", "all").status == 2


def test_with_more_classes():
    truth = ROWS % 3
    scores = pd.DataFrame(noisy_probabilities(np.random.default_rng(1), truth, 3)).add_prefix("p")
    table = pd.concat([scores, pd.get_dummies(truth, prefix="kind", dtype=int)], axis=1).assign(
        truth=truth,
        zq=(scores.to_numpy().argmax(axis=1) == truth).astype(int),
        coarse=(truth > 0).astype(int),
    )
    result = rf.evaluate("truth", table, folds=0)
    assert list(result.systems) == ["p"]
    assert result.left["zq"] == "says whether p is right"


def test_ranks_under_any_name_stay_with_a_warning():
    with pytest.warns(rf.RocfoldWarning, match="svm holds consecutive whole numbers"):
        result = rf.evaluate("truth", TABLE.assign(svm=SCORE.argsort().argsort()), folds=0)
    assert "svm" in result.systems
    shuffled = TABLE.assign(zq=ROWS).sample(frac=1, random_state=0)
    assert rf.evaluate("truth", shuffled, folds=0).left == {"zq": "an id"}


@allows(LEAKAGE)
def test_a_faultless_test_is_no_flag_for_a_rating():
    table = pd.DataFrame({"truth": TRUTH, "rating": np.ceil(5 * SCORE), "pcr": TRUTH})
    assert list(rf.evaluate("truth", table, folds=0).systems) == ["rating", "pcr"]


def test_the_last_column_stays_with_a_warning():
    with pytest.warns(rf.RocfoldWarning) as caught:
        result = rf.evaluate("truth", pd.DataFrame({"truth": TRUTH, "zq": ROWS}), folds=0)
    assert "zq seems to be no classifier (a counter)" in str(caught[0].message)
    assert [str(warning.message) for warning in caught] == list(result.warnings)


def test_a_table_of_nothing_else_is_refused():
    table = pd.DataFrame({"truth": TRUTH, "zq": ROWS, "label": TRUTH, "acc": LABEL == TRUTH})
    with pytest.raises(rf.InputError, match="'acc': says whether a system is right"):
        rf.evaluate("truth", table)


def test_a_column_that_only_rises_is_named():
    table = TABLE.sample(frac=1, random_state=0).assign(zq=np.sqrt(ROWS))
    with pytest.warns(rf.RocfoldWarning) as caught:
        rf.evaluate("truth", table, folds=0)
    assert "zq only rises or only falls" in str(caught[0].message)
    assert (
        rf.evaluate(
            "truth",
            TABLE.assign(score=SCORE + ROWS / 1e7).sort_values("score").drop(columns="net"),
            folds=0,
        ).warnings
        == ()
    )


def leakage_warnings(analysis, table, **options):
    with pytest.warns(rf.RocfoldWarning) as caught:
        analysis("truth", table, **options)
    return [str(warning.message) for warning in caught if LEAKAGE in str(warning.message)]


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse, rf.recommend, rf.compare])
@pytest.mark.parametrize(
    ("values", "finding"),
    [
        (TRUTH, "told apart perfectly"),
        (TRUTH + RNG.random(SIZE) / 2, "told apart perfectly"),
        (-TRUTH + RNG.random(SIZE) / 2, "told apart perfectly"),
        (TRUTH + RNG.random(SIZE) * 1.05, "nearly perfect, and far above"),
    ],
    ids=["labels", "scores", "backwards", "nearly"],
)
def test_too_good_a_system_draws_a_warning(analysis, values, finding):
    (warning,) = leakage_warnings(analysis, TABLE.assign(svm=values))
    assert warning.startswith("svm: ") and finding in warning


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.recommend])
def test_perfect_labels_and_scores_of_several_classes(analysis):
    truth = ROWS % 3
    scores = pd.DataFrame(
        noisy_probabilities(np.random.default_rng(1), truth, 3, signal=20)
    ).add_prefix("p")
    (warning,) = leakage_warnings(analysis, scores.assign(truth=truth, svm=truth))
    assert warning.startswith("p, svm: ")


def test_systems_that_are_all_good_draw_none():
    # In each, one negative event lies among the lowest positive ones.
    good = {name: np.where(row == ROWS, 1.15, TRUTH + SCORE / 3) for row, name in enumerate("abc")}
    result = rf.evaluate(TRUTH, good, folds=0)
    assert result.warnings == () and min(system.auc for system in result.systems.values()) > 0.99
