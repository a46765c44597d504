"""Comparing merits and losses while allowing for rounding. Lower is better throughout."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from rocfold.core.arrays import Floats, Ints, along_rows

# Two merits this close, relative to their size, are equally good.
TIE = 1e-12
# A value this close to its bound has reached it: both are long sums, taken in different orders.
_PROOF = 1e-10

Key = TypeVar("Key")


def improves(merit: float, on: float) -> bool:
    """Return whether `merit` is better than `on` by more than rounding error."""
    return merit < on and (not np.isfinite(on) or on - merit > TIE * abs(on))


def reaches(merit: float, bound: float, sign: float = 1) -> bool:
    """Return whether a merit is as good as its bound, which proves it best.

    A maximised value (`sign` −1) may be a difference of rates, whose zero has rounding error.
    """
    at_zero = 1e-15 if sign < 0 else 0
    return merit <= bound or merit - bound <= _PROOF * abs(bound) + at_zero


def near_best(merits: Floats) -> Ints:
    """Return the indices of the least merits."""
    best = float(merits.min())
    tolerance = TIE * abs(best) if np.isfinite(best) else 0
    return np.flatnonzero(merits <= best + tolerance)


def first_cheapest(costs: Floats) -> Ints:
    """Return, for each row of costs ≥ 0, the first column that is least."""
    return np.asarray((costs <= along_rows(np.minimum, costs) * (1 + TIE)).argmax(axis=1))


def ranked(values: Mapping[Key, float], direction: str) -> dict[Key, float]:
    """Return the values from best to worst. Equals keep their order, and NaN comes last."""
    sign = 1 if direction == "min" else -1
    merits = {key: np.inf if np.isnan(value) else sign * value for key, value in values.items()}
    ranking = {}
    while merits:
        best = list(merits)[near_best(np.array(list(merits.values())))[0]]
        ranking[best] = values[best]
        del merits[best]
    return ranking
