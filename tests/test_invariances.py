"""What must hold for every family and functional."""

import functools

import numpy as np
import pytest
from pytest import approx

import rocfold as rf
from registered import FAMILY_CASES, NAMED_RULES, SIZE, functionals_for, fusion_under, outputs
from rocfold.core.systems import LABELS
from rocfold.families.registry import FAMILIES
from samples import (
    ABANDONS,
    allows,
)


@pytest.mark.parametrize(("kind", "form", "classes"), FAMILY_CASES)
def test_row_order_names_and_repeats(kind, form, classes):
    rng = np.random.default_rng(0)
    truth, scores = outputs(form, classes)
    order = rng.permutation(len(truth))
    repeats = rng.integers(0, 4, len(truth))
    names = np.array(["z", "y", "x"][:classes])
    family = functools.partial(rf.family, kind=kind)
    plain = family(truth, scores)
    repeated = family(np.repeat(truth, repeats), np.repeat(scores, repeats, axis=0))
    weighted = family(truth, scores, weights=repeats)
    renamed = family(
        names[truth],
        names[scores] if form == LABELS else scores,
        labels=names,
        positive="y" if classes == 2 else None,
    )
    twins = [
        (plain, family(truth[order], scores[order])),
        (plain, renamed),
        (weighted, family(truth, scores, weights=repeats * 1e-7)),
    ]
    for name in functionals_for(plain):
        for first, second in twins:
            assert second.best(name).value == approx(first.best(name).value), name
        # A fit that aims at new events rightly trusts repeated events more than heavy ones.
        if FAMILIES[kind].note is None:
            assert weighted.best(name).value == approx(repeated.best(name).value), name


@allows(ABANDONS)
@pytest.mark.parametrize("rule", NAMED_RULES)
def test_a_fusion_does_not_depend_on_the_unit_of_its_weights(rule):
    weights = np.random.default_rng(0).integers(1, 4, SIZE)
    values = [fusion_under(rule, weights=weights * unit)[2].best.value for unit in (1, 2.0**-20)]
    assert values[0] == approx(values[1])


def test_many_text_labels_give_what_their_numbers_do():
    rng = np.random.default_rng(0)
    truth, names = rng.permutation(1200) % 100, np.array([f"c{code:03}" for code in range(100)])
    said = [np.where(rng.random(1200) < 0.6, truth, rng.integers(0, 100, 1200)) for _ in range(2)]
    numbers, texts = (
        rf.fuse(own[truth], dict(zip("ab", own[said])), folds=2, limits={"accuracy": 0.1})
        for own in (np.arange(100), names)
    )
    assert np.array_equal(
        numbers.best.held_out.confusion.counts, texts.best.held_out.confusion.counts
    )
    assert (numbers.gain, numbers.dependence.value) == (texts.gain, texts.dependence.value)
