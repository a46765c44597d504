"""The exact best cuts under limits, by halving boxes of cut positions.

Every linear form of the rates is a sum of one function per cut, so its least over a box is a sum
of range minima. A box is dropped when it cannot meet a limit or beat the best policy so far.
"""

import itertools
from collections.abc import Callable

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.runtime.threads import checkpoint

_MOST_CUTS = 5
_MOST_BOXES = 2_000_000
_BOXES_TRIED = 20_000
_ROUNDING = 1e-13


def best_within_limits(
    cumulative: Floats, order: Ints, objective: Objective, counts_at: Callable[[Ints], Floats]
) -> tuple[Ints, float] | None:
    """The levels under each cut, and a merit that no feasible policy beats; None if unproven."""
    forms, cuts, last = objective.limit_forms, len(order) - 1, len(cumulative) - 1
    if (
        forms is None
        or cuts > _MOST_CUTS
        or objective.measure.excess_forms(0, objective.totals) is None
    ):
        return None
    shares = cumulative / np.where(cumulative[-1] > 0, cumulative[-1], 1)
    limits = [_Separable(form, shares, order) for form in forms]
    halves = np.array(list(itertools.product((0, 1), repeat=cuts)))
    boxes, goals = np.zeros((1, cuts), dtype=np.int64), list[_Separable]()
    best, least = boxes[0], np.inf
    for level in range(last.bit_length() - 1, -1, -1):
        checkpoint()
        boxes = (2 * boxes[:, None] + halves).reshape(-1, cuts)
        boxes = boxes[(np.diff(boxes) >= 0).all(axis=1) & (boxes[:, -1] << level <= last)]
        for limit in limits:
            boxes = boxes[limit.least(boxes, level) <= _ROUNDING]
        for goal in goals:
            boxes = boxes[goal.least(boxes, level) < -_ROUNDING]
        if len(boxes) * len(halves) > _MOST_BOXES:
            return None
        tried = boxes[:: 1 + len(boxes) // _BOXES_TRIED if level else 1] << level
        if not len(tried):
            break
        merits = objective.merits(counts_at(tried))
        if improves(merits.min(), least):
            best, least = tried[merits.argmin()], float(merits.min())
            if objective.has_value(least):
                better = objective.measure.excess_forms(
                    objective.measure.sign * least, objective.totals
                )
                assert better is not None
                goals = [_Separable(form, shares, order) for form in better]
    return best, least


class _Separable:
    """Σ form × rates as a constant plus a function of each cut, with its minima over halvings."""

    def __init__(self, form: Floats, shares: Floats, order: Ints) -> None:
        # In units of the smallest stakes, so that one huge cost does not hide the others.
        form = form / max(np.abs(form).max(axis=1)[form.any(axis=1)].min(initial=1.0), 1e-300)
        self._constant = float(shares[-1] @ form[:, order[-1]])
        terms = (form[:, order[:-1]] - form[:, order[1:]]).T @ shares.T
        self._minima = [terms]
        while terms.shape[1] > 1:
            terms = np.pad(terms, ((0, 0), (0, terms.shape[1] % 2)), mode="edge")
            terms = np.minimum(terms[:, ::2], terms[:, 1::2])
            self._minima.append(terms)

    def least(self, boxes: Ints, level: int) -> Floats:
        minima = self._minima[level]
        return np.asarray(self._constant + minima[np.arange(len(minima)), boxes].sum(axis=1))
