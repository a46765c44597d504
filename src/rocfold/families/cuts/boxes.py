"""The exact best cuts under limits, by halving boxes of cut positions.

A cut's position is the number of distinct scores under it. A box of scale s is a row with one whole
number b for each cut, and allows that cut the 2^s positions from b × 2^s up.

Every linear form of the rates is a sum of one function per cut, so its least over a box is a sum
of range minima. A box is dropped when it cannot meet a limit or beat the best policy so far.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.runtime.threads import checkpoint

# Beyond either of these, the search gives up. Each halving multiplies the boxes by 2^cuts.
_MOST_CUTS = 5
_MOST_BOXES = 2_000_000
# About how many boxes of each scale have a corner judged, to improve the best policy so far.
_BOXES_TRIED = 20_000
_ROUNDING_ERROR = 1e-13
_SMALLEST_UNIT = 1e-300


@dataclass(frozen=True, eq=False)
class BestCuts:
    """The position of each cut, and a merit that no policy within the limits beats."""

    levels_below: Ints
    merit: float


def best_within_limits(
    cumulative: Floats, order: Ints, objective: Objective, counts_at: Callable[[Ints], Floats]
) -> BestCuts | None:
    """Return the best cuts within the objective's limits, or None if it cannot prove any best.

    `cumulative` is each class's weight under each position, and `order` is the decisions from low
    score to high. `counts_at` gives a confusion for each row of positions.
    """
    limit_forms = objective.limit_forms
    cut_count = len(order) - 1
    if limit_forms is None or cut_count > _MOST_CUTS:
        return None
    if objective.measure.excess_forms(0, objective.totals) is None:
        return None

    last_position = len(cumulative) - 1
    shares = cumulative / np.where(cumulative[-1] > 0, cumulative[-1], 1)
    limits = [_SeparableForm(form, shares, order) for form in limit_forms]
    # These are all below zero for a policy that beats the best so far.
    targets: list[_SeparableForm] = []
    halves = np.array(list(itertools.product((0, 1), repeat=cut_count)))
    boxes: Ints = np.zeros((1, cut_count), dtype=np.int64)
    best = BestCuts(boxes[0], np.inf)
    for scale in reversed(range(last_position.bit_length())):
        checkpoint()
        boxes = (2 * boxes[:, None] + halves).reshape(-1, cut_count)
        boxes = boxes[_are_possible(boxes, scale, last_position)]
        for limit in limits:
            boxes = boxes[limit.least(boxes, scale) <= _ROUNDING_ERROR]
        for target in targets:
            boxes = boxes[target.least(boxes, scale) < -_ROUNDING_ERROR]
        if len(boxes) * len(halves) > _MOST_BOXES:
            return None
        corners = _corners_to_try(boxes, scale)
        if not len(corners):
            break
        merits = objective.merits(counts_at(corners))
        if improves(merits.min(), best.merit):
            best = BestCuts(corners[merits.argmin()], float(merits.min()))
            if objective.has_value(best.merit):
                forms = _forms_to_beat(objective, best.merit)
                targets = [_SeparableForm(form, shares, order) for form in forms]
    return best


def _are_possible(boxes: Ints, scale: int, last_position: int) -> Mask:
    """Return which boxes hold cuts that are in order and at positions that exist."""
    in_order = (np.diff(boxes) >= 0).all(axis=1)
    return np.asarray(in_order & ((boxes[:, -1] << scale) <= last_position))


def _corners_to_try(boxes: Ints, scale: int) -> Ints:
    """Return the lowest positions in some of the boxes.

    A box of scale 0 is a single policy. All of those are tried, which completes the proof.
    """
    stride = 1 if scale == 0 else 1 + len(boxes) // _BOXES_TRIED
    return boxes[::stride] << scale


def _forms_to_beat(objective: Objective, merit: float) -> Floats:
    """Return matrices F such that a policy beats this merit when every Σ F × rates is below 0."""
    forms = objective.measure.excess_forms(objective.measure.sign * merit, objective.totals)
    assert forms is not None
    return forms


class _SeparableForm:
    """The sum Σ form × rates, written as a constant plus one function of each cut's position."""

    def __init__(self, form: Floats, shares: Floats, order: Ints) -> None:
        # In units of the smallest stakes, so that one huge cost does not hide the others.
        stakes = np.abs(form).max(axis=1)[form.any(axis=1)]
        form = form / max(stakes.min(initial=1.0), _SMALLEST_UNIT)
        # The constant gives every event the top decision. Each cut then moves the events under it
        # down by one decision.
        self._constant = float(shares[-1] @ form[:, order[-1]])
        minima = (form[:, order[:-1]] - form[:, order[1:]]).T @ shares.T
        # By scale, each cut's least term over every range of positions of that scale.
        self._minima = [minima]
        while minima.shape[1] > 1:
            minima = np.pad(minima, ((0, 0), (0, minima.shape[1] % 2)), mode="edge")
            minima = np.minimum(minima[:, ::2], minima[:, 1::2])
            self._minima.append(minima)

    def least(self, boxes: Ints, scale: int) -> Floats:
        """Return the least of the sum over each box of this scale."""
        minima = self._minima[scale]
        return np.asarray(self._constant + minima[np.arange(len(minima)), boxes].sum(axis=1))
