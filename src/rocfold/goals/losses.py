"""What each event costs, or where it is counted, for each label that a policy may give it.

In a system judged alone the label is the decision. In a fusion it is that system's label, and the
tables already allow for the rule and for what the other systems say.
"""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events

# Up to this many pairs of a group and a row for each event, the pairs' weights are summed first.
_PAIRS_PER_EVENT = 1


@dataclass(frozen=True, eq=False)
class Losses:
    """Event e loses `weights[e] × table[rows[e], k]`, never below zero, if it gets the label k."""

    rows: Ints
    table: Floats
    weights: Floats

    def total(self, labels: Ints) -> float:
        """Return the sum of the losses when the events get these labels."""
        cells = self.rows * self.table.shape[1] + labels
        return float((self.table.take(cells) * self.weights).sum())

    def summed_by(self, groups: Ints, count: int) -> Floats:
        """Return the loss of each of `count` groups of events, with a column for each label."""
        row_count = len(self.table)
        if count * row_count <= _PAIRS_PER_EVENT * len(groups):
            # One pass over the events then serves every label.
            pairs = groups.astype(np.int64) * row_count + self.rows
            weights = np.bincount(pairs, self.weights, count * row_count)
            return np.asarray(np.einsum("gr,rl->gl", weights.reshape(count, -1), self.table))
        return np.column_stack(
            [np.bincount(groups, loss[self.rows] * self.weights, count) for loss in self.table.T]
        )


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Event e falls in the flattened confusion's cell `cells[rows[e], k]` if its label is k."""

    rows: Ints
    cells: Ints
    weights: Floats

    @staticmethod
    def direct(events: Events) -> "Outcomes":
        """Return the outcomes when each event's label is its decision."""
        classes, width = events.axes.shape
        cells = np.arange(classes * width).reshape(classes, width)
        return Outcomes(events.codes.astype(np.int64), cells, events.weights_or_ones)

    def counts(self, labels: Ints, shape: tuple[int, int]) -> Floats:
        """Return the confusion, of this shape, when the events get these labels."""
        cells = self.cells[self.rows, labels]
        return np.bincount(cells, self.weights, shape[0] * shape[1]).reshape(shape).astype(float)

    def losses(self, matrix: Floats) -> Losses:
        """Return the losses under a truth × decision matrix, above each event's least."""
        table = matrix.ravel()[self.cells]
        return Losses(self.rows, table - table.min(axis=1, keepdims=True), self.weights)
