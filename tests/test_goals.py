"""A saved goal is the goal, and a user's function is never taken for a built-in."""

import numpy as np
import pytest
from pytest import approx

import rocfold as rf
from rocfold.functionals.registry import FUNCTIONALS
from samples import ABANDONS, allows, frame

SONAR = frame("sonar.csv")
TRUTH = (SONAR.truth == "mine").astype(int)
MISSES_DEAR = [[0, 1], [9, 0]]
ALARMS_DEAR = [[0, 3], [1, 0]]


def saved_and_checked(point, truth, scores, folder):
    point.policy.save(folder / "policy.json")
    return rf.check(folder / "policy.json", truth, scores)


def assert_same_goal(point, checked):
    assert checked.value == approx(point.value)
    assert [str(limit) for limit in checked.limits] == [str(limit) for limit in point.limits]
    assert [limit.value for limit in checked.limits] == approx(
        [limit.value for limit in point.limits]
    )
    assert not checked.broken


@pytest.mark.parametrize("name", FUNCTIONALS)
def test_every_functional_is_read_back_as_goal_and_as_limit(name, tmp_path):
    family = rf.family(TRUTH, SONAR.low, reject="declar" in name)
    priors = None if FUNCTIONALS[name].on_rates else [0.8, 0.2]
    functional = rf.functional(name, priors=priors)
    point = family.best(functional)
    assert_same_goal(point, saved_and_checked(point, TRUTH, SONAR.low, tmp_path))
    limited = family.best("accuracy", limits={functional: point.value})
    assert_same_goal(limited, saved_and_checked(limited, TRUTH, SONAR.low, tmp_path))


@pytest.mark.parametrize(
    ("functional", "limits"),
    [
        (rf.BayesCost(MISSES_DEAR), {rf.BayesCost(ALARMS_DEAR): 0.6}),
        ("accuracy", {rf.BayesCost(MISSES_DEAR): 0.9, rf.BayesCost(ALARMS_DEAR): 0.9}),
        ("accuracy", {rf.functional("ppv", priors=[0.1, 0.9]): 0.96}),
        (rf.BayesCost(priors=[0.7, 0.3]), {rf.functional("npv", priors=[0.95, 0.05]): 0.97}),
        ("tpr", {rf.functional("ppv", priors="equal"): 0.7, "npv": 0.5}),
    ],
    ids=["costs", "two costs", "priors", "two priors", "priors for one limit"],
)
def test_a_limit_keeps_costs_and_priors_of_its_own(functional, limits, tmp_path):
    point = rf.family(TRUTH, SONAR.low).best(functional, limits=limits)
    assert_same_goal(point, saved_and_checked(point, TRUTH, SONAR.low, tmp_path))


def test_a_rate_is_read_back_whatever_its_classes_are_called(tmp_path):
    labels = ["a", "b", "a+b", "c"]
    truth = np.array(labels * 30)
    scores = np.arange(120) % 4 + np.random.default_rng(0).normal(size=120)
    limits = {(("a", "b"), "c"): 0.05, ("a+b", "c"): 0.3}
    point = rf.family(truth, scores, order=labels).best(limits=limits)
    assert point.limits[0].value != point.limits[1].value
    assert_same_goal(point, saved_and_checked(point, truth, scores, tmp_path))


def test_a_function_called_risk_is_no_error_rate(tmp_path):
    def risk(confusion):
        return 5 * confusion.counts[1, 0] + confusion.counts[0, 1]

    result = rf.evaluate(TRUTH, SONAR.low, rf.functional(risk, direction="min"))
    assert f" {result.best.value:g} " in str(result) and "decided wrongly" not in str(result)
    with pytest.warns(rf.RocfoldWarning, match="'risk' was a function of your own"):
        checked = saved_and_checked(result.best, TRUTH, SONAR.low, tmp_path)
    assert checked.expected_value is None


def test_a_limit_on_a_function_called_fpr_is_no_false_positive_rate(tmp_path):
    misses = rf.functional(lambda fpr, tpr: 100 * (1 - tpr), direction="min", name="fpr")
    result = rf.evaluate(TRUTH, SONAR.low, limits={misses: 10})
    assert result.functional.name == "bayes-cost"
    with pytest.warns(rf.RocfoldWarning, match="'fpr' was a function of your own"):
        assert saved_and_checked(result.best, TRUTH, SONAR.low, tmp_path).limits == ()


def test_a_function_called_auc_is_compared_held_out():
    auc = rf.functional(lambda fpr, tpr: tpr - fpr, direction="max", name="auc")
    assert "held-out auc" in str(rf.compare(TRUTH, SONAR[["low", "high"]], auc))


@allows(ABANDONS)
def test_a_result_holds_the_functional_that_it_was_given():
    cost = rf.BayesCost(MISSES_DEAR)
    assert rf.evaluate(TRUTH, SONAR.low, cost, folds=0).functional == cost
    assert isinstance(rf.functional("bayes-cost"), rf.BayesCost)
    assert rf.functional("f1") == rf.functional("F1") != rf.functional("ppv")
