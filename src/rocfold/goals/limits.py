"""Limits: the worst value allowed, of a functional or of a rate truth:decision."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats
from rocfold.core.axes import REJECT, Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.public import bare_functional
from rocfold.functionals.rates import WORDS_FOR_REJECTING, name_over_all, rate_between, rate_named
from rocfold.functionals.registry import FUNCTIONALS, SYNONYMS, functional_named


@dataclass(frozen=True)
class Limit:
    """At most `worst` for a functional that is minimised; at least it for one that is maximised."""

    functional: BareFunctional
    worst: float
    # Whether it must hold in each condition of the events, as well as over them all.
    in_each: bool = False
    # The worst value in each condition of the table, where a search aims at one for each.
    worst_in_each: tuple[float, ...] = ()

    @property
    def lenient(self) -> float:
        """The limit, eased by rounding error: 1 − 0.9 is not quite 0.1."""
        margin = 1e-12 * abs(self.worst) + (1e-15 if self.worst else 0)
        return self.worst + self.functional.sign * margin

    def excess(self, values: Floats | float) -> Floats:
        """Return how far the values are beyond the limit. An undefined value does not meet it."""
        beyond = (values - self.lenient) * self.functional.sign
        return np.where(np.isnan(beyond), 1.0, np.maximum(beyond, 0.0))

    def in_condition(self, code: int) -> "Limit":
        """Return the limit on the events of one condition."""
        worst = self.worst_in_each[code] if self.worst_in_each else self.worst
        return replace(self, worst=worst, in_each=False, worst_in_each=())

    def excess_in_each(self, values: Floats) -> Floats:
        """Return how far each condition's value is beyond the limit. An undefined one is not."""
        if self.worst_in_each:
            values = values + (self.worst - np.array(self.worst_in_each))
        return np.where(np.isnan(values), 0.0, self.excess(values))


class StatedLimits(tuple[Limit, ...]):
    """A user's limits, with the `axes` that they were read on and that the goal must fit too."""

    axes: Axes


def read_limits(limits: object, axes: Axes) -> StatedLimits:
    """Return the limits in a dict of worst values, or in texts such as "a+b:c=0.05"."""
    stated = StatedLimits(
        checked_limit(_limited(what, axes), worst) for what, worst in _pairs(limits)
    )
    stated.axes = axes
    return stated


def _pairs(limits: object) -> Iterable[tuple[object, object]]:
    if limits is None:
        return ()
    if isinstance(limits, str):
        limits = [limits]
    if not isinstance(limits, Iterable):
        raise InputError(f"`limits=` must be a dict such as {{'fpr': 0.01}}; got {limits!r}.")
    return limits.items() if isinstance(limits, Mapping) else map(_split, limits)


def checked_limit(functional: BareFunctional, worst: object) -> Limit:
    """Return the limit, if `worst` is a value that the functional can take."""
    value = float_or_none(worst)
    low, high = functional.value_range
    if value is None or not math.isfinite(value) or not low <= value <= high:
        raise InputError(
            f"The limit on {functional.name} must be a number from {low:g} to {high:g}; "
            f"got {worst!r}. Write 1% as 0.01."
        )
    return Limit(functional, value)


def _split(text: object) -> tuple[str, str]:
    what, equals, worst = str(text).rpartition("=")
    if not equals or what.endswith(("<", ">")):
        raise InputError(
            f"`limits=` {text!r} must read NAME=VALUE, as fpr=0.01 or friend:hostile=0.01. The "
            "value is the worst allowed, so it needs no < or >."
        )
    return what.strip(), worst.strip()


def _limited(what: object, axes: Axes) -> BareFunctional:
    """Return the functional or rate that the key of a limit names."""
    if isinstance(what, tuple) and len(what) == 2:
        return rate_between(what[0], what[1], axes)
    if isinstance(what, str) and ":" in what:
        return rate_named(what, axes)
    if isinstance(what, str) and functional_named(what) is None:
        raise InputError(f"`limits=` names {what!r}. {_what_to_name(what, axes)}")
    return bare_functional(what).for_classes(axes)


def _what_to_name(unknown: str, axes: Axes) -> str:
    """Return the advice for a limit of an unknown name, which is often meant as a budget."""
    code = NameIndex(axes.decisions).find(unknown)
    if code is not None:
        decision = axes.decisions[code]
        advice = (
            f"For the share of all events that are decided {decision}, write "
            f"{name_over_all([decision], axes)}."
        )
        if decision in axes.library:
            advice += f" For the share of that class that is found, write {decision}:{decision}."
        return advice
    if unknown.strip().lower().startswith(WORDS_FOR_REJECTING):
        name = name_over_all(axes.extra or [REJECT], axes)
        needs = "" if axes.extra else ", and add `reject=`"
        return f"For the share of all events that are sent to review, write {name}{needs}."
    return f"Name a rate as truth:decision, or one of {listing([*FUNCTIONALS, *SYNONYMS], 40)}."
