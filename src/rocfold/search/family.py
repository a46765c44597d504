"""What every family is, and what it can declare about itself."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each
from rocfold.search.abilities import Cuts, Thresholds
from rocfold.search.results import Member, Points, SearchResult


class BareFamily(ABC, Generic[Member]):
    """All policies of one kind, judged on truthed events. Users hold it inside a `Family`.

    A kind supplies `counts`, `search`, `minimise` and `climb`. The other methods have defaults,
    and a kind overrides those that it can do better. Code outside a family's own module goes by
    these methods and the declarations below, never by the kind's name or type.
    """

    kind: ClassVar[str]
    # Whether `sample` is so much cheaper than a search that it is worth using to find starts.
    samples_cheaply: ClassVar[bool] = False
    # Whether its policies are a list that the user gave, so that `enumerate` is always affordable.
    is_listed: ClassVar[bool] = False
    # Whether even a quick step of `minimise` takes a search over several systems.
    is_slow_to_search: ClassVar[bool] = False

    def __init__(self, events: Events) -> None:
        self.events = events

    @property
    def labels(self) -> tuple[Label, ...]:
        """The true classes."""
        return self.events.axes.labels

    @property
    def decisions(self) -> tuple[Label, ...]:
        """What its policies may decide."""
        return self.events.axes.decisions

    @cached_property
    def outcomes(self) -> Outcomes:
        """Where each event is counted under each decision."""
        return Outcomes.direct(self.events)

    @abstractmethod
    def counts(self, policy: Member) -> Floats:
        """Return the policy's confusion on the events."""

    @abstractmethod
    def search(self, objective: Objective) -> SearchResult[Member]:
        """Return the best policy that it can find, with a bound on the merit if it has one."""

    @abstractmethod
    def minimise(self, losses: Losses, start: Member | None = None) -> SearchResult[Member]:
        """Return the policy of least total loss, with a bound on that loss if it has one.

        With a `start`, a quick step from it that does no harm is enough.
        """

    @abstractmethod
    def climb(self, start: Member, outcomes: Outcomes, objective: Objective) -> Member:
        """Return a policy whose merit is at least as good as that of `start`."""

    def prove(
        self, losses: Losses, result: SearchResult[Member], effort: int | None
    ) -> SearchResult[Member]:
        """Return a better policy or bound than `minimise` gave, if `effort` can buy one."""
        return result

    def climbs_far(self, objective: Objective) -> bool:
        """Return whether a climb from one plain start does about as well as from many."""
        return False

    def untuned(self) -> Member | None:
        """Return the policy that someone would use without rocfold, if there is one."""
        return None

    def size(self) -> int | None:
        """Return at most how many policies `enumerate` gives, or None if it cannot list them."""
        return None

    def enumerate(self) -> Points[Member]:
        """Return every policy that the events tell apart. Only a family with a `size` can."""
        raise NotImplementedError

    def frontier(self) -> Points[Member] | None:
        """Return policies that include the non-dominated ones, if that is quicker than all."""
        return None

    def frontier_for(self, objective: Objective) -> Points[Member] | None:
        """Return the `frontier`, or a part of it that holds its best for a monotone objective."""
        return self.frontier()

    def finished(self, policy: Member, objective: Objective) -> Member:
        """Return the chosen policy, with what it needs for deployment but not for the search."""
        return policy

    def sample(self, around: list[Member], count: int, rng: np.random.Generator) -> Points[Member]:
        """Return up to `count` random policies that spread between and beyond these good ones."""
        axes = self.events.axes
        draws = min(count, len(around))
        costs = np.exp(2 * rng.normal(size=(draws, *axes.shape))) * axes.wrong

        def cheapest_for(draw: int) -> Member:
            return self.cheapest(costs[draw], around[draw]).policy

        return self.applied(run_each(cheapest_for, range(draws), "Sampling policies"))

    def nearby(self, around: list[Member], count: int, rng: np.random.Generator) -> Points[Member]:
        """Return random policies as `sample` does, where speed matters more than their merit."""
        return self.sample(around, count, rng)

    def starts(self, objective: Objective) -> list[Member]:
        """Return policies from which a local search for the objective should start."""
        untuned = self.untuned()
        tuned = [
            self.minimise(self.outcomes.losses(matrix), untuned).policy
            for matrix in objective.error_losses()
        ]
        return tuned if untuned is None else [untuned, *tuned]

    def with_extra_decisions(self, extra: tuple[Label, ...]) -> "AnyFamily":
        """Return the family that can also make these decisions that are no class."""
        raise InputError(
            f"The costs name the decision {extra[0]!r}, which this family does not make. "
            "Build the family with `reject=`, or leave that column out."
        )

    def as_thresholds(self) -> Thresholds | None:
        """Return the family as thresholds on one line, if that is what it is."""
        return None

    def as_cuts(self) -> Cuts | None:
        """Return the family as ordered cuts on one line, if that is what it is."""
        return None

    def cheapest(
        self, prices: Floats, start: Member | None = None, effort: int | None = None
    ) -> SearchResult[Member]:
        """Return the policy of least Σ prices × rates, with a bound on that sum if there is one.

        With a `start`, a quick step from it is enough, and nothing is spent on a proof.
        """
        totals = self.events.totals
        per_count = prices / np.where(totals > 0, totals, np.inf)[:, None]
        losses = self.outcomes.losses(per_count)
        result = self.minimise(losses, start)
        if start is None:
            result = self.prove(losses, result, effort)
        if result.bound is None:
            return result
        # The losses leave out what each event costs under its best decision.
        unavoidable = float(per_count.min(axis=1) @ totals)
        return SearchResult(result.policy, result.bound + unavoidable)

    def applied(self, policies: list[Member]) -> Points[Member]:
        """Return the policies with their confusions."""
        return Points(np.array(run_each(self.counts, policies)), policies.__getitem__)


AnyFamily = BareFamily[Any]
