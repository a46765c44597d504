"""The few events among which the best Boolean fusion of two scores must lie.

Cell (i, j) of the grid holds the pairs of cuts that lie in or at the edge of strips i and j. It is
closed when a pair would not be the best even if every event in those strips fell its way, and is
open until then.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.goals.objective import Objective, may_be_best
from rocfold.partitioned import grids
from rocfold.partitioned.grids import Grid, ReducedEvents
from rocfold.partitioned.streams import Stream

# Each axis of the first grid has about this many strips, and each refinement adds about as many.
STRIPS = 400
# Refining goes on only while a pass leaves at most this share of the events to fetch.
_WORTH_ANOTHER_PASS = 0.7
# A larger grid would not fit a small worker.
_MOST_OPEN_STRIPS = 500
# Differences of large sums leave this fraction of the total where there should be nothing.
_RELATIVE_ROUNDING_ERROR = 1e-14
_AXES = (0, 1)


class _Band(NamedTuple):
    """For each place of a cut on one axis, the strips from `starts` up to but not `stops`.

    `alarms` lists what the system may do on their events: 0 is to stay silent, and 1 to alarm.
    """

    starts: Ints
    stops: Ints
    alarms: list[int]


def narrowed(stream: Stream, grid: Grid, rule: BooleanRule, objective: Objective) -> ReducedEvents:
    """Return few events, on which the rule's best cuts have the confusion that they have on all.

    The grid is refined, in one pass over the stream each time, until the events that the open
    cells depend on are few enough to fetch.
    """
    open_cells = _initially_open(grid, rule)
    previous_load = np.inf
    for refinements in range(grids.MOST_REFINEMENTS + 1):
        open_cells &= _may_hold_best(grid, rule, objective)
        needed = [_needed_cells(grid, open_cells, rule.alarms, axis) for axis in _AXES]
        open_strips = [np.asarray(open_cells.any(axis=1 - axis)) for axis in _AXES]
        wanted = needed[0] | needed[1]
        load = grid.sizes[wanted].sum()
        has_stalled = (
            load > _WORTH_ANOTHER_PASS * previous_load or refinements == grids.MOST_REFINEMENTS
        )
        is_too_large = max(map(np.sum, open_strips)) > _MOST_OPEN_STRIPS
        if load <= grids.FEW_EVENTS or has_stalled or is_too_large:
            break
        previous_load = load
        edges = [_refined_edges(grid, axis, open_strips[axis], needed[axis]) for axis in _AXES]
        open_cells = _carried_over(open_cells, grid.edges, edges)
        grid = Grid.over(stream, edges)
    return grids.reduced_events(stream, grid, wanted, spanned=open_strips)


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


def _may_hold_best(grid: Grid, rule: BooleanRule, objective: Objective) -> Mask:
    """Return the cells whose best case is no worse than the best pair of cuts at the edges."""
    cumulative = np.pad(grid.weights.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0), (0, 0)))
    lower_bounds = objective.merits(_best_case_counts(cumulative, rule, cut_width=1))
    best_at_edges = objective.merits(_best_case_counts(cumulative, rule, cut_width=0)).min()
    return may_be_best(lower_bounds, best_at_edges)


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
    alarms = np.zeros((len(row_bands[0].starts), len(column_bands[0].starts), 2))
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
    places = np.arange(strip_count + 1 - cut_width)
    below = _Band(starts=np.zeros_like(places), stops=places, alarms=[0])
    above = _Band(starts=places + cut_width, stops=np.full_like(places, strip_count), alarms=[1])
    if cut_width == 0:
        return [below, above]
    return [below, _Band(starts=places, stops=places + cut_width, alarms=[0, 1]), above]


def _weights_within(cumulative: Floats, rows: _Band, columns: _Band) -> Floats:
    """Return each class's weight where two bands cross, for each pair of places of the cuts."""

    def in_rows_before(column_ends: Ints) -> Floats:
        return np.asarray(
            cumulative[np.ix_(rows.stops, column_ends)]
            - cumulative[np.ix_(rows.starts, column_ends)]
        )

    return in_rows_before(columns.stops) - in_rows_before(columns.starts)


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


def _refined_edges(grid: Grid, axis: int, open_strips: Mask, needed: Mask) -> Floats:
    """Return the next grid's edges on one axis.

    Neighbouring strips without an open cell merge, and those with needed events split.
    """
    kept_edges = grid.edges[axis][open_strips[:-1] | open_strips[1:]]
    loads = (grid.sizes * needed).sum(axis=1 - axis).astype(np.float64)
    return np.union1d(kept_edges, grid.edges_within(axis, loads, budget=STRIPS))
