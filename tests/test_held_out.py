import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

import rocfold as rf
from rocfold.inference.folds import assign_folds
from rocfold.inputs.truth import read_events
from samples import EXAMPLES, LEAKAGE, allows, two_class


def test_folds_are_stratified():
    truth = np.repeat([0, 1, 2], [5, 13, 82])
    fold_of = assign_folds(read_events(truth), 5, seed=3)
    for label in range(3):
        assert np.ptp(np.bincount(fold_of[truth == label], minlength=5)) <= 1
    assert np.ptp(np.bincount(fold_of)) <= 1


def test_each_fold_repeats_the_whole_choice():
    rng = np.random.default_rng(0)
    truth, weights = np.arange(80) % 2, rng.uniform(0.5, 2, 80)
    systems = {name: truth + rng.normal(size=80) for name in "ab"}
    cost = rf.BayesCost([[0, 1], [3, 0]], priors=[0.7, 0.3])
    fold_of, fused, rival = assign_folds(read_events(truth), 5, 7), truth * 0, truth * 0
    for fold in range(5):
        held = fold_of == fold
        train, test = ({k: v[rows] for k, v in systems.items()} for rows in (~held, held))
        own = rf.fuse(truth[~held], train, cost, weights=weights[~held], folds=0)
        fused[held] = own.best.policy.predict(test)
        rival[held] = own.systems[own.ranking[0]].policy.predict(test)
    ours, theirs = (rf.confusion(truth, each, weights=weights) for each in (fused, rival))
    fusion = rf.fuse(truth, systems, cost, weights=weights, rng=7)
    assert fusion.best.held_out.confusion == ours
    assert fusion.best.held_out.value == approx(cost(ours))
    assert fusion.gain.value == approx(cost(theirs) - cost(ours))


def test_too_few_events_give_a_message_and_the_in_sample_result():
    with pytest.warns(rf.RocfoldWarning, match="too few for 5 folds"):
        best = rf.evaluate(*two_class([1, 2, 3], [4])).best
    assert best.value == 0 and best.held_out is None


@allows(LEAKAGE)
def test_no_errors_seen_is_not_certainty():
    truth = np.arange(100) % 2
    low, high = rf.evaluate(truth, truth + 0.0).best.held_out.interval
    assert low == 0 and 0.025 < high < 0.06


def test_the_interval_covers_the_true_error():
    rng, covered = np.random.default_rng(1), 0
    for _ in range(200):
        truth = np.arange(100) % 2
        best = rf.evaluate(truth, 1.5 * truth + rng.normal(size=100)).best
        cut, (low, high) = best.policy.threshold, best.held_out.interval
        covered += low <= (norm.sf(cut) + norm.cdf(cut - 1.5)) / 2 <= high
    assert 0.91 <= covered / 200 <= 0.99


def test_a_noisy_copy_passes_the_papers_test_but_not_the_verdict():
    rng, truth = np.random.default_rng(2), np.arange(200) % 2
    in_sample = better = 0
    for _ in range(60):
        first = 1.5 * truth + rng.normal(size=200)
        fusion = rf.fuse(truth, {"a": first, "b": first + rng.normal(size=200) / 2})
        in_sample += fusion.in_sample_gain > 0
        better += fusion.verdict == "better"
    assert in_sample > 30 and better <= 3


def test_detectors_of_different_targets_fuse_and_a_bad_rule_is_worse():
    rng, truth, half = np.random.default_rng(3), np.arange(400) % 2, np.arange(400) % 4 < 2
    systems = {
        "a": 3 * truth * half + rng.normal(size=400),
        "b": 3 * truth * ~half + rng.normal(size=400),
    }
    for functional in ("bayes-cost", "accuracy"):
        fusion = rf.fuse(truth, systems, functional)
        assert (fusion.rule, fusion.verdict) == ("or", "better") and fusion.gain.value > 0.1
    # It abandons a class, but is not what the result advises.
    idle = rf.fuse(truth, systems, rules="never")
    assert (idle.verdict, idle.warnings) == ("worse", ())


def test_landsat_bands_fuse():
    fusion = rf.fuse("truth", EXAMPLES / "landsat3_bands.csv")
    assert fusion.systems[fusion.ranking[0]].held_out.value == approx(0.118, abs=0.005)
    assert fusion.best.held_out.value <= 0.045
    assert fusion.verdict == "better"


def test_vehicle_systems_do_not():
    assert rf.fuse("truth", EXAMPLES / "vehicle.csv").verdict != "better"
