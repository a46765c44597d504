"""A user's own functional: g(FPR, TPR), as in Oxley's Example 11, or a function of a confusion."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats, divide
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.functionals.base import Functional, Measure
from rocfold.runtime.threads import checkpoint


class CustomFunctional(Functional):
    _vectorised = False

    def __init__(
        self, function: Callable[..., Any], direction: str, name: str, monotone: bool
    ) -> None:
        self._monotone = monotone
        self.name, self.direction, self._function = name, direction, function
        self._on_rates = required_arguments(function) == 2
        if [name.lower() for name in inspect.signature(function).parameters][:2] == ["tpr", "fpr"]:
            raise InputError(f"{name} is called as g(fpr, tpr). Swap its arguments.")
        if required_arguments(function) not in (1, 2):
            raise InputError(
                f"{name} must take two arguments (fpr, tpr) or one (a confusion); "
                f"it takes {required_arguments(function)}."
            )

    def _bind(self, axes: Axes) -> Measure:
        return _OfRates(self, axes) if self._on_rates else _OfConfusion(self, axes)

    def _apply(self, *arguments: object) -> float:
        checkpoint()
        try:
            answer = self._function(*arguments)
        except ZeroDivisionError:
            return math.nan
        value = math.nan if answer is None else float_or_none(answer)
        if value is None:
            raise InputError(f"{self.name} must return one number; got {answer!r}.")
        return value


def required_arguments(function: Callable[..., Any]) -> int:
    return sum(
        parameter.default is parameter.empty
        and parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        for parameter in inspect.signature(function).parameters.values()
    )


class _OfRates(Measure):
    functional: CustomFunctional

    def __init__(self, functional: CustomFunctional, axes: Axes) -> None:
        super().__init__(functional, axes)
        sides = axes.sides(functional.name)
        self._rows = [axes.labels.index(side) for side in sides]
        self._alarm = axes.decisions.index(sides[1])

    def of_mass(self, mass: Floats) -> Floats:
        rates = mass[..., self._rows, self._alarm]
        with np.errstate(all="ignore"):
            values = [self.functional._apply(*pair) for pair in rates.reshape(-1, 2).tolist()]
        return np.reshape(values, mass.shape[:-2])


class _OfConfusion(Measure):
    functional: CustomFunctional

    def values(self, counts: Floats) -> Floats:
        # The function sees counts in the user's own units, reweighted to any stated priors.
        totals = counts.sum(axis=-1)
        scale = self.mass_per_count(totals)
        scale = scale * divide(totals.sum(axis=-1), (scale * totals).sum(axis=-1))[..., None]
        return self.of_mass(counts * scale[..., None])

    def of_mass(self, mass: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = [
                self.functional._apply(Confusion(counts, self.axes))
                for counts in mass.reshape(-1, *self.axes.shape)
            ]
        return np.reshape(values, mass.shape[:-2])
