"""Policies that need no tuning, and other things to read a result against."""

from typing import Any

import numpy as np

from rocfold.core.confusion import Confusion
from rocfold.core.events import Events
from rocfold.core.systems import CLASS_SCORES
from rocfold.families.bayes.family import BayesFamily
from rocfold.families.system import SystemFamily
from rocfold.functionals.base import Functional
from rocfold.functionals.costs import BayesCost
from rocfold.functionals.margins import MarginMeasure, Margins
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import near_best
from rocfold.results.evaluation import Baseline


def untuned(family: SystemFamily[Any], goal: Goal) -> Baseline | None:
    if family._source.form != CLASS_SCORES:
        return None
    # For every family that reads a score per class, whether or not it holds plain argmax.
    return _baseline(
        "argmax", family._events.count(family._values.argmax(axis=1)), family._events, goal
    )


def least_cost(family: SystemFamily[Any], goal: Goal) -> Baseline | None:
    """The decision of least expected cost, taking the system's probabilities as true."""
    events, system, functional = family._events, family._system, goal.functional
    if not isinstance(functional, BayesCost) or (functional._costs is None and goal.priors is None):
        return None
    if system.source.form != CLASS_SCORES or not BayesFamily._reads(system):
        return None
    bayes, losses = BayesFamily(events, system), Objective(goal, events).linear
    assert losses is not None
    return _baseline("least-cost rule", bayes._counts(bayes._least_cost_rule(losses)), events, goal)


def _baseline(name: str, counts: Any, events: Events, goal: Goal) -> Baseline:
    objective = Objective(goal, events)
    feasible = all(not limit.excess(own.values(counts)) for limit, own in objective.limits)
    value = float(objective.measure.values(counts))
    return Baseline(name, value, feasible, Confusion(counts, events.axes))


def best_constant(goal: Goal, events: Events) -> Baseline:
    objective, decisions = Objective(goal, events), events.axes.decisions

    def always(decision: int) -> Any:
        return np.outer(events.totals, np.arange(len(decisions)) == decision)

    measure = objective.measure
    if objective.linear is not None and not goal.limits:
        merits = events.totals @ objective.linear
    elif isinstance(measure, MarginMeasure) and not goal.limits:
        due = measure.margins(always(0) * measure.mass_per_count(events.totals)[:, None]).due
        made = np.eye(len(decisions))
        merits = measure.sign * measure.functional._formula(
            Margins(made * due, made, made * 0 + due)
        )
    else:
        merits = np.array([objective.merit(always(code)) for code in range(len(decisions))])
    best = int(near_best(merits)[0])
    return _baseline(f"always {decisions[best]}", always(best), events, goal)


def costliest_error(functional: Functional, events: Events) -> str | None:
    """In words, so that a transposed cost matrix shows."""
    if not isinstance(functional, BayesCost) or functional._costs is None:
        return None
    axes = events.axes
    costs = np.where(axes.wrong, functional._matrix(axes), -np.inf)
    truth, decision = np.unravel_index(costs.argmax(), costs.shape)
    return (
        f"deciding {axes.decisions[decision]} when the truth is {axes.labels[truth]} "
        f"costs {costs[truth, decision]:g}"
    )
