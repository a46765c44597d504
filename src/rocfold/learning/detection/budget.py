"""How high a bar must be set, on any measure of the marks' worth, to keep within the limit."""

import bisect
import math
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.marks import Scenes
from rocfold.detectors.goal import MarkGoal
from rocfold.detectors.matching import Matched
from rocfold.detectors.thresholds import between
from rocfold.inference.unit_ratios import UnitRatio

# So many false alarms below a bar also show how those above it may crowd together on new images.
_LOOK_BELOW = 10


@dataclass(frozen=True)
class Bar:
    """Marks are kept if their worth is at least `worth`. Under a guarantee, it may be `shown`."""

    worth: float
    shown: bool | None = None


def lowest_bar(worths: Floats, matched: Matched, scenes: Scenes, goal: MarkGoal) -> Bar:
    """Return the lowest bar at which these marks keep the limit, or show it under a guarantee."""
    allowed = goal.budget(scenes.area)
    if allowed is None:
        return Bar(-math.inf)
    alarms = np.flatnonzero(~matched.is_hit)
    depth = min(allowed + _LOOK_BELOW, len(alarms))
    if depth < len(alarms):
        alarms = alarms[np.argpartition(-worths[alarms], depth)[:depth]]
    alarms = alarms[np.argsort(-worths[alarms], kind="stable")]
    shown = None
    if goal.risk is not None:
        allowed = _most_shown(matched.images[alarms], min(allowed, depth), scenes, goal)
        shown = allowed >= 0
    if allowed >= len(alarms):
        return Bar(-math.inf, shown)
    dropped = worths[alarms[allowed]] if allowed >= 0 else math.inf
    kept = worths[worths > dropped]
    if not len(kept):
        return Bar(math.inf, shown)
    return Bar(float(between(kept.min(), np.asarray(dropped))), shown)


def _most_shown(images: Ints, most: int, scenes: Scenes, goal: MarkGoal) -> int:
    """Return how many false alarms, worthiest first, still show the limit; −1 if none would.

    The bound rises with their number, so this is a test in a fixed sequence, which spends the risk
    only once.
    """
    assert goal.risk is not None and goal.limit is not None
    risk = goal.risk
    limit = goal.limit

    def rate_of(count: int) -> UnitRatio:
        return UnitRatio(scenes.by_unit(images[:count]), scenes.unit_areas, is_share=False)

    def fails(count: int) -> bool:
        heaviest = max(float(rate_of(count + _LOOK_BELOW).residuals.max()), 1.0)
        return replace(rate_of(count), step=heaviest).upper_bound(risk) > limit

    return bisect.bisect_left(range(most + 1), True, key=fails) - 1
