"""What the explorer's policies pay for their systems, which changes with the priors."""

from dataclasses import dataclass

import numpy as np

from rocfold.goals.prices import Prices
from rocfold.policies.base import BarePolicy
from rocfold.report.explorer.offers import Offers
from rocfold.search.event_family import AnyEventFamily


@dataclass(frozen=True, eq=False)
class Paying:
    """The `prices`, and the `family` on whose events they are paid."""

    prices: Prices
    family: AnyEventFamily

    def by_class(self, policy: BarePolicy) -> list[float]:
        """Return the mean that the policy pays for an event of each class."""
        events = self.family.events
        paid = self.prices.paid(policy.asks(self.family.values)) * events.weights_or_ones
        means: list[float] = (np.bincount(events.codes, paid) / events.totals).tolist()
        return means

    def of_offers(self, offers: Offers, count: int) -> list[list[float]]:
        """Return that for the first offers. Rules after one transform all pay the same."""
        if offers.fitted is not None:
            return [self.by_class(offers.deployable(0))] * count
        return [self.by_class(offers.deployable(index)) for index in range(count)]
