"""Which of a result's policies to deploy, which is saved, and the writing of the files."""

from collections.abc import Iterable
from dataclasses import dataclass

from rocfold.core.errors import InputError
from rocfold.families.public import Family
from rocfold.learning.dataset import Dataset
from rocfold.manifold.building import require_every_class
from rocfold.manifold.files import require_room_for_manifold, save_manifolds
from rocfold.points.diagnostics import Diagnostics
from rocfold.points.misses import infeasible
from rocfold.points.operating_point import OperatingPoint
from rocfold.results.base import Result, origin_of
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion, best_family, fusion_name
from rocfold.results.recommendation import Recommendation
from rocfold.study.settings import Outputs

# A mixture that gains no more than this has gained nothing.
_SOLVER_ERROR = 1e-9


@dataclass(frozen=True)
class Advice:
    """What the report tells the user to deploy, by its name among the systems."""

    name: str
    point: OperatingPoint
    # The same point, unless that is a random mixture.
    single: OperatingPoint
    is_fusion: bool


def advice_for(result: Evaluation) -> Advice:
    """Return the best system, or the fusion where it has earned its complexity."""
    name = result.ranking[0]
    single: OperatingPoint = result.systems[name]
    is_fusion = False
    if isinstance(result, Fusion):
        only_fusion_is_feasible = result.best.feasible and not single.feasible
        beats_single = result.verdict == "better" or origin_of(result).gains_by_smoothing
        is_fusion = beats_single or only_fusion_is_feasible
        if is_fusion:
            name = fusion_name(result)
            single = result.best
    return Advice(name, as_asked(result, single), single, is_fusion)


def advised_diagnostics(result: Result) -> tuple[str, Diagnostics]:
    """Return the name and the diagnostics of the policy that the result advises."""
    if isinstance(result, Evaluation):
        advice = advice_for(result)
        name = advice.name
        single = advice.single
    else:
        assert isinstance(result, Recommendation)
        name = result.name
        single = result.best
    point = as_asked(result, single)
    assert point.diagnostics is not None
    return name if point is single else f"the mixture of {name}", point.diagnostics


def family_of_best(result: Result) -> Family:
    """Return the family that `result.best` was chosen from."""
    if isinstance(result, Evaluation):
        return best_family(result)
    assert isinstance(result, Recommendation)
    return origin_of(result).families[result.name]


def leading_points(result: Result, most: int) -> dict[str, OperatingPoint]:
    """Return the `most` leading candidates or systems by name, after the fusion from `fuse`."""
    if isinstance(result, Recommendation):
        return dict(list(result.candidates.items())[:most])
    assert isinstance(result, Evaluation)
    points = {fusion_name(result): result.best} if isinstance(result, Fusion) else {}
    return points | {name: result.systems[name] for name in result.ranking[:most]}


def point_to_save(result: Result) -> OperatingPoint:
    """Return the point whose policy `save=` writes, or raise an error if it breaks its limits.

    For `fuse` that is the fusion, whatever the verdict: it is what the user asked for.
    """
    best = result.best
    origin = origin_of(result)
    if origin.wants_mixture and best.mixture is None and best.feasible:
        raise InputError(
            "There is no mixture for this goal: it and its limits must be linear in the confusion, "
            "or ratios of such. Leave out `mixture=`."
        )
    point = as_asked(result, best)
    if not point.feasible:
        raise infeasible(point, result, origin.bound)
    return point


def as_asked(result: Result, point: OperatingPoint) -> OperatingPoint:
    """Return the point's best random mixture if the user asked for that and it does better."""
    origin = origin_of(result)
    if origin.wants_mixture and mixture_does_better(point, origin.goal.functional.sign):
        return point.mixture or point
    return point


def mixture_does_better(point: OperatingPoint, sign: float, by: float = 0.0) -> bool:
    """Return whether a mixture meets limits that the point breaks, or gains more than `by`."""
    if point.mixture is None:
        return False
    gain = sign * (point.value - point.mixture.value)
    return not point.feasible or gain > by + _SOLVER_ERROR


def check_deliverable(datasets: Iterable[Dataset], outputs: Outputs) -> None:
    """Raise an error, before any search, if `deliver` could not write these systems' manifolds."""
    if outputs.manifold is None:
        return
    for data in datasets:
        require_every_class(data.events)
        for name in filter(data.gives_decisions, data.families):
            require_room_for_manifold(data.families[name])


def deliver(result: Result, outputs: Outputs) -> None:
    """Write the files that were asked for, and raise an error if no policy meets the limits.

    The files that explain the result are written even then, but the policy is not.
    """
    if outputs.manifold is not None:
        save_manifolds(_families_to_trace(result), outputs.manifold, origin_of(result).goal.seed)
    if outputs.report is not None:
        result.report(outputs.report)
    if outputs.summary is not None:
        result.to_csv(outputs.summary)
    point = point_to_save(result)
    if outputs.save is not None:
        point.policy.save(outputs.save)


def _families_to_trace(result: Result) -> dict[str, Family]:
    """Return the families whose manifolds are written: each system's, and that of the answer."""
    families = origin_of(result).families
    if isinstance(result, Recommendation):
        names = [*result.columns, result.name]
        return {name: families[name] for name in names if name in families}
    if isinstance(result, Fusion):
        return families | {fusion_name(result): result.fused_family}
    return families
