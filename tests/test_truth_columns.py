"""A truth that is a flag for each class, or two ids; and data in memory that is out of order."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import rocfold as rf
from samples import areas, shape

TABLE = pd.read_csv(shape("onehot_truth.csv"))
FLAGS = TABLE.filter(like="true_")
SCORES = TABLE.filter(like="p_")
TREES = np.repeat(["ash", "elm", "oak"], 4)


def renamed(truth, scores="p_{}"):
    trees = ("ash", "elm", "oak")
    return TABLE.set_axis([form.format(tree) for form in (truth, scores) for tree in trees], axis=1)


@pytest.mark.parametrize(
    ("table", "truth"),
    [
        (TABLE, "truth"),
        (TABLE, "true"),
        (TABLE, "true_ash, true_elm,true_oak"),
        (TABLE.astype(dict.fromkeys(FLAGS, bool)), "truth"),
        (TABLE.astype(float), "truth"),
        (renamed("y_true_{}"), "truth"),
        (renamed("Label ({})"), "truth"),
        (renamed("{}_true", "{}_p"), "truth"),
        (renamed("species.{}"), "species"),
        (renamed("{}"), "ash,elm,oak"),
    ],
)
def test_flags_in_a_table(table, truth, tmp_path):
    table.to_csv(tmp_path / "a.csv", index=False)
    for source in (table, tmp_path / "a.csv"):
        result = rf.evaluate(truth, source, folds=0)
        assert (result.labels, areas(result), result.left) == (
            ("ash", "elm", "oak"),
            {"p": 0.9375},
            {},
        )
        assert rf.check(result.best.policy, truth, source).confusion == result.best.confusion


def test_check_finds_the_flags(run, tmp_path):
    path = shape("onehot_truth.csv")
    tuned = run("evaluate", path, "--save", tmp_path / "p.json", "--json").json["systems"]["p"]
    assert run("check", tmp_path / "p.json", path, "--json").json["confusion"] == tuned["confusion"]


@pytest.mark.parametrize(
    "truth",
    [FLAGS.to_numpy(), FLAGS.to_numpy().tolist(), FLAGS.to_numpy(bool), sparse.csr_array(FLAGS)],
)
def test_a_matrix_of_flags(truth):
    assert rf.hand_till(truth, SCORES.to_numpy()) == 0.9375
    assert rf.hand_till(truth, SCORES, labels=["ash", "elm", "oak"]) == 0.9375
    assert rf.confusion(truth, SCORES.to_numpy().argmax(axis=1)).counts.trace() == 9


@pytest.mark.parametrize("truth", [FLAGS, pd.get_dummies(TREES), pl.from_pandas(FLAGS)])
def test_a_frame_of_flags(truth):
    assert rf.hand_till(truth, SCORES) == 0.9375
    assert areas(rf.evaluate(truth, TABLE, folds=0)) == {"p": 0.9375}


def test_flags_that_name_no_one_class():
    with pytest.raises(rf.InputError, match=r"row 4 .* is of both 'ash' and 'elm'"):
        rf.evaluate("truth", TABLE.assign(true_ash=1))
    with pytest.raises(rf.InputError, match=r"row 0 .* missing"):
        rf.evaluate("truth", TABLE.assign(true_ash=[0, 1, 1, 1] + [0] * 8))
    with pytest.raises(rf.InputError, match="does not hold 0 or 1"):
        rf.hand_till(SCORES.to_numpy(), TREES)
    one_label = rf.evaluate("true_ash", TABLE.assign(true_elm=1), system="p_ash", folds=0)
    assert one_label.labels == (0, 1)


@pytest.mark.parametrize(
    ("truth", "scores"),
    [("truth", {"truth": np.array(1), "s": np.array(2)}), ([[[1], [0, 1]], [0, 1]], [0.1, 0.2])],
)
def test_a_truth_of_no_shape(truth, scores):
    with pytest.raises(rf.InputError):
        rf.evaluate(truth, scores)


@pytest.mark.parametrize("form", ["P (class={})", "{} probability"])
def test_other_names_for_a_score_per_class(form):
    assert list(areas(rf.evaluate("truth", renamed("true_{}", form), folds=0)).values()) == [0.9375]


def test_a_label_and_its_scores_under_one_name():
    table = renamed("true_{}", "Tree ({})").assign(Tree=np.roll(TREES, 1))
    assert list(rf.evaluate("truth", table, folds=0).systems) == ["Tree scores", "Tree"]


def test_two_ids_that_agree(run):
    options = ["--columns", "claimed,real,probe,score", "--truth", "claimed==real", "--json"]
    result = run("evaluate", shape("four_columns.txt"), *options).json
    assert (result["labels"], areas(result)) == (["false", "true"], {"score": 0.86})


NUMERALS = np.repeat(["1", "10", "2"], 4)
GRADES = pd.Categorical(np.repeat(["low", "mid", "high"], 4), ["low", "mid", "high"], ordered=True)


@pytest.mark.parametrize("truth", [NUMERALS, GRADES, pd.Series(GRADES)])
@pytest.mark.parametrize(
    "call", [rf.hand_till, rf.auc_mu, rf.auc_one_vs_rest, rf.pairwise_roc, rf.family, rf.evaluate]
)
def test_bare_columns_in_another_order_draw_a_warning(truth, call):
    with pytest.warns(rf.RocfoldWarning) as caught:
        call(truth, SCORES.to_numpy())
    order = ", ".join(map(repr, pd.unique(np.asarray(truth, object))))
    assert f"fit better as {order}" in str(caught[0].message)


@pytest.mark.parametrize("truth", [NUMERALS, GRADES])
def test_the_released_order_stays_and_labels_change_it(truth):
    with pytest.warns(rf.RocfoldWarning):
        assert rf.hand_till(truth, SCORES.to_numpy()) < 0.6
    assert rf.hand_till(truth, SCORES.to_numpy(), labels=pd.unique(truth)) == 0.9375
    in_sorted_order = SCORES.to_numpy()[:, [0, 2, 1] if truth is NUMERALS else [2, 0, 1]]
    assert rf.hand_till(truth, in_sorted_order) == 0.9375


def test_two_columns_in_another_order():
    scores = np.array([[0.8, 0.2], [0.7, 0.3], [0.1, 0.9], [0.4, 0.6]])
    with pytest.warns(rf.RocfoldWarning, match="fit better as '10', '2'"):
        assert rf.auc(["10", "10", "2", "2"], scores) == 0


@pytest.mark.parametrize(
    "call",
    [
        rf.auc,
        rf.roc,
        rf.auc_interval,
        rf.family,
        lambda truth, scores: rf.confusion(truth, (scores > 0.5).astype(int)),
        lambda truth, scores: rf.evaluate(truth, {"a": scores}, folds=0),
        lambda truth, scores: rf.recommend(truth, scores.to_frame(), folds=0),
    ],
)
def test_one_index_in_two_orders_draws_a_warning(call):
    table = pd.read_json(shape("lines.jsonl"), lines=True).set_index("id")
    reordered = table.score.iloc[[1, 0, *range(2, 20)]]
    with pytest.warns(rf.RocfoldWarning, match="same index in different orders"):
        call(table.truth, reordered)
    call(table.truth, reordered.loc[table.truth.index])
    call(table.truth, reordered.reset_index(drop=True))
