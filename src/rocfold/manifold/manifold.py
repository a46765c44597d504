"""The ROC manifold: the frontier of a family's error matrices."""

import copy
import json
from pathlib import Path
from typing import Any

import numpy as np

from rocfold.core.arguments import point_index
from rocfold.core.arrays import Floats, Ints, frozen, rates_of
from rocfold.core.confusion import Confusion
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular
from rocfold.families.public import Family
from rocfold.inputs.matrices import read_matrix
from rocfold.manifold import approximation
from rocfold.manifold.approximation import Distance
from rocfold.manifold.frontier import hull_corners, non_dominated
from rocfold.manifold.roc_function import RocValue, roc_function
from rocfold.policies.public import Policy, public_policy
from rocfold.runtime.caching import cached_property
from rocfold.search.blending import Blender
from rocfold.search.family import AnyFamily
from rocfold.search.results import Points


class Manifold(Tabular):
    """The error matrices of a family that no other beats on every error at once.

    Rows are truth and columns are decisions. `exact` is false if the family was only sampled.
    """

    def __init__(
        self, family: AnyFamily, points: Points[Any], exact: bool, most: int | None = None
    ) -> None:
        self._family, self._points, self.exact = family, points, exact
        self._axes = family.events.axes
        kept = non_dominated(rates_of(points.counts)[:, self._axes.wrong])
        self._kept: Ints = kept if most is None else kept[np.sort(np.argsort(kept)[:most])]

    @staticmethod
    def from_confusions(counts: Any, *, labels: Any = None, positive: object = None) -> "Manifold":
        """The manifold of K confusions: shape (K, N, N), or a dict of them by setting."""
        return Family.from_confusions(counts, labels=labels, positive=positive).manifold()

    @property
    def labels(self) -> tuple[Label, ...]:
        return self._axes.labels

    @property
    def decisions(self) -> tuple[Label, ...]:
        return self._axes.decisions

    @cached_property
    def errors(self) -> Floats:
        """The non-dominated error matrices: shape (points, classes, decisions)."""
        return frozen(rates_of(self._points.counts[self._kept]) * self._axes.wrong)

    @cached_property
    def error_set(self) -> Floats:
        """Oxley's Definition 2: the errors of every policy seen, dominated or not."""
        return frozen(rates_of(self._points.counts) * self._axes.wrong)

    def policy(self, index: int) -> Policy:
        """The policy whose errors are `errors[index]`."""
        return public_policy(self._points.policy_at(int(self._kept[point_index(index, len(self))])))

    def confusion(self, index: int) -> Confusion:
        return Confusion(self._points.counts[self._kept[point_index(index, len(self))]], self._axes)

    def __len__(self) -> int:
        return len(self._kept)

    def __repr__(self) -> str:
        how = "exact" if self.exact else "sampled"
        return f"<manifold: {len(self):,} points in {self._axes.wrong.sum()} errors, {how}>"

    def hull(self) -> "Manifold":
        """The points that no random mixture of others matches: the only best for some costs."""
        hull = copy.copy(self)
        hull._kept = self._kept[self._corners]
        hull.errors, hull._corners = frozen(self.errors[self._corners]), np.arange(len(hull))
        return hull

    @cached_property
    def _corners(self) -> Ints:
        return hull_corners(self._vectors)

    def _blender(self) -> Blender:
        return Blender(self._family, self._points, self.exact)

    @property
    def _vectors(self) -> Floats:
        return self.errors[:, self._axes.wrong]

    def roc_function(
        self, direction: Any, reading: str = "dominated", *, angle: float | None = None
    ) -> RocValue:
        """Oxley's Υ: the least α at which the errors α × `direction` can be had.

        "dominated": some policy has no error above them, so Υ ≤ 1 says that the requirement can
        be met. "mixed": some random mixture of policies has none. "ray": some policy has just
        those errors, to within `angle` (radians, default 0), as Definition 3 is printed.
        """
        return roc_function(self, direction, reading, angle)

    def on_frontier(
        self, errors: Any, reading: str = "dominated", *, angle: float | None = None
    ) -> bool:
        """Oxley's Definition 5: whether Υ(errors) = 1.

        Under "dominated", no policy may beat them either: Υ is also 1 where just one error ties.
        """
        scale = self.roc_function(errors, reading, angle=angle)
        if reading != "dominated":
            return abs(scale - 1) <= 1e-8
        given = read_matrix(errors, "The errors").resolve(self._axes)
        return bool((np.abs(self.errors - given) <= 1e-12).all(axis=(1, 2)).any())

    def distance(self, other: "Manifold") -> Distance:
        """The Hausdorff distance, in the maximum norm, between the regions that the two dominate.

        Whatever errors one can have, the other can have within this much on every error.
        """
        return approximation.distance(self, other)

    def cost_gap(self, other: "Manifold") -> Distance:
        """The largest difference in best Bayes cost, over all prior × cost matrices of sum 1."""
        return approximation.cost_gap(self, other)

    def error_bound(self, confidence: float = 0.95) -> float:
        """With this confidence, neither `distance` nor `cost_gap` to the true manifold is larger.

        For thresholds and cut-points on independent, unweighted events; whatever the scores' laws.
        """
        return approximation.error_bound(self._family, confidence)

    def plot(self, ax: Any = None, *, errors: Any = None) -> Any:
        """The trade-off between two `errors`, each (truth, decision), on Matplotlib axes.

        Without them: for three classes, the surface of the right decisions' rates (in relief on
        3D axes); otherwise the two classes that are most often confused.
        """
        from rocfold.report.manifold_figures import plot_manifold

        return plot_manifold(self, ax, errors)

    def _table(self) -> Columns:
        policies = [self.policy(index) for index in range(len(self))]
        table: Columns = {
            "exact": [self.exact] * len(self),
            "on_hull": np.isin(np.arange(len(self)), self._corners).tolist(),
            **self._errors_by_name(),
        }
        table["description"] = [str(policy) for policy in policies]
        table["policy"] = [json.dumps(policy.to_dict(), ensure_ascii=False) for policy in policies]
        return table

    def _input_files(self) -> tuple[Path, ...]:
        return self._axes.input_files

    def _notebook_table(self) -> Columns:
        return self._errors_by_name()

    def _errors_by_name(self) -> Columns:
        return {
            f"{self.labels[truth]}:{self.decisions[decision]}": self.errors[
                :, truth, decision
            ].tolist()
            for truth, decision in np.argwhere(self._axes.wrong)
        }
