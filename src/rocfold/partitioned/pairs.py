"""The few events among which the best Boolean fusion of two scores must lie.

Cell (i, j) of the grid holds the pairs of cuts that lie in or at the edge of strips i and j. It is
closed when a pair would not be the best even if every event in those strips fell its way.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.goals.objective import Objective, may_be_best
from rocfold.partitioned import grids
from rocfold.partitioned.grids import Grid, Reduced
from rocfold.partitioned.streams import Stream

STRIPS = 400
_WORTH_ANOTHER_PASS = 0.7
# A larger grid would not fit a small worker.
_MOST_OPEN_STRIPS = 500
# An event is in a lower strip than the cut, in the same one, or in a higher one.
_SIDES = ([0], [0, 1], [1])


def narrowed(stream: Stream, grid: Grid, rule: BooleanRule, objective: Objective) -> Reduced:
    """Events on which the rule's best pair of cuts has the confusion that it has on all of them."""
    still_open, before = np.ones(grid.sizes.shape, dtype=bool), np.inf
    for axis in {0, 1} - set(rule.uses(2)):
        np.moveaxis(still_open, axis, 0)[1:] = False
    for step in range(grids.MOST_REFINEMENTS + 1):
        still_open &= _hopeful(grid, rule, objective)
        needs = [_needed(grid, still_open, rule.alarms, axis) for axis in (0, 1)]
        active = [np.asarray(still_open.any(axis=axis)) for axis in (1, 0)]
        load = grid.sizes[needs[0] | needs[1]].sum()
        stalled = load > _WORTH_ANOTHER_PASS * before or step == grids.MOST_REFINEMENTS
        if load <= grids.FEW_EVENTS or stalled or max(map(np.sum, active)) > _MOST_OPEN_STRIPS:
            break
        edges = [_refined(grid, axis, active[axis], needs[axis]) for axis in (0, 1)]
        parents = [
            np.r_[0, np.searchsorted(old, new, "right")] for old, new in zip(grid.edges, edges)
        ]
        grid, still_open, before = Grid.over(stream, edges), still_open[np.ix_(*parents)], load
    return grids.reduced(stream, grid, needs[0] | needs[1], active)


def _hopeful(grid: Grid, rule: BooleanRule, objective: Objective) -> Mask:
    sums = np.pad(grid.weights.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0), (0, 0)))
    totals, (rows, columns), positive = sums[-1, -1], grid.sizes.shape, rule.positive

    def between(across: Sequence[Ints], down: Sequence[Ints]) -> Floats:
        return np.asarray(
            (sums[np.ix_(across[1], down[1])] - sums[np.ix_(across[0], down[1])])
            - (sums[np.ix_(across[1], down[0])] - sums[np.ix_(across[0], down[0])])
        )

    def bounds(places: Ints, size: int, width: int) -> list[Ints]:
        return [places * 0, places, places + width, places * 0 + size]

    def best_case(width: int) -> Floats:
        """Strips of no width are the cuts at the edges, which are real policies."""
        across, down = (bounds(np.arange(own + 1 - width), own, width) for own in (rows, columns))
        alarms = np.zeros((len(across[0]), len(down[0]), 2))
        for first, second in itertools.product(range(3), repeat=2):
            outcomes = rule.alarms[np.ix_(_SIDES[first], _SIDES[second])]
            if outcomes.any() and (width or 1 not in (first, second)):
                counted = np.where(np.arange(2) == positive, outcomes.any(), outcomes.all())
                alarms += between(across[first : first + 2], down[second : second + 2]) * counted
        # Differences of large sums leave dust where nothing is.
        dust = 1e-14 * totals
        alarms = np.where(alarms < dust, 0, np.where(alarms > totals - dust, totals, alarms))
        return objective.merits(_alarm_counts(alarms, totals, positive))

    return may_be_best(best_case(1), best_case(0).min())


def _alarm_counts(alarms: Floats, totals: Floats, positive: int) -> Floats:
    """Confusions, from the weight of each class that is called positive."""
    alarms = np.clip(alarms, 0, totals)
    sides = [totals - alarms, alarms]
    return np.stack(sides if positive else sides[::-1], axis=-1)


def _needed(grid: Grid, still_open: Mask, alarms: Ints, axis: int) -> Mask:
    """The cells whose events' own scores on this axis can change a decision, for some open pair."""
    cells, table = (own if axis == 0 else own.T for own in (still_open, alarms))
    matters_if_fails, matters_if_passes = table[0] != table[1]
    fails = np.logical_or.accumulate(cells[:, ::-1], axis=1)[:, ::-1]
    passes = np.logical_or.accumulate(cells, axis=1)
    needed = (fails & matters_if_fails | passes & matters_if_passes) & grid.divisible(axis)[:, None]
    return np.asarray(needed if axis == 0 else needed.T)


def _refined(grid: Grid, axis: int, active: Mask, needed: Mask) -> Floats:
    """Neighbouring strips without an open cell merge, and those with needed events split."""
    kept = grid.edges[axis][active[:-1] | active[1:]]
    loads = (grid.sizes * needed).sum(axis=1 - axis)
    return np.union1d(kept, grid.edges_within(axis, loads * 1.0, STRIPS))
