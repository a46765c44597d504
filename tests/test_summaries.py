import itertools
import math

import numpy as np
import pytest
from pytest import approx

import oracles
import rocfold as rf
from samples import frame, reference, small_truth, small_weights, tenths, tied_scores, uneven_costs


def test_ties_in_a_volume():
    assert rf.vus([0, 0, 1, 2, 2], [1, 2, 2, 2, 3]) == approx(13 / 24)
    for classes in range(2, 8):
        volume = rf.vus(range(classes), [7] * classes)
        assert volume == approx(1 / math.factorial(classes)) == volume.chance


@pytest.mark.parametrize("classes", [2, 3, 4, 5])
def test_the_volume_equals_brute_force(classes):
    rng = np.random.default_rng(classes)
    for _ in range(40):
        truth = small_truth(rng, classes)
        scores, weights = tied_scores(rng, len(truth)), small_weights(rng, len(truth))
        expected = oracles.vus(truth, scores, classes, weights)
        assert rf.vus(truth, scores, weights=weights) == approx(expected)
        assert rf.vus(truth, -scores, weights=weights, order=range(classes)[::-1]) == approx(
            expected
        )


def test_auc_mu_and_hand_till_differ():
    rows = [(0.36, 0.32, 0.32), (0.4, 0.5, 0.1), (0.4, 0.1, 0.5)]
    assert rf.auc_mu([0, 1, 2], rows) == 1
    assert rf.hand_till([0, 1, 2], rows) == approx(2 / 3)
    assert rf.hand_till([0, 1, 2], rows).chance == 0.5


def test_pair_summaries_equal_brute_force():
    rng = np.random.default_rng(0)
    for _ in range(30):
        truth = small_truth(rng, 4, 20)
        scores, weights = tenths(rng, len(truth), 4), small_weights(rng, len(truth))
        whole, costs = np.rint(10 * scores), uneven_costs(rng, 4)

        def area(low, high, values, truth=truth, weights=weights):
            return oracles.auc(
                np.where(truth == high, 1, np.where(truth == low, 0, -1)), values, weights
            )

        pairs = {(i, j): area(i, j, scores[:, j]) for i, j in itertools.permutations(range(4), 2)}
        curves = rf.pairwise_roc(truth, scores, weights=weights)
        assert {pair: curve.auc() for pair, curve in curves.items()} == approx(pairs)
        assert rf.hand_till(truth, scores, weights=weights) == approx(np.mean(list(pairs.values())))
        rest = {k: oracles.auc(truth == k, scores[:, k], weights) for k in range(4)}
        assert rf.auc_one_vs_rest(truth, scores, weights=weights).parts == approx(rest)
        for matrix, given in ((1 - np.eye(4), None), (costs, costs)):
            mu = {
                (i, j): area(i, j, whole @ (matrix[:, i] - matrix[:, j]))
                for i, j in itertools.combinations(range(4), 2)
            }
            assert rf.auc_mu(truth, scores, weights=weights, costs=given).parts == approx(mu)


def test_a_class_without_events_takes_no_part():
    rows = [(0.6, 0.3, 0.1), (0.2, 0.7, 0.1)]
    for summary in (rf.hand_till, rf.auc_mu, rf.auc_one_vs_rest):
        assert summary(["a", "b"], rows, labels=["a", "b", "c"]) == 1
    assert list(rf.pairwise_roc([0, 2], [1, 2], labels=[0, 1, 2])) == [(0, 2)]


@pytest.mark.parametrize("name", ["hpc_cv.csv", "vehicle.csv", "agnews_gpt2.csv", "mfeat.csv"])
def test_against_proc_and_scikit_learn(name):
    known, table = reference(name), frame(name)
    for system, expected in known["systems"].items():
        scores = table.filter(like=f"{system}.")
        assert rf.hand_till(table.truth, scores) == approx(expected["hand_till_pROC"], abs=1e-9)
        assert rf.auc_one_vs_rest(table.truth, scores).parts == approx(
            expected["ovr_auc"], abs=1e-9
        )
    if name == "hpc_cv.csv":
        assert rf.evaluate("truth", table, folds=0).best.hand_till == approx(
            0.828867472404, abs=1e-11
        )
