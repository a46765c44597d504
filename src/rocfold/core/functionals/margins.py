"""Functionals that need only a confusion's right decisions and its row and column sums."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.functionals.base import Functional, Measure


@dataclass(frozen=True)
class Margins:
    """Shares of the whole mass by decision: made rightly, made at all, and due."""

    hits: Floats
    made: Floats
    due: Floats


class MarginMeasure(Measure):
    functional: "MarginFunctional"

    def margins(self, mass: Floats) -> Margins:
        classes, width = self.axes.shape
        total = mass.sum(axis=(-1, -2))[..., None]
        total = np.where(total > 0, total, np.nan)
        to_decision = np.eye(width)[self.axes.right]
        hits = mass[..., np.arange(classes), self.axes.right] @ to_decision
        due = mass.sum(axis=-1) @ to_decision
        return Margins(hits / total, mass.sum(axis=-2) / total, due / total)

    def of_mass(self, mass: Floats) -> Floats:
        return self.functional._formula(self.margins(mass))


class MarginFunctional(Functional):
    def __init__(
        self,
        name: str,
        direction: str,
        formula: Callable[[Margins], Floats],
        on_rates: bool = False,
    ) -> None:
        self.name, self.direction = name, direction
        self._formula, self._on_rates = formula, on_rates

    def _bind(self, axes: Axes) -> MarginMeasure:
        return MarginMeasure(self, axes)


def _spread(shares: Floats) -> Floats:
    """1 − Σ share², as a sum of products so that a rare class does not cancel away."""
    return np.asarray(2 * (shares[..., 1:] * np.cumsum(shares, axis=-1)[..., :-1]).sum(axis=-1))


def _mcc(margins: Margins) -> Floats:
    """Matthews' correlation for any number of classes. From −1 to 1; 0 if a margin is empty."""
    covariance = (margins.hits - margins.made * margins.due).sum(axis=-1)
    spread = np.sqrt(_spread(margins.made) * _spread(margins.due))
    return np.clip(np.where(spread == 0, 0.0, covariance / np.where(spread == 0, 1, spread)), -1, 1)


def _mcc_plus_one(margins: Margins) -> Floats:
    return _mcc(margins) + 1


MARGIN_FUNCTIONALS = (
    MarginFunctional("mcc", "max", _mcc),
    MarginFunctional("mcc-plus-one", "max", _mcc_plus_one, on_rates=True),
)
