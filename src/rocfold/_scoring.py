"""A functional of any scikit-learn classifier's decisions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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
    events = _events(estimator, y, sample_weight, positive)
    predictions = ArrayColumn(estimator.predict(X), "the decisions")
    # A decision to reject has its column even in a fold where nothing is rejected.
    in_costs = named_decisions(bare_functional(functional).costs, events.axes)
    possible = events.axes.labels if decisions is None else decisions
    axes = replace(events.axes, decisions=tuple(dict.fromkeys((*possible, *in_costs))))
    decided = predictions.codes_among(axes.decisions)
    value = functional(Confusion(replace(events, axes=axes).count(decided), axes))
    return value if functional.direction == "max" else -value


def _events(
    estimator: Classifier, y: ColumnLike, weights: ArrayLike | None, positive: object
) -> Events:
    """Return the truth, with the estimator's classes followed by any that it has not seen."""
    labels = estimator.classes_.tolist()
    truth = ArrayColumn(y, "y")
    labels += [label for label in truth.coded.labels if NameIndex(labels).find(label) is None]
    positive = positive_or_default(positive, labels)
    return read_events(truth, labels=labels, positive=positive, weights=weights)
