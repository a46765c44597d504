"""The likelihood of corrections to a fusion's logits, with its slope and curvature in each cell.

A cell is the events of one condition in one fold. A correction is one row of parameters: its pool,
and then its matrix class by class.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from rocfold.conditional.corrections import CorrectionFeatures
from rocfold.core.arrays import Floats, Ints
from rocfold.runtime.threads import checkpoint


class CellLikelihood:
    """Truthed events, in order of their `cells`, with the logits that are to be corrected."""

    def __init__(
        self,
        features: CorrectionFeatures,
        logits: Floats,
        truth: Ints,
        weights: Floats,
        cells: Ints,
        shape: tuple[int, int],
    ) -> None:
        self._pooled = features.pooled
        self._columns = features.columns
        self._logits = logits
        self._truth = truth
        self._weights = weights
        self._shape = shape
        self._edges = np.searchsorted(cells, np.arange(shape[0] * shape[1] + 1)).tolist()
        self.size = len(self._pooled) + len(logits) * len(self._columns)

    def _cells(self) -> Iterator[tuple[tuple[int, int], slice]]:
        """Yield the condition and fold of each cell that has events, and their rows."""
        checkpoint()
        for cell, (start, end) in enumerate(itertools.pairwise(self._edges)):
            if start < end:
                yield divmod(cell, self._shape[1]), slice(start, end)

    def logits(self, corrections: Floats) -> Floats:
        """Return the logits by class and event, given a correction for each condition and fold."""
        corrections = np.broadcast_to(corrections, (*self._shape, self.size))
        logits = self._logits.copy()
        pool_size, classes, _ = self._pooled.shape
        for cell, rows in self._cells():
            pool, matrix = corrections[cell][:pool_size], corrections[cell][pool_size:]
            logits[:, rows] += np.einsum("f,fce->ce", pool, self._pooled[:, :, rows])
            logits[:, rows] += matrix.reshape(classes, -1) @ self._columns[:, rows]
        return logits

    def derivatives(self, logits: Floats) -> tuple[Floats, Floats]:
        """Return each cell's slope of the log likelihood at these logits, and its curvature."""
        with np.errstate(under="ignore"):
            chances = np.exp(logits - logits.max(axis=0))
            chances /= chances.sum(axis=0)
            surprises = -chances
            surprises[self._truth, np.arange(len(self._truth))] += 1
            surprises *= self._weights
            slopes = np.zeros((*self._shape, self.size))
            curvatures = np.zeros((*self._shape, self.size, self.size))
            for cell, rows in self._cells():
                of_pool = np.einsum("fce,ce->f", self._pooled[:, :, rows], surprises[:, rows])
                of_matrix = surprises[:, rows] @ self._columns[:, rows].T
                slopes[cell] = np.concatenate([of_pool, of_matrix.ravel()])
                self._fill_curvature(curvatures[cell], chances[:, rows], rows)
        return slopes, curvatures

    def _fill_curvature(self, curvature: Floats, chances: Floats, rows: slice) -> None:
        """Write the sum over the events of the features' covariance across the classes."""
        columns = self._columns[:, rows]
        pooled = self._pooled[:, :, rows]
        pool_size, classes, size = pooled.shape
        masses = chances * self._weights[rows]
        centred = pooled - np.einsum("fce,ce->fe", pooled, chances)[:, None]
        weighted = centred * masses
        of_pool = weighted.reshape(pool_size, -1) @ centred.reshape(pool_size, -1).T
        curvature[:pool_size, :pool_size] = of_pool
        if not len(columns):
            return
        across = (weighted.reshape(-1, size) @ columns.T).reshape(pool_size, -1)
        curvature[:pool_size, pool_size:] = across
        curvature[pool_size:, :pool_size] = across.T
        by_mass = (masses[:, None] * columns).reshape(-1, size)
        of_matrix = -by_mass @ (chances[:, None] * columns).reshape(-1, size).T
        blocks = of_matrix.reshape(classes, len(columns), classes, len(columns))
        own = np.arange(classes)
        blocks[own, :, own] += (by_mass @ columns.T).reshape(classes, len(columns), -1)
        curvature[pool_size:, pool_size:] = of_matrix
