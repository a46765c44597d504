"""A quick way to meet limits: add a price for breaking them to the costs, and raise it enough."""

import math
from collections.abc import Callable

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.search.results import Member

# A price is sought between e to the power of ± this, relative to the costs, by so many halvings.
_LARGEST_LOG_PRICE = 8.0
_HALVINGS = 9
_MOST_LIMITS = 4
_ROUNDS_FOR_SEVERAL = 2


def priced_search(
    cheapest: Callable[[Floats], Member],
    counts_of: Callable[[Member], Floats],
    objective: Objective,
    further_excesses: Callable[[Member], Floats] | None = None,
) -> Member | None:
    """Return the best policy within the limits that `cheapest` gives for any prices tried.

    `cheapest` takes losses per count, by class and decision. The result is None if no policy met
    the limits, or if the goal or a limit is not linear in the counts.

    `further_excesses` gives, for each limit, how far a policy breaks it in ways that its counts do
    not show, such as in one condition. The prices rise until those are zero too.
    """
    losses = objective.linear
    forms = objective.limit_forms
    if losses is None or forms is None or len(forms) > _MOST_LIMITS:
        return None
    if further_excesses is not None and len(forms) != len(objective.limits):
        return None
    excesses = forms / np.where(objective.totals > 0, objective.totals, np.inf)[:, None]
    surcharges = [scaled_regrets(excess) for excess in excesses]
    costs = scaled_regrets(losses)
    prices = np.zeros(len(forms))
    best = None
    least_merit = np.inf

    def meets(index: int, price: float) -> bool:
        nonlocal best, least_merit
        prices[index] = price
        policy = cheapest(costs + np.tensordot(prices, surcharges, 1))
        counts = counts_of(policy)
        merit = objective.merit(counts)
        further = np.zeros(len(forms)) if further_excesses is None else further_excesses(policy)
        if objective.has_value(merit) and not further.any() and improves(merit, least_merit):
            best = policy
            least_merit = merit
        return bool((counts * excesses[index]).sum() <= 0 and not further[index])

    for _ in range(_ROUNDS_FOR_SEVERAL if len(forms) > 1 else 1):
        for index in range(len(forms)):
            prices[index] = _least_price(index, meets)
    return best


def scaled_regrets(losses: Floats) -> Floats:
    """Return each loss less the least for its class, as a share of the largest such excess."""
    regrets = losses - losses.min(axis=1, keepdims=True)
    return np.asarray(regrets / (regrets.max() or 1.0))


def _least_price(index: int, meets: Callable[[int, float], bool]) -> float:
    if meets(index, 0.0):
        return 0.0
    low = -_LARGEST_LOG_PRICE
    high = _LARGEST_LOG_PRICE
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if meets(index, math.exp(middle)):
            high = middle
        else:
            low = middle
    return math.exp(high)
