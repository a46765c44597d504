"""A cut decides the same when it is compared in the scores' own float type."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client

import rocfold as rf
import rocfold.dask as rd
from rocfold.ordering.cuts import cuts_between
from rocfold.ordering.lines import Line
from rocfold.ordering.narrow_floats import separating_cuts
from samples import quiet

TYPES = [np.float32, np.float16]


def crowded(seed, dtype, classes=2, size=600):
    """Return a truth and saturated probabilities: the type's last few numbers up to 1."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=size)
    steps = np.rint(rng.normal(6 * (classes - truth) + seed % 7, 4)).clip(0)
    return truth, (1 - steps * np.finfo(dtype).epsneg).astype(dtype)


def passing(scores, cut, lower=False):
    """Return which scores pass, as a user finds it. NumPy rounds the cut to their type."""
    assert type(cut) is float
    return scores <= cut if lower else scores >= cut


def as_bfloat16(values):
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32).astype(float)


def float32_levels():
    """Return runs of float32 numbers one to three steps apart, at all sizes and across binades."""
    rng = np.random.default_rng(0)
    starts = np.r_[rng.integers(0x7F000000, size=300), np.arange(1, 255) * 2**23 - 20, 0]
    bits = starts[:, None] + rng.integers(1, 4, (len(starts), 20)).cumsum(axis=1)
    levels = bits.astype(np.uint32).view(np.float32).ravel()
    return np.unique(np.r_[-levels, levels])


def float16_levels():
    levels = np.arange(2**16, dtype=np.uint16).view(np.float16)
    return np.unique(levels[~np.isnan(levels)])


@pytest.mark.parametrize("levels", [float32_levels(), float16_levels(), float16_levels()[::3]])
def test_only_the_cuts_that_would_be_lost_are_moved(levels):
    wide = levels.astype(float)
    plain = cuts_between(wide[:-1], wide[1:])
    cuts = separating_cuts(wide[:-1], wide[1:])
    with np.errstate(over="ignore"):
        rounded = cuts.astype(levels.dtype)
        was_lost = plain.astype(levels.dtype) == levels[:-1]
    assert ((wide[:-1] < cuts) & (cuts <= wide[1:])).all()
    assert ((levels[:-1] < rounded) & (rounded <= levels[1:])).all()
    # A pair that is also of bfloat16 has that type to allow for.
    is_bfloat16 = as_bfloat16(wide) == wide
    may_move = was_lost | (is_bfloat16[:-1] & is_bfloat16[1:])
    assert np.array_equal(cuts[~may_move], plain[~may_move])
    assert np.array_equal(Line(wide).every_cut(wide[::-1].copy())[-2:0:-1], cuts)


def test_bfloat16_scores_are_separated():
    levels = np.unique(as_bfloat16(np.random.default_rng(0).normal(size=50_000) ** 3))
    cuts = as_bfloat16(Line(levels).every_cut(levels[::-1].copy())[-2:0:-1])
    assert ((levels[:-1] < cuts) & (cuts <= levels[1:])).all()


def test_ordinary_scores_keep_their_thresholds():
    counts = np.arange(1025.0)
    assert np.array_equal(separating_cuts(counts[:-1], counts[1:]), counts[:-1] + 0.5)
    assert rf.family([0, 1], np.float16([0.25, 0.5])).best().policy.threshold == 0.4


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("lower", [False, True])
def test_a_threshold_and_a_curve_give_their_reported_figures(dtype, lower):
    for seed in range(14):
        truth, scores = crowded(seed, dtype)
        truth = 1 - truth if lower else truth
        point = rf.family(truth, scores, lower=lower).best("accuracy")
        alarms = passing(scores, point.policy.threshold, lower)
        assert rf.confusion(truth, alarms.astype(int)) == point.confusion
        curve = rf.roc(truth, scores, lower=lower)
        rates = [
            passing(scores[truth == 1], cut, lower).mean() for cut in curve.thresholds.tolist()
        ]
        assert rates == pytest.approx(curve.tpr)


def assert_cuts_hold_in_the_scores_type(cuts, scores, lower=False):
    for cut in cuts:
        assert np.array_equal(
            passing(scores, cut, lower), passing(scores.astype(float), cut, lower)
        )


@quiet
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (3, {"order": [0, 1, 2]}),
        (2, {"costs": {0: {1: 4, "reject": 1}, 1: {0: 4, "reject": 1}}}),
        (3, {"order": [0, 1, 2], "limits": {"0:2": 0.03}, "guarantee": 0.9}),
        (3, {"order": [0, 1, 2], "limits": {"2:1": 0.03}, "guarantee": 0.9}),
        (3, {"order": [0, 1, 2], "limits": {"1:2": 0.02}, "guarantee": 0.9}),
    ],
)
def test_cut_points_bands_and_guaranteed_cuts(dtype, lower, classes, options):
    for seed in range(14):
        truth, scores = crowded(seed, dtype, classes)
        scores = -scores if lower else scores
        policy = rf.evaluate(truth, scores, folds=0, lower=lower, **options).best.policy
        assert_cuts_hold_in_the_scores_type(policy.cuts, scores, lower)


@quiet
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("options", [{}, {"limits": {"fpr": 0.05}, "guarantee": 0.9}])
@pytest.mark.parametrize("rule", ["and", "or"])
def test_the_thresholds_in_a_fusion(dtype, options, rule):
    for seed in range(7):
        truth, first = crowded(seed, dtype)
        second = first.copy()
        for label in (0, 1):
            second[truth == label] = first[truth == label][::-1]
        systems = {"first": first, "second": second}
        policy = rf.fuse(truth, systems, rules=rule, folds=0, **options).best.policy
        for name, part in policy.systems.items():
            assert_cuts_hold_in_the_scores_type([part.threshold], systems[name])


@pytest.fixture
def threaded_client():
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=1, processes=False, set_as_default=False, **loopback) as started:
        yield started


@pytest.mark.parametrize("dtype", TYPES)
def test_dask_gives_the_same_threshold(dtype, threaded_client):
    for seed in range(4):
        truth, scores = crowded(seed, dtype)
        # A cut goes by the scores' values, whatever type their column has.
        table = pd.DataFrame({"truth": truth, "score": scores.astype(np.float32)})
        result = rd.evaluate(
            "truth", dd.from_pandas(table, npartitions=3), scheduler=threaded_client
        )
        threshold = result.best.policy.threshold
        assert threshold == rf.evaluate(truth, scores, folds=0).best.policy.threshold
        assert_cuts_hold_in_the_scores_type([threshold], scores)
