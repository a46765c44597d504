"""The exact AUC, by sorting within each range of the scores, and a thinned ROC curve."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.inference.spread import Spread
from rocfold.manifold.roc import RocCurve
from rocfold.ordering.lines import Line
from rocfold.ordering.sweeps import sweep
from rocfold.partitioned.cluster import cluster_memory, computed, later
from rocfold.partitioned.grids import Grid, strips_of
from rocfold.partitioned.streams import Block, Stream
from rocfold.search.abilities import Thresholds

EVENTS_PER_RANGE = 2_000_000
# Of the cluster's memory, for the events that one pass gathers.
MEMORY_SHARE = 0.15
_BATCH = 16
Piece = tuple[Floats, Any, Floats | None]


def _split_until(stream: Stream, grid: Grid, excess: Any) -> Grid:
    """Refine until no strip that can be split has an `excess` above 1."""
    while (loads := np.where(grid.divisible() & (excess(grid) > 1), excess(grid), 0)).any():
        edges = grid.edges_within(0, loads, 8 * int(loads.sum()))
        grid = Grid.over(stream, [np.union1d(grid.edges[0], edges)])
    return grid


def spread_over(stream: Stream, grid: Grid, sides: list[int]) -> Spread:
    """Of the negative and the positive class, whose codes are the `sides`.

    Each pass gathers as many ranges as the cluster can hold, so nothing spills to disk.
    """
    grid = _split_until(stream, grid, lambda own: own.sizes / EVENTS_PER_RANGE)
    # A large strip of one score needs no sorting, and is a range of its own.
    flat = ~grid.divisible() & (grid.sizes > EVENTS_PER_RANGE // 4)
    filled = (np.cumsum(grid.sizes) - grid.sizes) // EVENTS_PER_RANGE
    firsts = np.flatnonzero(np.r_[True, (np.diff(filled) > 0) | flat[1:] | flat[:-1]])
    sizes, bounds = np.add.reduceat(grid.sizes, firsts), grid.edges[0][firsts[1:] - 1]
    spreads = {
        int(own): Spread.of_one_score(grid.weights[firsts[own], sides])
        for own in np.flatnonzero(flat[firsts])
    }
    to_sort = np.flatnonzero(~flat[firsts] & (sizes > 0))
    each_event = 9 if stream.reader.weights is None else 17
    passes = (
        np.cumsum(sizes[to_sort]) * each_event // (MEMORY_SHARE * cluster_memory(stream.client))
    )
    for _, group in itertools.groupby(zip(passes, to_sort.tolist()), key=lambda pair: pair[0]):
        ranges = [own for _, own in group]
        pieces = stream.each(functools.partial(_pieces, bounds, ranges, sides))
        # A task for every partition and range would swamp the scheduler.
        batches = [
            later(_by_range, *pieces[at : at + _BATCH], outputs=len(ranges))
            for at in range(0, len(pieces), _BATCH)
        ]
        tasks = [later(_spread, *own) for own in zip(*batches)]
        spreads |= zip(ranges, computed(stream.client, tasks))
    return functools.reduce(Spread.above, [spreads[own] for own in sorted(spreads, reverse=True)])


def _pieces(bounds: Floats, ranges: list[int], sides: list[int], block: Block) -> list[Piece]:
    (scores,), events = block.values, block.events
    low, high = np.r_[-np.inf, bounds, np.inf][[ranges[0], ranges[-1] + 1]]
    rows = np.flatnonzero((scores >= low) & (scores <= high))
    rows = rows[np.isin(events.codes[rows], sides)]
    range_of: Ints = strips_of(bounds, scores[rows])[0]
    order = np.argsort(range_of.astype(np.min_scalar_type(len(bounds))), kind="stable")
    starts, rows = np.searchsorted(range_of[order], np.arange(len(bounds) + 2)), rows[order]
    parts = (rows[starts[own] : starts[own + 1]] for own in ranges)
    return [
        (
            scores[own],
            events.codes[own] == sides[1],
            None if events.weights is None else events.weights[own],
        )
        for own in parts
    ]


def _joined(pieces: Sequence[Piece]) -> Piece:
    scores, is_positive, weights = zip(*pieces)
    return (
        np.concatenate(scores),
        np.concatenate(is_positive),
        None if weights[0] is None else np.concatenate(weights),
    )


def _by_range(*partitions: list[Piece]) -> list[Piece]:
    return [_joined(pieces) for pieces in zip(*partitions)]


def _spread(*pieces: Piece) -> Spread:
    events = _joined(pieces)
    return Spread.of(sweep(*events)) if len(events[0]) else Spread.of_one_score(np.zeros(2))


def thinned_curve(stream: Stream, grid: Grid, family: Thresholds, tolerance: float) -> RocCurve:
    """Real operating points, such that each one left out is within `tolerance` of one kept."""
    grid = _split_until(
        stream, grid, lambda own: (own.weights / own.totals).max(axis=1) / tolerance
    )
    filled, positive, axes = np.flatnonzero(grid.sizes)[::-1], family.positive, family.events.axes
    above = np.vstack([np.zeros(2), np.cumsum(grid.weights[filled], axis=0)])
    lows, highs = grid.lows[0][filled], grid.highs[0][filled]
    line = Line(np.unique(np.r_[lows, highs]))
    cuts = line.cuts(np.r_[len(line.levels), np.searchsorted(line.levels, lows)])
    return RocCurve(
        above[:, 1 - positive].copy(),
        above[:, positive].copy(),
        axes.sides_or_order("A ROC curve"),
        axes.labels,
        lambda points: family.shown(cuts if points is None else cuts[points]),
        lambda point: family.policy_at(cuts[point]),
        exact=not grid.divisible().any(),
    )
