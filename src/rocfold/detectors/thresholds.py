"""The proven best thresholds on some images: one for each class, or one for them all.

A mark is kept if its score is at least its class's threshold. NaN keeps none.
"""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.marks import Marks, Scenes
from rocfold.detectors.goal import MarkGoal, Stakes
from rocfold.detectors.knapsack import Items, best_packing
from rocfold.detectors.matching import Matched

# With the last of these numbers of digits, a threshold is exact.
_DIGITS = range(4, 18)


def is_kept(marks: Marks | Matched, thresholds: Floats) -> Mask:
    """Return which marks reach their class's threshold."""
    return np.asarray(marks.scores >= thresholds.take(marks.classes))


def between(kept: Floats, dropped: Floats) -> Floats:
    """Return thresholds halfway between scores to keep and lower ones, or NaN, to drop."""
    halfway = kept / 2 + dropped / 2
    return np.where(halfway > dropped, halfway, kept)


def shortened(thresholds: Floats, scores: Floats) -> Floats:
    """Return the thresholds with as few digits as leave each of the scores on its own side."""
    rising = np.sort(scores)

    def shortest(threshold: float) -> float:
        roundings = [float(f"{threshold:.{digits}g}") for digits in _DIGITS]
        dropped = np.searchsorted(rising, roundings)
        return roundings[int(np.argmax(dropped == dropped[-1]))]

    return np.array(list(map(shortest, thresholds.tolist())))


@dataclass(frozen=True, eq=False)
class _Cuts:
    """Each place worth cutting a list of marks: its start, and after any score that has a hit.

    There is a list for each class, or one for all. The marks from `firsts` up to `ends` are kept.
    """

    lists: Ints
    firsts: Ints
    ends: Ints
    thresholds: Floats

    @staticmethod
    def of(matched: Matched, starts: Ints) -> "_Cuts":
        """Return the cuts of the lists that begin at `starts`, whose last entry ends them all."""
        scores = matched.scores
        is_edge = np.ones(len(scores) + 1, np.bool_)
        np.not_equal(scores[1:], scores[:-1], out=is_edge[1:-1])
        is_edge[starts] = True
        edges = np.flatnonzero(is_edge)
        ends = edges[np.searchsorted(edges, np.flatnonzero(matched.is_hit), side="right")]
        ends = ends[np.diff(ends, prepend=0) > 0]
        lists = np.searchsorted(starts, ends) - 1
        following = np.where(ends < starts[lists + 1], scores.take(ends, mode="clip"), np.nan)
        thresholds = between(scores[ends - 1], following)
        count = len(starts) - 1
        places = np.searchsorted(lists, np.arange(count))
        lists = np.insert(lists, places, np.arange(count))
        return _Cuts(
            lists=lists,
            firsts=starts[lists],
            ends=np.insert(ends, places, starts[:-1]),
            thresholds=np.insert(thresholds, places, np.nan),
        )

    def totals(self, values: Floats | Mask) -> Floats:
        """Return the sum of the values of the marks that each cut keeps."""
        running = np.zeros(len(values) + 1)
        np.cumsum(values, out=running[1:])
        return np.asarray(running[self.ends] - running[self.firsts])


def best_for_each_class(matched: Matched, scenes: Scenes, goal: MarkGoal) -> Floats:
    """Return the thresholds, one for each class, that are together the best on these images."""
    starts = np.searchsorted(matched.classes, np.arange(len(goal.labels) + 1))
    cuts = _Cuts.of(matched, starts)
    hits = cuts.totals(matched.is_hit)
    stakes = goal.stakes
    false_alarms = cuts.ends - cuts.firsts - hits
    gains = stakes.hits[cuts.lists] * hits - stakes.false_alarms[cuts.lists] * false_alarms
    return _best(cuts, hits, gains, scenes, goal)


def best_shared(matched: Matched, scenes: Scenes, goal: MarkGoal) -> Floats:
    """Return the best single threshold on these images, once for each class."""
    pooled = matched.by_score()
    cuts = _Cuts.of(pooled, np.array([0, len(pooled)]))
    gains = cuts.totals(goal.stakes.gains(pooled.classes, pooled.is_hit))
    (threshold,) = _best(cuts, cuts.totals(pooled.is_hit), gains, scenes, goal)
    return np.full(len(goal.labels), threshold)


def _best(cuts: _Cuts, hits: Floats, gains: Floats, scenes: Scenes, goal: MarkGoal) -> Floats:
    false_alarms = cuts.ends - cuts.firsts - hits.astype(np.int64)
    items = Items(cuts.lists, false_alarms, gains)
    budget = goal.budget(scenes.area)
    if goal.is_f1:
        return cuts.thresholds[_best_f1(items, hits, len(scenes.counted))]
    return cuts.thresholds[items.best_at(0.0) if budget is None else _within(items, budget)]


def _within(items: Items, budget: int) -> Ints:
    """Return the best cuts within a budget. The knapsack gets only the last of each size."""
    is_last = (np.diff(items.sizes, append=-1) != 0) | (np.diff(items.classes, append=-1) != 0)
    useful = np.flatnonzero(is_last & (items.sizes <= budget))
    fewer = Items(items.classes[useful], items.sizes[useful], items.gains[useful])
    return useful[best_packing(fewer, budget)]


def _best_f1(items: Items, hits: Floats, targets: int) -> Ints:
    """Dinkelbach's method: the classes are independent at the stakes of the best F1 so far."""
    best = items.starts
    f1 = 0.0
    while True:
        stakes = Stakes.for_f1(f1, 1)
        chosen = replace(items, gains=stakes.hits * hits).best_at(float(stakes.false_alarms[0]))
        reached = f1_of(hits[chosen].sum(), items.sizes[chosen].sum(), targets)
        if reached <= f1:
            return best
        best = chosen
        f1 = reached


def f1_of(hits: float, false_alarms: float, targets: float) -> float:
    """Return F1, which is 0 without any hit."""
    return float(2 * hits / (hits + false_alarms + targets)) if hits else 0.0
