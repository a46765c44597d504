"""Limited-memory BFGS from a given guess at the inverse Hessian.

SciPy's takes no such guess. The features of a fusion are so alike that it would need about ten
times the steps.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.runtime.threads import checkpoint

_MOST_STEPS = 60
_STEPS_REMEMBERED = 7
_MOST_SHORTENINGS = 20
# A step must gain this share of what the slope promises.
_SUFFICIENT_GAIN = 1e-4

# A function of the parameters that returns a convex loss and its gradient.
ConvexLoss = Callable[[Floats], tuple[float, Floats]]
# Multiplies a gradient by a guess at the inverse Hessian.
Preconditioner = Callable[[Floats], Floats]


class _Step(NamedTuple):
    """A step that was taken, the change in the gradient over it, and the product of the two."""

    move: Floats
    change: Floats
    curvature: float


def descend(
    loss: ConvexLoss, start: Floats, precondition: Preconditioner, tolerance: float
) -> Floats:
    """Return parameters from which the next step would gain less than about `tolerance`."""
    position = start
    value, gradient = loss(position)
    history: deque[_Step] = deque(maxlen=_STEPS_REMEMBERED)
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
        curvature = _dot(step, change)
        if curvature > 0:
            history.append(_Step(step, change, curvature))
        position = position + step
        value = new_value
        gradient = new_gradient
    return position


def _times_inverse_hessian(
    gradient: Floats, history: deque[_Step], precondition: Preconditioner
) -> Floats:
    """Return the gradient times the guess, as corrected by the steps that are remembered."""
    if not history:
        return precondition(gradient)
    vector = gradient.copy()
    shares = []
    for step in reversed(history):
        shares.append(_dot(step.move, vector) / step.curvature)
        vector -= shares[-1] * step.change
    last = history[-1]
    vector = precondition(vector)
    vector *= last.curvature / _dot(last.change, precondition(last.change))
    for step, share in zip(history, reversed(shares)):
        vector += (share - _dot(step.change, vector) / step.curvature) * step.move
    return vector


def _dot(first: Floats, second: Floats) -> float:
    return float(np.vdot(first, second))
