"""The family that users hold, and the way between it and the bare one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from types import GenericAlias
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from rocfold.core.aliases import ColumnLike, LabelsLike, LimitsLike, ScoresLike, SeedLike
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.public import FunctionalLike, bare_functional
from rocfold.goals.goal import Goal
from rocfold.goals.limits import read_limits
from rocfold.goals.objective import Objective
from rocfold.goals.reading import read_effort, read_goal
from rocfold.inputs.matrices import named_decisions
from rocfold.monitoring.recording import Provenance
from rocfold.points.building import best_mixture_point, recorded, searched_point
from rocfold.points.misses import infeasible
from rocfold.points.operating_point import OperatingPoint
from rocfold.search.family import AnyFamily

if TYPE_CHECKING:
    from rocfold.inference.bootstrap import Bootstrap
    from rocfold.manifold.cost_curves import CostCurve
    from rocfold.manifold.manifold import Manifold
    from rocfold.manifold.roc import RocCurve


@dataclass(frozen=True)
class AbsentEvents:
    """Stands for a family whose events are not at hand. `reason` is the error on any use."""

    reason: str


class Family:
    """All policies of one kind, judged on truthed events. Make one with `rf.family`."""

    def __init__(self, bare: AnyFamily | AbsentEvents) -> None:
        self._bare = bare

    def __class_getitem__(cls, member: object) -> GenericAlias:
        """Let an annotation be written as `Family[...]`."""
        return GenericAlias(cls, member)

    @property
    def kind(self) -> str:
        """The name of its kind, such as "threshold" or "fusion"."""
        return bare_family(self).kind

    @property
    def labels(self) -> tuple[Label, ...]:
        """The true classes."""
        return bare_family(self).labels

    @property
    def decisions(self) -> tuple[Label, ...]:
        """What its policies may decide."""
        return bare_family(self).decisions

    def best(
        self,
        functional: FunctionalLike = None,
        *,
        limits: LimitsLike | None = None,
        effort: float | None = None,
    ) -> OperatingPoint:
        """Return the best policy by a functional; by default, the one with the fewest errors.

        `limits` gives the worst values allowed, as {"fpr": 0.01} or {"friend:hostile": 0.01}; if
        no policy meets them, `InfeasibleError` is raised. `effort` caps the work spent on a proof.
        """
        bare = None if functional is None else bare_functional(functional)
        family = able_to_decide(bare_family(self), bare)
        goal = read_goal(bare, read_limits(limits, family.events.axes), effort=read_effort(effort))
        return best_point(family, goal)

    def manifold(
        self, size: int = 2000, *, exact: bool | None = None, rng: SeedLike = 0
    ) -> "Manifold":
        """Return the frontier of the family's errors: exact if it is small, else `size` samples.

        `exact=True` insists on every policy, and `exact=False` on a sample.
        """
        from rocfold.manifold.building import build_manifold

        return build_manifold(bare_family(self), size, exact, rng)

    def roc(self) -> "RocCurve":
        """Return the ROC curve of a two-class family."""
        from rocfold.manifold.roc import family_curve

        return family_curve(bare_family(self))

    def cost_curve(
        self,
        functional: FunctionalLike = None,
        *,
        prior: object = None,
        error: tuple[object, object] | None = None,
        span: ArrayLike | None = None,
    ) -> "CostCurve":
        """Return the best Bayes cost and policy as a class's `prior`, or an `error`'s cost, moves.

        `functional` is a `BayesCost`, and `error` is (truth, decision). The other priors keep
        their proportions. `span` is (low, high): by default 0 to 1 for a prior, and 0 to ten times
        the largest cost for an error.
        """
        from rocfold.manifold.cost_curves import cost_curve

        return cost_curve(bare_family(self), functional, prior, error, span)

    def bootstrap(
        self,
        statistic: FunctionalLike | Callable[["Family"], object] = None,
        *,
        resamples: int = 1000,
        confidence: float = 0.95,
        rng: SeedLike = 0,
    ) -> "Bootstrap":
        """Return a stratified bootstrap of a functional's best value, or of a function of a family.

        The function may return several numbers, as `lambda family: family.best().policy.cuts` does.
        """
        from rocfold.inference.bootstrap import bootstrap

        return bootstrap(bare_family(self), statistic, resamples, confidence, rng)

    @staticmethod
    def from_decisions(
        truth: ColumnLike,
        decisions: ScoresLike,
        *,
        labels: LabelsLike | None = None,
        positive: object = None,
        weights: ColumnLike | None = None,
        reject: bool = False,
        confusers: object = None,
    ) -> "Family":
        """Return your own family, from a dict of decisions by setting or a column per setting."""
        from rocfold.analysis.user_families import from_decisions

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
        truth: ColumnLike,
        scores: object,
        decide: Callable[[Any, Any], object],
        grid: Iterable[object],
        *,
        labels: LabelsLike | None = None,
        positive: object = None,
        weights: ColumnLike | None = None,
        reject: bool = False,
        confusers: object = None,
    ) -> "Family":
        """Return your own family, in which `decide(scores, setting)` gives the decisions.

        `grid` is a list of settings, or a dict of lists, whose combinations are passed as dicts.
        """
        from rocfold.analysis.user_families import from_function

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
        confusions: object, *, labels: LabelsLike | None = None, positive: object = None
    ) -> "Family":
        """Return your own family, from counts of shape (K, N, N) or a dict of them by setting."""
        from rocfold.analysis.user_families import from_confusions

        return from_confusions(confusions, labels, positive)

    def __repr__(self) -> str:
        if isinstance(self._bare, AbsentEvents):
            return "<family without its events>"
        return (
            f"<{self.kind} family: {len(self._bare.events):,} events, {len(self.labels)} classes>"
        )


def bare_family(family: Family) -> AnyFamily:
    """Return the searches inside a user's family, or raise an error if its events are absent."""
    bare = family._bare  # noqa: SLF001
    if isinstance(bare, AbsentEvents):
        raise InputError(bare.reason)
    return bare


def able_to_decide(family: AnyFamily, functional: BareFunctional | None) -> AnyFamily:
    """Return the family with any further decisions, such as "reject", that the costs name."""
    extra = () if functional is None else named_decisions(functional.costs, family.events.axes)
    return family.with_extra_decisions(extra) if extra else family


def best_value(family: Family, functional: FunctionalLike) -> float:
    """Return `family.best(functional).value`, without the record that a deployed policy needs."""
    bare = None if functional is None else bare_functional(functional)
    able = able_to_decide(bare_family(family), bare)
    objective = Objective(read_goal(bare, ()), able.events).checked()
    return searched_point(able, able.search(objective), objective).value


def best_point(family: AnyFamily, goal: Goal) -> OperatingPoint:
    """Return the family's best operating point, or raise an `InfeasibleError`."""
    objective = Objective(goal, family.events).checked()
    result = family.search(objective)
    point = searched_point(family, result, objective)
    point = replace(point, mixture=best_mixture_point(family, result, objective))
    point = recorded(point, objective, provenance=Provenance.of(family, result.policy))
    if not point.feasible:
        raise infeasible(point, point, result.bound)
    return point
