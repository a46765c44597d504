"""Held-out values and gains, with intervals, from the decisions made on each fold's own events."""

from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.goals.limits import Limit
from rocfold.goals.objective import Objective
from rocfold.inference.bayesian_bootstrap import plausible_values
from rocfold.inference.paired import JointEstimates
from rocfold.inference.shares import ShareLimit
from rocfold.inference.sizes import degrees_of_freedom
from rocfold.points.figures import (
    BROKEN,
    MET,
    NOT_SHOWN,
    Estimate,
    HeldOut,
    declarations_of,
    limit_result,
)
from rocfold.points.operating_point import OperatingPoint

# The folds share their training events, so their errors vary more than independent ones would.
WIDENING = 1.15
# Two policies' errors partly cancel in a difference, but the luck of their tunings does not.
_WIDENING_OF_TESTS = 1.3
# The ends of a 95% interval.
_QUANTILES = (0.025, 0.975)


def held_out(
    events: Events, decided: Ints, objective: Objective, seed: int, widening: float = WIDENING
) -> HeldOut:
    """Return the value of the pooled confusion, and that of each limit, with their intervals.

    `decided` has a decision for each event, from a policy that was tuned without it.
    """
    confusion = Confusion(events.count(decided), events.axes)
    measures = [objective.measure, *(measure for _, measure in objective.limits)]
    values = [float(measure.values(confusion.counts)) for measure in measures]
    (draws,) = plausible_values(events, [decided], measures, seed=seed, widening=widening)
    intervals = list(map(_interval, draws, values))
    limits = []
    for (limit, _), value, interval in zip(objective.limits, values[1:], intervals[1:]):
        share = ShareLimit.of(limit, events)
        if share is not None:
            # A limit is about one rare cell, where resampling knows too little.
            interval = share.interval(events, decided, widening)
        limits.append(limit_result(limit, value, _status(limit, value, interval), interval))
    return HeldOut(
        value=values[0],
        interval=intervals[0],
        confusion=confusion,
        limits=tuple(limits),
        declarations=declarations_of(confusion, objective.goal.priors),
    )


def breaks_a_limit(events: Events, decided: Ints, objective: Objective, seed: int) -> bool:
    """Return whether these held-out decisions are shown to break one of the goal's limits."""
    if not objective.limits:
        return False
    return any(
        limit.status == BROKEN for limit in held_out(events, decided, objective, seed).limits
    )


def _status(limit: Limit, value: float, interval: tuple[float, float]) -> str:
    """Return "met" or "broken" if the whole interval is on one side of the limit."""
    low_breaks, high_breaks = limit.excess(np.array(interval)) > 0
    if np.isnan(value) or low_breaks != high_breaks:
        return NOT_SHOWN
    return BROKEN if low_breaks else MET


def gain(
    events: Events,
    decided: Ints,
    rival: Ints,
    measure: Measure,
    seed: int,
    widening: float = WIDENING,
) -> Estimate:
    """Return the improvement on a rival that decided the same events. Positive is better."""
    value = float(measure.values(events.count(decided)))
    rival_value = float(measure.values(events.count(rival)))
    by_policy = plausible_values(events, [decided, rival], [measure], seed=seed, widening=widening)
    draws, rival_draws = by_policy[:, 0]
    # Two infinite values have no difference.
    with np.errstate(invalid="ignore"):
        improvement = _without_negative_zero(measure.sign * (rival_value - value))
        return Estimate(improvement, _interval(measure.sign * (rival_draws - draws), improvement))


def joint_estimates(
    events: Events, decided: Sequence[Ints], measure: Measure, seed: int
) -> JointEstimates:
    """Return several policies' values on the same events, for tests of their differences."""
    draws = plausible_values(events, decided, [measure], seed, _WIDENING_OF_TESTS)[:, 0]
    draws = draws[:, np.isfinite(draws).all(axis=0)]
    values = np.array([float(measure.values(events.count(decisions))) for decisions in decided])
    draw_count = draws.shape[1]
    freedom = degrees_of_freedom(events)
    if draw_count < 2:
        return JointEstimates(values, np.full((len(values), 1), np.nan), freedom)
    error_parts = (draws - draws.mean(axis=1, keepdims=True)) / np.sqrt(draw_count - 1)
    return JointEstimates(values, error_parts, freedom, is_normal=events.groups is None)


def verdict(gain: Estimate | None, fused: OperatingPoint, rival: OperatingPoint) -> str:
    """Return whether the fusion is "better" or "worse" than its rival, or "not-shown".

    Neither side wins by breaking a limit.
    """
    if gain is None:
        return NOT_SHOWN
    least_gain, most_gain = gain.interval
    if least_gain > 0 and keeps_limits(fused):
        return "better"
    if most_gain < 0 and keeps_limits(rival):
        return "worse"
    return NOT_SHOWN


def keeps_limits(point: OperatingPoint) -> bool:
    """Return whether the point meets its limits as tuned, and breaks none on held-out events."""
    limits = () if point.held_out is None else point.held_out.limits
    return point.feasible and all(limit.status != BROKEN for limit in limits)


def overstep(point: OperatingPoint) -> float:
    """Return how far in all the held-out values lie beyond their limits, shown broken or not."""
    limits = () if point.held_out is None else point.held_out.limits
    total = 0.0
    for limit in limits:
        above = limit.value - limit.limit
        total += max(0.0, above if limit.direction == "min" else -above)
    return total


def _interval(draws: Floats, value: float) -> tuple[float, float]:
    """Return the central 95% of the finite draws, stretched if need be to hold the value."""
    draws = draws[np.isfinite(draws)]
    if not len(draws) or not np.isfinite(value):
        return np.nan, np.nan
    low, high = np.quantile(draws, _QUANTILES).tolist()
    return _without_negative_zero(min(low, value)), _without_negative_zero(max(high, value))


def _without_negative_zero(number: float) -> float:
    return number + 0.0
