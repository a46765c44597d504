"""The local search over offsets for any objective, by line steps."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.core.moves import MoveSequence
from rocfold.families.argmax.running_sums import RunningSums
from rocfold.families.argmax.space import OffsetSpace
from rocfold.families.argmax.walk import Walk
from rocfold.goals.losses import Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.ordering.lines import sort_order
from rocfold.search.move_sequences import best_stop


def climb(space: OffsetSpace, start: Floats, outcomes: Outcomes, objective: Objective) -> Floats:
    """Return the offsets reached by stepping from `start` until no move gains."""
    walk = Walk(space, start, stakes=np.ones(space.width))
    climber = _Climber(space, walk, outcomes, objective)
    move_lists = [space.single_moves]
    if not space.has_many_decisions:
        move_lists.append(space.group_moves)
    for _ in walk.stages():
        climber.recount()
        for _round in range(1 + walk.sweeps_afforded()):
            if not any(map(climber.sweep, move_lists)):
                break
    return walk.offsets


class _Climber:
    """Takes a walk's steps, and knows the confusion and the merit where it is."""

    def __init__(
        self, space: OffsetSpace, walk: Walk, outcomes: Outcomes, objective: Objective
    ) -> None:
        self._space = space
        self._walk = walk
        self._outcomes = outcomes
        self._objective = objective
        self._sums = RunningSums.of(objective, outcomes)
        self._counts = np.empty(0)
        self._merit = np.inf

    def recount(self) -> None:
        """Find the confusion and the merit afresh, from the walk's leaders."""
        self._counts = self._outcomes.counts(self._walk.leaders, self._objective.axes.shape)
        self._merit = self._objective.merit(self._counts)

    def sweep(self, moves: list[Ints]) -> bool:
        """Take the best step along each move, and return whether the merit has improved."""
        merit_before = self._merit
        outcomes = self._outcomes
        if self._sums is None:
            for members in moves:
                self._step(members)
        else:
            sums = self._sums.at(self._counts)
            for batch in self._walk.batches(moves):
                kernels.climbing.climb(
                    *batch, outcomes.rows, outcomes.cells, outcomes.weights, *sums
                )
            self.recount()
        return improves(self._merit, merit_before)

    def _step(self, members: Ints) -> None:
        """Shift the offsets of `members` to their best place, judging whole confusions."""
        walk = self._walk
        outcomes = self._outcomes
        steps = kernels.crossings
        count, horizon = steps.find(
            self._space.scores, walk.shortlist, walk.position, members, walk.movers
        )
        movers = walk.movers
        events = movers.events[:count]
        shift = movers.crossing[:count]
        slack = movers.rounding_error[:count]
        below = movers.below[:count]
        above = movers.above[:count]
        rows = outcomes.rows[events]
        leaving = outcomes.cells[rows, below]
        entering = outcomes.cells[rows, above]
        is_near = (np.abs(shift) < steps.LONGEST_STEP) & (shift < horizon)
        order = np.flatnonzero((leaving != entering) & is_near)
        if not len(order):
            return

        order = order[sort_order(shift[order])[0]]
        sorted_shifts = shift[order]
        is_still = np.ones(len(walk.leaders), dtype=bool)
        is_still[events[order]] = False
        moves = MoveSequence(
            leaving=leaving[order],
            entering=entering[order],
            weights=outcomes.weights[events[order]],
            stops=_stops_between(sorted_shifts, slack[order]),
            still=outcomes.cells[outcomes.rows[is_still], walk.leaders[is_still]],
            still_weights=outcomes.weights[is_still],
        )
        stop, merit = best_stop(moves, self._objective)
        if not improves(merit, self._merit):
            return

        crossed = moves.stops[stop]
        lower, upper = np.r_[-np.inf, sorted_shifts, horizon][crossed : crossed + 2]
        step = steps.step_between(lower, upper, self._space.scale)
        steps.take_step(walk.shortlist, walk.position, members, walk.movers, count, step)
        self._merit = merit


def _stops_between(sorted_shifts: Floats, slack: Floats) -> Ints:
    """Return the numbers of crossings after which a step can end.

    It can end before or after them all, and between two that differ by more than rounding error.
    """
    has_gap = np.diff(sorted_shifts) > slack[1:] + slack[:-1]
    return np.flatnonzero(np.r_[True, has_gap, True])
