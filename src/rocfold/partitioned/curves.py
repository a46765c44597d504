"""The exact AUC, by sorting within each range of the scores, and a thinned ROC curve."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.inference.placements import PlacementSums
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.roc import RocCurve
from rocfold.ordering.lines import Line
from rocfold.ordering.sweeps import sweep
from rocfold.partitioned.cluster import cluster_memory, computed, later
from rocfold.partitioned.grids import Grid, strips_of
from rocfold.partitioned.streams import Block, Stream
from rocfold.search.abilities import Thresholds
from rocfold.search.results import made_from

EVENTS_PER_RANGE = 2_000_000
# Of the cluster's memory, for the events that one pass gathers.
MEMORY_SHARE = 0.15
_PARTITIONS_PER_TASK = 16
# A strip that is too full is split into this many times the strips that it would just fill.
_OVERSPLIT = 8
# A score and a flag for its class, and then a weight.
_BYTES_PER_EVENT = 9
_BYTES_PER_WEIGHTED_EVENT = 17

# Some events of one range: their scores, which are positive, and any weights. It is a plain tuple
# so that Dask sees the size of the arrays in it.
Piece = tuple[Floats, Mask, Floats | None]


@dataclass(frozen=True, eq=False)
class _Ranges:
    """Runs of neighbouring strips, each of which one task can sort."""

    first_strips: Ints
    # The number of events in each range.
    sizes: Ints
    # The scores at which one range gives way to the next.
    bounds: Floats
    # Which ranges are a single large strip of one score, which needs no sorting.
    is_one_score: Mask


def _split_until(stream: Stream, grid: Grid, load_of: Callable[[Grid], Floats]) -> Grid:
    """Return the grid, refined until no strip that can be split has a load above 1."""
    while True:
        loads = load_of(grid)
        overloads = np.where(grid.divisible() & (loads > 1), loads, 0)
        if not overloads.any():
            return grid
        edges = grid.edges_within(0, overloads, _OVERSPLIT * int(overloads.sum()))
        grid = Grid.over(stream, [np.union1d(grid.edges[0], edges)])


def spread_over(stream: Stream, grid: Grid, sides: list[int]) -> PlacementSums:
    """Return the spread of the negative and the positive class, whose codes are the `sides`.

    Each pass gathers as many ranges as the cluster can hold, so nothing spills to disk.
    """
    grid = _split_until(stream, grid, lambda refined: refined.sizes / EVENTS_PER_RANGE)
    ranges = _ranges_of(grid)
    spreads = {
        int(index): PlacementSums.of_one_score(grid.weights[ranges.first_strips[index], sides])
        for index in np.flatnonzero(ranges.is_one_score)
    }
    for indices in _passes(stream, ranges):
        spreads.update(zip(indices, _sorted_spreads(stream, ranges.bounds, indices, sides)))
    from_the_top = [spreads[index] for index in sorted(spreads, reverse=True)]
    return functools.reduce(PlacementSums.above, from_the_top)


def _ranges_of(grid: Grid) -> _Ranges:
    """Return the strips, gathered into ranges of about `EVENTS_PER_RANGE` events."""
    # A large strip of one score is a range of its own.
    is_one_score = ~grid.divisible() & (grid.sizes > EVENTS_PER_RANGE // 4)
    ranges_filled = (np.cumsum(grid.sizes) - grid.sizes) // EVENTS_PER_RANGE
    starts_range = (np.diff(ranges_filled) > 0) | is_one_score[1:] | is_one_score[:-1]
    first_strips = np.flatnonzero(np.r_[True, starts_range])
    return _Ranges(
        first_strips=first_strips,
        sizes=np.add.reduceat(grid.sizes, first_strips),
        bounds=grid.edges[0][first_strips[1:] - 1],
        is_one_score=is_one_score[first_strips],
    )


def _passes(stream: Stream, ranges: _Ranges) -> list[list[int]]:
    """Return the indices of the ranges to sort, in groups that fit in the cluster's memory."""
    to_sort = np.flatnonzero(~ranges.is_one_score & (ranges.sizes > 0))
    event_bytes = _BYTES_PER_EVENT if stream.reader.weights is None else _BYTES_PER_WEIGHTED_EVENT
    pass_bytes = MEMORY_SHARE * cluster_memory(stream.client)
    pass_numbers = np.cumsum(ranges.sizes[to_sort]) * event_bytes // pass_bytes
    pass_of = dict(zip(to_sort.tolist(), pass_numbers))
    return [list(indices) for _, indices in itertools.groupby(pass_of, key=pass_of.__getitem__)]


def _sorted_spreads(
    stream: Stream, bounds: Floats, indices: list[int], sides: list[int]
) -> Sequence[PlacementSums]:
    """Return the spread of each of these ranges, from one pass over the events."""
    pieces = stream.each(functools.partial(_pieces, bounds, indices, sides))
    # A task for every partition and range would swamp the scheduler.
    batches = [
        later(_by_range, *pieces[start : start + _PARTITIONS_PER_TASK], outputs=len(indices))
        for start in range(0, len(pieces), _PARTITIONS_PER_TASK)
    ]
    tasks = [later(_spread, *range_pieces) for range_pieces in zip(*batches)]
    return computed(stream.client, tasks)


def _pieces(bounds: Floats, indices: list[int], sides: list[int], block: Block) -> list[Piece]:
    """Return one partition's events of the two classes, as a piece for each of these ranges."""
    (scores,) = block.values
    events = block.events
    low, high = np.r_[-np.inf, bounds, np.inf][[indices[0], indices[-1] + 1]]
    rows = np.flatnonzero((scores >= low) & (scores <= high))
    rows = rows[np.isin(events.codes[rows], sides)]
    range_of: Ints = strips_of(bounds, scores[rows])[0]
    # NumPy's stable sort of small integers is a radix sort.
    order = np.argsort(range_of.astype(np.min_scalar_type(len(bounds))), kind="stable")
    starts = np.searchsorted(range_of[order], np.arange(len(bounds) + 2))
    rows = rows[order]
    pieces = []
    for index in indices:
        inside = rows[starts[index] : starts[index + 1]]
        weights = None if events.weights is None else events.weights[inside]
        pieces.append((scores[inside], events.codes[inside] == sides[1], weights))
    return pieces


def _joined(pieces: Sequence[Piece]) -> Piece:
    scores, is_positive, weights = zip(*pieces)
    return (
        np.concatenate(scores),
        np.concatenate(is_positive),
        None if weights[0] is None else np.concatenate(weights),
    )


def _by_range(*partitions: list[Piece]) -> list[Piece]:
    """Return one piece for each range, from the pieces of several partitions."""
    return [_joined(pieces) for pieces in zip(*partitions)]


def _spread(*pieces: Piece) -> PlacementSums:
    """Return the spread of one range, from all of its pieces."""
    scores, is_positive, weights = _joined(pieces)
    if not len(scores):
        return PlacementSums.of_one_score(np.zeros(2))
    return PlacementSums.of(sweep(scores, is_positive, weights))


def thinned_curve(stream: Stream, grid: Grid, family: Thresholds, tolerance: float) -> RocCurve:
    """Return a curve of real operating points, with each one left out within `tolerance` of one."""
    grid = _split_until(
        stream, grid, lambda refined: (refined.weights / refined.totals).max(axis=1) / tolerance
    )
    # There is a point above all the scores, and then one below each strip that has events.
    from_the_top = np.flatnonzero(grid.sizes)[::-1]
    alarms = np.vstack([np.zeros(2), np.cumsum(grid.weights[from_the_top], axis=0)])
    lows = grid.lows[0][from_the_top]
    highs = grid.highs[0][from_the_top]
    line = Line(np.unique(np.r_[lows, highs]))
    cuts = line.cuts(np.r_[len(line.levels), np.searchsorted(line.levels, lows)])
    curve = BareCurve(
        axes=family.events.axes,
        false_alarms=alarms[:, 1 - family.positive].copy(),
        hits=alarms[:, family.positive].copy(),
        policy_at=made_from(family.policy_at, cuts),
        thresholds_at=functools.partial(_shown_thresholds, family, cuts),
        exact=not grid.divisible().any(),
    )
    return RocCurve(curve)


def _shown_thresholds(family: Thresholds, cuts: Floats, points: Ints | None) -> Floats:
    return family.shown(cuts if points is None else cuts[points])
