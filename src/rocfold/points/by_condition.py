"""An operating point's figures in each condition, on the events that tuned it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.goals.by_condition import values_where_defined
from rocfold.goals.objective import Objective
from rocfold.points.figures import (
    BROKEN,
    MET,
    NOT_SHOWN,
    ConditionFigures,
    LimitResult,
    limit_result,
)
from rocfold.points.operating_point import OperatingPoint


def with_tuned_conditions(
    point: OperatingPoint, events: Events, decided: Ints, objective: Objective
) -> OperatingPoint:
    """Return the point with each condition's figures, by which any limits in each are judged."""
    assert events.conditions is not None
    conditions = []
    for code, rows, own in events.in_each_condition():
        counts = own.count(decided[rows])
        limits = []
        for limit, measure in objective.limits:
            value = float(values_where_defined(measure, counts))
            status = NOT_SHOWN if np.isnan(value) else BROKEN if limit.excess(value) else MET
            limits.append(limit_result(limit, value, status))
        conditions.append(
            ConditionFigures(
                value=float(values_where_defined(objective.measure, counts)),
                interval=(np.nan, np.nan),
                condition=events.conditions.table.named(code),
                events=len(own),
                confusion=Confusion(counts, events.axes),
                limits=tuple(limits),
            )
        )
    results = point.limits
    if objective.goal.in_each_of:
        results = limits_in_each(point.limits, conditions)
    return replace(point, limits=results, conditions=conditions)


def limits_in_each(
    pooled: Sequence[LimitResult], conditions: Sequence[ConditionFigures]
) -> tuple[LimitResult, ...]:
    """Return the results of limits that must hold in each condition: those of the worst one.

    A condition that lacks the events to judge a limit by is passed over.
    """
    results = []
    for index, over_all in enumerate(pooled):
        judged = [each for each in conditions if not np.isnan(each.limits[index].value)]
        if not judged:
            results.append(over_all)
            continue
        sign = 1 if over_all.direction == "min" else -1
        in_each = [each.limits[index] for each in judged]
        worst = int(np.argmax([sign * result.value for result in in_each]))
        interval = None
        if over_all.interval is not None:
            ends: Floats = sign * np.array([result.interval for result in in_each])
            low, high = (sign * ends.max(axis=0)).tolist()
            interval = (low, high)
        statuses = {result.status for result in (over_all, *in_each)}
        status = BROKEN if BROKEN in statuses else MET if statuses == {MET} else NOT_SHOWN
        condition = judged[worst].condition
        results.append(
            replace(in_each[worst], status=status, interval=interval, condition=condition)
        )
    return tuple(results)
