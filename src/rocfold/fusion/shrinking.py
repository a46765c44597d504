"""Keeping a large table from overfitting: shrinking its cells, and leaving systems out."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.fusion.rules.evidence import Evidence, label_counts, normalised
from rocfold.goals.losses import Losses
from rocfold.ordering.row_groups import group_rows
from rocfold.runtime.threads import checkpoint

# In events: how much the systems' separate records count against a cell's own events.
STRENGTH = 4.0


def shrunk_losses(sums: Floats, tuples: Ints, evidence: Evidence, losses: Losses) -> Floats:
    """Each cell's own losses, plus those of a few events that follow the evidence."""
    prior = normalised(evidence.log_odds(tuples)) @ losses.table
    return np.asarray(sums + STRENGTH * losses.weights.mean() * prior)


def left_out_losses(said: Ints, widths: Sequence[int], losses: Losses) -> Floats:
    """Each event's Brier score under the shrunk table of all the other events.

    Classes count by what their errors cost. The cost itself is too coarse to choose by: a second
    system may change no decision until a third joins it.
    """
    groups, examples = group_rows(np.column_stack([said, losses.rows]))
    tuples, truth, rows = said[examples], losses.rows[examples], np.arange(len(examples))
    weights = np.bincount(groups, losses.weights)
    own, classes = weights / np.bincount(groups), len(losses.table)

    totals = np.bincount(truth, weights, classes)
    logs = np.tile(np.log(np.maximum(totals, 1e-300)), (len(rows), 1))
    own_logs = np.log(np.maximum(totals[truth] - own, 1e-300))
    for labels, counts in zip(tuples.T, label_counts(said, widths, losses)):
        sums = counts.sum(axis=0)
        logs += np.log(counts / sums)[labels]
        own_logs += np.log((counts[labels, truth] - own) / (sums[truth] - own))
    logs[rows, truth] = own_logs

    cells, _ = group_rows(tuples)
    in_cell = np.bincount(cells * classes + truth, weights, (cells.max() + 1) * classes)
    others = in_cell.reshape(-1, classes)[cells] + STRENGTH * losses.weights.mean() * normalised(
        logs
    )
    others[rows, truth] -= own
    stakes = losses.table.mean(axis=1)
    misfit = rates_of(np.maximum(others, 0) * stakes)
    misfit[rows, truth] -= 1
    return np.asarray(((misfit**2).sum(axis=1) * stakes[truth])[groups] * losses.weights)


def useful_systems(said: Ints, widths: Sequence[int], losses: Losses) -> list[int]:
    """Drop the least useful system, again and again, while the events held out barely miss it.

    Two always stay, so that each has one to fall back on.
    """
    kept, best = list(range(len(widths))), left_out_losses(said, widths, losses)
    # In standard errors, what the luckiest of this many useless systems would seem to save.
    luck = NormalDist().inv_cdf(1 - 1 / max(len(widths), 2))
    while len(kept) > 2:
        checkpoint()
        fewer = [[index for index in kept if index != dropped] for dropped in kept[::-1]]
        trials = (left_out_losses(said[:, own], [widths[i] for i in own], losses) for own in fewer)
        choice, trial = min(enumerate(trials), key=lambda pair: pair[1].sum())
        # Always against the best so far, so that small losses cannot add up unnoticed.
        change = trial - best
        if change.sum() > luck * np.sqrt((change**2).sum()):
            break
        kept, best = fewer[choice], trial if change.sum() < 0 else best
    return kept
