"""Policies that need no tuning, and other things to read a result against."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion, axes_of
from rocfold.core.events import Events
from rocfold.core.systems import CLASS_SCORES, System
from rocfold.families.bayes.family import least_cost_decisions
from rocfold.functionals.base import BareFunctional
from rocfold.goals.by_condition import excesses_in_each
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import near_best
from rocfold.results.systems import Baseline


def plain_argmax(goal: Goal, events: Events, system: System) -> Baseline | None:
    """Return the result of taking the largest score, if the system has a score per class."""
    if system.source.form != CLASS_SCORES:
        return None
    return _applied("argmax", system.values.argmax(axis=1), events, goal)


def least_cost(goal: Goal, events: Events, system: System) -> Baseline | None:
    """Return the result of the cheapest decision, taking the system's probabilities as true.

    It is None where that is plain argmax, or where there are no costs or no probabilities.
    """
    functional = goal.functional
    if not functional.takes_costs or (functional.costs is None and goal.priors is None):
        return None
    decided = least_cost_decisions(goal, events, system)
    return None if decided is None else _applied("least-cost rule", decided, events, goal)


def best_constant(goal: Goal, events: Events) -> Baseline:
    """Return the result of the best one decision for every event."""
    best = int(near_best(_constant_merits(Objective(goal, events), events))[0])
    return _baseline(f"always {events.axes.decisions[best]}", _always(best, events), events, goal)


def constant_value_on(constant: Baseline, goal: Goal, totals: Floats) -> float:
    """Return the value of that same decision on other events, with these class totals."""
    is_made = constant.confusion.counts.any(axis=0)
    measure = goal.functional.bind(axes_of(constant.confusion))
    return float(measure.values(np.outer(totals, is_made)))


def _constant_merits(objective: Objective, events: Events) -> Floats:
    # With many classes, a whole confusion for each decision would be slow.
    if not objective.limits:
        if objective.linear is not None:
            return np.asarray(events.totals @ objective.linear)
        values = objective.measure.constant_values(events.totals)
        if values is not None:
            return objective.measure.sign * values
    decisions = range(len(events.axes.decisions))
    return np.array([objective.merit(_always(decision, events)) for decision in decisions])


def _always(decision: int, events: Events) -> Floats:
    return np.outer(events.totals, np.arange(len(events.axes.decisions)) == decision)


def _applied(name: str, decided: Ints, events: Events, goal: Goal) -> Baseline:
    baseline = _baseline(name, events.count(decided), events, goal)
    if excesses_in_each(Objective(goal, events), events, decided).any():
        return replace(baseline, feasible=False)
    return baseline


def _baseline(name: str, counts: Floats, events: Events, goal: Goal) -> Baseline:
    objective = Objective(goal, events)
    feasible = not any(limit.excess(measure.values(counts)) for limit, measure in objective.limits)
    value = float(objective.measure.values(counts))
    return Baseline(name, value, feasible, Confusion(counts, events.axes))


def costliest_error(functional: BareFunctional, axes: Axes) -> str | None:
    """Return the costliest error in words, so that a transposed cost matrix shows."""
    if functional.costs is None:
        return None
    costs = np.where(axes.wrong, functional.cost_matrix(axes), -np.inf)
    truth, decision = np.unravel_index(costs.argmax(), costs.shape)
    return (
        f"deciding {axes.decisions[decision]} when the truth is {axes.labels[truth]} "
        f"costs {costs[truth, decision]:g}"
    )
