"""How many independent events a sample is worth, when it has weights or groups."""

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.core.events import Events

# With so many independent events in each class, Student's law would move a 5% test by about a
# point at most, and the normal one keeps DeLong's test equal to that of other tools.
_LARGE_CLASS = 25
# An event is heavy if lighter ones hold this share of the weight.
_LIGHTER_SHARE = 0.9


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


def heavy_weight(events: Events, rows: Mask) -> float:
    """Return the weight of a heavy event among these.

    A stratified sample may have few of just the events that err, and make up for it by weight.
    """
    if events.weights is None or not rows.any():
        return 1.0
    if events.worth is None:
        ordered = np.sort(events.weights[rows])
        running = np.cumsum(ordered)
    else:
        singles = events.single_weights[rows]
        order = np.argsort(singles)
        ordered = singles[order]
        running = np.cumsum(events.weights[rows][order])
    return float(ordered[np.searchsorted(running, _LIGHTER_SHARE * running[-1])])


def degrees_of_freedom(events: Events) -> float:
    """Return the degrees of freedom of a variance to which each class adds that of its mean."""
    freedom = freedom_of_sizes(_library_sizes(events))
    if events.groups is None:
        return freedom
    # Several classes may have the same groups.
    return min(freedom, float(events.group_codes.max()))


def freedom_of_sizes(sizes: Floats) -> float:
    """Return Satterthwaite's degrees of freedom for classes of these sizes and of equal spread.

    The spreads that were seen are not used: a small class would be trusted the most just when its
    spread came out too low.
    """
    if sizes.min() <= 1:
        return 0.0
    return float((1 / sizes).sum() ** 2 / (1 / (sizes**2 * (sizes - 1))).sum())


def is_large_sample(events: Events) -> bool:
    """Return whether the events are independent, equal, and not few in any class."""
    is_plain = events.groups is None and (events.weights is None or np.ptp(events.weights) == 0)
    return bool(is_plain and _library_sizes(events).min() >= _LARGE_CLASS)


def _library_sizes(events: Events) -> Floats:
    return np.asarray(class_sizes(events)[events.axes.in_library & (events.sizes > 0)])
