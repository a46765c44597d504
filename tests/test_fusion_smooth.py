"""The default fusion, where it aims at new events."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import approx_fprime
from scipy.special import softmax

import rocfold as rf
from rocfold import kernels
from rocfold.fusion.rules.evidence import Evidence, probabilities_from
from rocfold.fusion.smooth.descent import descend
from rocfold.fusion.smooth.pool import fit_pool
from samples import ABANDONS, BELOW_GUESSING, LEAKAGE, allows

NEW_EVENTS = 10_000


def related_systems(rng, size, classes, signals=(2.5, 2.0, 1.5)):
    """Return the truth, and the probabilities of systems that share half of their noise."""
    truth = np.arange(size) % classes
    shared = rng.normal(size=(size, classes))
    systems = {}
    for index, signal in enumerate(signals):
        noise = (shared + rng.normal(size=(size, classes))) / np.sqrt(2)
        systems[f"s{index}"] = softmax(signal * (signal * np.eye(classes)[truth] + noise), axis=1)
    return truth, systems


def steep_costs(rng, classes):
    return (1 - np.eye(classes)) * rng.choice([1, 2, 5, 20], (classes, classes))


@allows(ABANDONS)
@pytest.mark.parametrize("is_uneven", [False, True])
def test_with_few_events_it_keeps_up_with_the_best_system_and_beats_the_named_table(is_uneven):
    totals = np.zeros(3)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        truth, systems = related_systems(rng, 200, 5)
        new_truth, new = related_systems(rng, NEW_EVENTS, 5)
        costs = steep_costs(rng, 5) if is_uneven else 1 - np.eye(5)
        fusion = rf.fuse(truth, systems, costs=costs, folds=0)
        named = rf.fuse(truth, systems, costs=costs, rules="shrunk-table", folds=0)
        single = fusion.ranking[0]
        decisions = [
            fusion.best.policy.predict(new),
            fusion.systems[single].policy.predict(new[single]),
            named.best.policy.predict(new),
        ]
        totals += [costs[new_truth, decided].mean() for decided in decisions]
        assert not fusion.best.optimal and fusion.best.bound is None
    fused, best_single, in_sample = totals
    assert fused < 1.02 * best_single
    assert fused < 0.95 * in_sample


@allows(ABANDONS)
def test_a_functional_that_is_no_cost_gains_too():
    rng = np.random.default_rng(0)
    truth, systems = related_systems(rng, 200, 5)
    new_truth, new = related_systems(rng, NEW_EVENTS, 5)
    default, named = (
        rf.check(rf.fuse(truth, systems, "mcc", rules=rules, folds=0).best.policy, new_truth, new)
        for rules in (None, "shrunk-table")
    )
    assert default.value > named.value + 0.005


@allows(ABANDONS, BELOW_GUESSING)
def test_it_finds_scores_that_are_useless_alone():
    def draw(rng, size):
        truth = np.arange(size) % 2
        switch = rng.integers(0, 2, size)
        means = {"switch": 4 * switch, "flipped": 4 * (switch ^ truth), "weak": 0.5 * truth}
        return truth, {name: mean + rng.normal(size=size) for name, mean in means.items()}

    for seed in range(3):
        rng = np.random.default_rng(seed)
        policy = rf.fuse(*draw(rng, 300), folds=0).best.policy
        assert rf.check(policy, *draw(rng, NEW_EVENTS)).value < 0.08


@allows(ABANDONS)
def test_what_can_be_proven_is_still_proven():
    rng = np.random.default_rng(0)
    truth, systems = related_systems(rng, 200, 3, signals=(1.5, 1.0))
    labels = {name: scores.argmax(axis=1) for name, scores in systems.items()}
    costs = steep_costs(rng, 3)
    default = rf.fuse(truth, labels, costs=costs, folds=0).best
    assert default.optimal
    assert default.value == rf.fuse(truth, labels, costs=costs, rules="table", folds=0).best.value
    assert rf.fuse(*related_systems(rng, 200, 2, signals=(1.5, 1.0)), folds=0).best.optimal


@allows(ABANDONS)
@pytest.mark.parametrize("family", ["auto", "multipliers", "offsets"])
def test_each_system_keeps_its_own_family_and_the_policy_saves(family, tmp_path):
    rng = np.random.default_rng(0)
    truth, systems = related_systems(rng, 150, 3)
    path = tmp_path / "policy.json"
    fusion = rf.fuse(truth, systems, costs=steep_costs(rng, 3), family=family, folds=2, save=path)
    policy = rf.load_policy(path)
    for name, part in policy.systems.items():
        assert part.kind == fusion.systems[name].family
    assert rf.confusion(truth, policy.predict(systems)) == fusion.best.confusion
    assert len(policy.predict(systems | {"s0": systems["s0"] * np.nan})) == len(truth)


@allows(LEAKAGE, ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("oddity", ["zeros", "infinite", "huge", "tiny", "constant", "perfect"])
def test_odd_scores_beside_a_good_system_do_no_harm(oddity, classes):
    rng = np.random.default_rng(0)
    truth, systems = related_systems(rng, 120, classes)
    scores = systems["s2"]
    odd = {
        "zeros": np.eye(classes)[scores.argmax(axis=1)] * (rng.random((120, 1)) < 0.9),
        "infinite": np.select([scores > 0.8, scores < 0.05], [np.inf, -np.inf], scores),
        "huge": (2 * scores - 1) * 1e250,
        "tiny": scores * 1e-300,
        "constant": np.full(scores.shape, 7.0),
        "perfect": np.eye(classes)[truth],
    }[oddity]
    systems["s2"] = odd[:, 1] if classes == 2 else odd
    for costs in (None, steep_costs(rng, classes)):
        fusion = rf.fuse(truth, systems, costs=costs, folds=0)
        assert fusion.best.value < 1.5 * fusion.systems["s0"].value + 0.03


@allows(ABANDONS)
def test_the_unit_of_the_weights_and_of_the_costs_changes_nothing():
    rng = np.random.default_rng(0)
    truth, systems = related_systems(rng, 150, 3)
    weights = rng.integers(1, 4, 150)
    costs = steep_costs(rng, 3)
    first, second = (
        rf.fuse(truth, systems, costs=costs * unit, weights=weights * unit, folds=0).best.policy
        for unit in (1.0, 2.0**-30)
    )
    assert np.array_equal(first.predict(systems), second.predict(systems))


@allows(ABANDONS)
@pytest.mark.parametrize(
    "options", [{}, {"priors": [0.6, 0.3, 0.1]}, {"limits": {"0:1": 0.02}}], ids=str
)
def test_recommends_fusion_of_labels_is_that_of_fuse(options):
    truth, systems = related_systems(np.random.default_rng(0), 150, 3)
    candidate = rf.recommend(truth, systems, folds=0, **options).candidates["label fusion"]
    assert candidate.confusion == rf.fuse(truth, systems, folds=0, **options).best.confusion


def test_under_a_limit_it_keeps_the_limit_better_than_the_named_table():
    found = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        truth, systems = related_systems(rng, 300, 5, signals=(1.5, 1.2, 1.0))
        new_truth, new = related_systems(rng, NEW_EVENTS, 5, signals=(1.5, 1.2, 1.0))
        for rules in (None, "table"):
            best = rf.fuse(truth, systems, limits={"0:0": 0.9}, rules=rules, folds=0).best
            assert best.confusion.rates[0, 0] >= 0.9
            rates = rf.confusion(new_truth, best.policy.predict(new)).rates
            found.append([rates[0, 0], np.trace(rates) / 5])
    smooth, named = np.reshape(found, (5, 2, 2)).mean(axis=0)
    assert (smooth > named).all()


def test_the_descent_reaches_the_least_of_a_quadratic():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(30, 6)) * [1, 1, 2, 3, 5, 10]
    wanted = design @ rng.normal(size=6)

    def loss(point):
        residuals = design @ point - wanted
        return residuals @ residuals / 2, design.T @ residuals

    least = np.linalg.solve(design.T @ design + 2 * np.eye(6), design.T @ wanted)
    assert descend(loss, 6, penalty=2.0, steps=50) == approx(least, abs=0.02)


def test_copies_of_an_opinion_share_its_slope():
    opinion = np.random.default_rng(0).normal(size=(500, 3))
    targets = 10 * softmax(2 * opinion + [0, 1, -1], axis=1)
    pool = fit_pool(np.stack([opinion, opinion]), targets, usual_slope=0.0)
    assert pool.slopes == approx([1, 1], abs=0.02)
    assert pool.biases - pool.biases[0] == approx([0, 1, -1], abs=0.03)


def test_evidence_from_terms_has_their_odds_and_true_chances():
    rng = np.random.default_rng(0)
    biases = rng.normal(size=3)
    terms = [rng.normal(size=(width, 3)) for width in (2, 4)]
    evidence = Evidence.from_terms(biases, terms, 1 - np.eye(3))
    found = probabilities_from(evidence.log_odds(np.array([[1, 3]])))[0]
    assert found == approx(softmax(biases + terms[0][1] + terms[1][3]), abs=1e-5)
    assert np.exp(evidence.log_chances[1]).sum(axis=0) == approx(1, abs=1e-5)


def test_the_drawn_loss_and_its_gradient_equal_the_formula():
    rng = np.random.default_rng(0)
    inputs = rng.random((20, 3))
    matrix = rng.uniform(1, 2, (4, 3))
    losses = rng.random((20, 4))

    def formula(entries):
        return (softmax(-7 * np.log(inputs @ entries.reshape(4, 3).T), axis=1) * losses).sum()

    gradient = np.zeros((4, 3))
    assert kernels.label_fusion.drawn_loss(inputs, matrix, losses, 7, gradient) == approx(
        formula(matrix)
    )
    assert gradient.ravel() == approx(approx_fprime(matrix.ravel(), formula), abs=1e-5)
