"""Events put in order of one score."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.ordering.narrow_floats import separating_cuts
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each, slices

# Values computed from scores are one tie when they differ by less than this, relative to the
# scores' size. After a logarithm, .1/.2 and .2/.4 differ in the last place.
ROUNDING = 4 * float(np.finfo(np.float64).eps)
# Up to this many scores, NumPy does the work and no kernel is loaded.
_FEW_SCORES = 2048
# The counting sort jumps about in memory, so it is tried only for this many keys or fewer.
_FITS_THE_CACHE = 1 << 17


def sort_keys(keys: Ints) -> None:
    """Sort integers in place: by counting if they are few and evenly spread, or else by NumPy."""
    if len(keys) <= _FITS_THE_CACHE:
        is_sorted = kernels.sorting.sort_even(keys)
        if is_sorted:
            return
    keys.sort()


def sort_order(scores: Floats) -> tuple[Ints, Floats]:
    """Return the stable ascending order of scores without NaN, and the scores in that order."""
    scores = np.ascontiguousarray(scores)
    if len(scores) > _FEW_SCORES:
        # `order` holds keys made of each score and its index, until `unpack` leaves the index.
        index_bits = len(scores).bit_length()
        order = kernels.sorting.pack(scores.view(np.int64), index_bits)
        ordered = np.empty(len(scores))
        sort_keys(order)
        is_sorted = kernels.sorting.unpack(order, scores, index_bits, ordered)
        if is_sorted:
            return order, ordered
    order = np.argsort(scores, kind="stable")
    return order, scores[order]


def twice_ranks(known: Floats, scores: Floats) -> Ints:
    """Return twice the number of ascending `known` scores under each score, with a tie as half."""
    # Searches in ascending order stay in the cache, which makes them several times as quick.
    order, ordered = sort_order(scores)
    ranks = np.empty(len(scores), dtype=np.int64)
    ranks[order] = np.searchsorted(known, ordered) + np.searchsorted(known, ordered, side="right")
    return ranks


class Line:
    """One score per event, and the cuts that can be made between them.

    A level is a distinct score, with all the events that have it. `slack` is each score's rounding
    error, for scores that were computed from others. Scores within it of each other are merged into
    one level, which no cut splits; in `scores` they all take the lowest of their values.
    """

    def __init__(self, scores: Floats, slack: Floats | None = None) -> None:
        self.scores = scores
        # The lowest and the highest score that were merged into each level.
        self._level_ends: tuple[Floats, Floats] | None = None
        if slack is not None:
            self.scores, self._level_ends = _merge_near_ties(scores, slack)

    @cached_property
    def _order_and_scores(self) -> tuple[Ints, Floats]:
        return sort_order(self.scores)

    @property
    def order(self) -> Ints:
        """The events' indices by ascending score, with ties in their original order."""
        return self._order_and_scores[0]

    @property
    def _ordered_scores(self) -> Floats:
        return self._order_and_scores[1]

    @cached_property
    def starts(self) -> Mask:
        """Which places in `order` begin a level."""
        ordered = self._ordered_scores
        return np.asarray(np.r_[True, ordered[1:] != ordered[:-1]])

    @cached_property
    def levels(self) -> Floats:
        """The distinct scores, ascending."""
        if self.starts.all():
            # With no ties, this saves a copy.
            return self._ordered_scores
        return self._ordered_scores[self.starts]

    @cached_property
    def edges(self) -> Ints:
        """Where each level starts in `order`, and where the last one ends."""
        return np.append(np.flatnonzero(self.starts), len(self.scores))

    @cached_property
    def ranks(self) -> Ints:
        """Each event's index in `levels`."""
        ranks = np.empty(len(self.scores), dtype=np.int64)
        ranks[self.order] = np.cumsum(self.starts) - 1
        return ranks

    def every_cut(self, descending: Floats) -> Floats:
        """Return the cuts from above all of the levels to under them all.

        `descending` is the line's levels, from the highest down.
        """
        size = len(descending)
        if self._level_ends is not None or size <= _FEW_SCORES:
            return self.cuts(np.arange(size, -1, -1), descending[::-1])
        cuts = np.empty(size + 1)

        def fill_inner_cuts(part: slice) -> None:
            part_cuts = cuts[1:size][part]
            kernels.decimals.cuts_along(descending[part.start :], part_cuts)
            # The kernel leaves NaN for the pairs that need the general method.
            unusual = np.flatnonzero(np.isnan(part_cuts))
            lower = descending[unusual + part.start + 1]
            upper = descending[unusual + part.start]
            part_cuts[unusual] = separating_cuts(lower, upper)

        run_each(fill_inner_cuts, slices(size - 1))
        cuts[[0, -1]] = self.cuts([size, 0], descending[::-1])
        return cuts

    def cuts(self, below: Ints | list[int], levels: Floats | None = None) -> Floats:
        """Return the cuts that have this many levels under them; a score passes a cut if ≥ it.

        A caller that has the ascending levels already passes them, to save a second sort. It may
        leave some out, where it asks for no cut.
        """
        if levels is None:
            levels = self.levels
        counts = np.asarray(below)
        is_inner = (counts > 0) & (counts < len(levels))
        # No number is above an infinite score, and nothing is ≥ NaN.
        above_all = np.inf if levels[-1] < np.inf else np.nan
        cuts = np.where(counts == 0, -np.inf, above_all)
        to_clear = levels[counts[is_inner] - 1]
        if self._level_ends is not None:
            bottoms, tops = self._level_ends
            to_clear = tops[np.searchsorted(bottoms, to_clear)]
        cuts[is_inner] = separating_cuts(to_clear, levels[counts[is_inner]])
        return cuts


def _merge_near_ties(scores: Floats, slack: Floats) -> tuple[Floats, tuple[Floats, Floats]]:
    """Return the scores with each lowered to the least of its level, and the levels' two ends.

    Neighbouring scores share a level unless they differ by more than the sum of their slacks.
    """
    order, ordered = sort_order(scores)
    errors = slack[order]
    with np.errstate(invalid="ignore", over="ignore"):
        starts = np.r_[True, np.diff(ordered) > errors[1:] + errors[:-1]]
    merged = np.empty_like(scores)
    merged[order] = ordered[starts][np.cumsum(starts) - 1]
    ends = np.r_[starts[1:], True]
    return merged, (ordered[starts], ordered[ends])
