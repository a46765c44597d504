"""What each event costs, or where it is counted, for each label that a policy may give it."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events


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
