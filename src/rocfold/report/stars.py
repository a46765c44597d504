"""The stars on values that break a limit, and the notes that say which limit."""

from collections.abc import Iterator

from rocfold.core.confusion import Confusion, axes_of
from rocfold.goals.goal import Goal
from rocfold.points.figures import BROKEN, MET, LimitResult, breaches, limit_result
from rocfold.points.operating_point import OperatingPoint
from rocfold.results.base import origin_of
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion, fusion_name


def star(limits: tuple[LimitResult, ...]) -> str:
    """Return the mark for a value that has these limits."""
    return "*" if breaches(limits) else ""


def starred_values(result: Evaluation) -> Iterator[str]:
    """Yield what each value in the table of systems breaks, if it breaks a limit."""
    limits: dict[str, tuple[LimitResult, ...]] = {}
    points: dict[str, OperatingPoint] = {name: result.systems[name] for name in result.ranking}
    if isinstance(result, Fusion):
        points = {fusion_name(result): result.best} | points
    for name, point in points.items():
        limits[f"{name} as tuned"] = point.limits
        limits[f"{name} held out"] = () if point.held_out is None else point.held_out.limits
    baselines = {result.constant.name: result.constant}
    for name, system in result.systems.items():
        for baseline in filter(None, (system.untuned, system.least_cost)):
            baselines[f"the {baseline.name} of {name}"] = baseline
    for name, baseline in baselines.items():
        limits[name] = tuple(_limits_at(baseline.confusion, origin_of(result).goal))
    for name, of_value in limits.items():
        if breaches(of_value):
            yield f"{name} breaks {breaches(of_value)}"


def _limits_at(confusion: Confusion, goal: Goal) -> Iterator[LimitResult]:
    for limit in goal.limits:
        value = float(limit.functional.bind(axes_of(confusion)).values(confusion.counts))
        yield limit_result(limit, value, BROKEN if limit.excess(value) else MET)
