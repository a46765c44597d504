"""Thresholds that are short to write and still separate the scores they were chosen for."""

from decimal import Decimal
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats

_LARGEST = float(np.finfo(np.float64).max)
# Up to here a power of ten is an exact float, so one division rounds correctly.
_EXACT_POWERS = 22


def cuts_between(lower: Any, upper: Any) -> Floats:
    """For each pair, the shortest decimal in the middle half of (lower, upper].

    Where no float lies between the two, the cut is the upper one.
    """
    lower, upper = (np.atleast_1d(np.asarray(side, dtype=np.float64)) for side in (lower, upper))
    with np.errstate(all="ignore"):
        low, high = _finite_stand_ins(lower, upper)
        middle, quarter = low / 2 + high / 2, high / 4 - low / 4
        cuts = np.where((lower < middle) & (middle < upper), middle, upper)
        open_rows = np.flatnonzero((quarter > 0) & (cuts < upper))
        # At this many places the middle half holds at most one decimal; two more always give one.
        places = -np.floor(np.log10(quarter[open_rows] * 2)).astype(np.int64) - 1
        for _ in range(3):
            short = _round(middle[open_rows], places)
            fits = np.abs(short - middle[open_rows]) <= quarter[open_rows]
            fits &= (lower[open_rows] < short) & (short < upper[open_rows])
            cuts[open_rows[fits]] = short[fits]
            open_rows, places = open_rows[~fits], places[~fits] + 1
    return np.asarray(cuts + 0.0)


def _finite_stand_ins(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """An infinite neighbour is replaced by one a natural step beyond the finite side."""
    no_low, no_high = np.isinf(lower), np.isinf(upper)
    if not (no_low.any() or no_high.any()):
        return lower, upper
    low = np.where(no_low, np.where(no_high, -1, upper - 2 * np.maximum(1, np.abs(upper))), lower)
    high = np.where(no_high, np.where(no_low, 1, lower + 2 * np.maximum(1, np.abs(lower))), upper)
    return np.clip(low, -_LARGEST, _LARGEST), np.clip(high, -_LARGEST, _LARGEST)


def _round(values: Floats, places: Any) -> Floats:
    power = 10.0 ** np.minimum(np.abs(places), _EXACT_POWERS)
    rounded: Floats = np.where(
        places >= 0, np.rint(values * power) / power, np.rint(values / power) * power
    )
    for row in np.flatnonzero(np.abs(places) > _EXACT_POWERS):
        unit = Decimal(1).scaleb(-int(places[row]))
        rounded[row] = float(Decimal(values[row]).quantize(unit))
    return rounded
