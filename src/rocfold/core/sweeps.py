"""Two classes in order of one score: every threshold's counts, and the area under their curve.

Many events are first dealt into ranges of the score. Each range is then sorted within the cache,
and on its own core.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.ranks import sort_order
from rocfold.core.work import Result, run_each, slices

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
    """Range r holds its negatives from `bounds[2r]`, and its positives from `bounds[2r + 1]`."""

    def __init__(self, scores: Floats, is_positive: Mask, weights: Floats | None) -> None:
        scores, is_positive = np.ascontiguousarray(scores), np.ascontiguousarray(is_positive)
        bits, parts = scores.view(np.int64), slices(len(scores))
        self.count = min(_MOST_RANGES, 1 + len(scores) // _EVENTS_PER_RANGE)
        cells = _cells(bits, self.count)
        sizes = np.zeros((len(parts), 2 * self.count), dtype=np.int64)
        tasks = list(enumerate(parts))
        run_each(
            lambda own: kernels.ranges.count(
                bits[own[1]], is_positive[own[1]], *cells, sizes[own[0]]
            ),
            tasks,
        )
        self.bounds: list[int] = [0, *np.cumsum(sizes.sum(axis=0)).tolist()]
        starts = self.bounds[:-1] + np.cumsum(sizes, axis=0) - sizes

        def dealt(values: Floats) -> Floats:
            result, places = np.empty(len(values)), starts.copy()

            def deal(task: tuple[int, slice]) -> None:
                index, rows = task
                kernels.ranges.deal(
                    bits[rows], is_positive[rows], values[rows], *cells, places[index], result
                )

            run_each(deal, tasks)
            return result

        self.scores, self.weights = dealt(scores), None if weights is None else dealt(weights)
        self.sizes: Ints = sizes.sum(axis=0).reshape(-1, 2)

    def sorted_classes(self, index: int) -> tuple[Floats, Floats]:
        first, middle, end = self.bounds[2 * index : 2 * index + 3]
        negatives, positives = self.scores[first:middle], self.scores[middle:end]
        negatives.sort()
        positives.sort()
        return negatives, positives

    def accumulate(self, index: int, outputs: Sequence[Floats]) -> int:
        first, middle, end = self.bounds[2 * index : 2 * index + 3]
        assert self.weights is not None
        order, ordered = sort_order(self.scores[first:end])
        weights = self.weights[first:end]
        return kernels.curves.accumulate(ordered, order, weights, middle - first, *outputs)

    def each(self, function: Callable[[int], Result]) -> list[Result]:
        """In order. Neighbouring ranges go to one thread, which then has its memory to itself."""
        groups = np.array_split(range(self.count), min(self.count, len(slices(len(self.scores)))))
        done = run_each(lambda group: list(map(function, group.tolist())), groups)
        return [result for results in done for result in results]


def _cells(bits: Ints, ranges: int) -> tuple[Ints, int, int]:
    """The table, low key and shift of `kernels.ranges`, such that a sample fills ranges evenly."""
    sample = bits[:: max(1, len(bits) // (_SAMPLES_PER_RANGE * ranges))]
    keys = np.where(sample < 0, -1, 1) * ((sample & (2**63 - 1)) >> 1)
    low = int(keys.min())
    shift = max(0, (int(keys.max()) - low).bit_length() - _CELL_BITS)
    sizes = np.bincount((keys - low) >> shift)
    return (2 * ((np.cumsum(sizes) - sizes) * ranges // len(keys))).astype(np.uint16), low, shift


def sweep(scores: Floats, is_positive: Mask, weights: Floats | None) -> Sweep:
    if len(scores) <= _FEW_EVENTS:
        return _short_sweep(scores, is_positive, weights)
    ranges, size = _Ranges(scores, is_positive, weights), len(scores)
    levels, false_alarms, hits = np.empty(size), np.empty(size + 1), np.empty(size + 1)
    false_alarms[0] = hits[0] = 0
    columns = levels, false_alarms[1:], hits[1:]
    above = ranges.sizes.sum(axis=0) - np.cumsum(ranges.sizes, axis=0)
    # Each range writes where it would start if no scores were tied.
    starts = above.sum(axis=1).tolist()

    def fill(index: int) -> int:
        outputs = [column[starts[index] :] for column in columns]
        if weights is not None:
            return ranges.accumulate(index, outputs)
        (negatives, positives), (alarms, hit) = ranges.sorted_classes(index), above[index] * 1.0
        return kernels.curves.merge(negatives, positives, alarms, hit, *outputs)

    counts = ranges.each(fill)

    def close_up(place: int) -> None:
        column, end = columns[place], 0
        for start, count in zip(starts[::-1], counts[::-1]):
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
            twice = (
                kernels.curves.twice_ordered_pairs(*ranges.sorted_classes(index)) if mixed else 0
            )
            return twice, negatives, positives
        levels, false_alarms, hits = np.zeros((3, negatives + positives + 1))
        end = 1 + ranges.accumulate(index, (levels, false_alarms[1:], hits[1:]))
        return twice_the_area(false_alarms[:end], hits[:end]), false_alarms[end - 1], hits[end - 1]

    # Counts stay Python's own integers, which neither round nor overflow.
    total: float = 0
    below: float = 0
    all_positives: float = 0
    for twice, negatives, positives in ranges.each(within):
        total += twice + 2 * below * positives
        below, all_positives = below + negatives, all_positives + positives
    return min(1.0, float(total / (2 * below * all_positives)))
