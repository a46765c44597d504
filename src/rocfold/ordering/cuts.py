"""Thresholds that are short to write and still separate the scores they were chosen for."""

from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from rocfold.core.arrays import Floats, Ints

_LARGEST = float(np.finfo(np.float64).max)
# Up to here a power of ten is an exact float, so one division rounds correctly.
_EXACT_POWERS = 22
# At the first length the middle half holds at most one decimal; two more places always give one.
_LENGTHS_TO_TRY = 3


def cuts_between(lower: ArrayLike, upper: ArrayLike) -> Floats:
    """Return, for each pair, the shortest decimal in the middle half of (lower, upper].

    Where no float lies between the two, the cut is the upper one.
    """
    lowers = np.atleast_1d(np.asarray(lower, dtype=np.float64))
    uppers = np.atleast_1d(np.asarray(upper, dtype=np.float64))
    with np.errstate(all="ignore"):
        low, high = _finite_stand_ins(lowers, uppers)
        # Dividing first keeps these from overflowing.
        middle = low / 2 + high / 2
        quarter = high / 4 - low / 4
        cuts = np.where((lowers < middle) & (middle < uppers), middle, uppers)
        open_rows = np.flatnonzero((quarter > 0) & (cuts < uppers))
        places = -np.floor(np.log10(quarter[open_rows] * 2)).astype(np.int64) - 1
        for _ in range(_LENGTHS_TO_TRY):
            rounded = _round(middle[open_rows], places)
            fits = np.abs(rounded - middle[open_rows]) <= quarter[open_rows]
            fits &= (lowers[open_rows] < rounded) & (rounded < uppers[open_rows])
            cuts[open_rows[fits]] = rounded[fits]
            open_rows = open_rows[~fits]
            places = places[~fits] + 1
    # Adding zero turns −0.0 into 0.0.
    return np.asarray(cuts + 0.0)


def _finite_stand_ins(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Return the pairs with each infinite end replaced by one a natural step beyond the other.

    A pair with two infinite ends becomes (−1, 1).
    """
    no_low = np.isinf(lower)
    no_high = np.isinf(upper)
    if not (no_low.any() or no_high.any()):
        return lower, upper
    low = np.where(no_low, np.where(no_high, -1, upper - _natural_step(upper)), lower)
    high = np.where(no_high, np.where(no_low, 1, lower + _natural_step(lower)), upper)
    return np.clip(low, -_LARGEST, _LARGEST), np.clip(high, -_LARGEST, _LARGEST)


def _natural_step(scores: Floats) -> Floats:
    """Return twice the size of each score, and at least 2."""
    return np.asarray(2 * np.maximum(1, np.abs(scores)))


def _round(values: Floats, places: Ints) -> Floats:
    """Return each value rounded to its own number of decimal places, which may be negative."""
    power = 10.0 ** np.minimum(np.abs(places), _EXACT_POWERS)
    rounded: Floats = np.where(
        places >= 0, np.rint(values * power) / power, np.rint(values / power) * power
    )
    # The few values beyond the exact powers take the slow way, through decimal arithmetic.
    for row in np.flatnonzero(np.abs(places) > _EXACT_POWERS):
        unit = Decimal(1).scaleb(-int(places[row]))
        rounded[row] = float(Decimal(values[row]).quantize(unit))
    return rounded
