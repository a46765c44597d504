"""The convex hull of a two-class curve."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel


@kernel
def upper_hull(x: Floats, y: Floats) -> Ints:
    """Return the indices of the corners of the points' upper convex hull.

    The points must be in ascending order of x, then of y. This is the monotone chain method: each
    point is pushed on a stack, after popping the corners that it shows to be no corners after all.
    """
    corners = np.empty(len(x), dtype=np.int64)
    count = 0
    for point in range(len(x)):
        while count >= 2:
            previous = corners[count - 2]
            last = corners[count - 1]
            # A corner stays if the slope falls there. Both slopes are multiplied by both runs,
            # because a run may be zero.
            slope_in = (y[last] - y[previous]) * (x[point] - x[last])
            slope_out = (y[point] - y[last]) * (x[last] - x[previous])
            if slope_in > slope_out:
                break
            count -= 1
        corners[count] = point
        count += 1
    return corners[:count]
