"""The prices of asking the systems, and any budget for their mean."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.storage.json_fields import Document, Fields

# The mean price may pass the budget by this share of it, which is rounding error.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Prices:
    """The price of asking each system about one event, by the system's name.

    With a `budget`, the mean price may be at most that, and the prices play no other part. Without
    one they are in the unit of the costs, and the sum of the two is minimised.
    """

    by_system: Mapping[str, float]
    budget: float | None = None

    @property
    def add_to_costs(self) -> bool:
        """Whether what is paid counts as a cost."""
        return self.budget is None

    @property
    def matter(self) -> bool:
        """Whether they are any reason not to ask every system about every event."""
        return self.add_to_costs or self.of(self.by_system) > self.most

    def of(self, names: Iterable[str]) -> float:
        """Return the price of asking all these systems."""
        return float(sum(self.by_system[name] for name in names))

    def paid(self, asked: Mapping[str, Mask]) -> Floats:
        """Return each event's price, given which events ask each system."""
        return np.asarray(sum(self.by_system[name] * asks for name, asks in asked.items()), float)

    @property
    def most(self) -> float:
        """The highest mean price that is allowed, eased by rounding error."""
        return np.inf if self.budget is None else self.budget * (1 + _ROUNDING)

    def saved(self) -> Document:
        """Return the fields that it adds to a saved goal."""
        return {"prices": dict(self.by_system), "budget": self.budget}

    @staticmethod
    def load(record: Fields) -> "Prices | None":
        """Return the prices that `saved` wrote into a record, if it has any."""
        if record.optional("prices", dict) is None:
            return None
        saved = record.part("prices")
        by_system = {name: saved.number(name) for name in saved.document}
        if min(by_system.values(), default=-1) < 0:
            raise record.wrong("prices", "a price of zero or more for each system")
        has_budget = record.document.get("budget") is not None
        return Prices(by_system, record.number("budget") if has_budget else None)
