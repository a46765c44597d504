"""The points of a ROC curve, read on other axes. Their thresholds are found only when wanted."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.points.curves import DetCurve

# A DET curve that was pickled by the first release looks for its class here.
__all__ = ["DetCurve", "PrecisionRecallCurve"]


@dataclass(frozen=True, eq=False)
class PrecisionRecallCurve:
    """The precision and the recall at each point of a ROC curve that has any alarm.

    The points run from the fewest alarms to an alarm on every event.

    Attributes
    ----------
    precision : numpy.ndarray
        The share of the alarms that are right, at each point.
    recall : numpy.ndarray
        The share of the positive events that get an alarm, at each point.
    """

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
