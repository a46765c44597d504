"""Limited-memory BFGS from a given guess at the inverse Hessian.

SciPy's takes no such guess. The features of a fusion are so alike that it would need about ten
times the steps.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.runtime.threads import checkpoint

_MOST_STEPS = 60
_STEPS_REMEMBERED = 10
_MOST_SHORTENINGS = 20
# A step must gain this share of what the slope promises.
_SUFFICIENT_GAIN = 1e-4

# A function of the parameters that returns a convex loss and its gradient.
ConvexLoss = Callable[[Floats], tuple[float, Floats]]
# Multiplies a gradient by a guess at the inverse Hessian.
Preconditioner = Callable[[Floats], Floats]
# Each recent step, with the change in the gradient over it.
_History = deque[tuple[Floats, Floats]]


def descend(
    loss: ConvexLoss, start: Floats, precondition: Preconditioner, tolerance: float
) -> Floats:
    """Return parameters from which the next step would gain less than about `tolerance`."""
    position = start
    value, gradient = loss(position)
    history: _History = deque(maxlen=_STEPS_REMEMBERED)
    for _ in range(_MOST_STEPS):
        checkpoint()
        step = -_times_inverse_hessian(gradient, history, precondition)
        slope = _dot(step, gradient)
        # The guess alone may be of the wrong scale, so it is never trusted to stop.
        if slope >= 0 or (history and -slope / 2 < tolerance):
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
        change = new_gradient - gradient
        if _dot(step, change) > 0:
            history.append((step, change))
        position = position + step
        value = new_value
        gradient = new_gradient
    return position


def _times_inverse_hessian(
    gradient: Floats, history: _History, precondition: Preconditioner
) -> Floats:
    """Return the gradient times the guess, as corrected by the steps that are remembered."""
    if not history:
        return precondition(gradient)
    vector = gradient.copy()
    shares = []
    for step, change in reversed(history):
        shares.append(_dot(step, vector) / _dot(step, change))
        vector -= shares[-1] * change
    step, change = history[-1]
    vector = precondition(vector) * (_dot(step, change) / _dot(change, precondition(change)))
    for (step, change), share in zip(history, reversed(shares)):
        vector += (share - _dot(change, vector) / _dot(step, change)) * step
    return vector


def _dot(first: Floats, second: Floats) -> float:
    return float(np.vdot(first, second))
