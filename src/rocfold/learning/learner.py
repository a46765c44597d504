"""What every learner is, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rocfold.core.arrays import Floats, Ints
from rocfold.goals.by_condition import merit_in_each
from rocfold.goals.goal import Goal
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.inference.guarantee import guaranteed_search
from rocfold.learning.dataset import Dataset
from rocfold.policies.base import BarePolicy
from rocfold.search.event_family import AnyEventFamily
from rocfold.search.in_each import search_in_each
from rocfold.search.results import SearchResult


@dataclass(frozen=True, eq=False)
class Fit:
    """What a learner found: a search's result, its merit, and the family that it was found in.

    Cross-validation also judges the `candidates` and the `rival`, so that one pass over the folds
    serves every row of a result.
    """

    result: SearchResult[Any]
    # On the events that it was fitted to. Lower is better.
    merit: float
    family: AnyEventFamily
    # Other fits on the same events, by name: those that it was chosen from, or its variants.
    candidates: Mapping[str, "Fit"] = field(default_factory=dict)
    # If it was chosen from the candidates, their names from best to worst.
    ranking: tuple[str, ...] = ()
    # A simpler fit that it is to be set against.
    rival: "Fit | None" = None
    # Its family's value by a ROC functional, if a choice went by one.
    rank_value: float | None = None
    # Each event's decision by a fit that had not seen it, if the learner ran folds of its own.
    unseen: Ints | None = None
    # Whether it is a fusion of labels that was fitted to a smoothed cost.
    is_smooth: bool = False
    # The mean price per event, if there are prices. The merit leaves it out.
    price: float | None = None
    # For a fit by condition: whether the events clearly show that the conditions matter.
    has_evidence: bool = False
    # The policy's confusion on the events that it was fitted to, if that has been counted.
    counts: Floats | None = None

    @property
    def policy(self) -> BarePolicy:
        """The policy that was found."""
        policy: BarePolicy = self.result.policy
        return policy

    @property
    def tuned_counts(self) -> Floats:
        """The policy's confusion on the events that it was fitted to."""
        return self.family.counts(self.policy) if self.counts is None else self.counts

    @property
    def standing(self) -> float:
        """The merit by which it is set against other fits."""
        before_testing = self.result.merit_before_testing
        return self.merit if before_testing is None else before_testing


class Learner(ABC):
    """A procedure from events and a goal to a policy, with every choice in it.

    A held-out figure belongs to a learner. So whatever it chooses by looking at the truth, it must
    choose inside `fit`, from the dataset that it is given there.
    """

    @abstractmethod
    def fit(self, data: Dataset, goal: Goal) -> Fit:
        """Return the policy for this goal. It may be called on several threads at once."""


def tune(family: AnyEventFamily, goal: Goal) -> Fit:
    """Return the family's best policy for the goal, under its guarantee if it has one."""
    if goal.risk is not None:
        return judged(family, guaranteed_search(family, goal), goal)
    return judged(family, search_in_each(family, goal), goal)


def judged(family: AnyEventFamily, result: SearchResult[Any], goal: Goal) -> Fit:
    """Return a search's result with its merit on the family's events."""
    objective = Objective(goal, family.events)
    counts = family.counts(result.policy)
    merit = (
        merit_of(result.policy, family, objective) if goal.in_each_of else objective.merit(counts)
    )
    if result.guaranteed is False:
        merit = max(merit, INFEASIBLE)
    return Fit(result, merit, family, counts=counts)


def merit_of(policy: BarePolicy, family: AnyEventFamily, objective: Objective) -> float:
    """Return a policy's merit on the family's events, where limits may hold in each condition."""
    if objective.goal.in_each_of:
        return merit_in_each(objective, family.events, family.decide(policy))
    return objective.merit(family.counts(policy))
