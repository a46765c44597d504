"""The few weighted events that stand in for all of them in a search."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import LABELS
from rocfold.partitioned.blocks import Block, View
from rocfold.partitioned.grids import Fold, FoldedGrid, Grid, strips_of
from rocfold.partitioned.plans import Fetch, Plan, asked
from rocfold.partitioned.sums import combined_keys
from rocfold.policies.base import BarePolicy

# If a search cannot narrow the events to few, it still fetches no more than this many.
MAX_FETCHED = 30_000_000


@dataclass(frozen=True, eq=False)
class ReducedEvents:
    """Weighted events that are few enough for memory, with a row of `scores` for each axis."""

    scores: Floats
    codes: Ints
    weights: Floats

    def events(self, axes: Axes) -> Events:
        """Return their truth and weights, without the scores."""
        return Events(axes, self.codes, self.weights)


def totals_as_events(axes: Axes, totals: Floats) -> Events:
    """Return one event of each class, with the whole weight of that class."""
    return Events(axes, np.arange(len(totals)), totals)


@dataclass(frozen=True, eq=False)
class _Fetched:
    """Real events in the order of their rows, with each one's index in the flattened grid."""

    scores: Floats
    codes: Ints
    weights: Floats | None
    folds: Ints
    cells: Ints

    def __sizeof__(self) -> int:
        # Dask spills only what it knows to be large.
        return sum(array.nbytes for array in vars(self).values() if array is not None)


@dataclass(frozen=True, eq=False)
class Narrowed:
    """A grid, and the real events of the cells that are `wanted` by the search without each fold.

    Each search's own events are made only when they are needed, so that one set is held at a time.
    """

    grid: FoldedGrid
    wanted: dict[Fold, Mask]
    fetched: _Fetched | None

    def without(self, fold: Fold, spanned: list[Mask] | None = None) -> ReducedEvents:
        """Return the real events of that search's cells, and stand-ins for its other events."""
        wanted = self.wanted[fold]
        others = stand_ins(self.grid.without(fold), ~wanted, spanned)
        fetched = self.fetched
        if fetched is None:
            return others
        is_taken = wanted.ravel()[fetched.cells]
        if fold is not None:
            is_taken &= fetched.folds != fold
        rows = np.flatnonzero(is_taken)
        weights = np.ones(len(rows)) if fetched.weights is None else fetched.weights[rows]
        return ReducedEvents(
            scores=np.concatenate([others.scores, fetched.scores.take(rows, axis=1)], axis=1),
            codes=np.concatenate([others.codes, fetched.codes[rows]]),
            weights=np.concatenate([others.weights, weights]),
        )

    def held_out_counts(self, policies: Sequence[BarePolicy]) -> Floats | None:
        """Return the confusion of each fold under its own policy for the grid's one system.

        It is None if a cut falls among events that were not fetched, and so needs a pass.
        """
        (name,) = self.grid.view.names
        (source,) = policies[0].inputs
        counts = np.zeros((self.grid.shape[-1], len(policies[0].decisions)))
        fetched = self.fetched
        is_fetched = functools.reduce(np.logical_or, self.wanted.values())
        for fold, policy in enumerate(policies):
            others = stand_ins(self.grid.of_folds([fold]), ~is_fetched)
            (scores,) = others.scores
            decided = policy.decide({name: scores.astype(int) if source.form == LABELS else scores})
            at_lows, at_highs = np.split(decided, 2)
            if (at_lows != at_highs).any():
                return None
            np.add.at(counts, (others.codes, decided), others.weights)
            if fetched is not None:
                rows = np.flatnonzero(fetched.folds == fold)
                decided = policy.decide({name: fetched.scores[0, rows]})
                weights = 1.0 if fetched.weights is None else fetched.weights[rows]
                np.add.at(counts, (fetched.codes[rows], decided), weights)
        return counts


def narrowed_to(grid: FoldedGrid, wanted: dict[Fold, Mask]) -> Plan[Narrowed]:
    """Fetch the events that any of the searches wants, in one pass if there are some."""
    by_any = functools.reduce(np.logical_or, wanted.values())
    size = grid.whole.sizes[by_any].sum()
    if size > MAX_FETCHED:
        fewer_folds = ", set `folds=` to 0" if len(wanted) > 1 else ""
        raise InputError(
            f"So many cuts are nearly the best that over {MAX_FETCHED:,} events would have to be "
            f"fetched to tell them apart. Round the scores{fewer_folds}, or evaluate a sample."
        )
    if not size:
        return Narrowed(grid, wanted, None)
    fetch = functools.partial(_fetch, grid.view, grid.edges, np.packbits(by_any))
    return Narrowed(grid, wanted, (yield from asked(Fetch(grid.view.names, fetch, _joined))))


def stand_ins(
    grid: Grid, replaced: Mask | None = None, spanned: list[Mask] | None = None
) -> ReducedEvents:
    """Return weighted events that stand for the `replaced` cells, or for the whole grid.

    Half of a cell's weight stands at its lowest scores and half at its highest, so that a cut at
    the edge of a strip falls between the same scores as among the real events. In a strip that is
    not `spanned`, all of it stands at the lowest, and no cut can fall inside.
    """
    highs = grid.highs if spanned is None else tuple(map(np.where, spanned, grid.highs, grid.lows))
    weights = grid.weights if replaced is None else grid.weights * replaced[..., None]
    *strips_by_axis, codes = np.nonzero(weights)
    scores = [
        np.r_[own_lows[strips], own_highs[strips]]
        for own_lows, own_highs, strips in zip(grid.lows, highs, strips_by_axis)
    ]
    half_weights = weights[*strips_by_axis, codes] / 2
    # Adding zero turns −0 into 0.
    return ReducedEvents(np.array(scores) + 0.0, np.tile(codes, 2), np.tile(half_weights, 2))


def _fetch(view: View, edges: tuple[Floats, ...], wanted_bits: Ints, block: Block) -> _Fetched:
    """Return one partition's events that lie in the wanted cells."""
    block, scores = view.of(block)
    shape = [len(own) + 1 for own in edges]
    wanted = np.unpackbits(wanted_bits.view(np.uint8), count=math.prod(shape)).view(np.bool_)
    if len(edges) == 1:
        # The wanted strips mostly lie together, so that two comparisons rule out most events.
        first, last = np.flatnonzero(wanted)[[0, -1]]
        low, high = np.r_[-np.inf, edges[0], np.inf][[first, last + 1]]
        near = np.flatnonzero((scores[0] >= low) & (scores[0] <= high))
        cells = strips_of(edges[0], scores[0][near])
        rows = near[wanted[cells]]
        cells = cells[wanted[cells]]
    else:
        cells = combined_keys(list(map(strips_of, edges, scores)), shape)
        rows = np.flatnonzero(wanted[cells])
        cells = cells[rows]
    events = block.events.take(rows)
    return _Fetched(
        scores=np.array(view.exactly_at(block, rows)) + 0.0,
        codes=events.codes,
        weights=events.weights,
        folds=block.folds[rows],
        cells=cells,
    )


def _joined(*parts: _Fetched) -> _Fetched:
    weights = [part.weights for part in parts if part.weights is not None]
    return _Fetched(
        scores=np.concatenate([part.scores for part in parts], axis=1),
        codes=np.concatenate([part.codes for part in parts]),
        weights=np.concatenate(weights) if weights else None,
        folds=np.concatenate([part.folds for part in parts]),
        cells=np.concatenate([part.cells for part in parts]),
    )
