"""What every functional is, and what it can declare about itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rocfold.core.arrays import Floats, Mask, divide, rates_of
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.moves import MoveSequence
from rocfold.core.priors import EQUAL, Priors, read_priors
from rocfold.inputs.matrices import CostMatrix
from rocfold.storage.json_fields import Document

_MOST_CELLS_TO_NUDGE = 1024
# As a share of a class's events.
_NUDGE = 1e-4


@dataclass(frozen=True, kw_only=True, eq=False)
class BareFunctional(ABC):
    """A number from a confusion. `direction` is "min" or "max": the way in which it is better.

    It is computed from the mass `prior[truth] × rate[truth, decision]`. Without stated priors
    the counts themselves are that mass, up to a factor. The name is for people and for saved
    goals; code asks for the properties below, since a user's function may have any name.
    """

    name: str
    direction: str
    priors: Priors | None = None
    costs: CostMatrix | None = None
    # A functional of the rates alone gives every class the same mass, whatever the priors.
    on_rates: bool = False
    # Whether turning an error into a right decision is known never to make the value worse.
    monotone: bool = True
    value_range: tuple[float, float] = (0.0, 1.0)
    # Whether the value is the share of events decided wrongly, which is shown as a percentage.
    is_error_rate: bool = False
    # "x" or "y", if the value is that coordinate of a ROC curve.
    roc_axis: str | None = None
    # The functional to optimise when this one is the only limit and no goal is named.
    usual_goal: str | None = None
    # If `name` is some field's own word for a built-in functional, the name of that one.
    same_as: str | None = None

    # Whether it is the expected cost under `costs`, or under equal costs if there are none.
    takes_costs: ClassVar[bool] = False
    # A user's function judges one confusion at a time, and cannot be saved with a policy.
    is_custom: ClassVar[bool] = False

    @abstractmethod
    def bind(self, axes: Axes) -> "Measure":
        """Return the functional on these axes, or raise an `InputError` if it does not fit them."""

    def for_classes(self, axes: Axes) -> "BareFunctional":
        """Return the functional as it is once the classes are known, which a goal must hold."""
        return self

    @property
    def meaning(self) -> str:
        """What the value is, in words, if the name does not say."""
        return ""

    @property
    def sign(self) -> float:
        """The factor that turns a value into a merit, which is lower when it is better."""
        return 1.0 if self.direction == "min" else -1.0

    @property
    def takes_priors(self) -> bool:
        """Whether priors would change its value, and it has none yet."""
        return self.priors is None and not self.on_rates

    def value(self, counts: Floats, axes: Axes) -> float:
        """Return the value of one confusion, or NaN where it is undefined."""
        measure = self.bind(axes)
        measure.check(counts.sum(axis=1))
        return float(measure.values(counts))

    def cost_matrix(self, axes: Axes) -> Floats:
        """Return the costs, truth down and decisions across. Without any, each error costs 1."""
        return axes.zero_one if self.costs is None else self.costs.resolve(axes)

    def with_costs(self, costs: CostMatrix | None) -> Self:
        """Return the functional under these costs, if it `takes_costs`."""
        return replace(self, costs=costs, is_error_rate=costs is None)

    def with_priors(self, priors: object) -> Self:
        """Return the functional under a user's priors, which it must be able to take."""
        self.require_takes_priors()
        return replace(self, priors=read_priors(priors))

    def require_takes_priors(self) -> None:
        """Raise an error that says why it cannot take priors, if it cannot."""
        if self.on_rates:
            raise InputError(
                f"{self.name} is computed from the rates alone, so `priors=` would change "
                "nothing. Leave them out, or choose another `functional=`."
            )
        if self.priors is not None:
            raise InputError(f"{self.name} already has priors. Give `priors=` in one place.")

    def saved_settings(self, axes: Axes) -> Document:
        """Return what a saved goal needs besides the name, costs and priors to rebuild it."""
        return {} if self.same_as is None else {"same_as": self.same_as}


class Measure(ABC):
    """A functional on fixed axes, ready to judge many confusions at once.

    A subclass supplies `of_mass`. The methods that may return None are abilities: one that
    returns something lets a search or an interval take a faster or an exact route.
    """

    def __init__(self, functional: BareFunctional, axes: Axes) -> None:
        self.functional = functional
        self.axes = axes
        self.sign = functional.sign
        self._priors = EQUAL if functional.on_rates else functional.priors
        self._shares = None if self._priors is None else self._priors.resolve(axes.labels)

    @abstractmethod
    def of_mass(self, mass: Floats) -> Floats:
        """Return the value of each matrix of masses in an array of shape (..., truth, decision)."""

    def values(self, counts: Floats) -> Floats:
        """Return the value of each confusion in an array of shape (..., truth, decision)."""
        if self._shares is None:
            return self.of_mass(counts)
        return self.of_mass(rates_of(counts) * self._shares[:, None])

    @property
    def monotone(self) -> bool:
        """Whether turning an error into a right decision never makes the value worse."""
        return self.functional.monotone

    def check(self, totals: Floats) -> None:
        """Raise an error if the priors give weight to a class that has no events."""
        if self._priors is not None:
            self._priors.require_events(self.axes.labels, totals)

    def mass_per_count(self, totals: Floats) -> Floats:
        """Return the mass of one count in each class, given the classes' total counts."""
        if self._shares is None:
            return np.ones_like(totals)
        return np.where(totals > 0, divide(self._shares, totals), 0.0)

    def priors(self, totals: Floats) -> Floats:
        """Return the priors in use: the stated ones, or else the shares of these totals."""
        mass = self.mass_per_count(totals) * totals
        return divide(mass, mass.sum())

    def coefficients(self, totals: Floats) -> Floats | None:
        """Return C such that the value is Σ C × counts at these class totals, if there is one."""
        return None

    def excess_forms(self, value: float, totals: Floats) -> Floats | None:
        """Return matrices F such that `value` is reached when every Σ F × rates ≤ 0, if any."""
        return None

    def share_cells(self) -> tuple[Mask, Mask] | None:
        """Return the cells that are counted, and those among which they are counted.

        It is None unless the value is a plain share of events, to which binomial bounds apply.
        """
        return None

    def constant_values(self, totals: Floats) -> Floats | None:
        """Return the value of always making each decision, if that needs no confusions."""
        return None

    def ratio_terms(self, totals: Floats) -> tuple[Floats, Floats] | None:
        """Return A and B such that the value is Σ A × counts ÷ Σ B × counts, if there are such."""
        return None

    def margin_form(self) -> tuple[str, float] | None:
        """Return the name of its kind in `kernels.margins` and its power, if it is of one."""
        return None

    def best_stop(self, moves: MoveSequence, totals: Floats) -> tuple[int, float] | None:
        """Return the index of the best stop and its merit, if that needs no confusions."""
        return None

    def guides(self) -> "list[Measure]":
        """Return smoother stand-ins, to be climbed in turn before a functional with corners."""
        return []

    def slope(self, counts: Floats) -> Floats | None:
        """Return how much worse the value gets per count added to each cell, if that is measurable.

        Only differences within a row matter, because class totals are fixed.
        """
        classes, width = self.axes.shape
        if classes * width > _MOST_CELLS_TO_NUDGE:
            return None
        step = counts.sum(axis=1, keepdims=True) * _NUDGE
        # Kept off zero counts, where a functional may be undefined or have a corner.
        inside = counts + 2 * step
        nudged = np.tile(inside, (classes, width, 1, 1))
        truth, decision = np.indices((classes, width))
        nudged[truth, decision, truth, decision] += step
        nudged[truth, decision, truth, self.axes.right[truth]] -= step
        with np.errstate(invalid="ignore"):
            change = self.values(nudged) - self.values(inside)
        return np.asarray(self.sign * change / np.where(step > 0, step, 1.0))
