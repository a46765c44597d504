"""Fusions under a table for many cost matrices, each meant to do well on new events."""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.shrunk_table import SHRUNK_TABLE
from rocfold.fusion.smooth.opinions import summed_by
from rocfold.fusion.smooth.search import SmoothSearch, with_short_table
from rocfold.fusion.smooth.table import pooled_cells
from rocfold.goals.ties import first_cheapest
from rocfold.runtime.threads import checkpoint, run_each
from rocfold.search.priced import scaled_regrets

# The systems are tuned afresh for at most so many of the costs, and for fewer if events × classes
# × systems would then pass the work.
_MOST_SEARCHES = 12
_SEARCH_WORK = 400_000


@dataclass(frozen=True, eq=False)
class OtherFusion:
    """A policy with its confusion, and the rates that the soft truth expects of it."""

    policy: FusedPolicy
    counts: Floats
    expected: Floats


def fusions_for(ensemble: Ensemble, start: FusedPolicy, prices: Floats) -> list[OtherFusion]:
    """Return the distinct fusions for these matrices of prices on the rates, in their order.

    Each keeps the labels of `start`, or of a smooth fit for one of the first matrices, and has the
    pooled table for its own costs. That which suits its costs best is taken.
    """
    events = ensemble.events
    search = SmoothSearch(ensemble)
    losses = prices / events.totals[:, None]
    size = len(events) * len(events.axes.labels) * len(ensemble.parts)
    searches = 0 if ensemble.has_only_hard_labels else min(_MOST_SEARCHES, _SEARCH_WORK // size)
    starts = [start, *run_each(search.cheapest, list(losses[1 : 1 + searches]), "Sampling costs")]
    tables = [_Tables(ensemble, search, policy) for policy in starts]
    fusions: dict[tuple[int, bytes], OtherFusion] = {}
    for price, loss in zip(prices, losses):
        checkpoint()
        costs = scaled_regrets(loss)
        decisions = [table.decisions_for(costs) for table in tables]
        expected = [table.expected(decided) for table, decided in zip(tables, decisions)]
        best = int(np.argmin([(price * rates).sum() for rates in expected]))
        key = (best, decisions[best].tobytes())
        if key not in fusions:
            fusions[key] = tables[best].fusion(decisions[best], costs)
    return list(fusions.values())


class _Tables:
    """The pooled tables over the labels of one policy's systems."""

    def __init__(self, ensemble: Ensemble, search: SmoothSearch, policy: FusedPolicy) -> None:
        events = ensemble.events
        self._policy = policy
        labels = policy.labels_given(ensemble.values)
        widths = [len(part.decisions) for part in policy.parts]
        self._cells = pooled_cells(labels, widths, search.truth, events.axes.zero_one)
        cell_count = len(self._cells.tuples)
        observed = np.eye(len(events.axes.labels))[events.codes] * events.weights_or_ones[:, None]
        self._observed = summed_by(self._cells.cell_of_event, observed, cell_count)
        beliefs = self._cells.shrunk / self._cells.shrunk.sum(axis=1, keepdims=True)
        self._believed = beliefs * self._observed.sum(axis=1, keepdims=True)
        self._one_hot = np.eye(len(policy.decisions))

    def decisions_for(self, costs: Floats) -> Ints:
        return first_cheapest(self._cells.shrunk @ costs)

    def expected(self, decided: Ints) -> Floats:
        return rates_of(self._believed.T @ self._one_hot[decided])

    def fusion(self, decided: Ints, costs: Floats) -> OtherFusion:
        evidence = replace(self._cells.evidence, costs=costs)
        rule = TableRule(SHRUNK_TABLE.name, self._cells.tuples, decided, evidence)
        policy = with_short_table(FusedPolicy(self._policy.decisions, self._policy.parts, rule))
        counts = self._observed.T @ self._one_hot[decided]
        return OtherFusion(policy, counts, self.expected(decided))
