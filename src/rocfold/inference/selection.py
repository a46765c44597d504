"""How much less certain a held-out figure is for being that of the best of several systems."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.events import Events
from rocfold.inference.held_out import WIDENING
from rocfold.points.figures import HeldOut

_TAIL = 0.025


def widening_for_best_of(chosen: Ints, rivals: Sequence[Ints], events: Events) -> float:
    """Return the factor for the interval of a choice among systems that are about as good.

    `chosen` and `rivals` are the systems' held-out decisions, with −1 where they had no score.

    Repeating the choice in each fold removes the winner's bias, but not its luck: a system that
    is lucky on these events wins every fold, and then does well on every fold. For independent
    systems, simulation puts the hopeful tail of that figure close to Bonferroni's quantile,
    whatever the number of folds. Only the errors that the systems do not share can be luck.
    """
    if _if_independent(len(rivals)) <= WIDENING:
        return WIDENING
    return widening_from([unshared_variance(chosen, rival, events) for rival in rivals])


def widening_from(unshared: Sequence[float]) -> float:
    """Return that factor, given the `unshared_variance` of the chosen system and each rival."""
    if_independent = _if_independent(len(unshared))
    if if_independent <= WIDENING:
        return WIDENING
    return math.sqrt(WIDENING**2 + float(np.mean(unshared)) * (if_independent**2 - WIDENING**2))


def _if_independent(rival_count: int) -> float:
    normal = NormalDist()
    return normal.inv_cdf(_TAIL / (1 + rival_count)) / normal.inv_cdf(_TAIL)


def unshared_variance(first: Ints, second: Ints, events: Events) -> float:
    """Return the share of the variance of two systems' errors that they do not have in common."""

    def count(rows: Mask) -> float:
        if events.worth is None:
            return float(np.count_nonzero(rows))
        return float(events.worth.events[rows].sum())

    decided = (first >= 0) & (second >= 0)
    size = count(decided)
    if not size:
        return 1.0
    right = events.axes.right.astype(first.dtype)[events.codes]
    first_errs = (first != right) & decided
    second_errs = (second != right) & decided
    first_rate = count(first_errs) / size
    second_rate = count(second_errs) / size
    covariance = count(first_errs & second_errs) / size - first_rate * second_rate
    total = first_rate * (1 - first_rate) + second_rate * (1 - second_rate)
    if total == 0:
        return 0.0
    return float(np.clip(1 - 2 * covariance / total, 0, 1))


def may_be_equal(first: HeldOut | None, second: HeldOut | None) -> bool:
    """Return whether two held-out intervals overlap."""
    if first is None or second is None:
        return False
    return first.interval[0] <= second.interval[1] and second.interval[0] <= first.interval[1]
