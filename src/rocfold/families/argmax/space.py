"""The local search over argmax(score + offset), by exact line steps."""

import itertools

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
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
_RESTART_WORK = 20_000_000
_CLIMB_WORK = 30_000_000
_MOST_RESTARTS = 12
_MOST_SWEEPS = 50
_ALL_GROUPS_UP_TO = 6
_MANY = 32


class OffsetSpace:
    """Scores with one column per decision.

    `floor` is 1 for logarithms, whose rounding error does not shrink as they near zero.
    """

    def __init__(self, scores: Floats, floor: float) -> None:
        self.by_event = _with_finite_maxima(scores)
        self.size, self.width = scores.shape
        self.floor = floor

    @cached_property
    def by_class(self) -> Floats:
        return np.ascontiguousarray(self.by_event.T)

    @cached_property
    def _runners_up(self) -> tuple[Floats, Ints]:
        """For a sample of events, the lead of the best score and the best two decisions."""
        sample = self.by_event[:: max(1, self.size // 4096)]
        pairs = np.argpartition(-sample, 1, axis=1)[:, :2]
        with np.errstate(over="ignore"):
            return -np.diff(np.take_along_axis(sample, pairs, axis=1))[:, 0], pairs

    @cached_property
    def scale(self) -> float:
        """A typical lead, and so the size of a step that matters."""
        leads = self._runners_up[0]
        leads = leads[(leads > 0) & (leads < 1e300)]
        return float(np.median(leads)) if len(leads) else 1.0

    @cached_property
    def singles(self) -> list[Ints]:
        return [np.array([k]) for k in range(1 if self.width == 2 else self.width)]

    @cached_property
    def groups(self) -> list[Ints]:
        """Decisions to move together: every split of a few, or else the closest rivals."""
        if self.width <= _ALL_GROUPS_UP_TO:
            return [
                np.array(group)
                for count in range(2, self.width - 1)
                for group in itertools.combinations(range(self.width - 1), count)
            ]
        leads, pairs = self._runners_up
        contested, counts = np.unique(
            np.sort(pairs[leads <= self.scale], axis=1), axis=0, return_counts=True
        )
        ranked = contested[np.argsort(-counts, kind="stable")][: self.width]
        # The clusters that form as the most contested pairs are linked, one after another.
        clusters, cluster_of = [], np.arange(self.width)
        for first, second in ranked:
            if cluster_of[first] != cluster_of[second]:
                cluster_of[cluster_of == cluster_of[second]] = cluster_of[first]
                members = np.flatnonzero(cluster_of == cluster_of[first])
                if 2 < len(members) <= min(8, self.width - 2):
                    clusters.append(members)
        return [*(pair.astype(np.int64) for pair in ranked), *clusters]

    def leaders(self, offsets: Floats) -> Ints:
        return kernels.argmax.leaders(self.by_event, offsets, self.floor)

    def centred(self, offsets: Floats) -> tuple[Floats, Floats, Ints]:
        """Offsets that give the same decisions with room to spare, that room, and the decisions."""
        offsets, top = offsets.copy(), self.leaders(offsets)
        room = kernels.argmax.centre(self.by_event, top, offsets, self.scale)
        return offsets, room, top

    def descend(
        self, losses: Losses, start: Floats, moves: list[list[Ints]]
    ) -> tuple[Floats, float]:
        """Step until no move gains, trying each list of moves only when those before it fail."""
        offsets, _, top = self.centred(start)
        least_gain = TIE * losses.total(top)
        work = _CLIMB_WORK * (1 if len(moves) == 1 else 8)
        for _ in range(min(_MOST_SWEEPS, 1 + len(moves) + work // self.by_event.size)):
            if not any(self._sweep(losses, offsets, top, each, least_gain) for each in moves):
                break
        return offsets, losses.total(top)

    def _sweep(
        self, losses: Losses, offsets: Floats, top: Ints, moves: list[Ints], least_gain: float
    ) -> float:
        gain, at_once = 0.0, max(1, _WORK_PER_CALL // self.size)
        for first in range(0, len(moves), at_once):
            checkpoint()
            batch = moves[first : first + at_once]
            gain += kernels.argmax.descend(
                self.by_event,
                self.by_class,
                losses.rows,
                losses.table,
                losses.weights,
                offsets,
                top,
                np.concatenate(batch),
                np.cumsum([0, *map(len, batch)]),
                self.floor,
                self.scale,
                least_gain,
            )
        return gain

    def search(self, losses: Losses) -> tuple[Floats, float]:
        """Descend from no offsets, then again from seeded kicks to the best so far."""
        moves = [self.singles, self.groups]
        best, least = self.descend(losses, np.zeros(self.width), moves)
        rng = np.random.default_rng(0)
        # With few decisions the proof that follows is quicker than many restarts.
        work = _RESTART_WORK // (1 if self.width > 5 else 20)
        for _ in range(min(_MOST_RESTARTS, work // (10 * self.by_event.size))):
            if least == 0:
                break
            kick = rng.normal(size=self.width) * self.scale * 2 ** rng.uniform(-4, 2)
            offsets, total = self.descend(losses, best + kick, moves)
            if improves(total, least):
                best, least = offsets, total
        return best, least

    def climb(self, start: Floats, outcomes: Outcomes, objective: Objective) -> Floats:
        """`descend` for any objective."""
        offsets, _, top = self.centred(start)
        least = objective.merit(outcomes.counts(top, objective.axes.shape))
        for _ in range(min(_MOST_SWEEPS, 1 + _CLIMB_WORK // self.by_event.size)):
            before = least
            for moves in (self.singles, self.groups if self.width <= _MANY else []):
                for members in moves:
                    least = self._step(offsets, top, members, outcomes, objective, least)
                if least < before:
                    break
            else:
                break
        return offsets

    def _step(
        self,
        offsets: Floats,
        top: Ints,
        members: Ints,
        outcomes: Outcomes,
        objective: Objective,
        least: float,
    ) -> float:
        shift, slack = np.empty((2, self.size))
        below, above = np.empty((2, self.size), dtype=np.int64)
        kernels.argmax.crossings(
            self.by_event, self.by_class, offsets, top, members, self.floor,
            shift, slack, below, above,
        )  # fmt: skip
        starts = outcomes.rows * self.width
        leaving, entering = (outcomes.cells.take(starts + said) for said in (below, above))
        moving = (leaving != entering) & (np.abs(shift) < 1e300)
        horizon = np.inf
        if self.width > _MANY and moving.sum() > (nearest := 256 + 8 * self.size // self.width):
            # One of many classes never gains by taking a large share of all the events.
            horizon = max(np.partition(shift[moving], nearest)[nearest], 0.0)
            moving &= shift < horizon
        order = np.flatnonzero(moving)
        if not len(order):
            return least
        order = order[sort_order(shift[order])[0]]
        crossing, reach = shift[order], slack[order]
        stops = np.flatnonzero(np.r_[True, np.diff(crossing) > reach[1:] + reach[:-1], True])
        still = np.where(shift < 0, entering, leaving)[~moving]
        weights = outcomes.weights
        moves = MoveSequence(
            leaving[order], entering[order], weights[order], stops, still, weights[~moving]
        )
        stop, merit = best_stop(moves, objective)
        if not improves(merit, least):
            return least
        lower, upper = np.r_[-np.inf, crossing, horizon][stops[stop] : stops[stop] + 2]
        step = kernels.argmax.step_between(lower, upper, self.scale)
        offsets[members] += step
        top[:] = np.where(shift < step, above, below)
        return merit


def _with_finite_maxima(scores: Floats) -> Floats:
    """No finite offset changes the decision for a row whose maximum is infinite."""
    settled = np.flatnonzero(np.isinf(scores.max(axis=1)))
    if not len(settled):
        return np.ascontiguousarray(scores)
    finite = np.array(scores, order="C")
    finite[settled] = -np.inf
    finite[settled, scores[settled].argmax(axis=1)] = 0.0
    return finite
