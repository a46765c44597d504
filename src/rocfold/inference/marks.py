"""The figures of some kept marks, as ratios over the independent units of their images."""

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.marks import Scenes
from rocfold.detectors.goal import MarkGoal, Stakes
from rocfold.detectors.matching import Matched
from rocfold.inference.unit_ratios import UnitRatio, sum_estimate
from rocfold.points.figures import Estimate


def value_ratio(kept: Matched, scenes: Scenes, goal: MarkGoal) -> UnitRatio:
    """Return the goal's own value."""
    targets = scenes.counted
    if goal.costs is not None:
        if_none_kept = scenes.by_unit(targets.images, goal.costs.hits[targets.classes])
        costs = np.maximum(if_none_kept - _gains(kept, goal.costs, scenes), 0)
        dearest = max(
            goal.costs.hits[scenes.class_sizes > 0].max(initial=0), *goal.costs.false_alarms
        )
        return UnitRatio(costs, scenes.unit_areas, is_share=False, step=float(dearest))
    found = found_ratio(kept, scenes)
    if goal.is_f1:
        return UnitRatio(2 * found.cases, scenes.by_unit(kept.images) + found.totals, is_share=True)
    return found


def found_ratio(kept: Matched, scenes: Scenes) -> UnitRatio:
    """Return the share of the targets that is found."""
    hits = scenes.by_unit(kept.images, kept.is_hit)
    return UnitRatio(hits, scenes.by_unit(scenes.counted.images), is_share=True)


def false_alarm_ratio(kept: Matched, scenes: Scenes) -> UnitRatio:
    """Return the false alarms per image, or per unit of area."""
    return UnitRatio(scenes.by_unit(kept.images, ~kept.is_hit), scenes.unit_areas, is_share=False)


def gain_in_value(
    kept: Matched, rival: Matched, price: float, scenes: Scenes, goal: MarkGoal, widening: float
) -> Estimate:
    """Return the improvement in the goal's value on a rival's marks. Positive is better.

    Under a limit, a policy that has few false alarms by luck gets a lower threshold, and so more
    hits. `price` is what a false alarm buys in that way, which makes the gain less sure.
    """
    sign = 1 if goal.direction == "max" else -1
    ours, theirs = (value_ratio(each, scenes, goal) for each in (kept, rival))
    total = ours.totals.sum()
    influences = sign * (ours.residuals / total - theirs.residuals / theirs.totals.sum())
    further_alarms = false_alarm_ratio(kept, scenes).residuals
    further_alarms -= false_alarm_ratio(rival, scenes).residuals
    influences -= price * further_alarms / total
    step = ours.step * (2 if goal.is_f1 else 1) / total
    return sum_estimate(sign * (ours.value - theirs.value), influences, step, widening)


def sum_of_gains(
    kept: Matched, rival: Matched, stakes: Stakes, scenes: Scenes, widening: float
) -> Estimate:
    """Return how much more these marks gain in all than a rival's, at the stakes."""
    more = _gains(kept, stakes, scenes) - _gains(rival, stakes, scenes)
    step = max(stakes.hits.max(), stakes.false_alarms.max())
    return sum_estimate(float(more.sum()), more - more.mean(), float(step), widening)


def _gains(kept: Matched, stakes: Stakes, scenes: Scenes) -> Floats:
    return scenes.by_unit(kept.images, stakes.gains(kept.classes, kept.is_hit))
