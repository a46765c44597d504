"""A goal's figures in each condition, and how far they are from limits that must hold in each."""

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.goals.objective import INFEASIBLE, Objective


def values_where_defined(measure: Measure, counts: Floats) -> Floats:
    """Return the value of each confusion, or NaN if that depends on a class which it lacks."""
    functional = measure.functional
    is_absent = counts.sum(axis=-1, keepdims=True) == 0
    if not is_absent.any() or (functional.priors is None and not functional.on_rates):
        return measure.values(counts)
    if_right = measure.values(counts + is_absent * ~measure.axes.wrong)
    if_wrong = measure.values(counts + is_absent * measure.axes.wrong)
    return np.where(np.isclose(if_right, if_wrong, rtol=1e-12, atol=0), if_right, np.nan)


def limit_values(objective: Objective, events: Events, decided: Ints) -> Floats:
    """Return each limit's value in each condition, which is NaN where it cannot be judged."""
    counts = events.count_by_condition(decided)
    has_events = counts.any(axis=(1, 2))
    values = np.full((len(objective.limits), len(counts)), np.nan)
    for row, (_, measure) in zip(values, objective.limits):
        row[has_events] = values_where_defined(measure, counts[has_events])
    return values


def excesses_in_each(objective: Objective, events: Events, decided: Ints) -> Floats:
    """Return, for each limit that must hold in each condition, its largest excess in any."""
    if not objective.goal.in_each_of or events.conditions is None:
        return np.zeros(len(objective.limits))
    values = limit_values(objective, events, decided)
    excesses = [limit.excess_in_each(row) for (limit, _), row in zip(objective.limits, values)]
    return np.array([excess.max() for excess in excesses])


def merit_in_each(objective: Objective, events: Events, decided: Ints) -> float:
    """Return the merit of these decisions, which is that of a miss if any condition has one."""
    merit = objective.merit(events.count(decided))
    excess = float(excesses_in_each(objective, events, decided).sum())
    return max(merit, INFEASIBLE * (1 + min(excess, 1e10))) if excess else merit
