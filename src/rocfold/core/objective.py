"""A functional turned into something that a search can minimise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.core.functionals.base import Functional

# Two merits this close, relative to their size, are equally good.
TIE = 1e-12
# A value this close to its bound has reached it: both are long sums, taken in different orders.
PROOF = 1e-10


@dataclass(frozen=True, eq=False)
class Losses:
    """Event e loses `weights[e] × table[rows[e], k]`, never below zero, if the policy says k."""

    rows: Ints
    table: Floats
    weights: Floats

    def total(self, said: Ints) -> float:
        return float((self.table.take(self.rows * self.table.shape[1] + said) * self.weights).sum())

    def summed_by(self, groups: Ints, count: int) -> Floats:
        """Each group's loss for each thing that the policy may say."""
        return np.column_stack(
            [np.bincount(groups, loss[self.rows] * self.weights, count) for loss in self.table.T]
        )


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Event e falls in the flattened confusion's cell `cells[rows[e], k]` if the policy says k."""

    rows: Ints
    cells: Ints
    weights: Floats

    @staticmethod
    def direct(events: Events) -> "Outcomes":
        """What the policy says is the decision."""
        classes, width = events.axes.shape
        cells = np.arange(classes * width).reshape(classes, width)
        return Outcomes(events.codes.astype(np.int64), cells, events.weights_or_ones)

    def counts(self, said: Ints, shape: tuple[int, int]) -> Floats:
        cells = self.cells[self.rows, said]
        return np.bincount(cells, self.weights, shape[0] * shape[1]).reshape(shape).astype(float)

    def losses(self, matrix: Floats) -> Losses:
        table = matrix.ravel()[self.cells]
        return Losses(self.rows, table - table.min(axis=1, keepdims=True), self.weights)


class Objective:
    """A functional on particular events. A confusion's merit is lower when it is better."""

    def __init__(self, functional: Functional, events: Events) -> None:
        self.axes, self.totals = events.axes, events.totals
        self.measure = functional._bind(events.axes)
        self.measure.check(self.totals)
        self.vectorised = functional._vectorised

    @cached_property
    def linear(self) -> Floats | None:
        """The merit of one count in each cell, if the merit is their sum."""
        coefficients = self.measure.coefficients(self.totals)
        return None if coefficients is None else self.measure.sign * coefficients

    def merits(self, counts: Floats) -> Floats:
        """An undefined value has merit +inf, so that it never wins."""
        merits = self.measure.sign * self.measure.values(counts)
        return np.where(np.isnan(merits), np.inf, merits)

    def merit(self, counts: Floats) -> float:
        return float(self.merits(counts))

    def error_losses(self) -> list[Floats]:
        """Plain starting points for any search: fewest errors, and the best mean class rate."""
        per_class = 1 / np.where(self.totals > 0, self.totals, 1.0)
        return [
            self.axes.wrong * scale[:, None]
            for scale in (self.measure.mass_per_count(self.totals), per_class)
        ]

    def slope(self, counts: Floats) -> Floats | None:
        """The merit's change per count moved from a right decision to each cell, if measurable."""
        classes, width = self.axes.shape
        if classes * width > 1024:
            return None
        step = self.totals[:, None] * 1e-4
        # Kept off zero counts, where a functional may be undefined or have a corner.
        inside = counts + 2 * step
        nudged = np.tile(inside, (classes, width, 1, 1))
        truth, decision = np.indices((classes, width))
        nudged[truth, decision, truth, decision] += step
        nudged[truth, decision, truth, self.axes.right[truth]] -= step
        with np.errstate(invalid="ignore"):
            slope = (self.merits(nudged) - self.merit(inside)) / np.where(step > 0, step, 1.0)
        return slope if np.isfinite(slope).all() and slope.any() else None


def improves(merit: float, on: float) -> bool:
    return merit < on and (not np.isfinite(on) or on - merit > TIE * abs(on))


def near_best(merits: Floats) -> Ints:
    """The indices of the least merits, allowing for rounding."""
    best = float(merits.min())
    return np.flatnonzero(merits <= best + (TIE * abs(best) if np.isfinite(best) else 0))


def ranked(values: dict[str, float], direction: str) -> dict[str, float]:
    """The values from best to worst. Equals keep their order, and the undefined come last."""
    sign = 1 if direction == "min" else -1
    merits = {name: np.inf if np.isnan(value) else sign * value for name, value in values.items()}
    order = []
    while merits:
        order.append(list(merits)[near_best(np.array(list(merits.values())))[0]])
        del merits[order[-1]]
    return {name: values[name] for name in order}
