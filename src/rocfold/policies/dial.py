"""A dial: a path of policies that make one mistake ever more rarely.

Its setting runs up from 0, which is the policy that it starts from. An event that has once stopped
being a mistake never becomes one again, so the rate along the path is an order statistic.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.labels import Label

PolicyType = TypeVar("PolicyType")


@dataclass(frozen=True, eq=False)
class Mistake:
    """Making one of the `wrong` decisions for the class `truth`, whose `right` one is another."""

    truth: Label
    right: int
    wrong: Mask


@dataclass(frozen=True, eq=False)
class Margins:
    """For each event, the setting above which it gets no wrong decision, and what it then gets.

    The setting is negative if it gets none from the start, and infinite if it always may.
    """

    settings: Floats
    safe_decisions: Ints


@dataclass(frozen=True, eq=False)
class Dial(ABC, Generic[PolicyType]):
    """The policies of one path from `start`, by their setting."""

    start: PolicyType

    @abstractmethod
    def margins(self, values: Mapping[str, Cells]) -> Margins:
        """Return how far the dial must turn for each event, given the systems' outputs by name."""

    @abstractmethod
    def policy_between(self, low: float, high: float) -> PolicyType:
        """Return a policy, with short figures, whose setting lies between these two."""


def best_among(scores: Floats, allowed: Mask) -> tuple[Floats, Ints]:
    """Return each row's largest score in the `allowed` columns, and the first column with it."""
    columns = np.flatnonzero(allowed)
    return scores[:, columns].max(axis=1), columns[scores[:, columns].argmax(axis=1)]
