"""How the systems' labels go together, and how wrong it would be to assume that they do not."""

import math
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask, divide
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.functionals.base import Measure
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rules.base import Parts
from rocfold.points.figures import figures_by_name
from rocfold.storage.json_fields import Document, finite_or_none

# The rule is applied to this many tuples of labels at most: some shared out among the classes, and
# a few more for each.
_SHARED_TUPLES = 100_000
_TUPLES_PER_CLASS = 100


@dataclass(frozen=True)
class Dependence:
    """How far the labels that a fused policy reads are from being independent.

    Attributes
    ----------
    correlation : dict
        For each class, the correlation between two systems' being right, as a mean over the pairs
        of systems.
    value : float
        The value that the policy would have if its systems were independent.
    confusion : Confusion
        The confusion that it would then have.
    """

    correlation: dict[Label, float]
    value: float
    confusion: Confusion

    def to_dict(self) -> Document:
        """Return the figures in a form that JSON can hold."""
        return {
            "correlation": figures_by_name(self.correlation),
            "value": finite_or_none(self.value),
            "confusion": self.confusion.to_dict(),
        }


def dependence(policy: FusedPolicy, labels: Ints, events: Events, measure: Measure) -> Dependence:
    """Return the dependence among the systems. `labels` are those that the policy reads."""
    axes = events.axes
    most_tuples = _SHARED_TUPLES // len(axes.labels) + _TUPLES_PER_CLASS
    rng = np.random.default_rng(0)
    correlation = {}
    counts = np.zeros(axes.shape)
    for truth in np.flatnonzero(events.totals):
        rows = np.flatnonzero(events.codes == truth)
        labels_by_system = labels.T.take(rows, axis=1)
        shares = events.weights_or_ones[rows] / events.totals[truth]
        label_rates = [
            np.bincount(labels, shares, len(part.decisions)).astype(float)
            for labels, part in zip(labels_by_system, policy.parts)
        ]

        right_labels = _right_labels(policy.parts, label_rates, axes, int(truth))
        correlation[axes.labels[truth]] = _mean_correlation(
            labels_by_system == right_labels[:, None], shares
        )

        tuples, chances = _independent_tuples(label_rates, most_tuples, rng)
        decision_rates = np.bincount(policy.rule.apply(tuples), chances, len(axes.decisions))
        counts[truth] = decision_rates * events.totals[truth]
    return Dependence(correlation, float(measure.values(counts)), Confusion(counts, axes))


def _right_labels(parts: Parts, label_rates: list[Floats], axes: Axes, truth: int) -> Ints:
    """Return the label that counts as right for each system, in the class `truth`.

    A system with labels of its own is right when it gives this class its usual one.
    """
    return np.array(
        [
            axes.right[truth] if part.decisions == axes.decisions else rates.argmax()
            for part, rates in zip(parts, label_rates)
        ]
    )


def _mean_correlation(is_right: Mask, shares: Floats) -> float:
    """Return the mean correlation over pairs of rows, or NaN if fewer than two rows vary.

    `is_right` has a row per system and a column per event. The events' `shares` sum to 1.
    """
    varying = is_right[is_right.any(axis=1) & ~is_right.all(axis=1)]
    if len(varying) < 2:
        return math.nan
    centred = varying - np.einsum("se,e->s", varying, shares)[:, None]
    covariance = np.einsum("se,re->sr", centred * shares, centred)
    deviations = np.sqrt(covariance.diagonal())
    correlations = divide(covariance, np.outer(deviations, deviations))
    return float(correlations[np.triu_indices(len(varying), 1)].mean())


def _independent_tuples(
    label_rates: list[Floats], most: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return tuples of labels, and their chances if the systems give labels independently.

    They are all the tuples, or a sample of `most` if there are more than that.
    """
    widths = [len(rates) for rates in label_rates]
    if math.prod(widths) <= most:
        tuples = np.indices(widths).reshape(len(widths), -1).T
        chances = np.prod([rates[column] for rates, column in zip(label_rates, tuples.T)], axis=0)
        return tuples, chances
    columns = [rng.choice(len(rates), most, p=rates / rates.sum()) for rates in label_rates]
    return np.column_stack(columns), np.full(most, 1 / most)
