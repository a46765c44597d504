"""Data for the tests: the shipped examples, outside reference files, and seeded small cases."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
# Real score files whose licences keep them out of this project may be kept beside the checkout.
OUTSIDE = [path.parent for path in ROOT.parent.glob("*/data/reference.json")]

# Words from the warnings that random or tiny inputs rightly draw, for `allows`.
ABANDONS = "all but abandons"
BELOW_GUESSING = "below guessing"
BREAKS_HELD_OUT = "on held-out events the policy breaks"
COLUMNS_OUT_OF_ORDER = "Check their order and names"
FEW_TO_RESAMPLE = "resamples may lack its hard cases"
GUARANTEED_POLICY_VARIES = "the guaranteed policy varies widely"
LEAKAGE = "That may be leakage"
REJECTING_NEVER_PAYS = "so it never pays"
SMALLEST_SCORE_FITS = "the truth goes with the smallest score"
TOO_FEW_FOR_FOLDS = r"too few for \d+ folds"

# For tests in which any warning is legitimate. Other tests name theirs with `allows`.
quiet = pytest.mark.filterwarnings("ignore::rocfold.RocfoldWarning")


def allows(*warnings):
    """Return a marker that lets a test draw these warnings. Any other still fails the test.

    Each is a regular expression for a part of the message. It cannot hold a colon, which
    separates the fields of a filter.
    """
    return pytest.mark.filterwarnings(
        *(f"ignore:.*{warning}:rocfold.RocfoldWarning" for warning in warnings)
    )


def data_file(name):
    for folder in (EXAMPLES, *OUTSIDE):
        if (folder / name).exists():
            return folder / name
    pytest.skip("needs reference data that the project may not ship (see docs/development.md)")


def frame(name):
    return pd.read_csv(data_file(name))


def reference(name):
    return json.loads(data_file("reference.json").read_text())[name]


def as_set(matrices):
    return {tuple(matrix.round(10).ravel()) for matrix in matrices}


def two_class(negatives, positives):
    return [0] * len(negatives) + [1] * len(positives), [*negatives, *positives]


def small_truth(rng, classes, most=12):
    size = rng.integers(classes + 1, most + 1)
    return rng.permutation(np.r_[np.arange(classes), rng.integers(0, classes, size - classes)])


def small_weights(rng, size):
    return [None, rng.integers(1, 5, size).astype(float), rng.uniform(0.1, 3, size)][
        rng.integers(3)
    ]


def tied_scores(rng, size):
    scores = rng.integers(0, rng.integers(2, 7), size).astype(float)
    if rng.random() < 0.2:
        scores[rng.integers(size, size=2)] = [-np.inf, np.inf]
    return scores


def uneven_costs(rng, classes, decisions=None):
    costs = rng.choice([1.0, 2.0, 5.0, 20.0], (classes, decisions or classes))
    np.fill_diagonal(costs, 0)
    return costs


def tenths(rng, size, classes):
    return rng.multinomial(10, rng.dirichlet(np.ones(classes), size)) / 10


def noisy_probabilities(rng, truth, classes, signal=1.5):
    logits = rng.normal(size=(len(truth), classes)) + signal * np.eye(classes)[truth]
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


def shape(name):
    """The path of a made-up file in one of the shapes that people publish."""
    return EXAMPLES / "shapes" / name


def areas(result):
    """Each system's AUC or Hand–Till, from a result or its JSON."""
    document = result if isinstance(result, dict) else result.to_dict()
    return {
        name: round(system.get("auc", system.get("hand_till", np.nan)), 4)
        for name, system in document["systems"].items()
        if system.get("auc", system.get("hand_till")) is not None
    }
