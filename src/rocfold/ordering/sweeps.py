"""Two classes in order of one score: every threshold's counts, and the area under their curve.

Many events are first dealt into ranges of the score. Each range is then sorted within the cache,
and on its own core.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.ordering.lines import sort_keys, sort_order
from rocfold.runtime.threads import Result, run_each, slices

_EVENTS_PER_RANGE, _MOST_RANGES = 1 << 15, 1024
_SAMPLES_PER_RANGE = 16
_CELL_BITS = 15
_FEW_EVENTS = 20_000


@dataclass(frozen=True, eq=False)
class Sweep:
    """The distinct scores, descending, and the weight of each class at or above each.

    The counts have one more entry than `levels`: they start from no alarms at all.
    """

    levels: Floats
    false_alarms: Floats
    hits: Floats


class _Ranges:
    """The ranges that hold events, from the highest scores down."""

    def __init__(self, scores: Floats, is_positive: Mask, weights: Floats | None) -> None:
        scores, is_positive = np.ascontiguousarray(scores), np.ascontiguousarray(is_positive)
        bits, parts = scores.view(np.int64), slices(len(scores))
        pairs = min(_MOST_RANGES, 1 + len(scores) // _EVENTS_PER_RANGE)
        cells, counts = _cells(bits, pairs), np.zeros((len(parts), 2 * pairs, 2), dtype=np.int64)

        def count(part: int) -> None:
            rows = parts[part]
            kernels.ranges.count(bits[rows], is_positive[rows], *cells, counts[part].ravel())

        run_each(count, range(len(parts)))
        by_part, self._pieces = counts.sum(axis=2), len(parts)
        ends = np.cumsum(by_part.sum(axis=0)[::-1])[::-1]
        places = ends - np.cumsum(by_part[::-1], axis=0)[::-1]
        filled = np.flatnonzero(by_part.any(axis=0))[::-1]
        self._rows = list(map(slice, places[0, filled].tolist(), ends[filled].tolist()))
        self.under_zero, self.sizes = (filled % 2 == 0).tolist(), counts.sum(axis=0)[filled]
        self.dealt: Any = (
            np.empty(len(bits), np.int64) if weights is None else np.empty((2, len(bits)))
        )

        def deal(part: int) -> None:
            rows, into = parts[part], (*cells, places[part], self.dealt)
            if weights is None:
                kernels.ranges.deal_tags(bits[rows], is_positive[rows], *into)
            else:
                kernels.ranges.deal_weighted(scores[rows], is_positive[rows], weights[rows], *into)

        run_each(deal, range(len(parts)))

    def sorted_tags(self, index: int) -> Ints:
        tags: Ints = self.dealt[self._rows[index]]
        sort_keys(tags)
        return tags

    def accumulate(self, index: int, outputs: Sequence[Floats]) -> int:
        scores, weights = self.dealt[:, self._rows[index]]
        order, ordered = sort_order(scores)
        return kernels.ranges.accumulate(ordered, order, weights, *outputs)

    def each(self, function: Callable[[int], Result]) -> list[Result]:
        """In order. Neighbouring ranges go to one thread, which then has its memory to itself."""
        groups = np.array_split(range(len(self._rows)), min(len(self._rows), self._pieces))
        done = run_each(lambda group: list(map(function, group.tolist())), groups)
        return [result for results in done for result in results]


def _cells(bits: Ints, pairs: int) -> tuple[Ints, int, int]:
    """The table, low key and shift of `kernels.ranges`, such that a sample fills ranges evenly."""
    sample = bits[:: max(1, len(bits) // (_SAMPLES_PER_RANGE * pairs))]
    keys = np.where(sample < 0, -(sample & (2**63 - 1)), sample) >> 1
    low = int(keys.min())
    shift = max(0, (int(keys.max()) - low).bit_length() - _CELL_BITS)
    sizes = np.bincount((keys - low) >> shift)
    return (2 * ((np.cumsum(sizes) - sizes) * pairs // len(keys))).astype(np.uint16), low, shift


def sweep(
    scores: Floats,
    is_positive: Mask,
    weights: Floats | None,
    hopeful: Callable[[Floats, Floats], Mask] | None = None,
) -> Sweep:
    """A search may pass `hopeful`, to have some levels left out and never sorted.

    It is given the false alarms and hits at the ends of runs of levels, and says which runs matter.
    """
    if len(scores) <= _FEW_EVENTS:
        return _short_sweep(scores, is_positive, weights)
    ranges = _Ranges(scores, is_positive, weights)
    above = np.vstack([[0, 0], np.cumsum(ranges.sizes, axis=0)])
    kept = np.ones(len(ranges.sizes), dtype=bool)
    if hopeful is not None and weights is None:
        kept[1:-1] = hopeful(above[:, 0] * 1.0, above[:, 1] * 1.0)[1:-1]
    # Each range writes where it would start if no scores were tied.
    *starts, size = np.cumsum([0, *ranges.sizes.sum(axis=1) * kept]).tolist()
    # Fresh memory is much of the cost, so each range's levels take the place of its tags.
    in_place = weights is None and kept.all()
    levels = ranges.dealt.view(np.float64) if in_place else np.empty(size)
    false_alarms, hits = np.empty(size + 1), np.empty(size + 1)
    false_alarms[0] = hits[0] = 0
    columns = levels, false_alarms[1:], hits[1:]

    def fill(index: int) -> int:
        if not kept[index]:
            return 0
        own, alarms, found = (column[starts[index] :] for column in columns)
        if weights is not None:
            return ranges.accumulate(index, (own, alarms, found))
        tags, under_zero = ranges.sorted_tags(index).copy(), ranges.under_zero[index]
        return kernels.ranges.read_tags(
            tags, under_zero, above[index], own.view(np.int64), alarms, found
        )

    counts = ranges.each(fill)

    def close_up(place: int) -> None:
        column, end = columns[place], 0
        for start, count in zip(starts, counts):
            if weights is not None and place and end:
                column[start : start + count] += column[end - 1]
            if start > end:
                column[end : end + count] = column[start : start + count]
            end += count

    run_each(close_up, range(3))
    total = sum(counts)
    found = levels[:total], false_alarms[: total + 1], hits[: total + 1]
    return Sweep(*(own.copy() if 2 * total < size else own for own in found))


def _short_sweep(scores: Floats, is_positive: Mask, weights: Floats | None) -> Sweep:
    """For few events, loading a compiled kernel would take far longer than the work."""
    order = np.argsort(scores, kind="stable")[::-1]
    ordered, hit = scores[order], is_positive[order]
    ends = np.append(ordered[1:] != ordered[:-1], True)
    each = 1.0 if weights is None else weights[order]
    return Sweep(
        ordered[ends], *(np.append(0.0, np.cumsum(own * each)[ends]) for own in (~hit, hit))
    )


def twice_the_area(false_alarms: Floats, hits: Floats) -> float:
    return float((np.diff(false_alarms) * (hits[:-1] + hits[1:])).sum())


def area_under(scores: Floats, is_positive: Mask, weights: Floats | None) -> float:
    """The AUC, with a tie as half."""
    if len(scores) <= _FEW_EVENTS:
        found = _short_sweep(scores, is_positive, weights)
        alarms, hits = found.false_alarms, found.hits
        return min(1.0, twice_the_area(alarms, hits) / float(2 * alarms[-1] * hits[-1]))
    ranges = _Ranges(scores, is_positive, weights)

    def within(index: int) -> tuple[float, float, float]:
        """Twice the range's own ordered pairs, and the weight of each class."""
        negatives, positives = ranges.sizes[index].tolist()
        if weights is None:
            mixed = negatives and positives
            twice = kernels.ranges.twice_ordered_pairs(ranges.sorted_tags(index)) if mixed else 0
            return twice, negatives, positives
        levels, false_alarms, hits = np.zeros((3, negatives + positives + 1))
        end = 1 + ranges.accumulate(index, (levels, false_alarms[1:], hits[1:]))
        return twice_the_area(false_alarms[:end], hits[:end]), false_alarms[end - 1], hits[end - 1]

    # Counts stay Python's own integers, which neither round nor overflow.
    total: float = 0
    below: float = 0
    all_positives: float = 0
    for twice, negatives, positives in ranges.each(within)[::-1]:
        total += twice + 2 * below * positives
        below, all_positives = below + negatives, all_positives + positives
    return min(1.0, float(total / (2 * below * all_positives)))
