"""Fitting a fusion's weights, with the amount of shrinkage that held-out log loss favours."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.transforms.design import Terms, Weights
from rocfold.transforms.encodings import Features
from rocfold.transforms.logistic import LogisticModels, Penalty

# The strengths with which the extra features are shrunk. The first all but leaves them out.
RIDGES = (1e4, 100.0, 25.0, 6.0, 1.5, 0.4, 0.1, 0.025, 0.006)
# The basic features are shrunk this many times less than the extra ones, within a range.
_BASIC_LENIENCY = 25.0
_BASIC_STRENGTHS = (0.02, 4.0)
# Probabilities and labels need little bias. Scores on any other scale may need a large one.
_SMALL_BIAS_STRENGTH = 4.0
_FREE_BIAS_STRENGTH = 0.02

# One wrongly truthed event must not decide the ridge, so none counts as less likely than this.
_LEAST_LIKELIHOOD = 3e-3
# Held-out log loss is itself noisy, so the fits along the path are averaged. One whose loss is
# higher by this much counts e times less.
_LOSS_SCALE = 2.5
# Each weaker ridge must gain this much log likelihood to count as much as the one before.
_PRICE_OF_A_STEP = 0.7
# The path ends once it is getting worse, and is this many times `_LOSS_SCALE` from its best.
_HOPELESS = 2.0
_WEIGHT_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Problem:
    """Truthed features to fit. `weights` count independent events.

    `usual_pool` are the pooled weights to shrink towards. With `needs_free_biases`, nothing says
    that the biases should be small.
    """

    features: Features
    terms: Terms
    truth: Ints
    weights: Floats
    usual_pool: Floats
    needs_free_biases: bool

    @property
    def class_sizes(self) -> Floats:
        """The weight of each class, with half an event more so that none is empty."""
        classes = self.features.pooled.shape[1]
        return np.asarray(np.bincount(self.truth, self.weights, classes) + 0.5)


@dataclass(frozen=True, eq=False)
class PathFit:
    """The fitted weights, and the `ridge` that counted most in them.

    `unseen_logits` has a column for each event, from weights that were fitted without it.
    """

    weights: Weights
    ridge: float
    unseen_logits: Floats


def fit_at(problem: Problem, ridge: float) -> Weights:
    """Return the weights fitted to all the events with this ridge."""
    design = _Design(problem, problem.weights[None])
    return design.as_weights(design.fit(ridge, design.start))


def fit_along_path(problem: Problem, fold_of: Ints) -> PathFit:
    """Return the mean of the weights fitted without each fold, at the ridges that did best."""
    folds = np.arange(fold_of.max() + 1)
    design = _Design(problem, problem.weights * (fold_of != folds[:, None]))
    events = np.arange(len(fold_of))

    def unseen_logits(parameters: Floats) -> Floats:
        return np.ascontiguousarray(
            design.models.logits(parameters)[fold_of, :, events].T, np.float64
        )

    has_columns = len(problem.features.basic) + len(problem.features.extra) > 0
    fits = [design.start]
    losses: list[float] = []
    for step, ridge in enumerate(RIDGES if has_columns else RIDGES[:1]):
        fits.append(design.fit(ridge, fits[-1]))
        loss = float(problem.weights @ log_losses(unseen_logits(fits[-1]), problem.truth))
        losses.append(loss + step * _PRICE_OF_A_STEP)
        if losses[-1] > min(losses) + _HOPELESS * _LOSS_SCALE and losses[-1] > losses[-2]:
            break
    shares = np.exp((min(losses) - np.array(losses)) / _LOSS_SCALE)
    parameters = np.tensordot(shares / shares.sum(), np.array(fits[1:]), 1)
    return PathFit(
        weights=design.as_weights(parameters),
        ridge=RIDGES[int(shares.argmax())],
        unseen_logits=unseen_logits(parameters),
    )


def log_losses(logits: Floats, truth: Ints) -> Floats:
    """Return each event's bounded log loss, from a row of logits for each class."""
    with np.errstate(under="ignore"):
        odds = np.exp(logits - logits.max(axis=0))
    likelihoods = odds[truth, np.arange(len(truth))] / odds.sum(axis=0)
    return np.asarray(-np.log(likelihoods + _LEAST_LIKELIHOOD))


class _Design:
    """A problem as the models see it, with the way back from their parameters to `Weights`.

    The first column is the bias, and the extra features are centred, so that shrinking one of them
    does not move the biases. The last pooled feature is the logarithm of each class's size: with
    that, one weight corrects systems that were trained on another mix of classes.
    """

    def __init__(self, problem: Problem, event_weights: Floats) -> None:
        self._problem = problem
        features = problem.features
        _, classes, size = features.pooled.shape
        self._log_sizes = np.log(problem.class_sizes) - np.log(problem.class_sizes).mean()
        self._centres = np.average(features.extra, axis=1, weights=problem.weights)
        sizes_feature = np.broadcast_to(self._log_sizes[:, None], (1, classes, size))
        pooled = np.concatenate([features.pooled, sizes_feature])
        centred = features.extra - self._centres[:, None]
        columns = np.vstack([np.ones(size), features.basic, centred])
        self.models = LogisticModels(pooled, columns, problem.truth, event_weights)
        # Without a pool, nothing else knows how common each class is.
        self._usual_pool = np.r_[problem.usual_pool, 0.0 if len(features.pooled) else 1.0]
        usual = np.r_[self._usual_pool, np.zeros(classes * len(columns))]
        self.start = np.tile(usual, (len(event_weights), 1))

    def fit(self, ridge: float, start: Floats) -> Floats:
        """Return each model's parameters at this ridge."""
        features = self._problem.features
        for_biases = min(_SMALL_BIAS_STRENGTH, ridge)
        if self._problem.needs_free_biases:
            for_biases = _FREE_BIAS_STRENGTH
        strengths = np.r_[
            for_biases,
            np.full(len(features.basic), np.clip(ridge / _BASIC_LENIENCY, *_BASIC_STRENGTHS)),
            np.full(len(features.extra), ridge),
        ]
        return self.models.fit(Penalty(self._usual_pool, strengths), start)

    def as_weights(self, parameters: Floats) -> Weights:
        """Return the mean of the models, as weights of the features as they were given."""
        pools, matrices = self.models.split(parameters)
        pool = pools.mean(axis=0)
        matrix = matrices.mean(axis=0)
        of_extra = matrix[:, 1 + len(self._problem.features.basic) :]
        biases = matrix[:, 0] + pool[-1] * self._log_sizes - of_extra @ self._centres
        return Weights(
            self._problem.terms,
            biases=rounded(biases),
            pool=rounded(pool[:-1]),
            matrix=rounded(matrix[:, 1:]),
        )


def rounded(weights: Floats) -> Floats:
    """Return the weights with no more digits than matter, and no negative zero."""
    return np.asarray(weights.round(_WEIGHT_DECIMALS) + 0.0)
