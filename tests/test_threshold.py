import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import oracles
import rocfold as rf
from rocfold.ordering.cuts import cuts_between
from samples import small_truth, small_weights, tied_scores, two_class, uneven_costs


@pytest.mark.parametrize("name", oracles.TWO_CLASS)
def test_every_functional_equals_brute_force(name):
    rng = np.random.default_rng(0)
    for _ in range(40):
        truth = small_truth(rng, 2)
        scores, weights = tied_scores(rng, len(truth)), small_weights(rng, len(truth))
        tables = [oracles.counts(truth, each, (2, 2), weights) for each in oracles.alarms(scores)]
        point = rf.family(truth, scores, weights=weights).best(name)
        assert point.value == approx(oracles.best(name, tables), abs=1e-12)
        assert point.optimal and point.bound == point.value
        assert rf.confusion(truth, point.policy.predict(scores), weights=weights) == point.confusion


def test_costs_priors_and_own_functions_equal_brute_force():
    rng = np.random.default_rng(1)
    corner = rf.functional(lambda fpr, tpr: abs(fpr - 0.5) + abs(tpr - 0.4), direction="min")
    for _ in range(100):
        truth = small_truth(rng, 2)
        scores, weights = tied_scores(rng, len(truth)), small_weights(rng, len(truth))
        costs, priors = uneven_costs(rng, 2), rng.dirichlet([1, 1])
        tables = [oracles.counts(truth, each, (2, 2), weights) for each in oracles.alarms(scores)]
        least = min(oracles.bayes_cost(table, costs, priors) for table in tables)
        family = rf.family(truth, scores, weights=weights)
        assert family.best(rf.BayesCost(costs, priors)).value == approx(least)
        mirrored = rf.family(truth, -scores, weights=weights, positive=0)
        assert mirrored.best(rf.BayesCost(costs, priors)).value == approx(least)
        rates = [table[:, 1] / table.sum(axis=1) for table in tables]
        assert family.best(corner).value == approx(min(abs(r - [0.5, 0.4]).sum() for r in rates))


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1.0, np.nextafter(1, 2), np.nextafter(1, 2)),
        (1e308, 1.7e308, 1.4e308),
        (0.41231, 0.41237, 0.41234),
        (0.31, 0.74, 0.5),
        (-3, 8, 0),
        (2e-130, 4e-130, 3e-130),
        (-np.inf, np.inf, 0),
    ],
)
def test_the_printed_threshold_separates_its_scores(low, high, expected):
    policy = rf.family([0, 1], [float(low), high]).best().policy
    printed = float(str(policy).split("≥ ")[1].split(",")[0])
    assert low < printed <= high
    assert printed == policy.threshold == approx(expected, rel=0.08, abs=0)
    assert len(repr(printed)) <= len(repr(float(expected)))


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_cuts_lie_between_and_are_no_longer_than_needed(first, second):
    low, high = sorted([first, second])
    if low == high:
        return
    (cut,) = cuts_between(low, high).tolist()
    assert low < cut <= high
    if np.nextafter(low, np.inf) < high:
        assert cut < high
    if math.isfinite(high - low) and cut and high - low > 1e-9 * abs(cut) > 1e-300:
        last_place = Decimal(repr(cut)).normalize().as_tuple().exponent
        assert 10.0**last_place >= (high - low) / 20.1


def test_all_negative_is_a_policy():
    assert rf.family(*two_class([2, 3, 4], [1])).best("accuracy").value == 0.75


def test_all_negative_saves_beside_infinite_scores(tmp_path):
    truth, scores = two_class([-np.inf, 2, np.inf], [5, np.inf])
    rf.family(truth, scores).best(rf.BayesCost([[0, 100], [1, 0]])).policy.save(tmp_path / "p")
    assert rf.load_policy(tmp_path / "p").predict(scores).tolist() == [0] * 5


def test_the_right_way_is_optimised():
    assert rf.family(*two_class([1, 2, 5], [4, 6, 7, 8])).best("balanced-accuracy").value == 7 / 8


def test_an_undefined_value_never_wins():
    assert rf.family([0, 1, 1], [3.0, 1.0, 2.0]).best("fdr").value == approx(1 / 3)
    with pytest.raises(rf.InputError, match="undefined"):
        rf.family([0, 1, 1], [1, 1, 1], kind="labels").best("npv")


def test_among_equals_the_point_is_not_dominated():
    family = rf.family(*two_class([1, 2, 5], [4, 6]))
    assert family.best("tpr").confusion.counts.tolist() == [[2, 1], [0, 2]]
    assert family.best("fpr").confusion.counts.tolist() == [[3, 0], [1, 1]]


def test_costs_are_not_transposed():
    truth, scores = [0] * 7 + [1] * 3, [(0.7, 0.3)] * 10
    for kind in ("threshold", "offsets", "multipliers"):
        point = rf.family(truth, scores, kind=kind).best(rf.BayesCost([[0, 1], [4, 0]]))
        assert point.policy.predict((0.7, 0.3)) == 1
