import numpy as np
import pytest
from pytest import approx

import oracles
import rocfold as rf
from rocfold.families.argmax.proof import prove
from rocfold.families.public import bare_family
from rocfold.goals.losses import Losses
from samples import (
    COLUMNS_OUT_OF_ORDER,
    SMALLEST_SCORE_FITS,
    allows,
    frame,
    noisy_probabilities,
    small_truth,
    small_weights,
    tenths,
    uneven_costs,
)


def small_case(rng, classes):
    """A family, a cost, and the least cost of any labelling, found in exact arithmetic."""
    truth, reject = small_truth(rng, classes, 15 - 2 * classes + 2), rng.random() < 0.3
    if rng.random() < 0.5:
        kind, scores = "multipliers", tenths(rng, len(truth), classes)
        scores[rng.random(len(truth)) < 0.1] = 0
        exact = oracles.logs_of_tenths(
            np.pad(scores, ((0, 0), (0, int(reject))), constant_values=1)
        )
    else:
        whole = rng.integers(-3, 4, (len(truth), classes))
        kind, scores = "offsets", whole / 10
        scores[rng.random(scores.shape) < 0.1] = -np.inf
        scores[rng.random(scores.shape) < 0.03] = np.inf
        exact = [
            [0 if k == row.argmax() else None for k in range(classes + reject)]
            if row.max() == np.inf
            else [*(int(n) if s > -np.inf else None for n, s in zip(own, row)), *[0] * reject]
            for own, row in zip(whole, scores)
        ]
    weights, costs = small_weights(rng, len(truth)), uneven_costs(rng, classes, classes + reject)
    costs[:, classes:] = 0.7
    least = min(
        oracles.bayes_cost(oracles.counts(truth, decided, costs.shape, weights), costs)
        for decided in oracles.offset_decisions(exact)
    )
    return rf.family(truth, scores, kind=kind, weights=weights, reject=reject), costs, least


@allows(COLUMNS_OUT_OF_ORDER, SMALLEST_SCORE_FITS)
@pytest.mark.parametrize("classes", [3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_proven_optimum_equals_brute_force(classes, seed):
    rng = np.random.default_rng([classes, seed])
    for _ in range(60 if classes == 3 else 40):
        family, costs, least = small_case(rng, classes)
        point = family.best(rf.BayesCost(costs))
        assert point.optimal and point.value == approx(least) == point.bound
        # Without the local search's head start, the branch and bound must find it alone.
        losses, zeros = (
            bare_family(family).outcomes.losses(costs / bare_family(family).events.totals.sum()),
            costs[0] * 0,
        )
        floor = (
            costs.min(axis=1)
            @ bare_family(family).events.totals
            / bare_family(family).events.totals.sum()
        )
        for effort in (1, 200, 1000, 10**9):
            offsets, bound = prove(bare_family(family).space, losses, zeros, np.inf, effort)
            assert bound + floor <= least + 1e-12
        assert bound + floor == approx(least)
        assert losses.total(
            bare_family(family).decide(bare_family(family).policy_at(offsets))
        ) + floor == approx(least)


def test_the_proof_equals_enumeration_on_larger_cases_with_any_losses():
    rng = np.random.default_rng(0)
    for classes, size in [(3, 120), (4, 30)] * 6:
        truth = np.arange(size) % classes
        family = rf.family(truth, noisy_probabilities(rng, truth, classes, 0.7))
        table = rng.choice([0, 1, 5, 1e9], (classes, classes))
        weights = bare_family(family).outcomes.weights
        least = (bare_family(family).enumerate().counts * table).sum(axis=(1, 2)).min()
        bound = prove(
            bare_family(family).space,
            Losses(truth, table, weights),
            np.zeros(classes),
            np.inf,
            10**9,
        )[1]
        assert bound == approx(least, rel=1e-12)


def test_when_the_effort_runs_out_the_bound_is_true_and_the_gap_shows(run, write):
    truth = np.arange(2000) % 5
    scores = noisy_probabilities(np.random.default_rng(1), truth, 5)
    family = rf.family(truth, scores)
    proven, bounds = family.best("accuracy"), []
    for effort in (0, 1, 10**5, 10**6):
        point = family.best("accuracy", effort=effort)
        assert point.value <= proven.value < point.bound and not point.optimal
        bounds.append(point.bound)
    assert proven.optimal and bounds == sorted(bounds, reverse=True) and bounds[1] < 1
    path = write(
        "truth,0,1,2,3,4\n"
        + "".join(f"{t},{','.join(map(str, row))}\n" for t, row in zip(truth, scores))
    )
    assert "none beats" in run("evaluate", path, "--effort", "1e3", "--folds", 0).out
    assert "proven best" in run("evaluate", path, "--folds", 0).out


@pytest.mark.parametrize(
    "name", ["landsat3_bands.csv", "vehicle.csv", "hpc_cv.csv", "iemocap_w2v2.csv"]
)
def test_real_systems_are_proven_at_default_effort(name):
    assert all(own.optimal for own in rf.evaluate("truth", frame(name), folds=0).systems.values())


@pytest.mark.parametrize("name", ["bayes-cost", "macro-f1", "worst-class-error"])
def test_many_classes(name):
    rng, truth = np.random.default_rng(2), np.arange(2400) % 60
    fair = noisy_probabilities(rng, truth, 60, 3)
    functional, biased = rf.functional(name), fair * np.exp(rng.normal(size=60))
    point = rf.family(truth, biased, kind="multipliers").best(functional)
    sign = 1 if functional.direction == "min" else -1
    assert sign * point.value < sign * functional(rf.confusion(truth, fair.argmax(axis=1)))
    assert not point.optimal
