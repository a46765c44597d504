"""A few steps downhill on a smooth loss, with a penalty that holds the parameters near zero.

The method is L-BFGS. A fusion makes dozens of such small fits, and SciPy's would spend longer on
its import and its checks than on the losses.
"""

from collections.abc import Callable

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.curvature import Curvature
from rocfold.runtime.threads import checkpoint

# A step that gains a smaller share of the loss is the last. New events could not tell the rest.
_LEAST_GAIN = 1e-4
_REMEMBERED_STEPS = 8
# A step is cut to this share of itself, at most so often, until it gains this share of what its
# slope promises.
_CUT = 0.3
_MOST_CUTS = 12
_SHARE_OF_PROMISE = 1e-4

# A function of some parameters that returns a loss and its gradient.
SmoothLoss = Callable[[Floats], tuple[float, Floats]]


def descend(loss: SmoothLoss, size: int, *, penalty: float, steps: int) -> Floats:
    """Return `size` parameters x that lower loss(x) + penalty / 2 × Σ x², starting from zero."""

    def penalised(parameters: Floats) -> tuple[float, Floats]:
        checkpoint()
        total, slope = loss(parameters)
        return total + penalty / 2 * float(parameters @ parameters), slope + penalty * parameters

    point = np.zeros(size)
    value, gradient = penalised(point)
    curvature = Curvature(_REMEMBERED_STEPS)
    for _ in range(steps):
        move = curvature.newton_step(gradient)
        if curvature.is_only_a_guess:
            move /= max(1.0, float(np.sqrt(gradient @ gradient)))
        for _ in range(_MOST_CUTS):
            new_value, new_gradient = penalised(point + move)
            if new_value <= value + _SHARE_OF_PROMISE * float(gradient @ move):
                break
            move = move * _CUT
        else:
            return point
        point = point + move
        if value - new_value <= _LEAST_GAIN * abs(value):
            break
        curvature.learn(move, new_gradient - gradient)
        value = new_value
        gradient = new_gradient
    return point
