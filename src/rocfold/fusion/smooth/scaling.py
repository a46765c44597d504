"""Scaling the entries of a cost matrix, to lower a smoothed form of the losses of its labels."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats
from rocfold.fusion.smooth.descent import descend

# The penalty on scaling an entry by a factor e, in typical losses: what such a move must save.
_PENALTY = 2.0
_STEPS = 15
# No entry is scaled by more than e to this power at once, so that none overflows.
_REACH = 20.0
# Labels are drawn with odds (cost)^−sharpness. Beyond this many events, the sharpness grows as
# this power of their number, as the best width of a smoothing kernel shrinks.
_SHARPNESS = 7
_EVENTS_AT_LEAST_SHARPNESS = 4000
_SHARPNESS_GROWTH = 0.2


def log_factors(inputs: Floats, matrix: Floats, losses: Floats) -> Floats:
    """Return the logarithm of the factor by which to scale each entry of the matrix.

    An event gets the label for which its `inputs` times that column of the matrix is least, and
    then loses that entry of its row of `losses`. Each such row has a least entry of zero.
    """
    relative_size = max(1.0, len(inputs) / _EVENTS_AT_LEAST_SHARPNESS)
    sharpness = round(_SHARPNESS * relative_size**_SHARPNESS_GROWTH)
    # Where the other systems settle the decision, this one's label changes nothing.
    matters = losses.any(axis=1)
    inputs = inputs[matters]
    losses = losses[matters]
    labels = np.einsum("ei,il->el", inputs, matrix).argmin(axis=1)
    incurred = losses[np.arange(len(losses)), labels]
    sum_of_squares = (incurred**2).sum()
    if sum_of_squares == 0:
        return np.zeros(matrix.shape)
    # A typical loss is then 1, which is the unit of the penalty.
    losses = np.ascontiguousarray(losses * (incurred.sum() / sum_of_squares))
    by_label = np.ascontiguousarray(matrix.T)

    def within_reach(parameters: Floats) -> Floats:
        return np.clip(parameters, -_REACH, _REACH).reshape(by_label.shape)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        scaled = by_label * np.exp(within_reach(parameters))
        gradient = np.zeros(scaled.shape)
        total = kernels.label_fusion.drawn_loss(inputs, scaled, losses, sharpness, gradient)
        # The kernel differentiates by the entries themselves, not by their logarithms.
        return total, (gradient * scaled).ravel()

    return within_reach(descend(loss, matrix.size, penalty=_PENALTY, steps=_STEPS)).T
