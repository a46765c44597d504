"""The convex hull of a two-class curve."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel


@kernel
def upper_hull(x: Floats, y: Floats) -> Ints:
    """The corners of the upper convex hull of points in ascending order of x, then of y."""
    corners = np.empty(len(x), dtype=np.int64)
    count = 0
    for point in range(len(x)):
        while count >= 2:
            first, second = corners[count - 2], corners[count - 1]
            rise = (y[second] - y[first]) * (x[point] - x[second])
            if rise > (y[point] - y[second]) * (x[second] - x[first]):
                break
            count -= 1
        corners[count] = point
        count += 1
    return corners[:count]
