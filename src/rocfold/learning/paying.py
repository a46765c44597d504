"""What a policy pays for the systems that it asks."""

from dataclasses import replace

from rocfold.core.arrays import Floats
from rocfold.goals.goal import Goal
from rocfold.goals.objective import INFEASIBLE
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit
from rocfold.policies.base import BarePolicy

# Some policy is always within the budget, so a miss of it is worse than one of any limit.
_OVER_BUDGET = 1e20 * INFEASIBLE


def paid_by(policy: BarePolicy, data: Dataset, goal: Goal) -> Floats | None:
    """Return what each event pays, if there are prices."""
    return None if goal.prices is None else goal.prices.paid(policy.asks(data.values_for(policy)))


def with_price(fit: Fit, data: Dataset, goal: Goal) -> Fit:
    """Return the fit with its mean price, and with the merit of a miss if that is over budget."""
    if goal.prices is None:
        return fit
    price = fit.price
    if price is None:
        paid = paid_by(fit.policy, data, goal)
        assert paid is not None
        price = goal.mean_price(data.events, paid)
    return replace(fit, price=price, merit=_OVER_BUDGET if price > goal.prices.most else fit.merit)
