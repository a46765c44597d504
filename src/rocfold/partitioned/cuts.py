"""The few events among which the best threshold or cut-points must lie."""

import functools
from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.functionals.base import Measure
from rocfold.goals.goal import Goal
from rocfold.goals.objective import INFEASIBLE, Objective, may_be_best
from rocfold.partitioned import grids
from rocfold.partitioned.grids import Fold, FoldedGrid, Grid
from rocfold.partitioned.narrowing import Narrowed, narrowed_to, totals_as_events
from rocfold.partitioned.plans import Plan
from rocfold.partitioned.streams import not_on_dask
from rocfold.search.family import AnyFamily

# The first grid has about this many strips, and each refinement adds about as many.
STRIPS = 1 << 12
# So many searches may each fetch their few events in one pass. More must make do with fewer.
_SEARCHES_WITH_ROOM = 3
_RELATIVE_ROUNDING_ERROR = 1e-10


def narrowed(
    folded: FoldedGrid, folds: Sequence[Fold], family: AnyFamily, goal: Goal, searches: int
) -> Plan[Narrowed]:
    """Return few events, on which the family's best policy without each fold is that of them all.

    `family` may be on any events. The strips that may hold a best cut are split, in one pass each
    time, until their events are few enough to fetch beside those of the other `searches`.
    """
    few_events = grids.FEW_EVENTS * min(1, _SEARCHES_WITH_ROOM / searches)
    previous_load = np.inf
    for refinements in range(grids.MOST_REFINEMENTS + 1):
        wanted = {fold: _wanted(folded.without(fold), family, goal) for fold in folds}
        grid = folded.whole
        loads = grid.sizes * functools.reduce(np.logical_or, wanted.values())
        load = loads.sum()
        has_stalled = load >= previous_load or refinements == grids.MOST_REFINEMENTS
        if load <= few_events or has_stalled:
            break
        previous_load = load
        new_edges = grid.edges_within(axis=0, loads=loads.astype(np.float64), budget=STRIPS)
        folded = yield from FoldedGrid.over(folded.view, [np.union1d(grid.edges[0], new_edges)])
    return (yield from narrowed_to(folded, wanted))


def _wanted(grid: Grid, family: AnyFamily, goal: Goal) -> Mask:
    objective = Objective(goal, totals_as_events(family.events.axes, grid.totals))
    thresholds = family.as_thresholds()
    if thresholds is not None and _needs_corners(objective):
        # A budget may run out among events of one class, so no strip is spared for being pure.
        may_hold_best = _may_hold_best_by_corners(grid.weights, thresholds.positive, objective)
        return np.asarray(grid.divisible() & may_hold_best)
    return _worth_cutting(grid) & _may_hold_best(grid.weights, family, objective)


def _needs_corners(objective: Objective) -> bool:
    """Return whether limits meet a linear measure that can favour an error, as a budget does."""
    measures = [objective.measure, *(measure for _, measure in objective.limits)]
    others = [measure for measure in measures if not measure.monotone]
    are_linear = all(measure.coefficients(objective.totals) is not None for measure in others)
    return bool(objective.limits and others) and are_linear


def _may_hold_best_by_corners(weights: Floats, positive: int, objective: Objective) -> Mask:
    """Return which strips may hold the best threshold, if each measure is monotone or linear.

    A cut inside a strip has some of each class's events under it. Such a measure is at its best at
    one of the four corners, where it has all or none of each.
    """
    under = np.vstack([np.zeros(2), np.cumsum(weights, axis=0)])
    at_edges = np.empty((len(under), 2, 2))
    at_edges[:, :, 1 - positive] = under
    at_edges[:, :, positive] = under[-1] - under
    ends = (at_edges[:-1], at_edges[1:])
    corners = np.array(
        [np.stack([one[:, 0], other[:, 1]], axis=1) for one in ends for other in ends]
    )

    def best_of(measure: Measure) -> Floats:
        # Beside a corner that is undefined, any value is possible.
        merits = measure.sign * measure.values(corners)
        return np.asarray(np.where(np.isnan(merits), -np.inf, merits).min(axis=0))

    excess = sum(
        limit.excess(measure.sign * best_of(measure)) for limit, measure in objective.limits
    )
    bounds = np.where(np.greater(excess, 0), INFEASIBLE * (1 + excess), best_of(objective.measure))
    return may_be_best(bounds, objective.merits(at_edges).min())


def _worth_cutting(grid: Grid) -> Mask:
    """Return the strips in which a cut might do better than the cuts at their ends."""
    # With one class in a strip, a cut inside it does no better than one at its ends.
    may_do_better = (grid.weights > 0).sum(axis=1) > 1
    # But at the two outer ends a ratio may be undefined.
    outermost = np.flatnonzero(grid.sizes)[[0, -1]]
    may_do_better[outermost] = True
    return np.asarray(may_do_better & grid.divisible())


def _may_hold_best(weights: Floats, family: AnyFamily, objective: Objective) -> Mask:
    """Return which strips may hold a cut of the best policy, from their weights by class."""
    thresholds = family.as_thresholds()
    if thresholds is not None and objective.monotone:
        # A sweep runs from the highest scores down, and the strips from the lowest up.
        weight_above = np.vstack([np.zeros(2), np.cumsum(weights[::-1], axis=0)]).T
        false_alarms = weight_above[1 - thresholds.positive]
        hits = weight_above[thresholds.positive]
        return thresholds.promising_runs(objective, false_alarms, hits)[::-1]
    cuts = family.as_cuts()
    if cuts is None or objective.linear is None or objective.limits:
        raise not_on_dask(f"The {family.kind} family with these limits or this functional")
    return _may_hold_best_cut(weights, objective.linear[:, cuts.order])


def _may_hold_best_cut(weights: Floats, losses: Floats) -> Mask:
    """Return which strips may hold one of the ordered cuts that minimise a linear loss.

    `losses` has a row for each class, and the decisions from low score to high. An event's step
    at a cut is the change in its loss when it goes from just above the cut to just under it. The
    whole loss is a constant, plus a term for each cut: the sum of the steps of the events under it.
    """
    steps = losses[:, :-1] - losses[:, 1:]
    terms_at_edges = np.vstack([np.zeros(steps.shape[1]), np.cumsum(weights @ steps, axis=0)]).T
    # At best, a cut inside a strip has under it just those events whose steps are negative.
    least_terms = terms_at_edges[:, :-1] + (weights @ np.minimum(steps, 0)).T
    best_at_edges = _least_up_to(terms_at_edges)[-1].min()
    with_earlier_cuts = _least_up_to(least_terms)
    with_later_cuts = _least_up_to(least_terms[::-1, ::-1])[::-1, ::-1]
    # Both of those include the cut's own term.
    lower_bounds = (with_earlier_cuts + with_later_cuts - least_terms).min(axis=0)
    rounding_error = _RELATIVE_ROUNDING_ERROR * (weights.sum(axis=0) @ np.abs(steps)).sum()
    return np.asarray(lower_bounds <= best_at_edges + rounding_error)


def _least_up_to(terms: Floats) -> Floats:
    """Return the least sum of the first k cuts' terms, in order, with the k-th at each place.

    `terms` and the result have a row for each cut and a column for each place.
    """
    least = terms.copy()
    for cut in range(1, len(terms)):
        least[cut] += np.minimum.accumulate(least[cut - 1])
    return least
