"""What deserves a look before a policy for marks is relied on."""

from collections.abc import Iterator

import numpy as np

from rocfold.core.errors import listing
from rocfold.core.marks import Scenes
from rocfold.points.figures import breaches
from rocfold.results.answer_signs import lag_far_behind, span_of
from rocfold.results.detection.figures import MarkPoint
from rocfold.results.detection.result import Detections, asked_of

_FEW_FALSE_ALARMS = 10
_FEW_TARGETS = 30
_FEW_GROUPS = 10
# Among fewer targets of a class, most may be missed by chance.
_ENOUGH_OF_A_CLASS = 10
_MOST_CLASSES_NAMED = 5


def warning_signs(result: Detections, scenes: Scenes) -> Iterator[str]:
    """Yield a sentence for each sign."""
    asked = asked_of(result)
    best = result.best
    if not best.overall.hits and best.feasible:
        yield "the best policy keeps no mark that finds a target."
    yield from _about_the_limit(result, asked.goal.budget(scenes.area))
    yield from _about_abandoned_classes(best)
    if result.targets < _FEW_TARGETS:
        yield f"the number of targets is only {result.targets}, so every figure is rough."
    if asked.group is not None and 1 < asked.unit_count < _FEW_GROUPS:
        yield f"there are only {asked.unit_count} groups, so the intervals are wide and rough."
    unseen = [
        label
        for label, counts in best.by_class.items()
        if counts.false_alarms and not counts.hits + counts.misses
    ]
    if unseen:
        yield (
            f"marks of {listing(unseen, _MOST_CLASSES_NAMED)} are kept although the truth has no "
            "such target. Their thresholds follow the other classes'."
        )


def _about_the_limit(result: Detections, budget: int | None) -> Iterator[str]:
    """Yield one sentence if the limit is broken on held-out images, or rests on few alarms."""
    held_out = result.best.held_out
    broken = "" if held_out is None else breaches(held_out.limits)
    is_guaranteed = asked_of(result).goal.risk is not None
    is_small = budget is not None and budget < _FEW_FALSE_ALARMS and not is_guaranteed
    few = f"the number of false alarms that the limit allows on these images is only {budget}"
    if broken and is_small:
        yield (
            f"on held-out images it breaks {broken}, since {few}. Add images, even without targets."
        )
    elif broken:
        yield f"on held-out images it breaks {broken}. `guarantee=` keeps a margin."
    elif is_small:
        yield (
            f"{few}, so their rate on new images may well be above it. Add images, even without "
            "targets."
        )


def _about_abandoned_classes(best: MarkPoint) -> Iterator[str]:
    """Yield a sentence if some classes are seldom found, and far less often than the others."""
    found = {
        label: counts.found.value
        for label, counts in (best.held_out or best).by_class.items()
        if counts.hits + counts.misses >= _ENOUGH_OF_A_CLASS
    }
    shares = np.array(list(found.values()), dtype=np.float64)
    is_lost = lag_far_behind(shares)
    lost = [label for label, lags in zip(found, is_lost) if lags]
    if lost and best.overall.hits and best.feasible:
        yield (
            f"the policy all but abandons {listing(lost, _MOST_CLASSES_NAMED)}, and finds "
            f"{span_of(shares[is_lost])} of such targets. If that matters, give "
            "those misses more weight in `costs=`, as miss:CLASS=10."
        )
