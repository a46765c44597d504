"""Held-out values and gains, with intervals, from the decisions made on each fold's own events."""

from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.goals.objective import Objective
from rocfold.inference.paired import JointEstimates
from rocfold.inference.shares import Share
from rocfold.ordering.row_groups import group_rows
from rocfold.points.figures import (
    BROKEN,
    MET,
    NOT_SHOWN,
    Estimate,
    HeldOut,
    LimitResult,
    declarations_of,
)
from rocfold.points.operating_point import OperatingPoint
from rocfold.runtime.threads import checkpoint

# The folds share their training events, so their errors vary more than independent ones would.
WIDENING = 1.15
_DRAWS, _FEWEST_DRAWS = 4000, 200
_CELLS_IN_ALL, _CELLS_AT_ONCE = 40_000_000, 2_000_000
_UNSEEN_EVENTS = 2


def held_out(
    events: Events, decided: Ints, objective: Objective, seed: int, widening: float = WIDENING
) -> HeldOut:
    """The value of the pooled confusion, and that of each limit."""
    confusion = Confusion(events.count(decided), events.axes)
    measures = [objective.measure, *(measure for _, measure in objective.limits)]
    values = [float(measure.values(confusion.counts)) for measure in measures]
    intervals = list(
        map(_interval, _plausible_values(events, [decided], measures, seed, widening)[0], values)
    )
    limits = []
    for (limit, _), value, interval in zip(objective.limits, values[1:], intervals[1:]):
        # A limit is about one rare cell, where resampling knows too little.
        if (share := Share.of(limit, events)) is not None:
            interval = share.interval(events, decided, widening)
        beyond = limit.excess(np.array(interval)) > 0
        status = (
            NOT_SHOWN if np.isnan(value) or beyond[0] != beyond[1] else BROKEN if beyond[0] else MET
        )
        functional = limit.functional
        limits.append(
            LimitResult(functional.name, functional.direction, limit.worst, value, status, interval)
        )
    declarations = declarations_of(confusion, objective.goal.priors)
    return HeldOut(values[0], intervals[0], confusion, tuple(limits), declarations)


def gain(
    events: Events,
    decided: Ints,
    rival: Ints,
    measure: Measure,
    seed: int,
    widening: float = WIDENING,
) -> Estimate:
    """The improvement on a rival that decided the same events; positive is better."""
    ours, theirs = (float(measure.values(events.count(each))) for each in (decided, rival))
    draws = _plausible_values(events, [decided, rival], [measure], seed, widening)[:, 0]
    with np.errstate(invalid="ignore"):
        value = measure.sign * (theirs - ours) + 0.0
        return Estimate(value, _interval(measure.sign * (draws[1] - draws[0]), value))


def jointly(events: Events, decided: Sequence[Ints], measure: Measure, seed: int) -> JointEstimates:
    """Several policies' values on the same events, for tests of their differences."""
    draws = _plausible_values(events, decided, [measure], seed)[:, 0]
    draws = draws[:, np.isfinite(draws).all(axis=0)]
    values = np.array([float(measure.values(events.count(own))) for own in decided])
    if draws.shape[1] < 2:
        return JointEstimates(values, np.full((len(values), 1), np.nan))
    return JointEstimates(
        values,
        (draws - draws.mean(axis=1, keepdims=True)) / np.sqrt(draws.shape[1] - 1),
        events.degrees_of_freedom,
    )


def verdict(gain: Estimate | None, fused: OperatingPoint, rival: OperatingPoint) -> str:
    """Neither side wins by breaking a limit."""
    if gain is not None and gain.interval[0] > 0 and _keeps_limits(fused):
        return "better"
    if gain is not None and gain.interval[1] < 0 and _keeps_limits(rival):
        return "worse"
    return NOT_SHOWN


def _keeps_limits(point: OperatingPoint) -> bool:
    limits = () if point.held_out is None else point.held_out.limits
    return point.feasible and all(limit.status != BROKEN for limit in limits)


def _interval(draws: Floats, value: float) -> tuple[float, float]:
    draws = draws[np.isfinite(draws)]
    if not len(draws) or not np.isfinite(value):
        return np.nan, np.nan
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return min(low, value) + 0.0, max(high, value) + 0.0


def _plausible_values(
    events: Events,
    decided: Sequence[Ints],
    measures: Sequence[Measure],
    seed: int,
    widening: float = WIDENING,
) -> Floats:
    """A Bayesian bootstrap of each policy's value, with the same weights for all the policies.

    Events that share a truth and decisions form a group, whose total weight is drawn at once from
    the gamma law with its mean and its variance. So the cost does not grow with the events.
    """
    rng = np.random.default_rng([seed, 1])
    classes, width = events.axes.shape
    clusters = [] if events.groups is None else [events.groups]
    groups, examples = group_rows(np.array([events.codes, *decided, *clusters]).T)
    sums, truth = (
        np.bincount(groups, events.weights).astype(np.float64),
        events.codes[examples].astype(np.int64),
    )
    unit_of: Ints
    if events.groups is None:
        squares = sums if events.weights is None else np.bincount(groups, events.weights**2)
        unit_of, shapes = np.arange(len(sums)), sums**2 / squares / widening**2
    else:
        # All the events of a subject or scene rise and fall together.
        unit_of = events.group_codes[examples]
        shapes = np.full(unit_of.max() + 1, 1 / widening**2)
        in_class = group_rows(np.column_stack([unit_of, truth]))[0]
        squares = sums * np.bincount(in_class, sums)[in_class]
    typical = np.bincount(truth, squares, classes) / np.where(events.totals > 0, events.totals, 1)

    size = max(classes * width, len(sums))
    draws = min(_DRAWS, max(_FEWEST_DRAWS, _CELLS_IN_ALL // size))
    at_once = max(1, _CELLS_AT_ONCE // size)
    values = np.empty((len(decided), len(measures), draws))
    for first in range(0, draws, at_once):
        checkpoint()
        count = min(at_once, draws - first)
        weights = rng.gamma(shapes, 1 / shapes, (count, len(shapes)))[:, unit_of] * sums
        for policy, own in enumerate(decided):
            cells = np.arange(count)[:, None] * (classes * width) + truth * width + own[examples]
            counts = np.bincount(cells.ravel(), weights.ravel(), count * classes * width)
            stacked = counts.astype(np.float64).reshape(count, classes, width)
            _add_unseen_events(stacked, events, typical, rng)
            values[policy, :, first : first + count] = [own.values(stacked) for own in measures]
    return values


def _add_unseen_events(
    counts: Floats, events: Events, typical: Floats, rng: np.random.Generator
) -> None:
    """Events that are as likely wrong as right, so that "no errors seen" is never "none"."""
    draws, width = len(counts), counts.shape[-1]
    for _ in range(_UNSEEN_EVENTS):
        truth = rng.choice(np.flatnonzero(events.totals), draws)
        miss_by = rng.integers(1, width, draws) * rng.integers(0, 2, draws)
        decision = (events.axes.right[truth] + miss_by) % width
        counts[np.arange(draws), truth, decision] += rng.exponential(typical[truth])
