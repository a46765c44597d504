"""Decisions on events that the policies had not seen, from folds or from test events alike."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import gain, held_out, pooled_figures
from rocfold.inference.prices import less_further_price, with_mean_price
from rocfold.points.figures import Estimate, HeldOut


@dataclass(frozen=True, kw_only=True, eq=False)
class Payments:
    """What each event paid for each of a trial's decisions."""

    whole: Floats
    candidates: Mapping[str, Floats]
    rival: Floats | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """What a learner as a `whole`, its `candidates` and its `rival` decided on the same events."""

    events: Events
    goal: Goal
    is_from_folds: bool
    # How much wider the intervals are than those of one fixed policy on independent events.
    widening: float
    whole: Ints
    candidates: Mapping[str, Ints]
    rival: Ints | None
    paid: Payments | None = None

    def standing_for(self, winner: str, rival: str | None) -> "Trial":
        """Return the trial in which the two candidates that were chosen have their choice's."""
        decided = dict(self.candidates)
        paid = {} if self.paid is None else dict(self.paid.candidates)
        if rival is not None and self.rival is not None:
            decided[rival] = self.rival
        decided[winner] = self.whole
        if self.paid is None:
            return replace(self, candidates=decided)
        if rival is not None and self.paid.rival is not None:
            paid[rival] = self.paid.rival
        paid[winner] = self.paid.whole
        return replace(self, candidates=decided, paid=replace(self.paid, candidates=paid))

    def figures(self, name: str) -> HeldOut:
        """Return a candidate's value, confusion, limits and price, with their intervals."""
        objective = Objective(self.goal, self.events)
        decided = self.candidates[name]
        figures = held_out(self.events, decided, objective, self.goal.seed, self.widening)
        paid = None if self.paid is None else self.paid.candidates[name]
        return with_mean_price(figures, self.events, paid, self.goal)

    def estimate(self, decided: Ints) -> Estimate:
        """Return just the value of these decisions, with its interval."""
        events = replace(self.events, conditions=None)
        objective = Objective(self.goal, events).without_limits()
        figures = pooled_figures(events, decided, objective, self.goal.seed, self.widening)
        return Estimate(figures.value, figures.interval)

    def gain(self, decided: Ints, on: Ints) -> Estimate:
        """Return how much better the first decisions are than the second."""
        measure = self.goal.functional.bind(self.events.axes)
        return gain(self.events, decided, on, measure, self.goal.seed, self.widening)

    def net_gain(self, on: str | None = None) -> Estimate:
        """Return the gain of the whole on a candidate or on its rival, less any price that adds."""
        other = self.rival if on is None else self.candidates[on]
        assert other is not None
        gained = self.gain(self.whole, other)
        prices = self.goal.prices
        if self.paid is None or prices is None or not prices.add_to_costs:
            return gained
        paid = self.paid.rival if on is None else self.paid.candidates[on]
        assert paid is not None
        return less_further_price(gained, self.events, self.paid.whole - paid, self.goal)
