"""Thresholds at which every class has the same worth for one more mark, by a shrunk calibration.

The proven best thresholds stop just short of each class's false alarms, which new images do not
repeat. These follow each class's trend, and the trend of all the classes where it has few marks.
"""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.marks import Scenes
from rocfold.detectors.calibrating import Calibrated
from rocfold.detectors.calibration import Calibration
from rocfold.detectors.goal import MarkGoal, Stakes
from rocfold.detectors.matching import Matched
from rocfold.detectors.thresholds import f1_of, is_kept
from rocfold.learning.detection.budget import lowest_bar

_ROUNDS_FOR_F1 = 4
_LEAST_F1 = 1e-3
_LARGEST_LOGIT = 300.0
_NUDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Tuned:
    """Thresholds, with the fields that they have in a `MarkFit`."""

    thresholds: Floats
    unseen: Matched
    stakes: Stakes
    guaranteed: bool | None


def recalibrated(
    matched: Matched, calibrated: Calibrated, applied: Matched, scenes: Scenes, goal: MarkGoal
) -> Tuned:
    """Return the thresholds for these calibrated marks.

    The limit must hold both on their out-of-fold odds, and on the marks as the finished policy has
    them, which are `applied`. Those are the same marks, unless their scores are a fusion's.
    """
    calibration = calibrated.calibration
    logits = calibrated.unseen(matched.scores, matched.classes, matched.images)
    stakes = _stakes_for_f1(logits, matched, scenes, goal) if goal.is_f1 else goal.stakes
    worths = _worths(logits, matched, stakes)
    bar = lowest_bar(worths, matched, scenes, goal)
    price = max(bar.worth, 0.0)
    thresholds = _thresholds(calibration, stakes.with_price(price))
    budget = goal.budget(scenes.area)
    nudge = _NUDGE
    while budget is not None and _false_alarms(applied, thresholds) > budget:
        own_worths = _worths(calibration(applied.scores, applied.classes), applied, stakes)
        own_bar = lowest_bar(own_worths, applied, scenes, goal)
        # Rounding may let in a mark that is just at the bar.
        price = max(own_bar.worth, price * (1 + nudge) + nudge * _NUDGE)
        nudge *= 100
        thresholds = _thresholds(calibration, stakes.with_price(price))
    unseen = matched.take((worths >= price) & (worths > 0))
    highest = float(worths.max(initial=0.0))
    return Tuned(thresholds, unseen, stakes.with_price(min(price, highest)), bar.shown)


def _false_alarms(matched: Matched, thresholds: Floats) -> int:
    return int(np.count_nonzero(is_kept(matched, thresholds) & ~matched.is_hit))


def _worths(logits: Floats, matched: Matched, stakes: Stakes) -> Floats:
    """Return the highest price for a false alarm at which each mark would still be kept."""
    odds = np.exp(np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT))
    gains = stakes.hits.take(matched.classes) * odds
    return np.asarray(gains - stakes.false_alarms.take(matched.classes))


def _thresholds(calibration: Calibration, stakes: Stakes) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        logits = np.log(stakes.false_alarms) - np.log(stakes.hits)
    return calibration.thresholds(np.where(stakes.hits > 0, logits, np.inf))


def _stakes_for_f1(logits: Floats, matched: Matched, scenes: Scenes, goal: MarkGoal) -> Stakes:
    """At the best F1, a mark pays if its chance of being a hit is above half of that F1."""
    f1 = _LEAST_F1
    for _ in range(_ROUNDS_FOR_F1):
        kept = logits > np.log(f1 / (2 - f1))
        hits = int(np.count_nonzero(kept & matched.is_hit))
        f1 = max(f1_of(hits, int(kept.sum()) - hits, len(scenes.counted)), _LEAST_F1)
    return Stakes.for_f1(f1, len(goal.labels))
