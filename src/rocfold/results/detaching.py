"""Results without the events that they came from."""

from dataclasses import replace

from rocfold.families.public import AbsentEvents, Family
from rocfold.results.base import origin_of
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion


def without_events(result: Evaluation, reason: str) -> Evaluation:
    """Return the result with all its figures and policies, in a size that the events do not set.

    Whatever would need the events, such as a manifold or a report, then raises `reason`.
    """
    absent = Family(AbsentEvents(reason))
    result = replace(
        result,
        systems={name: replace(system, _family=absent) for name, system in result.systems.items()},
        _origin=replace(origin_of(result), families=dict.fromkeys(result.systems, absent)),
    )
    return replace(result, fused_family=absent) if isinstance(result, Fusion) else result
