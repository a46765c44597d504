"""Learners, their cross-validation, and the held-out figures of the choice among systems."""

import re
import threading

import numpy as np
import pytest
from pytest import approx

import rocfold as rf
from rocfold.inference.folds import assign_folds
from rocfold.inputs.truth import read_events
from rocfold.runtime.threads import run_each
from samples import ABANDONS, BELOW_GUESSING, LEAKAGE, allows

FOLDS = 5
# Among many weak or useless systems, some do worse than guessing or give up on a class.
weak_systems = allows(BELOW_GUESSING, ABANDONS)


def equal_systems(count, signal=1.0, size=100, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % 2
    return truth, {f"s{index}": signal * truth + rng.normal(size=size) for index in range(count)}


def choice_by_hand(truth, systems, winner, cost, weights, by_auc=False):
    """In each fold, tune every system on the rows that it has, and let the best one decide.

    It is judged on the rows of the overall winner, which decides those that the best one lacks.
    """
    fold_of = assign_folds(read_events(truth), FOLDS, 0)
    decided = np.full(len(truth), -1)
    for fold in range(FOLDS):
        tuned = {}
        for name, scores in systems.items():
            rows = (fold_of != fold) & ~np.isnan(scores)
            family = rf.family(truth[rows], scores[rows], weights=weights[rows])
            best = family.best(cost)
            tuned[name] = (-family.roc().auc() if by_auc else best.value, best.policy)
        for name in (winner, min(tuned, key=lambda name: round(tuned[name][0], 12))):
            rows = (fold_of == fold) & ~np.isnan(systems[name])
            decided[rows] = tuned[name][1].predict(systems[name][rows])
    kept = ~np.isnan(systems[winner])
    return rf.confusion(truth[kept], decided[kept], weights=weights[kept])


@weak_systems
@pytest.mark.parametrize("case", ["evaluate", "fuse", "gaps", "rank_by"])
def test_the_best_system_is_chosen_again_in_each_fold(case):
    truth, systems = equal_systems(6, seed=1)
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 4, len(truth)).astype(float)
    cost = rf.BayesCost([[0, 1], [1.5, 0]])
    options = {"weights": weights, "rank_by": "auc" if case == "rank_by" else None}
    if case == "gaps":
        for scores in systems.values():
            scores[rng.random(len(truth)) < 0.1] = np.nan
        options["drop_missing"] = True
    result = (rf.fuse if case == "fuse" else rf.evaluate)(truth, systems, cost, **options)
    winner, *others = result.ranking
    best = result.systems[winner]
    expected = choice_by_hand(truth, systems, winner, cost, weights, by_auc=case == "rank_by")
    assert best.held_out.confusion == expected
    assert best.policy.tuned_for["expected"]["value"] == approx(cost(expected))
    assert "allows for the choice of the best system" in " ".join(str(result).split())

    def alone(name):
        return rf.evaluate(truth, {name: systems[name]}, cost, **options).best

    assert alone(winner).held_out.confusion != expected and alone(winner).policy == best.policy
    assert all(result.systems[name].held_out == alone(name).held_out for name in others)
    if case == "fuse":
        assert result.gain.value == approx(best.held_out.value - result.best.held_out.value)
    else:
        assert result.best is best


@allows(LEAKAGE)
def test_a_clear_winner_keeps_its_own_figures():
    truth, systems = equal_systems(3)
    systems["strong"] = systems["s0"] + 3 * truth
    result = rf.evaluate(truth, systems)
    assert result.best.held_out == rf.evaluate(truth, systems["strong"]).best.held_out
    assert "choice" not in str(result)


@allows(LEAKAGE)
def test_a_system_with_too_few_events_for_folds_is_left_out_of_the_choice():
    truth, systems = equal_systems(3)
    systems["sparse"] = np.where(np.arange(100) < 4, truth + 0.5, np.nan)
    with pytest.warns(rf.RocfoldWarning, match="too few for 5 folds"):
        result = rf.evaluate(truth, systems, drop_missing=True)
    assert result.ranking[0] == "sparse" and result.best.held_out is None


@weak_systems
@pytest.mark.parametrize("seed", range(4))
def test_the_luckiest_of_many_noise_columns_is_not_recommended(seed, tmp_path):
    truth, systems = equal_systems(100, signal=0, seed=seed)
    result = rf.evaluate(truth, systems, report=tmp_path / "report.html")
    assert result.best.value < 0.4 and result.best.held_out.interval[1] > 0.5
    headline = re.search("<h1>(.*)</h1>", (tmp_path / "report.html").read_text())[1]
    assert "better than deciding always" in headline and "Deploy" not in headline


@weak_systems
def test_results_do_not_depend_on_how_threads_are_shared_out(monkeypatch):
    truth, systems = equal_systems(4)
    documents = []
    for threads in ("1", "32"):
        monkeypatch.setenv("ROCFOLD_THREADS", threads)
        documents.append([call(truth, systems).to_dict() for call in (rf.evaluate, rf.fuse)])
    assert documents[0] == documents[1]


def test_spare_threads_reach_nested_work(monkeypatch):
    monkeypatch.setenv("ROCFOLD_THREADS", "6")
    all_at_once = threading.Barrier(6, timeout=30)
    places = run_each(lambda _: run_each(lambda _: all_at_once.wait(), range(3)), range(2))
    assert sorted(places[0] + places[1]) == list(range(6))


@weak_systems
def test_independent_rivals_widen_the_interval_and_copies_do_not():
    truth, systems = equal_systems(20, size=400)

    def width(point):
        low, high = point.held_out.interval
        return high - low

    result = rf.evaluate(truth, systems)
    assert 1.25 < width(result.best) / width(result.systems[result.ranking[1]]) < 1.5
    copies = rf.evaluate(truth, dict.fromkeys(systems, systems["s0"]))
    assert copies.best.held_out == rf.evaluate(truth, systems["s0"]).best.held_out


@weak_systems
def test_ties_in_the_folds_do_not_go_by_the_order_or_names_of_the_systems():
    truth, systems = equal_systems(8, size=30, seed=2)
    renamed = dict(zip(systems, reversed(systems.values())))
    figures = [rf.evaluate(truth, given).best.held_out for given in (systems, renamed)]
    assert figures[0] == figures[1]


def test_a_winner_with_few_rows_does_not_borrow_the_certainty_of_the_others():
    truth = np.arange(400) % 2
    rng = np.random.default_rng(6)
    sparse = 0.5 * truth + rng.normal(size=400)
    sparse[20:] = np.nan
    systems = {"sparse": sparse, "full": 1.2 * truth + rng.normal(size=400)}
    result = rf.evaluate(truth, systems, drop_missing=True)
    assert result.ranking[0] == "sparse" and result.best.held_out.confusion.counts.sum() == 20
