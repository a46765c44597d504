"""The smoothed loss of one system in a fusion, summed in a fixed order so that fits repeat."""

import numpy as np

from rocfold.kernels.jit import Floats, kernel

# A label with lower odds than this, against the cheapest one's, is never drawn.
_NEGLIGIBLE_ODDS = 1e-4
# This is added to every expected cost, so that their ratios are defined.
_LEAST_COST = 1e-150


@kernel
def drawn_loss(
    inputs: Floats, matrix: Floats, losses: Floats, sharpness: int, gradient: Floats
) -> float:
    """Return the mean total of `losses` if labels were drawn with odds (cost)^−sharpness.

    A label's cost is its row of `matrix` times the event's `inputs`, and `losses` is by event and
    label. The gradient by each entry of the matrix is added to `gradient`.
    """
    width, input_count = matrix.shape
    negligible_ratio = _NEGLIGIBLE_ODDS ** (-1 / sharpness)
    costs = np.empty(width)
    odds = np.empty(width)
    loss = 0.0
    for event in range(len(inputs)):
        least = np.inf
        for label in range(width):
            cost = _LEAST_COST
            for column in range(input_count):
                cost += inputs[event, column] * matrix[label, column]
            costs[label] = cost
            least = min(least, cost)

        total_odds = 0.0
        mean_loss = 0.0
        for label in range(width):
            odds[label] = 0.0
            if costs[label] < negligible_ratio * least:
                odds[label] = (least / costs[label]) ** sharpness
                total_odds += odds[label]
                mean_loss += odds[label] * losses[event, label]
        mean_loss /= total_odds
        loss += mean_loss

        for label in range(width):
            # A label that is never drawn, or always, adds nothing to the gradient.
            if 0 < odds[label] < total_odds:
                saving = mean_loss - losses[event, label]
                pull = sharpness * odds[label] / total_odds * saving / costs[label]
                for column in range(input_count):
                    gradient[label, column] += pull * inputs[event, column]
    return loss
