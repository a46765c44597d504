"""Deciding from several labels as if the systems erred independently within each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, along_rows
from rocfold.core.labels import Label
from rocfold.goals.losses import Losses
from rocfold.goals.ties import first_cheapest
from rocfold.storage.json_fields import Document, Fields

# This many events are spread over a system's labels in each class, so that no label rules a class
# out.
SMOOTHING = 1.0
# The logarithms are saved with a policy, and are rounded to this many places.
_DECIMALS = 6
# The log prior of a class with no events. JSON cannot hold −∞.
_LEAST_LOG_PRIOR = -1000.0


def label_counts(labels: Ints, widths: Sequence[int], losses: Losses) -> list[Floats]:
    """Return, for each system, the smoothed weight of the events with each (label, class).

    `widths` says how many labels each system has, and `losses` has a row per class.
    """
    class_count = len(losses.table)
    mean_weight = float(losses.weights.mean())
    counts = []
    for column, width in zip(labels.T, widths):
        flat = np.bincount(column * class_count + losses.rows, losses.weights, width * class_count)
        counts.append(flat.astype(float).reshape(width, -1) + SMOOTHING * mean_weight / width)
    return counts


def probabilities_from(log_odds: Floats) -> Floats:
    """Return the probabilities for which each row holds the logarithms, up to a constant."""
    odds = np.exp(log_odds - along_rows(np.maximum, log_odds))
    return np.asarray(odds / along_rows(np.add, odds))


@dataclass(frozen=True, eq=False)
class Evidence:
    """A naive Bayes classifier whose features are the systems' labels."""

    # One for each class.
    log_priors: Floats
    # For each system, the log chance of each label (down) in each class (across).
    log_chances: tuple[Floats, ...]
    # Classes down and decisions across.
    costs: Floats

    @staticmethod
    def fit(labels: Ints, widths: Sequence[int], losses: Losses) -> "Evidence":
        """Return the evidence learnt from these events. The arguments are as in `label_counts`."""
        totals = np.bincount(losses.rows, losses.weights, len(losses.table))
        with np.errstate(divide="ignore"):
            log_priors = np.maximum(np.log(totals / totals.sum()), _LEAST_LOG_PRIOR)
        log_chances = tuple(
            np.log(counts / counts.sum(axis=0)).round(_DECIMALS)
            for counts in label_counts(labels, widths, losses)
        )
        largest_cost = losses.table.max()
        costs = losses.table / (1 if largest_cost == 0 else largest_cost)
        return Evidence(log_priors.round(_DECIMALS), log_chances, costs)

    @staticmethod
    def from_terms(biases: Floats, terms: Sequence[Floats], costs: Floats) -> "Evidence":
        """Return the evidence whose log odds are the biases plus a row of each system's terms."""
        # What makes a class's chances add up to 1 moves into its prior, so the odds stay the same.
        log_totals = [np.logaddexp.reduce(matrix, axis=0) for matrix in terms]
        log_chances = [matrix - totals for matrix, totals in zip(terms, log_totals)]
        log_priors = biases + np.sum(log_totals, axis=0)
        log_priors -= np.logaddexp.reduce(log_priors)
        rounded = tuple(matrix.round(_DECIMALS) for matrix in log_chances)
        return Evidence(log_priors.round(_DECIMALS), rounded, costs)

    def log_odds(self, labels: Ints) -> Floats:
        """Return each class's log odds for each row of labels. A missing label (−1) adds none."""
        total = np.tile(self.log_priors, (len(labels), 1))
        no_evidence = np.zeros(len(self.log_priors))
        for column, log_chances in zip(labels.T, self.log_chances):
            # The code −1 picks the last row.
            total += np.vstack([log_chances, no_evidence]).take(column, axis=0)
        return total

    def decide(self, labels: Ints) -> Ints:
        """Return the decision of least expected cost for each row of labels."""
        expected_costs = probabilities_from(self.log_odds(labels)) @ self.costs
        return first_cheapest(expected_costs)

    def to_dict(self) -> Document:
        """Return its saved form."""
        return {
            "log_priors": self.log_priors.tolist(),
            "log_chances": [matrix.tolist() for matrix in self.log_chances],
            "costs": self.costs.tolist(),
        }

    @classmethod
    def from_fields(
        cls, fields: Fields, widths: Sequence[int], decisions: tuple[Label, ...]
    ) -> Self:
        """Return the evidence that `to_dict` wrote, for systems with `widths` labels each."""
        class_count = len(fields.get("log_priors", list))
        matrices = fields.get("log_chances", list)
        costs = fields.array("costs", (class_count, len(decisions)))
        if class_count == 0 or len(matrices) != len(widths) or (costs < 0).any():
            raise fields.wrong("log_chances", "a matrix for each system, with costs of 0 or more")
        log_chances = tuple(
            Fields({"log_chances": matrix}).array("log_chances", (width, class_count))
            for matrix, width in zip(matrices, widths)
        )
        return cls(fields.array("log_priors", (class_count,)), log_chances, costs)
