"""The FROC curve: the share of targets found against the rate of false alarms."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocfold.core.aliases import PlotAxes
from rocfold.core.arguments import confidence_level
from rocfold.core.arrays import Floats, Ints, divide, frozen
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.marks import Scenes
from rocfold.core.tabular import Columns, Tabular
from rocfold.detectors.goal import whole_false_alarms
from rocfold.detectors.matching import Matched
from rocfold.inference.froc_bands import froc_band
from rocfold.runtime.caching import cached_property
from rocfold.storage.json_fields import Document, finite_or_none

# The rates of false alarms at which the log-average miss rate reads the curve.
NINE_RATES = np.logspace(-2, 0, 9)


@dataclass(frozen=True, eq=False)
class FrocBand:
    """Confidence bounds on a FROC curve, which hold at all of its rates at once.

    Attributes
    ----------
    rates : numpy.ndarray
        The rates of false alarms.
    low, high : numpy.ndarray
        The least and the greatest share of the targets that is truly found at each rate.
    """

    rates: Floats
    low: Floats
    high: Floats


class FrocCurve(Tabular):
    """A FROC curve: the share of targets found against the rate of false alarms.

    It has a point for each threshold, from the highest down, and its table has a row for each. One
    threshold serves all the classes, and `by_class` has each class's own curve. Take one from
    `Detections.curves`.

    Examples
    --------
    >>> import rocfold as rf
    >>> folder = "examples/simulated_survey"
    >>> result = rf.detections(f"{folder}/truth.json", f"{folder}/optical.json", folds=0)
    >>> curve = result.curves["optical"]
    >>> curve([0.01, 0.1, 1]).round(2)
    array([0.35, 0.67, 0.88])
    >>> round(curve.log_average_miss_rate(), 2)
    0.3
    """

    def __init__(
        self, matched: Matched, scenes: Scenes, widening: float, input_files: tuple[Path, ...]
    ) -> None:
        self._matched = matched
        self._scenes = scenes
        self._widening = widening
        self._files = input_files

    @cached_property
    def _ranked(self) -> Matched:
        return self._matched.by_score()

    @cached_property
    def _kept(self) -> Ints:
        """The number of marks at each threshold. The first keeps none."""
        return np.flatnonzero(np.diff(self._ranked.scores, prepend=np.inf, append=-np.inf))

    @cached_property
    def _hits(self) -> Ints:
        return np.asarray(np.r_[0, np.cumsum(self._ranked.is_hit)][self._kept])

    @property
    def thresholds(self) -> Floats:
        """Infinity, and then each distinct score. A mark is kept if its score is at least that."""
        return frozen(np.r_[np.inf, self._ranked.scores][self._kept])

    @property
    def found(self) -> Floats:
        """The share of the targets found (the recall) at each threshold, or NaN without any."""
        return divide(self._hits.astype(np.float64), np.float64(len(self._scenes.counted)))

    @property
    def false_alarms(self) -> Floats:
        """The false alarms per image, or per unit of area, at each threshold."""
        return np.asarray((self._kept - self._hits) / self._scenes.area)

    @property
    def precision(self) -> Floats:
        """The share of the kept marks that are hits, at each threshold."""
        return divide(self._hits.astype(np.float64), self._kept.astype(np.float64))

    def __call__(self, rate: ArrayLike) -> Any:
        """Return the share of the targets found within a rate of false alarms, as in `curve(0.1)`.

        Parameters
        ----------
        rate
            The most false alarms per image or per unit of area, or several such rates.

        Returns
        -------
        float or numpy.ndarray
            The share that is found at no more than each rate.
        """
        rates = _read_rates(rate)
        allowed = [whole_false_alarms(each, self._scenes.area) for each in rates.ravel().tolist()]
        places = np.searchsorted(self._kept - self._hits, allowed, side="right") - 1
        found = self.found[places].reshape(rates.shape)
        return found if found.ndim else float(found)

    def log_average_miss_rate(self) -> float:
        """Return the log-average miss rate, by which pedestrian detectors are often compared.

        Returns
        -------
        float
            The geometric mean of the share missed at nine rates of false alarms from 0.01 to 1,
            which are evenly spaced in the logarithm.
        """
        return float(np.prod(1 - self(NINE_RATES)) ** (1 / len(NINE_RATES)))

    def band(self, confidence: float = 0.95, *, rates: ArrayLike | None = None) -> FrocBand:
        """Return confidence bounds on the true curve.

        Parameters
        ----------
        confidence
            The chance that the bounds hold at all the `rates` at once.
        rates
            The rates of false alarms. By default they are the nine of `log_average_miss_rate`.

        Returns
        -------
        FrocBand
            The low and the high bound at each rate.
        """
        risk = 1 - confidence_level(confidence)
        at = _read_rates(NINE_RATES if rates is None else rates)
        return FrocBand(at, *froc_band(self._ranked, self._scenes, at, risk, self._widening))

    @cached_property
    def by_class(self) -> dict[Label, "FrocCurve"]:
        """A dict that has each class's own curve."""
        scenes = self._scenes
        curves = {}
        for code, label in enumerate(scenes.labels):
            own = replace(scenes, targets=scenes.targets.take(scenes.targets.classes == code))
            curves[label] = self._part(self._matched.of_class(code), own)
        return curves

    @cached_property
    def by_condition(self) -> dict[Any, "FrocCurve"]:
        """With `by`, a dict of each condition's curve by its value, or by a tuple for several."""
        conditions = self._scenes.conditions
        if conditions is None:
            return {}
        curves = {}
        for code, values in enumerate(conditions.table.rows):
            is_in = conditions.codes == code
            curve = self._part(self._matched.on(is_in), self._scenes.only(is_in))
            curves[values if len(values) > 1 else values[0]] = curve
        return curves

    def _part(self, matched: Matched, scenes: Scenes) -> "FrocCurve":
        return FrocCurve(matched, scenes, self._widening, self._files)

    def plot(self, ax: PlotAxes | None = None) -> PlotAxes:
        """Draw the curve with its band.

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from rocfold.report.detection.figures import plot_curve

        return plot_curve(self, ax)

    def to_dict(self) -> Document:
        """Return the curve at the nine rates, with its band, and each class's without one."""
        band = self.band()
        by_class = {str(label): _outline(curve) for label, curve in self.by_class.items()}
        document = {
            "rates": NINE_RATES.tolist(),
            **_outline(self),
            "band": {"low": _numbers(band.low), "high": _numbers(band.high)},
            "by_class": by_class,
        }
        conditions = self._scenes.conditions
        if conditions is not None:
            document["conditions"] = [
                {"condition": conditions.table.named(code), **_outline(curve)}
                for code, curve in enumerate(self.by_condition.values())
            ]
        return document

    def _table(self) -> Columns:
        names = ("false_alarms", "found", "precision")
        return {"threshold": self.thresholds, **{name: getattr(self, name) for name in names}}

    def _input_files(self) -> tuple[Path, ...]:
        return self._files

    def __repr__(self) -> str:
        return (
            f"<FROC curve of {len(self._matched):,} marks and {len(self._scenes.counted):,} "
            f"targets; log-average miss rate {self.log_average_miss_rate():.4g}>"
        )


def _outline(curve: FrocCurve) -> Document:
    return {
        "found": _numbers(curve(NINE_RATES)),
        "log_average_miss_rate": finite_or_none(curve.log_average_miss_rate()),
    }


def _numbers(values: Floats) -> list[float | None]:
    return list(map(finite_or_none, values.tolist()))


def _read_rates(given: ArrayLike) -> Floats:
    try:
        rates = np.array(given, np.float64)
    except (TypeError, ValueError):
        rates = np.array(np.nan)
    if not (rates >= 0).all():
        raise InputError(f"A rate of false alarms must be a number, 0 or more; got {given!r}.")
    return rates
