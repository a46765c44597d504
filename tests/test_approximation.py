import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

import oracles
import rocfold as rf


def test_closed_forms():
    model = rf.GaussianModel([0, 1, 2])
    assert model.best().policy.cuts == approx((0.5, 1.5), abs=1e-6)
    assert model.best().value == approx(0.411383, abs=1e-6)
    assert model.vus() == approx(0.536152, abs=1e-6)
    pair = rf.GaussianModel([0, 1])
    assert pair.confusion(norm.isf(0.1)).rates[:, 1] == approx([0.1, 0.389144], abs=1e-6)
    assert pair.manifold().roc_function(1 - np.eye(2), "mixed") == approx(0.308538, abs=1e-6)
    assert rf.GaussianModel([0, 1], [1, 2]).vus() == approx(norm.cdf(5**-0.5))
    uneven = rf.GaussianModel([0, 1], priors=[0.8, 0.2]).best(rf.BayesCost([[0, 1], [2, 0]]))
    assert uneven.policy.cuts == approx([0.5 + np.log(2)], abs=1e-6)


def test_a_model_follows_a_policys_own_direction():
    model = rf.GaussianModel([1, 0])
    for options in ({"positive": 0}, {"lower": True}):
        point = rf.family(*model.draw(5000), **options).best()
        assert model.confusion(point.policy).rates == approx(point.confusion.rates, abs=0.02)


def test_a_sampled_threshold_manifold_obeys_the_bound():
    model = rf.GaussianModel([0, 1])
    measured = rf.family(*model.draw(10_000)).manifold(20, exact=False)
    assert measured.distance(model.manifold()) < measured.error_bound()


def test_drawn_events_follow_the_model():
    model = rf.GaussianModel([0, 1, 3], [1, 0.5, 2], labels=["c", "a", "b"])
    truth, scores = model.draw(20_000)
    point = rf.family(truth, scores, labels=model.labels).best()
    assert point.confusion.rates == approx(model.confusion(point.policy).rates, abs=0.012)


@pytest.mark.parametrize("classes", [2, 3])
def test_distance_and_cost_gap_equal_brute_force(classes):
    rng = np.random.default_rng(classes)
    for _ in range(8):
        a, b = (
            rf.Manifold.from_confusions(rng.integers(1, 9, (20, classes, classes))) for _ in "ab"
        )
        excess = (a.errors[:, None] - b.errors[None]).reshape(len(a), len(b), -1)
        expected = max(
            excess.max(axis=2).min(axis=0).max(), (-excess).max(axis=2).min(axis=1).max()
        )
        assert a.distance(b) == approx(expected) == b.distance(a) and a.distance(b).exact
        gap = max(
            oracles.least_mixture(other.errors, point, point * 0 + 1)
            for own, other in ((a, b), (b, a))
            for point in own.errors
        )
        assert a.cost_gap(b) == approx(gap, abs=1e-8) and gap <= expected + 1e-9
        for costs in rng.dirichlet(np.ones(classes**2), 20).reshape(-1, classes, classes):
            best = [(own.errors * costs).sum(axis=(1, 2)).min() for own in (a, b)]
            assert abs(best[0] - best[1]) <= gap + 1e-9
        assert a.distance(a) == a.cost_gap(a) == 0


def test_sampled_cut_points_are_measured_against_their_whole_family():
    model = rf.GaussianModel([0, 1, 2])
    first, second = (rf.family(*model.draw(15, rng=seed)) for seed in (0, 1))
    exact = first.manifold(), second.manifold()
    sampled = first.manifold(500, exact=False), second.manifold(500, exact=False)
    assert first.manifold(20, exact=False).distance(first.manifold(20, exact=False, rng=1)) < 1e-9
    for measure in (rf.Manifold.distance, rf.Manifold.cost_gap):
        assert not measure(*sampled).exact
        assert 0.85 * measure(*exact) <= measure(*sampled) <= measure(*exact) + 1e-8


@pytest.mark.parametrize("classes", [2, 3])
def test_the_bound_holds_and_the_distance_shrinks(classes):
    model = rf.GaussianModel(range(classes))
    true = model.manifold(300)
    distances = {}
    for size in (200, 5000):
        measured = [rf.family(*model.draw(size, rng=seed)).manifold(300) for seed in range(12)]
        distances[size] = np.array([own.distance(true) for own in measured])
        assert (distances[size] <= measured[0].error_bound()).all()
        assert np.median(distances[size]) > measured[0].error_bound() / 6
    assert distances[5000].mean() < distances[200].mean() / 3


def test_events_needed_inverts_the_bound():
    needed = rf.events_needed(0.2, classes=3, confidence=0.9)
    bounds = [
        rf.family(*rf.GaussianModel([0, 1, 2]).draw(size)).manifold(10).error_bound(0.9)
        for size in (needed - 1, needed)
    ]
    assert bounds[0] > 0.2 >= bounds[1]
    assert rf.events_needed(0.01) == 21_911
    with pytest.raises(rf.InputError, match="unweighted"):
        rf.family([0, 1], [0.1, 0.2], weights=[1, 2]).manifold().error_bound()
