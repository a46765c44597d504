"""Prices, budgets, and the cascades that ask a dear system only when it is needed."""

import csv
import io
import itertools
import json
import pickle
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from rocfold.cascades.cut_search import Pair, best_cuts
from rocfold.ordering.lines import Line
from samples import (
    BELOW_GUESSING,
    EXAMPLES,
    LEAKAGE,
    allows,
    frame,
    noisy_probabilities,
    quiet,
    small_truth,
    small_weights,
    tied_scores,
    uneven_costs,
)

# A dear system is meant to be far better than a cheap one.
pytestmark = allows(LEAKAGE)

PRICES = {"cheap": 1, "dear": 20}


def cheap_and_dear(size, seed=0, classes=2):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % classes
    if classes == 2:
        signals = {"cheap": 2.0, "dear": 3.5}
        return truth, {name: truth * gap + rng.normal(size=size) for name, gap in signals.items()}
    signals = {"cheap": 2.0, "dear": 4.0}
    return truth, {
        name: noisy_probabilities(rng, truth, classes, gap) for name, gap in signals.items()
    }


def least_by_brute_force(truth, systems, weights, costs, prices, budget):
    """The least cost of two cuts and a threshold; without a budget, with the price added."""
    shares = np.ones(len(truth)) if weights is None else weights
    shares = shares / shares.sum()
    least = np.inf
    for first, second in itertools.permutations(systems, 2):
        ranks = [np.unique(systems[name], return_inverse=True)[1] for name in (first, second)]
        cuts = itertools.combinations_with_replacement(range(ranks[0].max() + 2), 2)
        for (low, high), between in itertools.product(cuts, range(ranks[1].max() + 2)):
            asks = (ranks[0] >= low) & (ranks[0] < high)
            decided = np.where(asks, ranks[1] >= between, ranks[0] >= high).astype(int)
            price = prices[first] + prices[second] * shares[asks].sum()
            cost = shares @ costs[truth, decided]
            if budget is None:
                least = min(least, cost + price)
            elif price <= budget + 1e-10:
                least = min(least, cost)
    return least


@quiet
@pytest.mark.parametrize("seed", range(60))
def test_the_proven_cascade_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    truth = small_truth(rng, 2, most=24)
    names = "abc"[: 2 + seed % 2]
    systems = {name: tied_scores(rng, len(truth)) + truth * rng.integers(3) for name in names}
    weights = small_weights(rng, len(truth))
    costs = uneven_costs(rng, 2)
    prices = dict(zip(names, rng.choice([0.0, 0.05, 0.2, 1.0], 3)))
    prices["b"] += 0.1
    budget = None if seed % 3 == 0 else min(prices.values()) + rng.choice([0, 0.05, 0.1, 0.5])
    result = rf.recommend(
        truth, systems, costs=costs, weights=weights, prices=prices, budget=budget, folds=0
    )
    point = result.candidates["cut cascade"]
    least = least_by_brute_force(truth, systems, weights, costs, prices, budget)
    assert point.value + (point.price if budget is None else 0) == pytest.approx(least)
    assert point.optimal and point.feasible and result.best.feasible
    decided = point.policy.predict(systems)
    assert np.average(costs[truth, decided], weights=weights) == pytest.approx(point.value)


def test_a_search_that_is_cut_short_gives_a_true_bound():
    truth, systems = cheap_and_dear(3000)
    shares = np.full(len(truth), 1 / len(truth))
    lines = Line(systems["cheap"]), Line(np.random.default_rng(1).normal(size=len(truth)))
    losses = np.eye(2)[1 - truth] * shares[:, None]
    pair = Pair(lines, losses, shares, first_loss=0, second_loss=0, allowance=0.3)
    every = min(pair.best_within(cut, cut).loss for cut in range(pair.thresholds))
    _, found, bound = best_cuts([pair], most_passes=10)
    assert bound < every <= found.loss + 1e-12
    _, found, bound = best_cuts([pair], most_passes=10**6)
    assert bound == found.loss == pytest.approx(every)


@pytest.mark.parametrize("classes", [2, 4])
def test_it_keeps_the_budget_and_beats_asking_when_unsure(classes):
    truth, systems = cheap_and_dear(1500, classes=classes)
    new_truth, new = cheap_and_dear(40_000, seed=1, classes=classes)
    costs = uneven_costs(np.random.default_rng(3), classes)
    result = rf.recommend(truth, systems, costs=costs, prices=PRICES, budget=5)
    best = result.best
    assert (result.name, result.verdict) == ("cascade", "better")
    assert 4.9 < best.price <= 5 and best.held_out.price == pytest.approx(5, rel=0.05)
    asked = best.policy.asked(new)
    assert asked["cheap"].all() and 1 + 20 * asked["dear"].mean() == pytest.approx(5, rel=0.1)
    cost = costs[new_truth, best.policy.predict(new)].mean()
    assert best.held_out.interval[0] < cost < best.held_out.interval[1]
    if classes == 2:
        odds = np.exp([2 * new["cheap"] - 2, 3.5 * new["dear"] - 3.5**2 / 2])
        new = dict(zip(new, np.stack([1 / (1 + odds), odds / (1 + odds)], axis=-1)))
    confidence = new["cheap"].max(axis=1, keepdims=True)
    by_script = np.where(confidence < np.quantile(confidence, 0.2), new["dear"], new["cheap"])
    # For two classes the script was told the true law of the scores, which no user knows.
    handicap = 1.05 if classes == 2 else 1
    assert cost < handicap * costs[new_truth, (by_script @ costs).argmin(axis=1)].mean()
    assert not result.candidates["score fusion"].feasible
    prices = [point.price for point in result.price_curve]
    assert prices == sorted(prices) and 1 < prices[0] < 2 < 15 < prices[-1] < 21
    assert result.price_curve[-1].value < result.price_curve[0].value / 2


def test_without_a_budget_the_prices_add_to_the_costs():
    truth, systems = cheap_and_dear(2000)
    paid = []
    for dear in (1e-5, 0.03, 5):
        result = rf.recommend(truth, systems, prices={"dear": dear}, folds=0)
        totals = [point.value + point.price for point in result.candidates.values()]
        assert result.best.value + result.best.price < min(totals) + 0.005
        paid.append(result.best.policy.asked(systems)["dear"].mean())
    assert paid[0] > 0.9 and 0.2 < paid[1] < 0.8 and paid[2] == 0
    assert result.name == "cheap recalibrated"


def test_a_gain_counts_the_price_where_that_adds():
    truth, systems = cheap_and_dear(2000)
    result = rf.recommend(truth, systems, prices={"cheap": 0.01, "dear": 0.06})
    ours, theirs = result.best.held_out, result.candidates[result.rival].held_out
    assert result.gain.value == pytest.approx(theirs.value + theirs.price - ours.value - ours.price)


def test_a_budget_that_affords_everything_gives_the_fusion():
    result = rf.recommend(*cheap_and_dear(400), prices=PRICES, budget=21, folds=0)
    assert (result.name, result.best.price) == ("score fusion", 21)


@allows(BELOW_GUESSING)
def test_the_order_is_not_just_that_of_the_prices():
    truth, systems = cheap_and_dear(3000)
    rng = np.random.default_rng(5)
    systems |= {"noise": rng.normal(size=len(truth)), "free": rng.normal(size=len(truth))}
    result = rf.recommend(truth, systems, prices={**PRICES, "noise": 0.9}, budget=3, folds=0)
    assert result.candidates["cascade"].policy.stages == (("free",), ("cheap",), ("dear",))


def test_the_price_is_a_mean_at_the_stated_priors():
    truth, systems = cheap_and_dear(2000)
    priors = {0: 0.95, 1: 0.05}
    result = rf.recommend(truth, systems, prices=PRICES, budget=4, priors=priors, folds=0)
    for name in ("cascade", "cut cascade"):
        asked = result.candidates[name].policy.asked(systems)["dear"]
        share = sum(prior * asked[truth == label].mean() for label, prior in priors.items())
        assert result.candidates[name].price == pytest.approx(1 + 20 * share)
        assert 1 + 20 * share <= 4


@quiet
@pytest.mark.parametrize(
    "options",
    [
        {"limits": {"0:1": 0.01}},
        {"limits": {"0:1": 0.04}, "guarantee": 0.9},
        {"functional": "macro-f1"},
        {"functional": "worst-class-error"},
        {"costs": np.c_[1 - np.eye(3), [0.2] * 3], "limits": {"declaration-rate": 0.95}},
        {"confusers": [2]},
        {"limits": {"0:1": 0.03}, "by": np.arange(1200) // 3 % 2, "limits_in_each": True},
    ],
    ids=lambda options: "+".join(options),
)
def test_a_cascade_serves_every_kind_of_goal(options):
    truth, systems = cheap_and_dear(1200, classes=3)
    result = rf.recommend(truth, systems, prices=PRICES, budget=6, folds=2, **options)
    point = result.candidates["cascade"]
    alone = result.candidates["cheap recalibrated"]
    sign = 1 if result.functional.direction == "min" else -1
    assert point.feasible and 5.8 < point.price <= 6
    assert sign * point.held_out.value < sign * alone.held_out.value
    checked = rf.check(point.policy, truth, systems)
    assert np.array_equal(checked.confusion.counts, point.confusion.counts)
    assert checked.price == pytest.approx(point.price)
    assert str(result).startswith("Deploy the cascade")


@pytest.fixture(scope="module", params=["cascade", "cut cascade"])
def point(request):
    result = rf.recommend(*cheap_and_dear(600), prices=PRICES, budget=6, folds=0)
    return result.candidates[request.param]


def test_functions_are_called_only_for_the_events_that_ask(point, tmp_path):
    _, new = cheap_and_dear(300, seed=2)
    policy = pickle.loads(pickle.dumps(point.policy))
    expected = policy.predict(new)
    asks = policy.asked(new)["dear"]
    calls = []

    def dear_for(rows):
        calls.append(rows)
        return new["dear"][rows]

    assert np.array_equal(policy.predict({"cheap": new["cheap"], "dear": dear_for}), expected)
    assert len(calls) == 1 and np.array_equal(calls[0], np.flatnonzero(asks))
    policy.export(tmp_path / "predict.py")
    for predict in (policy.predict, runpy.run_path(tmp_path / "predict.py")["predict"]):
        calls.clear()
        events = [
            {"cheap": lambda row=row: new["cheap"][row], "dear": lambda row=row: dear_for(row)}
            for row in range(300)
        ]
        assert list(map(predict, events)) == expected.tolist()
        assert calls == np.flatnonzero(asks).tolist()
    assert policy.asked({"cheap": 9.0}) == {"cheap": True, "dear": False}
    assert len(policy.predict({"cheap": [], "dear": []})) == 0


def test_apply_and_check_need_only_the_cells_that_are_asked(point, run, tmp_path):
    truth, systems = cheap_and_dear(600)
    asks = point.policy.asked(systems)["dear"]
    table = pd.DataFrame({"truth": truth, **systems})
    table.loc[~asks, "dear"] = np.nan
    saved, scores = tmp_path / "policy.json", tmp_path / "scores.csv"
    point.policy.save(saved)
    table.to_csv(scores, index=False)
    applied = pd.read_csv(io.StringIO(run("apply", saved, scores).out))
    assert applied.asked.tolist() == np.where(asks, "cheap+dear", "cheap").tolist()
    assert np.array_equal(pd.crosstab(applied.truth, applied.decision), point.confusion.counts)
    checked = run("check", saved, scores, "--json").json
    assert checked["confusion"] == point.confusion.to_dict()
    assert checked["price"] == pytest.approx(point.price) and not checked["drift"]["detected"]
    assert rf.check(saved, scores=table.drop(columns="truth")).price == pytest.approx(point.price)

    row = int(asks.argmax())
    table.loc[row, "dear"] = np.nan
    table.to_csv(scores, index=False)
    refused = run("apply", saved, scores)
    assert refused.status == 2 and f"{row + 2}" in refused.err and "cascade asks" in refused.err
    assert len(run("apply", saved, scores, "--drop-missing").out.splitlines()) == 600


def test_check_shows_a_budget_to_be_broken(point, run, tmp_path):
    truth, systems = cheap_and_dear(600)
    harder = pd.DataFrame({"truth": truth, **systems}).assign(cheap=systems["cheap"] / 4 + 0.75)
    point.policy.save(tmp_path / "policy.json")
    harder.to_csv(tmp_path / "scores.csv", index=False)
    checked = run("check", tmp_path / "policy.json", tmp_path / "scores.csv")
    assert checked.status == 1 and "Broken: price ≤ 6" in checked.out


def test_test_events_give_the_price_and_the_curve():
    test = cheap_and_dear(3000, seed=4)
    result = rf.recommend(*cheap_and_dear(600), prices=PRICES, budget=6, test=test)
    asked = result.best.policy.asked(test[1])
    assert result.best.held_out.price == pytest.approx(1 + 20 * asked["dear"].mean())
    assert len(result.price_curve) == 7


def test_the_command_reports_the_price_everywhere(run, tmp_path):
    flags = ["--price", "Visible=1", "--price", "infrared=10", "--budget", "4", "--folds", "2"]
    outputs = ["--report", tmp_path / "page.html", "--summary", tmp_path / "table.csv"]
    document = run("recommend", EXAMPLES / "landsat6.csv", *flags, *outputs, "--json").json
    assert document["best"]["price"] <= 4 and document["best"]["held_out"]["price"] < 4.2
    assert len(document["price_curve"]) == 7
    page = (tmp_path / "page.html").read_text()
    assert "What the price buys" in page and "mean price per event" in page
    assert "--price Visible=1" in page
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as lines:
        assert {row["candidate"]: row["price"] for row in csv.DictReader(lines)}["visible"] == "1.0"


@quiet
def test_a_manifold_of_either_cascade_keeps_its_price():
    truth, systems = cheap_and_dear(200)
    result = rf.recommend(truth, systems, prices=PRICES, budget=6, folds=0)
    for name in ("cascade", "cut cascade"):
        manifold = replace(result, name=name).manifold(20)
        for index in range(len(manifold)):
            assert 1 + 20 * manifold.policy(index).asked(systems)["dear"].mean() <= 6 + 1e-9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prices": {"low": -1}}, "cannot be negative"),
        ({"prices": {"low": "dear"}}, "must be a finite number"),
        ({"prices": ["low=1", "LOW=2"]}, "names one system twice"),
        ({"prices": "low"}, "must read NAME=X"),
        ({"prices": {"lo": 1}}, "not among the systems"),
        ({"budget": 3}, "needs each system's price"),
        ({"prices": ["low=2", "mid=3", "high=4"], "budget": 1}, "cheapest system: 'low' costs 2"),
        ({"prices": {"low": 1}, "functional": "mcc"}, "mcc is no cost"),
    ],
)
def test_bad_prices_are_refused(options, message):
    with pytest.raises(rf.InputError, match=message):
        rf.recommend("truth", frame("sonar.csv"), positive="mine", **options)


def test_only_recommend_takes_prices(run):
    refused = run("fuse", EXAMPLES / "sonar.csv", "--positive", "mine", "--price", "low=1")
    assert refused.status == 2 and "--price applies to recommend" in refused.err


def test_a_damaged_cascade_is_refused(point, tmp_path):
    document = point.policy.to_dict()
    if "stages" in document:
        document["stages"][1]["asks"] = ["cheap"]
    else:
        document["between"] = document["low"]
    (tmp_path / "policy.json").write_text(json.dumps(document))
    with pytest.raises(rf.InputError, match="must be"):
        rf.load_policy(tmp_path / "policy.json")
