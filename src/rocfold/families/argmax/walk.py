"""A position among the offsets, which line steps move.

A move is a group of decisions whose offsets shift together. Each event then changes its decision
at one shift, its crossing, so the best step along a move can be found exactly. An event's leader
is the decision that it gets, and a sweep tries each move of a list once.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.families.argmax.shortlists import reach_for, shortlist_around
from rocfold.families.argmax.space import OffsetSpace
from rocfold.runtime.threads import checkpoint

if TYPE_CHECKING:
    from rocfold.kernels.crossings import Movers, Position, Scores, Shortlist

    # The first arguments of a kernel that sweeps. The last two give a batch of moves.
    Batch = tuple[Scores, Shortlist | None, Position, Movers, Ints, Ints]

# Work is counted in events visited, so that results never depend on the clock.
_WORK_PER_CALL = 4_000_000
_SWEEPING_WORK = 30_000_000
_MOST_SWEEPS = 50
_MOST_SHORTLISTS = 6
# A shortlist is renewed if it has lost track of more than this share of the events' leaders.
_MOST_LOST = 0.001
# A decision that has taken half of the events within its reach gets this many times as many.
_REACH_GROWTH = 4


class Walk:
    """Offsets and their leaders, with what the kernels need to step from there.

    With many decisions, the steps see only a shortlist. `stakes` then says how much each decision
    could gain, which sets how many events it is listed for.
    """

    def __init__(self, space: OffsetSpace, start: Floats, stakes: Floats) -> None:
        self._space = space
        self.offsets, _, self.leaders = space.centred(start)
        self.shortlist: Shortlist | None = None
        self._reach = reach_for(stakes, space.size)
        events, below, above = np.empty((3, space.size), dtype=np.int64)
        crossing, rounding_error, rival_scores = np.empty((3, space.size))
        self.movers = kernels.crossings.Movers(
            events, crossing, rounding_error, below, above, rival_scores
        )

    @property
    def position(self) -> "Position":
        """The offsets and the leaders, which the kernels update in place."""
        return kernels.crossings.Position(self.offsets, self.leaders)

    @property
    def _scores_per_sweep(self) -> int:
        return self._space.by_event.size if self.shortlist is None else len(self.shortlist.events)

    def sweeps_afforded(self, thoroughness: int = 1) -> int:
        """Return how many sweeps a search may take, beyond the fewest that it needs."""
        return min(_MOST_SWEEPS, thoroughness * _SWEEPING_WORK // self._scores_per_sweep)

    def batches(self, moves: list[Ints]) -> Iterator["Batch"]:
        """Yield a kernel's arguments for each batch of the moves. A kernel cannot be stopped."""
        moves_per_call = max(1, _WORK_PER_CALL * self._space.width // self._scores_per_sweep)
        for first in range(0, len(moves), moves_per_call):
            checkpoint()
            batch = moves[first : first + moves_per_call]
            members = np.concatenate(batch)
            edges = np.cumsum([0, *map(len, batch)])
            yield self._space.scores, self.shortlist, self.position, self.movers, members, edges

    def stages(self) -> Iterator[None]:
        """Yield once for each search to be run from here. The leaders are exact at the end.

        With few decisions that is once. With many it is once for each shortlist, until one serves.
        """
        space = self._space
        if not space.has_many_decisions:
            yield
            return
        for _ in range(_MOST_SHORTLISTS):
            self.shortlist, self.leaders = shortlist_around(
                space.by_event, self.offsets, self._reach
            )
            led_before = np.bincount(self.leaders, minlength=space.width)
            yield
            listed_leaders = self.leaders
            self.leaders = space.leaders(self.offsets)
            taken = np.bincount(self.leaders, minlength=space.width) - led_before
            is_pressed = taken > self._reach / 2
            if not is_pressed.any() and np.mean(self.leaders != listed_leaders) <= _MOST_LOST:
                return
            self._reach[is_pressed] *= _REACH_GROWTH
