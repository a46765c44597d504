import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import oracles
import rocfold as rf
from rocfold.fusion import shrinking
from rocfold.fusion.rules.evidence import SMOOTHING
from rocfold.fusion.smooth import variants
from rocfold.fusion.useful_systems import LeftOutTable
from rocfold.goals.losses import Losses
from rocfold.policies.public import bare_policy
from samples import (
    ABANDONS,
    BREAKS_HELD_OUT,
    EXAMPLES,
    REJECTING_NEVER_PAYS,
    allows,
    as_set,
    frame,
    noisy_probabilities,
    uneven_costs,
)


def labellers(rng, truth, classes, count, right=0.6):
    return {
        f"s{index}": np.where(
            rng.random(len(truth)) < right, truth, rng.integers(0, classes, len(truth))
        )
        for index in range(count)
    }


@allows(REJECTING_NEVER_PAYS)
def test_votes_and_orders_do_what_their_names_say():
    rng, truth = np.random.default_rng(0), np.arange(90) % 3
    systems, costs = labellers(rng, truth, 3, 3), uneven_costs(rng, 3)
    rows = list(zip(*systems.values()))

    def best(rule, **options):
        return rf.fuse(truth, systems, rules=rule, folds=0, **options).best

    def first_of(order):
        return [next(label for label in order if label in row) for row in rows]

    assert best("priority=2/0/1").policy.predict(systems).tolist() == first_of([2, 0, 1])
    each = [costs[truth, first_of(order)].mean() for order in itertools.permutations(range(3))]
    assert best("priority", costs=costs).value == approx(min(each)) and best("priority").optimal
    majorities = [[max((row[chair], *row), key=row.count) for row in rows] for chair in range(3)]
    assert best("majority").value == approx(min(np.mean(own != truth) for own in majorities))
    agreed = [row[0] if len(set(row)) == 1 else "reject" for row in rows]
    assert best("unanimous-or-reject", reject=True).policy.predict(systems).tolist() == agreed
    with pytest.raises(rf.InputError, match="reject="):
        best("unanimous-or-reject")


def test_k_of_n_and_the_ranking_of_all_rules():
    rng, truth = np.random.default_rng(1), np.arange(200) % 2
    systems = labellers(rng, truth, 2, 3)
    fusion, votes = rf.fuse(truth, systems, rules="all", folds=0), sum(systems.values())
    values = {own.rule: own.value for own in fusion.rules}
    assert [values[f"{k}-of-3"] for k in (1, 2, 3)] == approx(
        [((votes >= k) != truth).mean() for k in (1, 2, 3)]
    )
    assert list(values.values()) == sorted(values.values())
    assert (
        values["table"] == values["likelihood-ratio"] == values["2-of-3"]
        and fusion.rule == "2-of-3"
    )
    scores = {name: truth + rng.normal(size=200) for name in "abc"}
    assert str(rf.fuse(truth, scores, rules="and", folds=0).best.policy).count(" and ") == 2


def test_the_likelihood_ratio_chain_is_the_hull_of_all_tables():
    rng, truth = np.random.default_rng(2), np.arange(300) % 2
    systems = labellers(rng, truth, 2, 3, 0.4)
    chain, tables = (
        rf.fused_roc(truth, systems, rules=rule) for rule in ("likelihood-ratio", "table")
    )
    assert chain.exact and tables.exact and len(chain) <= 9 < len(tables)
    assert chain.auc() == approx(tables.auc("hull"))


def test_an_own_rule_as_a_function_or_a_table(tmp_path):
    rng, truth = np.random.default_rng(3), np.arange(90) % 3
    systems = {name: noisy_probabilities(rng, truth, 3) for name in "ab"}

    def cautious(first, second):
        return max(first, second)

    table = {pair: max(pair) for pair in itertools.product(range(3), repeat=2)}
    fusion = rf.fuse(truth, systems, rules=[cautious, table, "priority=2/1/0"], folds=0)
    assert {own.rule for own in fusion.rules} == {"cautious", "own", "priority=2/1/0"}
    assert len({own.value for own in fusion.rules}) == 1
    best = rf.fuse(truth, systems, rules=cautious, save=tmp_path / "p.json").best
    assert (
        rf.confusion(truth, rf.load_policy(tmp_path / "p.json").predict(systems)) == best.confusion
    )
    with pytest.raises(rf.InputError, match="must take 2 labels"):
        rf.fuse(truth, systems, rules=lambda only: only)
    with pytest.raises(rf.InputError, match=r"no decision for the labels \(0, 1\)"):
        rf.fuse(truth, systems, rules={(0, 0): 0})


def test_leaving_one_out_equals_refitting_without_it():
    rng, truth, widths = np.random.default_rng(4), np.arange(40) % 3, [3, 3]
    said, costs = np.column_stack(list(labellers(rng, truth, 3, 2).values())), uneven_costs(rng, 3)
    expected = []
    for event in range(40):
        rest, classes = np.delete(said, event, 0), np.delete(truth, event)
        odds = [
            (classes == t).sum()
            * np.prod(
                ((rest[classes == t] == said[event]).sum(axis=0) + SMOOTHING / 3)
                / ((classes == t).sum() + SMOOTHING)
            )
            for t in range(3)
        ]
        cell = np.bincount(classes[(rest == said[event]).all(axis=1)], minlength=3)
        chances = (cell + shrinking.STRENGTH * np.array(odds) / sum(odds)) * costs.mean(axis=1)
        misfit = chances / chances.sum() - np.eye(3)[truth[event]]
        expected.append((misfit**2).sum() * costs[truth[event]].mean())
    losses = Losses(truth, costs, np.ones(40))
    assert LeftOutTable(said, widths, losses).event_losses() == approx(expected)
    larger = LeftOutTable(np.c_[rng.integers(0, 4, (40, 2)), said], [4, 4, *widths], losses)
    larger.drop(0)
    assert larger.event_losses(without=1) == approx(expected)


@pytest.mark.parametrize(("classes", "count"), [(2, 9), (4, 5)])
def test_sparse_variants_are_the_tables_own_decisions(classes, count):
    rng = np.random.default_rng(11)
    truth = np.arange(500) % classes
    systems = labellers(rng, truth, classes, count)
    family = rf.fused_family(truth, systems, rules="shrunk-table")
    policy = bare_policy(family.best(rf.BayesCost(uneven_costs(rng, classes))).policy)
    labels = np.column_stack(list(systems.values()))
    listed = np.unique(labels[:200], axis=0)
    rule = replace(policy.rule, tuples=listed, decided=rng.integers(0, classes, len(listed)))
    policy = replace(policy, rule=rule)
    plain = variants.Variants(policy, labels)
    sparse = variants.SparseVariants(policy, labels)
    for system in range(count):
        assert np.array_equal(sparse.decided(system), plain.decided(system))
        changed = np.where(rng.random(500) < 0.2, truth, labels[:, system])
        plain.relabel(system, changed)
        sparse.relabel(system, changed)


def test_32_mixed_systems_keep_the_useful_ones():
    rng, truth = np.random.default_rng(5), np.arange(600) % 2
    useful = {
        "score": 1.5 * truth + rng.normal(size=600),
        "probabilities": noisy_probabilities(rng, truth, 2, 1.1),
        "expert": labellers(rng, truth, 2, 1)["s0"],
    }
    fusion = rf.fuse(truth, labellers(rng, truth, 2, 29, right=0) | useful, folds=3)
    kept = set(fusion.best.policy.systems)
    assert set(useful) <= kept and len(kept) < 12 and fusion.verdict == "better"
    assert (
        sorted(fusion.contributions, key=lambda name: -fusion.contributions[name].value)[0]
        in useful
    )
    assert "Left out" in str(fusion)


def test_no_system_is_dropped_under_limits_and_the_fusion_never_trails_a_single():
    for seed in range(12):
        rng, truth = np.random.default_rng(seed), np.arange(60) % 2
        systems = labellers(rng, truth, 2, 3, 0.5)
        limited = rf.fuse(truth, systems, limits={"fpr": 0.2}, folds=0).best
        assert limited.value == approx(rf.fused_roc(truth, systems)(0.2))
        assert rf.fuse(truth, systems, folds=0).in_sample_gain >= 0


def test_each_goal_and_each_part_of_a_mixture_has_its_own_fallback():
    rng, truth = np.random.default_rng(0), np.arange(120) % 2
    systems, wary = (
        {name: 1.5 * truth + rng.normal(size=120) for name in "ab"},
        rf.BayesCost([[0, 20], [1, 0]]),
    )
    fusion, gap = rf.fuse(truth, systems, folds=0), {"a": None, "b": 1.2}
    assert (
        fusion.best.policy.predict(gap),
        fusion.fused_family.best(wary).policy.predict(gap),
    ) == (1, 0)
    assert (
        fusion.fused_family.best(limits={"fpr": 0.03}).mixture.policy.predict({"a": None, "b": 9})
        == 1
    )


def test_a_sparse_table_is_shrunk_and_never_called_optimal():
    rng, truth = np.random.default_rng(6), np.arange(600) % 8
    systems = labellers(rng, truth, 8, 4)
    default, free = (rf.fuse(truth, systems, rules=rules) for rules in (None, "table"))
    assert (default.rule, default.best.optimal, free.best.optimal) == ("shrunk-table", False, True)
    assert default.best.held_out.value < 0.6 * free.best.held_out.value


def test_a_missing_score_falls_back_on_the_others(run, tmp_path):
    table, saved = frame("sonar.csv"), tmp_path / "p.json"
    fusion = rf.fuse("truth", table, positive="mine", system=["low", "high"], save=saved)
    policy, alone = rf.load_policy(saved), fusion.systems["low"].policy
    for nothing in (None, table.high * np.nan):
        assert (policy.predict({"low": table.low, "high": nothing}) == alone.predict(table)).all()
    assert policy.predict({"low": None, "high": np.nan}) == "mine"
    assert f"With only low: {alone}" in policy.when_missing
    table.assign(high=np.nan).to_csv(tmp_path / "new.csv", index=False)
    assert "208 of the rows lack a system's score" in run("apply", saved, tmp_path / "new.csv").err
    with pytest.raises(rf.InputError, match="no column 'high'"):
        policy.predict({"low": 0.5})


def test_with_one_band_missing_the_rest_beat_any_alone():
    table = frame("landsat3_bands.csv")
    fusion = rf.fuse("truth", table, folds=0)
    table[table.filter(like="nir1").columns] = np.nan
    errors = (fusion.best.policy.predict(table) != table.truth).mean()
    assert fusion.best.value < errors < min(own.value for own in fusion.systems.values())


def across(rng):
    truth = np.array(["tank", "truck", "clutter"])[np.arange(300) % 3]
    vehicle = (truth != "clutter") ^ (rng.random(300) < 0.1)
    tracked = np.where(truth == "clutter", rng.random(300) < 0.5, truth == "tank")
    return pd.DataFrame(
        {
            "truth": truth,
            "finder": np.where(vehicle, "vehicle", "clutter"),
            "gait": np.where(tracked, "tracked", "wheeled"),
            "radar": (truth != "clutter") * 3 + rng.normal(size=300),
            "p.tracked": 0.2 + 0.6 * tracked,
            "p.wheeled": 0.8 - 0.6 * tracked,
        }
    )


@allows(ABANDONS)
def test_across_fusion_of_labels_of_their_own(run, tmp_path):
    table = across(np.random.default_rng(7))
    systems = {"finder": table.finder, "gait": table.gait}
    fusion = rf.fuse(table.truth, systems)
    assert fusion.best.optimal and fusion.verdict == "better"
    assert fusion.best.policy.predict({"finder": "vehicle", "gait": "wheeled"}) == "truck"
    assert fusion.systems["gait"].value > 0.3 > 0.15 > fusion.best.value
    table.to_csv(tmp_path / "s.csv", index=False)
    named = run("fuse", tmp_path / "s.csv", "--system", "finder", "--system", "gait", "--json").json
    assert named["fusion"]["value"] == fusion.best.value


def test_across_fusion_of_scores(run, tmp_path):
    path, saved = tmp_path / "s.csv", tmp_path / "p.json"
    table = across(np.random.default_rng(8)).drop(columns=["finder", "gait"])
    table.to_csv(path, index=False)
    labels = ["--system-labels", "radar=clutter,vehicle", "--system-labels", "p=tracked,wheeled"]
    result = run("fuse", path, *labels, "--json", "--save", saved).json["fusion"]
    assert result["value"] < 0.08 and result["policy"]["systems"][0]["threshold"] == approx(
        1.5, abs=0.7
    )
    assert (
        rf.confusion(table.truth, rf.load_policy(saved).predict(table)).to_dict()
        == result["confusion"]
    )


def test_dependence_is_measured_against_independence():
    rng, truth = np.random.default_rng(9), np.arange(400) % 2
    first = labellers(rng, truth, 2, 1)["s0"]
    systems = {"a": first, "b": np.where(rng.random(400) < 0.5, first, truth)}
    found = rf.fuse(truth, systems, rules="and", folds=0).dependence
    for label in (0, 1):
        a, b = (own[truth == label] for own in systems.values())
        assert found.correlation[label] == approx(np.corrcoef(a, b)[0, 1])
        assert found.confusion.rates[label, 1] == approx(a.mean() * b.mean())


def test_scores_fuse_better_than_their_labels_when_they_are_normal():
    rng, truth = np.random.default_rng(10), np.arange(6000) % 2
    fusion = rf.fuse(truth, {name: 1.5 * truth + rng.normal(size=6000) for name in "ab"})
    assert fusion.score_level.value == approx(0.1444, abs=0.012)
    assert fusion.score_level.value < fusion.best.held_out.value
    assert fusion.contributions["a"].interval[0] > 0


@allows(ABANDONS, BREAKS_HELD_OUT)
@pytest.mark.parametrize(
    "options",
    [
        {"limits": {"opel:saab": 0.15}},
        {"functional": "macro-f1"},
        {"functional": "mcc", "rules": "shrunk-table,majority"},
        {"confusers": ["van", "bus"]},
        {"priors": "equal", "family": "bayes"},
        {"reject": True, "limits": {"correct-given-declared": 0.9}},
    ],
    ids=str,
)
def test_other_goals_on_many_classes(options):
    table = frame("vehicle.csv")[:300]
    best = rf.fuse("truth", table, folds=2, **options).best
    applied = rf.confusion(table.truth, best.policy.predict(table)).to_dict()
    assert best.feasible and best.held_out is not None
    for truth, row in best.confusion.to_dict().items():
        assert {name: applied[truth].get(name, 0) for name in row} == row


def test_the_fused_family_has_a_manifold(run, tmp_path):
    rng, truth = np.random.default_rng(11), np.arange(90) % 3
    systems = {name: noisy_probabilities(rng, truth, 3) for name in "ab"}
    manifold = rf.fused_family(truth, systems).manifold(40)
    assert not manifold.exact and len(manifold) > 5
    assert rf.confusion(truth, manifold.policy(3).predict(systems)) == manifold.confusion(3)
    assert as_set(manifold.errors) == oracles.frontier(manifold.errors)
    pair = ["--positive", "mine", "--system", "low", "--system", "mid"]
    run("fuse", EXAMPLES / "sonar.csv", *pair, "--manifold", tmp_path / "m.csv")
    assert set(pd.read_csv(tmp_path / "m.csv").system) == {"low", "mid", "fusion"}
