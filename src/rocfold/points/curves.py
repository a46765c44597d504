"""The curves that each field reads: the DET curve, the decision curve and the calibration curve."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from rocfold.core.aliases import PlotAxes
from rocfold.core.arrays import Floats, Ints
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular


@dataclass(frozen=True, eq=False)
class DetCurve:
    """The detection error trade-off (DET): misses against false alarms, at each threshold.

    Attributes
    ----------
    fpr
        Each point's false positive rate, which biometrics calls the false match rate.
    fnr
        Each point's false negative rate, or false non-match rate.

    Examples
    --------
    >>> import rocfold as rf
    >>> rf.roc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]).det().fnr
    array([1. , 0.5, 0.5, 0. , 0. ])
    """

    fpr: Floats
    fnr: Floats
    _thresholds: Callable[[], Floats] = field(repr=False)

    @property
    def thresholds(self) -> Floats:
        """Each point's cut, as on the ROC curve."""
        return self._thresholds()

    def deviates(self) -> tuple[Floats, Floats]:
        """Return FPR and FNR as normal deviates, on which normal scores give a straight line."""
        from scipy.special import ndtri

        return ndtri(self.fpr), ndtri(self.fnr)

    def plot(self, ax: PlotAxes | None = None, *, label: str | None = None) -> PlotAxes:
        """Draw the curve, with both rates on the scale of normal deviates.

        Parameters
        ----------
        ax
            Where to draw. By default, a new figure. Several curves may share the axes.
        label
            The curve's name in the legend.

        Returns
        -------
        matplotlib.axes.Axes
            The axes, whose coordinates are the rates themselves.
        """
        from rocfold.report.field_curves import plot_det

        return plot_det(self, ax, label=label)


@dataclass(frozen=True, eq=False, repr=False)
class DecisionCurve(Tabular):
    """The net benefit of acting on a score, at each risk threshold.

    Net benefit is the true positives per event, less the false positives per event times the odds
    of the threshold. Treating nobody has a net benefit of 0.

    Attributes
    ----------
    thresholds
        The risks at which treating and not treating are held to be equally good.
    net_benefit
        The net benefit at each threshold.
    treat_all
        The net benefit of treating every event, at each threshold.
    prevalence
        The share of positive events at which the figures hold.

    Examples
    --------
    >>> import rocfold as rf
    >>> curve = rf.roc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]).decision_curve([0.2, 0.5])
    >>> curve.net_benefit, curve.treat_all
    (array([0.4375, 0.    ]), array([0.375, 0.   ]))
    """

    thresholds: Floats
    net_benefit: Floats
    treat_all: Floats
    prevalence: float
    _files: tuple[Path, ...] = ()

    def plot(self, ax: PlotAxes | None = None, *, label: str | None = None) -> PlotAxes:
        """Draw the curve beside those of treating all and treating none.

        Parameters
        ----------
        ax
            Where to draw. By default, a new figure. Several curves may share the axes.
        label
            The curve's name in the legend.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        from rocfold.report.field_curves import plot_decision_curve

        return plot_decision_curve(self, ax, label=label)

    def _table(self) -> Columns:
        return {
            "threshold": self.thresholds,
            "net_benefit": self.net_benefit,
            "treat_all": self.treat_all,
        }

    def _input_files(self) -> tuple[Path, ...]:
        return self._files

    def __repr__(self) -> str:
        size = len(self.thresholds)
        return f"<decision curve: {size:,} thresholds, at a prevalence of {self.prevalence:.4g}>"


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationCurve(Tabular):
    """How often a class was the true one, in bins of events that gave it a similar probability.

    Every attribute has one entry for each bin.

    Attributes
    ----------
    labels
        The class whose probability the bin is of. Among more than six classes it is None, which
        stands for each event's most probable class.
    predicted
        The mean probability in the bin.
    observed
        The share of the bin's events that are of the class.
    low, high
        The ends of the 95% interval of `observed`.
    events
        The number of events in the bin.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = [0] * 16 + [1] * 4 + [0] * 8 + [1] * 12
    >>> curve = rf.roc(truth, [0.2] * 20 + [0.9] * 20).calibration()
    >>> curve.predicted, curve.observed
    (array([0.2, 0.9]), array([0.2, 0.6]))
    """

    labels: tuple[Label | None, ...]
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    events: Ints
    _files: tuple[Path, ...] = ()

    def plot(self, ax: PlotAxes | None = None) -> PlotAxes:
        """Draw the observed shares against the probabilities, with a line for each class.

        Parameters
        ----------
        ax
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        from rocfold.report.field_curves import plot_calibration

        return plot_calibration(self, ax)

    def _table(self) -> Columns:
        return {
            "class": ["most probable" if label is None else str(label) for label in self.labels],
            "predicted": self.predicted,
            "observed": self.observed,
            "low": self.low,
            "high": self.high,
            "events": self.events,
        }

    def _input_files(self) -> tuple[Path, ...]:
        return self._files

    def __repr__(self) -> str:
        return f"<calibration curve: {len(self.labels):,} bins>"
