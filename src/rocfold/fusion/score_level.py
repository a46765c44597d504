"""A simple fusion of the scores themselves, to show what sending only labels costs."""

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.core.events import Events
from rocfold.core.systems import (
    CLASS_SCORES,
    LABELS,
    Source,
    System,
    are_log_probabilities,
    are_probabilities,
)

MOST_FEATURES = 1000
_MOST_CELLS = 50_000_000
_RIDGE = 1e-3


def is_affordable(systems: list[System]) -> bool:
    features = sum(max(1, len(system.source.classes)) for system in systems)
    has_scores = any(system.source.form != LABELS for system in systems)
    return has_scores and features <= MOST_FEATURES and features * len(systems[0]) <= _MOST_CELLS


def discriminant(systems: list[System], events: Events, training: Mask) -> System:
    """Log probabilities for all the events, from a linear discriminant of the training ones."""
    features = np.column_stack([_features(system, training) for system in systems])
    own, axes = events.take(training), events.axes
    shares = own.weights_or_ones / own.totals.sum()
    known = features[training]
    means = np.column_stack(
        [np.bincount(own.codes, shares * column, len(own.totals)) for column in known.T]
    )
    priors = np.maximum(own.totals / own.totals.sum(), 1e-300)
    means = np.asarray(means / priors[:, None])
    residuals = known - means[own.codes]
    scatter = (residuals.T * shares) @ residuals
    scatter += np.diag(_RIDGE * known.var(axis=0) + 1e-12)
    slopes = np.linalg.solve(scatter, means.T)
    logs = features @ slopes - (means * slopes.T).sum(axis=1) / 2 + np.log(priors)
    logs -= np.logaddexp.reduce(logs, axis=1, keepdims=True)
    # Rounded, so that the linear algebra's own threads cannot change a decision.
    return System(Source("scores", CLASS_SCORES, axes.library), logs[:, axes.in_library].round(7))


def _features(system: System, training: Mask) -> Floats:
    """Bounded or nearly so, because a discriminant is easily swayed by long tails."""
    values = system.values
    if system.source.form == LABELS:
        return np.eye(len(system.source.classes))[values.reshape(len(values), -1)[:, 0]]
    if system.source.form == CLASS_SCORES and are_probabilities(values):
        return np.asarray(np.sqrt(values))
    if system.source.form == CLASS_SCORES and are_log_probabilities(values):
        return np.asarray(np.exp(values / 2))
    columns = []
    for scores in values.reshape(len(values), -1).T:
        known = np.sort(scores[training])
        below = np.searchsorted(known, scores) + np.searchsorted(known, scores, side="right")
        columns.append(np.log((below + 1) / (2 * len(known) - below + 1)))
    return np.column_stack(columns)
