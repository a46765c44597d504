"""The scores as the searches over argmax(score + offset) see them, and the moves that they try."""

import itertools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.runtime.caching import cached_property

if TYPE_CHECKING:
    from rocfold.kernels.crossings import Scores

# Numbers of decisions: up to the first, every split of them is a move. Above the second, the steps
# see only a shortlist for each event.
_ALL_GROUPS_UP_TO = 6
_MANY_DECISIONS = 32
_LARGEST_CLUSTER = 8

_SAMPLED_EVENTS = 4096
# A lead of this size counts as infinite.
_HUGE = 1e300


class Centred(NamedTuple):
    """Offsets in the middle of a region, how far each may move, and each event's decision there."""

    offsets: Floats
    room: Floats
    leaders: Ints


class _Contests(NamedTuple):
    """For a sample of events, the lead of the best score, and the best two decisions."""

    leads: Floats
    pairs: Ints


class OffsetSpace:
    """Scores with a row per event and a column per decision.

    `rounding_floor` is added to a score's size when its rounding error is estimated. It is 1 for
    logarithms, whose rounding error does not shrink as they near zero.
    """

    def __init__(self, scores: Floats, rounding_floor: float) -> None:
        self.by_event = _with_finite_maxima(scores)
        self.size, self.width = scores.shape
        self.rounding_floor = rounding_floor
        self.has_many_decisions = self.width > _MANY_DECISIONS

    @cached_property
    def scores(self) -> "Scores":
        """The scores for the line steps, which without a shortlist also scan them by decision."""
        by_class = np.empty((0, 0)) if self.has_many_decisions else self.by_event.T.copy()
        return kernels.crossings.Scores(self.by_event, by_class, self.rounding_floor, self.scale)

    @cached_property
    def _contests(self) -> _Contests:
        sample = self.by_event[:: max(1, self.size // _SAMPLED_EVENTS)]
        pairs = np.argpartition(-sample, 1, axis=1)[:, :2]
        with np.errstate(over="ignore"):
            leads = -np.diff(np.take_along_axis(sample, pairs, axis=1))[:, 0]
        return _Contests(leads, pairs)

    @cached_property
    def scale(self) -> float:
        """A typical lead of the best score over the next, and so the size of a useful step."""
        leads = self._contests.leads
        leads = leads[(leads > 0) & (leads < _HUGE)]
        return float(np.median(leads)) if len(leads) else 1.0

    @cached_property
    def single_moves(self) -> list[Ints]:
        """The moves of one decision each. Of two decisions, moving one is moving the other back."""
        move_count = 1 if self.width == 2 else self.width
        return [np.array([decision]) for decision in range(move_count)]

    @cached_property
    def group_moves(self) -> list[Ints]:
        """The moves of several decisions: every split of a few, or else the closest rivals."""
        if self.width <= _ALL_GROUPS_UP_TO:
            # Moving a group is moving all the others back, so no group needs the last decision.
            return [
                np.array(group)
                for group_size in range(2, self.width - 1)
                for group in itertools.combinations(range(self.width - 1), group_size)
            ]
        rivals = self._closest_rivals()
        return [*(pair.astype(np.int64) for pair in rivals), *self._clusters(rivals)]

    def _closest_rivals(self) -> Ints:
        """Return the pairs of decisions that most often run close, the most frequent first."""
        leads, pairs = self._contests
        close_pairs = np.sort(pairs[leads <= self.scale], axis=1)
        distinct, counts = np.unique(close_pairs, axis=0, return_counts=True)
        return distinct[np.argsort(-counts, kind="stable")][: self.width]

    def _clusters(self, rivals: Ints) -> list[Ints]:
        """Return the small clusters that form as these pairs are linked, one after another."""
        clusters: list[Ints] = []
        cluster_of = np.arange(self.width)
        for first, second in rivals:
            if cluster_of[first] != cluster_of[second]:
                cluster_of[cluster_of == cluster_of[second]] = cluster_of[first]
                members = np.flatnonzero(cluster_of == cluster_of[first])
                if 2 < len(members) <= min(_LARGEST_CLUSTER, self.width - 2):
                    clusters.append(members)
        return clusters

    def leaders(self, offsets: Floats) -> Ints:
        """Return each event's decision under these offsets. Near ties go to the first."""
        return kernels.argmax.leaders(self.by_event, offsets, self.rounding_floor)

    def centred(self, offsets: Floats) -> Centred:
        """Return new offsets that give the same decisions with room to spare."""
        leaders = self.leaders(offsets)
        offsets = offsets.copy()
        room = kernels.argmax.centre(self.by_event, leaders, offsets, self.scale)
        return Centred(offsets, room, leaders)


def _with_finite_maxima(scores: Floats) -> Floats:
    """Return contiguous scores that give the same decisions, with a finite maximum in every row.

    No finite offset changes the decision for a row whose maximum is infinite, so such a row gets
    0 for that decision and −∞ for the others.
    """
    settled = np.flatnonzero(np.isinf(scores.max(axis=1)))
    if not len(settled):
        return np.ascontiguousarray(scores)
    finite = np.array(scores, order="C")
    finite[settled] = -np.inf
    finite[settled, scores[settled].argmax(axis=1)] = 0.0
    return finite
