import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import oracles
import rocfold as rf

COUNTS = rf.Confusion.from_counts


@pytest.mark.parametrize("name", oracles.TWO_CLASS)
def test_two_class_formulas_and_directions(name):
    direction, formula = oracles.TWO_CLASS[name]
    assert rf.functional(name).direction == direction
    for counts in np.random.default_rng(0).integers(1, 50, (20, 2, 2)):
        assert rf.functional(name)(COUNTS(counts)) == approx(formula(*counts.ravel()))
        flipped = COUNTS(counts[::-1, ::-1], labels=["hit", "miss"], positive="hit")
        assert rf.functional(name)(flipped) == approx(formula(*counts.ravel()))


def test_examples_7_to_10_are_the_case_of_equal_priors():
    confusion = COUNTS([[2680, 72], [23, 28]])
    assert rf.functional("ppv")(confusion) == approx(0.28)
    assert rf.functional("ppv", priors="equal")(confusion) == approx(0.954514, abs=1e-6)
    fpr, fnr = 72 / 2752, 23 / 51
    printed = (1 - (fpr + fnr)) / np.sqrt(1 - (fpr - fnr) ** 2)
    assert rf.functional("mcc", priors="equal")(confusion) == approx(printed)
    assert rf.functional("mcc-plus-one")(confusion) == approx(printed + 1)


def test_example_13_has_the_priors_on_the_truth():
    counts, costs, priors = np.array([[8, 2], [5, 15]]), [[0, 1], [4, 0]], [0.9, 0.1]
    rates = counts / counts.sum(axis=1, keepdims=True)
    on_the_decision = (rates * costs * np.array(priors)).sum()
    assert rf.BayesCost(costs, priors)(COUNTS(counts)) == approx(0.9 * 0.2 + 0.1 * 0.25 * 4)
    assert rf.BayesCost(costs, priors)(COUNTS(counts)) != approx(on_the_decision)


def test_functionals_of_many_classes():
    counts = np.array([[5, 1, 0, 0], [2, 6, 2, 0], [1, 0, 3, 0], [0, 0, 0, 0]])
    truth, decided = np.divmod(np.repeat(np.arange(16), counts.ravel()), 4)
    ours, theirs = (np.eye(4)[own] - np.eye(4)[own].mean(axis=0) for own in (truth, decided))
    expected = {
        "mcc": (ours * theirs).sum() / np.sqrt((ours**2).sum() * (theirs**2).sum()),
        "macro-f1": (10 / 14 + 12 / 17 + 6 / 9) / 3,
        "geometric-mean-recall": (5 / 6 * 0.6 * 0.75) ** (1 / 3),
        "worst-class-error": 0.4,
    }
    assert {name: rf.functional(name)(COUNTS(counts)) for name in expected} == approx(expected)


def test_mcc_does_not_overflow():
    counts = np.array([[60_000, 20_000], [20_000, 60_000]], dtype=np.int32)
    assert rf.functional("mcc")(COUNTS(counts)) == approx(0.5)


def test_an_empty_margin():
    confusion = rf.confusion([0, 1, 1], [1, 1, 1])
    assert rf.functional("mcc")(confusion) == 0
    assert np.isnan(rf.functional("npv")(confusion))


@pytest.mark.parametrize(
    "costs",
    [
        [[0, 1], [4, 0]],
        {"b": {"b": 0, "a": 4}, "a": {"b": 1, "a": 0}},
        {"b": {"a": 4}, "a": {"b": 1}},
        pd.DataFrame({"b": [0, 1], "a": [4, 0]}, index=["b", "a"]),
        pd.DataFrame({"truth": ["b", "a"], "b": [0, 1], "a": [4, 0]}),
        pl.DataFrame({"truth": ["b", "a"], "B": [0, 1], "a": [4, 0]}),
    ],
)
def test_costs_are_matched_by_name(costs):
    assert rf.BayesCost(costs)(COUNTS([[5, 3], [1, 1]], labels=["a", "b"])) == approx(0.7)


def test_own_functions():
    confusion = COUNTS([[8, 2], [5, 15]])
    distance = rf.functional(lambda fpr, tpr: np.hypot(fpr, 1 - tpr), direction="min")
    assert distance(confusion) == approx(np.hypot(0.2, 0.25))
    misses = rf.functional(lambda own: own.counts[1, 0], direction="min")
    assert misses(confusion) == 5
    reweighted = rf.functional(lambda own: own.counts[1, 0], direction="min", priors="equal")
    assert reweighted(confusion) == approx(15 * 0.25)
    assert np.isnan(rf.functional(lambda fpr, tpr: tpr / (fpr - 0.2), direction="max")(confusion))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rf.functional("nope"), "must be one of"),
        (lambda: rf.functional(lambda fpr, tpr: 0), "direction"),
        (lambda: rf.functional("mcc", direction="min"), "your own function"),
        (lambda: rf.functional("tpr", priors="equal"), "rates alone"),
        (lambda: rf.functional("tpr"), "positive class"),
        (lambda: rf.BayesCost([[0, -1], [1, 0]]), "negative"),
        (lambda: rf.BayesCost([[0, np.nan], [1, 0]]), "finite"),
        (lambda: rf.BayesCost(np.ones((3, 3))), "shape"),
        (lambda: rf.BayesCost({"a": {"a": 0, "b": 1}}), "leaves out 'b'"),
        (lambda: rf.BayesCost(priors=[0.5, 0.6]), "add up to 1"),
        (lambda: rf.BayesCost(priors={"a": 0.5, "z": 0.5}), "'z'"),
        (lambda: rf.BayesCost(priors=[0.2, 0.3, 0.5]), "3 values for 2"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(rf.InputError, match=message):
        make()(COUNTS([[1, 1], [1, 1]], labels=["a", "b"]))


def test_empirical_risk_in_every_form():
    confusion = COUNTS([[70, 5], [10, 15]])
    assert rf.empirical_risk(confusion) == approx(0.15)
    assert rf.empirical_risk(confusion, equation="2.6") == approx(0.15)
    assert rf.empirical_risk(tpr=0.6, fpr=5 / 75, prevalence=0.25) == approx(0.15)
    assert rf.empirical_risk(tpr=0, fpr=1, prevalence=0.25, equation="2.6") == 1
    with pytest.raises(rf.InputError, match="either"):
        rf.empirical_risk(tpr=0.5)


def test_equation_2_7_has_the_factor_one_half():
    printed = 2 * 40 / 50 * (0.2 / 0.8) + 2 * 40 / 50 * (0.2 / 0.8)
    assert printed == approx(0.8)
    assert rf.empirical_risk(COUNTS([[40, 10], [10, 40]]), equation="2.7") == approx(0.2)
    assert rf.empirical_risk(COUNTS([[45, 20], [5, 30]]), equation="2.7") == approx(0.25)
    with pytest.raises(rf.InputError, match="half of the decisions"):
        rf.empirical_risk(COUNTS([[45, 5], [20, 30]]), equation="2.7")
