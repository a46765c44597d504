import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocfold as rf


def test_rows_are_truth_and_label_types_do_not_matter():
    assert rf.confusion(np.array([3, 5, 5]), [3, 5, 3]).counts.tolist() == [[1, 0], [1, 1]]
    assert rf.confusion([3, 5, 5], ["3", "5.0", "3"]).counts.tolist() == [[1, 0], [1, 1]]
    assert rf.confusion([True, False], [1, 1]).counts.tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series, pd.Categorical])
def test_any_kind_of_column(column):
    confusion = rf.confusion(column(["b", "a", "b"]), column(["a", "a", "b"]))
    assert confusion.to_dict() == {"a": {"a": 1, "b": 0}, "b": {"a": 1, "b": 1}}


def test_rates_and_errors():
    confusion = rf.Confusion.from_counts([[3, 1], [2, 6]])
    assert confusion.rates.tolist() == [[0.75, 0.25], [0.25, 0.75]]
    assert confusion.errors.tolist() == [[0, 0.25], [0.25, 0]]


def test_labels_sort_by_value_and_positive_never_reorders():
    assert rf.confusion(["10", "2", "2"], ["2"] * 3).labels == ("2", "10")
    assert rf.confusion(["b", "a"], ["a", "a"], positive="a").labels == ("a", "b")
    assert rf.confusion(["b", "a"], ["a", "a"], labels=["b", "a"]).labels == ("b", "a")


def test_a_decision_without_a_class_makes_it_rectangular():
    confusion = rf.confusion(["a", "b", "b"], ["a", "reject", "b"])
    assert confusion.decisions == ("a", "b", "reject")
    assert confusion.errors.tolist() == [[0, 0, 0], [0, 0, 0.5]]


def test_float32_weights_are_summed_exactly():
    weights = np.array([2**24, 1, 1], dtype=np.float32)
    assert rf.confusion([0, 0, 1], [0, 0, 1], weights=weights).counts.sum() == 16_777_218


def test_a_class_without_events_is_undefined_and_outside_any_mean():
    confusion = rf.confusion(["a", "a", "b"], ["a", "c", "b"], labels=["a", "b", "c"])
    assert np.isnan(confusion.rates[2]).all()
    assert rf.functional("balanced-accuracy")(confusion) == 0.75
    with pytest.raises(ValueError, match=r"'c'.*no events"):
        rf.BayesCost(priors=[0.4, 0.4, 0.2])(confusion)


@pytest.mark.parametrize(
    ("truth", "decisions", "options", "message"),
    [
        (["a", "a"], ["a", "a"], {}, "only one class"),
        ([], [], {}, "no events"),
        (["a", "A ", "b"], ["a"] * 3, {}, "both 'a' and 'A '"),
        (["a", None, "b"], ["a"] * 3, {}, "row 1.*missing"),
        (["a", np.nan, "b"], ["a"] * 3, {}, "row 1.*missing"),
        ([0, 1], [0, np.nan], {}, "row 1.*missing"),
        ([0, 1], [0.2, 0.9], {}, "None of the decisions"),
        ([0, 1], [0], {}, "1 rows, but the truth has 2"),
        ([0, 1], [0, 1], {"weights": [1, -1]}, "row 1.*negative"),
        ([0, 1], [0, 1], {"labels": [0, 2]}, "1 is not one of"),
        ([0, 1], [0, 1], {"positive": 7}, "not among the classes"),
        (np.linspace(0, 1, 50), [0] * 50, {}, "measurements"),
    ],
)
def test_bad_input(truth, decisions, options, message):
    with pytest.raises(rf.InputError, match=message):
        rf.confusion(truth, decisions, **options)


def test_labels_that_differ_in_case_can_be_declared_distinct():
    assert rf.confusion(["a", "A"], ["A", "A"], labels=["a", "A"]).counts.tolist() == [[0, 1]] * 2
