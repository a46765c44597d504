"""Fitting the least-cost rule so that it does well on new events."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.goals.losses import Losses
from rocfold.runtime.threads import checkpoint

# Scores used in a fit. Beyond it, the largest classes are thinned and weighted up.
_MOST_SCORES = 1_000_000
_FEWEST_PER_CLASS = 20
# This stands in for the logarithm of a probability of zero.
_LOWEST_LOG = -700.0
# The penalty on moving an entry of the matrix by a factor e, in typical errors: what such a move
# must save.
_TUNING_PENALTY = 2.0
# The smoothed loss draws decisions with odds (expected cost)^−sharpness. Beyond this many events,
# the sharpness grows as this power of their number.
_SHARPNESS = 1 / 0.15
_EVENTS_AT_LEAST_SHARPNESS = 4000
_SHARPNESS_GROWTH = 0.2

# A function of some parameters that returns a loss and its gradient.
_SmoothLoss = Callable[[Floats], tuple[float, Floats]]


class Calibration(NamedTuple):
    """Calibrated probabilities are in proportion to probability^power × the class's weight."""

    power: float
    class_weights: Floats


def fitting_rows(events: Events) -> tuple[Ints, Floats]:
    """Return the rows to fit on, and the factor by which each one's weight must rise."""
    class_sizes = events.sizes
    most_events = _MOST_SCORES // len(events.axes.labels)
    if len(events) <= most_events:
        return np.arange(len(events)), np.ones(len(events))
    events_per_class = max(most_events / len(class_sizes), _FEWEST_PER_CLASS)
    kept_shares = np.minimum(1, events_per_class / np.maximum(class_sizes, 1))
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(rng.random(len(events)) < kept_shares[events.codes])
    return rows, 1 / kept_shares[events.codes[rows]]


def calibrate(logs: Floats, truth: Ints, weights: Floats) -> Calibration:
    """Return the power and class weights of greatest likelihood, held gently towards 1.

    `logs` are the events' log-probabilities, and `truth` is the column of each one's class.
    """
    logs = np.ascontiguousarray(np.maximum(logs, _LOWEST_LOG))
    # The weights then add up to the effective number of events, whatever their unit.
    weights = weights * weights.sum() / (weights**2).sum()

    # The parameters are the logarithms of the power and then of each class's weight.
    def loss(parameters: Floats) -> tuple[float, Floats]:
        power = float(np.exp(parameters[0]))
        gradient = np.zeros(len(parameters))
        total = kernels.smooth.log_loss(logs, truth, weights, power, parameters[1:], gradient)
        # The kernel differentiates by the power itself, not by its logarithm.
        gradient[0] *= power
        return total, gradient

    fitted = _minimise(loss, size=1 + logs.shape[1], penalty=1.0, reach=8, steps=100)
    return Calibration(power=float(np.exp(fitted[0])), class_weights=np.exp(fitted[1:]))


def tune(probabilities: Floats, matrix: Floats, losses: Losses) -> Floats:
    """Return the cost matrix with each entry scaled to lower a smoothed form of the losses.

    The exact loss would be fitted to its noise.
    """
    expected_costs = np.einsum("et,td->ed", probabilities, matrix)
    incurred = losses.table[losses.rows, expected_costs.argmin(axis=1)] * losses.weights
    if not incurred.any():
        return matrix
    # A typical error then loses 1, which is the unit of the penalty.
    weights = losses.weights * incurred.sum() / (incurred**2).sum()
    relative_size = max(1.0, len(probabilities) / _EVENTS_AT_LEAST_SHARPNESS)
    sharpness = _SHARPNESS * relative_size**_SHARPNESS_GROWTH

    def loss(log_factors: Floats) -> tuple[float, Floats]:
        scaled = matrix * np.exp(log_factors.reshape(matrix.shape))
        gradient = np.zeros(matrix.shape)
        total = kernels.smooth.soft_loss(
            probabilities, scaled, losses.rows, losses.table, weights, sharpness, gradient
        )
        # The kernel differentiates by the entries themselves, not by their logarithms.
        return total, (gradient * scaled).ravel()

    log_factors = _minimise(loss, size=matrix.size, penalty=_TUNING_PENALTY, reach=20, steps=40)
    return np.asarray(matrix * np.exp(log_factors.reshape(matrix.shape)))


def _minimise(loss: _SmoothLoss, *, size: int, penalty: float, reach: float, steps: int) -> Floats:
    """Return the `size` parameters x that minimise loss(x) + penalty / 2 × Σ x².

    They start at zero and stay within ±`reach`, for at most `steps` iterations.
    """
    from scipy.optimize import minimize

    def penalised(parameters: Floats) -> tuple[float, Floats]:
        checkpoint()
        total, gradient = loss(parameters)
        return total + penalty / 2 * float((parameters**2).sum()), gradient + penalty * parameters

    solution = minimize(
        penalised,
        np.zeros(size),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-reach, reach)] * size,
        options={"maxiter": steps},
    )
    return np.asarray(solution.x)
