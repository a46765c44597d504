"""What a table would decide of each event, were one system's label another."""

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.fusion.contexts import contexts_of
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rules.table import TableRule
from rocfold.goals.ties import first_cheapest
from rocfold.ordering.row_groups import fingerprint_factors

# Above this many of the cells' labels for each event, it is quicker to go event by event.
_LABELS_PER_EVENT = 2
# These bits of a fingerprint spare most events a search among the exceptions.
_LOW_BITS = (1 << 14) - 1


def variants_under(policy: FusedPolicy, labels: Ints) -> "Variants":
    """Return the variants of the events' labels under a table that leans on evidence."""
    is_sparse = TableRule.expect(policy.rule).tuples.size > _LABELS_PER_EVENT * len(labels)
    return SparseVariants(policy, labels) if is_sparse else Variants(policy, labels)


class Variants:
    """It applies the table once to each distinct tuple of the other systems' labels."""

    def __init__(self, policy: FusedPolicy, labels: Ints) -> None:
        self._policy = policy
        self._labels = labels.copy(order="F")

    def decided(self, system: int) -> Ints:
        """Return each event's decision (down) under each label of this system (across)."""
        no_rows = np.zeros(len(self._labels), dtype=np.int64)
        contexts = contexts_of(self._policy, self._labels, system, no_rows)
        return np.asarray(contexts.decided[contexts.of_event])

    def relabel(self, system: int, labels: Ints) -> None:
        """Give the events other labels from one system."""
        self._labels[:, system] = labels


class SparseVariants(Variants):
    """It keeps each event's log odds and fingerprint, in both of which a system is one term.

    A pass over the systems then takes time in proportion to their number, and not to its square.
    """

    def __init__(self, policy: FusedPolicy, labels: Ints) -> None:
        super().__init__(policy, labels)
        rule = TableRule.expect(policy.rule)
        assert rule.evidence is not None
        self._evidence = rule.evidence
        # With a row for each class, NumPy's sums over the classes run along long rows.
        self._log_odds = np.ascontiguousarray(self._evidence.log_odds(self._labels).T)
        self._factors = fingerprint_factors(labels.shape[1])
        self._fingerprints: Ints = self._labels @ self._factors
        overrules = rule.decided != rule.default(rule.tuples)
        exceptions = rule.tuples[overrules] @ self._factors
        order = np.argsort(exceptions)
        self._exceptions = exceptions[order]
        self._exceptional_decisions = rule.decided[overrules][order]
        self._may_be_exception = np.bincount(exceptions & _LOW_BITS, minlength=_LOW_BITS + 1) > 0

    def decided(self, system: int) -> Ints:
        labels = self._labels[:, system]
        log_chances = self._evidence.log_chances[system]
        log_odds = self._log_odds - log_chances.T.take(labels, axis=1)
        odds = np.exp(log_odds - log_odds.max(axis=0))
        chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True))
        decided = np.empty((len(chances), len(labels)), dtype=np.int64)
        for label, of_label in enumerate(chances):
            decided[label] = first_cheapest(((self._evidence.costs.T * of_label) @ odds).T)
            self._overrule(decided[label], self._fingerprints_with(system, label))
        return decided.T

    def relabel(self, system: int, labels: Ints) -> None:
        log_chances = self._evidence.log_chances[system]
        changed = np.flatnonzero(labels != self._labels[:, system])
        change = log_chances[labels[changed]] - log_chances[self._labels[changed, system]]
        self._log_odds[:, changed] += change.T
        self._fingerprints = self._fingerprints_with(system, labels)
        super().relabel(system, labels)

    def _fingerprints_with(self, system: int, labels: Ints | int) -> Ints:
        change = labels - self._labels[:, system]
        return np.asarray(self._fingerprints + self._factors[system] * change)

    def _overrule(self, decided: Ints, fingerprints: Ints) -> None:
        """Give the events whose cells overrule the evidence those cells' decisions."""
        events = np.flatnonzero(self._may_be_exception.take(fingerprints & _LOW_BITS))
        places = np.searchsorted(self._exceptions, fingerprints[events])
        is_listed = self._exceptions.take(places, mode="clip") == fingerprints[events]
        decided[events[is_listed]] = self._exceptional_decisions[places[is_listed]]
