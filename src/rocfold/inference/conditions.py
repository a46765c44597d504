"""Each condition's figures, with intervals that hold for all the conditions at once."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.goals.by_condition import values_where_defined
from rocfold.goals.objective import Objective
from rocfold.inference.bayesian_bootstrap import central_interval, plausible_values
from rocfold.inference.differences import difference_between
from rocfold.inference.rates import Tally
from rocfold.points.by_condition import limits_in_each
from rocfold.points.figures import (
    ConditionFigures,
    HeldOut,
    limit_result,
    status_within,
)

# The chance beyond each end of a 95% interval, which the conditions divide among them.
_TAIL = 0.025
_DRAWS = 1000


def with_conditions(
    pooled: HeldOut, events: Events, decided: Ints, objective: Objective, seed: int, widening: float
) -> HeldOut:
    """Return the figures of all these decisions, together with those of each condition."""
    conditions = _condition_figures(events, decided, objective, seed, widening)
    measures = [objective.measure, *(measure for _, measure in objective.limits)]
    values = np.array(
        [[each.value, *(limit.value for limit in each.limits)] for each in conditions]
    )
    difference = difference_between(events, decided, measures, values.T, seed)
    worst = difference.worst.get(objective.goal.functional.name)
    limits = pooled.limits
    if objective.goal.in_each_of:
        limits = limits_in_each(limits, conditions)
    return replace(
        pooled,
        limits=limits,
        conditions=conditions,
        worst_condition=next((each for each in conditions if each.condition == worst), None),
        difference=difference,
    )


def _condition_figures(
    events: Events, decided: Ints, objective: Objective, seed: int, widening: float
) -> list[ConditionFigures]:
    """Return the figures of each condition that has events."""
    assert events.conditions is not None
    tail = _TAIL / np.count_nonzero(events.conditions.sizes)
    measures = [objective.measure, *(measure for _, measure in objective.limits)]
    figures = []
    for code, rows, own in events.in_each_condition():
        counts = own.count(decided[rows])
        values = [float(values_where_defined(measure, counts)) for measure in measures]
        intervals = [
            _interval(own, decided[rows], measure, value, tail, seed, widening)
            for measure, value in zip(measures, values)
        ]
        limits = tuple(
            limit_result(limit, value, status_within(limit, value, interval), interval)
            for (limit, _), value, interval in zip(objective.limits, values[1:], intervals[1:])
        )
        figures.append(
            ConditionFigures(
                value=values[0],
                interval=intervals[0],
                condition=events.conditions.table.named(code),
                events=len(own),
                confusion=Confusion(counts, events.axes),
                limits=limits,
            )
        )
    return figures


def _interval(
    events: Events,
    decided: Ints,
    measure: Measure,
    value: float,
    tail: float,
    seed: int,
    widening: float,
) -> tuple[float, float]:
    """Return an interval that the true value is beyond, at each end, with the chance `tail`."""
    if np.isnan(value):
        return np.nan, np.nan
    cells = measure.share_cells()
    if cells is not None:
        is_counted, is_among = (mask[events.codes, decided] for mask in cells)
        tally = Tally.of(events, is_among, is_counted).widened(widening)
        return min(float(tally.lower_bound(tail)), value), max(
            float(tally.upper_bound(tail)), value
        )
    # Draws cannot reach so far into a tail, so the events are taken to be that much fewer.
    stretch = NormalDist().inv_cdf(tail) / NormalDist().inv_cdf(_TAIL)
    draws = plausible_values(
        events, [decided], [measure], seed, widening, stretch=stretch, most_draws=_DRAWS
    )
    return central_interval(draws[0, 0], value)
