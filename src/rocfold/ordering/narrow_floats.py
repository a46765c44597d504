"""Cuts that also separate their scores in the narrower float type that those may have come in.

NumPy rounds a Python float to an array's own type before it compares them. A cut that is rounded
down onto the score under it lets that score pass. Scores reach this module as float64, so each
type that can hold them exactly is allowed for, and a cut depends on nothing but their values.
"""

import functools
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.ordering.cuts import cuts_between


@dataclass(frozen=True)
class NarrowFloat:
    """A binary float type, by its significant bits and the range of `np.frexp`'s exponent."""

    bits: int
    least_exponent: int
    most_exponent: int

    def steps(self, values: Floats) -> Floats:
        """Return the distance between the type's two numbers on either side of each value."""
        _, exponents = np.frexp(values)
        return np.asarray(np.ldexp(1.0, np.maximum(exponents, self.least_exponent) - self.bits))

    def rounded(self, values: Floats) -> Floats:
        """Return the type's nearest number to each value, which beyond its range is infinite."""
        steps = self.steps(values)
        with np.errstate(over="ignore"):
            nearest = np.rint(values / steps) * steps
        overflows = np.abs(nearest) >= 2.0**self.most_exponent
        return np.where(overflows, np.copysign(np.inf, values), nearest)

    def holds(self, values: Floats) -> Mask:
        """Return which values are numbers of this type."""
        return np.asarray(self.rounded(values) == values)


_FLOAT32 = NarrowFloat(bits=24, least_exponent=-125, most_exponent=128)
_FLOAT16 = NarrowFloat(bits=11, least_exponent=-13, most_exponent=16)
_BFLOAT16 = NarrowFloat(bits=8, least_exponent=-125, most_exponent=128)
# Up to this many, the cost is all in NumPy's calls, and the cuts are worth remembering.
_FEW_CUTS = 8


def separating_cuts(lower: Floats, upper: Floats) -> Floats:
    """Return `cuts_between` the scores, raised where a type that holds both would lose the cut."""
    if len(lower) > _FEW_CUTS or not lower.dtype == upper.dtype == np.float64:
        return _separating_cuts(lower, upper)
    return _remembered_cuts(lower.tobytes(), upper.tobytes()).copy()


@functools.lru_cache(maxsize=1024)
def _remembered_cuts(lower: bytes, upper: bytes) -> Floats:
    """Return the cuts for these scores. A search comes back to the same few again and again."""
    return _separating_cuts(np.frombuffer(lower), np.frombuffer(upper))


def _separating_cuts(lower: Floats, upper: Floats) -> Floats:
    cuts = cuts_between(lower, upper)
    # Float32 holds every number of the other two types, so most float64 scores stop here.
    with np.errstate(over="ignore"):
        rows = np.flatnonzero(lower.astype(np.float32) == lower)
    if len(rows):
        rows = rows[_is_lost(cuts[rows], lower[rows], upper[rows])]
    if len(rows):
        cuts[rows] = _cuts_in_upper_half(lower[rows], upper[rows])
    return cuts


def _is_lost(cuts: Floats, lower: Floats, upper: Floats) -> Mask:
    """Return which cuts round down to the lower score, in a type that holds both scores."""

    def is_lost_in(narrow: NarrowFloat) -> Mask:
        return np.asarray((narrow.rounded(cuts) == lower) & narrow.holds(upper))

    # Whole numbers from 128 up are neighbours in bfloat16, but are far likelier to be counts.
    are_whole = (np.rint(lower) == lower) & (np.rint(upper) == upper)
    is_lost_in_bfloat16 = is_lost_in(_BFLOAT16) & ~are_whole
    return np.asarray(is_lost_in(_FLOAT32) | is_lost_in(_FLOAT16) | is_lost_in_bfloat16)


def _cuts_in_upper_half(lower: Floats, upper: Floats) -> Floats:
    """Return cuts that are nearer to the upper scores, and so never round to the lower ones."""
    are_finite = np.isfinite(lower) & np.isfinite(upper)
    cuts = upper.copy()
    middle = lower[are_finite] / 2 + upper[are_finite] / 2
    cuts[are_finite] = cuts_between(middle, upper[are_finite])
    return cuts


def narrowest_type(scores: Floats) -> NarrowFloat | None:
    """Return the coarsest type that holds all the scores but NaN, or None if that is float64."""
    known = scores[~np.isnan(scores)]
    if not _FLOAT32.holds(known).all():
        return None
    if _BFLOAT16.holds(known).all() and (np.rint(known) != known).any():
        return _BFLOAT16
    return _FLOAT16 if _FLOAT16.holds(known).all() else _FLOAT32


def cut_in_empty_range(low: float, high: float, narrow: NarrowFloat | None) -> Floats:
    """Return a cut for a range that holds no score, but whose ends need not be scores.

    If the scores are of a `narrow` type, the cut may lie beyond the range. It still decides every
    number of that type as a cut inside the range does.
    """
    cut = cuts_between(low, high)
    if narrow is None:
        return cut
    rounded = narrow.rounded(cut)
    # The ends were computed, so a score at the low one may lie a little above it.
    may_round_to_a_score = rounded < low / 2 + cut / 2
    if not (np.isfinite(rounded) & may_round_to_a_score).all():
        return cut
    return _cuts_in_upper_half(rounded, rounded + narrow.steps(cut))
