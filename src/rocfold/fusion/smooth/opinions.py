"""What any system's outputs say of each true class, as features for a pool."""

from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, SCORE, System, are_log_probabilities, are_probabilities
from rocfold.fusion.rules.evidence import SMOOTHING, probabilities_from
from rocfold.ordering.lines import twice_ranks
from rocfold.ordering.row_groups import group_rows

MOST_OPINIONS_PER_SYSTEM = 3
# Added to a probability before its logarithm is taken: the first trusts a system's smallest
# probabilities, and the second does not. The pool finds out which is right.
_PROBABILITY_FLOORS = (1e-6, 1e-2)
# Scores beyond these quantiles are pulled in, so that a few wild ones do not set the scale.
_TAME_QUANTILES = (0.01, 0.99)
# The squares of scores within this size can be added up.
_LARGEST_SCORE = 1e100


def opinions_of(system: System, events: Events, truth: Floats) -> list[Floats]:
    """Return the system's opinions, each by event and class, and of a spread of 1.

    `truth` has each event's weight in the column of its class.
    """
    source = system.source
    if source.form == LABELS:
        opinions = _of_labels(system, events, truth)
    elif source.form == SCORE:
        opinions = [_likeness(view[:, None], truth) for view in _views_of_score(system.values)]
    else:
        opinions = _views_of_class_scores(system.values)
        if source.classes != events.axes.labels:
            # The columns are not the true classes, so the events must show what they mean.
            opinions = [_likeness(view, truth) for view in opinions]
    return [_standardised(opinion) for opinion in opinions]


def joint_opinion(systems: Sequence[System], truth: Floats) -> Floats:
    """Return the log shares of the classes among the other events with the same plain labels.

    It lets a pool learn what only a combination of systems tells.
    """
    cell_of_event, examples = group_rows(np.column_stack(list(map(_plain_labels, systems))))
    others = summed_by(cell_of_event, truth, len(examples))[cell_of_event] - truth
    return _standardised(np.log(np.maximum(others, 0) + SMOOTHING))


def _plain_labels(system: System) -> Ints:
    """Return the labels that a system gives untuned. One score is cut at its median."""
    values = system.values
    if system.source.form == LABELS:
        return values.astype(np.int64)
    if system.source.form == SCORE:
        return np.asarray(values > np.quantile(values, 0.5, method="lower"), dtype=np.int64)
    return np.asarray(values.argmax(axis=1))


def _of_labels(system: System, events: Events, truth: Floats) -> list[Floats]:
    """Return the log chance of each event's label in each class, and whether it names the class."""
    labels = system.values
    width = len(system.source.classes)
    record = summed_by(labels, truth, width) + SMOOTHING / width
    # An event is left out of the record that judges it, or a rare label would give its class away.
    log_chances = np.log((record[labels] - truth) / (record.sum(axis=0) - truth))
    if system.source.classes != events.axes.decisions:
        return [log_chances]
    return [log_chances, 1 - events.axes.zero_one.T[labels]]


def _views_of_score(scores: Floats) -> list[Floats]:
    """Return the score on three scales, of which some blend is near to its log odds."""
    shares = twice_ranks(np.sort(scores), scores) / (2 * len(scores))
    return [_tamed(scores), shares, np.log(shares / (1 - shares))]


def _views_of_class_scores(scores: Floats) -> list[Floats]:
    """Return a score per class as probabilities, and on two logarithmic scales."""
    if are_probabilities(scores):
        probabilities = scores
    elif are_log_probabilities(scores):
        probabilities = np.exp(scores)
    else:
        probabilities = probabilities_from(_standardised(_tamed(scores)))
    return [probabilities, *(np.log(probabilities + floor) for floor in _PROBABILITY_FLOORS)]


def _tamed(scores: Floats) -> Floats:
    finite = np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE)
    lowest, highest = np.quantile(finite, _TAME_QUANTILES)
    return np.asarray(np.clip(finite, lowest, highest))


def _likeness(columns: Floats, truth: Floats) -> Floats:
    """Return how far each event lies in the direction of each class's mean."""
    centred = columns - columns.mean(axis=0)
    means = np.einsum("ce,ej->cj", rates_of(truth.T), centred)
    return np.asarray(np.einsum("ej,cj->ec", centred, np.nan_to_num(means)))


def _standardised(opinion: Floats) -> Floats:
    """Return the opinion with a mean of 0 in each event, and a spread of 1 unless it has none."""
    largest = np.abs(opinion).max()
    scaled = opinion / (largest or 1.0)
    centred = scaled - scaled.mean(axis=1, keepdims=True)
    return np.asarray(centred / (centred.std() or 1.0))


def summed_by(groups: Ints, weights: Floats, count: int) -> Floats:
    """Return the sum of the rows of `weights` in each of `count` groups."""
    return np.column_stack([np.bincount(groups, column, count) for column in weights.T])
