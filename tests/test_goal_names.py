"""Users' own names for functionals, rates as goals, and budgets over all the events."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import oracles
import rocfold as rf
from mark_samples import crowded_coco
from rocfold.sklearn import TunedClassifier, scorer
from samples import EXAMPLES, noisy_probabilities, quiet, small_truth, small_weights, tied_scores

pytestmark = quiet

USUAL_NAMES = {
    "sensitivity": "tpr",
    "recall": "tpr",
    "precision": "ppv",
    "pd": "tpr",
    "pfa": "fpr",
    "fmr": "fpr",
    "fnmr": "fnr",
}
SONAR = [EXAMPLES / "sonar.csv", "--positive", "mine", "--folds", 0]
VEHICLE = [EXAMPLES / "vehicle.csv", "--folds", 0]
TRUTH, SCORES = rf.GaussianModel([0, 1.5]).draw(200)
THREE, ORDERED = rf.GaussianModel([0, 1.5, 3], labels=["car", "bmp", "t72"]).draw(60)
ORDER = ["car", "bmp", "t72"]
TARGETS = "bmp+t72:bmp+t72"


def share(table, rows, columns, priors=None):
    """The share of the rows' events that are in the columns."""
    if priors is not None:
        table = table / table.sum(axis=1, keepdims=True) * np.array(priors)[:, None]
    return table[np.ix_(rows, columns)].sum() / table[rows].sum()


def reloaded(policy, tmp_path):
    policy.save(tmp_path / "policy.json")
    return rf.load_policy(tmp_path / "policy.json")


@pytest.mark.parametrize(("name", "usual"), USUAL_NAMES.items())
def test_a_synonym_is_the_usual_functional_under_its_own_name(name, usual, tmp_path):
    worst = 0.2 if rf.functional(usual).direction == "min" else 0.8
    family = rf.family(TRUTH, SCORES)
    for goal in (None, "f1"):
        own = family.best(goal, limits={name.upper(): worst})
        expected = family.best(goal, limits={usual: worst})
        assert (own.confusion, own.optimal) == (expected.confusion, True)
        # Under fmr alone the goal is the share missed, and not the share found.
        is_of_misses = name == "fmr" and goal is None
        assert own.value == pytest.approx(1 - expected.value if is_of_misses else expected.value)
        assert own.limits[0].name == name
    point = pickle.loads(pickle.dumps(family.best(name.title(), limits={"accuracy": 0.7})))
    assert point.value == family.best(usual, limits={"accuracy": 0.7}).value
    checked = rf.check(reloaded(point.policy, tmp_path), TRUTH, SCORES)
    assert (checked.functional.name, checked.value) == (name, point.value)
    checked = rf.check(reloaded(own.policy, tmp_path), TRUTH, SCORES)
    assert (checked.limits[0].name, checked.limits[0].value) == (name, own.limits[0].value)


def test_a_synonym_has_the_same_guarantee_and_line_on_the_plot():
    own, usual = (
        rf.evaluate(TRUTH, SCORES, limits={name: 0.1}, guarantee=0.9, folds=0)
        for name in ("fmr", "fpr")
    )
    assert own.best.guaranteed and own.best.confusion == usual.best.confusion
    assert (own.functional.name, usual.functional.name) == ("fnmr", "tpr")
    assert "fmr ≤ 0.1" in [line.get_label() for line in own.plot().lines]


def test_a_saved_function_of_the_users_is_not_taken_for_a_synonym(tmp_path):
    own = rf.functional(lambda fpr, tpr: tpr - 3 * fpr, direction="max", name="recall")
    policy = reloaded(rf.family(TRUTH, SCORES).best(own).policy, tmp_path)
    # The first release saved such a function by its name alone, too.
    assert "settings" not in policy.tuned_for
    assert rf.check(policy, TRUTH, SCORES).functional.name == "risk"


@pytest.mark.parametrize("name", ["specificity", "tpr", "sensitivity"])
def test_one_floor_leaves_the_goal_at_the_fewest_errors(name):
    assert rf.evaluate(TRUTH, SCORES, limits={name: 0.9}, folds=0).functional.name == "bayes-cost"


def test_the_command_shows_the_names_that_were_typed(run):
    answer = run("evaluate", *SONAR, "--functional", "FNMR", "--limit", "FMR=0.1")
    assert "Goal: fnmr; lower is better; with fmr ≤ 0.1" in answer.out


@pytest.mark.parametrize("name", USUAL_NAMES)
def test_more_classes_are_refused_with_a_way_out_that_works(run, name):
    refusal = run("evaluate", *VEHICLE, "--limit", f"{name}=0.5")
    assert refusal.status == 2
    assert f"{name} needs two classes" in refusal.err and "--positive" in refusal.err
    assert run("evaluate", *VEHICLE, "--limit", f"{name}=0.5", "--positive", "bus").status == 0


@pytest.mark.parametrize(
    ("name", "advice"),
    [("Pfa", "counted per image"), ("recall", "then the goal"), ("precision", "To raise it")],
)
def test_detections_say_what_takes_the_place_of_a_name(name, advice):
    truth, marks = crowded_coco(np.random.default_rng(0))
    with pytest.raises(rf.InputError, match=advice):
        rf.detections(truth, marks, limits={name: 0.5})


@pytest.mark.parametrize(
    ("goal", "rows", "columns", "sign", "limit", "limited"),
    [
        ("1+2:1+2", [1, 2], [1, 2], 1, "0:1+2", ([0], [1, 2])),
        ("2:0+1", [2], [0, 1], -1, "any:2", ([0, 1, 2], [2])),
        ("any:0", [0, 1, 2], [0], -1, "0:1+2", ([0], [1, 2])),
        ("accuracy", None, None, 1, "*:1+2", ([0, 1, 2], [1, 2])),
    ],
)
def test_rates_as_goals_and_budgets_equal_brute_force(goal, rows, columns, sign, limit, limited):
    rng = np.random.default_rng(1)
    for _ in range(25):
        truth = small_truth(rng, 3, 14)
        # No cut lies above an infinite score, which could put a budget out of reach.
        scores = tied_scores(rng, len(truth)).clip(-9, 9) + truth + 0.5
        weights = small_weights(rng, len(truth))
        worst = rng.uniform(0.1, 0.6)
        priors = [0.6, 0.3, 0.1] if goal != "2:0+1" and rng.random() < 0.5 else None
        tables = [
            oracles.counts(truth, decided, (3, 3), weights)
            for decided in oracles.cut_decisions(scores, 3)
        ]
        values = [
            share(table, rows, columns, priors)
            if rows
            else 1 - oracles.bayes_cost(table, 1 - np.eye(3), priors)
            for table in tables
            if share(table, *limited, priors) <= worst
        ]
        family = rf.family(truth, scores, weights=weights)
        point = family.best(rf.functional(goal, priors=priors), limits={limit: worst})
        assert point.optimal
        assert point.value == pytest.approx(sign * max(sign * value for value in values))


def test_a_budget_on_alarms_equals_brute_force_in_a_boolean_fusion():
    rng = np.random.default_rng(2)
    for _ in range(15):
        truth = small_truth(rng, 2, 14)
        first, second = (tied_scores(rng, len(truth)) + truth for _ in range(2))
        tables = [
            oracles.counts(truth, rule(a, b), (2, 2))
            for a, b in itertools.product(oracles.alarms(first), oracles.alarms(second))
            for rule in (np.logical_and, np.logical_or)
        ]
        allowed = [table for table in tables if share(table, [0, 1], [1]) <= 0.31]
        fusion = rf.fuse(
            truth, {"a": first, "b": second}, limits={"any:1": 0.31}, rules=["and", "or"], folds=0
        )
        assert fusion.functional.name == "tpr"
        assert fusion.best.value == pytest.approx(max(share(each, [1], [1]) for each in allowed))


def test_a_review_budget_equals_brute_force_and_is_spent():
    rng = np.random.default_rng(3)
    for _ in range(25):
        truth = small_truth(rng, 2, 20)
        scores, weights = tied_scores(rng, len(truth)) + truth, small_weights(rng, len(truth))
        # The middle band is the third decision.
        tables = [
            oracles.counts(truth, bands, (2, 3), weights)[:, [0, 2, 1]]
            for bands in oracles.cut_decisions(scores, 3)
        ]
        allowed = [table for table in tables if share(table, [0, 1], [2]) <= 0.33]
        family = rf.family(truth, scores, weights=weights, reject=True)
        assert family.best(limits={"any:reject": 0.33}).value == pytest.approx(
            max(table.trace() / table[:, :2].sum() for table in allowed)
        )


@pytest.mark.parametrize("analysis", [rf.recommend, rf.evaluate, rf.fuse])
def test_a_rate_as_the_goal_is_pickled_saved_and_checked(analysis, tmp_path):
    systems = {"a": ORDERED, "b": ORDERED + np.random.default_rng(0).normal(size=len(THREE))}
    options = {"labels": ORDER, "order": ORDER, "limits": {"car:t72+bmp": 0.1}, "folds": 2}
    result = pickle.loads(pickle.dumps(analysis(THREE, systems, "t72+bmp:t72+bmp", **options)))
    best = result.best
    assert (result.functional.name, result.functional.direction) == (TARGETS, "max")
    assert best.value == pytest.approx(share(best.confusion.counts, [1, 2], [1, 2]))
    assert best.held_out.interval[0] < best.held_out.value <= best.held_out.interval[1]
    assert "the share of bmp and t72 events decided bmp or t72" in str(result)
    checked = rf.check(reloaded(best.policy, tmp_path), THREE, systems)
    assert (checked.functional.name, checked.value) == (TARGETS, pytest.approx(best.value))
    assert rf.compare(THREE, systems, TARGETS, **options).measure == TARGETS


def test_a_rate_is_a_functional_before_its_classes_are_known():
    confusion = rf.Confusion.from_counts([[8, 1, 1], [2, 5, 3], [0, 4, 6]], labels=ORDER)
    for spelling in (TARGETS, (["bmp", "t72"], ["bmp", "t72"])):
        rate = pickle.loads(pickle.dumps(rf.functional(spelling)))
        assert (rate.name, rate.direction, rate(confusion)) == (TARGETS, "max", 0.9)
    assert rf.functional("car:t72").direction == rf.functional("any:t72").direction == "min"
    assert rf.functional("any:car", priors=[0.5, 0.5, 0])(confusion) == pytest.approx(0.5)
    with pytest.raises(rf.InputError, match="`functional=` names 'tank'"):
        rf.functional("tank:t72")(confusion)
    with pytest.raises(rf.InputError, match="from the rates alone"):
        rf.functional("car:t72", priors="equal")(confusion)


def test_rejecting_a_confuser_is_maximised():
    truth = np.arange(150) % 3
    scores = noisy_probabilities(np.random.default_rng(0), truth, 3)
    result = rf.evaluate(truth, scores, "2:reject", confusers=2, limits={"0:0": 0.7}, folds=0)
    assert result.functional.direction == "max" and result.best.value > 0.5


def test_scikit_learn_takes_synonyms_and_rates():
    X = SCORES[:, None]
    tuned = TunedClassifier(LogisticRegression(), "1:1", limits={"Pfa": 0.1}, cv=2).fit(X, TRUTH)
    table = oracles.counts(TRUTH, tuned.predict(X), (2, 2))
    for name in ("Recall", "1:1"):
        assert scorer(name)(tuned, X, TRUTH) == pytest.approx(share(table, [1], [1]))
    assert scorer("any:1")(tuned, X, TRUTH) == pytest.approx(-share(table, [0, 1], [1]))


@pytest.mark.parametrize("analysis", [rf.recommend, rf.evaluate, rf.fuse])
@pytest.mark.parametrize("priors", [None, [0.8, 0.1, 0.1]])
def test_a_review_budget_counts_confusers_too(analysis, priors, tmp_path):
    rng = np.random.default_rng(4)
    truth = np.arange(150) % 3
    systems = {name: noisy_probabilities(rng, truth, 3) for name in "ab"}
    options = {"confusers": 2, "priors": priors, "limits": {"any:reject": 0.08}, "folds": 2}
    best = analysis(truth, systems, **options).best
    for figures in (best, best.held_out):
        sent = share(figures.confusion.counts, [0, 1, 2], [2], priors)
        assert figures.limits[0].value == pytest.approx(sent)
    assert 0 < best.limits[0].value <= 0.08
    low, high = best.held_out.limits[0].interval
    assert low <= best.held_out.limits[0].value < high
    policy = reloaded(best.policy, tmp_path)
    assert rf.check(policy, truth, systems).limits[0].value == pytest.approx(best.limits[0].value)


@pytest.mark.parametrize("goal", [None, "accuracy", "f1"])
def test_every_candidate_spends_a_budget_on_alarms(goal):
    systems = {"a": SCORES, "b": TRUTH + np.random.default_rng(6).normal(size=len(TRUTH))}
    result = rf.recommend(TRUTH, systems, goal, limits={"any:1": 0.3}, folds=0)
    for point in result.candidates.values():
        assert 0.25 < point.limits[0].value <= 0.3


def test_a_budget_is_checked_without_a_truth(tmp_path):
    best = rf.evaluate(TRUTH, SCORES, limits={"any:1": 0.2}, folds=0).best
    policy = reloaded(best.policy, tmp_path)
    (limit,) = rf.check(policy, scores=SCORES + 1).limits
    assert (limit.name, limit.status) == ("any:1", "broken")
    assert limit.value == pytest.approx(np.mean(policy.threshold <= SCORES + 1))


def test_a_guaranteed_budget_holds_as_often_as_promised():
    model = rf.GaussianModel([0, 1.5])
    rng = np.random.default_rng(5)
    true_shares = []
    for _ in range(60):
        truth = rng.integers(0, 2, 300)
        scores = 1.5 * truth + rng.normal(size=300)
        best = rf.evaluate(truth, scores, limits={"any:1": 0.3}, guarantee=0.9, folds=0).best
        true_shares.append(model.confusion(best.policy).rates[:, 1].mean())
    assert np.mean(np.array(true_shares) > 0.3) <= 0.1 and np.mean(true_shares) > 0.18
    with pytest.raises(rf.InputError, match="cannot cover the limit on any:1"):
        rf.evaluate(truth, scores, limits={"any:1": 0.3}, guarantee=0.9, priors="equal")


@pytest.mark.parametrize("other", ["yes", "a+b", "a:b"])
def test_a_class_named_any_keeps_its_name(other, tmp_path):
    truth = np.array(["any", other])[TRUTH]
    limits = {("any", other): 0.1, ("*", other): 0.3}
    best = rf.evaluate(truth, SCORES, positive=other, limits=limits, folds=0).best
    decided = best.policy.predict(SCORES) == other
    checked = rf.check(reloaded(best.policy, tmp_path), truth, SCORES)
    for found in (best.limits, checked.limits):
        assert {limit.name: limit.value for limit in found} == pytest.approx(
            {f"any:{other}": decided[TRUTH == 0].mean(), f"*:{other}": decided.mean()}
        )


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--budget 0.1", "add --reject and give --limit any:reject=0.1"),
        ("--limit review=0.1", "write any:reject, and add --reject"),
        ("--limit reject=0.1 --reject", "write any:reject."),
        ("--limit review-rate=0.1 --reject", "write any:reject."),
        ("--limit mine=0.1", "write any:mine."),
        ("--limit all:reject=0.1 --reject", "For every class, write any."),
        ("--limit any:reject=0.1", "Add --reject"),
        ("--limit mine+rock:mine=0.1", "write any:mine."),
    ],
)
def test_a_likely_misspelling_of_a_budget_is_told_the_right_one(run, flags, advice):
    refusal = run("recommend", *SONAR, *flags.split())
    assert refusal.status == 2 and advice in refusal.err


def test_a_decision_from_the_costs_can_have_a_budget(run, write):
    costs = write("truth,mine,rock,review\nmine,0,10,0.2\nrock,1,0,0.2\n", "costs.csv")
    saved = costs.with_name("policy.json")
    flags = ["--costs", costs, "--limit", "any:review=0.1", "--save", saved]
    assert run("evaluate", *SONAR, *flags).status == 0
    decided = rf.load_policy(saved).predict(pd.read_csv(EXAMPLES / "sonar.csv"))
    assert 0 < np.mean(decided == "review") <= 0.1
    assert json.loads(saved.read_text())["tuned_for"]["functional"] == "bayes-cost"
