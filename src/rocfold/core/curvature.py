"""What the latest steps down a smooth loss have shown of its curvature, as L-BFGS keeps it."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocfold.core.arrays import Floats

# Multiplies a gradient by a guess at the inverse Hessian.
Preconditioner = Callable[[Floats], Floats]


class _Step(NamedTuple):
    """A step that was taken, the change in the gradient over it, and the product of the two."""

    move: Floats
    change: Floats
    curvature: float


class Curvature:
    """A guess at the inverse Hessian, corrected by the last `memory` steps."""

    def __init__(self, memory: int, precondition: Preconditioner = np.copy) -> None:
        self._steps: deque[_Step] = deque(maxlen=memory)
        self._precondition = precondition

    @property
    def is_only_a_guess(self) -> bool:
        return not self._steps

    def learn(self, move: Floats, change: Floats) -> None:
        """Take account of a step, over which the gradient changed by `change`."""
        curvature = float(np.vdot(move, change))
        # Where the loss bends the wrong way, the step says nothing of where its least lies.
        if curvature > 0:
            self._steps.append(_Step(move, change, curvature))

    def newton_step(self, gradient: Floats) -> Floats:
        """Return the move to the least of the loss, if it were quadratic with this curvature."""
        if not self._steps:
            return -self._precondition(gradient)
        move = -gradient
        shares = []
        for step in reversed(self._steps):
            shares.append(np.vdot(step.move, move) / step.curvature)
            move -= shares[-1] * step.change
        latest = self._steps[-1]
        move = self._precondition(move)
        move *= latest.curvature / np.vdot(latest.change, self._precondition(latest.change))
        for step, share in zip(self._steps, reversed(shares)):
            move += (share - np.vdot(step.change, move) / step.curvature) * step.move
        return move
