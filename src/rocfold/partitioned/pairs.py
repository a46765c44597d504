"""The few events among which the best Boolean fusion of two scores must lie.

Cell (i, j) of the grid holds the pairs of cuts that lie in or at the edge of strips i and j. It is
closed when a pair would not be the best even if every event in those strips fell its way, and is
open until then.
"""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.goals.objective import Objective, may_be_best
from rocfold.partitioned import grids
from rocfold.partitioned.grids import Fold, FoldedGrid, Grid
from rocfold.partitioned.narrowing import Narrowed, ReducedEvents, narrowed_to
from rocfold.partitioned.plans import Plan

# Each refinement adds about this many strips to each axis.
STRIPS = 600
# Every cell of the first grid has events in every partition, so it has this share of them.
FIRST_SHARE = 0.25
# With more folds than this, the strips are fewer, so that the counts take no more room.
_USUAL_FOLDS = 5
# Refining goes on only while a pass leaves at most this share of the events to fetch.
_WORTH_ANOTHER_PASS = 0.7
# A larger grid would not fit a small worker.
_MOST_OPEN_STRIPS = 800
# Differences of large sums leave this fraction of the total where there should be nothing.
_RELATIVE_ROUNDING_ERROR = 1e-14
_AXES = (0, 1)


class _Band(NamedTuple):
    """For each place of a cut on one axis, the strips from `starts` up to but not `stops`.

    Each is a slice of the numbers from 0, with one for all the places or one for each. `alarms`
    lists what the system may do on the band's events: 0 is to stay silent, and 1 to alarm.
    """

    starts: slice
    stops: slice
    alarms: list[int]


@dataclass(frozen=True, eq=False)
class NarrowedPairs:
    """The events for one rule's searches, and the cells that are still open in each of them."""

    narrowed: Narrowed
    open_cells: dict[Fold, Mask]

    def without(self, fold: Fold) -> ReducedEvents | None:
        """Return the events for the search without a fold, or None if the rule cannot win it."""
        open_cells = self.open_cells[fold]
        if not open_cells.any():
            return None
        return self.narrowed.without(fold, spanned=_open_strips(open_cells))


def narrowed(
    folded: FoldedGrid,
    rule: BooleanRule,
    objectives: Mapping[Fold, Objective],
    to_match: Mapping[Fold, float],
) -> Plan[NarrowedPairs]:
    """Return few events, on which the rule's best cuts have the confusion that they have on all.

    That holds without each fold in `objectives`, unless the rule cannot reach the merit `to_match`.
    The grid is refined, in one pass each time, until the events that the open cells depend on are
    few enough to fetch.
    """
    open_cells = {fold: _initially_open(folded.whole, rule) for fold in objectives}
    room = math.sqrt(min(1, _USUAL_FOLDS / folded.shape[-2]))
    previous_load = np.inf
    for refinements in range(grids.MOST_REFINEMENTS + 1):
        wanted = {}
        needed = np.zeros((len(_AXES), *folded.whole.sizes.shape), dtype=bool)
        for fold, cells in open_cells.items():
            if cells.any():
                grid = folded.without(fold)
                cells &= _may_hold_best(grid, rule, objectives[fold], to_match[fold])
                by_axis = [_needed_cells(grid, cells, rule.alarms, axis) for axis in _AXES]
                wanted[fold] = by_axis[0] | by_axis[1]
                needed |= by_axis
        grid = folded.whole
        open_strips = _open_strips(functools.reduce(np.logical_or, open_cells.values()))
        load = grid.sizes[needed.any(axis=0)].sum()
        has_stalled = (
            load > _WORTH_ANOTHER_PASS * previous_load or refinements == grids.MOST_REFINEMENTS
        )
        is_too_large = max(map(np.sum, open_strips)) > room * _MOST_OPEN_STRIPS
        if load <= grids.FEW_EVENTS or has_stalled or is_too_large:
            break
        previous_load = load
        edges = [
            _refined_edges(grid, axis, open_strips[axis], needed[axis], round(room * STRIPS))
            for axis in _AXES
        ]
        open_cells = {
            fold: _carried_over(cells, grid.edges, edges) for fold, cells in open_cells.items()
        }
        folded = yield from FoldedGrid.over(folded.view, edges)
    return NarrowedPairs((yield from narrowed_to(folded, wanted)), open_cells)


def best_at_edges(grid: Grid, rule: BooleanRule, objective: Objective) -> float:
    """Return the least merit among the pairs of cuts that lie at the edges of strips."""
    return float(objective.merits(_best_case_counts(_cumulative(grid), rule, cut_width=0)).min())


def _open_strips(open_cells: Mask) -> list[Mask]:
    return [np.asarray(open_cells.any(axis=1 - axis)) for axis in _AXES]


def _initially_open(grid: Grid, rule: BooleanRule) -> Mask:
    """Return every cell, but only the first strip of a system that the rule ignores."""
    open_cells = np.ones(grid.sizes.shape, dtype=bool)
    used = rule.uses(len(_AXES))
    if 0 not in used:
        open_cells[1:, :] = False
    if 1 not in used:
        open_cells[:, 1:] = False
    return open_cells


def _carried_over(cells: Mask, old_edges: Sequence[Floats], new_edges: Sequence[Floats]) -> Mask:
    """Return the mask on a new grid, where each strip follows the old one that it starts in."""
    parents = [
        np.r_[0, np.searchsorted(old, new, "right")] for old, new in zip(old_edges, new_edges)
    ]
    return cells[np.ix_(*parents)]


def _may_hold_best(grid: Grid, rule: BooleanRule, objective: Objective, to_match: float) -> Mask:
    """Return the cells whose best case is no worse than `to_match`, nor than any pair of edges."""
    lower_bounds = objective.merits(_best_case_counts(_cumulative(grid), rule, cut_width=1))
    return may_be_best(lower_bounds, min(to_match, best_at_edges(grid, rule, objective)))


def _cumulative(grid: Grid) -> Floats:
    return np.pad(grid.weights.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0), (0, 0)))


def _best_case_counts(cumulative: Floats, rule: BooleanRule, cut_width: int) -> Floats:
    """Return, for each pair of places of the cuts, the best confusion that they could have.

    `cumulative[i, j]` is each class's weight in the first i strips of one score and the first j of
    the other. With a `cut_width` of 1, a cut is anywhere in a strip. With 0 it is at an edge, so
    the confusions are those of real policies.
    """
    totals = cumulative[-1, -1]
    row_bands = _bands(cumulative.shape[0] - 1, cut_width)
    column_bands = _bands(cumulative.shape[1] - 1, cut_width)
    is_positive = np.arange(2) == rule.positive
    alarms = np.zeros_like(cumulative[cut_width:, cut_width:])
    for rows, columns in itertools.product(row_bands, column_bands):
        outcomes = rule.alarms[np.ix_(rows.alarms, columns.alarms)]
        if outcomes.any():
            # At best, a positive event alarms if it can, and a negative one only if it must.
            class_alarms = np.where(is_positive, outcomes.any(), outcomes.all())
            alarms += _weights_within(cumulative, rows, columns) * class_alarms
    rounding_error = _RELATIVE_ROUNDING_ERROR * totals
    is_none = alarms < rounding_error
    is_all = alarms > totals - rounding_error
    alarms = np.where(is_none, 0, np.where(is_all, totals, alarms))
    return _alarm_counts(alarms, totals, rule.positive)


def _bands(strip_count: int, cut_width: int) -> list[_Band]:
    """Return the strips below a cut, the one that it is in if any, and those above it."""
    before_cut = slice(0, strip_count + 1 - cut_width)
    after_cut = slice(cut_width, strip_count + 1)
    below = _Band(starts=slice(0, 1), stops=before_cut, alarms=[0])
    above = _Band(starts=after_cut, stops=slice(strip_count, None), alarms=[1])
    if cut_width == 0:
        return [below, above]
    return [below, _Band(starts=before_cut, stops=after_cut, alarms=[0, 1]), above]


def _weights_within(cumulative: Floats, rows: _Band, columns: _Band) -> Floats:
    """Return each class's weight where two bands cross, for each pair of places of the cuts."""
    in_rows = cumulative[rows.stops] - cumulative[rows.starts]
    return np.asarray(in_rows[:, columns.stops] - in_rows[:, columns.starts])


def _alarm_counts(alarms: Floats, totals: Floats, positive: int) -> Floats:
    """Return confusions, from the weight of each class that is called positive."""
    alarms = np.clip(alarms, 0, totals)
    silent = totals - alarms
    by_decision = [silent, alarms] if positive == 1 else [alarms, silent]
    return np.stack(by_decision, axis=-1)


def _needed_cells(grid: Grid, open_cells: Mask, alarms: Ints, axis: int) -> Mask:
    """Return the cells whose events' exact scores on this axis matter to some open pair of cuts.

    They matter where this system's cut is in the same strip, and the other system leaves the
    decision to it. `alarms` is the rule's table.
    """
    if axis == 1:
        # From here on, this system is the rows and the other is the columns.
        open_cells = open_cells.T
        alarms = alarms.T
    matters_if_other_silent, matters_if_other_alarms = alarms[0] != alarms[1]
    # The other system may be silent if its cut is in the event's strip or a higher one, and may
    # alarm if its cut is in that strip or a lower one.
    other_may_be_silent = np.logical_or.accumulate(open_cells[:, ::-1], axis=1)[:, ::-1]
    other_may_alarm = np.logical_or.accumulate(open_cells, axis=1)
    needed = other_may_be_silent & matters_if_other_silent
    needed |= other_may_alarm & matters_if_other_alarms
    needed &= grid.divisible(axis)[:, None]
    return np.asarray(needed if axis == 0 else needed.T)


def _refined_edges(grid: Grid, axis: int, open_strips: Mask, needed: Mask, budget: int) -> Floats:
    """Return the next grid's edges on one axis.

    Neighbouring strips without an open cell merge, and those with needed events split.
    """
    kept_edges = grid.edges[axis][open_strips[:-1] | open_strips[1:]]
    loads = (grid.sizes * needed).sum(axis=1 - axis).astype(np.float64)
    return np.union1d(kept_edges, grid.edges_within(axis, loads, budget))
