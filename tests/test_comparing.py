import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

import oracles
import rocfold as rf
from rocfold.inference.areas import hand_till_area, ordered_area
from rocfold.inference.paired import holm
from rocfold.inputs.truth import read_events
from rocfold.manifold.summaries import PairAreas
from rocfold.ordering.lines import Line
from samples import (
    BELOW_GUESSING,
    COLUMNS_OUT_OF_ORDER,
    EXAMPLES,
    LEAKAGE,
    allows,
    frame,
    noisy_probabilities,
    reference,
    small_truth,
    tenths,
    tied_scores,
    two_class,
)


@pytest.mark.parametrize(
    "name",
    ["sonar.csv", "asah.csv", "ecg_avblock_labels.csv", "vandyke_mri.csv", "bssr1_face_finger.csv"],
)
def test_delong_matches_proc(name):
    known, table = reference(name), frame(name)
    for column, expected in known["systems"].items():
        wald = rf.auc_interval(
            table.truth, table[column], positive=known["positive"], method="delong-wald"
        )
        assert wald == approx(expected["delong_ci95"], abs=1e-9)
    pairs = {
        f"{own.a} - {own.b}": own
        for own in rf.compare("truth", table, positive=known["positive"]).pairs
    }
    for title, expected in known["paired_delong"].items():
        found = pairs[title]
        assert (found.z, found.p, *found.interval) == approx(
            (expected["z"], expected["p"], *expected["diff_ci95"]), abs=1e-9
        )


def jackknife_variance(truth, summary):
    """For these summaries the jackknife within each class is DeLong's variance."""
    rows = np.arange(len(truth))
    left_out = np.array([summary(rows != event) for event in rows])
    return sum((len(own) - 1) * own.var() for own in (left_out[truth == k] for k in set(truth)))


@pytest.mark.parametrize("classes", [2, 3, 4])
@allows(COLUMNS_OUT_OF_ORDER)
def test_variances_equal_the_jackknife(classes):
    rng = np.random.default_rng(classes)
    for _ in range(10):
        truth = np.r_[small_truth(rng, classes, 8), np.arange(classes)]
        events, one, each = (
            read_events(truth),
            tied_scores(rng, len(truth)),
            tenths(rng, len(truth), classes),
        )
        volume, pairs = (
            ordered_area(events, Line(one), events.axes.labels),
            hand_till_area(events, PairAreas(events, each)),
        )
        assert (volume.value, pairs.value) == approx(
            (rf.vus(truth, one), rf.hand_till(truth, each))
        )
        for area, summary in (
            (volume, lambda rows, t=truth, s=one: oracles.vus(t[rows], s[rows], classes)),
            (pairs, lambda rows, t=truth, s=each: rf.hand_till(t[rows], s[rows])),
        ):
            assert area.variance == approx(jackknife_variance(truth, summary), abs=1e-12)


@pytest.mark.parametrize("targets", [10, 30, 100])
def test_an_auc_interval_allows_for_targets_that_fail_outright_and_were_not_seen(targets):
    # One pair is out of order, so this is not just the case of perfect separation.
    truth, scores = two_class(np.arange(500), 498.5 + np.arange(targets))
    low, _ = rf.auc_interval(truth, scores)
    assert low**targets == approx(0.025)


@allows(LEAKAGE)
def test_degenerate_delong():
    truth, scores = two_class([1, 2, 3], [4, 5, 6])
    for method in ("delong", "delong-wald", "bootstrap"):
        assert rf.auc_interval(truth, scores, method=method) == approx((0.025 ** (1 / 3), 1))
    (same,) = rf.compare(truth, {"a": scores, "b": scores}).pairs
    assert (same.difference, same.p) == (0, 1)


@allows(BELOW_GUESSING)
def test_delongs_sign():
    truth, a = two_class([1, 2, 3, 4], [2.5, 5, 6])
    b = np.array([1, 2, 3, 4, 0.5, 2.5, 3.5])
    assert rf.compare(truth, {"a": a, "b": b}).pairs[0].z == approx(3.536, abs=1e-3)
    flipped = rf.compare(truth, {"a": -np.array(a), "b": -b}, lower=True)
    assert flipped.pairs[0].z == approx(3.536, abs=1e-3)
    assert flipped.chi_square == approx(flipped.pairs[0].z ** 2) and flipped.p == approx(
        flipped.pairs[0].p
    )


@pytest.mark.parametrize("auc", [0.6, 0.8, 0.95])
@pytest.mark.parametrize("weighted", [False, True])
def test_auc_intervals_cover(auc, weighted):
    model, covered = rf.GaussianModel([0, 2**0.5 * norm.ppf(auc)]), 0
    weights = np.random.default_rng(0).uniform(0.5, 2, 200) if weighted else None
    for seed in range(2000):
        low, high = rf.auc_interval(*model.draw(100, rng=seed), weights=weights)
        covered += low <= auc <= high
    assert 0.93 <= covered / 2000 <= 0.97


def test_vus_intervals_cover():
    model, covered = rf.GaussianModel([0, 1, 2]), 0
    for seed in range(2000):
        truth, scores = model.draw(100, rng=seed)
        low, high = ordered_area(read_events(truth), Line(scores), (0, 1, 2)).interval()
        covered += low <= 0.536152 <= high
    assert 0.93 <= covered / 2000 <= 0.97


def test_bootstrap_intervals_cover_and_repeat(monkeypatch):
    monkeypatch.setenv("ROCFOLD_THREADS", "3")
    model, covered = rf.GaussianModel([0, 1]), 0
    for seed in range(200):
        low, high = rf.auc_interval(*model.draw(100, rng=seed), method="bootstrap", resamples=200)
        covered += low <= norm.cdf(0.5**0.5) <= high
    assert 0.9 <= covered / 200 <= 0.985
    monkeypatch.setenv("ROCFOLD_THREADS", "1")
    assert rf.auc_interval(*model.draw(100, rng=199), method="bootstrap", resamples=200) == (
        low,
        high,
    )


@pytest.mark.parametrize(
    ("classes", "measure", "trials"), [(2, "auc", 400), (3, "hand-till", 400), (2, "held-out", 100)]
)
def test_equal_systems_are_rarely_found_to_differ(classes, measure, trials):
    rng, truth, found = np.random.default_rng(1), np.arange(150) % classes, 0
    for _ in range(trials):
        systems = {name: noisy_probabilities(rng, truth, classes, 1) for name in "abc"}
        found += rf.compare(truth, systems, measure=measure).p < 0.05
    assert found / trials <= 0.08


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == approx([0.09, 0.04, 0.09, 0.9])


def test_the_command(run, write):
    result = run("compare", EXAMPLES / "landsat6.csv", "--json").json
    assert result["measure"] == "hand-till" and result["p"] < 1e-6
    assert result["pairs"][0].keys() >= {"a", "b", "difference", "interval", "z", "p"}
    costs = run("compare", EXAMPLES / "vehicle.csv", "--functional", "risk", "--json").json
    alone = run("evaluate", EXAMPLES / "vehicle.csv", "--json").json["systems"]
    assert costs["values"] == {name: own["held_out"]["value"] for name, own in alone.items()}
    assert (
        "--priors applies to"
        in run(
            "compare", EXAMPLES / "vehicle.csv", "--measure", "hand-till", "--priors", "equal"
        ).err
    )
    path = write("truth,a,b,c\n0,1,2,\n0,3,1,2\n0,2,5,1\n1,2,4,3\n1,5,3,2\n1,4,6,0\n")
    pairs = run("compare", path, "--drop-missing", "--json").json["pairs"]
    assert [pair["events"] for pair in pairs] == [6, 5, 5]
    assert "Overall" in run("compare", path, "--drop-missing").out
