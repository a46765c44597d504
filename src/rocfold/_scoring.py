"""A functional of any scikit-learn classifier's decisions."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocfold.core.aliases import ColumnLike
from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.core.labels import Label, NameIndex
from rocfold.functionals.public import (
    Functional,
    bare_functional,
)
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.matrices import named_decisions
from rocfold.inputs.truth import read_events

# Anything that follows scikit-learn's conventions for a classifier.
Classifier = Any
# Whatever the classifiers take as X. It is handed to them unread.
Features = Any


def positive_or_default(positive: object, labels: Sequence[object]) -> object:
    """Return the positive class. As in scikit-learn, it is by default the second of two."""
    if positive is None and len(labels) == 2:
        return labels[1]
    return positive


def score_of(
    functional: Functional,
    estimator: Classifier,
    X: Features,
    y: ColumnLike,
    sample_weight: ArrayLike | None,
    *,
    positive: object,
    decisions: tuple[Label, ...] | None,
) -> float:
    """Return the functional of the estimator's decisions, negated if it is minimised.

    `decisions` are those that it may make, or None if they are the classes.
    """
    events = _events(estimator.classes_.tolist(), y, sample_weight, positive)
    return _signed_value(functional, events, estimator.predict(X), decisions)


def score_of_labels(
    y_true: ColumnLike,
    y_pred: ColumnLike,
    *,
    functional: Functional,
    positive: object,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the score of decisions that are classes, where no estimator can be asked.

    Searches over thresholds call this, and would take NaN for the best, so an undefined value is
    the worst instead.
    """
    classes = np.union1d(np.asarray(y_true), np.asarray(y_pred)).tolist()
    events = _events(classes, y_true, sample_weight, positive)
    score = _signed_value(functional, events, y_pred, None)
    return -math.inf if math.isnan(score) else score


def _signed_value(
    functional: Functional, events: Events, predicted: object, decisions: tuple[Label, ...] | None
) -> float:
    predictions = ArrayColumn(predicted, "the decisions")
    # A decision to reject has its column even in a fold where nothing is rejected.
    in_costs = named_decisions(bare_functional(functional).costs, events.axes)
    possible = events.axes.labels if decisions is None else decisions
    axes = replace(events.axes, decisions=tuple(dict.fromkeys((*possible, *in_costs))))
    decided = predictions.codes_among(axes.decisions)
    value = functional(Confusion(replace(events, axes=axes).count(decided), axes))
    direction = bare_functional(functional).for_classes(axes).direction
    return value if direction == "max" else -value


def _events(
    classes: list[Label], y: ColumnLike, weights: ArrayLike | None, positive: object
) -> Events:
    """Return the truth, with these classes followed by any others that it holds."""
    truth = ArrayColumn(y, "y")
    known = NameIndex(classes)
    labels = classes + [label for label in truth.coded.labels if known.find(label) is None]
    positive = positive_or_default(positive, labels)
    return read_events(truth, labels=labels, positive=positive, weights=weights)
