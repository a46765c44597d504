"""The few events among which the best threshold or cut-points must lie."""

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.partitioned import grids
from rocfold.partitioned.grids import Grid, Reduced
from rocfold.partitioned.streams import Stream, not_on_dask
from rocfold.search.family import AnyFamily

STRIPS = 1 << 13


def narrowed(stream: Stream, grid: Grid, family: AnyFamily, goal: Goal) -> Reduced:
    """Events on which the family's best policy is that of all the events.

    `family` is on any events with the same class totals.
    """
    objective, before = Objective(goal, family.events), np.inf
    for step in range(grids.MOST_REFINEMENTS + 1):
        # With one class in a strip, a cut inside it does no better than one at its ends.
        mixed = (grid.weights > 0).sum(axis=1) > 1
        # But at the two outer ends a ratio may be undefined.
        mixed[np.flatnonzero(grid.sizes)[[0, -1]]] = True
        wanted = mixed & grid.divisible() & _hopeful(grid.weights, family, objective)
        loads = grid.sizes * wanted
        if (
            loads.sum() <= grids.FEW_EVENTS
            or loads.sum() >= before
            or step == grids.MOST_REFINEMENTS
        ):
            break
        before = loads.sum()
        grid = Grid.over(
            stream, [np.union1d(grid.edges[0], grid.edges_within(0, loads * 1.0, STRIPS))]
        )
    return grids.reduced(stream, grid, wanted)


def _hopeful(weights: Floats, family: AnyFamily, objective: Objective) -> Mask:
    thresholds = family.as_thresholds()
    if thresholds is not None and objective.monotone:
        above = np.vstack([np.zeros(2), np.cumsum(weights[::-1], axis=0)]).T
        positive = thresholds.positive
        return thresholds.promising_runs(objective, above[1 - positive], above[positive])[::-1]
    cuts = family.as_cuts()
    if cuts is None or objective.linear is None or objective.limits:
        raise not_on_dask(f"The {family.kind} family with these limits or this functional")
    return _hopeful_for_cuts(weights, objective.linear[:, cuts.order])


def _hopeful_for_cuts(weights: Floats, losses: Floats) -> Mask:
    """The loss is a constant, and for each cut the sum of the steps of the events under it."""
    steps = losses[:, :-1] - losses[:, 1:]
    at_edges = np.vstack([np.zeros(steps.shape[1]), np.cumsum(weights @ steps, axis=0)]).T
    within = at_edges[:, :-1] + (weights @ np.minimum(steps, 0)).T
    reached = _least_up_to(at_edges)[-1].min()
    before, after = _least_up_to(within), _least_up_to(within[::-1, ::-1])[::-1, ::-1]
    rounding = 1e-10 * (weights.sum(axis=0) @ np.abs(steps)).sum()
    return np.asarray((before + after - within).min(axis=0) <= reached + rounding)


def _least_up_to(terms: Floats) -> Floats:
    """The least sum of the first k cuts' terms, in order, with the k-th at each place."""
    least = terms.copy()
    for cut in range(1, len(terms)):
        least[cut] += np.minimum.accumulate(least[cut - 1])
    return least
