"""Functionals that need only a confusion's right decisions and its row and column sums."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, divide
from rocfold.core.axes import Axes
from rocfold.functionals.base import Functional, Measure


@dataclass(frozen=True)
class Margins:
    """Shares of the whole mass by decision: made rightly, made at all, and due."""

    hits: Floats
    made: Floats
    due: Floats


class MarginMeasure(Measure):
    functional: "MarginFunctional"

    def margins(self, mass: Floats) -> Margins:
        total = mass.sum(axis=(-1, -2))[..., None]
        total = np.where(total > 0, total, np.nan)
        hits = mass[..., np.arange(len(self.axes.labels)), self.axes.right]
        return Margins(
            self._by_decision(hits) / total,
            mass.sum(axis=-2) / total,
            self._by_decision(mass.sum(axis=-1)) / total,
        )

    def _by_decision(self, by_class: Floats) -> Floats:
        """Confusers share their right decision, and so count as one class."""
        axes, library = self.axes, len(self.axes.library)
        result = np.zeros((*by_class.shape[:-1], len(axes.decisions)))
        result[..., :library] = by_class[..., axes.in_library]
        if library < len(axes.labels):
            result[..., library] = by_class[..., ~axes.in_library].sum(axis=-1)
        return result

    def margins_of_events(self, right: Ints, decided: Ints, masses: Floats) -> Margins:
        """From each event's right and actual decision, and its share of the mass."""
        hits, made, due = (
            np.bincount(codes, own, len(self.axes.decisions)).astype(np.float64)
            for codes, own in (
                (right, masses * (right == decided)),
                (decided, masses),
                (right, masses),
            )
        )
        return Margins(hits, made, due)

    def of_mass(self, mass: Floats) -> Floats:
        return self.functional._formula(self.margins(mass))

    def slope(self, counts: Floats) -> Floats:
        totals, width = counts.sum(axis=1), len(self.axes.decisions)
        scale, formula = self.mass_per_count(totals), self.functional._formula
        at, step = self.margins(counts * scale[:, None]), 1e-6 / width
        # Kept off zero, where a functional may have a corner.
        at = replace(at, hits=at.hits + at.due * 1e-3, made=at.made + at.due * 1e-3)
        nudges = step * np.eye(width)
        by_hit = formula(replace(at, hits=at.hits + nudges)) - formula(at)
        by_made = formula(replace(at, made=at.made + nudges)) - formula(at)
        change = by_made + by_hit * ~self.axes.wrong
        return np.asarray(self.sign * change * (scale / (scale @ totals))[:, None] / step)

    def guides(self) -> list[Measure]:
        if self.functional._power != np.inf:
            return []
        return [_error_norm(power)._bind(self.axes) for power in (8, 32, 128)]

    def excess_forms(self, value: float, totals: Floats) -> Floats | None:
        if self.functional._power != np.inf or not self.axes.in_library.all():
            return None
        # The worst class is within a limit when every class is.
        classes = np.eye(len(totals))[totals > 0]
        return np.asarray(classes[:, :, None] * (self.axes.zero_one - value))


class MarginFunctional(Functional):
    """`path_kind` names the kernel's form of it, which makes line steps quick for many classes."""

    def __init__(
        self,
        name: str,
        direction: str,
        formula: Callable[[Margins], Floats],
        path_kind: str,
        on_rates: bool = False,
        power: float = 1.0,
    ) -> None:
        self.name, self.direction = name, direction
        self._formula, self._on_rates = formula, on_rates
        self._path_kind, self._power = path_kind, power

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


def _mean_over_classes(values: Floats, margins: Margins) -> Floats:
    present = margins.due > 0
    return divide(np.where(present, values, 0).sum(axis=-1), present.sum(axis=-1))


def _macro_f1(margins: Margins) -> Floats:
    """The mean of the classes' F1. From 0 to 1."""
    return _mean_over_classes(divide(2 * margins.hits, margins.made + margins.due), margins)


def _geometric_mean_recall(margins: Margins) -> Floats:
    """From 0, if any class is never decided rightly, to 1."""
    with np.errstate(divide="ignore"):
        return np.exp(_mean_over_classes(np.log(divide(margins.hits, margins.due)), margins))


def _norm_of_errors(power: float, margins: Margins) -> Floats:
    """With an infinite power, the worst class's error rate. From 0 to 1."""
    errors = np.where(margins.due > 0, np.maximum(1 - divide(margins.hits, margins.due), 0), 0)
    worst = errors.max(axis=-1)
    if power == np.inf:
        return np.asarray(worst)
    relative = errors / np.where(worst > 0, worst, 1)[..., None]
    return np.asarray(worst * (relative**power).sum(axis=-1) ** (1 / power))


def _error_norm(power: float) -> MarginFunctional:
    formula = functools.partial(_norm_of_errors, power)
    return MarginFunctional("worst-class-error", "min", formula, "ERROR_NORM", True, power)


MARGIN_FUNCTIONALS = (
    MarginFunctional("mcc", "max", _mcc, "MCC"),
    MarginFunctional("mcc-plus-one", "max", _mcc_plus_one, "MCC", on_rates=True),
    MarginFunctional("macro-f1", "max", _macro_f1, "MEAN_F1"),
    MarginFunctional(
        "geometric-mean-recall", "max", _geometric_mean_recall, "MEAN_LOG_RECALL", True
    ),
    _error_norm(np.inf),
)
