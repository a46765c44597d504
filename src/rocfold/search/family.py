"""What every family is, and the search that any of them can fall back on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InfeasibleError, InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.functionals.base import Functional
from rocfold.goals.goal import Goal
from rocfold.goals.limits import read_limits
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.inputs.matrices import named_decisions
from rocfold.points.operating_point import OperatingPoint
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each
from rocfold.search.results import Member, Points, SearchResult

if TYPE_CHECKING:
    from rocfold.inference.bootstrap import Bootstrap
    from rocfold.manifold.cost_curves import CostCurve
    from rocfold.manifold.manifold import Manifold
    from rocfold.manifold.roc import RocCurve


# A family this small is searched by trying every policy, where no faster proof exists.
_CELLS_TO_ENUMERATE = 2_000_000
_CALLS_TO_ENUMERATE = 5_000


class Family(ABC, Generic[Member]):
    """All policies of one kind, judged on truthed events.

    A kind supplies `_minimise`, its search for the least sum of per-event losses, and `_climb`,
    its local steps for any other objective.
    """

    kind: str
    # Whether `_sample` is so much cheaper than a search that it is worth using to find starts.
    _samples_cheaply: ClassVar[bool] = False

    def __init__(self, events: Events) -> None:
        self._events = events
        self._last_counted: tuple[Member, Floats] | None = None

    @property
    def labels(self) -> tuple[Label, ...]:
        return self._events.axes.labels

    @property
    def decisions(self) -> tuple[Label, ...]:
        return self._events.axes.decisions

    def best(
        self, functional: Functional | str | None = None, *, limits: Any = None, effort: Any = None
    ) -> OperatingPoint:
        """The best policy by a functional; by default, the one with the fewest errors.

        `limits` gives the worst values allowed, as {"fpr": 0.01} or {"friend:hostile": 0.01}; if
        no policy meets them, `InfeasibleError` is raised. `effort` caps the work spent on a proof.
        """
        extra = named_decisions(getattr(functional, "_costs", None), self._events.axes)
        family = self._with_extra(extra) if extra else self
        goal = Goal.of(functional, read_limits(limits, family._events.axes), effort)
        objective = Objective(goal, family._events).checked()
        found = family._search(objective)
        point = family._point(found, objective)._recorded(objective)
        if not point.feasible:
            raise infeasible(point, point, found.bound)
        return point

    def manifold(self, size: int = 2000, *, exact: bool | None = None, rng: Any = 0) -> "Manifold":
        """The frontier of the family's errors: exact if it is small enough, else `size` samples.

        `exact=True` insists on every policy, and `exact=False` on a sample.
        """
        from rocfold.manifold.building import build_manifold

        return build_manifold(self, size, exact, rng)

    def roc(self) -> "RocCurve":
        """The ROC curve of a two-class family."""
        from rocfold.manifold.roc import family_curve

        return family_curve(self)

    def cost_curve(
        self, functional: Any = None, *, prior: Any = None, error: Any = None, span: Any = None
    ) -> "CostCurve":
        """The best Bayes cost and policy as one class's `prior`, or one `error`'s cost, moves.

        `functional` is a `BayesCost`, and `error` is (truth, decision).
        The other priors keep their proportions. `span` is (low,
        high): by default 0 to 1 for a prior, and 0 to ten times the largest cost for an error.
        """
        from rocfold.manifold.cost_curves import cost_curve

        return cost_curve(self, functional, prior, error, span)

    def bootstrap(
        self,
        statistic: Any = None,
        *,
        resamples: int = 1000,
        confidence: float = 0.95,
        rng: Any = 0,
    ) -> "Bootstrap":
        """A stratified bootstrap of a functional's best value, or of any function of the family.

        The function may return several numbers, as `lambda own: own.best().policy.cuts` does.
        """
        from rocfold.inference.bootstrap import bootstrap

        return bootstrap(self, statistic, resamples, confidence, rng)

    @staticmethod
    def from_decisions(
        truth: Any,
        decisions: Any,
        *,
        labels: Any = None,
        positive: object = None,
        weights: Any = None,
        reject: bool = False,
        confusers: Any = None,
    ) -> "Family[Any]":
        """Your own family: a dict of decisions by setting, or a table with a column per setting."""
        from rocfold.analysis.own_families import from_decisions

        return from_decisions(
            truth,
            decisions,
            labels=labels,
            positive=positive,
            weights=weights,
            reject=reject,
            confusers=confusers,
        )

    @staticmethod
    def from_function(
        truth: Any,
        scores: Any,
        decide: Callable[[Any, Any], Any],
        grid: Any,
        *,
        labels: Any = None,
        positive: object = None,
        weights: Any = None,
        reject: bool = False,
        confusers: Any = None,
    ) -> "Family[Any]":
        """Your own family: `decide(scores, setting)` gives the decisions at each setting.

        `grid` is a list of settings, or a dict of lists, whose combinations are passed as dicts.
        """
        from rocfold.analysis.own_families import from_function

        return from_function(
            truth,
            scores,
            decide,
            grid,
            labels=labels,
            positive=positive,
            weights=weights,
            reject=reject,
            confusers=confusers,
        )

    @staticmethod
    def from_confusions(
        confusions: Any, *, labels: Any = None, positive: object = None
    ) -> "Family[Any]":
        """Your own family: counts of shape (K, N, N), or a dict of confusions by setting."""
        from rocfold.analysis.own_families import from_confusions

        return from_confusions(confusions, labels, positive)

    def __repr__(self) -> str:
        return f"<{self.kind} family: {len(self._events):,} events, {len(self.labels)} classes>"

    @property
    @abstractmethod
    def _values(self) -> Any:
        """What this family's policies decide from."""

    @abstractmethod
    def _take(self, rows: Ints | Mask) -> Self:
        """The same family, on some of the events."""

    @abstractmethod
    def _minimise(self, losses: Losses, start: Member | None = None) -> SearchResult[Member]:
        """The policy of least total loss. With a `start`, a quick step from it is enough."""

    @abstractmethod
    def _climb(self, start: Member, outcomes: Outcomes, objective: Objective) -> Member:
        """A policy at least as good as `start`."""

    def _untuned(self) -> Member | None:
        """The policy that someone would use without rocfold, if there is one."""
        return None

    def _size(self) -> int | None:
        """At most how many policies `_enumerate` gives; None if it cannot list them all."""
        return None

    def _enumerate(self) -> Points[Member]:
        """Every policy that the events tell apart."""
        raise NotImplementedError

    def _frontier(self) -> Points[Member] | None:
        """Policies that include the non-dominated ones, if there is a quicker way than all."""
        return None

    def _finished(self, policy: Member, objective: Objective) -> Member:
        """The chosen policy, with whatever it needs for deployment but not for the search."""
        return policy

    def _sample(self, around: list[Member], count: int, rng: np.random.Generator) -> Points[Member]:
        """Up to `count` random policies that spread between and beyond these good ones."""
        shape, few = self._events.axes.shape, min(count, len(around))
        costs = np.exp(2 * rng.normal(size=(few, *shape))) * self._events.axes.wrong
        return self._applied(
            [self._cheapest(own, start).policy for own, start in zip(costs, around)]
        )

    def _nearby(self, around: list[Member], count: int, rng: np.random.Generator) -> Points[Member]:
        """As `_sample`, where speed matters more than how good the policies are."""
        return self._sample(around, count, rng)

    def _prove(
        self, losses: Losses, found: SearchResult[Member], effort: int | None
    ) -> SearchResult[Member]:
        """Spend effort on a better policy or bound than `_minimise` gave."""
        return found

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes.direct(self._events)

    def _decide(self, policy: Member) -> Ints:
        return policy._decide(self._values)

    def _counts(self, policy: Member) -> Floats:
        # A search asks for its answer's confusion several times in a row.
        last = self._last_counted
        if last is None or last[0] is not policy:
            last = self._last_counted = policy, self._events.count(self._decide(policy))
        return last[1]

    def _search(self, objective: Objective) -> SearchResult[Member]:
        """The best policy, with a bound on the objective's merit."""
        if objective.linear is not None and not objective.limits:
            prices = objective.linear * objective.totals[:, None]
            return self._cheapest(prices, effort=objective.goal.effort)
        size = self._size()
        most = _CELLS_TO_ENUMERATE // objective.axes.wrong.size
        if size is not None and size <= (most if objective.vectorised else _CALLS_TO_ENUMERATE):
            return self._enumerate().best(objective)
        if objective.monotone and (frontier := self._frontier()) is not None and frontier.exact:
            found = frontier.best(objective)
            # An undefined end of a curve may hide the only policies that have a value.
            if objective.has_value(found.bound or 0) or INFEASIBLE <= (found.bound or 0) < np.inf:
                return found
        return self._search_large(objective)

    def _search_large(self, objective: Objective) -> SearchResult[Member]:
        from rocfold.search.local import search_locally

        return search_locally(self, objective)

    def _cheapest(
        self, prices: Floats, start: Member | None = None, effort: int | None = None
    ) -> SearchResult[Member]:
        """The policy of least Σ prices × rates. With a `start`, a quick step from it is enough."""
        totals = self._events.totals
        per_count = prices / np.where(totals > 0, totals, np.inf)[:, None]
        losses = self._outcomes.losses(per_count)
        found = self._minimise(losses, start)
        if start is None:
            found = self._prove(losses, found, effort)
        if found.bound is None:
            return found
        return SearchResult(found.policy, found.bound + float(per_count.min(axis=1) @ totals))

    def _applied(self, policies: list[Member]) -> Points[Member]:
        return Points(np.array(run_each(self._counts, policies)), policies.__getitem__)

    def _first_best(
        self, policies: list[Member], outcomes: Outcomes, objective: Objective
    ) -> Member:
        counts = [outcomes.counts(self._decide(own), objective.axes.shape) for own in policies]
        return Points(np.array(counts), policies.__getitem__).best(objective).policy

    def _starts(self, objective: Objective) -> list[Member]:
        untuned = self._untuned()
        tuned = [
            self._minimise(self._outcomes.losses(matrix), untuned).policy
            for matrix in objective.error_losses()
        ]
        return tuned if untuned is None else [untuned, *tuned]

    def _point(self, found: SearchResult[Member], objective: Objective) -> OperatingPoint:
        from rocfold.points.building import operating_point

        return operating_point(self, found, objective)

    def _with_extra(self, extra: tuple[Label, ...]) -> Self:
        """The same family, able to make these decisions that are no class."""
        raise InputError(
            f"The costs name the decision {extra[0]!r}, which this family does not make. "
            "Build the family with `reject=`, or leave that column out."
        )


def infeasible(point: OperatingPoint, nearest: object, bound: float | None) -> InfeasibleError:
    if not point._excess():
        return InfeasibleError(
            "No policy could be shown to meet the limits on new events. A guarantee usually takes "
            "several times its least number of events. Add events, ease the limits, or lower "
            "`guarantee=`.",
            nearest,
        )
    proven = bound is not None and bound >= INFEASIBLE
    hint = "" if point.mixture is None else " A random mixture does meet them; see `mixture=`."
    return InfeasibleError(
        f"No policy {'meets' if proven else 'was found that meets'} the limits. "
        f"The nearest miss has {point._misses()}.{hint}",
        nearest,
    )
