"""Functionals that are one weighted sum of a confusion's cells over another."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Mask, divide
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.functionals.base import BareFunctional, Measure

# The weights of the cells in the numerator, and in the denominator if there is one.
Terms = tuple[Floats, Floats | None]


class RatioMeasure(Measure):
    """Σ numerator × mass over Σ denominator × mass, or over 1 without a denominator."""

    def __init__(
        self, functional: BareFunctional, axes: Axes, numerator: Floats, denominator: Floats | None
    ) -> None:
        super().__init__(functional, axes)
        self.numerator = numerator
        self.denominator = denominator

    def of_mass(self, mass: Floats) -> Floats:
        above = np.einsum("...td,td->...", mass, self.numerator)
        if self.denominator is None:
            return np.asarray(above)
        return divide(above, np.einsum("...td,td->...", mass, self.denominator))

    @property
    def monotone(self) -> bool:
        # Only a user's costs can favour an error.
        when_right = self.numerator[np.arange(len(self.numerator)), self.axes.right][:, None]
        return self.functional.monotone or bool((self.numerator >= when_right).all())

    def coefficients(self, totals: Floats) -> Floats | None:
        scale = self.mass_per_count(totals)[:, None]
        if self.denominator is None:
            return self.numerator * scale
        depends_on_decisions = (self.denominator != self.denominator[:, :1]).any()
        if depends_on_decisions:
            return None
        below = float((self.denominator * scale)[:, 0] @ totals)
        return self.numerator * scale / below if below > 0 else None

    def ratio_terms(self, totals: Floats) -> tuple[Floats, Floats]:
        scale = self.mass_per_count(totals)[:, None]
        if self.denominator is None:
            return self.numerator * scale, np.full(self.axes.shape, 1 / totals.sum())
        return self.numerator * scale, self.denominator * scale

    def excess_forms(self, value: float, totals: Floats) -> Floats:
        mass = (self.mass_per_count(totals) * totals)[:, None]
        if self.denominator is None:
            form = (self.numerator - value / mass.sum()) * mass
        else:
            whole = float(self.denominator.max(axis=1) @ mass[:, 0])
            form = (self.numerator - value * self.denominator) * mass / (whole or 1)
        return np.asarray(self.sign * form[None])

    def share_cells(self) -> tuple[Mask, Mask] | None:
        if self.denominator is None:
            return None
        if not (np.isin(self.numerator, (0, 1)).all() and np.isin(self.denominator, (0, 1)).all()):
            return None
        among = self.denominator == 1
        # Priors weigh the classes unevenly, so a share over several is no longer binomial.
        if self._shares is not None and among.any(axis=1).sum() != 1:
            return None
        return self.numerator == 1, among


@dataclass(frozen=True, kw_only=True, eq=False)
class Ratio(BareFunctional):
    """A ratio for any number of classes. `terms` takes the axes, and the name for messages."""

    terms: Callable[[Axes, str], Terms]

    def bind(self, axes: Axes) -> RatioMeasure:
        return RatioMeasure(self, axes, *self.terms(axes, self.name))


def _right_share(axes: Axes, name: str) -> Terms:
    return 1 - axes.zero_one, np.ones(axes.shape)


def _wrong_share(axes: Axes, name: str) -> Terms:
    return axes.zero_one, np.ones(axes.shape)


def _right_sum(axes: Axes, name: str) -> Terms:
    return 1 - axes.zero_one, None


def _declared(axes: Axes, name: str) -> Floats:
    """Return the cells in which a library event is declared to be some library class."""
    if not axes.extra:
        raise InputError(f"{name} needs a decision that declares no class. Add `reject=`.")
    declares = np.arange(len(axes.decisions)) < len(axes.library)
    return np.outer(axes.in_library, declares).astype(float)


def _declaration_rate(axes: Axes, name: str) -> Terms:
    return _declared(axes, name), np.ones(axes.shape) * axes.in_library[:, None]


def _correct_given_declared(axes: Axes, name: str) -> Terms:
    return _declared(axes, name) * ~axes.wrong, _declared(axes, name)


RISK = Ratio(name="risk", direction="min", terms=_wrong_share, is_error_rate=True)
RIGHT_AND_WRONG_SHARES = (
    RISK,
    Ratio(name="accuracy", direction="max", terms=_right_share),
    Ratio(name="balanced-accuracy", direction="max", terms=_right_share, on_rates=True),
    # Oxley's Example 5 calls this sum accuracy.
    Ratio(
        name="rate-sum",
        direction="max",
        terms=_right_sum,
        on_rates=True,
        value_range=(0.0, math.inf),
    ),
)
DECLARATION_RATE = Ratio(name="declaration-rate", direction="max", terms=_declaration_rate)
CORRECT_GIVEN_DECLARED = Ratio(
    name="correct-given-declared", direction="max", terms=_correct_given_declared
)
