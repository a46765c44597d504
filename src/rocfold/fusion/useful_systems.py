"""Which systems are worth keeping in a table, judged by leaving out one event at a time.

Throughout, `labels` has a row per event and a column per system, `widths` says how many labels each
system has, and `losses` has a row per class.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.fusion.rules.evidence import label_counts
from rocfold.fusion.shrinking import STRENGTH
from rocfold.goals.losses import Losses
from rocfold.ordering.row_groups import fingerprint_factors, group_rows
from rocfold.runtime.threads import checkpoint

# It stands in for a weight of zero, whose logarithm is not finite.
_LEAST_WEIGHT = 1e-300
# Of more systems than the first number, only so many of the least useful so far are tried again.
_ALL_TRIED_UP_TO = 8
_TRIED_AGAIN = 4


class LeftOutTable:
    """The shrunk table of some of the systems, as each event finds it when it is left out.

    Events that share a class and a tuple of labels are left out alike, and so form one group.
    Arrays have a column for each group. A system is one term in the groups' log odds and in their
    cells' fingerprints, so doing without it takes no pass over the others.
    """

    def __init__(self, labels: Ints, widths: Sequence[int], losses: Losses) -> None:
        self._group_of_event, examples = group_rows(np.column_stack([labels, losses.rows]))
        self._losses = losses
        self._labels = np.ascontiguousarray(labels[examples].T)
        self._truth = losses.rows[examples]
        self._at_truth = self._truth * len(examples) + np.arange(len(examples))
        self._weights = np.bincount(self._group_of_event, losses.weights).astype(np.float64)
        # What leaving out one of a group's events takes away.
        self._left_out = self._weights / np.bincount(self._group_of_event)
        self._records = label_counts(labels, widths, losses)
        self._factors = fingerprint_factors(len(widths))

        totals = np.bincount(self._truth, self._weights, len(losses.table)).astype(np.float64)
        self._log_odds = np.repeat(_safe_log(totals)[:, None], len(examples), axis=1)
        self._log_odds.put(self._at_truth, _safe_log(totals[self._truth] - self._left_out))
        for system in range(len(widths)):
            self._log_odds += self._log_chances(system)
        self._fingerprints: Ints = self._factors @ self._labels

    def drop(self, system: int) -> None:
        """Take a system out of the table for good."""
        self._log_odds, self._fingerprints = self._without(system)

    def event_losses(self, without: int | None = None) -> Floats:
        """Return each event's Brier score under the shrunk table of all the other events.

        Classes count by what their errors cost. The cost itself is too coarse to choose by: a
        second system may change no decision until a third joins it.
        """
        log_odds, fingerprints = self._log_odds, self._fingerprints
        if without is not None:
            log_odds, fingerprints = self._without(without)
        odds = np.exp(log_odds - log_odds.max(axis=0))
        class_weights = odds * (STRENGTH * self._losses.weights.mean() / odds.sum(axis=0))
        class_weights += self._in_cell(fingerprints)
        class_weights.put(self._at_truth, class_weights.take(self._at_truth) - self._left_out)

        stakes = self._losses.table.mean(axis=1)
        residuals = np.maximum(class_weights, 0) * stakes[:, None]
        residuals /= np.maximum(residuals.sum(axis=0), _LEAST_WEIGHT)
        residuals.put(self._at_truth, residuals.take(self._at_truth) - 1)
        brier_scores = (residuals**2).sum(axis=0) * stakes.take(self._truth)
        return np.asarray(brier_scores.take(self._group_of_event) * self._losses.weights)

    def _without(self, system: int) -> tuple[Floats, Ints]:
        fingerprints = self._fingerprints - self._factors[system] * self._labels[system]
        return self._log_odds - self._log_chances(system), fingerprints

    def _log_chances(self, system: int) -> Floats:
        """Return the log chance of each group's label in each class, without one of its events."""
        counts = self._records[system]
        labels = self._labels[system]
        sums = counts.sum(axis=0)
        log_chances = np.log(counts / sums).T.take(labels, axis=1)
        alike = counts.take(labels * len(sums) + self._truth) - self._left_out
        log_chances.put(self._at_truth, np.log(alike / (sums.take(self._truth) - self._left_out)))
        return np.asarray(log_chances)

    def _in_cell(self, fingerprints: Ints) -> Floats:
        """Return the weight of each class in each group's cell."""
        distinct, cells = np.unique(fingerprints, return_inverse=True)
        shape = (len(self._log_odds), len(distinct))
        by_cell = np.bincount(self._truth * shape[1] + cells, self._weights, shape[0] * shape[1])
        return np.asarray(by_cell.reshape(shape).take(cells, axis=1), dtype=np.float64)


def _safe_log(weights: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(weights, _LEAST_WEIGHT)))


def useful_systems(labels: Ints, widths: Sequence[int], losses: Losses) -> list[int]:
    """Return the indices of the systems that are worth keeping in a table.

    The least useful system is dropped, again and again, while the events held out barely miss it.
    Of equally useless ones, the last goes. Two always stay, so that each has one to fall back on.
    """
    table = LeftOutTable(labels, widths, losses)
    present_losses = best_losses = table.event_losses()
    # In standard errors, what the luckiest of this many useless systems would seem to save.
    lucky_saving = NormalDist().inv_cdf(1 - 1 / max(len(widths), 2))
    # What doing without each system cost when it was last tried, from the last system to the first.
    worth = dict.fromkeys(reversed(range(len(widths))), -np.inf)
    while len(worth) > 2:
        checkpoint()
        tried = list(worth)
        if _ALL_TRIED_UP_TO < len(worth) < len(widths):
            tried = sorted(worth, key=worth.__getitem__)[:_TRIED_AGAIN]
        for system in tried:
            worth[system] = float((table.event_losses(system) - present_losses).sum())
        least_useful = min(tried, key=lambda system: (worth[system], -system))
        present_losses = table.event_losses(least_useful)
        # Always against the best so far, so that small losses cannot add up unnoticed.
        change = present_losses - best_losses
        standard_error = np.sqrt((change**2).sum())
        if change.sum() > lucky_saving * standard_error:
            break
        table.drop(least_useful)
        del worth[least_useful]
        if change.sum() < 0:
            best_losses = present_losses
    return sorted(worth)
