"""Counts on a grid over one score or two, in each fold."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.partitioned.blocks import Block, View
from rocfold.partitioned.buffers import reused_empty
from rocfold.partitioned.plans import Plan, Query, asked
from rocfold.partitioned.sums import Sums, added_sums, combined_keys
from rocfold.runtime.caching import cached_property

# A search refines its grid until this few events can matter.
FEW_EVENTS = 2_000_000
MOST_REFINEMENTS = 8
# A strip that is too full is split into this many times the strips that it would just fill.
_OVERSPLIT = 8
# All the bits of a float but its sign.
_MAGNITUDE_BITS = 2**63 - 1
# Stands in for a total load of zero, so that it can be divided by.
_TINY_LOAD = 1e-300

# The fold that a search must not see, or None for the search on all the events.
Fold = int | None


@dataclass(frozen=True, eq=False)
class Grid:
    """Some events, counted in strips of each score. Strips cross in cells.

    On each axis, strip s holds the scores from `edges[s − 1]` up to but not `edges[s]`.
    `weights` has an axis for each score and a last one for the classes, and `sizes` counts the
    events. `lows` and `highs` are each strip's extreme scores: inf and −inf if it is empty.
    """

    edges: tuple[Floats, ...]
    weights: Floats
    sizes: Ints
    lows: tuple[Floats, ...]
    highs: tuple[Floats, ...]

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


@dataclass(frozen=True, eq=False)
class FoldedGrid:
    """The counts of a view's scores by cell, fold and class, from which each search has its grid.

    The keys of the `sums` index an array of that `shape`. For each axis, `ends` has the lowest and
    highest score by strip and fold. `dropped` counts lost rows, as in a `Block`.
    """

    view: View
    edges: tuple[Floats, ...]
    shape: tuple[int, ...]
    sums: Sums
    ends: tuple[Floats, ...]
    dropped: Ints

    @staticmethod
    def over(view: View, edges: Sequence[Floats]) -> Plan["FoldedGrid"]:
        """Return the grid with these edges for each score, from one pass."""
        return asked(Query(view.names, functools.partial(_tally, view, tuple(edges)), _added))

    @property
    def is_weighted(self) -> bool:
        """Whether the events have weights."""
        return bool(self.sums.totals)

    @cached_property
    def whole(self) -> Grid:
        """The grid of all the events."""
        return self.of_folds(range(self.shape[-2]))

    def without(self, fold: Fold) -> Grid:
        """Return the grid of the events outside a fold. Not even its ends show any inside."""
        if fold is None:
            return self.whole
        return self.of_folds([other for other in range(self.shape[-2]) if other != fold])

    @property
    def fold_sizes(self) -> Ints:
        """The number of events, with a row for each fold and a column for each class."""
        shape = self.shape[-2:]
        sizes = np.bincount(self.sums.keys % math.prod(shape), self.sums.sizes, math.prod(shape))
        return sizes.astype(np.int64).reshape(shape)

    @cached_property
    def _digits(self) -> tuple[Ints, Ints, Ints]:
        """Each key's cell, fold and class."""
        *_, fold_count, class_count = self.shape
        rest, codes = np.divmod(self.sums.keys, class_count)
        cells, folds = np.divmod(rest, fold_count)
        return cells, folds, codes

    def of_folds(self, kept: Sequence[int]) -> Grid:
        """Return the grid of the events in these folds."""
        *plane, fold_count, class_count = self.shape
        is_kept = np.isin(np.arange(fold_count), kept)
        cells, folds, codes = self._digits
        counts = is_kept[folds]
        weights = np.bincount(
            cells * class_count + codes, self.sums.weights * counts, math.prod(plane) * class_count
        )
        sizes = np.bincount(cells, self.sums.sizes * counts, math.prod(plane))
        return Grid(
            edges=self.edges,
            weights=np.asarray(weights, dtype=np.float64).reshape(*plane, class_count),
            sizes=sizes.astype(np.int64).reshape(plane),
            lows=tuple(ends[:, is_kept, 0].min(axis=1) for ends in self.ends),
            highs=tuple(ends[:, is_kept, 1].max(axis=1) for ends in self.ends),
        )


def split_until(folded: FoldedGrid, load_of: Callable[[Grid], Floats]) -> Plan[FoldedGrid]:
    """Return one score's grid, refined until no strip that can be split has a load above 1."""
    while True:
        grid = folded.whole
        loads = load_of(grid)
        overloads = np.where(grid.divisible() & (loads > 1), loads, 0)
        if not overloads.any():
            return folded
        edges = grid.edges_within(0, overloads, _OVERSPLIT * int(overloads.sum()))
        folded = yield from FoldedGrid.over(folded.view, [np.union1d(grid.edges[0], edges)])


def _to_ordinals(scores: Floats) -> Ints:
    """Return each score's signed place among all floats, in which neighbours differ by 1."""
    bits = scores.view(np.int64)
    return np.where(bits < 0, -(bits & _MAGNITUDE_BITS), bits)


def _from_ordinals(ordinals: Ints) -> Floats:
    return np.asarray(np.sign(ordinals) * np.abs(ordinals).view(np.float64))


def first_edges(sample: Floats, count: int) -> Floats:
    """Return about `count` quantiles of a sample, and zero. A common score gets its own strip."""
    ordered = np.sort(sample[~np.isnan(sample)])
    stride = max(1, math.ceil(len(ordered) / count))
    quantiles = ordered[::stride]
    common = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    # The next float after the largest one is infinity.
    with np.errstate(over="ignore"):
        return np.unique(np.r_[quantiles, np.nextafter(common, np.inf), 0.0])


def as_kernel_input(scores: Cells) -> Floats:
    """Return the scores as read-only floats in one piece, so that kernels compile just once."""
    view = np.ascontiguousarray(scores, dtype=np.float64).view()
    view.flags.writeable = False
    return view


def strips_of(edges: Floats, scores: Cells) -> Ints:
    """Return each score's strip."""
    strips = reused_empty(len(scores), np.int32)
    kernels.strips.locate(np.array(edges), as_kernel_input(scores), strips)
    return strips


def _tally(view: View, edges: tuple[Floats, ...], block: Block) -> FoldedGrid:
    """Return the grid of one partition's events."""
    block, scores = view.of(block)
    events = block.events
    fold_count = block.dealer.hands
    strips = list(map(strips_of, edges, scores))
    ends = tuple(np.tile([np.inf, -np.inf], (len(own) + 1, fold_count, 1)) for own in edges)
    for own_strips, own_scores, own_ends in zip(strips, scores, ends):
        kernels.strips.widen_ends(own_strips, block.folds, as_kernel_input(own_scores), own_ends)
    shape = (*map(len, ends), fold_count, len(events.axes.labels))
    keys = combined_keys([*strips, block.folds, events.codes], shape)
    sums = Sums.of(keys, math.prod(shape), [] if events.weights is None else [events.weights])
    return FoldedGrid(view, edges, shape, sums, ends, block.dropped)


def _added(*grids: FoldedGrid) -> FoldedGrid:
    """Return the grid of all the events of several grids that have the same edges."""
    return replace(
        grids[0],
        sums=added_sums(*(grid.sums for grid in grids)),
        ends=tuple(map(_widest, zip(*(grid.ends for grid in grids)))),
        dropped=functools.reduce(np.add, [grid.dropped for grid in grids]),
    )


def _widest(ends: Sequence[Floats]) -> Floats:
    stacked = np.array(ends)
    return np.stack([stacked[..., 0].min(axis=0), stacked[..., 1].max(axis=0)], axis=-1)
