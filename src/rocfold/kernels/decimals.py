"""The cuts of a long curve: `core.cuts.cuts_between` for the usual pairs, in one pass."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

_EXACT_POWERS = 22
_POWERS = 10.0 ** np.arange(_EXACT_POWERS + 1)


@kernel
def cuts_along(levels: Floats, cuts: Floats) -> None:
    """The cut between each two descending levels; NaN where the pair is too large or too close."""
    scratch = np.empty(1)
    bits: Ints = scratch.view(np.int64)
    for index in range(len(cuts)):
        lower, upper = levels[index + 1], levels[index]
        middle, quarter = lower / 2 + upper / 2, upper / 4 - lower / 4
        scratch[0] = quarter * 2
        # From the binary exponent: the places at which the middle half holds one decimal at most.
        places = -(((bits[0] >> 52) - 1022) * 78913 >> 18) - 1
        cut = np.nan
        if 0 <= places <= _EXACT_POWERS - 2 and lower < middle < upper:
            for more in (2, 1, 0):
                power = _POWERS[np.uint64(places + more)]
                short = np.rint(middle * power) / power
                fits = (abs(short - middle) <= quarter) & (lower < short) & (short < upper)
                cut = short if fits else cut
        cuts[index] = cut + 0.0
