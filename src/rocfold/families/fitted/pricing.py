"""Meeting limits by adding a price for each to the costs: Lagrange's multipliers.

For a limit on the share of events sent to review, the price sets a bar on the least expected cost.
"""

import math

from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.runtime.threads import checkpoint

MOST_PRICED_LIMITS = 16
_MOST_ROUNDS = 12
# A price is sought between e to the power of ± this, relative to the costs, and to this precision.
_LARGEST_LOG_PRICE = 64.0
_LOG_PRECISION = 1e-3


def priced_costs(
    probabilities: Floats,
    events: Events,
    *,
    costs: Floats,
    excesses: list[Floats],
    surcharges: list[Floats],
) -> Floats:
    """Return the costs with the least surcharges under which the cheapest decisions meet limits.

    A limit is met if the events' cells of its matrix in `excesses` add up to no more than zero. Its
    matrix in `surcharges` is the same excess, as a cost. The limits may yet be broken if no prices
    are found that meet them all.
    """
    unit = float(costs.max()) or 1.0
    surcharges = [matrix * unit / (float(matrix.max()) or 1.0) for matrix in surcharges]
    prices = [0.0] * len(surcharges)

    def total_costs() -> Floats:
        return costs + sum(price * matrix for price, matrix in zip(prices, surcharges))

    # One limit is settled at once. Several push on each other, and are priced in turn.
    for _ in range(_MOST_ROUNDS if len(prices) > 1 else 1):
        before = list(prices)
        for index, (excess, surcharge) in enumerate(zip(excesses, surcharges)):
            prices[index] = 0.0
            expected = probabilities @ total_costs()
            prices[index] = _least_price(expected, probabilities @ surcharge, excess, events)
        if prices == before:
            break
    return total_costs()


def _least_price(expected: Floats, surcharge: Floats, excess: Floats, events: Events) -> float:
    """Return about the least price at which the cheapest decisions meet one limit."""

    def is_met(price: float) -> bool:
        checkpoint()
        decided = (expected + price * surcharge).argmin(axis=1)
        return bool((events.count(decided) * excess).sum() <= 0)

    if is_met(0.0):
        return 0.0
    low = -_LARGEST_LOG_PRICE
    high = _LARGEST_LOG_PRICE
    while high - low > _LOG_PRECISION:
        middle = (low + high) / 2
        if is_met(math.exp(middle)):
            high = middle
        else:
            low = middle
    # With room for the rounding of the policy's figures.
    return math.exp(high + _LOG_PRECISION / 2)
