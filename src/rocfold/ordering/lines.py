"""Events put in order of one score."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.ordering.cuts import cuts_between
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each, slices

# Values computed from scores are one tie when they differ by less than this, relative to the
# scores' size. After a logarithm, .1/.2 and .2/.4 differ in the last place.
ROUNDING = 4 * float(np.finfo(np.float64).eps)
_SMALL, _FITS_THE_CACHE = 2048, 1 << 17


def sort_keys(keys: Ints) -> None:
    if len(keys) > _FITS_THE_CACHE or not kernels.sorting.sort_even(keys):
        keys.sort()


def sort_order(scores: Floats) -> tuple[Ints, Floats]:
    """The stable ascending order of scores without NaN, and the scores in that order."""
    scores, index_bits = np.ascontiguousarray(scores), len(scores).bit_length()
    if len(scores) > _SMALL:
        order, ordered = (
            kernels.sorting.pack(scores.view(np.int64), index_bits),
            np.empty(len(scores)),
        )
        sort_keys(order)
        if kernels.sorting.unpack(order, scores, index_bits, ordered):
            return order, ordered
    order = np.argsort(scores, kind="stable")
    return order, scores[order]


class Line:
    """One score per event, and the cuts that can be made between them.

    `slack` is each score's rounding error, for scores that were computed from others. Scores
    within it of each other are merged into one level, which no cut splits.
    """

    def __init__(self, scores: Floats, slack: Floats | None = None) -> None:
        self.scores = scores
        self._tops: Floats | None = None
        if slack is not None:
            order, ordered = sort_order(scores)
            reach = slack[order]
            with np.errstate(invalid="ignore", over="ignore"):
                starts = np.r_[True, np.diff(ordered) > reach[1:] + reach[:-1]]
            self.scores = np.empty_like(scores)
            self.scores[order] = ordered[starts][np.cumsum(starts) - 1]
            self._tops = ordered[np.r_[starts[1:], True]]

    @cached_property
    def _sorted(self) -> tuple[Ints, Floats]:
        return sort_order(self.scores)

    @property
    def order(self) -> Ints:
        return self._sorted[0]

    @cached_property
    def starts(self) -> Mask:
        """Which places in `order` begin a level."""
        ordered = self._sorted[1]
        return np.asarray(np.r_[True, ordered[1:] != ordered[:-1]])

    @cached_property
    def levels(self) -> Floats:
        """The distinct scores, ascending."""
        return self._sorted[1] if self.starts.all() else self._sorted[1][self.starts]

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
        """The cuts from above all of the levels to under them all."""
        size = len(descending)
        if self._tops is not None or size <= _SMALL:
            return self.cuts(np.arange(size, -1, -1), descending[::-1])
        cuts = np.empty(size + 1)

        def fill(part: slice) -> None:
            own = cuts[1:size][part]
            kernels.decimals.cuts_along(descending[part.start :], own)
            rest = np.flatnonzero(np.isnan(own))
            own[rest] = cuts_between(
                descending[rest + part.start + 1], descending[rest + part.start]
            )

        run_each(fill, slices(size - 1))
        cuts[[0, -1]] = self.cuts([size, 0], descending[::-1])
        return cuts

    def cuts(self, below: Ints | list[int], levels: Floats | None = None) -> Floats:
        """The cuts that have this many levels under them; a score passes a cut if it is ≥ it.

        A caller that has the ascending levels already passes them, to save a second sort.
        """
        levels = self.levels if levels is None else levels
        counts = np.asarray(below)
        tops = levels if self._tops is None else self._tops
        inner = (counts > 0) & (counts < len(levels))
        # No number is above an infinite score, and nothing is ≥ NaN.
        cuts = np.where(counts == 0, -np.inf, np.inf if levels[-1] < np.inf else np.nan)
        cuts[inner] = cuts_between(tops[counts[inner] - 1], levels[counts[inner]])
        return cuts
