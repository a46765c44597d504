"""Gates: whether asking on is worth its price, judged from the probabilities so far.

The features are part of the policy format: `standalone` repeats them, and saved weights rely on
them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.storage.json_fields import Document, Fields

# Added to an expected cost before its logarithm is taken. The largest cost is 1.
_FLOOR = 1e-9
SHARED_FEATURES = 5
# A worth is rounded, so that equal events get equal ones however the sums were ordered.
_DECIMALS = 7


def gate_features(probabilities: Floats, costs: Floats, by_class: bool) -> Floats:
    """Return a row of features for each event: how much is at stake, and how close the call is.

    With `by_class` they also say which classes are likely, since a system may help with only some.
    """
    lowest_two = np.partition(probabilities @ costs, 1, axis=1)[:, :2] + _FLOOR
    at_stake = lowest_two[:, 0]
    closeness = at_stake / lowest_two[:, 1]
    doubt = np.maximum(1 - probabilities.max(axis=1), 0) + _FLOOR
    shared = [np.ones(len(doubt)), np.log(at_stake), np.log(closeness), closeness, np.log(doubt)]
    return np.column_stack([*shared, np.sqrt(probabilities)] if by_class else shared)


@dataclass(frozen=True, eq=False)
class Gate:
    """Models of the logarithm of the gain, per unit of price, from asking further systems.

    `weights` has a row for each number of further stages that was considered, and an event's
    *worth* is the largest of their answers. `costs` are those by which a gain is measured.
    """

    costs: Floats
    weights: Floats

    def worths(self, probabilities: Floats) -> Floats:
        """Return the worth of asking on, for each row of probabilities."""
        by_class = self.weights.shape[1] > SHARED_FEATURES
        features = gate_features(probabilities, self.costs, by_class)
        return np.asarray((features @ self.weights.T).max(axis=1).round(_DECIMALS))

    def document(self) -> Document:
        """Return the gate as JSON holds it."""
        return {"costs": self.costs.tolist(), "weights": self.weights.tolist()}

    @classmethod
    def load(cls, fields: Fields, classes: int, decisions: int) -> Self:
        """Return the gate that `document` wrote."""
        rows = fields.get("weights", list)
        is_shared = bool(rows) and isinstance(rows[0], list) and len(rows[0]) == SHARED_FEATURES
        shape = (max(len(rows), 1), SHARED_FEATURES if is_shared else SHARED_FEATURES + classes)
        costs = fields.array("costs", (classes, decisions))
        if (costs < 0).any():
            raise fields.wrong("costs", "without negative entries")
        return cls(costs, fields.array("weights", shape))
