"""Looks: several rows of one object, whose outputs are combined before it is decided."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints

MEAN = "mean"
MEAN_OF_LOGS = "mean-of-logs"
SUM_OF_LOGS = "sum-of-logs"
MAXIMUM = "maximum"
VOTE = "vote"

# What one look gives.
OF_SCORES = "scores"
OF_PROBABILITIES = "probabilities"
OF_LABELS = "labels"

# The ways that can combine each. The first is the usual one.
WAYS = {
    OF_SCORES: (MEAN, MEAN_OF_LOGS, MAXIMUM, VOTE),
    OF_PROBABILITIES: (MEAN_OF_LOGS, MEAN, SUM_OF_LOGS, MAXIMUM, VOTE),
    OF_LABELS: (VOTE,),
}

# These are part of the policy format, and `policies.standalone_looks` repeats them.
_LARGEST_SCORE = 1e150
_LEAST_SCORE = 1e-300
_PROBABILITY_FLOOR = 1e-6
_LOWEST_LOG = -700.0
_BITS_KEPT = 40


@dataclass(frozen=True)
class Combining:
    """The `way` in which looks `of` some kind are combined, where `column` names their object."""

    column: str
    of: str
    way: str

    def __str__(self) -> str:
        return self.way.replace("-", " ")

    def __call__(self, looks: Floats, objects: Ints, count: int) -> Floats:
        """Return a row for each of `count` objects, which is NaN if it has no looks.

        `looks` has a row for each look: one score, or one for each class. A label is a row of
        flags. `objects` has the index of each look's object.
        """
        looks = np.clip(looks, -_LARGEST_SCORE, _LARGEST_SCORE)
        sizes = np.bincount(objects, minlength=count)
        seen = np.flatnonzero(sizes)
        places = (np.cumsum(sizes > 0) - 1)[objects]
        combine = self._of_scores if self.of == OF_SCORES else self._of_probabilities
        combined = np.full((count, looks.shape[1]), np.nan)
        if len(seen):
            combined[seen] = combine(looks, _ByObject(places, sizes[seen]))
        # Objects that differ only by rounding error must get one value, so no cut parts them.
        fractions, exponents = np.frexp(combined)
        return np.asarray(np.ldexp(np.rint(fractions * 2**_BITS_KEPT), exponents - _BITS_KEPT))

    def _of_scores(self, looks: Floats, by_object: "_ByObject") -> Floats:
        if self.way == MAXIMUM:
            return by_object.maxima(looks)
        if self.way == VOTE:
            # Most of the looks pass a threshold just when their median does.
            return by_object.medians(looks)
        if self.way == MEAN_OF_LOGS:
            return np.exp(by_object.means(np.log(np.maximum(looks, _LEAST_SCORE))))
        return by_object.means(looks)

    def _of_probabilities(self, looks: Floats, by_object: "_ByObject") -> Floats:
        is_one_score = looks.shape[1] == 1
        if self.way in (MEAN_OF_LOGS, SUM_OF_LOGS):
            chances = np.hstack([1 - looks, looks]) if is_one_score else looks
            logs = np.log(np.maximum(chances, 0) + _PROBABILITY_FLOOR)
            logs = by_object.means(logs) if self.way == MEAN_OF_LOGS else by_object.sums(logs)
            odds = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), _LOWEST_LOG))
            return _normalised(odds)[:, 1:] if is_one_score else _normalised(odds)
        if is_one_score:
            return self._of_scores(looks, by_object)
        if self.way == VOTE:
            is_largest = looks == looks.max(axis=1, keepdims=True)
            return by_object.means(_normalised(is_largest.astype(np.float64)))
        return _normalised(self._of_scores(looks, by_object))


def _normalised(odds: Floats) -> Floats:
    totals = odds.sum(axis=1, keepdims=True)
    return np.asarray(odds / np.where(totals > 0, totals, 1.0))


@dataclass(frozen=True, eq=False)
class _ByObject:
    """Statistics of each column over each object's looks. Every object has some."""

    objects: Ints
    sizes: Ints

    def sums(self, looks: Floats) -> Floats:
        return np.column_stack([np.bincount(self.objects, column) for column in looks.T])

    def means(self, looks: Floats) -> Floats:
        return np.asarray(self.sums(looks) / self.sizes[:, None])

    def maxima(self, looks: Floats) -> Floats:
        maxima = np.full((len(self.sizes), looks.shape[1]), -np.inf)
        np.maximum.at(maxima, self.objects, looks)
        return maxima

    def medians(self, looks: Floats) -> Floats:
        ordered = np.column_stack(
            [column[np.lexsort((column, self.objects))] for column in looks.T]
        )
        starts = np.cumsum(self.sizes) - self.sizes
        lower = ordered[starts + (self.sizes - 1) // 2]
        upper = ordered[starts + self.sizes // 2]
        return np.asarray((lower + upper) / 2)
