"""Families whose policies are applied to the events one by one."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.events import Events
from rocfold.goals.losses import Outcomes
from rocfold.goals.objective import Objective
from rocfold.policies.base import Values
from rocfold.search.family import BareFamily
from rocfold.search.local import search_locally
from rocfold.search.results import Member, Points, SearchResult
from rocfold.search.strategy import search_directly


class EventFamily(BareFamily[Member]):
    """A family that has each event's outputs, and so can be split into folds or resampled.

    A kind supplies `values`, `take`, `minimise` and `climb`.
    """

    def __init__(self, events: Events) -> None:
        super().__init__(events)
        self._last_counted: tuple[Member, Floats] | None = None

    @property
    @abstractmethod
    def values(self) -> Values:
        """What its policies decide from."""

    @abstractmethod
    def take(self, rows: Ints | Mask) -> Self:
        """Return the same family on some of the events."""

    def decide(self, policy: Member) -> Ints:
        """Return the policy's decision for each event."""
        return policy.decide(self.values)

    def counts(self, policy: Member) -> Floats:
        # A search asks for its answer's confusion several times in a row.
        last = self._last_counted
        if last is None or last[0] is not policy:
            last = (policy, self.events.count(self.decide(policy)))
            self._last_counted = last
        return last[1]

    def search(self, objective: Objective) -> SearchResult[Member]:
        return search_directly(self, objective) or self.search_large(objective)

    def search_large(self, objective: Objective) -> SearchResult[Member]:
        """Return the best policy found where `search_directly` has no answer."""
        return search_locally(self, objective)

    def first_best(
        self, policies: list[Member], outcomes: Outcomes, objective: Objective
    ) -> Member:
        """Return the first of the best of these policies."""
        shape = objective.axes.shape
        counts = [outcomes.counts(self.decide(policy), shape) for policy in policies]
        return Points(np.array(counts), policies.__getitem__).best(objective).policy


AnyEventFamily = EventFamily[Any]
