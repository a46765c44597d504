"""A user's own functional: g(FPR, TPR), as in Oxley's Example 11, or a function of a confusion."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats, divide
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.functionals.base import BareFunctional, Measure
from rocfold.runtime.threads import checkpoint


@dataclass(frozen=True, kw_only=True, eq=False)
class CustomFunctional(BareFunctional):
    """A user's function. It is `on_rates` if it takes (fpr, tpr), and else takes a confusion."""

    function: Callable[..., object]

    is_custom = True

    def bind(self, axes: Axes) -> Measure:
        return _OfRates(self, axes) if self.on_rates else _OfConfusion(self, axes)

    def apply(self, *arguments: object) -> float:
        """Return the function's answer as a float, which is NaN where it is undefined."""
        checkpoint()
        try:
            answer = self.function(*arguments)
        except ZeroDivisionError:
            return math.nan
        if answer is None:
            return math.nan
        value = float_or_none(answer)
        if value is None:
            raise InputError(f"{self.name} must return one number; got {answer!r}.")
        return value


def custom_functional(
    function: Callable[..., object], direction: str, name: str, monotone: bool
) -> CustomFunctional:
    """Return the functional of a user's function, after checking the arguments that it takes."""
    parameters = inspect.signature(function).parameters
    if [parameter.lower() for parameter in parameters][:2] == ["tpr", "fpr"]:
        raise InputError(f"{name} is called as g(fpr, tpr). Swap its arguments.")
    required = sum(map(_is_required, parameters.values()))
    if required not in (1, 2):
        raise InputError(
            f"{name} must take two arguments (fpr, tpr) or one (a confusion); it takes {required}."
        )
    return CustomFunctional(
        name=name,
        direction=direction,
        on_rates=required == 2,
        monotone=monotone,
        value_range=(-math.inf, math.inf),
        function=function,
    )


def _is_required(parameter: inspect.Parameter) -> bool:
    positional = (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    return parameter.default is parameter.empty and parameter.kind in positional


class _OfRates(Measure):
    """Calls the function with (fpr, tpr)."""

    functional: CustomFunctional

    def __init__(self, functional: CustomFunctional, axes: Axes) -> None:
        super().__init__(functional, axes)
        negative, positive = axes.sides(functional.name)
        self._rows = [axes.labels.index(negative), axes.labels.index(positive)]
        self._alarm = axes.decisions.index(positive)

    def of_mass(self, mass: Floats) -> Floats:
        rates = mass[..., self._rows, self._alarm]
        with np.errstate(all="ignore"):
            values = [self.functional.apply(*pair) for pair in rates.reshape(-1, 2).tolist()]
        return np.reshape(values, mass.shape[:-2])


class _OfConfusion(Measure):
    """Calls the function with a `Confusion`."""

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
                self.functional.apply(Confusion(counts, self.axes))
                for counts in mass.reshape(-1, *self.axes.shape)
            ]
        return np.reshape(values, mass.shape[:-2])
