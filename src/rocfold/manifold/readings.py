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
