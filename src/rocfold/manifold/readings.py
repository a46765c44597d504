"""The points of a ROC curve, read on other axes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rocfold.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class PrecisionRecallCurve:
    precision: Floats
    recall: Floats
    _thresholds: Callable[[], Floats] = field(repr=False)

    @property
    def thresholds(self) -> Floats:
        return self._thresholds()

    def average_precision(self) -> float:
        """Σ precision × the rise in recall, with no interpolation."""
        return float((np.diff(self.recall, prepend=0.0) * self.precision).sum())


@dataclass(frozen=True, eq=False)
class DetCurve:
    fpr: Floats
    fnr: Floats
    _thresholds: Callable[[], Floats] = field(repr=False)

    @property
    def thresholds(self) -> Floats:
        return self._thresholds()

    def deviates(self) -> tuple[Floats, Floats]:
        """FPR and FNR as normal deviates, on which normal scores give a straight line."""
        from scipy.special import ndtri

        return ndtri(self.fpr), ndtri(self.fnr)
