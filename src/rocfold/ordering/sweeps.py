"""Two classes in order of one score: every threshold's counts, and the area under their curve.

Many events are first dealt into ranges of the score. Each range is then sorted within the cache,
and on its own core.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Mask
from rocfold.ordering.score_ranges import ScoreRanges
from rocfold.runtime.threads import run_each

# For this many events or fewer, loading a compiled kernel would take far longer than the work.
_FEW_EVENTS = 20_000


@dataclass(frozen=True, eq=False)
class Sweep:
    """The distinct scores, descending, and the weight of each class at or above each.

    The counts have one more entry than `levels`: they start from no alarms at all.
    """

    levels: Floats
    false_alarms: Floats
    hits: Floats


def sweep(
    scores: Floats,
    is_positive: Mask,
    weights: Floats | None,
    runs_that_matter: Callable[[Floats, Floats], Mask] | None = None,
) -> Sweep:
    """Return the false alarms and hits of every threshold on the scores.

    A search may pass `runs_that_matter`, to have some levels left out and never sorted. It is given
    the false alarms and hits at the ends of runs of levels, and says which runs to keep. It is
    asked only when there are many events and no weights, and the first and last runs always stay.
    """
    if len(scores) <= _FEW_EVENTS:
        return _short_sweep(scores, is_positive, weights)
    ranges = ScoreRanges(scores, is_positive, weights)
    # The numbers of negatives and positives above each range, and in all.
    above = np.vstack([[0, 0], np.cumsum(ranges.sizes, axis=0)])
    is_kept = np.ones(len(ranges.sizes), dtype=bool)
    if runs_that_matter is not None and weights is None:
        is_kept[1:-1] = runs_that_matter(above[:, 0] * 1.0, above[:, 1] * 1.0)[1:-1]

    # Each range writes where it would start if no scores were tied.
    *starts, size = np.cumsum([0, *ranges.sizes.sum(axis=1) * is_kept]).tolist()
    # Fresh memory is much of the cost, so each range's levels take the place of its tags.
    in_place = weights is None and is_kept.all()
    levels = ranges.dealt.view(np.float64) if in_place else np.empty(size)
    false_alarms = np.empty(size + 1)
    hits = np.empty(size + 1)
    false_alarms[0] = 0
    hits[0] = 0

    def write_range(index: int) -> int:
        """Write one range's part of the curve, and return its number of levels."""
        if not is_kept[index]:
            return 0
        start = starts[index]
        if weights is not None:
            return ranges.accumulate(
                index, levels[start:], false_alarms[start + 1 :], hits[start + 1 :]
            )
        return kernels.ranges.read_tags(
            # A copy, because the levels may be written over the tags.
            tags=ranges.sorted_tags(index).copy(),
            under_zero=ranges.under_zero[index],
            above=above[index],
            levels=levels[start:].view(np.int64),
            false_alarms=false_alarms[start + 1 :],
            hits=hits[start + 1 :],
        )

    level_counts = ranges.map(write_range)

    def close_gaps(column: Floats) -> None:
        # Each range's weighted sums began from zero.
        carry_sums = weights is not None and column is not levels
        _close_gaps(column, starts, level_counts, carry_sums)

    run_each(close_gaps, [levels, false_alarms[1:], hits[1:]])
    total = sum(level_counts)
    curve = Sweep(levels[:total], false_alarms[: total + 1], hits[: total + 1])
    if 2 * total < size:
        # Views would keep the whole arrays alive, though ties left most of them unused.
        return Sweep(curve.levels.copy(), curve.false_alarms.copy(), curve.hits.copy())
    return curve


def _close_gaps(column: Floats, starts: list[int], counts: list[int], carry_sums: bool) -> None:
    """Move the pieces with these starts and lengths together at the front of the column.

    With `carry_sums`, each piece is also raised by the last value of the pieces before it.
    """
    end = 0
    for start, count in zip(starts, counts):
        if carry_sums and end > 0:
            column[start : start + count] += column[end - 1]
        if start > end:
            column[end : end + count] = column[start : start + count]
        end += count


def _short_sweep(scores: Floats, is_positive: Mask, weights: Floats | None) -> Sweep:
    """Return the sweep of a few events, by NumPy alone."""
    order = np.argsort(scores, kind="stable")[::-1]
    descending = scores[order]
    is_hit = is_positive[order]
    ends_level = np.append(descending[1:] != descending[:-1], True)
    event_weights = 1.0 if weights is None else weights[order]

    def running_weight(in_class: Mask) -> Floats:
        return np.append(0.0, np.cumsum(in_class * event_weights)[ends_level])

    return Sweep(descending[ends_level], running_weight(~is_hit), running_weight(is_hit))


def twice_the_area(false_alarms: Floats, hits: Floats) -> float:
    """Return twice the area under a curve of counts, by the trapezoid rule."""
    return float((np.diff(false_alarms) * (hits[:-1] + hits[1:])).sum())


class _RangeTotals(NamedTuple):
    """Twice the weight of the ordered pairs within one range, and its weight of each class.

    Without weights these are Python's own integers, which neither round nor overflow.
    """

    twice_ordered: float
    negatives: float
    positives: float


def area_under(scores: Floats, is_positive: Mask, weights: Floats | None) -> float:
    """Return the AUC: the share of pairs in which the positive scores higher, a tie as half."""
    if len(scores) <= _FEW_EVENTS:
        curve = _short_sweep(scores, is_positive, weights)
        twice_all_pairs = float(2 * curve.false_alarms[-1] * curve.hits[-1])
        return min(1.0, twice_the_area(curve.false_alarms, curve.hits) / twice_all_pairs)
    ranges = ScoreRanges(scores, is_positive, weights)
    totals_of = _counted_totals if weights is None else _weighted_totals
    by_range = ranges.map(lambda index: totals_of(ranges, index))

    # The sums start as integers, so that counts stay exact.
    twice_ordered: float = 0
    negatives: float = 0
    positives: float = 0
    for totals in reversed(by_range):
        # Going upwards, a range's positives outscore all of the negatives so far.
        twice_ordered += totals.twice_ordered + 2 * negatives * totals.positives
        negatives += totals.negatives
        positives += totals.positives
    return min(1.0, float(twice_ordered / (2 * negatives * positives)))


def _counted_totals(ranges: ScoreRanges, index: int) -> _RangeTotals:
    """Return the totals of a range of unweighted events."""
    negatives, positives = ranges.sizes[index].tolist()
    if negatives == 0 or positives == 0:
        # A range of one class has no pairs, and need not be sorted.
        return _RangeTotals(0, negatives, positives)
    return _RangeTotals(ranges.twice_ordered_pairs(index), negatives, positives)


def _weighted_totals(ranges: ScoreRanges, index: int) -> _RangeTotals:
    """Return the totals of a range of weighted events, from the range's own curve."""
    negatives, positives = ranges.sizes[index].tolist()
    levels, false_alarms, hits = np.zeros((3, negatives + positives + 1))
    last = ranges.accumulate(index, levels, false_alarms[1:], hits[1:])
    twice_ordered = twice_the_area(false_alarms[: last + 1], hits[: last + 1])
    return _RangeTotals(twice_ordered, false_alarms[last], hits[last])
