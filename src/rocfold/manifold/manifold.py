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
    """The error matrices of a family that no other beats on every error at once.

    Rows are truth and columns are decisions. Make one with `family.manifold()`.
    """

    def __init__(self, bare: BareManifold) -> None:
        self._bare = bare

    @staticmethod
    def from_confusions(
        counts: object, *, labels: LabelsLike | None = None, positive: object = None
    ) -> "Manifold":
        """Return the manifold of K confusions: shape (K, N, N), or a dict of them by setting."""
        return Family.from_confusions(counts, labels=labels, positive=positive).manifold()

    @property
    def exact(self) -> bool:
        """False if the family was only sampled."""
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
        """The non-dominated error matrices, with shape (points, classes, decisions)."""
        return self._bare.errors

    @property
    def error_set(self) -> Floats:
        """The errors of every policy seen, dominated or not: Oxley's Definition 2."""
        return self._bare.error_set

    def policy(self, index: int) -> Policy:
        """Return the policy whose errors are `errors[index]`."""
        return self._bare.published(self._bare.policy(point_index(index, len(self))))

    def confusion(self, index: int) -> Confusion:
        """Return the confusion whose errors are `errors[index]`."""
        return Confusion(self._bare.counts(point_index(index, len(self))), self._bare.axes)

    def __len__(self) -> int:
        return len(self._bare)

    def __repr__(self) -> str:
        how = "exact" if self.exact else "sampled"
        return f"<manifold: {len(self):,} points in {self._bare.axes.wrong.sum()} errors, {how}>"

    def hull(self) -> "Manifold":
        """Return the points that no random mixture of others matches.

        Each of them is the only best point for some costs.
        """
        return Manifold(self._bare.hull())

    def roc_function(
        self, direction: MatrixLike, reading: str = "dominated", *, angle: float | None = None
    ) -> RocValue:
        """Return Oxley's Υ: the least α at which the errors α × `direction` can be had.

        "dominated": some policy has no error above them, so Υ ≤ 1 says that the requirement can
        be met. "mixed": some random mixture of policies has none. "ray": some policy has just
        those errors, to within `angle` (radians, default 0), as Definition 3 is printed.
        """
        return roc_function(self._bare, direction, reading, angle)

    def on_frontier(
        self, errors: MatrixLike, reading: str = "dominated", *, angle: float | None = None
    ) -> bool:
        """Return whether Υ(errors) = 1, which is Oxley's Definition 5.

        Under "dominated", no policy may beat them either: Υ is also 1 where just one error ties.
        """
        return on_frontier(self._bare, errors, reading, angle)

    def distance(self, other: "Manifold") -> Distance:
        """Return the Hausdorff distance between the regions that the two manifolds dominate.

        It is in the maximum norm: whatever errors one can have, the other can have within this
        much on every error.
        """
        return approximation.distance(self._bare, _to_compare(other))

    def cost_gap(self, other: "Manifold") -> Distance:
        """Return the largest difference in best Bayes cost, over all prior × cost of sum 1."""
        return approximation.cost_gap(self._bare, _to_compare(other))

    def error_bound(self, confidence: float = 0.95) -> float:
        """Return a bound, with this confidence, on `distance` and `cost_gap` to the true manifold.

        It holds for thresholds and cut-points on independent, unweighted events, whatever the
        distributions of the scores.
        """
        return approximation.error_bound(self._bare.family, confidence)

    def plot(
        self, ax: PlotAxes | None = None, *, errors: Sequence[Sequence[object]] | None = None
    ) -> PlotAxes:
        """Draw the trade-off between two `errors`, each (truth, decision), and return the axes.

        Without `errors`, three classes give the surface of the right decisions' rates (in relief
        on 3D Matplotlib axes), and any other number the two classes most often confused.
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
