"""What deserves a look before a policy for marks is relied on."""

from collections.abc import Iterator

from rocfold.core.errors import listing
from rocfold.core.marks import Scenes
from rocfold.points.figures import breaches
from rocfold.results.detection.result import Detections, asked_of

_FEW_FALSE_ALARMS = 10
_FEW_TARGETS = 30
_FEW_GROUPS = 10
_MOST_CLASSES_NAMED = 5


def warning_signs(result: Detections, scenes: Scenes) -> Iterator[str]:
    """Yield a sentence for each sign."""
    asked = asked_of(result)
    best = result.best
    budget = asked.goal.budget(scenes.area)
    if not best.overall.hits and best.feasible:
        yield "the best policy keeps no mark that finds a target."
    if best.held_out is not None and breaches(best.held_out.limits):
        yield (
            f"on held-out images it breaks {breaches(best.held_out.limits)}. `guarantee=` keeps a "
            "margin."
        )
    if budget is not None and budget < _FEW_FALSE_ALARMS and asked.goal.risk is None:
        yield (
            f"the number of false alarms that the limit allows on these images is only {budget}, "
            "so their rate on new images may well be above it. Add images, even without targets."
        )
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
