"""Counts on a grid over one score or two, and the few weighted events that stand in for them."""

import functools
from collections.abc import Sequence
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

# A search refines its grid until this few events can matter, and fetches no more than the limit.
FEW_EVENTS, MAX_FETCHED = 5_000_000, 30_000_000
MOST_REFINEMENTS = 8
_MAGNITUDE = 2**63 - 1


@dataclass(frozen=True, eq=False)
class Grid:
    """On each axis, strip s holds the scores from `edges[s − 1]` up to but not `edges[s]`.

    `weights` has an axis for each score and a last one for the classes, and `sizes` counts the
    events. `lows` and `highs` are each strip's extreme scores: inf and −inf if it is empty.
    """

    edges: tuple[Floats, ...]
    weights: Floats
    sizes: Ints
    lows: tuple[Floats, ...]
    highs: tuple[Floats, ...]
    dropped: Ints

    @staticmethod
    def over(stream: Stream, edges: Sequence[Floats]) -> "Grid":
        grid: Grid = stream.total(functools.partial(_tally, tuple(edges)), _added)
        return grid

    @property
    def totals(self) -> Floats:
        return np.asarray(self.weights.reshape(-1, self.weights.shape[-1]).sum(axis=0))

    def divisible(self, axis: int = 0) -> Mask:
        """Which strips have a cut inside them."""
        return self.lows[axis] < self.highs[axis]

    def edges_within(self, axis: int, loads: Floats, budget: int) -> Floats:
        """About `budget` new edges, shared among the strips by their loads."""
        strips = np.flatnonzero((loads > 0) & self.divisible(axis))
        shares = loads[strips] / max(loads[strips].sum(), 1e-300)
        counts = np.floor(shares * budget + 0.5).astype(int)
        strips, steps = np.repeat(strips, counts), np.repeat(counts, counts)
        along = (np.arange(len(strips)) - np.repeat(np.cumsum(counts) - counts, counts) + 1) / (
            steps + 1
        )
        # Evenly spaced among the floats, so that infinite or lopsided strips shrink as well.
        low, high = _keys(self.lows[axis][strips]), _keys(self.highs[axis][strips])
        keys = low + 1 + 2 * ((high // 2 - low // 2) * along).astype(np.int64)
        return _floats(np.minimum(keys, high))


def _keys(scores: Floats) -> Ints:
    bits = scores.view(np.int64)
    return np.where(bits < 0, -(bits & _MAGNITUDE), bits)


def _floats(keys: Ints) -> Floats:
    return np.asarray(np.sign(keys) * np.abs(keys).view(np.float64))


def first_edges(sample: Floats, count: int) -> Floats:
    """Quantiles of a sample. A score that is common gets a strip of its own."""
    ordered = np.sort(sample[~np.isnan(sample)])
    picked = ordered[:: -(-len(ordered) // count) or 1]
    common = picked[1:][picked[1:] == picked[:-1]]
    with np.errstate(over="ignore"):
        return np.unique(np.r_[picked, np.nextafter(common, np.inf)])


def strips_of(edges: Floats, scores: Floats) -> tuple[Ints, Floats, Floats]:
    """Each score's strip, and each strip's extremes."""
    strips = np.empty(len(scores), dtype=np.int32)
    lows, highs = np.full(len(edges) + 1, np.inf), np.full(len(edges) + 1, -np.inf)
    kernels.tallies.locate(
        np.array(edges), np.require(scores, np.float64, ["C", "W"]), strips, lows, highs
    )
    return strips, lows, highs


def _cells(
    edges: Sequence[Floats], block: Block
) -> tuple[Ints, tuple[Floats, ...], tuple[Floats, ...]]:
    strips, lows, highs = zip(*map(strips_of, edges, block.values))
    cells = strips[0] if len(edges) == 1 else strips[0] * np.int32(len(edges[1]) + 1) + strips[1]
    return cells, lows, highs


def _tally(edges: tuple[Floats, ...], block: Block) -> Grid:
    (cells, lows, highs), events = _cells(edges, block), block.events
    shape = (*map(len, lows), len(events.axes.labels))
    slots = cells.astype(np.intp) * shape[-1] + events.codes
    sizes = np.bincount(slots, minlength=np.prod(shape))
    weights = sizes if events.weights is None else np.bincount(slots, events.weights, len(sizes))
    return Grid(
        edges,
        weights.astype(np.float64).reshape(shape),
        sizes.reshape(shape).sum(axis=-1),
        lows,
        highs,
        block.dropped,
    )


def _added(*grids: Grid) -> Grid:
    def across(name: str, combine: np.ufunc) -> tuple[Floats, ...]:
        return tuple(
            functools.reduce(combine, own) for own in zip(*(getattr(grid, name) for grid in grids))
        )

    weights, sizes, dropped = (
        functools.reduce(np.add, [getattr(grid, name) for grid in grids])
        for name in ("weights", "sizes", "dropped")
    )
    return Grid(
        grids[0].edges,
        weights,
        sizes,
        across("lows", np.minimum),
        across("highs", np.maximum),
        dropped,
    )


@dataclass(frozen=True, eq=False)
class Reduced:
    """Weighted events, with a row of `scores` for each axis."""

    scores: Floats
    codes: Ints
    weights: Floats

    def events(self, axes: Axes) -> Events:
        return Events(axes, self.codes, self.weights)


def reduced(
    stream: Stream, grid: Grid, wanted: Mask, spanned: Sequence[Mask] | None = None
) -> Reduced:
    """The real events of the `wanted` cells, and stand-ins for the others.

    Half of a cell's weight stands at its lowest scores and half at its highest, so that a cut at
    the edge of a strip falls between the same scores as among the real events. In a strip that is
    not `spanned`, all of it stands at the lowest, and no cut can fall inside.
    """
    *strips, codes = np.nonzero(grid.weights * ~wanted[..., None])
    tops = grid.highs if spanned is None else tuple(map(np.where, spanned, grid.highs, grid.lows))
    parts = [
        Reduced(
            np.array([own[at] for own, at in zip(ends, strips)]),
            codes,
            grid.weights[*strips, codes] / 2,
        )
        for ends in (grid.lows, tops)
    ]
    if grid.sizes[wanted].sum() > MAX_FETCHED:
        raise InputError(
            f"So many cuts are nearly the best that over {MAX_FETCHED:,} events would have to be "
            "fetched to tell them apart. Round the scores, or evaluate a sample."
        )
    if wanted.any():
        parts += computed(stream.client, stream.each(functools.partial(_fetch, grid.edges, wanted)))
    return _merged(parts) if grid.sizes.any() else parts[0]


def _fetch(edges: tuple[Floats, ...], wanted: Mask, block: Block) -> Reduced:
    rows = np.flatnonzero(wanted.ravel()[_cells(edges, block)[0]])
    events = block.events.take(rows)
    return Reduced(
        np.array([own[rows] for own in block.values]), events.codes, events.weights_or_ones
    )


def _merged(parts: list[Reduced]) -> Reduced:
    """Equal events become one, in an order that does not depend on the partitions."""
    scores = np.concatenate([own.scores for own in parts], axis=1) + 0.0
    codes = np.concatenate([own.codes for own in parts])
    groups, examples = group_rows(np.column_stack([*(Line(own).ranks for own in scores), codes]))
    weights = np.bincount(groups, np.concatenate([own.weights for own in parts]), len(examples))
    return Reduced(scores[:, examples], codes[examples], weights.astype(np.float64))
