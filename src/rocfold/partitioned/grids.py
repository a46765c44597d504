"""Counts on a grid over one score or two, and the few weighted events that stand in for them."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.ordering.lines import Line
from rocfold.ordering.row_groups import group_rows
from rocfold.partitioned.cluster import computed
from rocfold.partitioned.streams import Block, Stream

# A search refines its grid until this few events can matter.
FEW_EVENTS = 5_000_000
MOST_REFINEMENTS = 8
# If it cannot get so far, it still fetches no more than this many.
MAX_FETCHED = 30_000_000
# All the bits of a float but its sign.
_MAGNITUDE_BITS = 2**63 - 1
# Stands in for a total load of zero, so that it can be divided by.
_TINY_LOAD = 1e-300


@dataclass(frozen=True, eq=False)
class Grid:
    """The events of a stream, counted in strips of each score. Strips cross in cells.

    On each axis, strip s holds the scores from `edges[s − 1]` up to but not `edges[s]`.
    `weights` has an axis for each score and a last one for the classes, and `sizes` counts the
    events. `lows` and `highs` are each strip's extreme scores: inf and −inf if it is empty.
    `dropped` counts the rows lost to missing values, as a `Block` does.
    """

    edges: tuple[Floats, ...]
    weights: Floats
    sizes: Ints
    lows: tuple[Floats, ...]
    highs: tuple[Floats, ...]
    dropped: Ints

    @staticmethod
    def over(stream: Stream, edges: Sequence[Floats]) -> "Grid":
        """Return the grid with these edges for each score, from one pass over the stream."""
        grid: Grid = stream.total(functools.partial(_tally, tuple(edges)), _added)
        return grid

    @property
    def totals(self) -> Floats:
        """The weight of each class."""
        return np.asarray(self.weights.reshape(-1, self.weights.shape[-1]).sum(axis=0))

    def divisible(self, axis: int = 0) -> Mask:
        """Return which strips hold more than one score, and so have a cut inside them."""
        return self.lows[axis] < self.highs[axis]

    def edges_within(self, axis: int, loads: Floats, budget: int) -> Floats:
        """Return about `budget` new edges, shared among the strips in proportion to their loads."""
        strips = np.flatnonzero((loads > 0) & self.divisible(axis))
        shares = loads[strips] / max(loads[strips].sum(), _TINY_LOAD)
        edge_counts = np.floor(shares * budget + 0.5).astype(int)

        # From here on, each array has an entry for each new edge.
        strip_of = np.repeat(strips, edge_counts)
        first_in_strip = np.repeat(np.cumsum(edge_counts) - edge_counts, edge_counts)
        place_in_strip = np.arange(len(strip_of)) - first_in_strip
        fractions = (place_in_strip + 1) / (np.repeat(edge_counts, edge_counts) + 1)
        # Evenly spaced among the floats, so that infinite or lopsided strips shrink as well.
        low = _to_ordinals(self.lows[axis][strip_of])
        high = _to_ordinals(self.highs[axis][strip_of])
        # The whole width might overflow.
        half_width = high // 2 - low // 2
        ordinals = low + 1 + 2 * (half_width * fractions).astype(np.int64)
        return _from_ordinals(np.minimum(ordinals, high))


def _to_ordinals(scores: Floats) -> Ints:
    """Return each score's signed place among all floats, in which neighbours differ by 1."""
    bits = scores.view(np.int64)
    return np.where(bits < 0, -(bits & _MAGNITUDE_BITS), bits)


def _from_ordinals(ordinals: Ints) -> Floats:
    return np.asarray(np.sign(ordinals) * np.abs(ordinals).view(np.float64))


def first_edges(sample: Floats, count: int) -> Floats:
    """Return about `count` quantiles of a sample. A common score gets a strip of its own."""
    ordered = np.sort(sample[~np.isnan(sample)])
    stride = max(1, math.ceil(len(ordered) / count))
    quantiles = ordered[::stride]
    common = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    # The next float after the largest one is infinity.
    with np.errstate(over="ignore"):
        return np.unique(np.r_[quantiles, np.nextafter(common, np.inf)])


def strips_of(edges: Floats, scores: Floats) -> tuple[Ints, Floats, Floats]:
    """Return each score's strip, and each strip's lowest and highest score."""
    strips = np.empty(len(scores), dtype=np.int32)
    lows = np.full(len(edges) + 1, np.inf)
    highs = np.full(len(edges) + 1, -np.inf)
    # Arrays may arrive read-only or strided, for which the kernel would be compiled anew.
    kernels.tallies.locate(
        np.array(edges), np.require(scores, np.float64, ["C", "W"]), strips, lows, highs
    )
    return strips, lows, highs


def _cells_and_extremes(
    edges: Sequence[Floats], block: Block
) -> tuple[Ints, tuple[Floats, ...], tuple[Floats, ...]]:
    """Return each event's index in the flattened grid, and the block's `lows` and `highs`."""
    strips, lows, highs = zip(*map(strips_of, edges, block.values))
    if len(edges) == 1:
        return strips[0], lows, highs
    cells_per_row = np.int32(len(edges[1]) + 1)
    return strips[0] * cells_per_row + strips[1], lows, highs


def _tally(edges: tuple[Floats, ...], block: Block) -> Grid:
    """Return the grid of one partition's events."""
    cells, lows, highs = _cells_and_extremes(edges, block)
    events = block.events
    class_count = len(events.axes.labels)
    shape = (*map(len, lows), class_count)
    cell_and_class = cells.astype(np.intp) * class_count + events.codes
    sizes = np.bincount(cell_and_class, minlength=np.prod(shape))
    if events.weights is None:
        weights = sizes
    else:
        weights = np.bincount(cell_and_class, events.weights, len(sizes))
    return Grid(
        edges=edges,
        weights=weights.astype(np.float64).reshape(shape),
        sizes=sizes.reshape(shape).sum(axis=-1),
        lows=lows,
        highs=highs,
        dropped=block.dropped,
    )


def _added(*grids: Grid) -> Grid:
    """Return the grid of all the events of several grids that have the same edges."""
    return Grid(
        edges=grids[0].edges,
        weights=functools.reduce(np.add, [grid.weights for grid in grids]),
        sizes=functools.reduce(np.add, [grid.sizes for grid in grids]),
        lows=_combined_by_axis(np.minimum, [grid.lows for grid in grids]),
        highs=_combined_by_axis(np.maximum, [grid.highs for grid in grids]),
        dropped=functools.reduce(np.add, [grid.dropped for grid in grids]),
    )


def _combined_by_axis(
    combine: np.ufunc, by_grid: Iterable[tuple[Floats, ...]]
) -> tuple[Floats, ...]:
    return tuple(functools.reduce(combine, on_one_axis) for on_one_axis in zip(*by_grid))


@dataclass(frozen=True, eq=False)
class ReducedEvents:
    """Weighted events that are few enough for memory, with a row of `scores` for each axis."""

    scores: Floats
    codes: Ints
    weights: Floats

    def events(self, axes: Axes) -> Events:
        """Return their truth and weights, without the scores."""
        return Events(axes, self.codes, self.weights)


def reduced_events(
    stream: Stream, grid: Grid, wanted: Mask, spanned: Sequence[Mask] | None = None
) -> ReducedEvents:
    """Return the real events of the `wanted` cells, and stand-ins for the others.

    Half of a cell's weight stands at its lowest scores and half at its highest, so that a cut at
    the edge of a strip falls between the same scores as among the real events. In a strip that is
    not `spanned`, all of it stands at the lowest, and no cut can fall inside.
    """
    highs = grid.highs if spanned is None else tuple(map(np.where, spanned, grid.highs, grid.lows))
    parts = _stand_ins(grid, ~wanted, ends=(grid.lows, highs))
    if grid.sizes[wanted].sum() > MAX_FETCHED:
        raise InputError(
            f"So many cuts are nearly the best that over {MAX_FETCHED:,} events would have to be "
            "fetched to tell them apart. Round the scores, or evaluate a sample."
        )
    if wanted.any():
        fetches = stream.each(functools.partial(_fetch, grid.edges, wanted))
        parts += computed(stream.client, fetches)
    if not grid.sizes.any():
        # There are no events to merge.
        return parts[0]
    return _merged(parts)


def _stand_ins(
    grid: Grid, replaced: Mask, ends: tuple[Sequence[Floats], Sequence[Floats]]
) -> list[ReducedEvents]:
    """Return, for each of the two ends, events with half the weights of the `replaced` cells.

    An end has a score for each strip of each axis.
    """
    *strips_by_axis, codes = np.nonzero(grid.weights * replaced[..., None])
    half_weights = grid.weights[*strips_by_axis, codes] / 2
    halves = []
    for end in ends:
        scores = [strip_scores[strips] for strip_scores, strips in zip(end, strips_by_axis)]
        halves.append(ReducedEvents(np.array(scores), codes, half_weights))
    return halves


def _fetch(edges: tuple[Floats, ...], wanted: Mask, block: Block) -> ReducedEvents:
    """Return one partition's events that lie in the wanted cells."""
    rows = np.flatnonzero(wanted.ravel()[_cells_and_extremes(edges, block)[0]])
    events = block.events.take(rows)
    scores = np.array([system_scores[rows] for system_scores in block.values])
    return ReducedEvents(scores, events.codes, events.weights_or_ones)


def _merged(parts: list[ReducedEvents]) -> ReducedEvents:
    """Return the parts together, in an order that does not depend on the partitions.

    Events with the same scores and class become one, with the sum of their weights.
    """
    # Adding zero turns −0 into 0.
    scores = np.concatenate([part.scores for part in parts], axis=1) + 0.0
    codes = np.concatenate([part.codes for part in parts])
    groups, examples = group_rows(np.column_stack([*(Line(row).ranks for row in scores), codes]))
    weights = np.bincount(groups, np.concatenate([part.weights for part in parts]), len(examples))
    return ReducedEvents(scores[:, examples], codes[examples], weights.astype(np.float64))
