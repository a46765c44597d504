"""A search on all the events and on each fold, and the operating point that they make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.goals.goal import Goal
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.goals.ties import near_best
from rocfold.inference.guarantee import guaranteed_search
from rocfold.inference.held_out import held_out
from rocfold.inference.splits import Splits
from rocfold.points.building import best_mixture_point, recorded, searched_point
from rocfold.points.operating_point import OperatingPoint
from rocfold.runtime.threads import run_each
from rocfold.search.event_family import AnyEventFamily
from rocfold.search.results import SearchResult
from rocfold.study.new_events import NewEvents


@dataclass(frozen=True)
class Fit:
    """A search's answer on some events, and its decisions on the events held out from them."""

    found: SearchResult[Any]
    merit: float
    decided: Ints | None = None

    @staticmethod
    def of(family: AnyEventFamily, goal: Goal) -> "Fit":
        objective = Objective(goal, family.events)
        found = family.search(objective) if goal.risk is None else guaranteed_search(family, goal)
        merit = objective.merit(family.counts(found.policy))
        return Fit(found, max(merit, INFEASIBLE) if found.guaranteed is False else merit)

    @staticmethod
    def without(held: Mask, family: AnyEventFamily, goal: Goal) -> "Fit":
        fit = Fit.of(family.take(np.flatnonzero(~held)), goal)
        return fit.applied_to(family.take(np.flatnonzero(held)))

    def applied_to(self, held: AnyEventFamily) -> "Fit":
        return Fit(self.found, self.merit, held.decide(self.found.policy))


def best_of(fits: Sequence[Fit]) -> int:
    """The first of the equally good."""
    return int(near_best(np.array([fit.merit for fit in fits]))[0])


def pooled(fits: Sequence[Fit], splits: Splits) -> Ints:
    return splits.pool([fit.decided for fit in fits if fit.decided is not None])


def operating_point(
    family: AnyEventFamily,
    goal: Goal,
    fits: Sequence[Fit],
    splits: Splits,
    seed: int,
    test: NewEvents | None,
) -> OperatingPoint:
    """`fits` are the search on all the events, and then on each fold's training events."""
    objective = Objective(goal, family.events)
    unseen = (
        held_out(family.events, pooled(fits, splits), objective, seed) if splits.count else None
    )
    point = searched_point(family, fits[0].found, objective)
    point = replace(point, mixture=best_mixture_point(family, fits[0].found, objective))
    if test is not None:
        events, (decided,) = test.decided_by([point.policy], seed)
        unseen = held_out(events, decided, Objective(goal, events), seed, widening=1.0)
    return recorded(point, objective, unseen)


def unseen_confusers(
    events: Events, goal: Goal, fit_without: Callable[[Mask, Goal], Fit]
) -> dict[Label, float] | None:
    """With several confusers, each one's acceptance when it is left out of the tuning."""
    axes = events.axes
    confusers = np.flatnonzero(~axes.in_library & (events.totals > 0)).tolist()
    if len(confusers) < 2:
        return None

    def acceptance(code: int) -> float:
        held = events.codes == code
        # A limit on this confuser alone cannot be judged without its events.
        others = np.ones(axes.shape) * (np.arange(len(axes.labels)) != code)[:, None]
        limits = [
            own for own in goal.limits if not np.isnan(own.functional.bind(axes).values(others))
        ]
        decided = fit_without(
            held, replace(goal, limits=tuple(limits), risk=goal.risk if limits else None)
        ).decided
        assert decided is not None
        return float(np.average(decided < len(axes.library), weights=events.weights_or_ones[held]))

    shares = run_each(acceptance, confusers, "Leaving out each confuser")
    return {axes.labels[code]: share for code, share in zip(confusers, shares)}
