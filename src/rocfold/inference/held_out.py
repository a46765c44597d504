"""Held-out values and gains, with intervals, from the decisions made on each fold's own events."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.goals.objective import Objective
from rocfold.inference.bayesian_bootstrap import central_interval, plausible_values
from rocfold.inference.class_figures import class_figures
from rocfold.inference.conditions import with_conditions
from rocfold.inference.paired import JointEstimates
from rocfold.inference.shares import ShareLimit
from rocfold.inference.sizes import degrees_of_freedom
from rocfold.points.figures import (
    BROKEN,
    NOT_SHOWN,
    Estimate,
    HeldOut,
    declarations_of,
    limit_result,
    status_within,
)
from rocfold.points.operating_point import OperatingPoint, has_budget

# The folds share their training events, so their errors vary more than independent ones would.
WIDENING = 1.15
# Two policies' errors partly cancel in a difference, but the luck of their tunings does not.
_WIDENING_OF_TESTS = 1.3


def held_out(
    events: Events, decided: Ints, objective: Objective, seed: int, widening: float = WIDENING
) -> HeldOut:
    """Return the value and each limit's, with their intervals, over all and in any conditions.

    `decided` has a decision for each event, from a policy that was tuned without it.
    """
    pooled = replace(
        pooled_figures(events, decided, objective, seed, widening),
        _accuracy=class_figures(events, decided, objective.goal.priors, widening),
    )
    if events.conditions is None:
        return pooled
    return with_conditions(pooled, events, decided, objective, seed, widening)


def pooled_figures(
    events: Events, decided: Ints, objective: Objective, seed: int, widening: float
) -> HeldOut:
    """Return the same over all the events alone, and without each class's figures."""
    confusion = Confusion(events.count(decided), events.axes)
    measures = [objective.measure, *(measure for _, measure in objective.limits)]
    values = [float(measure.values(confusion.counts)) for measure in measures]
    (draws,) = plausible_values(events, [decided], measures, seed=seed, widening=widening)
    intervals = list(map(central_interval, draws, values))
    limits = []
    for (limit, _), value, interval in zip(objective.limits, values[1:], intervals[1:]):
        share = ShareLimit.of(limit, events)
        if share is not None:
            # A limit is about one rare cell, where resampling knows too little.
            interval = share.interval(events, decided, widening)
        limits.append(limit_result(limit, value, status_within(limit, value, interval), interval))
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
    figures = held_out if objective.goal.in_each_of else pooled_figures
    limits = figures(events, decided, objective, seed, WIDENING).limits
    return any(limit.status == BROKEN for limit in limits)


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
        gains = measure.sign * (rival_draws - draws)
    return Estimate(improvement, central_interval(gains, improvement))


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
    # A budget comes last. It is no limit on errors, and is spent to the full.
    for limit in limits[: len(limits) - has_budget(point)]:
        above = limit.value - limit.limit
        total += max(0.0, above if limit.direction == "min" else -above)
    return total


def _without_negative_zero(number: float) -> float:
    return number + 0.0
