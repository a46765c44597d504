"""Decisions on events that the policies had not seen, from folds or from test events alike."""

from collections.abc import Mapping
from dataclasses import dataclass

from rocfold.core.arrays import Ints
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import gain, held_out
from rocfold.points.figures import Estimate, HeldOut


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

    def figures(self, decided: Ints) -> HeldOut:
        """Return the value, confusion and limits of these decisions, with their intervals."""
        objective = Objective(self.goal, self.events)
        return held_out(self.events, decided, objective, self.goal.seed, self.widening)

    def gain(self, decided: Ints, on: Ints) -> Estimate:
        """Return how much better the first decisions are than the second."""
        measure = self.goal.functional.bind(self.events.axes)
        return gain(self.events, decided, on, measure, self.goal.seed, self.widening)
