"""Exact binomial bounds on rates: one at a time, or for a whole confusion."""

import math

import numpy as np

from rocfold.core.arrays import Floats, Mask, rates_of
from rocfold.core.events import Events

# A number of events that is this small is zero but for rounding.
_NO_EVENTS = 1e-9


def effective_size(events: Events, rows: Mask) -> float:
    """Return how many independent, equal events these rows are worth. A group counts as one."""
    if not rows.any():
        return 0.0
    weights = events.weights_or_ones[rows]
    if events.groups is not None:
        weights = np.asarray(np.bincount(events.groups[rows], weights), dtype=np.float64)
    return float(weights.sum() ** 2 / (weights**2).sum())


def class_sizes(events: Events) -> Floats:
    """Return the effective size of each class."""
    if events.weights is None and events.groups is None:
        return events.totals
    codes = range(len(events.totals))
    return np.array([effective_size(events, events.codes == code) for code in codes])


def upper_bound(rate: Floats | float, size: Floats | float, risk: float) -> Floats:
    """Return Clopper and Pearson's upper bound on a rate that was seen among `size` events.

    The true rate is above it with a chance of at most `risk`.
    """
    from scipy.special import betaincinv

    successes = rate * size
    failures = (1 - rate) * size
    bound = betaincinv(successes + 1, np.maximum(failures, _NO_EVENTS), 1 - risk)
    return np.where(failures > _NO_EVENTS, bound, 1.0)


def events_for_none(limit: float, risk: float) -> float:
    """Return the fewest events that can show a rate to be within the limit, by having no case."""
    if limit <= 0:
        return math.inf
    if limit >= 1:
        return 1
    return math.ceil(math.log(risk) / math.log1p(-limit))


def simultaneous_errors(events: Events, counts: Floats, confidence: float) -> tuple[Floats, Floats]:
    """Return lower and upper bounds on every error rate, which hold all at once.

    By Bonferroni's inequality, the risk is shared among both sides of every measured error.
    """
    wrong = events.axes.wrong
    rates = rates_of(counts)
    sizes = class_sizes(events)[:, None]
    risk = (1 - confidence) / (2 * wrong[events.totals > 0].sum())
    low = 1 - upper_bound(1 - rates, sizes, risk)
    high = upper_bound(rates, sizes, risk)
    return low * wrong, high * wrong
