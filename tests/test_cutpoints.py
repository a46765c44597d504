import numpy as np
import pytest
from pytest import approx

import oracles
import rocfold as rf
from rocfold.core.confusion import axes_of
from rocfold.families.public import bare_family
from rocfold.functionals.registry import FUNCTIONALS
from rocfold.ordering.lines import sort_order
from samples import (
    ABANDONS,
    BELOW_GUESSING,
    allows,
    frame,
    reference,
    small_truth,
    small_weights,
    tied_scores,
    uneven_costs,
)


@pytest.mark.parametrize("classes", [2, 3, 4, 5])
def test_best_cuts_equal_brute_force(classes):
    rng = np.random.default_rng(classes)
    for _ in range(50):
        truth = small_truth(rng, classes)
        scores, weights = tied_scores(rng, len(truth)), small_weights(rng, len(truth))
        costs, order, lower = (
            uneven_costs(rng, classes),
            rng.permutation(classes),
            rng.random() < 0.3,
        )
        tables = [
            oracles.counts(truth, order[places], (classes, classes), weights)
            for places in oracles.cut_decisions(scores, classes)
        ]
        given = -scores if lower else scores
        family = rf.family(
            truth, given, kind="cutpoints", order=order, weights=weights, lower=lower
        )
        point = family.best(rf.BayesCost(costs))
        assert point.value == approx(min(oracles.bayes_cost(table, costs) for table in tables))
        assert point.optimal
        assert rf.confusion(truth, point.policy.predict(given), weights=weights) == point.confusion
        mcc = rf.functional("mcc")
        assert family.best(mcc).value == approx(
            max(mcc(rf.Confusion.from_counts(t)) for t in tables)
        )


def test_a_class_may_be_empty_and_the_policy_reads_plainly():
    policy = rf.family([0, 0, 1, 2, 2], [1.0, 2.0, 2.0, 3.0, 4.0]).best(rf.BayesCost(
        [[0, 5, 5], [1, 0, 1], [5, 5, 0]]
    )).policy  # fmt: skip
    assert policy.cuts == (2.5, 2.5)
    assert str(policy) == "2 if scores ≥ 2.5, otherwise 0"


def test_the_local_search_comes_close_on_many_events():
    truth, scores = rf.GaussianModel([0, 1, 2]).draw(250)
    family = rf.family(truth, scores)
    point, every = family.best("mcc"), bare_family(family).enumerate().counts
    exact = FUNCTIONALS["mcc"].bind(axes_of(point.confusion)).values(every).max()
    assert not point.optimal and point.bound is None
    assert exact - 0.002 <= point.value <= exact + 1e-12


def test_the_order_of_text_classes_is_never_guessed(run, write):
    with pytest.raises(rf.InputError, match="order="):
        rf.family(["low", "mid", "high"], [1, 2, 3])
    assert (
        rf.family(["low", "mid", "high"], [1, 2, 3], labels=["low", "mid", "high"]).best().value
        == 0
    )
    path = write("truth,s\nlow,1\nmid,2\nhigh,3\n")
    assert "--order" in run("evaluate", path).err
    assert "leaves out 'high'" in run("evaluate", path, "--order", "low,mid").err
    system = run("evaluate", path, "--order", "low,mid,high", "--json").json["systems"]["s"]
    assert (system["family"], system["vus"], system["policy"]["cuts"]) == (
        "cutpoints",
        1,
        [1.5, 2.5],
    )
    assert system["chance"]["vus"] == approx(1 / 6)


def test_the_fast_argsort_is_a_stable_one():
    rng = np.random.default_rng(0)
    for scores in (
        rng.normal(size=5000),
        rng.choice([-np.inf, -1, -0.0, 0.0, 5e-324, np.inf], 5000),
        1 + rng.integers(0, 4000, 5000) * 2.0**-52,
        np.r_[rng.normal(size=5000), -1 - rng.integers(0, 9, 50) * 2.0**-52],
    ):
        order, ordered = sort_order(scores)
        assert (order == np.argsort(scores, kind="stable")).all() and (
            ordered == scores[order]
        ).all()


@allows(ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize("name", ["eoc.csv", "alzheimer_al.csv", "synovitis.csv"])
def test_against_direct_counts_on_real_markers(name):
    known, table = reference(name), frame(name)
    order = known["order_low_to_high"]
    result = rf.evaluate("truth", table, "rate-sum", order=order, drop_missing=True, folds=0)
    for marker, expected in known["systems"].items():
        rows = table.dropna(subset=marker)
        strict = rf.vus(rows.truth, rows[marker], order=order, ties="strict")
        assert strict == approx(expected["hum_strict"], abs=1e-9)
        if len(order) == 3:
            assert result.systems[marker].vus == approx(expected["vus_ties"], abs=1e-9)
            assert result.systems[marker].value == approx(expected["best_sum_of_rates"], abs=1e-9)
    for marker, published in {"CA125": 0.5663, "kfront": 0.6565}.items():
        if marker in result.systems:
            assert result.systems[marker].vus == approx(published, abs=5e-5)
