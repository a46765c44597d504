"""The two-class ROC curve that users hold."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from rocfold.core.aliases import PlotAxes, PriorsLike
from rocfold.core.arguments import one_of, point_index
from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError
from rocfold.core.priors import read_priors
from rocfold.core.tabular import Columns, Tabular
from rocfold.families.public import Family
from rocfold.manifold.bare_curve import BareCurve, read_fractions
from rocfold.manifold.manifold import bare_manifold
from rocfold.manifold.manifold_curve import curve_of
from rocfold.manifold.matching import cllr_of_curve, detection_cost_of_curve
from rocfold.manifold.net_benefit import decision_curve_of
from rocfold.manifold.readings import PrecisionRecallCurve
from rocfold.ordering.sweeps import area_under
from rocfold.points.curves import CalibrationCurve, DecisionCurve, DetCurve
from rocfold.policies.public import Policy, public_policy
from rocfold.search.abilities import Thresholds
from rocfold.search.family import AnyFamily

if TYPE_CHECKING:
    from rocfold.inference.bands import RocBand


class RocCurve(Tabular):
    """Every operating point of a two-class family, from no alarms to all alarms.

    `roc`, `fused_roc` and `Family.roc` return one. Called with a false positive rate, or an array
    of them, it gives the highest true positive rate of any policy within that.

    The curve always runs from (0, 0) to (1, 1). If the family cannot make one of those constant
    decisions, that corner only closes the curve, and has no policy.

    Examples
    --------
    >>> import rocfold as rf
    >>> curve = rf.roc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    >>> curve
    <ROC curve: 5 points, AUC 0.7500>
    >>> curve(0.25)
    0.5
    """

    def __init__(self, bare: BareCurve) -> None:
        self._bare = bare

    @property
    def exact(self) -> bool:
        """False if the family was only sampled."""
        return self._bare.exact

    @property
    def fpr(self) -> Floats:
        """Each point's false positive rate."""
        return self._bare.fpr

    @property
    def tpr(self) -> Floats:
        """Each point's true positive rate."""
        return self._bare.tpr

    @property
    def thresholds(self) -> Floats:
        """Each point's cut: a score ≥ it is positive. NaN is a cut that not even inf passes."""
        return self._bare.thresholds

    def policy(self, index: int) -> Policy:
        """Return the policy that operates at one of the points.

        Parameters
        ----------
        index
            The point's place in `fpr` and `tpr`.

        Returns
        -------
        Policy
            A rule that is ready to apply or save.

        Raises
        ------
        InputError
            If there is no such point, or it only closes the curve.
        """
        policy = self._bare.policy(point_index(index, len(self)))
        return public_policy(policy, None, self._input_files())

    def __len__(self) -> int:
        return len(self._bare)

    def __repr__(self) -> str:
        return f"<ROC curve: {len(self):,} points, AUC {self.auc():.4f}>"

    def __call__(self, p: ArrayLike) -> Any:
        """Return the highest TPR of any policy whose FPR is at most p: Oxley's Definition 1.

        Parameters
        ----------
        p
            A false positive rate, or an array of them.

        Returns
        -------
        float or numpy.ndarray
            The true positive rate for each, with NaN where there is no such policy.
        """
        limits = read_fractions(p, "The false positive rate")
        heights = self._bare.highest_tpr(limits)
        return heights if limits.ndim else float(heights)

    def auc(self, method: str = "trapezoid") -> float:
        """Return the area under the curve.

        Parameters
        ----------
        method
            "trapezoid" counts a tie as half. "staircase" is the area under what the curve returns
            when called, which is Oxley's Definition 1. "hull" is the area under the convex hull.

        Returns
        -------
        float
            The area, from 0 to 1.
        """
        method = one_of("`method=`", method, ("trapezoid", "staircase", "hull"))
        if method == "hull":
            return self._bare.hull().area()
        return self._bare.area(staircase=method == "staircase")

    def partial_auc(
        self,
        *,
        fpr: ArrayLike | None = None,
        tpr: ArrayLike | None = None,
        standardised: bool = False,
    ) -> float:
        """Return the area over a range of FPR, or the area beside a range of TPR.

        Parameters
        ----------
        fpr, tpr
            The range (low, high). Give one of the two.
        standardised
            Whether to use McClish's scale, on which guessing has ½ and perfection 1. A curve below
            the diagonal has less than ½.

        Returns
        -------
        float
            The area.

        Examples
        --------
        >>> import rocfold as rf
        >>> curve = rf.roc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
        >>> curve.partial_auc(fpr=(0, 0.5))
        0.25
        """
        if (fpr is None) == (tpr is None):
            raise InputError("Give one range, as `fpr=`(low, high) or as `tpr=`(low, high).")
        low, high = _read_range(fpr if tpr is None else tpr)
        perfect = high - low
        under_diagonal = (high - low) * (high + low) / 2
        if tpr is None:
            area = self._bare.area_over_fpr(low, high)
            guessing = under_diagonal
        else:
            area = self._bare.area_beside_tpr(low, high)
            guessing = perfect - under_diagonal
        if standardised:
            return (1 + (area - guessing) / (perfect - guessing)) / 2
        return area

    def hull(self) -> "RocCurve":
        """Return the convex hull's corners. Choosing at random between two reaches its edges."""
        return RocCurve(self._bare.hull())

    def equal_error_rate(self) -> float:
        """Return the rate at which FPR = FNR, on the straight lines between the points.

        `curve.hull().equal_error_rate()` is the rate on the convex hull, which some tools report.

        Returns
        -------
        float
            The equal error rate (EER).
        """
        return self._bare.equal_error_rate()

    def precision_recall(self, *, priors: PriorsLike | None = None) -> PrecisionRecallCurve:
        """Return the precision and recall of the points with at least one alarm.

        Parameters
        ----------
        priors
            The classes' shares, in place of the sample's prevalence.

        Returns
        -------
        PrecisionRecallCurve
            The points, from the fewest alarms to all.
        """
        return self._bare.precision_recall(read_priors(priors))

    def average_precision(self, *, priors: PriorsLike | None = None) -> float:
        """Return the average precision.

        Parameters
        ----------
        priors
            The classes' shares, in place of the sample's prevalence.

        Returns
        -------
        float
            The sum of each point's precision times its rise in recall, with no interpolation.
        """
        return self.precision_recall(priors=priors).average_precision()

    def det(self) -> DetCurve:
        """Return the detection error trade-off: misses against false alarms.

        Returns
        -------
        DetCurve
            The same points, with a `plot` on the scale of normal deviates.
        """
        return self._bare.det()

    def detection_cost(
        self,
        prevalence: float | None = None,
        *,
        miss: float = 1.0,
        false_alarm: float = 1.0,
        minimum: bool = False,
        posterior_at: float | None = None,
    ) -> float:
        """Return the normalised detection cost (DCF), actual or minimum.

        It is the expected cost, divided by that of the better constant decision. The actual cost
        takes the scores for natural logarithms of likelihood ratios, and decides by Bayes' rule.

        Parameters
        ----------
        prevalence
            The prior probability of the positive class, or target. By default, the sample's.
        miss, false_alarm
            The costs of the two errors.
        minimum
            Return the cost of the best threshold instead, for which any scores will do.
        posterior_at
            Says that the scores are probabilities, and at which prevalence they hold.

        Returns
        -------
        float
            0 is perfect, and 1 is no better than ignoring the scores.

        Raises
        ------
        InputError
            If the actual cost is asked of a hull or a fused curve, which has no scores.

        Examples
        --------
        >>> import rocfold as rf
        >>> curve = rf.roc([0, 0, 0, 0, 1, 1, 1, 1], [-4, -3, -1, 1.5, 1, 2, 3, 6])
        >>> curve.detection_cost(0.01), curve.detection_cost(0.01, minimum=True)
        (0.75, 0.25)
        """
        return detection_cost_of_curve(
            self._bare, prevalence, miss, false_alarm, minimum=minimum, posterior_at=posterior_at
        )

    def cllr(self, *, minimum: bool = False, posterior_at: float | None = None) -> float:
        """Return the cost of the scores as natural logarithms of likelihood ratios, in bits.

        Parameters
        ----------
        minimum
            Return the cost after the best monotone recalibration, for which any scores will do.
            The actual cost exceeds it by what poor calibration loses.
        posterior_at
            Says that the scores are probabilities, and at which prevalence they hold.

        Returns
        -------
        float
            0 is perfect, and 1 is the cost of a likelihood ratio of 1 for every event.

        Raises
        ------
        InputError
            If the actual cost is asked of a hull or a fused curve, which has no scores.

        Examples
        --------
        >>> import rocfold as rf
        >>> curve = rf.roc([0, 0, 0, 0, 1, 1, 1, 1], [-4, -3, -1, 1.5, 1, 2, 3, 6])
        >>> round(curve.cllr(), 3), round(curve.cllr(minimum=True), 3)
        (0.464, 0.25)
        """
        return cllr_of_curve(self._bare, minimum=minimum, posterior_at=posterior_at)

    def decision_curve(
        self, thresholds: ArrayLike | None = None, *, prevalence: float | None = None
    ) -> DecisionCurve:
        """Return the net benefit of treating each event whose probability reaches a threshold.

        Parameters
        ----------
        thresholds
            The risk thresholds, from 0 up to but not including 1. By default 1% to 99%, or a tenth
            of those for each further power of ten by which the prevalence is below 5%.
        prevalence
            The share of positive events in use, if it is not the sample's. It weights the two
            classes. The probabilities are taken as they are.

        Returns
        -------
        DecisionCurve
            The net benefit at each threshold, and that of treating all.

        Raises
        ------
        InputError
            If the scores are not probabilities, or the positive class is not known.

        Examples
        --------
        >>> import rocfold as rf
        >>> rf.roc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]).decision_curve([0.2]).net_benefit
        array([0.4375])
        """
        return decision_curve_of(self._bare, thresholds, prevalence)

    def calibration(self, bins: int = 10) -> CalibrationCurve:
        """Return how often events are positive, in bins of similar probability.

        Parameters
        ----------
        bins
            The most bins to make. One with fewer than ten events joins its neighbour.

        Returns
        -------
        CalibrationCurve
            Each bin's mean probability and observed share, with the share's 95% interval.

        Raises
        ------
        InputError
            If the scores are not probabilities.

        Examples
        --------
        >>> import rocfold as rf
        >>> truth = [0] * 16 + [1] * 4 + [0] * 8 + [1] * 12
        >>> rf.roc(truth, [0.2] * 20 + [0.9] * 20).calibration().observed
        array([0.2, 0.6])
        """
        from rocfold.inference.calibration import calibration_of_curve

        return calibration_of_curve(self._bare, bins)

    def band(self, confidence: float = 0.95, *, fpr: ArrayLike | None = None) -> "RocBand":
        """Return bounds on the true TPR that hold at every false positive rate at once.

        Parameters
        ----------
        confidence
            The chance that the whole true curve lies within them.
        fpr
            The rates at which to give them. By default, 201 from 0 to 1.

        Returns
        -------
        RocBand
            The lower and the upper bound at each rate.
        """
        from rocfold.inference.bands import band_of

        return band_of(self._bare, confidence, fpr)

    def plot(
        self, ax: PlotAxes | None = None, *, band: bool = False, label: str | None = None
    ) -> PlotAxes:
        """Draw the curve.

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. By default, those of a new figure.
        band
            Whether to shade its 95% band.
        label
            The curve's name in the legend.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        from rocfold.report.figures import plot_curve

        return plot_curve(self._bare, ax, band=band, label=label)

    def _table(self) -> Columns:
        table = {"fpr": self.fpr, "tpr": self.tpr}
        if self._bare.thresholds_at is not None:
            table["threshold"] = self.thresholds
        return table

    def _input_files(self) -> tuple[Path, ...]:
        return self._bare.axes.input_files


def bare_curve(curve: RocCurve) -> BareCurve:
    """Return the counts and the policies inside a user's curve."""
    return curve._bare  # noqa: SLF001


def family_curve(family: AnyFamily) -> RocCurve:
    """Return the curve of any family with two classes and two decisions."""
    thresholds = family.as_thresholds()
    if thresholds is not None:
        return threshold_curve(thresholds)
    if family.events.axes.shape != (2, 2):
        raise InputError("A ROC curve needs two classes and two decisions. Use the manifold.")
    return RocCurve(curve_of(bare_manifold(Family(family).manifold())))


def threshold_curve(family: Thresholds) -> RocCurve:
    """Return the curve of every threshold on one score."""
    curve = BareCurve(
        axes=family.events.axes,
        false_alarms=family.sweep.false_alarms,
        hits=family.sweep.hits,
        policy_at=family.policy_at_point,
        thresholds_at=functools.partial(_shown_thresholds, family),
        family=family,
    )
    return RocCurve(curve)


def threshold_auc(family: Thresholds) -> float:
    """Return the AUC of one score, without building the curve."""
    events = family.events
    return area_under(family.line.scores, events.is_of(family.positive), events.weights)


def _shown_thresholds(family: Thresholds, points: Ints | None) -> Floats:
    return family.shown(family.sweep_cuts(points))


def _read_range(given: object) -> tuple[float, float]:
    ends = read_fractions(given, "The range")
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise InputError(f"The range must be (low, high) with low < high; got {ends.tolist()}.")
    return float(ends[0]), float(ends[1])
