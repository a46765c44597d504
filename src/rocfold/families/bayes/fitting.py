"""Fitting the least-cost rule so that it does well on new events."""

from collections.abc import Callable

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.goals.losses import Losses
from rocfold.runtime.threads import checkpoint

# Scores used in a fit. Beyond it, the largest classes are thinned and weighted up.
_MOST_SCORES = 1_000_000
_FEWEST_PER_CLASS = 20
_LOWEST_LOG = -700.0
# In typical errors: what moving one entry by a factor e must save.
_CAUTION = 2.0
_SHARPNESS, _AT_EVENTS = 1 / 0.15, 4000


def fitting_rows(events: Events) -> tuple[Ints, Floats]:
    """The rows to fit on, and the factor by which each one's weight must rise."""
    sizes, allowed = events.sizes, _MOST_SCORES // len(events.axes.labels)
    if len(events) <= allowed:
        return np.arange(len(events)), np.ones(len(events))
    kept = np.minimum(1, max(allowed / len(sizes), _FEWEST_PER_CLASS) / np.maximum(sizes, 1))
    rows = np.flatnonzero(np.random.default_rng(0).random(len(events)) < kept[events.codes])
    return rows, 1 / kept[events.codes[rows]]


def calibrate(logs: Floats, truth: Ints, weights: Floats) -> tuple[float, Floats]:
    """The power and class weights of greatest likelihood, held gently towards 1."""
    logs = np.ascontiguousarray(np.maximum(logs, _LOWEST_LOG))
    weights = weights * weights.sum() / (weights**2).sum()

    def loss(values: Floats) -> tuple[float, Floats]:
        power, gradient = float(np.exp(values[0])), np.zeros(len(values))
        total = kernels.smooth.log_loss(logs, truth, weights, power, values[1:], gradient)
        gradient[0] *= power
        return total, gradient

    values = _minimise(loss, 1 + logs.shape[1], caution=1.0, reach=8, steps=100)
    return float(np.exp(values[0])), np.exp(values[1:])


def tune(chances: Floats, matrix: Floats, losses: Losses) -> Floats:
    """Scale each entry to lower a smoothed loss. The exact loss would be fitted to its noise."""
    expected = np.einsum("et,td->ed", chances, matrix)
    own = losses.table[losses.rows, expected.argmin(axis=1)] * losses.weights
    if not own.any():
        return matrix
    weights = losses.weights * own.sum() / (own**2).sum()
    sharpness = _SHARPNESS * max(1.0, len(chances) / _AT_EVENTS) ** 0.2

    def loss(values: Floats) -> tuple[float, Floats]:
        scaled, gradient = matrix * np.exp(values.reshape(matrix.shape)), np.zeros(matrix.shape)
        total = kernels.smooth.soft_loss(
            chances, scaled, losses.rows, losses.table, weights, sharpness, gradient
        )
        return total, (gradient * scaled).ravel()

    values = _minimise(loss, matrix.size, caution=_CAUTION, reach=20, steps=40)
    return np.asarray(matrix * np.exp(values.reshape(matrix.shape)))


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]],
    size: int,
    caution: float,
    reach: float,
    steps: int,
) -> Floats:
    from scipy.optimize import minimize

    def penalised(values: Floats) -> tuple[float, Floats]:
        checkpoint()
        total, gradient = loss(values)
        return total + caution / 2 * float((values**2).sum()), gradient + caution * values

    bounds, options = [(-reach, reach)] * size, {"maxiter": steps}
    answer = minimize(
        penalised, np.zeros(size), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return np.asarray(answer.x)
