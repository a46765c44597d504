import itertools

import numpy as np
import pytest
from pytest import approx

import oracles
import rocfold as rf
from samples import (
    ABANDONS,
    BELOW_GUESSING,
    LEAKAGE,
    allows,
    noisy_probabilities,
    small_truth,
    small_weights,
    tied_scores,
    two_class,
    uneven_costs,
)


@allows(LEAKAGE, ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize("seed", range(6))
def test_the_boolean_search_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    for _ in range(50):
        truth = small_truth(rng, 2)
        first, second = tied_scores(rng, len(truth)), tied_scores(rng, len(truth))
        weights, costs = small_weights(rng, len(truth)), uneven_costs(rng, 2)
        priors, positive = [None, rng.dirichlet([1, 1])][rng.integers(2)], int(rng.integers(2))
        systems, cost = {"a": first, "b": second}, rf.BayesCost(costs, priors)
        options = {"weights": weights, "positive": positive, "folds": 0}
        fusion = rf.fuse(truth, systems, cost, rules="all", **options)
        pairs = list(itertools.product(oracles.alarms(first), oracles.alarms(second)))
        by_rule = {
            name: {tuple((rule(a, b) == positive).tolist()) for a, b in pairs}
            for name, rule in oracles.BOOLEAN.items()
        }
        cost_of = {
            decided: oracles.bayes_cost(
                oracles.counts(truth, decided, (2, 2), weights), costs, priors
            )
            for decided in set().union(*by_rule.values())
        }
        least = {name: min(map(cost_of.get, decisions)) for name, decisions in by_rule.items()}
        assert {each.rule: each.value for each in fusion.rules} == approx(least)
        assert fusion.best.optimal and all(each.optimal for each in fusion.rules)
        decided = fusion.best.policy.predict(systems)
        assert rf.confusion(truth, decided, weights=weights) == fusion.best.confusion
        table = rf.fuse(truth, systems, cost, rules="table", **options).best
        assert table.optimal and table.value == approx(min(least.values()))


@allows(LEAKAGE, ABANDONS, BELOW_GUESSING)
def test_a_huge_cost_does_not_swamp_the_others():
    rng = np.random.default_rng(0)
    for _ in range(40):
        truth, costs = small_truth(rng, 2), [[0, 1], [1e18, 0]]
        systems = {name: rng.permutation(len(truth)) * 1.0 for name in "ab"}
        least = min(
            oracles.bayes_cost(oracles.counts(truth, a | b, (2, 2)), costs)
            for a, b in itertools.product(*map(oracles.alarms, systems.values()))
        )
        assert rf.fuse(truth, systems, costs=costs, rules="or", folds=0).best.value == approx(least)


@allows(ABANDONS, BELOW_GUESSING)
def test_a_score_fuses_exactly_with_hard_labels():
    rng = np.random.default_rng(0)
    for _ in range(30):
        truth = small_truth(rng, 2)
        scores, said = tied_scores(rng, len(truth)), rng.integers(0, 2, len(truth))
        fusion = rf.fuse(truth, {"a": scores, "b": said}, rules="all", folds=0)
        for each in fusion.rules:
            rule = oracles.BOOLEAN[each.rule]
            errors = [(rule(a, said == 1) != truth).mean() for a in oracles.alarms(scores)]
            assert each.optimal and each.value == approx(min(errors))


@allows(ABANDONS)
def test_the_table_is_the_best_of_all_19683_rules():
    rng = np.random.default_rng(1)
    rules = np.array(list(itertools.product(range(3), repeat=9)))
    for _ in range(15):
        truth = small_truth(rng, 3, 40)
        first, second = rng.integers(0, 3, (2, len(truth)))
        costs, weights = uneven_costs(rng, 3), rng.uniform(0.1, 2, len(truth))
        least = (costs[truth, rules[:, 3 * first + second]] @ weights).min() / weights.sum()
        systems = {"a": first, "b": second}
        best = rf.fuse(truth, systems, costs=costs, weights=weights, rules="table", folds=0).best
        assert best.optimal and best.value == approx(least)


@allows(ABANDONS)
def test_unseen_and_tied_tuples_follow_the_best_single_system():
    truth = ["x", "y", "z", "x", "y", "z", "z"]
    systems = {"weak": list("xxxyyyx"), "good": list("xyzxyyz")}
    policy = rf.fuse(truth, systems, rules="table", folds=0).best.policy
    assert policy.predict({"weak": "z", "good": "y"}) == "y"
    assert policy.predict({"weak": "y", "good": "y"}) == "y"


@pytest.mark.parametrize("name", ["bayes-cost", "mcc", "balanced-accuracy"])
@pytest.mark.parametrize(("classes", "count"), [(2, 2), (2, 3), (3, 2)])
def test_in_sample_a_fusion_never_loses_to_its_parts(name, classes, count):
    rng = np.random.default_rng(2)
    truth = np.arange(60) % classes
    systems = {f"s{i}": noisy_probabilities(rng, truth, classes, 1) for i in range(count)}
    fusion = rf.fuse(truth, systems, name, rules=None if count == classes else "table", folds=0)
    assert fusion.in_sample_gain > 0
    assert rf.confusion(truth, fusion.best.policy.predict(systems)) == fusion.best.confusion
    assert fusion.gain is None and fusion.verdict == "not-shown"
    if count > 2 or classes > 2:
        assert not fusion.best.optimal


@allows(ABANDONS, BELOW_GUESSING)
def test_the_simplest_of_equal_rules_wins_and_reads_only_what_it_needs():
    truth, scores = two_class([1.0, 2.0], [3.0, 4.0])
    fusion = rf.fuse(truth, {"a": scores[::-1], "b": scores}, rules="all", folds=0)
    assert fusion.rule == "second"
    assert str(fusion.best.policy) == "1 if b ≥ 2.5, otherwise 0"
    assert fusion.best.policy.predict({"b": 3}) == 1


def test_fusion_keeps_close_and_huge_scores_apart():
    near = np.nextafter(1, 2)
    systems = {"a": [1, near, near], "b": [1.7e308, 1e308, 1.7e308]}
    fusion = rf.fuse([0, 0, 1], systems, folds=0)
    assert (fusion.rule, fusion.best.value) == ("and", 0)


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        (1, {}, "from 2 to 32"),
        (33, {}, "from 2 to 32"),
        (3, {"rules": "xor"}, "exactly two"),
        (2, {"rules": "maybe"}, "must be one of"),
        (2, {"rules": []}, "at least one"),
    ],
)
def test_bad_input(systems, options, message):
    with pytest.raises(rf.InputError, match=message):
        rf.fuse([0, 1], {f"s{index}": [0.1, 0.2] for index in range(systems)}, **options)
