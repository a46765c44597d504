"""Functionals that need only a confusion's right decisions and its row and column sums."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, divide
from rocfold.core.axes import Axes
from rocfold.core.moves import MoveSequence
from rocfold.functionals.base import BareFunctional, Measure
from rocfold.runtime.threads import checkpoint

# Norms of the classes' errors that come ever nearer to the worst of them, and have no corners.
_GUIDE_POWERS = (8, 32, 128)


@dataclass(frozen=True)
class Margins:
    """Shares of the whole mass by decision: made rightly (`hits`), made at all, and due."""

    hits: Floats
    made: Floats
    due: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class MarginFunctional(BareFunctional):
    """A `formula` of the margins, which stays quick for many classes.

    `kernel_form` names the same formula in `kernels.margins`, and `power` is that of a norm.
    """

    formula: Callable[[Margins], Floats]
    kernel_form: str
    power: float = 1.0

    def bind(self, axes: Axes) -> "MarginMeasure":
        return MarginMeasure(self, axes)


class MarginMeasure(Measure):
    """A functional of the margins, on fixed axes."""

    functional: MarginFunctional

    def of_mass(self, mass: Floats) -> Floats:
        return self.functional.formula(self._margins(mass))

    def slope(self, counts: Floats) -> Floats:
        formula = self.functional.formula
        totals = counts.sum(axis=1)
        scale = self.mass_per_count(totals)
        margins = self._margins(counts * scale[:, None])
        # Kept off zero, where a functional may have a corner.
        lift = margins.due * 1e-3
        margins = replace(margins, hits=margins.hits + lift, made=margins.made + lift)
        width = len(self.axes.decisions)
        step = 1e-6 / width
        nudges = step * np.eye(width)
        by_hit = formula(replace(margins, hits=margins.hits + nudges)) - formula(margins)
        by_made = formula(replace(margins, made=margins.made + nudges)) - formula(margins)
        change = by_made + by_hit * ~self.axes.wrong
        return np.asarray(self.sign * change * (scale / (scale @ totals))[:, None] / step)

    def guides(self) -> list[Measure]:
        if self.functional.power != np.inf:
            return []
        return [_error_norm(power).bind(self.axes) for power in _GUIDE_POWERS]

    def excess_forms(self, value: float, totals: Floats) -> Floats | None:
        if self.functional.power != np.inf or not self.axes.in_library.all():
            return None
        # The worst class is within a limit when every class is.
        classes = np.eye(len(totals))[totals > 0]
        return np.asarray(classes[:, :, None] * (self.axes.zero_one - value))

    def constant_values(self, totals: Floats) -> Floats:
        made = np.eye(len(self.axes.decisions))
        due = self._margins(np.outer(totals, made[0]) * self.mass_per_count(totals)[:, None]).due
        return self.functional.formula(Margins(made * due, made, np.zeros_like(made) + due))

    def margin_form(self) -> tuple[str, float]:
        return self.functional.kernel_form, float(self.functional.power)

    def best_stop(self, moves: MoveSequence, totals: Floats) -> tuple[int, float]:
        checkpoint()
        width = len(self.axes.decisions)
        cells = np.concatenate([moves.leaving, moves.still], dtype=np.int64)
        truth = cells // width
        decided = cells - truth * width
        right = self.axes.right[truth]
        entering = moves.entering.astype(np.int64) % width
        scale = self.mass_per_count(totals)
        weights = np.concatenate([moves.weights, moves.still_weights])
        masses = weights * (scale / (scale @ totals))[truth]
        start = self._margins_of_events(right, decided, masses)
        figures = np.empty(len(moves.stops))
        kernels.margins.figures_along(
            getattr(kernels.margins, self.functional.kernel_form),
            float(self.functional.power),
            start.hits.copy(),
            start.made.copy(),
            start.due,
            right,
            decided,
            entering,
            masses,
            moves.stops,
            figures,
        )
        stop = int(figures.argmax())
        moved = slice(moves.stops[stop])
        lost = self._margins_of_events(right[moved], decided[moved], masses[moved])
        won = self._margins_of_events(right[moved], entering[moved], masses[moved])
        hits = start.hits - lost.hits + won.hits
        made = start.made - lost.made + won.made
        # Subtraction leaves rounding error where a margin should be empty.
        least_real = masses.min() / 2
        end = Margins(hits * (hits > least_real), made * (made > least_real), start.due)
        return stop, self.sign * float(self.functional.formula(end))

    def _margins(self, mass: Floats) -> Margins:
        total = mass.sum(axis=(-1, -2))[..., None]
        total = np.where(total > 0, total, np.nan)
        hits = mass[..., np.arange(len(self.axes.labels)), self.axes.right]
        return Margins(
            hits=self._by_decision(hits) / total,
            made=mass.sum(axis=-2) / total,
            due=self._by_decision(mass.sum(axis=-1)) / total,
        )

    def _by_decision(self, by_class: Floats) -> Floats:
        """Return sums by each class's right decision. Confusers share one, and count as one."""
        axes = self.axes
        library = len(axes.library)
        result = np.zeros((*by_class.shape[:-1], len(axes.decisions)))
        result[..., :library] = by_class[..., axes.in_library]
        if library < len(axes.labels):
            result[..., library] = by_class[..., ~axes.in_library].sum(axis=-1)
        return result

    def _margins_of_events(self, right: Ints, decided: Ints, masses: Floats) -> Margins:
        """Return the margins from each event's right and actual decision, and share of the mass."""

        def summed(decisions: Ints, shares: Floats) -> Floats:
            return np.bincount(decisions, shares, len(self.axes.decisions)).astype(np.float64)

        return Margins(
            hits=summed(right, masses * (right == decided)),
            made=summed(decided, masses),
            due=summed(right, masses),
        )


def _spread(shares: Floats) -> Floats:
    """Return 1 − Σ share², as a sum of products so that a rare class does not cancel away."""
    return np.asarray(2 * (shares[..., 1:] * np.cumsum(shares, axis=-1)[..., :-1]).sum(axis=-1))


def _mcc(margins: Margins) -> Floats:
    """Return Matthews' correlation for any number of classes: −1 to 1; 0 if a margin is empty."""
    covariance = (margins.hits - margins.made * margins.due).sum(axis=-1)
    spread = np.sqrt(_spread(margins.made) * _spread(margins.due))
    correlation = np.where(spread == 0, 0.0, covariance / np.where(spread == 0, 1, spread))
    return np.clip(correlation, -1, 1)


def _mcc_plus_one(margins: Margins) -> Floats:
    return _mcc(margins) + 1


def _mean_over_classes(values: Floats, margins: Margins) -> Floats:
    present = margins.due > 0
    return divide(np.where(present, values, 0).sum(axis=-1), present.sum(axis=-1))


def _macro_f1(margins: Margins) -> Floats:
    """Return the mean of the classes' F1, from 0 to 1."""
    return _mean_over_classes(divide(2 * margins.hits, margins.made + margins.due), margins)


def _geometric_mean_recall(margins: Margins) -> Floats:
    """Return the geometric mean of the recalls: 0 if any class is never decided rightly."""
    with np.errstate(divide="ignore"):
        return np.exp(_mean_over_classes(np.log(divide(margins.hits, margins.due)), margins))


def _norm_of_errors(power: float, margins: Margins) -> Floats:
    """Return a norm of the classes' error rates. With an infinite power it is the worst of them."""
    errors = np.where(margins.due > 0, np.maximum(1 - divide(margins.hits, margins.due), 0), 0)
    worst = errors.max(axis=-1)
    if power == np.inf:
        return np.asarray(worst)
    relative = errors / np.where(worst > 0, worst, 1)[..., None]
    return np.asarray(worst * (relative**power).sum(axis=-1) ** (1 / power))


def _error_norm(power: float) -> MarginFunctional:
    return MarginFunctional(
        name="worst-class-error",
        direction="min",
        on_rates=True,
        formula=functools.partial(_norm_of_errors, power),
        kernel_form="ERROR_NORM",
        power=power,
    )


MARGIN_FUNCTIONALS = (
    MarginFunctional(
        name="mcc", direction="max", value_range=(-1.0, 1.0), formula=_mcc, kernel_form="MCC"
    ),
    MarginFunctional(
        name="mcc-plus-one",
        direction="max",
        on_rates=True,
        value_range=(0.0, math.inf),
        formula=_mcc_plus_one,
        kernel_form="MCC",
    ),
    MarginFunctional(name="macro-f1", direction="max", formula=_macro_f1, kernel_form="MEAN_F1"),
    MarginFunctional(
        name="geometric-mean-recall",
        direction="max",
        on_rates=True,
        formula=_geometric_mean_recall,
        kernel_form="MEAN_LOG_RECALL",
    ),
    _error_norm(np.inf),
)
