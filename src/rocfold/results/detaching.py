"""Results without the events that they came from."""

from dataclasses import replace

from rocfold.families.public import AbsentEvents, Family
from rocfold.results.base import Result, origin_of
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion


def without_events(result: Result, reason: str) -> Result:
    """Return the result with all its figures and policies, in a size that the events do not set.

    Whatever would need the events, such as a manifold or a report, then raises `reason`.
    """
    absent = Family(AbsentEvents(reason))
    origin = origin_of(result)
    families = dict.fromkeys(origin.families, absent)
    result = replace(result, _origin=replace(origin, families=families, second_opinion=None))
    if isinstance(result, Evaluation):
        systems = {name: replace(system, _family=absent) for name, system in result.systems.items()}
        result = replace(result, systems=systems)
    return replace(result, fused_family=absent) if isinstance(result, Fusion) else result
