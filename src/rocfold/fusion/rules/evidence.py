"""Deciding from several labels as if the systems erred independently within each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.labels import Label
from rocfold.goals.losses import Losses
from rocfold.goals.ties import first_cheapest
from rocfold.storage.json_fields import Fields

# In events, spread over a system's labels in each class, so that no label rules a class out.
SMOOTHING = 1.0
_DECIMALS = 6
_NO_EVENTS = -1000.0


def label_counts(said: Ints, widths: Sequence[int], losses: Losses) -> list[Floats]:
    """For each system, the smoothed weight of each (label, class)."""
    classes, unit = len(losses.table), float(losses.weights.mean())
    return [
        np.bincount(own * classes + losses.rows, losses.weights, width * classes)
        .astype(float)
        .reshape(width, -1)
        + SMOOTHING * unit / width
        for own, width in zip(said.T, widths)
    ]


def normalised(logs: Floats) -> Floats:
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each class's log prior, each system's log chance of each label by class, and the costs."""

    log_priors: Floats
    logs: tuple[Floats, ...]
    costs: Floats

    @staticmethod
    def fit(said: Ints, widths: Sequence[int], losses: Losses) -> "Evidence":
        """`losses` has a row per class."""
        totals = np.bincount(losses.rows, losses.weights, len(losses.table))
        with np.errstate(divide="ignore"):
            log_priors = np.maximum(np.log(totals / totals.sum()), _NO_EVENTS)
        logs = [np.log(own / own.sum(axis=0)) for own in label_counts(said, widths, losses)]
        costs = losses.table / (losses.table.max() or 1)
        return Evidence(
            log_priors.round(_DECIMALS), tuple(own.round(_DECIMALS) for own in logs), costs
        )

    def log_odds(self, said: Ints) -> Floats:
        """A missing label (−1) says nothing."""
        total = np.tile(self.log_priors, (len(said), 1))
        for own, logs in zip(said.T, self.logs):
            total += np.vstack([logs, np.zeros(len(self.log_priors))])[own]
        return total

    def decide(self, said: Ints) -> Ints:
        expected = normalised(self.log_odds(said)) @ self.costs
        return first_cheapest(expected)

    def to_dict(self) -> dict[str, Any]:
        return {
            "log_priors": self.log_priors.tolist(),
            "log_chances": [own.tolist() for own in self.logs],
            "costs": self.costs.tolist(),
        }

    @classmethod
    def from_fields(
        cls, fields: Fields, widths: Sequence[int], decisions: tuple[Label, ...]
    ) -> Self:
        classes, chances = len(fields.get("log_priors", list)), fields.get("log_chances", list)
        costs = fields.array("costs", (classes, len(decisions)))
        if not classes or len(chances) != len(widths) or (costs < 0).any():
            raise fields.wrong("log_chances", "a matrix for each system, with costs of 0 or more")
        logs = [
            Fields({"log_chances": own}).array("log_chances", (width, classes))
            for own, width in zip(chances, widths)
        ]
        return cls(fields.array("log_priors", (classes,)), tuple(logs), costs)
