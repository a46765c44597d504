"""The points of a ROC curve, read on other axes. Their thresholds are found only when wanted."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rocfold.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class PrecisionRecallCurve:
    """The precision and recall at each point that has an alarm, from the fewest alarms to all."""

    precision: Floats
    recall: Floats
    _thresholds: Callable[[], Floats] = field(repr=False)

    @property
    def thresholds(self) -> Floats:
        """Each point's cut, as on the ROC curve."""
        return self._thresholds()

    def average_precision(self) -> float:
        """Return Σ precision × the rise in recall, with no interpolation."""
        return float((np.diff(self.recall, prepend=0.0) * self.precision).sum())


@dataclass(frozen=True, eq=False)
class DetCurve:
    """The detection error trade-off: each point's false positive and false negative rates."""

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
