"""Smooth losses and their gradients, summed in one fixed order so that fits repeat exactly."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

# No event may pull on the fit harder than one with this probability.
_LEAST_LIKELIHOOD = 1e-9
# This is added to every expected cost, so that their ratios are defined.
_LEAST_COST = 1e-150
# A decision that costs this many times the cheapest is never drawn, which saves taking a power.
_NEGLIGIBLE_RATIO = 1e3


@kernel
def log_loss(
    logs: Floats, truth: Ints, weights: Floats, power: float, biases: Floats, gradient: Floats
) -> float:
    """Return the weighted −log likelihood of `truth` under softmax(power × logs + biases).

    The gradient is added to `gradient`: first by the power, then by each bias.
    """
    size, classes = logs.shape
    odds = np.empty(classes)
    loss = 0.0
    for event in range(size):
        total_odds = 0.0
        for code in range(classes):
            odds[code] = np.exp(power * logs[event, code] + biases[code])
            total_odds += odds[code]
        likelihood = odds[truth[event]] / total_odds
        loss -= weights[event] * np.log(likelihood + _LEAST_LIKELIHOOD)
        pull = weights[event] * likelihood / (likelihood + _LEAST_LIKELIHOOD)
        for code in range(classes):
            residual = pull * (odds[code] / total_odds - (code == truth[event]))
            gradient[0] += residual * logs[event, code]
            gradient[1 + code] += residual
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
    """Return the mean total loss if decisions were drawn with odds (expected cost)^−sharpness.

    An event's expected costs are its `chances` of each class times the cost `matrix`. What it
    really loses is `weights[event] * table[rows[event], decision]`. The gradient by each entry of
    the matrix is added to `gradient`.
    """
    classes, width = matrix.shape
    expected = np.empty(width)
    odds = np.empty(width)
    loss = 0.0
    for event in range(len(chances)):
        least = np.inf
        for decision in range(width):
            expected[decision] = _LEAST_COST
            for truth in range(classes):
                expected[decision] += chances[event, truth] * matrix[truth, decision]
            least = min(least, expected[decision])

        total_odds = 0.0
        mean_loss = 0.0
        for decision in range(width):
            cost = expected[decision]
            # The odds are relative to the cheapest decision's, so that they cannot overflow.
            can_be_drawn = cost < _NEGLIGIBLE_RATIO * least
            odds[decision] = (least / cost) ** sharpness if can_be_drawn else 0.0
            total_odds += odds[decision]
            mean_loss += odds[decision] * table[rows[event], decision]
        mean_loss /= total_odds
        loss += weights[event] * mean_loss

        for decision in range(width):
            # A decision that is never drawn, or always, adds nothing to the gradient.
            if 0 < odds[decision] < total_odds:
                saving = mean_loss - table[rows[event], decision]
                pull = weights[event] * odds[decision] / total_odds * saving
                for truth in range(classes):
                    gradient[truth, decision] += (
                        sharpness * pull * chances[event, truth] / expected[decision]
                    )
    return loss
