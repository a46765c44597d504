"""Limited-memory BFGS from a given guess at the inverse Hessian.

SciPy's takes no such guess. The features of a fusion are so alike that it would need about ten
times the steps.
"""

from collections.abc import Callable

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.curvature import Curvature, Preconditioner
from rocfold.runtime.threads import checkpoint

_MOST_STEPS = 60
_STEPS_REMEMBERED = 7
_MOST_SHORTENINGS = 20
# A step must gain this share of what the slope promises.
_SUFFICIENT_GAIN = 1e-4

# A function of the parameters that returns a convex loss and its gradient.
ConvexLoss = Callable[[Floats], tuple[float, Floats]]


def descend(
    loss: ConvexLoss, start: Floats, precondition: Preconditioner, tolerance: float
) -> Floats:
    """Return parameters from which the next step would gain less than about `tolerance`."""
    position = start
    value, gradient = loss(position)
    curvature = Curvature(_STEPS_REMEMBERED, precondition)
    for _ in range(_MOST_STEPS):
        checkpoint()
        step = curvature.newton_step(gradient)
        slope = float(np.vdot(step, gradient))
        # The guess alone may be of the wrong scale, so it is never trusted to stop.
        if slope >= 0 or (not curvature.is_only_a_guess and -slope / 2 < tolerance):
            break
        for _ in range(_MOST_SHORTENINGS):
            new_value, new_gradient = loss(position + step)
            if new_value <= value + _SUFFICIENT_GAIN * slope:
                break
            # To the lowest point of the parabola through what is known, within reason.
            factor = float(np.clip(-slope / (2 * (new_value - value - slope)), 0.1, 0.5))
            step = step * factor
            slope *= factor
        else:
            break
        curvature.learn(step, new_gradient - gradient)
        position = position + step
        value = new_value
        gradient = new_gradient
    return position
