"""What must hold for every family and functional."""

import numpy as np
import pytest
from pytest import approx

import rocfold as rf
from samples import noisy_probabilities, quiet

pytestmark = quiet
CASES = [
    (kind, classes, name)
    for kind, classes in [("threshold", 2), ("offsets", 2), ("multipliers", 3), ("labels", 3)]
    for name in ["bayes-cost", "balanced-accuracy", "mcc", *["f1", "ppv"] * (classes == 2)]
]


@pytest.mark.parametrize(("kind", "classes", "name"), CASES)
def test_row_order_names_and_repeats(kind, classes, name):
    rng = np.random.default_rng(0)
    truth, repeats = np.arange(40) % classes, rng.integers(0, 4, 40)
    scores = noisy_probabilities(rng, truth, classes)
    scores = scores.argmax(axis=1) if kind == "labels" else scores

    def best(truth, scores, **options):
        return rf.family(truth, scores, kind=kind, **options).best(name).value

    order, names = rng.permutation(40), np.array(["z", "y", "x"][:classes])
    assert best(truth[order], scores[order]) == approx(best(truth, scores))
    renamed = names[scores] if kind == "labels" else scores
    positive = "y" if classes == 2 else None
    assert best(names[truth], renamed, labels=names, positive=positive) == approx(
        best(truth, scores)
    )
    repeated = best(np.repeat(truth, repeats), np.repeat(scores, repeats, axis=0))
    assert best(truth, scores, weights=repeats) == approx(repeated)
    assert best(truth, scores, weights=repeats * 1e-7) == approx(repeated)


@quiet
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
