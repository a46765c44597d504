"""Exact binomial bounds on rates: one at a time, for a whole confusion, or along a ROC curve."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arguments import confidence_level
from rocfold.core.arrays import Floats, Mask, divide, rates_of
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.manifold.roc import RocCurve

_BAND_KNOTS = 120
_BAND_DRAWS = 10_000


def effective_size(events: Events, rows: Mask) -> float:
    """How many independent, equal events these are worth. A group counts as one event."""
    weights = events.weights_or_ones[rows]
    if events.groups is not None:
        weights = np.asarray(np.bincount(events.groups[rows], weights), dtype=np.float64)
    return float(weights.sum() ** 2 / (weights**2).sum()) if rows.any() else 0.0


def class_sizes(events: Events) -> Floats:
    if events.weights is None and events.groups is None:
        return events.totals
    return np.array(
        [effective_size(events, events.codes == code) for code in range(len(events.totals))]
    )


def upper_bound(rate: Any, size: Any, risk: float) -> Floats:
    """Clopper and Pearson's: the true rate is above it with a chance of at most `risk`."""
    from scipy.special import betaincinv

    seen, unseen = rate * size, (1 - rate) * size
    return np.where(unseen > 1e-9, betaincinv(seen + 1, np.maximum(unseen, 1e-9), 1 - risk), 1.0)


def events_for_none(limit: float, risk: float) -> float:
    """The fewest events that can show a rate to be within the limit, which takes seeing none."""
    return (
        math.inf
        if limit <= 0
        else 1
        if limit >= 1
        else math.ceil(math.log(risk) / math.log1p(-limit))
    )


def simultaneous_errors(events: Events, counts: Floats, confidence: float) -> tuple[Floats, Floats]:
    """Bounds on every error rate that hold all at once, by Bonferroni's inequality."""
    wrong, rates, sizes = events.axes.wrong, rates_of(counts), class_sizes(events)[:, None]
    risk = (1 - confidence) / (2 * wrong[events.totals > 0].sum())
    return (1 - upper_bound(1 - rates, sizes, risk)) * wrong, upper_bound(
        rates, sizes, risk
    ) * wrong


@dataclass(frozen=True, eq=False)
class RocBand:
    """With the stated confidence, the true curve lies between `low` and `high` at every `fpr`."""

    fpr: Floats
    low: Floats
    high: Floats


def band_of(curve: RocCurve, confidence: float, at: Floats) -> RocBand:
    """Each class's rates are bounded at all thresholds at once, whatever the laws of the scores."""
    if (family := curve._family) is None:
        raise InputError("A band needs the whole curve of one score, not a hull, a fusion or Dask.")
    sizes = class_sizes(family.events)[[1 - family.positive, family.positive]]
    fpr, tpr, confidence = curve.fpr, curve.tpr, confidence_level(confidence)
    (least_fpr, most_fpr), (least_tpr, most_tpr) = (
        _along_all_thresholds(rates, max(1, int(size + 1e-9)), math.sqrt(confidence))
        for rates, size in zip((fpr, tpr), sizes)
    )
    low = np.append(0.0, least_tpr)[np.searchsorted(most_fpr, at, side="right")]
    high = np.append(most_tpr, 1.0)[np.searchsorted(least_fpr, at, side="right")]
    return RocBand(at, np.where(at >= 1, 1.0, low), high)


def _along_all_thresholds(rates: Floats, size: int, confidence: float) -> tuple[Floats, Floats]:
    knots, lows, highs = _order_statistic_bounds(size, confidence)
    counts = rates * size
    low = np.append(0.0, lows)[np.searchsorted(knots, counts + 1e-9, side="right")]
    return low, np.append(highs, 1.0)[np.searchsorted(knots, counts + 1 - 1e-9)]


@functools.lru_cache(maxsize=32)
def _order_statistic_bounds(size: int, confidence: float) -> tuple[Floats, Floats, Floats]:
    """Bounds on uniform order statistics, each with the same risk, which a simulation sets."""
    from scipy.special import betainc, betaincinv

    from_an_end = np.geomspace(1, (size + 1) / 2, _BAND_KNOTS // 4)
    even = np.linspace(1, size, _BAND_KNOTS // 2)
    knots = np.unique(np.r_[from_an_end, even, size + 1 - from_an_end].round())
    gaps = np.diff(knots, prepend=0, append=size + 1)
    sums = np.random.default_rng(0).gamma(gaps, size=(_BAND_DRAWS, len(gaps))).cumsum(axis=1)
    chances = betainc(knots, size + 1 - knots, divide(sums[:, :-1], sums[:, -1:]))
    risk = np.quantile(np.minimum(chances, 1 - chances).min(axis=1), 1 - confidence)
    # Beyond what the simulation can see, Bonferroni's inequality still holds.
    risk = risk if (1 - confidence) * _BAND_DRAWS >= 20 else (1 - confidence) / (2 * len(knots))
    return (
        knots,
        betaincinv(knots, size + 1 - knots, risk),
        betaincinv(knots, size + 1 - knots, 1 - risk),
    )
