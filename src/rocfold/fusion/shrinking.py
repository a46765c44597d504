"""Keeping a large table from overfitting: shrinking its cells, and leaving systems out.

Throughout, `labels` has a row per event and a column per system, `widths` says how many labels each
system has, and `losses` has a row per class.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.fusion.rules.evidence import Evidence, label_counts, probabilities_from
from rocfold.goals.losses import Losses
from rocfold.ordering.row_groups import group_rows
from rocfold.runtime.threads import checkpoint

# In events: how much the systems' separate records count against a cell's own events.
STRENGTH = 4.0
# It stands in for a weight of zero, whose logarithm is not finite.
_LEAST_WEIGHT = 1e-300


def shrunk_losses(cell_losses: Floats, tuples: Ints, evidence: Evidence, losses: Losses) -> Floats:
    """Return each cell's loss by decision, plus that of a few events that follow the evidence."""
    expected_losses = probabilities_from(evidence.log_odds(tuples)) @ losses.table
    return np.asarray(cell_losses + STRENGTH * losses.weights.mean() * expected_losses)


@dataclass(frozen=True, eq=False)
class _EventGroups:
    """Groups of events that share a class and a tuple of labels, and so are left out alike."""

    tuples: Ints
    truth: Ints
    total_weights: Floats
    # What leaving out one of the group's events takes away.
    mean_weights: Floats


def left_out_losses(labels: Ints, widths: Sequence[int], losses: Losses) -> Floats:
    """Return each event's Brier score under the shrunk table of all the other events.

    Classes count by what their errors cost. The cost itself is too coarse to choose by: a second
    system may change no decision until a third joins it.
    """
    group_of_event, examples = group_rows(np.column_stack([labels, losses.rows]))
    total_weights = np.bincount(group_of_event, losses.weights).astype(np.float64, copy=False)
    groups = _EventGroups(
        tuples=labels[examples],
        truth=losses.rows[examples],
        total_weights=total_weights,
        mean_weights=total_weights / np.bincount(group_of_event),
    )
    log_odds = _left_out_log_odds(groups, label_counts(labels, widths, losses), len(losses.table))
    class_weights = _left_out_class_weights(groups, log_odds, STRENGTH * losses.weights.mean())

    stakes = losses.table.mean(axis=1)
    residuals = rates_of(np.maximum(class_weights, 0) * stakes)
    residuals[np.arange(len(examples)), groups.truth] -= 1
    brier_scores = (residuals**2).sum(axis=1) * stakes[groups.truth]
    return np.asarray(brier_scores[group_of_event] * losses.weights)


def _left_out_log_odds(groups: _EventGroups, records: list[Floats], class_count: int) -> Floats:
    """Return each class's log odds for each group, by the evidence without one of its events.

    `records` are the systems' `label_counts`. Only the odds of the event's own class change.
    """
    truth = groups.truth
    left_out = groups.mean_weights
    class_totals = np.bincount(truth, groups.total_weights, class_count)
    log_odds = np.tile(np.log(np.maximum(class_totals, _LEAST_WEIGHT)), (len(truth), 1))
    true_log_odds = np.log(np.maximum(class_totals[truth] - left_out, _LEAST_WEIGHT))
    for column, counts in zip(groups.tuples.T, records):
        sums = counts.sum(axis=0)
        log_odds += np.log(counts / sums)[column]
        true_log_odds += np.log((counts[column, truth] - left_out) / (sums[truth] - left_out))
    log_odds[np.arange(len(truth)), truth] = true_log_odds
    return np.asarray(log_odds)


def _left_out_class_weights(
    groups: _EventGroups, log_odds: Floats, evidence_weight: float
) -> Floats:
    """Return the weight of each class in each group's shrunk cell, without one of its events."""
    class_count = log_odds.shape[1]
    cells, _ = group_rows(groups.tuples)
    by_cell = np.bincount(
        cells * class_count + groups.truth,
        weights=groups.total_weights,
        minlength=(cells.max() + 1) * class_count,
    ).reshape(-1, class_count)
    class_weights = by_cell[cells] + evidence_weight * probabilities_from(log_odds)
    class_weights[np.arange(len(cells)), groups.truth] -= groups.mean_weights
    return np.asarray(class_weights)


def useful_systems(labels: Ints, widths: Sequence[int], losses: Losses) -> list[int]:
    """Return the indices of the systems that are worth keeping in a table.

    The least useful system is dropped, again and again, while the events held out barely miss it.
    Two always stay, so that each has one to fall back on.
    """
    kept = list(range(len(widths)))
    best_losses = left_out_losses(labels, widths, losses)
    # In standard errors, what the luckiest of this many useless systems would seem to save.
    lucky_saving = NormalDist().inv_cdf(1 - 1 / max(len(widths), 2))
    while len(kept) > 2:
        checkpoint()
        fewer, fewer_losses = _without_least_useful(kept, labels, widths, losses)
        # Always against the best so far, so that small losses cannot add up unnoticed.
        change = fewer_losses - best_losses
        standard_error = np.sqrt((change**2).sum())
        if change.sum() > lucky_saving * standard_error:
            break
        kept = fewer
        if change.sum() < 0:
            best_losses = fewer_losses
    return kept


def _without_least_useful(
    kept: list[int], labels: Ints, widths: Sequence[int], losses: Losses
) -> tuple[list[int], Floats]:
    """Return the best subset that lacks one of the `kept` systems, and its `left_out_losses`.

    Of equally useless systems, the last is dropped.
    """
    subsets = [[index for index in kept if index != dropped] for dropped in reversed(kept)]
    # A generator, because each trial has an array as long as the events.
    trials = (
        (subset, left_out_losses(labels[:, subset], [widths[index] for index in subset], losses))
        for subset in subsets
    )
    return min(trials, key=lambda trial: trial[1].sum())
