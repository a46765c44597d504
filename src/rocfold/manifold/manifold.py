"""The ROC manifold that users hold: the frontier of a family's error matrices."""

from collections.abc import Sequence
from pathlib import Path

from rocfold.core.aliases import LabelsLike, MatrixLike, PlotAxes
from rocfold.core.arguments import point_index
from rocfold.core.arrays import Floats
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular
from rocfold.families.public import Family
from rocfold.manifold import approximation
from rocfold.manifold.approximation import Distance
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.roc_function import RocValue, on_frontier, roc_function
from rocfold.policies.public import Policy


class Manifold(Tabular):
    """The ROC curve for any number of classes: the best trade-offs among all kinds of error.

    N classes allow N(N − 1) kinds of error. A manifold has a point for each policy of a family that
    no other policy beats on all of them at once. A point is a matrix of error rates, with truth
    down and decisions across, and `len` counts the points. Make one with `Family.manifold`.

    Its table has a row for each point, with `exact`, `on_hull`, a column `truth:decision` for each
    error, and the policy in words and as JSON. `docs/manifolds.md` explains more.

    Examples
    --------
    >>> import rocfold as rf
    >>> manifold = rf.family([0, 1, 0, 2, 1, 2], [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]).manifold()
    >>> manifold
    <manifold: 6 points in 6 errors, exact>
    >>> manifold.errors[0]
    array([[0. , 0. , 0. ],
           [0.5, 0. , 0. ],
           [0. , 0.5, 0. ]])
    >>> print(manifold.policy(0))
    2 if scores ≥ 6, 1 if scores ≥ 4, otherwise 0
    """

    def __init__(self, bare: BareManifold) -> None:
        self._bare = bare

    @staticmethod
    def from_confusions(
        counts: object, *, labels: LabelsLike | None = None, positive: object = None
    ) -> "Manifold":
        """Return the manifold of some confusion matrices.

        Parameters
        ----------
        counts
            The counts for K settings and N classes: an array of shape (K, N, N), or a dict of
            square arrays by setting.
        labels, positive
            As in `Confusion.from_counts`.

        Returns
        -------
        Manifold
            The errors of the settings that no other beats on every error.

        Raises
        ------
        InputError
            If the counts have another shape, or one is negative or not finite.
        """
        return Family.from_confusions(counts, labels=labels, positive=positive).manifold()

    @property
    def exact(self) -> bool:
        """Whether every policy of the family was seen, and not only a sample."""
        return self._bare.exact

    @property
    def labels(self) -> tuple[Label, ...]:
        """The true classes, in the order of the rows."""
        return self._bare.axes.labels

    @property
    def decisions(self) -> tuple[Label, ...]:
        """The decisions, in the order of the columns."""
        return self._bare.axes.decisions

    @property
    def errors(self) -> Floats:
        """The error matrix of each point, as an array of shape (points, classes, decisions)."""
        return self._bare.errors

    @property
    def error_set(self) -> Floats:
        """The errors of every policy that was seen, beaten or not. It is Oxley's Definition 2."""
        return self._bare.error_set

    def policy(self, index: int) -> Policy:
        """Return the policy at one point.

        Parameters
        ----------
        index
            The point's place in `errors`.

        Returns
        -------
        Policy
            The policy whose errors are `errors[index]`.
        """
        return self._bare.published(self._bare.policy(point_index(index, len(self))))

    def confusion(self, index: int) -> Confusion:
        """Return the confusion matrix at one point.

        Parameters
        ----------
        index
            The point's place in `errors`.

        Returns
        -------
        Confusion
            The counts whose errors are `errors[index]`.
        """
        return Confusion(self._bare.counts(point_index(index, len(self))), self._bare.axes)

    def __len__(self) -> int:
        return len(self._bare)

    def __repr__(self) -> str:
        how = "exact" if self.exact else "sampled"
        return f"<manifold: {len(self):,} points in {self._bare.axes.wrong.sum()} errors, {how}>"

    def hull(self) -> "Manifold":
        """Return the points that no random mixture of other points can match.

        Returns
        -------
        Manifold
            The corners of the convex hull. Each of them is the only best point for some costs.
        """
        return Manifold(self._bare.hull())

    def roc_function(
        self, direction: MatrixLike, reading: str = "dominated", *, angle: float | None = None
    ) -> RocValue:
        """Return the least factor by which some error rates must be scaled to be attainable.

        This is Oxley's ROC function Υ. If `direction` has the errors that you could accept, a
        factor of at most 1 says that your requirement can be met.

        Parameters
        ----------
        direction
            A matrix of error rates, with truth down, decisions across, and 0 for the right
            decisions.
        reading
            When the scaled errors count as attainable. Under "dominated", some policy must have no
            error above them. Under "mixed", a random mixture of policies may serve too. Under
            "ray", some policy must have just those errors, which is Definition 3 as the paper
            prints it.
        angle
            For "ray" only, how far a policy's errors may point away from `direction`, in radians.
            The default is 0.

        Returns
        -------
        RocValue
            The factor, as a float that also has the policy that attains it. It is infinite if no
            factor is enough.

        Raises
        ------
        InputError
            If a right decision is not 0 in `direction`, or `angle` is given for another reading.

        Examples
        --------
        >>> import rocfold as rf
        >>> manifold = rf.Manifold.from_confusions([[[9, 1], [4, 6]], [[6, 4], [1, 9]]])
        >>> acceptable = [[0, 0.3], [0.3, 0]]
        >>> round(manifold.roc_function(acceptable), 3)
        1.333
        >>> round(manifold.roc_function(acceptable, "mixed"), 3)
        0.833
        """
        return roc_function(self._bare, direction, reading, angle)

    def on_frontier(
        self, errors: MatrixLike, reading: str = "dominated", *, angle: float | None = None
    ) -> bool:
        """Return whether some error rates lie on the manifold.

        That is so if their `roc_function` is 1, which is Oxley's Definition 5. Under the reading
        "dominated", no policy may beat them either, because the function is also 1 where a better
        policy ties them on just one error.

        Parameters
        ----------
        errors
            A matrix of error rates, with truth down, decisions across, and 0 for the right
            decisions.
        reading, angle
            As in `Manifold.roc_function`.

        Returns
        -------
        bool
            Whether they lie on it.
        """
        return on_frontier(self._bare, errors, reading, angle)

    def distance(self, other: "Manifold") -> Distance:
        """Return how far apart two manifolds are.

        Whatever error rates one can attain, the other can attain to within this much on every
        error. It is the Hausdorff distance, in the maximum norm, between the regions that they
        dominate.

        Parameters
        ----------
        other
            A manifold of the same classes and decisions.

        Returns
        -------
        Distance
            A float that also says whether it is `exact`.

        Raises
        ------
        InputError
            If `other` is no manifold, or has other classes or decisions.
        """
        return approximation.distance(self._bare, _to_compare(other))

    def cost_gap(self, other: "Manifold") -> Distance:
        """Return the most by which the best Bayes costs of two manifolds can differ.

        It is the largest difference over all costs and priors whose products add up to 1, and is
        never above their `distance`.

        Parameters
        ----------
        other
            A manifold of the same classes and decisions.

        Returns
        -------
        Distance
            A float that also says whether it is `exact`.

        Raises
        ------
        InputError
            If `other` is no manifold, or has other classes or decisions.
        """
        return approximation.cost_gap(self._bare, _to_compare(other))

    def error_bound(self, confidence: float = 0.95) -> float:
        """Return how far this manifold may be from the one that endless events would give.

        The bound is on both `distance` and `cost_gap`. It holds for thresholds and cut-points on
        independent, unweighted events, whatever the distributions of the scores.

        Parameters
        ----------
        confidence
            The chance that the bound holds.

        Returns
        -------
        float
            The bound. `events_needed` tells how many events make it as small as you want.

        Raises
        ------
        InputError
            If the family is of another kind, can reject, or has weights or groups.
        """
        return approximation.error_bound(self._bare.family, confidence)

    def plot(
        self, ax: PlotAxes | None = None, *, errors: Sequence[Sequence[object]] | None = None
    ) -> PlotAxes:
        """Draw the manifold, or the trade-off between two of its errors.

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. By default a new figure is made.
        errors
            The two errors to draw, each as (truth, decision). Without them, three classes give the
            surface of the right decisions' rates, which is in relief on 3D axes. Any other number
            of classes gives the two that are most often confused.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from rocfold.report.manifold_figures import plot_manifold

        return plot_manifold(self._bare, ax, errors)

    def _table(self) -> Columns:
        return self._bare.table()

    def _input_files(self) -> tuple[Path, ...]:
        return self._bare.axes.input_files

    def _notebook_table(self) -> Columns:
        return self._bare.error_columns()


def bare_manifold(manifold: Manifold) -> BareManifold:
    """Return the points and the family inside a user's manifold."""
    return manifold._bare  # noqa: SLF001


def _to_compare(other: object) -> BareManifold:
    if not isinstance(other, Manifold):
        raise InputError(
            f"A manifold is compared with another; got {other!r}. Call .manifold() on it."
        )
    return bare_manifold(other)
