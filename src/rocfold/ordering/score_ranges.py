"""Two classes' events, dealt into ranges of their score.

Each range can then be sorted within the cache, and on its own core. `kernels.ranges` explains the
keys, cells and tags.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.ordering.lines import sort_keys, sort_order
from rocfold.runtime.threads import Result, run_each, slices

# Ranges come in pairs, one for each sign, and most pairs have events in only one of the two.
_EVENTS_PER_PAIR = 1 << 15
_MOST_PAIRS = 1024
_SAMPLES_PER_PAIR = 16
# The table of cells has at most 2 to this power entries.
_CELL_BITS = 15
# Up to this share of a range's events, a class is rare there.
_RARE_SHARE = 0.3
_MAGNITUDE = 2**63 - 1


class _CellTable(NamedTuple):
    """The three arguments by which `kernels.ranges` finds a score's range, in their order."""

    table: Ints
    low: int
    shift: int


class ScoreRanges:
    """The ranges that hold events, numbered from the highest scores down.

    `sizes` has each range's numbers of negatives and positives, and `under_zero` says whether its
    scores are under zero. `dealt` holds the events, range after range: a tag each if there are no
    weights, and otherwise a row of scores and a row of signed weights.
    """

    def __init__(self, scores: Floats, is_positive: Mask, weights: Floats | None) -> None:
        scores = np.ascontiguousarray(scores)
        is_positive = np.ascontiguousarray(is_positive)
        bits = scores.view(np.int64)
        # The events are counted and dealt in parts, each on its own thread.
        parts = slices(len(scores))
        pairs = min(_MOST_PAIRS, 1 + len(scores) // _EVENTS_PER_PAIR)
        cells = _cell_table(bits, pairs)
        counts = _count_events(bits, is_positive, cells, parts, ranges=2 * pairs)

        # The highest range comes first in `dealt`, and each part has its own stretch of each range.
        by_part = counts.sum(axis=2)
        ends = np.cumsum(by_part.sum(axis=0)[::-1])[::-1]
        next_free = ends - np.cumsum(by_part[::-1], axis=0)[::-1]
        filled = np.flatnonzero(by_part.any(axis=0))[::-1]
        self._spans = list(map(slice, next_free[0, filled].tolist(), ends[filled].tolist()))
        self._part_count = len(parts)
        self.under_zero: list[bool] = (filled % 2 == 0).tolist()
        self.sizes: Ints = counts.sum(axis=0)[filled]
        self.dealt: Cells
        if weights is None:
            self.dealt = np.empty(len(bits), np.int64)
        else:
            self.dealt = np.empty((2, len(bits)))

        def deal(part: int) -> None:
            rows = parts[part]
            if weights is None:
                kernels.ranges.deal_tags(
                    bits[rows], is_positive[rows], *cells, next_free[part], self.dealt
                )
            else:
                kernels.ranges.deal_weighted(
                    scores[rows],
                    is_positive[rows],
                    weights[rows],
                    *cells,
                    next_free[part],
                    self.dealt,
                )

        run_each(deal, range(len(parts)))

    def sorted_tags(self, index: int) -> Ints:
        """Sort the tags of a range of unweighted events in place, and return a view of them."""
        tags: Ints = self.dealt[self._spans[index]]
        sort_keys(tags)
        return tags

    def twice_ordered_pairs(self, index: int) -> int:
        """Return twice a range's pairs in which the positive is higher, with a tie as half.

        The events must be unweighted and of both classes. It uses up the range's tags.
        """
        negatives, positives = self.sizes[index].tolist()
        rare_count = min(negatives, positives)
        if rare_count > _RARE_SHARE * (negatives + positives):
            return kernels.ranges.twice_ordered_pairs(self.sorted_tags(index))
        # Only the rare class is sorted, and the other's events are looked up among its own.
        tags = self.dealt[self._spans[index]]
        rare = np.empty(rare_count + 1, dtype=np.int64)
        kernels.ranges.split_off(tags, int(positives < negatives), rare)
        rare[-1] = _MAGNITUDE
        sort_keys(rare[:-1])
        twice_under = kernels.ranges.twice_under(rare, tags[:-rare_count])
        return (
            2 * int(negatives * positives) - twice_under if positives < negatives else twice_under
        )

    def accumulate(self, index: int, levels: Floats, false_alarms: Floats, hits: Floats) -> int:
        """Write the curve of a range of weighted events, and return its number of levels.

        The levels descend, and the sums of weights count the events of this range alone.
        """
        scores, signed_weights = self.dealt[:, self._spans[index]]
        order, ordered = sort_order(scores)
        return kernels.ranges.accumulate(ordered, order, signed_weights, levels, false_alarms, hits)

    def map(self, function: Callable[[int], Result]) -> list[Result]:
        """Return `function` of each range's index, in order.

        Neighbouring ranges go to one thread, which then has its memory to itself.
        """

        def run_group(indices: Ints) -> list[Result]:
            return [function(index) for index in indices.tolist()]

        count = len(self._spans)
        groups = np.array_split(range(count), min(count, self._part_count))
        return [result for results in run_each(run_group, groups) for result in results]


def _cell_table(bits: Ints, pairs: int) -> _CellTable:
    """Return a table that spreads a sample of the scores evenly over this many pairs of ranges."""
    stride = max(1, len(bits) // (_SAMPLES_PER_PAIR * pairs))
    sample = bits[::stride]
    half_keys = np.where(sample < 0, -(sample & _MAGNITUDE), sample) >> 1
    low = int(half_keys.min())
    shift = max(0, (int(half_keys.max()) - low).bit_length() - _CELL_BITS)
    cell_sizes = np.bincount((half_keys - low) >> shift)
    # A cell's pair follows from the share of the sample that lies under it.
    pair_of_cell = (np.cumsum(cell_sizes) - cell_sizes) * pairs // len(half_keys)
    return _CellTable((2 * pair_of_cell).astype(np.uint16), low, shift)


def _count_events(
    bits: Ints, is_positive: Mask, cells: _CellTable, parts: list[slice], ranges: int
) -> Ints:
    """Return the number of events by part, range and class."""
    counts = np.zeros((len(parts), ranges, 2), dtype=np.int64)

    def count(part: int) -> None:
        rows = parts[part]
        kernels.ranges.count(bits[rows], is_positive[rows], *cells, counts[part].ravel())

    run_each(count, range(len(parts)))
    return counts
