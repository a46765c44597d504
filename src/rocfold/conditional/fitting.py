"""Fitting a correction for each condition, shrunk as far as held-out log loss favours.

A correction is a sum of effects, each shrunk towards none: one that all the conditions share, one
for the condition's value in each column, and one of its own. So a small condition gets little of
its own, and borrows from those that have the same weather or the same range.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.conditional.corrections import CorrectedFusion, CorrectionFeatures
from rocfold.conditional.likelihood import CellLikelihood
from rocfold.core.arrays import Floats, Ints
from rocfold.core.conditions import ConditionTable
from rocfold.core.events import Events
from rocfold.core.systems import System
from rocfold.transforms.fitting import as_counts
from rocfold.transforms.ridge_path import log_losses, rounded
from rocfold.transforms.score_fusion import ScoreFusion, probabilities_from

_RIDGES = (100.0, 25.0, 6.0, 1.5, 0.4)
# The effect that all the conditions share is shrunk this much, whatever the ridge of the others.
_SHARED_RIDGE = 6.0
# The features are scaled so that one ridge suits them all. The bias has the scale 1.
_POOL_SCALE = 0.25
_BASIC_SCALE = 0.5
# The weights for each class are left out if the curvatures would have more entries than this.
_MOST_CURVATURES = 4_000_000
_MOST_WEIGHTS = 400
_SWEEPS = 5
_MOST_HALVINGS = 4
# The corrections are used only if they gain this much log likelihood on unseen events.
_LEAST_GAIN = 2.0
# They are clearly real if that gain is also so many of its standard errors.
_CLEAR_ERRORS = 1.5


@dataclass(frozen=True, eq=False)
class FittedCorrections:
    """The corrected fusion, and the events' probabilities by corrections fitted without them.

    `is_clear` says that the conditions tell more about the truth than chance would make them seem.
    """

    transform: CorrectedFusion
    unseen: Floats
    is_clear: bool


def fit_corrections(
    shared: ScoreFusion,
    systems: Sequence[System],
    events: Events,
    *,
    unseen: Floats,
    shares: Floats,
    fold_of: Ints,
) -> FittedCorrections:
    """Return corrections to a fusion whose probabilities hold where classes have these `shares`.

    `unseen` are those that it gave the events when it was fitted without them.
    """
    assert events.conditions is not None
    table = events.conditions.table
    pool_shape, matrix_shape = CorrectionFeatures.shapes(shared)
    none = CorrectedFusion(
        shared, table, np.zeros((len(table), *pool_shape)), np.zeros((len(table), *matrix_shape))
    )
    folds = int(fold_of.max()) + 1
    cells = events.conditions.codes * folds + fold_of
    order = np.argsort(cells, kind="stable")
    events = events.take(order)
    weights = as_counts(events)
    # The likelihood is that of the classes as they are mixed in these events.
    shift = np.log(shares / (np.bincount(events.codes, weights, len(shares)) + 0.5))[:, None]
    features = CorrectionFeatures.of(shared, [each.take(order) for each in systems], unseen[order])
    column_scales = np.r_[1.0, np.full(len(features.columns) - 1, _BASIC_SCALE)]
    size = pool_shape[0] + none.matrices[0].size
    if size > _MOST_WEIGHTS or len(table) * size**2 > _MOST_CURVATURES:
        column_scales = column_scales[:0]
    scaled = CorrectionFeatures(
        features.pooled * _POOL_SCALE,
        features.columns[: len(column_scales)] * column_scales[:, None],
    )
    likelihood = CellLikelihood(
        scaled,
        np.log(unseen[order].T) - shift,
        events.codes,
        weights,
        cells[order],
        (len(table), folds),
    )
    path = _Path(likelihood, events.codes, weights, _groupings(table))
    baseline, best = path.baseline_and_best()
    gains = baseline.losses - best.losses
    if gains.sum() < _LEAST_GAIN:
        return FittedCorrections(none, unseen, is_clear=False)
    by_unit = np.bincount(events.group_codes, gains - gains.mean())
    pools, flat = np.split(best.corrections, pool_shape, axis=1)
    matrices = none.matrices
    if len(column_scales):
        matrices = flat.reshape(matrices.shape) * column_scales
    return FittedCorrections(
        replace(none, pools=rounded(pools * _POOL_SCALE), matrices=rounded(matrices)),
        probabilities_from(best.unseen_logits + shift)[np.argsort(order)],
        is_clear=bool(gains.sum() > _CLEAR_ERRORS * np.linalg.norm(by_unit)),
    )


def _groupings(table: ConditionTable) -> list[Ints]:
    """Return, for each effect but the shared one, which of its levels each condition has."""
    own = np.arange(len(table))
    if len(table.columns) == 1:
        return [own]
    by_column = [
        np.unique(list(map(str, values)), return_inverse=True)[1] for values in zip(*table.rows)
    ]
    return [*by_column, own]


@dataclass(frozen=True, eq=False)
class _Step:
    """Each condition's correction at one ridge, and how the events fare without their own fold."""

    corrections: Floats
    unseen_logits: Floats
    losses: Floats


class _Path:
    """Newton's steps from no correction, through ever weaker ridges."""

    def __init__(
        self, likelihood: CellLikelihood, truth: Ints, weights: Floats, groupings: list[Ints]
    ) -> None:
        self._likelihood = likelihood
        self._truth = truth
        self._weights = weights
        self._groupings = groupings
        self._move_to(np.zeros((len(groupings[-1]), likelihood.size)))

    def baseline_and_best(self) -> tuple[_Step, _Step]:
        """Return the fit with only the shared effect, which owes nothing to them, and the best."""
        baseline = self._step(None)
        best = baseline
        for ridge in _RIDGES:
            step = self._step(ridge)
            if step.losses.sum() > best.losses.sum() + _LEAST_GAIN:
                break
            if step.losses.sum() < baseline.losses.sum() - _LEAST_GAIN:
                # The corrections are large enough for the curvature to have changed.
                self._move_towards(step.corrections)
                step = self._step(ridge)
            if step.losses.sum() < best.losses.sum():
                best = step
        return baseline, best

    def _move_to(self, corrections: Floats, logits: Floats | None = None) -> None:
        if logits is None:
            logits = self._likelihood.logits(corrections[:, None])
        self._corrections = corrections
        self._loss = self._losses(logits).sum()
        slopes, self._curvatures = self._likelihood.derivatives(logits)
        self._pulls = slopes + np.einsum("kfab,kb->kfa", self._curvatures, corrections)

    def _move_towards(self, corrections: Floats) -> None:
        for _ in range(_MOST_HALVINGS):
            logits = self._likelihood.logits(corrections[:, None])
            if self._losses(logits).sum() < self._loss:
                self._move_to(corrections, logits)
                return
            corrections = (corrections + self._corrections) / 2

    def _losses(self, logits: Floats) -> Floats:
        return self._weights * log_losses(logits, self._truth)

    def _step(self, ridge: float | None) -> _Step:
        """Return the optimum of the likelihood's quadratic model, and that without each fold."""
        pulls = _without_each_and_whole(self._pulls)
        curvatures = _without_each_and_whole(self._curvatures)
        effects: list[tuple[Ints, float]] = [(np.zeros(len(pulls), np.int64), _SHARED_RIDGE)]
        if ridge is not None:
            effects += [(levels, ridge) for levels in self._groupings]
        corrections = _backfitted(pulls, curvatures, effects)
        logits = self._likelihood.logits(corrections[:, :-1])
        return _Step(corrections[:, -1], logits, self._losses(logits))


def _without_each_and_whole(by_fold: Floats) -> Floats:
    """Return each condition's sum without each of the folds, and then with them all."""
    whole = by_fold.sum(axis=1, keepdims=True)
    return np.concatenate([whole - by_fold, whole], axis=1)


def _backfitted(pulls: Floats, curvatures: Floats, effects: list[tuple[Ints, float]]) -> Floats:
    """Return the sums of the effects that maximise several quadratic likelihoods side by side.

    The arrays are indexed first by condition and then by model. An effect is given as each
    condition's level, and its ridge.
    """
    identity = np.eye(pulls.shape[-1])
    inverses = [
        np.linalg.inv(_by_level(curvatures, levels) + ridge * identity) for levels, ridge in effects
    ]
    parts = np.zeros((len(effects), *pulls.shape))
    for _ in range(_SWEEPS if len(effects) > 1 else 1):
        for index, ((levels, _), inverse) in enumerate(zip(effects, inverses)):
            others = parts.sum(axis=0) - parts[index]
            left = pulls - np.einsum("kmab,kmb->kma", curvatures, others)
            parts[index] = np.einsum("lmab,lmb->lma", inverse, _by_level(left, levels))[levels]
    return np.asarray(parts.sum(axis=0))


def _by_level(by_condition: Floats, levels: Ints) -> Floats:
    order = np.argsort(levels, kind="stable")
    starts = np.searchsorted(levels[order], np.arange(levels.max() + 1))
    return np.add.reduceat(by_condition[order], starts)
