from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog

import oracles
import rocfold as rf
from rocfold.families.public import bare_family
from rocfold.functionals.public import bare_functional
from rocfold.goals.limits import read_limits
from rocfold.goals.objective import Objective
from rocfold.goals.reading import read_goal
from rocfold.points.building import best_mixture_point, searched_point
from samples import (
    EXAMPLES,
    noisy_probabilities,
    small_truth,
    small_weights,
    tied_scores,
    uneven_costs,
)

SONAR = [EXAMPLES / "sonar.csv", "--positive", "mine"]


def rates(table):
    return table / table.sum(axis=-1, keepdims=True)


def objective_of(family, functional, limits):
    return Objective(
        read_goal(
            bare_functional(functional), read_limits(limits, bare_family(family).events.axes)
        ),
        bare_family(family).events,
    )


def test_two_classes_equal_brute_force():
    rng, infeasible = np.random.default_rng(0), 0
    for _ in range(80):
        truth = small_truth(rng, 2, 20)
        scores, weights = tied_scores(rng, len(truth)) + truth, small_weights(rng, len(truth))
        limits = {"fpr": rng.choice([0, 0.25, 0.5]), "ppv": rng.choice([0.1, 0.5, 0.75])}
        tables = [oracles.counts(truth, each, (2, 2), weights) for each in oracles.alarms(scores)]
        allowed = [
            table
            for table in tables[1:]
            if rates(table)[0, 1] <= limits["fpr"] + 1e-12
            and table[1, 1] / table[:, 1].sum() >= limits["ppv"] - 1e-12
        ]
        family = rf.family(truth, scores, weights=weights)
        if allowed:
            point = family.best("mcc", limits=limits)
            assert point.optimal and point.feasible
            assert point.value == approx(oracles.best("mcc", allowed))
        else:
            infeasible += 1
            with pytest.raises(rf.InfeasibleError, match="No policy meets") as caught:
                family.best("mcc", limits=limits)
            assert not caught.value.nearest.feasible and not caught.value.nearest.optimal
    assert 5 < infeasible < 60


def test_an_fpr_limit_alone_asks_for_the_best_tpr():
    truth, scores = rf.GaussianModel([0, 1]).draw(30)
    curve, point = rf.roc(truth, scores), rf.family(truth, scores).best(limits={"fpr": 0.1})
    assert point.value == curve(0.1) and point.policy.tuned_for["functional"] == "tpr"
    hull = curve.hull()
    assert point.mixture.optimal and point.mixture.value == approx(
        np.interp(0.1, hull.fpr, hull.tpr)
    )


@pytest.mark.parametrize(
    ("classes", "functional", "limits"),
    [
        (2, "declaration-rate", {"correct-given-declared": 0.85}),
        (2, "correct-given-declared", {"declaration-rate": 0.6, "fpr": 0.2}),
        (2, "bayes-cost", {"fpr": 0.05, "fnr": 0.1}),
        (3, "accuracy", {"0:1+2": 0.15, "2:2": 0.5}),
        (3, "worst-class-error", {"2:0": 0.04}),
        (4, "risk", {"worst-class-error": 0.55}),
    ],
)
def test_cuts_under_limits_equal_enumeration(classes, functional, limits):
    rng = np.random.default_rng(classes)
    for seed in range(25):
        truth, scores = rf.GaussianModel(range(classes)).draw(60 // classes, rng=seed)
        weights = small_weights(rng, len(truth))
        family = rf.family(truth, scores.round(1), weights=weights, reject=classes == 2)
        objective = objective_of(family, functional, limits)
        expected, found = (
            bare_family(family).enumerate().best(objective).bound,
            bare_family(family).search_large(objective),
        )
        if objective.has_value(expected):
            assert (
                objective.merit(bare_family(family).counts(found.policy))
                == approx(expected)
                == found.bound
            )
        else:
            assert not objective.has_value(found.bound)


def test_a_reject_band_is_proven_on_many_events():
    truth, scores = rf.GaussianModel([0, 2]).draw(20_000)
    family = rf.family(truth, scores, reject=True)
    point = family.best("correct-given-declared", limits={"declaration-rate": 0.5})
    assert point.optimal and point.policy.order == (0, "reject", 1)
    assert point.policy.cuts == approx((-0.05, 2.05), abs=0.25)
    assert point.declarations.declaration_rate >= 0.5


def test_many_classes_get_a_feasible_policy_the_best_mixture_and_a_true_bound():
    rng, gaps = np.random.default_rng(1), []
    for _ in range(8):
        truth, costs = np.arange(90) % 3, uneven_costs(rng, 3)
        family = rf.family(truth, noisy_probabilities(rng, truth, 3))
        objective = objective_of(family, rf.BayesCost(costs), {"0:1": 0.05, "2:2": 0.85})
        bare = bare_family(family)
        found = bare.search_large(objective)
        point = replace(
            searched_point(bare, found, objective),
            mixture=best_mixture_point(bare, found, objective),
        )
        every = rates(bare_family(family).enumerate().counts)
        values, limited = (every * costs).sum(axis=(1, 2)) / 3, [every[:, 0, 1], -every[:, 2, 2]]
        best = values[(limited[0] <= 0.05) & (limited[1] <= -0.85)].min()
        mixed = linprog(values, limited, [0.05, -0.85], [np.ones(len(values))], [1]).fun
        assert point.feasible and point.bound <= best + 1e-9 <= point.value + 2e-9
        assert point.mixture.optimal and point.mixture.value == approx(mixed)
        gaps.append(point.value / best - 1)
    assert np.mean(gaps) < 0.01


def test_pooled_rates_use_the_priors_and_know_their_direction():
    family = rf.Family.from_confusions(
        [[[6, 2, 2], [1, 8, 1], [0, 0, 10]]], labels=["a", "b", "c:d"]
    )
    limits = {"a+b:c:d": 0.5, "a+b:a+b": 0.5, ("a", "a"): 0.5}
    with pytest.raises(rf.InputError, match="floor or a ceiling"):
        family.best(limits={"a+b:a": 0.5})
    point = family.best(rf.BayesCost(priors=[0.6, 0.2, 0.2]), limits=limits)
    assert [own.direction for own in point.limits] == ["min", "max", "max"]
    assert [own.value for own in point.limits] == approx([0.175, 0.825, 0.6])


@pytest.mark.parametrize("kind", ["offsets", "bayes"])
def test_other_families_meet_limits(kind):
    truth = np.arange(600) % 3
    scores = noisy_probabilities(np.random.default_rng(2), truth, 3)
    for functional in ("risk", "macro-f1"):
        point = rf.family(truth, scores, kind=kind).best(functional, limits={"1:0": 0.02})
        assert 0.005 < rf.confusion(truth, point.policy.predict(scores)).rates[1, 0] <= 0.02


def test_held_out_limits_and_the_saved_record(run, tmp_path):
    saved = tmp_path / "policy.json"
    result = run("fuse", *SONAR, "--limit", "fpr=0.1", "--json", "--save", saved).json
    (tuned,), (unseen,) = result["fusion"]["limits"], result["fusion"]["held_out"]["limits"]
    assert result["functional"] == "tpr" and tuned["value"] <= 0.1 and tuned["status"] == "met"
    assert unseen["value"] == result["fusion"]["held_out"]["confusion"]["rock"]["mine"] / 97
    assert unseen["interval"][0] < unseen["value"] < unseen["interval"][1]
    assert rf.load_policy(saved).tuned_for["limits"] == [
        {"name": "fpr", "direction": "min", "limit": 0.1}
    ]


def test_limits_that_cannot_be_met_exit_1_with_the_nearest_miss(run, tmp_path):
    limits = ["--limit", "fpr=0.01", "--limit", "tpr=0.9", "--save", tmp_path / "p.json"]
    result = run("evaluate", *SONAR, *limits)
    assert result.status == 1 and "Nearest miss" in result.out and "against 0.01" in result.err
    assert not (tmp_path / "p.json").exists()


def test_a_system_that_breaks_the_limits_ranks_last():
    truth = [0, 0, 0, 0, 1, 1, 1, 1]
    systems = {"eager": [0, 0, 0, 1, 1, 1, 1, 1], "shy": [0, 0, 0, 0, 0, 0, 0, 1]}
    assert rf.evaluate(truth, systems, limits={"fpr": 0.1}, folds=0).ranking == ("shy", "eager")


def test_a_mixture_may_meet_limits_that_no_single_policy_does(run, write, tmp_path):
    path, saved = write("truth,s\n0,1\n1,2\n0,3\n1,4\n"), tmp_path / "p.json"
    options = ["--limit", "fpr=0.3", "--limit", "fnr=0.3", "--folds", 0, "--save", saved]
    assert "see --mixture" in run("evaluate", path, *options).err
    assert run("evaluate", path, *options, "--mixture").status == 0
    assert rf.load_policy(saved).kind == "mixture"
    assert run("apply", saved, path).out == run("apply", saved, path, "--seed", 0).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--limit", "fpr"], "NAME=VALUE"),
        (["--limit", "fpr<=0.1"], "needs no <"),
        (["--limit", "fpr=5"], "from 0 to 1"),
        (["--limit", "fpr=1%"], "Write 1% as 0.01"),
        (["--limit", "speed=1"], "truth:decision"),
        (["--limit", "mine:whale=0.1"], "'whale'"),
        (["--limit", "declaration-rate=0.9"], "--reject"),
        (["--mixture"], "applies under --limit"),
        (["--effort", "100"], "none is used here"),
        (["--confuser", "rock"], "two classes in the library"),
        (["--reject", "--family", "threshold"], "band"),
    ],
)
def test_bad_options(options, message, run):
    result = run("evaluate", *SONAR, *options)
    assert result.status == 2 and message in result.err
