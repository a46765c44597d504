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
