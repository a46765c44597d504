"""The local search over argmax(score + offset), by exact line steps.

A move is a group of decisions whose offsets shift together. Each event then changes its decision
at one shift, its crossing, so the best step along a move can be found exactly. An event's leader
is the decision that it gets, and a sweep tries each move of a list once.
"""

import itertools
from typing import NamedTuple

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.moves import MoveSequence
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import TIE, improves
from rocfold.ordering.lines import sort_order
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.move_sequences import best_stop

# Work is counted in events visited, so that results never depend on the clock.
_WORK_PER_CALL = 4_000_000
_CLIMB_WORK = 30_000_000
_MOST_SWEEPS = 50
# A descent with more than one list of moves may do this many times the work of a climb.
_THOROUGH_FACTOR = 8

_RESTART_WORK = 20_000_000
_MOST_RESTARTS = 12
# What a restart is taken to cost.
_SWEEPS_PER_RESTART = 10
# With so few decisions, the proof that follows is quicker than many restarts.
_QUICKLY_PROVEN_UP_TO = 5
_RESTART_WORK_BEFORE_PROOF = 1_000_000
# The kick before a restart is a typical lead times a power of 2 in this range.
_KICK_EXPONENTS = (-4, 2)

# Numbers of decisions: up to the first, every split of them is a move. Above the second, a climb
# moves only one at a time, and not far.
_ALL_GROUPS_UP_TO = 6
_MANY_DECISIONS = 32
_LARGEST_CLUSTER = 8
# With many decisions, a step may pass this many events, plus this many classes' even shares.
_EVENTS_WITHIN_REACH = 256
_CLASSES_WITHIN_REACH = 8

_SAMPLED_EVENTS = 4096
# A lead or a shift of this size counts as infinite.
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


class _Crossings(NamedTuple):
    """Each event's crossing along a move, its rounding error, and its decision on either side."""

    shift: Floats
    slack: Floats
    below: Ints
    above: Ints


class OffsetSpace:
    """Scores with a row per event and a column per decision, and the searches for their offsets.

    `rounding_floor` is added to a score's size when its rounding error is estimated. It is 1 for
    logarithms, whose rounding error does not shrink as they near zero.
    """

    def __init__(self, scores: Floats, rounding_floor: float) -> None:
        self.by_event = _with_finite_maxima(scores)
        self.size, self.width = scores.shape
        self.rounding_floor = rounding_floor

    @cached_property
    def _by_class(self) -> Floats:
        """The same scores with a row per decision, so that the kernels' scans are contiguous."""
        return np.ascontiguousarray(self.by_event.T)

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
    def _group_moves(self) -> list[Ints]:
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

    def descend(
        self, losses: Losses, start: Floats, move_lists: list[list[Ints]]
    ) -> tuple[Floats, float]:
        """Return the offsets reached by stepping from `start` until no move gains, and their loss.

        Each list of moves is tried only when those before it fail.
        """
        offsets, _, leaders = self.centred(start)
        least_gain = TIE * losses.total(leaders)
        work = _CLIMB_WORK if len(move_lists) == 1 else _CLIMB_WORK * _THOROUGH_FACTOR
        rounds = min(_MOST_SWEEPS, 1 + len(move_lists) + work // self.by_event.size)
        for _ in range(rounds):
            gain = 0.0
            for moves in move_lists:
                gain = self.sweep(losses, offsets, leaders, moves, least_gain)
                if gain != 0:
                    break
            if gain == 0:
                break
        return offsets, losses.total(leaders)

    def sweep(
        self, losses: Losses, offsets: Floats, leaders: Ints, moves: list[Ints], least_gain: float
    ) -> float:
        """Take the best step along each move, if it gains over `least_gain`. Return the whole gain.

        It updates `offsets` and `leaders` in place.
        """
        gain = 0.0
        moves_per_call = max(1, _WORK_PER_CALL // self.size)
        for first in range(0, len(moves), moves_per_call):
            checkpoint()
            batch = moves[first : first + moves_per_call]
            members = np.concatenate(batch)
            edges = np.cumsum([0, *map(len, batch)])
            gain += kernels.argmax.descend(
                self.by_event,
                self._by_class,
                losses.rows,
                losses.table,
                losses.weights,
                offsets,
                leaders,
                members,
                edges,
                self.rounding_floor,
                self.scale,
                least_gain,
            )
        return gain

    def search(self, losses: Losses) -> tuple[Floats, float]:
        """Return the best offsets found, and their loss.

        It descends from no offsets, and then again from seeded kicks to the best so far.
        """
        move_lists = [self.single_moves, self._group_moves]
        best_offsets, best_loss = self.descend(losses, np.zeros(self.width), move_lists)
        rng = np.random.default_rng(0)
        work = _RESTART_WORK if self.width > _QUICKLY_PROVEN_UP_TO else _RESTART_WORK_BEFORE_PROOF
        restarts = min(_MOST_RESTARTS, work // (_SWEEPS_PER_RESTART * self.by_event.size))
        for _ in range(restarts):
            if best_loss == 0:
                break
            kick = rng.normal(size=self.width) * self.scale * 2 ** rng.uniform(*_KICK_EXPONENTS)
            offsets, loss = self.descend(losses, best_offsets + kick, move_lists)
            if improves(loss, best_loss):
                best_offsets = offsets
                best_loss = loss
        return best_offsets, best_loss

    def climb(self, start: Floats, outcomes: Outcomes, objective: Objective) -> Floats:
        """Return the offsets reached by stepping as `descend` does, but for any objective."""
        offsets, _, leaders = self.centred(start)
        merit = objective.merit(outcomes.counts(leaders, objective.axes.shape))
        move_lists = [self.single_moves]
        if self.width <= _MANY_DECISIONS:
            move_lists.append(self._group_moves)
        for _ in range(min(_MOST_SWEEPS, 1 + _CLIMB_WORK // self.by_event.size)):
            merit_before = merit
            for moves in move_lists:
                for members in moves:
                    merit = self._step(offsets, leaders, members, outcomes, objective, merit)
                if merit < merit_before:
                    break
            if merit == merit_before:
                break
        return offsets

    def _step(
        self,
        offsets: Floats,
        leaders: Ints,
        members: Ints,
        outcomes: Outcomes,
        objective: Objective,
        current_merit: float,
    ) -> float:
        """Shift the offsets of `members` to their best place, and return the merit there.

        It updates `offsets` and `leaders` in place, unless no step improves on `current_merit`.
        """
        shift, slack, below, above = self._crossings(offsets, leaders, members)
        row_starts = outcomes.rows * self.width
        leaving = outcomes.cells.take(row_starts + below)
        entering = outcomes.cells.take(row_starts + above)
        moving = (leaving != entering) & (np.abs(shift) < _HUGE)
        horizon = self._horizon(shift, moving)
        if horizon < np.inf:
            moving &= shift < horizon
        order = np.flatnonzero(moving)
        if not len(order):
            return current_merit

        order = order[sort_order(shift[order])[0]]
        sorted_shifts = shift[order]
        moves = MoveSequence(
            leaving=leaving[order],
            entering=entering[order],
            weights=outcomes.weights[order],
            stops=_stops_between(sorted_shifts, slack[order]),
            still=np.where(shift < 0, entering, leaving)[~moving],
            still_weights=outcomes.weights[~moving],
        )
        stop, merit = best_stop(moves, objective)
        if not improves(merit, current_merit):
            return current_merit

        crossed = moves.stops[stop]
        lower, upper = np.r_[-np.inf, sorted_shifts, horizon][crossed : crossed + 2]
        step = kernels.argmax.step_between(lower, upper, self.scale)
        offsets[members] += step
        leaders[:] = np.where(shift < step, above, below)
        return merit

    def _crossings(self, offsets: Floats, leaders: Ints, members: Ints) -> _Crossings:
        """Return where each event changes its decision as the offsets of `members` shift."""
        shift, slack = np.empty((2, self.size))
        below, above = np.empty((2, self.size), dtype=np.int64)
        kernels.argmax.crossings(
            self.by_event,
            self._by_class,
            offsets,
            leaders,
            members,
            self.rounding_floor,
            shift,
            slack,
            below,
            above,
        )
        return _Crossings(shift, slack, below, above)

    def _horizon(self, shift: Floats, moving: Mask) -> float:
        """Return the largest shift worth trying, which is infinite unless there are many decisions.

        One of many classes never gains by taking a large share of all the events.
        """
        if self.width <= _MANY_DECISIONS:
            return np.inf
        within_reach = _EVENTS_WITHIN_REACH + _CLASSES_WITHIN_REACH * self.size // self.width
        if moving.sum() <= within_reach:
            return np.inf
        return float(max(np.partition(shift[moving], within_reach)[within_reach], 0.0))


def _stops_between(sorted_shifts: Floats, slack: Floats) -> Ints:
    """Return the numbers of crossings after which a step can end.

    It can end before or after them all, and between two that differ by more than rounding error.
    """
    has_gap = np.diff(sorted_shifts) > slack[1:] + slack[:-1]
    return np.flatnonzero(np.r_[True, has_gap, True])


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
