"""The cuts of a long curve: `core.cuts.cuts_between` for the usual pairs, in one pass."""

import numpy as np

from rocfold.kernels.jit import Floats, kernel

_EXACT_POWERS = 22
_POWERS = 10.0 ** np.arange(_EXACT_POWERS + 1)


@kernel
def _short(
    lower: float, upper: float, middle: float, quarter: float, power: float, otherwise: float
) -> float:
    short = np.rint(middle * power) / power
    fits = (abs(short - middle) <= quarter) & (lower < short) & (short < upper)
    return float(short if fits else otherwise)


@kernel
def cuts_along(levels: Floats, cuts: Floats) -> None:
    """The cut between each two descending levels; NaN where the pair is too large or too close."""
    uppers, lowers = levels[: len(cuts)], levels[1:]
    for index in range(len(cuts)):
        lower, upper = lowers[index], uppers[index]
        middle, quarter = lower / 2 + upper / 2, upper / 4 - lower / 4
        # From the binary exponent: the places at which the middle half holds one decimal at most.
        exponent = (np.float64(quarter * 2).view(np.int64) >> 52) - 1022
        places = -(exponent * 78913 >> 18) - 1
        usual = (places >= 0) & (places <= _EXACT_POWERS - 2) & (lower < middle) & (middle < upper)
        power = _POWERS[np.uint64(places if usual else 0)]
        cut = _short(lower, upper, middle, quarter, power * 100, np.nan)
        cut = _short(lower, upper, middle, quarter, power * 10, cut)
        cut = _short(lower, upper, middle, quarter, power, cut)
        cuts[index] = cut + 0.0 if usual else np.nan
