"""The two-class ROC curve as the library works with it. Users hold it inside a `RocCurve`."""

import bisect
import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, frozen, scaled
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.priors import Priors
from rocfold.manifold.readings import PrecisionRecallCurve
from rocfold.points.curves import DetCurve
from rocfold.policies.base import BarePolicy
from rocfold.runtime.caching import cached_property
from rocfold.search.abilities import Thresholds

# The policy at a point, or None at a closing corner that the family cannot reach.
PolicyAt = Callable[[int], BarePolicy | None]
# The thresholds at these points, or at every point for None.
ThresholdsAt = Callable[[Ints | None], Floats]

# A rate that equals a limit but for rounding, as 3/30 might with weights, counts as within it.
_RELATIVE_ROUNDING = 1e-14
# For this many points or fewer, loading a compiled kernel would take far longer than the hull.
_FEW_POINTS = 5000
# A thinned curve keeps the points around these normal deviates of each rate.
_DEVIATES_KEPT = np.linspace(-5.5, 4.5, 101)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BareCurve:
    """The weighted false alarms and hits at each point, from no alarms to all alarms.

    A curve must pickle, so `policy_at` and `thresholds_at` may not be lambdas or closures.
    """

    axes: Axes
    false_alarms: Floats
    hits: Floats
    policy_at: PolicyAt
    # None if the policies are not single thresholds.
    thresholds_at: ThresholdsAt | None = None
    # The ends that were added only to close the curve at (0, 0) or (1, 1). Such a corner counts
    # in the areas, but is an operating point only if the family can make that constant decision.
    closing_corners: tuple[int, ...] = ()
    exact: bool = True
    # The thresholds on one score, if the curve holds every one of them.
    family: Thresholds | None = None

    def __len__(self) -> int:
        return len(self.hits)

    @property
    def sides(self) -> tuple[Label, Label]:
        """The negative and the positive class."""
        return self.axes.sides_or_order("A ROC curve")

    @property
    def prevalence(self) -> float:
        """The positive class's share of the events."""
        return float(self.hits[-1] / (self.hits[-1] + self.false_alarms[-1]))

    @cached_property
    def fpr(self) -> Floats:
        """Each point's false positive rate."""
        return frozen(scaled(self.false_alarms, self.false_alarms[-1]))

    @cached_property
    def tpr(self) -> Floats:
        """Each point's true positive rate."""
        return frozen(scaled(self.hits, self.hits[-1]))

    @cached_property
    def thresholds(self) -> Floats:
        """Each point's threshold. It is an `InputError` if the policies have none."""
        if self.thresholds_at is None:
            raise InputError(
                "This curve's policies are not single thresholds. Use curve.policy(index)."
            )
        return frozen(self.thresholds_at(None))

    def policy(self, point: int) -> BarePolicy:
        """Return the policy at a point, or raise an `InputError` if there is none."""
        policy = self.policy_at(point)
        if policy is None:
            raise InputError("That end only closes the curve: the family has no constant decision.")
        return policy

    def has_policy(self, point: int) -> bool:
        """Return whether a policy operates at the point. A closing corner takes a search."""
        return point not in self.closing_corners or self.policy_at(point) is not None

    def operating_points(self) -> slice:
        """Return the points that have a policy, which are all but perhaps the two ends."""
        last = len(self) - 1
        start = 0 if self.has_policy(0) else 1
        stop = last + 1 if self.has_policy(last) else last
        return slice(start, stop)

    def highest_tpr(self, limits: Floats) -> Floats:
        """Return the highest TPR of a policy within each limit on FPR, or NaN if there is none."""
        points = np.searchsorted(self.fpr, limits * (1 + _RELATIVE_ROUNDING), side="right") - 1
        # An end is looked into only where it would change the answer, since that takes a search.
        last = len(self) - 1
        if self.tpr[last - 1] < 1 and (points == last).any() and not self.has_policy(last):
            points = np.minimum(points, last - 1)
        if (points == 0).any() and not self.has_policy(0):
            return np.where(points == 0, np.nan, self.tpr[points])
        return np.asarray(self.tpr[points])

    def area(self, staircase: bool = False) -> float:
        """Return the area under the straight lines between the points, or under their staircase."""
        hits = self.hits
        widths = np.diff(self.false_alarms)
        heights = hits[:-1] if staircase else (hits[:-1] + hits[1:]) / 2
        return min(1.0, float((widths * heights).sum() / (self.false_alarms[-1] * hits[-1])))

    def area_over_fpr(self, low: float, high: float) -> float:
        """Return the area under the curve, over a range of FPR."""
        return _area_between(self.fpr, self.tpr, low, high)

    def area_beside_tpr(self, low: float, high: float) -> float:
        """Return the area to the right of the curve, over a range of TPR."""
        return _area_between(self.tpr, 1 - self.fpr, low, high)

    def equal_error_rate(self) -> float:
        """Return the rate at which FPR = FNR, on the straight lines between the points."""

        def fpr(point: int) -> float:
            return float(self.false_alarms[point] / self.false_alarms[-1])

        def fpr_less_fnr(point: int) -> float:
            return fpr(point) + float(self.hits[point] / self.hits[-1]) - 1

        # A search by halves spares a long curve the arrays of its rates.
        after = bisect.bisect_left(range(len(self)), 0.0, key=fpr_less_fnr)
        crossing = (after - 1, after)
        return float(np.interp(0.0, list(map(fpr_less_fnr, crossing)), list(map(fpr, crossing))))

    def thinned_errors(self) -> tuple[Floats, Floats]:
        """Return the FPR and FNR of the few hundred points that a DET plot can tell apart.

        Their number is fixed, so that a result's size does not grow with its events. Some repeat.
        """
        from scipy.special import ndtr

        rates = ndtr(_DEVIATES_KEPT)
        counts = (self.false_alarms, self.hits)
        reached = np.concatenate([np.searchsorted(each, rates * each[-1]) for each in counts])
        points = np.sort(np.clip(np.r_[0, reached - 1, reached, len(self)], 0, len(self) - 1))
        misses = self.hits[-1] - self.hits[points]
        return self.false_alarms[points] / self.false_alarms[-1], misses / self.hits[-1]

    def hull(self) -> "BareCurve":
        """Return the curve through the corners of the convex hull, which has the same two ends."""
        corners = _hull_corners(self.false_alarms, self.hits)
        thresholds_at = None
        if self.thresholds_at is not None:
            thresholds_at = functools.partial(_thresholds_among, self.thresholds_at, corners)
        ends = (0, len(corners) - 1)
        return BareCurve(
            axes=self.axes,
            false_alarms=self.false_alarms[corners],
            hits=self.hits[corners],
            policy_at=functools.partial(_policy_among, self.policy_at, corners),
            thresholds_at=thresholds_at,
            closing_corners=tuple(end for end in ends if corners[end] in self.closing_corners),
            exact=self.exact,
        )

    def precision_recall(self, priors: Priors | None) -> PrecisionRecallCurve:
        """Return the points after the first, under these priors or else the sample's own."""
        false_alarms = self.false_alarms[1:]
        hits = self.hits[1:]
        if priors is not None:
            shares = dict(zip(self.axes.labels, priors.resolve(self.axes.labels)))
            negative_share, positive_share = (shares[side] for side in self.sides)
            if min(negative_share, positive_share) == 0:
                raise InputError("Precision needs `priors=` above zero for both classes.")
            false_alarms = negative_share * self.fpr[1:]
            hits = positive_share * self.tpr[1:]
        precision = frozen(hits / (hits + false_alarms))
        return PrecisionRecallCurve(precision, self.tpr[1:], self._thresholds_with_alarms)

    def det(self) -> DetCurve:
        """Return the points as misses against false alarms."""
        fnr = (self.hits[-1] - self.hits) / self.hits[-1]
        return DetCurve(self.fpr, frozen(fnr), self._all_thresholds)

    def _all_thresholds(self) -> Floats:
        return self.thresholds

    def _thresholds_with_alarms(self) -> Floats:
        return self.thresholds[1:]


def read_fractions(values: object, what: str) -> Floats:
    """Return a user's number or numbers as an array, if all lie from 0 to 1."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if not ((array >= 0) & (array <= 1)).all():
        raise InputError(f"{what} must lie from 0 to 1; got {values!r}.")
    return array


def _hull_corners(x: Floats, y: Floats) -> Ints:
    """Return the indices of the corners of a curve's upper convex hull."""
    is_repeat = len(x) <= _FEW_POINTS and ((np.diff(x) == 0) & (np.diff(y) == 0)).any()
    if len(x) > _FEW_POINTS or is_repeat:
        return kernels.curves.upper_hull(x, y)
    # Every point at which the slope does not fall is dropped, until there is none.
    corners = np.arange(len(x))
    while True:
        runs = np.diff(x[corners])
        rises = np.diff(y[corners])
        slope_falls = rises[:-1] * runs[1:] > rises[1:] * runs[:-1]
        if slope_falls.all():
            return corners
        corners = corners[np.r_[True, slope_falls, True]]


def _policy_among(policy_at: PolicyAt, kept: Ints, point: int) -> BarePolicy | None:
    return policy_at(int(kept[point]))


def _thresholds_among(thresholds_at: ThresholdsAt, kept: Ints, points: Ints | None) -> Floats:
    return thresholds_at(kept if points is None else kept[points])


def _area_between(x: Floats, y: Floats, low: float, high: float) -> float:
    """Return the area under the straight lines through (x, y), from x = `low` to x = `high`."""
    left = np.clip(x[:-1], low, high)
    right = np.clip(x[1:], low, high)
    inside = np.flatnonzero(right > left)
    # A clipped segment's mean height is its height at the middle.
    along = ((left + right)[inside] / 2 - x[inside]) / (x[inside + 1] - x[inside])
    heights = y[inside] + along * (y[inside + 1] - y[inside])
    return float(((right - left)[inside] * heights).sum())
