"""The cuts of a long curve: `ordering.narrow_floats.separating_cuts` for the usual pairs.

The cut between two scores is the shortest decimal in the middle half of the gap between them.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, inner_kernel, kernel

# Up to here a power of ten is an exact float, so one division rounds correctly.
_EXACT_POWERS = 22
_POWERS_OF_TEN = 10.0 ** np.arange(_EXACT_POWERS + 1)
# With this bias taken off a float's exponent field e, the float lies in [2^(e − 1), 2^e).
_EXPONENT_BIAS = 1022
_MANTISSA_BITS = 52
# log10(2) in fixed point: 78913 / 2^18.
_LOG10_OF_2 = 78913
_FIXED_POINT_BITS = 18
# The bits of a float64 that are zero in every float16 and bfloat16.
_BEYOND_HALF_PRECISION = (1 << 42) - 1
# Cuts are raised in blocks of this many, while their scores are still in the cache.
_BLOCK = 1024


@inner_kernel
def _rounded_if_it_fits(
    lower: float, upper: float, middle: float, quarter: float, power: float, otherwise: float
) -> float:
    """Return `middle` rounded to a multiple of 1 / `power`, or `otherwise` if that does not fit.

    It fits if it is within `quarter` of the middle, and strictly between `lower` and `upper`.
    """
    rounded = np.rint(middle * power) / power
    fits = (abs(rounded - middle) <= quarter) & (lower < rounded) & (rounded < upper)
    return float(rounded if fits else otherwise)


@inner_kernel
def _usual_cut(lower: float, upper: float) -> float:
    """Return the cut between two scores, or NaN if they are too large or too close."""
    middle = lower / 2 + upper / 2
    quarter = upper / 4 - lower / 4
    # From the binary exponent: the places at which the middle half holds one decimal at most.
    exponent = (np.float64(quarter * 2).view(np.int64) >> _MANTISSA_BITS) - _EXPONENT_BIAS
    places = -(exponent * _LOG10_OF_2 >> _FIXED_POINT_BITS) - 1
    has_exact_powers = (places >= 0) & (places <= _EXACT_POWERS - 2)
    is_usual = has_exact_powers & (lower < middle) & (middle < upper)
    power = _POWERS_OF_TEN[np.uint64(places if is_usual else 0)]
    # Three lengths are tried without a branch, the shortest last so that it wins.
    cut = _rounded_if_it_fits(lower, upper, middle, quarter, power * 100, np.nan)
    cut = _rounded_if_it_fits(lower, upper, middle, quarter, power * 10, cut)
    cut = _rounded_if_it_fits(lower, upper, middle, quarter, power, cut)
    # Adding zero turns −0.0 into 0.0.
    return cut + 0.0 if is_usual else np.nan


@inner_kernel
def _raise_lost_cuts(lowers: Floats, uppers: Floats, cuts: Floats, lost: Ints) -> None:
    """Raise each cut that float32 would lose, and put NaN where a narrower type might lose it.

    `lost` is room for an index to each cut.
    """
    count = 0
    for index in range(len(cuts)):
        lower = lowers[index]
        upper = uppers[index]
        either_bits = np.float64(lower).view(np.int64) | np.float64(upper).view(np.int64)
        if either_bits & _BEYOND_HALF_PRECISION == 0:
            cuts[index] = np.nan
        # Whether a cut is lost is a coin's toss, so they are listed without a branch.
        lost[count] = index
        count += int((np.float32(cuts[index]) == lower) & (np.float32(upper) == upper))
    for index in lost[:count]:
        cuts[index] = _usual_cut(lowers[index] / 2 + uppers[index] / 2, uppers[index])


@kernel
def cuts_along(levels: Floats, cuts: Floats) -> None:
    """Fill `cuts` with the cut between each two neighbours of the descending `levels`.

    The cut is NaN where the pair is too large, too close or of half precision, and the caller must
    then find it.
    """
    lost = np.empty(_BLOCK, dtype=np.int64)
    for start in range(0, len(cuts), _BLOCK):
        block = cuts[start : start + _BLOCK]
        uppers = levels[start:]
        lowers = levels[start + 1 :]
        has_float32 = False
        for index in range(len(block)):
            lower = lowers[index]
            block[index] = _usual_cut(lower, uppers[index])
            has_float32 |= bool(np.float32(lower) == lower)
        if has_float32:
            _raise_lost_cuts(lowers, uppers, block, lost)
