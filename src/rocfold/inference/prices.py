"""The mean price of some decisions, with its interval and the verdict on any budget."""

import math
from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.inference.rates import Tally
from rocfold.points.figures import Estimate, HeldOut, LimitResult, budget_result

_TAIL = 0.025
_NORMAL_QUANTILE = 1.96


def with_mean_price(figures: HeldOut, events: Events, paid: Floats | None, goal: Goal) -> HeldOut:
    """Return the figures with the mean of what the events `paid`, and any budget as a limit."""
    if paid is None:
        return figures
    price, budget = mean_price(events, paid, goal)
    return replace(figures, price=price, limits=figures.limits + budget)


def mean_price(events: Events, paid: Floats, goal: Goal) -> tuple[float, tuple[LimitResult, ...]]:
    """Return the mean of what the events paid, and the result of the budget if there is one."""
    price = goal.mean_price(events, paid)
    if goal.prices is None or goal.prices.budget is None:
        return price, ()
    return price, (budget_result(goal.prices, price, _interval(events, paid, goal, price)),)


def less_further_price(gain: Estimate, events: Events, further: Floats, goal: Goal) -> Estimate:
    """Return a gain in cost, less the mean of what each event paid `further` for it.

    The two errors are taken as independent. That is cautious, since paying goes with gaining.
    """
    price = goal.mean_price(events, further)
    by_unit = np.bincount(events.group_codes, goal.event_shares(events) * (further - price))
    reach = _NORMAL_QUANTILE * float(np.linalg.norm(by_unit))
    low, high = gain.interval
    value = gain.value - price
    interval = (
        value - math.hypot(gain.value - low, reach),
        value + math.hypot(high - gain.value, reach),
    )
    return Estimate(value, interval)


def _interval(events: Events, paid: Floats, goal: Goal, price: float) -> tuple[float, float]:
    """Return the interval of the mean price. Few events may ask a dear system, so it is binomial.

    A price between the least and the most counts as that much of a case, which only widens it.
    """
    least = float(paid.min())
    spread = float(np.ptp(paid))
    if not spread:
        return price, price
    weights = goal.event_shares(events)
    squares = weights * np.bincount(events.group_codes, weights)[events.group_codes]
    cases = (paid - least) / spread
    tally = Tally(weights @ cases, squares @ cases, weights.sum(), squares.sum(), heavy=0.0)
    low = least + spread * float(tally.lower_bound(_TAIL))
    return low, least + spread * float(tally.upper_bound(_TAIL))
