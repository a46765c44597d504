"""Fitting a calibration in which each class is shrunk towards what the classes share.

The logit of a hit is a level, a slope and some bends in the score's height. Each class departs from
the shared weights by a normal amount, whose size is estimated from the classes themselves
(empirical Bayes). A class with many marks thus gets its own curve, and one with few the shared one.
"""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.detectors.calibration import Calibration, along, read_rows
from rocfold.detectors.matching import Matched
from rocfold.runtime.threads import checkpoint
from rocfold.transforms.choosing_encodings import rank_logits, tail_quantiles

_QUANTILES = 49
# The curve may bend each time that the mean logit of a score's two ranks has risen by about this.
_RISE_PER_STEP = 2.0
# The marks are counted in bins of height, which makes the fit's time independent of their number.
_BINS_PER_STEP = 6
# Standard deviations of the level, the slope and each bend: for the shared weights, and as a first
# guess at a class's departures. The guess counts as much as one class does.
_SHARED_SPREADS = np.array([10.0, 2.0, 0.7])
_USUAL_DEPARTURES = np.array([0.5, 0.3, 0.15])
_MOST_ROUNDS = 30
_LARGEST_MOVE = 2.0
_SETTLED_MOVE = 0.03
# A class's logits rise by at least this in a step, so that no two of its scores are tied.
_LEAST_RISE = 1e-3
_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Calibrated:
    """A calibration, and the logits of the same model fitted without each fold."""

    calibration: Calibration
    without_fold: Floats
    # Each image's fold.
    fold_of: Ints

    def unseen(self, scores: Floats, classes: Ints, images: Ints) -> Floats:
        """Return each mark's logit by the fit that had not seen its image."""
        _, class_count, width = self.without_fold.shape
        heights = along(self.calibration.knots, self.calibration.heights, scores)
        rows = self.fold_of.take(images) * class_count + classes
        return read_rows(self.without_fold.reshape(-1, width), rows, heights)


def calibrate(matched: Matched, class_count: int, fold_of: Ints) -> Calibrated:
    """Return the calibration of these marks. `fold_of` has each image's fold."""
    knots, heights = _heights(matched)
    steps = int(heights[-1])
    bins = steps * _BINS_PER_STEP + 1
    folds = int(fold_of.max()) + 1
    nearest = np.rint(along(knots, heights, matched.scores) * _BINS_PER_STEP).astype(np.int64)
    cells = (fold_of.take(matched.images) * class_count + matched.classes) * bins + nearest
    shape = (folds, class_count, bins)
    marks = np.bincount(cells, minlength=folds * class_count * bins).reshape(shape)
    hits = np.bincount(cells[matched.is_hit], minlength=marks.size).reshape(shape)
    model = _Model(hits.sum(axis=0), marks.sum(axis=0), steps)
    whole = model.fit(hits.sum(axis=0), marks.sum(axis=0), model.start, adapts=True)
    without_fold = [
        model.fit(hits.sum(axis=0) - held_hits, marks.sum(axis=0) - held_marks, whole)
        for held_hits, held_marks in zip(hits, marks)
    ]
    if folds == 1:
        without_fold = [whole]
    excess = excess_logits(hits.sum(axis=(1, 2)), (marks - hits).sum(axis=(1, 2)))
    levelled = np.array(list(map(_rising, without_fold))) - excess[:, None, None]
    return Calibrated(Calibration(knots, heights, _rising(whole)), levelled, fold_of)


def excess_logits(hits: Ints, alarms: Ints) -> Floats:
    """Return how far the logits of a fit without each fold stand above those of the whole fit.

    A fit that lacks the images with most of the false alarms takes every mark for likelier, and is
    then applied to just those images. Left in, that would set any limit's bar far too high.
    """
    if len(hits) == 1:
        return np.zeros(1)
    without = np.log((hits.sum() - hits + 1) / (alarms.sum() - alarms + 1))
    return np.asarray(without - np.log((hits.sum() + 1) / (alarms.sum() + 1)))


def _heights(matched: Matched) -> tuple[Floats, Floats]:
    """Return scores, and heights from 0 that follow the tails of both hits and false alarms.

    They depend on ranks alone, so the scale of a detector's scores does not matter.
    """
    sides = [np.sort(matched.scores[rows]) for rows in (matched.is_hit, ~matched.is_hit)]
    sides = [side for side in sides if len(side)] or [np.zeros(1)]
    ends = [side[[0, -1]] for side in sides]
    knots = np.unique(
        np.concatenate([*ends, *(tail_quantiles(side, _QUANTILES) for side in sides)])
    )
    if len(knots) == 1:
        return np.r_[knots, knots + max(abs(knots[0]), 1)], np.array([0.0, 1.0])
    logits = np.mean([rank_logits(side, knots) for side in sides], axis=0)
    rise = logits[-1] - logits[0]
    return knots, (logits - logits[0]) / rise * max(round(rise / _RISE_PER_STEP), 1)


class _Model:
    """The hierarchical logistic model of counts by class and bin, fitted by Newton's method."""

    def __init__(self, hits: Ints, marks: Ints, steps: int) -> None:
        heights = np.arange(hits.shape[1]) / _BINS_PER_STEP
        # The level is that of the heights at which hits and false alarms meet.
        pooled_hits = hits.sum(axis=0) + 1e-3
        pooled_alarms = (marks - hits).sum(axis=0) + 1e-3
        meeting = 1 / (1 / pooled_hits + 1 / pooled_alarms)
        ramps = np.clip(heights[:, None] - np.arange(steps), 0, 1)
        features = np.column_stack([heights, ramps])
        features -= np.average(features, axis=0, weights=meeting)
        self._features = np.column_stack([np.ones(len(heights)), features])
        self._products = np.einsum("bi,bj->bij", self._features, self._features)
        # Whether each weight is the level, the slope or a bend.
        self._roles = np.minimum(np.arange(steps + 2), 2)
        self._usual = np.where(self._roles == 1, _RISE_PER_STEP / 2, 0.0)
        self._departures = _USUAL_DEPARTURES * (1 if len(hits) > 1 else 1e-3)
        self.start = np.tile(
            np.log(pooled_hits + 0.5) - np.log(pooled_alarms + 0.5), (len(hits), 1)
        )

    def fit(self, hits: Ints, marks: Ints, start: Floats, adapts: bool = False) -> Floats:
        """Return logits by class and bin. If it `adapts`, it estimates the departures' size too."""
        logits = start
        for round_ in range(_MOST_ROUNDS):
            checkpoint()
            move = self._newton_step(hits, marks, logits, adapts and len(hits) > 1) - logits
            largest = np.abs(move).max(axis=1, keepdims=True)
            # The first step is taken whole, since the start need not be one of the model's curves.
            logits = logits + (move / np.maximum(largest / _LARGEST_MOVE, 1) if round_ else move)
            if largest.max() < _SETTLED_MOVE:
                break
        return logits

    def _newton_step(self, hits: Ints, marks: Ints, logits: Floats, adapts: bool) -> Floats:
        chances = 0.5 + 0.5 * np.tanh(logits / 2)
        curvatures = marks * chances * (1 - chances)
        pulls = (curvatures * logits + hits - marks * chances) @ self._features
        tightness = self._departures[self._roles] ** -2.0
        information = np.tensordot(curvatures, self._products, 1)
        covariances = np.linalg.inv(information + np.diag(tightness))
        # Each class's own weights are integrated out, which leaves a problem in the shared ones.
        passed_on = tightness[:, None] * covariances
        prior = _SHARED_SPREADS[self._roles] ** -2.0
        shared = np.linalg.solve(
            (passed_on @ information).sum(axis=0) + np.diag(prior),
            np.einsum("cij,cj->i", passed_on, pulls) + prior * self._usual,
        )
        departures = np.einsum("cij,cj->ci", covariances, pulls - information @ shared)
        if adapts:
            # MacKay's update: the mean square of the departures that the counts do determine.
            determined = (1 - np.einsum("cii->ci", passed_on)).sum(axis=0)
            squares = np.bincount(self._roles, (departures**2).sum(axis=0)) + _USUAL_DEPARTURES**2
            self._departures = np.sqrt(squares / (np.bincount(self._roles, determined) + 1))
        return np.asarray((shared + departures) @ self._features.T)


def _rising(logits: Floats) -> Floats:
    """Return each class's logits at whole heights, evened out wherever they fall."""
    whole = logits[:, ::_BINS_PER_STEP]
    from_below = np.maximum.accumulate(whole, axis=1)
    from_above = np.minimum.accumulate(whole[:, ::-1], axis=1)[:, ::-1]
    rising = (from_below + from_above) / 2 + _LEAST_RISE * np.arange(whole.shape[1])
    return np.asarray(rising.round(_DECIMALS) + 0.0)
