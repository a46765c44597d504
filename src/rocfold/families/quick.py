"""Tuning one system without proofs or restarts, which would only fit more of the noise."""

from typing import Any

from rocfold.families.system import AnySystemFamily
from rocfold.goals.objective import Objective
from rocfold.search.priced import priced_search
from rocfold.search.results import SearchResult

# With more decisions than this, the usual search for limits or a goal that is not linear is slow.
_MOST_DECISIONS_TO_SEARCH = 5


def quick_search(family: AnySystemFamily, objective: Objective) -> SearchResult[Any]:
    """Return a good policy for an objective that allows no effort for proofs."""
    if not family.takes_effort:
        return family.search(objective)
    if objective.linear is not None and not objective.limits:
        start = None if objective.axes.extra else family.untuned()
        if start is None:
            return family.search(objective)
        return family.minimise(family.outcomes.losses(objective.linear), start)
    if len(family.decisions) > _MOST_DECISIONS_TO_SEARCH:
        policy = family.climb(_start(family, objective), family.outcomes, objective)
        if objective.has_value(objective.merit(family.counts(policy))):
            return SearchResult(policy)
    return family.search(objective)


def _start(family: AnySystemFamily, objective: Objective) -> Any:
    """Return the policy that meets the limits by pricing them, or else the best plain one."""
    plain = min(family.starts(objective), key=lambda start: objective.merit(family.counts(start)))
    priced = priced_search(
        lambda losses: family.minimise(family.outcomes.losses(losses), plain).policy,
        family.counts,
        objective,
    )
    return plain if priced is None else priced
