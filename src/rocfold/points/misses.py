"""Points that miss their limits: by how much, and the error that says so."""

import numpy as np

from rocfold.core.errors import InfeasibleError
from rocfold.goals.objective import INFEASIBLE
from rocfold.points.figures import BROKEN, LimitResult
from rocfold.points.operating_point import OperatingPoint


def total_miss(point: OperatingPoint) -> float:
    """Return the sum of the amounts by which limits are broken. An undefined value counts as 1."""
    misses = [abs(limit.value - limit.limit) for limit in _broken_limits(point)]
    return float(np.nan_to_num(misses, nan=1.0).sum())


def infeasible(point: OperatingPoint, nearest: object, bound: float | None) -> InfeasibleError:
    """Return the error for a best point that is not feasible.

    `nearest` is the result to hand to the user, and `bound` the search's bound on the merit.
    """
    if not total_miss(point):
        return InfeasibleError(
            "No policy could be shown to meet the limits on new events. A guarantee usually takes "
            "several times its least number of events. Add events, ease the limits, or lower "
            "`guarantee=`.",
            nearest,
        )
    is_proven = bound is not None and bound >= INFEASIBLE
    misses = " and ".join(
        f"{limit.name} {limit.value:.4g} against {limit.limit:g}" for limit in _broken_limits(point)
    )
    hint = "" if point.mixture is None else " A random mixture does meet them; see `mixture=`."
    return InfeasibleError(
        f"No policy {'meets' if is_proven else 'was found that meets'} the limits. "
        f"The nearest miss has {misses}.{hint}",
        nearest,
    )


def _broken_limits(point: OperatingPoint) -> list[LimitResult]:
    return [limit for limit in point.limits if limit.status == BROKEN]
