"""The order in which a family's abilities are tried, to find its best policy."""

import numpy as np

from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.search.family import BareFamily
from rocfold.search.results import Member, SearchResult

# A family this small is searched by trying every policy, where no faster proof exists.
_CELLS_TO_ENUMERATE = 2_000_000
_CALLS_TO_ENUMERATE = 5_000


def search_directly(
    family: BareFamily[Member], objective: Objective
) -> SearchResult[Member] | None:
    """Return the best policy by the family's own losses, list or frontier.

    It is None if none of the three serves this objective; `search_locally` then does.
    """
    if objective.linear is not None and not objective.limits:
        prices = objective.linear * objective.totals[:, None]
        return family.cheapest(prices, effort=objective.goal.effort)
    most = _CALLS_TO_ENUMERATE
    if objective.vectorised:
        most = _CELLS_TO_ENUMERATE // objective.axes.wrong.size
    size = family.size()
    if size is not None and size <= most:
        return family.enumerate().best(objective)
    frontier = family.frontier_for(objective) if objective.monotone else None
    if frontier is None or not frontier.exact:
        return None
    result = frontier.best(objective)
    merit = result.bound or 0
    # An undefined end of a curve may hide the only policies that have a value.
    is_settled = objective.has_value(merit) or INFEASIBLE <= merit < np.inf
    return result if is_settled else None
