"""The least-cost rules for thousands of cost matrices, judged all at once."""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, rates_of, to_digits
from rocfold.families.bayes.family import BayesFamily
from rocfold.families.bayes.policy import BayesPolicy
from rocfold.goals.ties import TIE
from rocfold.runtime.threads import checkpoint, run_each

# The matrices are rounded so that they can be read, and take little room.
_LARGEST_COST = 100
_DIGITS = 3
# So many events and rules are taken at once that their costs stay in the processor's cache.
_EVENTS_AT_ONCE = 1024
_RULES_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class ManyRules:
    """Rules that differ from `first` only in their `matrices`, with the `counts` of each.

    `expected` has the rates that each would have if the probabilities were true. Unlike the
    counts, they do not depend on which events happened to be of which class.
    """

    first: BayesPolicy
    matrices: Floats
    counts: Floats
    expected: Floats

    def rule_at(self, index: int) -> BayesPolicy:
        """Return one of the rules."""
        return replace(self.first, matrix=self.matrices[index])


def rules_for(family: BayesFamily, prices: Floats) -> ManyRules:
    """Return the rule of least expected Σ price × rate for each of many matrices of prices.

    The system must have a probability for every class, and every class must have events.
    """
    rule, factors = family.calibrated()
    events = family.events
    regrets = prices - prices.min(axis=2, keepdims=True)
    matrices = _rounded(regrets * (factors / events.totals)[:, None])
    with np.errstate(under="ignore"):
        chances = np.exp(rule.power * rule.relative_logs(family.outputs))
    truths = np.eye(len(factors))[events.codes]
    beliefs = chances * factors
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    masses = np.hstack([truths, beliefs]) * events.weights_or_ones[:, None]
    batches = np.array_split(matrices, 1 + len(matrices) // _RULES_AT_ONCE)
    sums = np.concatenate(run_each(lambda batch: _sums(chances, masses, batch), batches))
    counts, expected = np.split(sums, 2, axis=1)
    return ManyRules(rule, matrices, counts, np.nan_to_num(rates_of(expected)))


def _rounded(matrices: Floats) -> Floats:
    """Return each matrix on one scale, with a few significant digits in each cost."""
    largest = matrices.max(axis=(1, 2), keepdims=True)
    return to_digits(matrices * _LARGEST_COST / np.where(largest > 0, largest, 1), _DIGITS)


def _sums(chances: Floats, masses: Floats, matrices: Floats) -> Floats:
    """Return, by rule, column of `masses` and decision, the sum over the events so decided."""
    rules, _, decisions = matrices.shape
    by_decision = np.ascontiguousarray(matrices.transpose(2, 0, 1))
    sums = np.zeros((rules, masses.shape[1], decisions))
    for start in range(0, len(chances), _EVENTS_AT_ONCE):
        checkpoint()
        rows = slice(start, start + _EVENTS_AT_ONCE)
        costs = by_decision @ chances[rows].T
        # As in a policy, costs that are equal but for rounding go to the first decision.
        is_least = costs <= costs.min(axis=0) * (1 + TIE)
        is_open = np.ones(is_least.shape[1:], dtype=np.bool_)
        for decision in range(decisions):
            is_decided = is_least[decision] & is_open
            is_open ^= is_decided
            sums[:, :, decision] += is_decided.astype(np.float64) @ masses[rows]
    return sums
