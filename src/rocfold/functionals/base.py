"""What every functional is."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, divide, rates_of
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.core.priors import EQUAL, Priors, read_priors

_MOST_CELLS_TO_NUDGE = 1024


class Functional(ABC):
    """A number from a confusion. `direction` is "min" or "max": the way in which it is better.

    It is computed from the mass `prior[truth] × rate[truth, decision]`. Without stated priors
    the counts themselves are that mass, up to a factor.
    """

    name: str
    direction: str
    _priors: Priors | None = None
    # A functional of the rates alone gives every class the same mass, whatever the priors.
    _on_rates = False
    _vectorised = True
    _monotone = True

    def __call__(self, confusion: Confusion) -> float:
        """The value, or NaN where it is undefined."""
        if not isinstance(confusion, Confusion):
            raise InputError(
                f"{self.name} is called on a confusion; got {type(confusion).__name__}. "
                "Make one with rf.confusion or rf.Confusion.from_counts."
            )
        measure = self._bind(confusion._axes)
        measure.check(confusion.counts.sum(axis=1))
        return float(measure.values(confusion.counts))

    def __repr__(self) -> str:
        return f"<functional {self.name}, {self.direction}imised>"

    @abstractmethod
    def _bind(self, axes: Axes) -> "Measure": ...

    def _refuse_priors(self) -> None:
        if self._on_rates:
            raise InputError(
                f"{self.name} is computed from the rates alone, so `priors=` would change "
                "nothing. Leave them out, or choose another `functional=`."
            )
        if self._priors is not None:
            raise InputError(f"{self.name} already has priors. Give `priors=` in one place.")

    def _with_priors(self, priors: Any) -> Self:
        self._refuse_priors()
        twin = copy.copy(self)
        twin._priors = read_priors(priors)
        return twin


class Measure(ABC):
    """A functional on fixed axes, ready to judge many confusions at once."""

    def __init__(self, functional: Functional, axes: Axes) -> None:
        self.functional = functional
        self.axes = axes
        self.sign = 1.0 if functional.direction == "min" else -1.0
        self._priors = EQUAL if functional._on_rates else functional._priors
        self._shares = None if self._priors is None else self._priors.resolve(axes.labels)

    @property
    def monotone(self) -> bool:
        return self.functional._monotone

    def check(self, totals: Floats) -> None:
        if self._priors is not None:
            self._priors.require_events(self.axes.labels, totals)

    def mass_per_count(self, totals: Floats) -> Floats:
        if self._shares is None:
            return np.ones_like(totals)
        return np.where(totals > 0, divide(self._shares, totals), 0.0)

    def priors(self, totals: Floats) -> Floats:
        mass = self.mass_per_count(totals) * totals
        return divide(mass, mass.sum())

    def values(self, counts: Floats) -> Floats:
        """The value of each confusion in an array of shape (..., truth, decision)."""
        if self._shares is None:
            return self.of_mass(counts)
        return self.of_mass(rates_of(counts) * self._shares[:, None])

    @abstractmethod
    def of_mass(self, mass: Floats) -> Floats: ...

    def coefficients(self, totals: Floats) -> Floats | None:
        """C such that the value is Σ C × counts at these class totals; None if there is none."""
        return None

    def excess_forms(self, value: float, totals: Floats) -> Floats | None:
        """Matrices F such that the value is reached when every Σ F × rates ≤ 0, if any exist."""
        return None

    def slope(self, counts: Floats) -> Floats | None:
        """How much worse the value gets per count added to each cell, if that can be measured.

        Only differences within a row matter, because class totals are fixed.
        """
        classes, width = self.axes.shape
        if classes * width > _MOST_CELLS_TO_NUDGE:
            return None
        step = counts.sum(axis=1, keepdims=True) * 1e-4
        # Kept off zero counts, where a functional may be undefined or have a corner.
        inside = counts + 2 * step
        nudged = np.tile(inside, (classes, width, 1, 1))
        truth, decision = np.indices((classes, width))
        nudged[truth, decision, truth, decision] += step
        nudged[truth, decision, truth, self.axes.right[truth]] -= step
        with np.errstate(invalid="ignore"):
            change = self.values(nudged) - self.values(inside)
        return np.asarray(self.sign * change / np.where(step > 0, step, 1.0))

    def guides(self) -> "list[Measure]":
        """Smoother stand-ins, to be climbed in turn before a functional with many corners."""
        return []
