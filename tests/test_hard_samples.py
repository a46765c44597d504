"""Intervals and tests with rare classes, few groups and uneven weights."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest, norm
from scipy.stats import t as student

import rocfold as rf
from rocfold.inference.area_intervals import UnseenErrors
from rocfold.inference.paired import critical_value
from rocfold.inference.sizes import degrees_of_freedom
from rocfold.inputs.truth import read_events
from samples import (
    BELOW_GUESSING,
    LEAKAGE,
    TOO_FEW_FOR_FOLDS,
    allows,
    noisy_probabilities,
    two_class,
)
from validation.worlds import World


@pytest.mark.parametrize(
    "world",
    [
        World("", 20, 1000, 0.95, spread=2),
        World("", 10, 1000, 0.95),
        World("", 30, 1000, 0.99),
        World("", 100, 100, 0.99, spread=2),
        World("", 3, 100, 0.85, group_size=10),
        World("", 5, 100, 0.85, group_size=10),
    ],
)
def test_the_auc_interval_covers_where_the_plain_one_does_not(world):
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(600):
        sample = world.draw(rng)
        low, high = rf.auc_interval(sample.truth, sample.scores, **sample.options)
        covered += low <= world.auc <= high
    assert covered / 600 >= 0.93


def test_targets_that_look_just_like_the_others_are_allowed_for():
    rng = np.random.default_rng(1)
    covered = 0
    for _ in range(600):
        positives = rng.normal(size=15) + 10 * (rng.random(15) > 0.1)
        low, high = rf.auc_interval(*two_class(rng.normal(size=300), positives))
        covered += low <= 0.95 <= high
    assert covered / 600 >= 0.93


@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_a_worse_system_never_gets_a_better_bound(method):
    lows = []
    for swapped in (0, 1, 2, 10, 100, 500):
        positives = [999.5 - swapped, *range(1000, 1019)]
        lows.append(rf.auc_interval(*two_class(range(1000), positives), method=method)[0])
    assert lows == sorted(lows, reverse=True) and lows[0] < 0.92


def test_the_low_end_allows_for_the_further_variance_of_hanley_and_mcneil():
    def variance(auc):
        of_two_negatives = auc / (2 - auc) - auc**2
        of_two_positives = 2 * auc**2 / (1 + auc) - auc**2
        return (auc * (1 - auc) + 7 * of_two_negatives + 29 * of_two_positives) / (8 * 30)

    unseen = UnseenErrors(np.array([30.0, 8.0]))
    low, high = unseen.extended((0.7, 0.9), seen=0.8, margin=0.2, tail=0.025)
    further = variance(low) - variance(0.8)
    assert (0.8 - low) ** 2 == approx(0.2**2 + 1.96**2 * further, rel=1e-4)
    assert further > 0 and high == 0.9


def test_reversed_scores_get_the_mirrored_interval():
    truth, scores = two_class(np.arange(200), np.arange(180, 195) + 0.5)
    low, high = rf.auc_interval(truth, scores)
    assert rf.auc_interval(truth, scores, lower=True) == approx((1 - high, 1 - low))


def test_the_freedom_is_that_of_the_small_class():
    def freedom(sizes, group_size=1):
        truth = np.repeat(np.arange(len(sizes)), np.array(sizes) * group_size)
        return degrees_of_freedom(read_events(truth, group=np.arange(len(truth)) // group_size))

    assert freedom([5, 5]) == approx(8)
    assert freedom([5, 5, 5], group_size=4) == approx(12)
    assert freedom([10_000, 3], group_size=2) == approx(2, abs=0.01)
    # Both classes have the same four groups.
    assert degrees_of_freedom(read_events(np.arange(40) % 2, group=np.arange(40) // 10)) == 3


@pytest.mark.parametrize("freedom", [2.5, 29, 30, 100, 10_000])
def test_critical_values_are_students(freedom):
    assert critical_value(0.025, freedom) == approx(student.isf(0.025, freedom), abs=1e-4)


@allows(BELOW_GUESSING)
@pytest.mark.parametrize(
    "world",
    [
        World("", 3, 100, 0.85, group_size=10, systems=2),
        World("", 5, 100, 0.85, group_size=10, systems=2),
        World("", 10, 300, 0.8, systems=10),
    ],
)
def test_equal_systems_are_not_parted_by_a_small_class(world):
    rng = np.random.default_rng(2)
    found = 0
    for _ in range(400):
        sample = world.draw(rng)
        found += rf.compare(sample.truth, sample.systems, **sample.options).p < 0.05
    assert found / 400 <= 0.06


@allows(LEAKAGE)
def test_many_systems_on_a_small_class_are_still_told_apart():
    sample = World("", 15, 300, 0.65, systems=10).draw(np.random.default_rng(0))
    result = rf.compare(sample.truth, sample.systems | {"perfect": sample.truth + 0.5})
    assert result.p == min(pair.p_holm for pair in result.pairs) < 0.05
    assert "too few events or groups to test so many systems at once" in str(result)


@allows(TOO_FEW_FOR_FOLDS)
def test_one_group_gives_no_figure_and_says_so():
    truth, scores = rf.GaussianModel([0, 1]).draw(30)
    group = np.where(truth == 1, -1, np.arange(60))
    result = rf.evaluate(truth, scores, group=group)
    assert np.isnan(result.best.auc_interval).all()
    assert "no interval if a class has only one event or group" in " ".join(str(result).split())
    with pytest.warns(rf.RocfoldWarning, match="nothing can be tested"):
        comparison = rf.compare(truth, {"a": scores, "b": scores + np.arange(60) % 2}, group=group)
    assert np.isnan(comparison.p)


def test_hand_till_has_an_interval():
    truth = np.arange(300) % 3
    scores = noisy_probabilities(np.random.default_rng(0), truth, 3)
    best = rf.evaluate(truth, scores, folds=0).best
    low, high = best.hand_till_interval
    assert best.hand_till - 0.04 < low < best.hand_till < high < best.hand_till + 0.04
    assert best.to_dict()["hand_till_interval"] == [low, high]


@pytest.mark.parametrize("errors", [0, 1, 7, 40])
@pytest.mark.parametrize("weight", [None, 0.001, 250])
def test_equal_weights_give_clopper_and_pearsons_bounds(errors, weight):
    truth, decided = two_class([1] * errors + [0] * (40 - errors), [1] * 40)
    weights = None if weight is None else np.full(80, weight)
    low, high = rf.error_intervals(truth, decided, weights=weights)
    exact = binomtest(errors, 40).proportion_ci(0.975)
    assert (low[0, 1], high[0, 1]) == approx(tuple(exact), abs=1e-9)


def test_errors_on_the_heavy_events_are_allowed_for():
    world = World("", 200, 200, 0.9, weighting="stratified")
    cut = 2**0.5 * norm.ppf(0.9) - 1.7
    rng = np.random.default_rng(3)
    covered = 0
    for _ in range(500):
        sample = world.draw(rng)
        decided = (sample.scores > cut).astype(int)
        low, high = rf.error_intervals(sample.truth, decided, weights=sample.weights)
        covered += low[1, 0] <= norm.cdf(-1.7) <= high[1, 0]
    assert covered / 500 >= 0.95


@allows(LEAKAGE)
def test_a_flawless_rare_class_among_many_keeps_a_wide_interval():
    truth = np.repeat(np.arange(10), [10] + [300] * 9)
    best = rf.evaluate(truth, np.eye(10)[truth] * 0.9 + 0.01, priors="equal").best
    # No miss in ten events is still likely where a fifth of the class is missed.
    assert best.held_out.value == 0 and best.held_out.interval[1] > 0.2 / 10
