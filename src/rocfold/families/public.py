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
    r"""All the policies of one kind, such as every threshold, with the events that judge them.

    Make one from scores with `rf.family`, or from several systems with `fused_family` or
    `assumed_fusion`. The `from_` methods make one from the settings of your own classifier. A
    family that has events can stand in for a system's scores in `evaluate` and `fuse`.

    Examples
    --------
    >>> import rocfold as rf
    >>> family = rf.family(*rf.GaussianModel([0, 1.5]).draw(100))
    >>> point = family.best("tpr", limits={"fpr": 0.1})
    >>> print(point.policy)
    1 if scores ≥ 1.347, otherwise 0
    >>> point.confusion
    truth \ decision   0   1
    0                 91   9
    1                 39  61
    """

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
        """The labels that its policies may decide."""
        return bare_family(self).decisions

    def best(
        self,
        functional: FunctionalLike = None,
        *,
        limits: LimitsLike | None = None,
        effort: float | None = None,
    ) -> OperatingPoint:
        """Return the best policy of the family, with its figures on the family's events.

        Parameters
        ----------
        functional
            What "best" means, as in `evaluate`. By default the policy with the fewest errors is
            best.
        limits
            The worst values allowed, such as {"fpr": 0.01} or {"friend:hostile": 0.01}.
        effort
            The most work to spend on proving that the policy is the best, as in `evaluate`.

        Returns
        -------
        OperatingPoint
            The policy, its confusion and its value, and whether it is proven best.

        Raises
        ------
        InfeasibleError
            If no policy is found that meets the limits.
        InputError
            If the functional or a limit does not fit the classes.
        """
        bare = None if functional is None else bare_functional(functional)
        family = able_to_decide(bare_family(self), bare)
        goal = read_goal(bare, read_limits(limits, family.events.axes), effort=read_effort(effort))
        return best_point(family, goal)

    def manifold(
        self, size: int = 2000, *, exact: bool | None = None, rng: SeedLike = 0
    ) -> "Manifold":
        """Return the family's ROC manifold: the policies that no other beats on every error.

        `docs/manifolds.md` says up to what size each kind of family is exact.

        Parameters
        ----------
        size
            The number of policies to sample if the family is too large to be seen whole.
        exact
            True insists on every policy, and False on a sample. By default the manifold is exact if
            the family is small enough.
        rng
            The seed of the sample, or a NumPy generator.

        Returns
        -------
        Manifold
            The error matrices of those policies.

        Raises
        ------
        InputError
            If the manifold would be too large.
        """
        from rocfold.manifold.building import build_manifold

        return build_manifold(bare_family(self), size, exact, rng)

    def roc(self) -> "RocCurve":
        """Return the ROC curve of a family of two classes.

        Returns
        -------
        RocCurve
            The curve. If the policies are not single thresholds, it joins those that no other beats
            on both errors, and is closed at (0, 0) and (1, 1).

        Raises
        ------
        InputError
            If the family has more than two classes or decisions.
        """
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
        """Return the least Bayes cost, and the policy that has it, as one prior or cost moves.

        Parameters
        ----------
        functional
            A `BayesCost` with the costs and priors that stay fixed. By default every error costs 1.
        prior
            The class whose prior moves. The other priors keep their proportions.
        error
            In place of `prior`, the error whose cost moves, as (truth, decision).
        span
            The range of what moves, as (low, high). By default it is 0 to 1 for a prior, and 0 to
            ten times the largest cost for an error.

        Returns
        -------
        CostCurve
            The least cost at each value, which is exact wherever the family's search is.

        Raises
        ------
        InputError
            If the functional is no Bayes cost, or not just one of `prior` and `error` is given.

        Examples
        --------
        >>> import rocfold as rf
        >>> family = rf.family([0, 0, 1, 0, 1], [0.1, 0.2, 0.4, 0.6, 0.8])
        >>> curve = family.cost_curve(error=(1, 0), span=(0, 5))
        >>> curve.breaks
        array([0., 1., 5.])
        >>> print(curve.policy(0.5))
        1 if scores ≥ 0.7, otherwise 0
        >>> print(curve.policy(3))
        1 if scores ≥ 0.3, otherwise 0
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
        """Return a confidence interval for any statistic of the family, by resampling its events.

        Each class is resampled apart. A best value is tuned anew in each resample, so it stays
        optimistic; `evaluate` gives held-out figures.

        Parameters
        ----------
        statistic
            A functional, whose best value is taken, a `roc_functional`, or a function of a family.
            The function may return several numbers, as `lambda family: family.best().policy.cuts`
            does. By default it is the least share of errors.
        resamples
            The number of resamples.
        confidence
            The confidence of the interval.
        rng
            The seed of the resamples, or a NumPy generator.

        Returns
        -------
        Bootstrap
            The statistic, its percentile interval, and its value in each resample.

        Raises
        ------
        InputError
            If the family has no events, because it was made from confusions or curves.

        Warns
        -----
        RocfoldWarning
            If a class has fewer than 50 independent events, or the resamples do not vary. The
            interval may then be too narrow.

        Examples
        --------
        >>> import rocfold as rf
        >>> family = rf.family(*rf.GaussianModel([0, 1.5]).draw(100))
        >>> low, high = family.bootstrap("auc", resamples=100).interval
        >>> print(f"{low:.2f} to {high:.2f}")
        0.84 to 0.93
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
        """Return the family of your own classifier, from its decisions at each setting.

        Parameters
        ----------
        truth
            Each event's true class.
        decisions
            A dict that has the decisions at each setting, or a frame or an array with a column for
            each setting.
        positive
            As in `rf.confusion`. It applies only if there are two classes.
        labels, weights, reject, confusers
            As in `evaluate`.

        Returns
        -------
        Family
            A family with one policy for each setting.

        Raises
        ------
        InputError
            If the decisions have another shape, or do not fit the truth.

        Examples
        --------
        >>> import rocfold as rf
        >>> decisions = {"strict": [0, 0, 0, 1], "loose": [0, 0, 1, 1]}
        >>> rf.Family.from_decisions([0, 0, 1, 1], decisions).best().policy.setting
        'loose'
        """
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
        """Return the family of your own function, which is tried at each setting of a grid.

        A saved policy holds the setting, but never the function.

        Parameters
        ----------
        truth
            Each event's true class.
        scores
            Whatever `decide` needs. It is passed on unchanged.
        decide
            A function, of which `decide(scores, setting)` returns a decision for each event.
        grid
            A list of settings, or a dict of lists, each of whose combinations is passed as a dict.
        positive
            As in `rf.confusion`. It applies only if there are two classes.
        labels, weights, reject, confusers
            As in `evaluate`.

        Returns
        -------
        Family
            A family with one policy for each setting.

        Raises
        ------
        InputError
            If the grid is no list or dict of lists, or the decisions do not fit the truth.

        Examples
        --------
        >>> import rocfold as rf
        >>> def outside(scores, width):
        ...     return [int(abs(score) > width) for score in scores]
        >>> family = rf.Family.from_function([1, 0, 0, 1], [-3, -1, 1, 4], outside, [0, 2, 5])
        >>> family.best().policy.setting
        2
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
        """Return the family of your own classifier, from its confusion matrix at each setting.

        The family has no events, so it cannot be resampled or judged on held-out events.

        Parameters
        ----------
        confusions
            The counts for K settings and N classes: an array of shape (K, N, N), or a dict of
            square arrays by setting. Truth is down and decisions are across.
        labels, positive
            As in `Confusion.from_counts`.

        Returns
        -------
        Family
            A family with one policy for each setting.

        Raises
        ------
        InputError
            If the counts have another shape, or one is negative or not finite.

        Examples
        --------
        >>> import rocfold as rf
        >>> confusions = {"strict": [[90, 10], [30, 70]], "loose": [[60, 40], [5, 95]]}
        >>> family = rf.Family.from_confusions(confusions)
        >>> family.best(rf.BayesCost([[0, 1], [5, 0]])).policy.setting
        'loose'
        """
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
    goal = read_goal(bare, read_limits(None, able.events.axes))
    objective = Objective(goal, able.events).checked()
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
