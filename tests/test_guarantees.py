"""Dials, and the guarantees that turn them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import rocfold as rf
from rocfold.goals.goal import Goal
from rocfold.goals.limits import read_limits
from rocfold.inference.guarantee_split import tuning_events
from rocfold.inputs.truth import read_events
from rocfold.policies.dial import Mistake
from rocfold.policies.public import bare_policy
from samples import ABANDONS, LEAKAGE, allows, noisy_probabilities, tenths, two_class
from validation.guarantees import FRIENDS, friends_are_called_hostile

TRUTH = np.arange(300) % 3
GUARANTEED = {"guarantee": 0.95, "folds": 0}


def tuned(kind, rng):
    """Return a policy of this kind with the outputs that tuned it, ties and zeros among them."""
    score = np.round(TRUTH + rng.normal(size=300), 1)
    probabilities = {name: noisy_probabilities(rng, TRUTH, 3) for name in "ab"}
    coarse = (tenths(rng, 300, 3) + np.eye(3)[TRUTH] * (rng.random((300, 1)) < 0.5) * 1.0).copy()
    coarse /= coarse.sum(axis=1, keepdims=True)
    two = {name: (TRUTH > 0) + rng.normal(size=300) * scale for name, scale in (("a", 1), ("b", 2))}
    call, truth, systems, options = {
        "threshold": (rf.evaluate, np.minimum(TRUTH, 1), {"a": score}, {}),
        "reversed": (rf.evaluate, np.minimum(TRUTH, 1), {"a": -score}, {"lower": True}),
        "cutpoints": (rf.evaluate, TRUTH, {"a": score}, {"order": [0, 1, 2]}),
        "bands": (
            rf.evaluate,
            TRUTH,
            {"a": score},
            {"order": [0, 1, 2], "reject": True, "limits": {"correct-given-declared": 0.7}},
        ),
        "offsets": (rf.evaluate, TRUTH, {"a": np.log(probabilities["a"])}, {"family": "offsets"}),
        "multipliers": (rf.evaluate, TRUTH, {"a": coarse}, {"family": "multipliers"}),
        "bayes": (rf.evaluate, TRUTH, {"a": probabilities["a"]}, {"family": "bayes"}),
        "bayes with zeros": (rf.evaluate, TRUTH, {"a": coarse}, {"family": "bayes"}),
        "or": (rf.fuse, np.minimum(TRUTH, 1), two, {"rules": "or"}),
        "table": (rf.fuse, TRUTH, probabilities, {}),
    }[kind]
    policy = bare_policy(call(truth, systems, folds=0, **options).best.policy)
    sign = -1 if kind == "reversed" else 1
    return policy, {name: sign * scores for name, scores in systems.items()}


@allows(ABANDONS)
@pytest.mark.parametrize(
    "kind",
    [
        *("threshold", "reversed", "cutpoints", "bands", "offsets", "multipliers"),
        *("bayes", "bayes with zeros", "or", "table"),
    ],
)
def test_margins_say_which_events_each_policy_on_a_dial_gets_wrong(kind):
    policy, values = tuned(kind, np.random.default_rng(4))
    decisions = np.arange(len(policy.decisions))
    classes = [code for code in decisions if policy.decisions[code] != "reject"]
    turns = 0
    for right in classes:
        for wrong in [decisions != right, *(decisions == one for one in decisions if one != right)]:
            dial = policy.dial(Mistake(policy.decisions[right], right, wrong), values)
            settings = dial.margins(values).settings
            levels = np.unique(np.r_[0, settings[(settings > 0) & (settings < np.inf)]].round(9))
            for low, high in list(zip(levels, [*levels[1:], levels[-1] + 1]))[::3]:
                is_wrong = wrong[dial.policy_between(low, high).decide(values)]
                may_be_wrong = settings > (low + high) / 2
                assert not (is_wrong & ~may_be_wrong).any()
                # A table may turn wrong again, and a tie of zeros cannot be moved either way.
                is_exact = kind not in ("table", "multipliers")
                assert not is_exact or (is_wrong == may_be_wrong).all()
                turns += 1
    assert turns > 10


def goal_for(events, limits):
    goal = Goal(None, read_limits(limits, events.axes))
    return replace(goal, risk=0.05)


@pytest.mark.parametrize(("friends", "errors"), [(309, 0), (400, 0), (800, 1), (3000, 12)])
def test_the_test_takes_no_more_friends_than_its_errors_need(friends, errors):
    events = read_events(np.repeat([0, 1, 2], [friends, 50, 50]))
    is_tested = ~tuning_events(events, goal_for(events, {(0, 2): 0.01}))
    assert not is_tested[friends:].any() and is_tested.sum() <= friends - 10
    assert 0.04 < binom.cdf(errors, is_tested.sum(), 0.01) <= 0.05


def test_a_tested_group_tunes_nothing():
    group = np.arange(900) // 3
    events = read_events(np.arange(900) % 3, group=group)
    may_tune = tuning_events(events, goal_for(events, {(0, 2): 0.05}))
    assert (may_tune.reshape(-1, 3) == may_tune[::3, None]).all() and 0.2 < may_tune.mean() < 0.5


@pytest.mark.parametrize(
    ("analysis", "systems"), [(rf.evaluate, 1), (rf.fuse, 3), (rf.recommend, 1), (rf.recommend, 3)]
)
def test_400_friends_buy_a_policy_as_useful_as_one_order_statistic(analysis, systems):
    world = FRIENDS.having(systems=systems)
    found = [
        friends_are_called_hostile(analysis, world, np.random.default_rng(seed))
        for seed in range(9)
    ]
    assert all(outcome.occurred is not None for outcome in found)
    assert np.median([outcome.size for outcome in found]) >= 0.9


def test_the_refusal_names_the_friends_that_it_takes():
    options = {"limits": {(0, 2): 0.01}, **GUARANTEED}
    sample = FRIENDS.having(common=308).draw(np.random.default_rng(0))
    with pytest.raises(rf.InfeasibleError, match="at least 309 independent events of class 0"):
        rf.evaluate(sample.truth, sample.systems, **options)
    sample = FRIENDS.having(common=309).draw(np.random.default_rng(0))
    assert rf.evaluate(sample.truth, sample.systems, **options).best.guaranteed


@allows(ABANDONS)
def test_a_choice_at_the_whole_risk_owes_nothing_to_the_tested_friends():
    sample = FRIENDS.draw(np.random.default_rng(1))
    options = {"limits": {(0, 2): 0.01}, **GUARANTEED}
    before = rf.evaluate(sample.truth, sample.systems, **options)
    events = read_events(sample.truth)
    tested = np.flatnonzero(~tuning_events(events, goal_for(events, options["limits"])))
    winner = before.ranking[0]
    sample.systems[winner][tested[0]] = [1e-9, 1e-9, 1 - 2e-9]
    after = rf.evaluate(sample.truth, sample.systems, **options)
    assert after.ranking == before.ranking and after.best.value > before.best.value + 0.1
    assert "settled without the events that test the guarantee" in " ".join(str(after).split())


@allows(LEAKAGE)
def test_a_fixed_label_is_tested_on_every_event():
    truth = ["a"] * 59 + ["b"] * 30 + ["c"] * 30
    assert rf.evaluate(truth, truth, limits={"a:c": 0.05}, **GUARANTEED).best.guaranteed


def test_with_groups_the_mean_of_their_own_rates_is_guaranteed():
    # The long groups are all easy, so the share of all events understates a new group's chance.
    sizes = [10] * 150 + [1] * 50
    negatives = [*np.linspace(-9, -8, 1500), *range(50)]
    truth, scores = two_class(negatives, np.arange(100) + 0.5)
    group = np.r_[np.repeat(np.arange(200), sizes), 1000 + np.arange(100)]
    result = rf.evaluate(truth, scores, limits={"fpr": 0.1}, group=group, **GUARANTEED)
    alarming_groups = (np.arange(50) >= result.best.policy.threshold).sum()
    assert alarming_groups >= 8 and binom.cdf(alarming_groups, 200, 0.1) <= 0.05
    assert "for the mean of the groups' own rates" in str(result)
    assert result.best.policy.tuned_for["guarantee_over"] == "groups"


def scenes(with_targets, seed):
    """Return 150 scenes of eight events, of which the first few have four targets each."""
    group = np.arange(1200) // 8
    truth = (group < with_targets) & (np.arange(1200) % 8 < 4)
    rng = np.random.default_rng(seed)
    return truth, {name: 3 * truth + rng.normal(size=1200) for name in "ab"}, group


@pytest.mark.parametrize("seed", range(6))
def test_targets_in_three_scenes_are_still_found(seed):
    truth, systems, group = scenes(3, seed)
    options = {"limits": {"fpr": 0.05}, "group": group, "rng": seed, **GUARANTEED}
    best = rf.recommend(truth, systems, **options).best
    assert best.guaranteed and best.value > 0.7


def test_a_class_that_is_left_no_scene_to_tune_on_is_named():
    truth, systems, group = scenes(2, seed=0)
    with pytest.raises(rf.InfeasibleError, match="Class True is in too few groups"):
        rf.recommend(truth, systems, limits={"fpr": 0.05}, group=group, **GUARANTEED)


def detectors(seed, size):
    truth = np.arange(size) % 2
    rng = np.random.default_rng(seed)
    return truth, {name: 1.5 * truth + rng.normal(size=size) for name in "ab"}


@pytest.mark.parametrize("seed", range(4))
def test_a_table_that_rejects_on_disagreement_can_be_given_a_review_budget(seed):
    costs = pd.DataFrame([[0, 1, 0.2], [1, 0, 0.2]], columns=[0, 1, "reject"])
    options = {"costs": costs, "limits": {(1, "reject"): 0.2}, "rng": seed, **GUARANTEED}
    best = rf.fuse(*detectors(seed, 300), **options).best
    assert best.guaranteed and best.value < 0.2


@allows(ABANDONS)
@pytest.mark.parametrize(("rules", "limit"), [("nand", 0.1), ("all", 0.015)])
def test_a_rule_that_decides_against_its_systems_does_not_lose_the_guarantee(rules, limit):
    for seed in range(4):
        options = {"rules": rules, "limits": {"fpr": limit}, "rng": seed, **GUARANTEED}
        assert rf.fuse(*detectors(seed, 600), **options).best.guaranteed


@allows(LEAKAGE, "rejecting costs as much")
def test_a_class_just_above_the_bar_is_not_lost_at_the_first_turn():
    outputs = np.array([[0.999, 0.001]] * 3 + [[0.4, 0.6], [0.2, 0.8], [0.1, 0.9]] * 3)
    truth = ["a"] * 3 + ["b"] * 9
    tuned = rf.evaluate(truth, outputs, family="multipliers", reject=True, folds=0).best.policy
    start = replace(bare_policy(tuned), terms=np.array([1.01, 2.0, 1.0]))
    values = {start.source.name: outputs}
    dial = start.dial(Mistake("confuser", 2, np.array([True, True, False])), values)
    # This is far enough to reject the least sure of class b.
    decided = dial.policy_between(0.19, 0.2).decide(values)
    assert decided.tolist() == [0] * 3 + [2, 1, 1] * 3
