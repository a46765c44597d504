"""Smooth losses and their gradients, summed in one fixed order so that fits repeat exactly."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

# No event may pull on the fit harder than one with this probability.
_LEAST_LIKELIHOOD = 1e-9


@kernel
def log_loss(
    logs: Floats, truth: Ints, weights: Floats, power: float, biases: Floats, gradient: Floats
) -> float:
    """−log likelihood of softmax(power × logs + biases); its gradient by power, then by bias."""
    size, width = logs.shape
    shares, loss = np.empty(width), 0.0
    for event in range(size):
        total = 0.0
        for k in range(width):
            shares[k] = np.exp(power * logs[event, k] + biases[k])
            total += shares[k]
        own = shares[truth[event]] / total
        loss -= weights[event] * np.log(own + _LEAST_LIKELIHOOD)
        pull = weights[event] * own / (own + _LEAST_LIKELIHOOD)
        for k in range(width):
            residual = pull * (shares[k] / total - (k == truth[event]))
            gradient[0] += residual * logs[event, k]
            gradient[1 + k] += residual
    return loss


@kernel
def soft_loss(
    chances: Floats,
    matrix: Floats,
    rows: Ints,
    table: Floats,
    weights: Floats,
    sharpness: float,
    gradient: Floats,
) -> float:
    """The loss if decisions were drawn with odds (expected cost)^−sharpness, and its gradient."""
    classes, width = matrix.shape
    expected, odds, loss = np.empty(width), np.empty(width), 0.0
    for event in range(len(chances)):
        least = np.inf
        for k in range(width):
            expected[k] = 1e-150
            for truth in range(classes):
                expected[k] += chances[event, truth] * matrix[truth, k]
            least = min(least, expected[k])
        total = mean = 0.0
        for k in range(width):
            odds[k] = (least / expected[k]) ** sharpness if expected[k] < 1e3 * least else 0.0
            total += odds[k]
            mean += odds[k] * table[rows[event], k]
        mean /= total
        loss += weights[event] * mean
        for k in range(width):
            if 0 < odds[k] < total:
                pull = weights[event] * odds[k] / total * (mean - table[rows[event], k])
                for truth in range(classes):
                    gradient[truth, k] += sharpness * pull * chances[event, truth] / expected[k]
    return loss
