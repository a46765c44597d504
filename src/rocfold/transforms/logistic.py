"""Penalised multinomial logistic models of the same features, fitted side by side."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.curvature import Preconditioner
from rocfold.transforms.descent import descend

# In log likelihood, for each model. Chance alone moves it by about half of the number of weights.
_TOLERANCE = 0.2
# Events that a model is sure of still count for this much curvature, in case it changes its mind.
_LEAST_CURVATURE = 1e-4
# The first fit moves far, so the second takes its Hessian anew. After that one serves so many.
_FITS_PER_HESSIAN = 3
# The passes over the events are in single precision, which is twice as quick and far finer than
# the tolerance. Logits are held this near the largest, since denormal numbers are slow.
_SINGLE = np.float32
_LOWEST_LOGIT = -40.0


@dataclass(frozen=True, eq=False)
class Penalty:
    """Half of strength × (weight − usual)² is added to the loss for each weight.

    The pooled weights have the strength 1. The others are usually 0, and have a strength for each
    column.
    """

    usual_pool: Floats
    column_strengths: Floats


class LogisticModels:
    """Models that differ only in how much each event counts, as those of different folds do.

    They share every pass over the features, which is what makes cross-validation cheap. `pooled` is
    indexed by feature, class and event, `columns` by feature and event, and `weights` by model and
    event. A model's parameters are one row: its pool, and then its matrix class by class.
    """

    def __init__(self, pooled: Floats, columns: Floats, truth: Ints, weights: Floats) -> None:
        self._pool_size, self._classes, size = pooled.shape
        self._pooled = pooled.reshape(self._pool_size, -1).astype(_SINGLE)
        self._columns = columns.astype(_SINGLE)
        self._weights = weights
        # Reused, since fresh memory for each pass would cost as much as the arithmetic.
        self._odds = np.empty((len(weights), self._classes, size), _SINGLE)
        self._scratch = np.empty_like(self._odds)
        # Where each model's figure for each event's true class lies, in those arrays when flat.
        rows = np.arange(len(weights))[:, None] * self._classes + truth
        self._true_places = rows * size + np.arange(size)
        self._fits = 0
        self._hessians: tuple[Floats, Floats] | None = None

    def split(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return each model's pool, and its matrix by class and column."""
        matrices = parameters[:, self._pool_size :].reshape(len(parameters), self._classes, -1)
        return parameters[:, : self._pool_size], matrices

    def logits(self, parameters: Floats) -> Floats:
        """Return the logits by model, class and event. The next call overwrites them."""
        pools, matrices = self.split(parameters.astype(_SINGLE))
        models, classes, size = self._odds.shape
        by_row = matrices.reshape(models * classes, -1)
        np.matmul(by_row, self._columns, out=self._odds.reshape(models * classes, size))
        np.matmul(pools, self._pooled, out=self._scratch.reshape(models, -1))
        self._odds += self._scratch
        return np.asarray(self._odds)

    def fit(self, penalty: Penalty, start: Floats) -> Floats:
        """Return the parameters of greatest penalised likelihood, searching from `start`."""
        by_class = np.tile(penalty.column_strengths, self._classes)
        strengths = np.r_[np.ones(self._pool_size), by_class]
        usual = np.r_[penalty.usual_pool, np.zeros(len(by_class))]

        def loss(parameters: Floats) -> tuple[float, Floats]:
            odds, totals, true_logits = self._relative_odds(parameters)
            excess = parameters - usual
            pull = strengths * excess
            value = np.vdot(self._weights, np.log(totals) - true_logits) + np.vdot(pull, excess) / 2
            # What is left is each event's weight times its probabilities less its truth.
            odds.reshape(-1)[self._true_places] -= totals
            odds *= (self._weights / totals).astype(_SINGLE)[:, None, :]
            return float(value), self._feature_sums(odds) + pull

        precondition = self._preconditioner(start, penalty)
        return descend(loss, start, precondition, _TOLERANCE * len(start))

    def _relative_odds(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """Return exp(logit − largest), its sum over the classes, and the true classes' logs."""
        logits = self.logits(parameters)
        logits -= logits.max(axis=1)[:, None, :]
        true_logits = logits.take(self._true_places)
        odds = np.exp(np.maximum(logits, _LOWEST_LOGIT, out=logits), out=logits)
        return odds, odds.sum(axis=1), true_logits

    def _feature_sums(self, masses: Floats) -> Floats:
        """Return each parameter's feature, summed with these masses by model, class and event."""
        models, classes, size = masses.shape
        of_pool = masses.reshape(models, -1) @ self._pooled.T
        of_matrix = masses.reshape(models * classes, size) @ self._columns.T
        return np.hstack([of_pool, of_matrix.reshape(models, -1)])

    def _preconditioner(self, parameters: Floats, penalty: Penalty) -> Preconditioner:
        """Return a guess at the inverse Hessian, which all the models and classes share."""
        if self._hessians is None or self._fits % _FITS_PER_HESSIAN == 1:
            self._hessians = self._hessians_at(parameters)
        self._fits += 1
        pool_inverse, column_hessian = self._hessians
        column_inverse = np.linalg.inv(column_hessian + np.diag(penalty.column_strengths))

        def precondition(gradient: Floats) -> Floats:
            pools, matrices = self.split(gradient)
            of_matrix = matrices.reshape(-1, len(column_inverse)) @ column_inverse
            return np.hstack([pools @ pool_inverse, of_matrix.reshape(len(gradient), -1)])

        return precondition

    def _hessians_at(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the inverse of the pool's Hessian, and the columns' Hessian with no penalty."""
        odds, totals, _ = self._relative_odds(parameters)
        odds /= totals[:, None, :]
        # The features are nearly collinear, so these sums need double precision.
        probabilities = odds.mean(axis=0, dtype=np.float64)
        weights = self._weights.mean(axis=0)

        pooled = self._pooled.reshape(self._pool_size, *probabilities.shape)
        expected = np.einsum("fce,ce->fe", pooled, probabilities)
        scaled = self._pooled * np.sqrt(probabilities * weights).ravel()
        pool_hessian = scaled @ scaled.T - (expected * weights) @ expected.T

        curvatures = (probabilities * (1 - probabilities)).mean(axis=0) + _LEAST_CURVATURE
        scaled = self._columns * np.sqrt(curvatures * weights)
        return np.linalg.inv(pool_hessian + np.eye(self._pool_size)), scaled @ scaled.T
