import numpy as np
import pandas as pd
import pytest
from pytest import approx

import oracles
import rocfold as rf
from samples import (
    ABANDONS,
    EXAMPLES,
    allows,
    frame,
    noisy_probabilities,
    small_truth,
    small_weights,
    tied_scores,
)


def test_the_band_equals_brute_force_with_a_confuser():
    rng = np.random.default_rng(0)
    for _ in range(50):
        truth = small_truth(rng, 3)
        scores, weights = tied_scores(rng, len(truth)), small_weights(rng, len(truth))
        costs = np.array([[0, 5, 1], [9, 0, 2], [3, 4, 0.0]])
        least = min(
            oracles.bayes_cost(
                oracles.counts(truth, np.array([0, 2, 1])[own], (3, 3), weights), costs
            )
            for own in oracles.cut_decisions(scores, 3)
        )
        family = rf.family(truth, scores, kind="cutpoints", weights=weights, confusers=[2])
        point = family.best(rf.BayesCost(costs))
        assert point.optimal and point.value == approx(least)
        assert point.confusion.decisions == (0, 1, "reject")


def test_costs_may_name_a_decision_that_is_no_class(run, write):
    path = write("truth,s\ntank,5\ntruck,1\ntank,3\ntruck,3\n")
    costs = write("truth,tank,truck,refer\ntank,0,10,1\ntruck,4,0,1\n", "costs.csv")
    system = run("evaluate", path, "--positive", "tank", "--costs", costs, "--json").json[
        "systems"
    ]["s"]
    assert (system["value"], system["policy"]["order"]) == (0.5, ["truck", "refer", "tank"])
    family = rf.family([1, 0, 1, 0], [5, 1, 3, 3])
    assert family.best(rf.BayesCost([[0, 4, 1], [10, 0, 1]])).policy.predict(3) == "reject"


def test_the_denominators_are_library_events():
    truth, said = list("aaaabbxx"), ["a", "a", "b", "reject", "b", "reject", "a", "reject"]
    point = rf.family(truth, said, confusers="x").best()
    assert point.declarations.declaration_rate == approx(4 / 6)
    assert point.declarations.correct_given_declared == approx(3 / 4)
    assert point.declarations.confuser_acceptance == {"x": 0.5}
    assert point.value == 0.5


@pytest.mark.parametrize("form", [lambda scores: scores, np.log, lambda scores: 100 * scores])
def test_a_confusers_own_score_does_not_leak(form):
    rng, truth = np.random.default_rng(1), np.arange(400) % 4
    library = noisy_probabilities(rng, truth % 3, 3)

    def scores(own):
        return form(np.column_stack([library * (1 - own[:, None]), own]))

    telling, mute = scores(np.where(truth == 3, 0.875, 0.5)), scores(np.full(400, 0.5))
    policy = rf.family(truth, telling, confusers=[3]).best().policy
    decided = policy.predict(telling).tolist()
    assert rf.family(truth, mute, confusers=[3]).best().policy.predict(mute).tolist() == decided
    for same in (mute, telling[:, :3], pd.DataFrame(telling).iloc[:, ::-1]):
        assert policy.predict(same).tolist() == decided


@allows(ABANDONS)
def test_each_confuser_is_also_left_out_of_the_tuning(run):
    table, confusers = frame("landsat6.csv"), ["cotton_crop", "vegetation_stubble"]
    options = {"system": "visible", "folds": 0}
    point = rf.evaluate("truth", table, confusers=confusers, **options).best
    seen = table[table.truth != "cotton_crop"].drop(columns="visible.cotton_crop")
    policy = rf.evaluate("truth", seen, confusers="vegetation_stubble", **options).best.policy
    accepted = (policy.predict(table[table.truth == "cotton_crop"]) != "reject").mean()
    assert point.unseen_confusers["cotton_crop"] == approx(accepted, abs=0.02)
    assert accepted > point.declarations.confuser_acceptance["cotton_crop"] + 0.2
    flags = [word for label in confusers for word in ("--confuser", label)]
    out = run("evaluate", EXAMPLES / "landsat6.csv", *flags, "--folds", 0).out
    assert "if left out of the tuning" in out and "a confuser's" in out


def test_ordered_classes_get_a_band_between_each_two():
    truth, scores = rf.GaussianModel([0, 3, 6]).draw(300)
    costs = np.column_stack([10 - 10 * np.eye(3), np.ones(3)])
    point = rf.family(truth, scores, reject=True).best(rf.BayesCost(costs))
    assert point.optimal and point.policy.order == (0, "reject", 1, "reject", 2)
    assert point.policy.predict([0, 1.5, 3, 4.5, 6]).tolist() == [0, "reject", 1, "reject", 2]


def test_a_band_that_gains_nothing_is_closed():
    truth, scores = rf.GaussianModel([0, 1]).draw(50)
    point = rf.family(truth, scores, reject=True).best(limits={"fpr": 0.1})
    assert point.declarations.declaration_rate == 1


def test_rejecting_that_cannot_pay_draws_a_warning():
    with pytest.warns(rf.RocfoldWarning, match="never pays"):
        rf.evaluate([0, 1], [0.1, 0.9], reject=True, folds=0)
