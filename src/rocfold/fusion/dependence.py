"""How the systems' labels go together, and how wrong it would be to assume that they do not."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, Ints, divide
from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.functionals.base import Measure
from rocfold.fusion.policy import FusedPolicy
from rocfold.points.figures import figures_by_name
from rocfold.storage.json_fields import finite_or_none

_TUPLES = 100_000


@dataclass(frozen=True)
class Dependence:
    """For the fused policy's labels.

    `correlation` is, in each class, the mean over pairs of systems of the correlation between
    their being right. `value` and `confusion` are what independent systems would have given.
    """

    correlation: dict[Label, float]
    value: float
    confusion: Confusion

    def to_dict(self) -> dict[str, Any]:
        return {
            "correlation": figures_by_name(self.correlation),
            "value": finite_or_none(self.value),
            "confusion": self.confusion.to_dict(),
        }


def dependence(policy: FusedPolicy, said: Ints, events: Events, measure: Measure) -> Dependence:
    axes, widths = events.axes, [len(part.decisions) for part in policy.parts]
    counts, correlation, rng = np.zeros(axes.shape), {}, np.random.default_rng(0)
    for truth in np.flatnonzero(events.totals):
        rows = np.flatnonzero(events.codes == truth)
        own, shares = said.T.take(rows, axis=1), events.weights_or_ones[rows] / events.totals[truth]
        rates = [
            np.bincount(labels, shares, width).astype(float) for labels, width in zip(own, widths)
        ]
        # A system with labels of its own is right when it gives this class its usual one.
        right = [
            axes.right[truth] if part.decisions == axes.decisions else rate.argmax()
            for part, rate in zip(policy.parts, rates)
        ]
        correlation[axes.labels[truth]] = _mean_correlation(own == np.array(right)[:, None], shares)
        tuples, chances = _independent(rates, _TUPLES // len(axes.labels) + 100, rng)
        decided = np.bincount(policy.rule.apply(tuples), chances, len(axes.decisions))
        counts[truth] = decided * events.totals[truth]
    return Dependence(correlation, float(measure.values(counts)), Confusion(counts, axes))


def _mean_correlation(right: Any, shares: Floats) -> float:
    varies = right[right.any(axis=1) & ~right.all(axis=1)]
    if len(varies) < 2:
        return math.nan
    centred = varies - np.einsum("se,e->s", varies, shares)[:, None]
    covariance = np.einsum("se,re->sr", centred * shares, centred)
    spread = np.sqrt(covariance.diagonal())
    return float(
        divide(covariance, np.outer(spread, spread))[np.triu_indices(len(varies), 1)].mean()
    )


def _independent(rates: list[Floats], most: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Tuples of labels with their chances: all of them, or a sample if they are too many."""
    if math.prod(map(len, rates)) <= most:
        tuples = np.indices([len(rate) for rate in rates]).reshape(len(rates), -1).T
        return tuples, np.prod([rate[own] for rate, own in zip(rates, tuples.T)], axis=0)
    drawn = [rng.choice(len(rate), most, p=rate / rate.sum()) for rate in rates]
    return np.column_stack(drawn), np.full(most, 1 / most)
