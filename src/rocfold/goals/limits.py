"""Limits: the worst value allowed, of a functional or of a rate truth:decision."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex
from rocfold.functionals.base import Functional
from rocfold.functionals.ratios import Ratio
from rocfold.functionals.registry import FUNCTIONALS, as_functional

_SIGNED = ("youden", "mcc")
_ABOVE_ONE = ("bayes-cost", "rate-sum", "mcc-plus-one")


@dataclass(frozen=True)
class Limit:
    """At most `worst` for a functional that is minimised; at least it for one that is maximised."""

    functional: Functional
    worst: float

    @property
    def lenient(self) -> float:
        """The limit, eased by rounding error: 1 − 0.9 is not quite 0.1."""
        margin = 1e-12 * abs(self.worst) + (1e-15 if self.worst else 0)
        return self.worst + (margin if self.functional.direction == "min" else -margin)

    def excess(self, values: Any) -> Floats:
        """How far values are beyond the limit. An undefined value does not meet it."""
        beyond = (values - self.lenient) * (1 if self.functional.direction == "min" else -1)
        return np.where(np.isnan(beyond), 1.0, np.maximum(beyond, 0.0))


def read_limits(limits: Any, axes: Axes) -> tuple[Limit, ...]:
    """From a dict of worst values, or from texts such as "fpr=0.01" and "a+b:c=0.05"."""
    if limits is None:
        return ()
    if isinstance(limits, str):
        limits = [limits]
    if not isinstance(limits, Iterable):
        raise InputError(f"`limits=` must be a dict such as {{'fpr': 0.01}}; got {limits!r}.")
    pairs = limits.items() if isinstance(limits, Mapping) else map(_split, limits)
    return tuple(_limit(what, worst, axes) for what, worst in pairs)


def _split(text: Any) -> tuple[str, str]:
    what, equals, worst = str(text).rpartition("=")
    if not equals or what.endswith(("<", ">")):
        raise InputError(
            f"`limits=` {text!r} must read NAME=VALUE, as fpr=0.01 or friend:hostile=0.01. The "
            "value is the worst allowed, so it needs no < or >."
        )
    return what.strip(), worst.strip()


def _limit(what: Any, worst: Any, axes: Axes) -> Limit:
    if isinstance(what, tuple) and len(what) == 2:
        functional = _rate(what[0], what[1], axes)
    elif isinstance(what, str) and ":" in what:
        functional = _rate(*_sides(what, axes), axes)
    elif isinstance(what, str) and what.lower().replace("_", "-") not in FUNCTIONALS:
        raise InputError(
            f"`limits=` names {what!r}. Name a rate as truth:decision, or one of "
            f"{listing(FUNCTIONALS, 40)}."
        )
    else:
        functional = as_functional(what)
    value, name = float_or_none(worst), functional.name
    low, high = (-1.0 if name in _SIGNED else 0.0), (math.inf if name in _ABOVE_ONE else 1)
    if not functional._vectorised:
        low, high = -math.inf, math.inf
    if value is None or not math.isfinite(value) or not low <= value <= high:
        raise InputError(
            f"The limit on {name} must be a number from {low:g} to {high:g}; got {worst!r}. "
            "Write 1% as 0.01."
        )
    return Limit(functional, value)


def _sides(text: str, axes: Axes) -> tuple[str, str]:
    """A class's own name may hold a colon."""
    splits = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == ":"]
    truths, decisions = NameIndex(axes.labels), NameIndex(axes.decisions)
    whole = (own for own in splits if None not in (truths.find(own[0]), decisions.find(own[1])))
    return next(whole, splits[0])


def _members(names: Any, labels: tuple[Label, ...], among: str) -> list[int]:
    index = NameIndex(labels)
    if not isinstance(names, tuple | list | frozenset):
        names = (
            names.split("+") if isinstance(names, str) and index.find(names) is None else [names]
        )
    return sorted({index.require(name, "`limits=`", among) for name in names})


def _rate(truths: Any, decisions: Any, axes: Axes) -> Functional:
    """The share of these classes' events that get one of these decisions, pooled by the priors."""
    rows, columns = (
        _members(truths, axes.labels, "classes"),
        _members(decisions, axes.decisions, "decisions"),
    )
    name = ":".join(
        "+".join(str(labels[code]) for code in codes)
        for labels, codes in ((axes.labels, rows), (axes.decisions, columns))
    )
    rightly = np.isin(axes.right[rows], columns)
    if rightly.any() != rightly.all():
        raise InputError(
            f"The rate {name} is a right decision for some of its classes and an error for others, "
            "so its limit could be a floor or a ceiling. Give those classes separate limits."
        )
    above, below = np.zeros((2, *axes.shape))
    above[np.ix_(rows, columns)], below[rows] = 1, 1
    return Ratio(name, "max" if rightly.all() else "min", lambda *_: (above, below), len(rows) == 1)
