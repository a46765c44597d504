"""The two-class ROC curve."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold import kernels
from rocfold.core.arguments import one_of, point_index
from rocfold.core.arrays import Floats, Ints, frozen, scaled
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.priors import read_priors
from rocfold.core.tabular import Columns, Tabular
from rocfold.families.public import Family
from rocfold.manifold.readings import DetCurve, PrecisionRecallCurve
from rocfold.ordering.sweeps import area_under
from rocfold.policies.base import BarePolicy
from rocfold.policies.public import Policy, bare_policy, public_policy
from rocfold.runtime.caching import cached_property
from rocfold.search.abilities import Thresholds
from rocfold.search.family import AnyFamily

if TYPE_CHECKING:
    from rocfold.inference.rates import RocBand
    from rocfold.manifold.manifold import Manifold


class RocCurve(Tabular):
    """Every operating point of a two-class family, from no alarms to all alarms.

    `exact` is false if the family was only sampled.
    """

    def __init__(
        self,
        false_alarms: Floats,
        hits: Floats,
        sides: tuple[Label, Label],
        labels: tuple[Label, ...],
        thresholds_at: Callable[[Ints | None], Floats] | None,
        policy_at: Callable[[int], BarePolicy],
        least_fpr: float = 0.0,
        exact: bool = True,
        family: Thresholds | None = None,
    ) -> None:
        self._family = family
        self._least_fpr, self.exact = least_fpr, exact
        self._false_alarms, self._hits = false_alarms, hits
        self._sides, self._labels = sides, labels
        self._thresholds_at, self._policy_at = thresholds_at, policy_at

    @cached_property
    def fpr(self) -> Floats:
        return frozen(scaled(self._false_alarms, self._false_alarms[-1]))

    @cached_property
    def tpr(self) -> Floats:
        return frozen(scaled(self._hits, self._hits[-1]))

    @cached_property
    def thresholds(self) -> Floats:
        """Each point's cut: a score ≥ it is positive. NaN is a cut that not even inf passes."""
        if self._thresholds_at is None:
            raise InputError(
                "This curve's policies are not single thresholds. Use curve.policy(index)."
            )
        return frozen(self._thresholds_at(None))

    def policy(self, index: int) -> Policy:
        """The policy that operates at one of the points."""
        return public_policy(self._policy_at(point_index(index, len(self))))

    def __len__(self) -> int:
        return len(self._hits)

    def __repr__(self) -> str:
        return f"<ROC curve: {len(self):,} points, AUC {self.auc():.4f}>"

    def __call__(self, p: Any) -> Any:
        """Oxley's Definition 1: the highest TPR of any policy whose FPR is at most p.

        It is NaN where the family has no such policy.
        """
        limits = _fractions(p, "The false positive rate")
        # A rate that equals p but for rounding, as 3/30 might with weights, counts as within it.
        heights = self.tpr[np.searchsorted(self.fpr, limits * (1 + 1e-14), side="right") - 1]
        heights = np.where(limits * (1 + 1e-14) < self._least_fpr, np.nan, heights)
        return heights if limits.ndim else float(heights)

    def auc(self, method: str = "trapezoid") -> float:
        """The area under the curve.

        "trapezoid" counts a tie as half; "staircase" is the area under Definition 1; "hull" is
        the area under the convex hull.
        """
        method = one_of("`method=`", method, ("trapezoid", "staircase", "hull"))
        if method == "hull":
            return self.hull().auc()
        hits, widths = self._hits, np.diff(self._false_alarms)
        heights = hits[:-1] if method == "staircase" else (hits[:-1] + hits[1:]) / 2
        return min(1.0, float((widths * heights).sum() / (self._false_alarms[-1] * hits[-1])))

    def partial_auc(self, *, fpr: Any = None, tpr: Any = None, standardised: bool = False) -> float:
        """The area over a range (low, high) of FPR, or the area beside a range of TPR.

        `standardised` is McClish's scale, on which guessing has ½ and perfection 1. A curve
        below the diagonal has less than ½.
        """
        if (fpr is None) == (tpr is None):
            raise InputError("Give one range, as `fpr=`(low, high) or as `tpr=`(low, high).")
        ends = _fractions(fpr if tpr is None else tpr, "The range")
        if ends.shape != (2,) or ends[0] >= ends[1]:
            raise InputError(f"The range must be (low, high) with low < high; got {ends.tolist()}.")
        low, high = ends.tolist()
        guessing = (high - low) * (high + low) / 2
        if tpr is None:
            area = _area_between(self.fpr, self.tpr, low, high)
        else:
            area, guessing = _area_between(self.tpr, 1 - self.fpr, low, high), high - low - guessing
        return (1 + (area - guessing) / (high - low - guessing)) / 2 if standardised else area

    def hull(self) -> "RocCurve":
        """The corners of the convex hull. Choosing at random between two reaches its edges."""
        corners = kernels.curves.upper_hull(self._false_alarms, self._hits)
        cuts_at = self._thresholds_at
        return RocCurve(
            self._false_alarms[corners],
            self._hits[corners],
            self._sides,
            self._labels,
            None
            if cuts_at is None
            else lambda points: cuts_at(corners if points is None else corners[points]),
            lambda point: self._policy_at(int(corners[point])),
            self._least_fpr,
            self.exact,
        )

    def equal_error_rate(self) -> float:
        """The rate at which FPR = FNR, on the straight lines between the points."""
        excess = self.fpr + self.tpr - 1
        after = int(np.searchsorted(excess, 0.0))
        return float(np.interp(0.0, excess[after - 1 : after + 1], self.fpr[after - 1 : after + 1]))

    def precision_recall(self, *, priors: Any = None) -> PrecisionRecallCurve:
        """The points with at least one alarm. `priors` replace the sample's prevalence."""
        false_alarms, hits, stated = self._false_alarms[1:], self._hits[1:], read_priors(priors)
        if stated is not None:
            shares = dict(zip(self._labels, stated.resolve(self._labels)))
            negative, positive = (shares[side] for side in self._sides)
            if min(negative, positive) == 0:
                raise InputError("Precision needs `priors=` above zero for both classes.")
            false_alarms, hits = negative * self.fpr[1:], positive * self.tpr[1:]
        return PrecisionRecallCurve(
            frozen(hits / (hits + false_alarms)), self.tpr[1:], lambda: self.thresholds[1:]
        )

    def average_precision(self, *, priors: Any = None) -> float:
        return self.precision_recall(priors=priors).average_precision()

    def band(self, confidence: float = 0.95, *, fpr: Any = None) -> "RocBand":
        """Bounds on the true TPR that hold at every `fpr` at once; by default, at 201 of them."""
        from rocfold.inference.rates import band_of

        return band_of(
            self, confidence, _fractions(np.linspace(0, 1, 201) if fpr is None else fpr, "`fpr=`")
        )

    def plot(self, ax: Any = None, *, band: bool = False, label: str | None = None) -> Any:
        """Draw the curve, and its 95% `band`, on Matplotlib axes, which are returned."""
        from rocfold.report.figures import plot_curve

        return plot_curve(self, ax, band, label)

    def _table(self) -> Columns:
        table = {"fpr": self.fpr, "tpr": self.tpr}
        return table if self._thresholds_at is None else table | {"threshold": self.thresholds}

    def _input_files(self) -> tuple[Path, ...]:
        return ()

    def det(self) -> DetCurve:
        """The detection error trade-off: misses against false alarms."""
        misses = (self._hits[-1] - self._hits) / self._hits[-1]
        return DetCurve(self.fpr, frozen(misses), lambda: self.thresholds)


def threshold_curve(family: Thresholds) -> RocCurve:
    axes = family.events.axes
    return RocCurve(
        family.sweep.false_alarms,
        family.sweep.hits,
        axes.sides_or_order("A ROC curve"),
        axes.labels,
        lambda points: family.shown(family.sweep_cuts(points)),
        family.policy_at_point,
        family=family,
    )


def family_curve(family: AnyFamily) -> RocCurve:
    thresholds = family.as_thresholds()
    if thresholds is not None:
        return threshold_curve(thresholds)
    if family.events.axes.shape != (2, 2):
        raise InputError("A ROC curve needs two classes and two decisions. Use the manifold.")
    return curve_of(Family(family).manifold())


def curve_of(manifold: "Manifold") -> RocCurve:
    family, axes = manifold._family, manifold._axes
    sides = axes.sides_or_order("A ROC curve")
    positive = axes.labels.index(sides[1])
    fpr, fnr = (
        manifold.errors[:, 1 - positive, positive],
        manifold.errors[:, positive, 1 - positive],
    )
    order = np.argsort(fpr)
    totals = family.events.totals[[1 - positive, positive]]
    fpr, tpr = fpr[order], 1 - fnr[order]
    before, after = int(fpr[0] + tpr[0] > 0), int(fpr[-1] + tpr[-1] < 2)

    def policy(point: int) -> BarePolicy:
        if 0 <= point - before < len(fpr):
            return bare_policy(manifold.policy(int(order[point - before])))
        avoided = np.arange(2) == (positive if point == 0 else 1 - positive)
        constant: BarePolicy = family.cheapest(np.ones((2, 2)) * avoided).policy
        if family.counts(constant)[:, avoided].any():
            raise InputError("That end only closes the curve: the family has no constant decision.")
        return constant

    false_alarms, hits = (
        np.r_[[0.0] * before, own, [1.0] * after] * total for own, total in zip((fpr, tpr), totals)
    )
    return RocCurve(false_alarms, hits, sides, axes.labels, None, policy, fpr[0], manifold.exact)


def threshold_auc(family: Thresholds) -> float:
    """The AUC, without building the curve."""
    events = family.events
    return area_under(family.line.scores, events.is_of(family.positive), events.weights)


def _fractions(values: Any, what: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if not ((array >= 0) & (array <= 1)).all():
        raise InputError(f"{what} must lie from 0 to 1; got {values!r}.")
    return array


def _area_between(x: Floats, y: Floats, low: float, high: float) -> float:
    left, right = np.clip(x[:-1], low, high), np.clip(x[1:], low, high)
    inside = np.flatnonzero(right > left)
    along = ((left + right)[inside] / 2 - x[inside]) / (x[inside + 1] - x[inside])
    heights = y[inside] + along * (y[inside + 1] - y[inside])
    return float(((right - left)[inside] * heights).sum())
