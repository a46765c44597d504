"""The exact AUC, by sorting the events within each range of their scores."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.inference.placements import PlacementSums
from rocfold.ordering.sweeps import sweep
from rocfold.partitioned.blocks import Block, View
from rocfold.partitioned.buffers import reused_empty
from rocfold.partitioned.cluster import cluster_memory
from rocfold.partitioned.grids import FoldedGrid, as_kernel_input, split_until, strips_of
from rocfold.partitioned.plans import Plan, Shuffle, together
from rocfold.partitioned.sums import places_for

if TYPE_CHECKING:
    from distributed import Client

EVENTS_PER_RANGE = 4_000_000
# Sorting weighted events takes so many times the memory, so their ranges are smaller.
_ROOM_FOR_WEIGHTS = 4
# Of the cluster's memory, for the events that one pass gathers.
MEMORY_SHARE = 0.25
# A tag, or else a score and a weight whose sign gives the class.
_BYTES_PER_EVENT = 8
_BYTES_PER_WEIGHTED_EVENT = 16
_SMALL_BYTES = 1 << 18

# Some events of one range. Each array has a row of tags, or rows of scores and signed weights.
Piece = list[Cells]


@dataclass(frozen=True, eq=False)
class _Ranges:
    """One system's runs of neighbouring strips, each of which one task can sort.

    `sides` are the codes of the negative and the positive class.
    """

    view: View
    sides: list[int]
    # The scores at which one range gives way to the next.
    bounds: Floats
    # By index: the bytes of each range that must be sorted, and the spread of each of the others.
    to_sort: dict[int, int]
    spreads: dict[int, PlacementSums]


def spreads_over(
    grids: Sequence[FoldedGrid], sides: Sequence[list[int]], client: "Client"
) -> Plan[list[PlacementSums]]:
    """Return, for each grid, the spread of the two classes whose codes are its `sides`.

    Each pass gathers as many ranges as the cluster can hold without spilling.
    """
    refined = yield from together(list(map(_split_for_ranges, grids)))
    by_system = list(map(_ranges_of, refined, sides))
    for gathered in _passes(by_system, MEMORY_SHARE * cluster_memory(client)):
        answers = yield [_shuffle(ranges, indices) for ranges, indices in gathered.items()]
        for (ranges, indices), spreads in zip(gathered.items(), answers):
            ranges.spreads.update(zip(indices, spreads))
    return [_from_the_top(ranges.spreads) for ranges in by_system]


def _range_size(folded: FoldedGrid) -> int:
    return EVENTS_PER_RANGE // (_ROOM_FOR_WEIGHTS if folded.is_weighted else 1)


def _split_for_ranges(folded: FoldedGrid) -> Plan[FoldedGrid]:
    return split_until(folded, lambda grid: grid.sizes / _range_size(folded))


def _from_the_top(spreads: dict[int, PlacementSums]) -> PlacementSums:
    return functools.reduce(PlacementSums.above, map(spreads.__getitem__, sorted(spreads)[::-1]))


def _ranges_of(folded: FoldedGrid, sides: list[int]) -> _Ranges:
    """Return the strips, gathered into ranges that are about as large as may be."""
    grid = folded.whole
    (edges,) = grid.edges
    range_size = _range_size(folded)
    # A large strip of one score is a range of its own, which needs no sorting.
    is_one_score: Mask = ~grid.divisible() & (grid.sizes > range_size // 4)
    ranges_filled = (np.cumsum(grid.sizes) - grid.sizes) // range_size
    starts_range = (np.diff(ranges_filled) > 0) | is_one_score[1:] | is_one_score[:-1]
    # Tags sort only among scores of one sign. A first grid always has an edge at zero.
    starts_range |= edges == 0
    first_strips = np.flatnonzero(np.r_[True, starts_range])
    event_bytes = _BYTES_PER_WEIGHTED_EVENT if folded.is_weighted else _BYTES_PER_EVENT
    to_sort = {}
    spreads = {}
    for index, size in enumerate(np.add.reduceat(grid.sizes, first_strips).tolist()):
        if is_one_score[first_strips[index]]:
            spreads[index] = PlacementSums.of_one_score(grid.weights[first_strips[index], sides])
        elif size:
            to_sort[index] = size * event_bytes
    return _Ranges(folded.view, sides, edges[first_strips[1:] - 1], to_sort, spreads)


def _passes(by_system: list[_Ranges], pass_bytes: float) -> list[dict[_Ranges, list[int]]]:
    """Return the indices of the ranges to sort in each pass, taking the systems one by one."""
    passes: list[dict[_Ranges, list[int]]] = []
    room = 0.0
    for ranges in by_system:
        for index, size in ranges.to_sort.items():
            if size > room:
                passes.append({})
                room = pass_bytes
            passes[-1].setdefault(ranges, []).append(index)
            room -= size
    return passes


def _shuffle(ranges: _Ranges, indices: list[int]) -> Shuffle[Piece]:
    # The ranges outside this pass become one at each end.
    first = indices[0]
    bounds = np.r_[-np.inf, ranges.bounds][first : indices[-1] + 2]
    strips = [index - first + 1 for index in indices]
    pieces = functools.partial(_pieces, ranges.view, ranges.sides, bounds, strips)
    return Shuffle(ranges.view.names, pieces, _by_range, len(indices), _spread)


def _pieces(
    view: View, sides: list[int], bounds: Floats, wanted: list[int], block: Block
) -> list[Piece]:
    """Return one partition's events of the two classes, as a piece for each `wanted` strip."""
    block, (values,) = view.of(block)
    events = block.events
    scores = as_kernel_input(values)
    strips = strips_of(bounds, scores)
    if len(events.axes.labels) > len(sides):
        # The first strip is never wanted.
        strips[~np.isin(events.codes, sides)] = 0
    places = places_for(strips, len(bounds) + 1)
    is_positive = events.codes == sides[1]
    dealt: Cells
    if events.weights is None:
        dealt = reused_empty(len(scores), np.int64)[None]
        bits = scores.view(np.int64)
        kernels.strips.deal_tags(strips, bits, is_positive, places.copy(), dealt[0])
    else:
        dealt = reused_empty(2 * len(scores), np.float64).reshape(2, len(scores))
        signed_weights = np.where(is_positive, events.weights, -events.weights)
        kernels.strips.deal(strips, scores, places.copy(), dealt[0])
        kernels.strips.deal(strips, signed_weights, places.copy(), dealt[1])
    # Each piece is a copy, so that its memory is freed as soon as its range is sorted.
    return [[dealt[:, places[strip] : places[strip + 1]].copy()] for strip in wanted]


def _by_range(*partitions: list[Piece]) -> list[Piece]:
    """Return one piece for each range, from the pieces of several partitions."""
    return [_compact(list(itertools.chain(*pieces))) for pieces in zip(*partitions)]


def _compact(piece: Piece) -> Piece:
    """Return small arrays as one. Many of them would fragment the heap, and are slow to send."""
    is_small = sum(array.nbytes for array in piece) < _SMALL_BYTES * len(piece)
    return [np.concatenate(piece, axis=1)] if is_small else piece


def _spread(*pieces: Piece) -> PlacementSums:
    """Return the spread of one range, from all of its pieces."""
    events = np.concatenate(list(itertools.chain(*pieces)), axis=1)
    if not events.size:
        return PlacementSums.of_one_score(np.zeros(2))
    if len(events) > 1:
        scores, signed_weights = events
        return PlacementSums.of(sweep(scores, signed_weights > 0, np.abs(signed_weights)))
    tags: Ints = events[0]
    tags.sort()
    moments = np.empty((3, 2))
    kernels.strips.sum_placements(tags, moments)
    totals, sums, squares = moments
    return PlacementSums(totals, sums, np.maximum(squares - sums**2 / np.maximum(totals, 1), 0))
