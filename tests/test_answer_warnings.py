"""Warnings are about the advised policy, and few. A mixture is shown only when it does better."""

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from mark_samples import survey, survey_marks
from rocfold.report.answer import answer_to
from rocfold.report.words import Wording
from samples import ABANDONS, BELOW_GUESSING, EXAMPLES, data_file, quiet

pytestmark = quiet

RNG = np.random.default_rng(0)
TRUTH = (np.arange(400) % 10 == 0).astype(int)
GOOD, OTHER = 2.5 * TRUTH + RNG.normal(size=(2, 400))
WEAK = 0.4 * TRUTH + RNG.normal(size=400)
ANALYSES = [rf.recommend, rf.evaluate, rf.fuse]


def about(result, words):
    return [warning for warning in result.warnings if words in warning]


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_system_that_is_not_advised_draws_no_warning_of_its_policy(analysis):
    assert about(rf.evaluate(TRUTH, {"weak": WEAK}, folds=2), ABANDONS)
    assert analysis(TRUTH, {"good": GOOD, "weak": WEAK}, folds=2).warnings == ()


@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_advised_policy_is_judged_by_its_held_out_figures(analysis):
    order = ["benign", "early", "late"]
    result = analysis("truth", data_file("eoc.csv"), order=order, folds=3)
    name = result.name if analysis is rf.recommend else "CA125"
    advised = result.best if analysis is rf.recommend else result.systems[name]
    (warning,) = result.warnings
    found = advised.held_out.confusion.rates[1, 1]
    assert warning.startswith(f"{name}: the policy all but abandons 'early', with {found:.0%} ")
    assert "early:early=0.5" in warning


def test_a_class_that_is_served_only_as_tuned_is_warned_of():
    truth = np.repeat([0, 1], [90, 10])
    scores = np.where(truth == 1, 5.0, 0.0) + np.linspace(0, 1, 100)
    result = rf.evaluate(truth, scores, test=(truth, np.linspace(0, 1, 100)))
    assert result.best.confusion.rates[1, 1] == 1
    assert about(result, "abandons 1, with 0% decided rightly on held-out events")


def test_a_loss_that_was_asked_for_or_is_the_headline_is_no_warning():
    assert not about(rf.evaluate(TRUTH, WEAK, priors=[1, 0], folds=0), ABANDONS)
    strict = rf.evaluate(TRUTH, WEAK, limits={"fpr": 0.02}, folds=0)
    assert strict.best.value < 0.2 and not about(strict, ABANDONS)


@pytest.mark.parametrize(
    ("goal", "limit"),
    [("sensitivity", "fpr=0.1"), ("fmr", "tpr=0.9"), ("any:1", "tpr=0.9"), ("1:1", "fpr=0.1")],
)
def test_a_goal_that_a_constant_makes_perfect_is_told_a_limit(goal, limit):
    (warning,) = rf.evaluate(TRUTH, GOOD, goal, folds=0).warnings
    assert warning.startswith(f"{goal} is perfect if every event") and limit in warning
    assert rf.evaluate(TRUTH, GOOD, goal, limits=limit, folds=0).warnings == ()


def test_a_pooled_rate_alone_is_told_a_limit_on_another_class():
    result = rf.evaluate("truth", EXAMPLES / "vehicle.csv", "bus+opel:bus+opel", folds=0)
    (warning,) = result.warnings
    assert "is perfect if" in warning and warning.endswith("saab:saab=0.9.")


def test_a_budget_that_nothing_would_spend_is_warned_of():
    options = {"reject": True, "limits": {"any:reject": 0.1}, "folds": 0}
    assert about(rf.evaluate(TRUTH, GOOD, "bayes-cost", **options), "never pays")
    assert not about(rf.evaluate(TRUTH, GOOD, **options), "never pays")


@pytest.mark.parametrize("analysis", ANALYSES)
def test_systems_that_may_be_misread_share_one_line_even_if_not_advised(analysis):
    result = analysis(TRUTH, {"good": GOOD, "a": -GOOD, "b": -OTHER}, folds=0)
    (warning,) = about(result, BELOW_GUESSING)
    areas = ", ".join(f"{rf.auc(TRUTH, -scores):.3f}" for scores in (GOOD, OTHER))
    assert warning.startswith(f"a, b: the AUC is {areas},")


def test_columns_out_of_order_share_one_line():
    truth = np.arange(300) % 3
    scores = np.eye(3)[(truth + 1) % 3] * 2 + RNG.normal(size=(3, 300, 3))
    result = rf.evaluate(truth, dict(zip("abc", scores)), folds=0)
    (warning,) = about(result, "Check their order")
    assert warning.startswith("a: ") and warning.endswith("Likewise for b, c.")


def test_the_command_prints_a_warning_once(run, tmp_path):
    table = pd.read_csv(EXAMPLES / "sonar.csv")
    table.loc[:3, "low"] = None
    table.to_csv(tmp_path / "new.csv", index=False)
    flags = ["--positive", "mine", "--test", tmp_path / "new.csv", "--drop-missing"]
    assert run("fuse", EXAMPLES / "sonar.csv", *flags).err.count("were left out") == 1
    assert run("compare", EXAMPLES / "sonar.csv", "--positive", "rock").err.count("Warning") == 1


def test_the_command_warns_of_a_misread_when_no_policy_meets_the_limits(run):
    flags = ["--positive", "rock", "--limit", "tpr=0.7", "--limit", "fpr=0.4", "--folds", 0]
    refusal = run("evaluate", EXAMPLES / "sonar.csv", *flags)
    assert refusal.status == 1 and BELOW_GUESSING in refusal.err


def test_a_mixture_is_shown_only_if_it_gains_enough():
    truth, scores = rf.GaussianModel([0, 1.5]).draw(500)
    fine = rf.evaluate(truth, scores, limits={"fpr": 0.1}, folds=0)
    assert 0 < fine.best.mixture.value - fine.best.value < 0.03
    assert "mixture" not in str(fine)
    assert fine.to_dict()["systems"][fine.ranking[0]]["mixture"] is not None
    coarse = rf.evaluate(truth, (scores // 2) + 0.5, limits={"fpr": 0.2}, folds=0)
    assert "A random mixture meets the limits" in str(coarse)


@pytest.mark.parametrize("analysis", [rf.recommend, rf.evaluate])
def test_a_mixture_that_was_asked_for_is_told_apart_from_the_single_policy(analysis, tmp_path):
    truth, scores = rf.GaussianModel([0, 1.5]).draw(200)
    options = {"mixture": True, "save": tmp_path / "policy.json", "folds": 2}
    ratings = (scores // 2) + 0.5
    result = analysis(truth, ratings, limits={"fpr": 0.2}, **options)
    if analysis is rf.recommend:
        text = " ".join(result.details().split())
    else:
        answer = answer_to(result, Wording(result))
        text = " ".join([*answer.errors, *answer.certainty])
    best = result.best
    assert "Nothing was held out" not in text
    assert f"expect the tpr to be {best.mixture.value:.4g}" in text
    assert f"tpr is {best.value:.4g}, and held out it is {best.held_out.value:.4g}" in text
    assert rf.load_policy(options["save"]).kind == "mixture"

    idle = analysis(truth, ratings, "accuracy", limits={"fpr": 0.9}, **options)
    assert "No random mixture does better" in str(idle) and "as a random mixture" not in str(idle)
    assert rf.load_policy(options["save"]).tuned_for["expected"]["held_out"]


def test_the_verdict_on_detections_names_its_rival():
    result = rf.detections(survey("truth"), survey_marks(), folds=2)
    text = " ".join(str(result).split())
    assert result.rival.endswith("recalibrated")
    assert f"best single detector, {result.rival}," in text.split("What each")[0]
    (row,) = [line for line in str(result).splitlines() if line.endswith("best single detector")]
    assert row.startswith(result.rival)
    assert "repeat the choice among the detectors" in text


def test_detections_warn_of_a_class_that_is_hardly_found():
    no_boats = [mark for mark in survey("optical") if mark["category_id"] != 3]
    result = rf.detections(survey("truth"), {"optical": no_boats}, folds=0)
    assert about(result, "all but abandons 'boat', and finds 0% of such targets")
