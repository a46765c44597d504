from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import oracles
import rocfold as rf
from rocfold.families.argmax import descending
from rocfold.families.argmax.space import OffsetSpace
from rocfold.families.argmax.walk import Walk
from rocfold.goals.losses import Losses
from samples import (
    COLUMNS_OUT_OF_ORDER,
    allows,
    frame,
    noisy_probabilities,
    reference,
    small_truth,
    tenths,
    uneven_costs,
)

MARGINS = ["mcc", "macro-f1", "geometric-mean-recall", "worst-class-error"]
KINDS = ["offsets", "multipliers"]


def along_one_offset(scores, offsets, k):
    """The decisions on every stretch of the line on which offset k moves."""
    shifted = scores + offsets
    crossings = np.unique(np.delete(shifted, k, axis=1).max(axis=1) - shifted[:, k])
    crossings = np.r_[crossings[0] - 1, crossings, crossings[-1] + 1]
    for step in (crossings[1:] + crossings[:-1])[np.diff(crossings) > 1e-9] / 2:
        yield (shifted + step * np.eye(len(offsets))[k]).argmax(axis=1)


def test_a_line_step_is_exact():
    rng = np.random.default_rng(0)
    for trial in range(150):
        size = rng.integers(3, 300)
        scores = rng.normal(size=(size, 3)) if trial % 2 else rng.integers(0, 9, (size, 3)) / 1.0
        losses = Losses(rng.integers(0, 3, size), uneven_costs(rng, 3), rng.uniform(0.1, 2, size))
        walk = Walk(OffsetSpace(scores, 0.0), rng.normal(size=3), stakes=np.ones(3))
        least = min(map(losses.total, along_one_offset(scores, walk.offsets, 1)))
        descending.sweep(walk, losses, [np.array([1])], 0.0)
        assert losses.total((scores + walk.offsets).argmax(axis=1)) == approx(least)


@pytest.mark.parametrize("name", ["bayes-cost", "own", *MARGINS])
def test_no_single_offset_improves_the_answer(name):
    rng = np.random.default_rng(1)
    for _ in range(4):
        truth = rng.permutation(64) % 4
        scores = np.log(noisy_probabilities(rng, truth, 4))
        functional = {
            "bayes-cost": rf.BayesCost(uneven_costs(rng, 4)),
            "own": rf.functional(lambda own: (own.errors**2).sum(), direction="min"),
        }.get(name) or rf.functional(name)
        point = rf.family(truth, scores).best(functional)
        sign = 1 if functional.direction == "min" else -1
        offsets = np.array(list(point.policy.offsets.values()))
        for k in range(4):
            for decided in along_one_offset(scores, offsets, k):
                other = functional(rf.Confusion.from_counts(oracles.counts(truth, decided, (4, 4))))
                assert sign * other >= sign * point.value - 1e-12
        assert not point.optimal or name == "bayes-cost"


@pytest.mark.parametrize("labels", [["low", "mid", "high"], ["2", "10", "1"]])
@pytest.mark.parametrize("kind", KINDS)
def test_columns_follow_labels_or_their_names(labels, kind):
    rows = [(0.7, 0.2, 0.1), (0.1, 0.8, 0.1), (0.2, 0.2, 0.6)]
    by_position = rf.family(labels, rows, labels=labels, kind=kind).best()
    by_name = rf.family(labels, pd.DataFrame(rows, columns=labels), kind=kind).best()
    assert by_position.value == by_name.value == 0
    assert (
        by_name.policy.predict(pd.DataFrame(rows, columns=labels).iloc[:, ::-1]).tolist() == labels
    )


def test_a_wrong_column_order_draws_a_warning():
    truth = np.arange(90) % 3
    scores = noisy_probabilities(np.random.default_rng(2), truth, 3, signal=3)
    with pytest.warns(rf.RocfoldWarning, match="read as 1, 2, 0 they would get"):
        rf.family(truth, scores[:, [1, 2, 0]])
    with pytest.warns(rf.RocfoldWarning, match="lower="):
        rf.family(truth, -np.log(scores))
    assert rf.family(truth, -np.log(scores), lower=True).best().value < 0.1


@allows(COLUMNS_OUT_OF_ORDER)
def test_no_policy_tells_equal_ratios_apart():
    rng = np.random.default_rng(3)
    for _ in range(100):
        truth = small_truth(rng, 3, 30)
        scores = tenths(rng, len(truth), 3)
        policy = rf.family(truth, scores).best(rf.BayesCost(uneven_costs(rng, 3))).policy
        multipliers = [Fraction(repr(each)) for each in policy.multipliers.values()]
        exact = [
            int(np.argmax([round(10 * score) * m for score, m in zip(row, multipliers)]))
            for row in scores
        ]
        assert policy.predict(scores).tolist() == exact


def test_zeros_and_infinities_have_a_defined_decision():
    zeros = [(0, 0, 0), (0, 1, 0), (0, 0.5, 0.5), (0, 0, 0)]
    point = rf.family([0, 1, 2, 1], zeros).best()
    assert point.policy.kind == "multipliers"
    assert point.policy.predict(zeros).tolist() == [0, 1, 2, 0]
    infinite = [(-np.inf,) * 3, (0, np.inf, np.inf), (-np.inf, 1, 0)]
    assert rf.family([0, 1, 2], infinite).best().policy.predict(infinite).tolist() == [0, 1, 2]


@pytest.mark.parametrize("scale", [1e-200, 1e-13, 1e200])
def test_the_scale_of_the_scores_does_not_matter(scale):
    rows = np.array([(3, 2, 1), (3, 2.5, 1), (3, 1, 2.9)])
    assert rf.family([0, 1, 2], rows * scale).best().value == 0


def test_auto_goes_by_form():
    rows = np.array([(0.7, 0.2, 0.1), (0.1, 0.8, 0.1), (0.2, 0.2, 0.6)])
    assert rf.family([0, 1, 2], rows).kind == "multipliers"
    assert rf.family([0, 1, 2], np.log(rows)).kind == "offsets"
    assert rf.family([0, 1, 2], [0, 1, 1]).kind == "labels"
    with pytest.raises(rf.InputError, match="negative score"):
        rf.family([0, 1, 2], np.log(rows), kind="multipliers")
    with pytest.raises(rf.InputError, match="needs a score per class"):
        rf.family([0, 1], [0.1, 0.2], kind="offsets")


@pytest.mark.parametrize("name", ["landsat6.csv", "vehicle.csv", "hpc_cv.csv", "iemocap_w2v2.csv"])
def test_the_untuned_confusion_matches_the_reference(name):
    known, table = reference(name), frame(name)
    kind = "offsets" if "iemocap" in name else "multipliers"
    result = rf.evaluate("truth", table, family=kind, folds=0)
    for system, expected in known["systems"].items():
        assert result.systems[system].untuned.confusion.counts.tolist() == expected["confusion"]
        assert result.systems[system].value <= 1 - expected["argmax_accuracy"]
