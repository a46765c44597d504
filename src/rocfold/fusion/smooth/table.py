"""A table whose cells lean on a pool of the systems' records."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.fusion.rules.evidence import SMOOTHING, Evidence, probabilities_from
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.smooth.opinions import summed_by
from rocfold.fusion.smooth.pool import fit_pool
from rocfold.fusion.smooth.soft_truth import SoftTruth
from rocfold.goals.ties import first_cheapest
from rocfold.ordering.row_groups import group_rows

# In events: how much the pool counts against a cell's own events. It is twice as much as in the
# shrunk table, whose evidence makes no allowance for systems that err together.
_STRENGTH = 8.0
# A cell with this many events goes half by their observed classes, and half by the soft truth.
_FULL_CELL = 50.0


@dataclass(frozen=True, eq=False)
class PooledTable:
    """A table, and the decision that each event would get from the other events of its cell."""

    rule: TableRule
    left_out_decisions: Ints


@dataclass(frozen=True, eq=False)
class PooledCells:
    """The `tuples` of labels that occur, and each one's `shrunk` weight of each class.

    `blended` is what each event adds to the weights of its cell.
    """

    tuples: Ints
    cell_of_event: Ints
    shrunk: Floats
    blended: Floats
    evidence: Evidence


def pooled_cells(
    labels: Ints, widths: Sequence[int], truth: SoftTruth, costs: Floats
) -> PooledCells:
    """Return the cells of these labels. The costs only go into the evidence."""
    cell_of_event, examples = group_rows(labels)
    tuples = labels[examples]
    cell_weights = summed_by(cell_of_event, truth.weights, len(tuples))
    evidence = _pooled_evidence(tuples, widths, cell_weights, costs)

    # A full cell goes by what its events were, since no pool knows what only this tuple means.
    sizes = cell_weights.sum(axis=1, keepdims=True)
    trust = sizes / (sizes + _FULL_CELL)
    blended = truth.weights + trust[cell_of_event] * (truth.observed - truth.weights)
    shrunk = summed_by(cell_of_event, blended, len(tuples))
    shrunk += _STRENGTH * probabilities_from(evidence.log_odds(tuples))
    return PooledCells(tuples, cell_of_event, shrunk, blended, evidence)


def pooled_table(
    name: str, labels: Ints, widths: Sequence[int], truth: SoftTruth, costs: Floats
) -> PooledTable:
    """Return the table for these labels, of which each system has `widths` different ones."""
    cells = pooled_cells(labels, widths, truth, costs)
    decided = first_cheapest(np.einsum("ct,td->cd", cells.shrunk, costs))
    without_event = np.maximum(cells.shrunk[cells.cell_of_event] - cells.blended, 0)
    left_out_decisions = np.einsum("et,td->ed", without_event, costs).argmin(axis=1)
    return PooledTable(TableRule(name, cells.tuples, decided, cells.evidence), left_out_decisions)


def _pooled_evidence(
    tuples: Ints, widths: Sequence[int], cell_weights: Floats, costs: Floats
) -> Evidence:
    """Return evidence in which each system's record is raised to a power that the events choose.

    Systems that err together would otherwise have the same evidence counted several times.
    """
    records = []
    for column, width in zip(tuples.T, widths):
        counts = summed_by(column, cell_weights, width) + SMOOTHING / width
        records.append(np.log(counts / counts.sum(axis=0)))
    features = np.stack([record[column] for record, column in zip(records, tuples.T)])
    # Copies of one system deserve the power 1 / n, and independent systems 1. This lies between.
    pool = fit_pool(features, cell_weights, usual_slope=len(widths) ** -0.5)
    terms = [slope * record for slope, record in zip(pool.slopes, records)]
    return Evidence.from_terms(pool.biases, terms, costs)
