"""Functionals that are one weighted sum of a confusion's cells over another."""

from collections.abc import Callable

import numpy as np

from rocfold.core.arrays import Floats, divide
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.functionals.base import Functional, Measure

Terms = tuple[Floats, Floats | None]


class RatioMeasure(Measure):
    """Σ numerator × mass over Σ denominator × mass, or over 1 without a denominator."""

    def __init__(self, functional: Functional, axes: Axes, terms: Terms) -> None:
        super().__init__(functional, axes)
        self.numerator, self.denominator = terms

    def of_mass(self, mass: Floats) -> Floats:
        above = np.einsum("...td,td->...", mass, self.numerator)
        if self.denominator is None:
            return np.asarray(above)
        return divide(above, np.einsum("...td,td->...", mass, self.denominator))

    def coefficients(self, totals: Floats) -> Floats | None:
        scale = self.mass_per_count(totals)[:, None]
        if self.denominator is None:
            return self.numerator * scale
        if (self.denominator != self.denominator[:, :1]).any():
            return None
        below = float((self.denominator * scale)[:, 0] @ totals)
        return self.numerator * scale / below if below > 0 else None

    @property
    def monotone(self) -> bool:
        """Only a user's costs can favour an error."""
        own = self.numerator[np.arange(len(self.numerator)), self.axes.right][:, None]
        return self.functional._monotone or bool((self.numerator >= own).all())

    def excess_forms(self, value: float, totals: Floats) -> Floats:
        mass = (self.mass_per_count(totals) * totals)[:, None]
        if self.denominator is None:
            form = (self.numerator - value / mass.sum()) * mass
        else:
            whole = float(self.denominator.max(axis=1) @ mass[:, 0])
            form = (self.numerator - value * self.denominator) * mass / (whole or 1)
        return np.asarray(self.sign * form[None])


class Ratio(Functional):
    def __init__(
        self, name: str, direction: str, terms: Callable[[Axes, str], Terms], on_rates: bool = False
    ) -> None:
        self.name, self.direction = name, direction
        self._terms, self._on_rates = terms, on_rates

    def _bind(self, axes: Axes) -> RatioMeasure:
        return RatioMeasure(self, axes, self._terms(axes, self.name))


class _TwoClassCells:
    """Indicator matrices of the four outcomes, and of all positive and all negative events."""

    def __init__(self, axes: Axes, name: str, symmetric: bool = False) -> None:
        negative, positive = axes.sides_or_order(name) if symmetric else axes.sides(name)
        is_positive, is_negative = (
            np.array([[float(label == side)] for label in axes.labels])
            for side in (positive, negative)
        )
        says_positive, says_negative = (
            np.array([[float(decision == side) for decision in axes.decisions]])
            for side in (positive, negative)
        )
        everything = np.ones(axes.shape)
        self.tp, self.fn = is_positive * says_positive, is_positive * says_negative
        self.fp, self.tn = is_negative * says_positive, is_negative * says_negative
        self.positives, self.negatives = is_positive * everything, is_negative * everything
        self.alarms, self.passes = says_positive * everything, says_negative * everything


class _TwoClass:
    def __init__(self, terms: Callable[[_TwoClassCells], Terms], symmetric: bool = False) -> None:
        self._terms, self._symmetric = terms, symmetric

    def __call__(self, axes: Axes, name: str) -> Terms:
        return self._terms(_TwoClassCells(axes, name, self._symmetric))


def _right_share(axes: Axes, name: str) -> Terms:
    return 1 - axes.zero_one, np.ones(axes.shape)


def _wrong_share(axes: Axes, name: str) -> Terms:
    return axes.zero_one, np.ones(axes.shape)


def _right_sum(axes: Axes, name: str) -> Terms:
    return 1 - axes.zero_one, None


def _declared(axes: Axes, name: str) -> Floats:
    """The cells in which a library event is declared to be some library class."""
    if not axes.extra:
        raise InputError(f"{name} needs a decision that declares no class. Add `reject=`.")
    return np.outer(axes.in_library, np.arange(len(axes.decisions)) < len(axes.library)).astype(
        float
    )


def _declaration_rate(axes: Axes, name: str) -> Terms:
    return _declared(axes, name), np.ones(axes.shape) * axes.in_library[:, None]


def _correct_given_declared(axes: Axes, name: str) -> Terms:
    return _declared(axes, name) * ~axes.wrong, _declared(axes, name)


RATIOS = (
    Ratio("risk", "min", _wrong_share),
    Ratio("accuracy", "max", _right_share),
    Ratio("balanced-accuracy", "max", _right_share, on_rates=True),
    # Oxley's Example 5 calls this sum accuracy.
    Ratio("rate-sum", "max", _right_sum, on_rates=True),
    Ratio("tpr", "max", _TwoClass(lambda c: (c.tp, c.positives)), on_rates=True),
    Ratio("tnr", "max", _TwoClass(lambda c: (c.tn, c.negatives)), on_rates=True),
    # The paper maximises every functional; error rates are minimised here.
    Ratio("fpr", "min", _TwoClass(lambda c: (c.fp, c.negatives)), on_rates=True),
    Ratio("fnr", "min", _TwoClass(lambda c: (c.fn, c.positives)), on_rates=True),
    Ratio("specificity", "max", _TwoClass(lambda c: (c.negatives - c.fp, c.negatives)), True),
    Ratio("youden", "max", _TwoClass(lambda c: (c.tp - c.fp, None), symmetric=True), True),
    # Examples 7–9 are these three with equal priors.
    Ratio("ppv", "max", _TwoClass(lambda c: (c.tp, c.alarms))),
    Ratio("npv", "max", _TwoClass(lambda c: (c.tn, c.passes))),
    Ratio("fdr", "min", _TwoClass(lambda c: (c.alarms - c.tp, c.alarms))),
    Ratio("f1", "max", _TwoClass(lambda c: (2 * c.tp, c.alarms + c.positives))),
    Ratio("declaration-rate", "max", _declaration_rate),
    Ratio("correct-given-declared", "max", _correct_given_declared),
)
