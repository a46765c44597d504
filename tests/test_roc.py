import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy.stats import norm

import oracles
import rocfold as rf
from rocfold.ordering.cuts import cuts_between
from samples import frame, reference, small_truth, small_weights, tied_scores, two_class


def points(curve):
    return list(zip(curve.fpr.tolist(), curve.tpr.tolist()))


def test_no_cut_inside_a_tie_in_any_row_order():
    truth, scores = map(np.array, two_class([1, 4, 4], [4, 7]))
    for seed in range(10):
        order = np.random.default_rng(seed).permutation(5)
        assert points(rf.roc(truth[order], scores[order])) == [(0, 0), (0, 0.5), (2 / 3, 1), (1, 1)]
        assert rf.auc(truth[order], scores[order]) == approx(5 / 6)


@pytest.mark.parametrize(
    ("negatives", "positives", "auc"),
    [
        ([2e-13, 5e-13], [3e-13, 9e-13], 0.75),
        ([-np.inf, 2, np.inf], [5, np.inf], 0.75),
        ([41, 43], [42, 44], 0.75),
        ([3, 6, 8], [1, 5], 1 / 6),
        ([(1, 1e-20)], [(1, 2e-20)], 1),
        ([(0.1, 0.3)], [(0.2, 0.4)], 0.5),
        ([-0.0], [0.0], 0.5),
    ],
)
def test_known_areas(negatives, positives, auc):
    assert rf.auc(*two_class(negatives, positives)) == approx(auc)
    assert rf.roc(*two_class(negatives, positives)).auc() == approx(auc)


def test_zero_weights_make_no_point():
    truth, scores = two_class([2, 6, 9], [4, 8])
    curve = rf.roc(truth, scores, weights=[3, 1, 0, 2, 1])
    assert curve.auc() == approx(5 / 6)
    assert len(curve.fpr) == 5


def test_nan_names_its_row():
    with pytest.raises(rf.InputError, match=r"scores, row 1 .*NaN"):
        rf.auc(*two_class([0.2, np.nan], [0.6]))
    with pytest.raises(rf.InputError, match="row 1"):
        rf.auc([0, 0, 1], np.ma.masked_array([1.0, 2, 3], [0, 1, 0]))


@pytest.mark.parametrize("container", [np.array, list, lambda pair: [float(pair[0]), pair[1]]])
def test_large_integers_are_refused(container):
    with pytest.raises(rf.InputError, match="digits"):
        rf.auc([0, 1], container([2**53, 2**53 + 1]))


def test_memory_is_linear():
    scores = np.arange(200_000)
    rf.auc([0, 1], [0.0, 1.0])
    rf.roc(scores % 2, scores)  # loading the kernels is no part of the job
    rf.auc(scores % 2, scores)
    tracemalloc.start()
    auc = rf.auc(scores % 2, scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert auc == approx(0.500005, abs=1e-12)
    assert peak < 20 * scores.nbytes


@pytest.mark.parametrize("lower", [False, True])
def test_curves_match_the_oracle_and_their_own_policies(lower):
    rng = np.random.default_rng(1)
    for _ in range(100):
        truth = small_truth(rng, 2)
        scores, weights = tied_scores(rng, len(truth)), small_weights(rng, len(truth))
        given = -scores if lower else scores
        curve = rf.roc(truth, given, weights=weights, lower=lower)
        expected = oracles.auc(truth, scores, weights)
        assert rf.auc(truth, given, weights=weights, lower=lower) == approx(expected)
        assert len(curve.fpr) == len(oracles.alarms(scores))
        for index, alarms in enumerate(oracles.alarms(scores)):
            table = oracles.counts(truth, alarms, (2, 2), weights)
            assert [curve.fpr[index], curve.tpr[index]] == approx(table[:, 1] / table.sum(axis=1))
            cut = curve.thresholds[index]
            assert ((given <= cut if lower else given >= cut) == alarms).all()
            assert (curve.policy(index).predict(given) == alarms).all()


def test_extreme_floats_give_the_curve_of_their_ranks():
    ladder = [-1.7e308, -1e308, -5e-324, 0, 5e-324, 1e-323, 1, np.nextafter(1, 2), 1e308, 1.7e308]
    rng = np.random.default_rng(2)
    truth, ranks = rng.integers(0, 2, 60), rng.integers(0, len(ladder), 60)
    scores = np.array(ladder)[ranks]
    curve = rf.roc(truth, scores)
    assert points(curve) == points(rf.roc(truth, ranks))
    assert [(scores >= cut).sum() for cut in curve.thresholds] == [
        alarms.sum() for alarms in oracles.alarms(ranks)
    ]


def test_definition_1_and_the_three_areas():
    curve = rf.roc(*two_class([1, 4, 4], [4, 7]))
    assert curve([0, 0.5, 2 / 3, 1]).tolist() == [0.5, 0.5, 1, 1]
    assert curve.auc("staircase") == approx(2 / 3)
    dented = rf.roc(*two_class([1, 3], [2, 4]))
    assert points(dented.hull()) == [(0, 0), (0, 0.5), (0.5, 1), (1, 1)]
    assert dented.hull().thresholds.tolist() == [np.inf, 3.5, 1.5, -np.inf]
    assert (dented.auc(), dented.auc("hull")) == (0.75, 0.875)
    assert (dented.equal_error_rate(), dented.hull().equal_error_rate()) == (0.5, 0.25)


def test_no_functional_of_one_point_gives_the_auc():
    """Example 12: the area of a union of families is not the greater of their areas."""
    truth = [0, 0, 1, 1]
    low, high, both = (
        rf.auc(truth, scores) for scores in ([0, 1, 1, 1], [0, 0, 0, 1], [0, 1, 1, 2])
    )
    assert both > max(low, high)


def test_unit_normals_one_apart():
    quantiles = norm.ppf((np.arange(50_000) + 0.5) / 50_000)
    curve = rf.roc(*two_class(quantiles, quantiles + 1))
    assert curve(0.1) == approx(0.389144, abs=1e-4)
    assert curve.equal_error_rate() == approx(0.308538, abs=1e-4)
    false_alarms, misses = curve.det().deviates()
    assert false_alarms[1000:-1000] + misses[1000:-1000] == approx(-1, abs=0.01)


def test_precision_and_recall():
    curve = rf.roc(*two_class([1, 3, 3], [2, 4]))
    assert curve.precision_recall().precision.tolist() == approx([1, 1 / 3, 0.5, 0.4])
    assert curve.precision_recall().recall.tolist() == [0.5, 0.5, 1, 1]
    assert curve.average_precision() == 0.75
    assert curve.average_precision(priors="equal") == approx(0.5 + 0.5 * 0.6)


def test_partial_areas_add_up():
    rng = np.random.default_rng(3)
    curve = rf.roc(rng.integers(0, 2, 40), rng.integers(0, 9, 40))
    for axis in ("fpr", "tpr"):
        parts = [curve.partial_auc(**{axis: span}) for span in [(0, 0.13), (0.13, 0.7), (0.7, 1)]]
        assert sum(parts) == approx(curve.auc())
        guessing, perfect = rf.roc([0, 1], [1.0, 1.0]), rf.roc([0, 1], [1.0, 2.0])
        assert guessing.partial_auc(**{axis: (0.2, 0.5)}, standardised=True) == approx(0.5)
        assert perfect.partial_auc(**{axis: (0.2, 0.5)}, standardised=True) == approx(1)
    with pytest.raises(rf.InputError, match="low < high"):
        curve.partial_auc(fpr=(0.3, 0.1))


def test_the_positive_class_is_never_guessed():
    with pytest.raises(rf.InputError, match="positive="):
        rf.auc(["cat", "dog"], [1, 2])
    assert rf.auc(["cat", "dog"], [1, 2], positive="cat") == 0
    assert rf.auc([-1, 1], [1, 2]) == rf.auc(["False", "TRUE"], [1, 2]) == 1


@pytest.mark.parametrize(
    "name",
    [
        "sonar.csv",
        "asah.csv",
        "bssr1_face_finger.csv",
        "ecg_avblock_labels.csv",
        "hanley_mcneil.csv",
        "two_class_example.csv",
        "vandyke_mri.csv",
    ],
)
def test_against_proc_and_scikit_learn(name):
    known, table = reference(name), frame(name)
    positive = known["positive"]
    (negative,) = set(known["class_counts"]) - {positive}
    cost = rf.BayesCost(
        {positive: {negative: 5}, negative: {positive: 1}}, {positive: 0.1, negative: 0.9}
    )
    for column, expected in known["systems"].items():
        curve = rf.roc(table.truth, table[column], positive=positive)
        assert rf.auc(table.truth, table[column], positive=positive) == approx(
            expected["auc"], abs=1e-9
        )
        assert curve.average_precision() == approx(expected["average_precision_sklearn"], abs=1e-9)
        for key in ("pauc_fpr_0_0.1", "pauc_fpr_0_0.2", "pauc_tpr_0.9_1"):
            _, axis, low, high = key.split("_")
            span = {axis: (float(low), float(high))}
            assert curve.partial_auc(**span) == approx(expected[key]["raw"], abs=1e-9)
            standardised = curve.partial_auc(**span, standardised=True)
            if expected[key]["mcclish"] is None:
                assert standardised < 0.5
            else:
                assert standardised == approx(expected[key]["mcclish"], abs=1e-9)
        family = rf.family(table.truth, table[column], positive=positive)
        youden, cheapest = expected["youden"], expected["min_cost_miss5_prior0.1"]
        assert family.best("youden").value == approx(
            youden["sensitivity"][0] + youden["specificity"][0] - 1, abs=1e-9
        )
        assert family.best(cost).value == approx(
            0.5 * (1 - cheapest["sensitivity"][0]) + 0.9 * (1 - cheapest["specificity"][0]),
            abs=1e-9,
        )


@pytest.mark.parametrize("share", [0.0002, 0.1, 0.95])
@pytest.mark.parametrize("kind", ["distinct", "tied", "any size", "neighbours", "clumps"])
def test_the_auc_of_a_rare_class_equals_the_count_of_pairs(share, kind):
    rng = np.random.default_rng(0)
    size = 70_000
    truth = rng.random(size) < share
    scores = {
        "distinct": truth + rng.normal(size=size),
        "tied": (truth + rng.normal(size=size)).round(1),
        "any size": np.exp(rng.uniform(-700, 700, size)) * rng.choice([-1, 1, 0, np.inf], size),
        "neighbours": 1000 + rng.integers(0, 10**5, size) * np.spacing(1000.0),
        "clumps": rng.integers(0, 50, size) + rng.normal(size=size) * 1e-9,
    }[kind].clip(-1e308, 1e308)
    negatives = np.sort(scores[~truth])
    twice = sum(np.searchsorted(negatives, scores[truth], side).sum() for side in ("left", "right"))
    assert rf.auc(truth, scores) == int(twice) / (2 * len(negatives) * int(truth.sum()))


@pytest.mark.parametrize("seed", range(8))
def test_long_curves_equal_the_plain_sort(seed, monkeypatch):
    monkeypatch.setenv("ROCFOLD_THREADS", str(1 + seed % 3))
    rng, size = np.random.default_rng(seed), 300_000
    truth = rng.random(size) < rng.choice([0.001, 0.5])
    scores = [
        truth + rng.normal(size=size),
        (truth + rng.normal(size=size)).round(2),
        np.exp(rng.uniform(-700, 700, size)) * rng.choice([-1, 1, 0, -0.0], size),
        1000 + rng.integers(0, 10**5, size) * np.spacing(1000.0),
    ][seed % 4]
    scores[rng.integers(size, size=2)] = [-np.inf, np.inf]
    weights = rng.integers(1, 9, size) / 8 if seed > 3 else np.ones(size)
    levels, ranks = np.unique(scores, return_inverse=True)
    fpr, tpr = (
        np.r_[0, np.cumsum(np.bincount(ranks, weights * own)[::-1])] / weights[own].sum()
        for own in (~truth, truth)
    )
    options = {"weights": weights} if seed > 3 else {}
    curve = rf.roc(truth, scores, **options)
    assert np.array_equal(curve.fpr, fpr) and np.array_equal(curve.tpr, tpr)
    assert rf.auc(truth, scores, **options) == pytest.approx(np.trapezoid(tpr, fpr), abs=1e-12)
    assert np.array_equal(curve.thresholds[1:-1], cuts_between(levels[:-1], levels[1:])[::-1])
    family = rf.family(truth, scores, **options)
    assert family.best("youden").value == pytest.approx((tpr - fpr).max(), abs=1e-12)
    assert family.best(limits={"fpr": 0.1}).value == pytest.approx(curve(0.1), abs=1e-12)


@pytest.mark.parametrize("container", [np.array, list, pd.Series, pd.Categorical, pl.Series])
def test_long_columns_of_labels_with_a_rare_one(container):
    truth = ["b", "a"] * 100_000 + ["c"]
    for own in (truth, truth[:-1]):
        found = rf.confusion(container(own), container(own[::-1]))
        assert (
            found.counts.tolist()
            == pd.crosstab(np.array(own), np.array(own[::-1])).to_numpy().tolist()
        )
    with pytest.raises(rf.InputError, match=r"row 200001 .*missing"):
        rf.confusion(container([*truth, ""]), container([*truth, "a"]))
