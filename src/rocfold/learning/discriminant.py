"""A simple fusion of the scores themselves, to show what sending only labels costs."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Cells, Floats, Mask, along_rows
from rocfold.core.events import Events
from rocfold.core.systems import (
    CLASS_SCORES,
    LABELS,
    Source,
    System,
    are_log_probabilities,
    are_probabilities,
)
from rocfold.families.registry import build_family
from rocfold.goals.goal import Goal
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner, tune
from rocfold.ordering.lines import twice_ranks
from rocfold.policies.transformed import TransformedPolicy
from rocfold.transforms.base import Transform

_MOST_FEATURES = 1000
_MOST_CELLS = 50_000_000
_RIDGE = 1e-3
# The logarithms are rounded, so that the linear algebra's own threads cannot change a decision.
_DECIMALS = 7

# Turns a system's outputs into columns of features.
Features = Callable[[Cells], Floats]


@dataclass(frozen=True, eq=False)
class Discriminant(Transform):
    """A linear discriminant of the systems' features, whose output is log probabilities."""

    features: tuple[Features, ...]
    slopes: Floats
    halved_distances: Floats
    log_priors: Floats
    in_library: Mask

    def __call__(self, outputs: Sequence[Cells]) -> Floats:
        return self.of_features(_stacked(self.features, outputs))

    def of_features(self, features: Floats) -> Floats:
        """Return the library classes' log probabilities, for rows of features."""
        logs = features @ self.slopes
        logs -= self.halved_distances
        logs += self.log_priors
        logs -= along_rows(np.logaddexp, logs)
        logs.round(_DECIMALS, out=logs)
        return np.asarray(logs if self.in_library.all() else logs[:, self.in_library])

    def __str__(self) -> str:
        return "a linear discriminant of the scores"


class DiscriminantLearner(Learner):
    """Fits a linear discriminant, and then tunes the usual family on its output."""

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        systems = [family.system for family in data.families.values()]
        features = tuple(map(_features_of, systems))
        known = _stacked(features, [system.values for system in systems])
        discriminant = _fitted(features, known, data.events)
        output = Source("scores", CLASS_SCORES, data.events.axes.library)
        fused = System(output, discriminant.of_features(known))
        # The search needs room of its own.
        del known
        family = build_family(None, data.events, fused)
        fit = tune(family, replace(goal, effort=0))
        sources = tuple(system.source for system in systems)
        policy = TransformedPolicy(family.decisions, sources, discriminant, fit.policy)
        return replace(fit, result=replace(fit.result, policy=policy))


def is_affordable(data: Dataset) -> bool:
    """Return whether the systems have scores to fuse, and few enough for a quick discriminant."""
    sources = [family.source for family in data.families.values()]
    features = sum(max(1, len(source.classes)) for source in sources)
    has_scores = any(source.form != LABELS for source in sources)
    return has_scores and features <= _MOST_FEATURES and features * len(data.events) <= _MOST_CELLS


def _fitted(features: tuple[Features, ...], known: Floats, events: Events) -> Discriminant:
    shares = events.weights_or_ones / events.totals.sum()
    priors = np.maximum(events.totals / events.totals.sum(), 1e-300)
    sums = [np.bincount(events.codes, shares * column, len(priors)) for column in known.T]
    means = np.asarray(np.column_stack(sums) / priors[:, None])
    residuals = known - means[events.codes]
    scatter = (residuals.T * shares) @ residuals
    scatter += np.diag(_RIDGE * known.var(axis=0) + 1e-12)
    slopes = np.linalg.solve(scatter, means.T)
    return Discriminant(
        features=features,
        slopes=slopes,
        halved_distances=(means * slopes.T).sum(axis=1) / 2,
        log_priors=np.log(priors),
        in_library=events.axes.in_library,
    )


def _stacked(features: Sequence[Features], outputs: Sequence[Cells]) -> Floats:
    return np.column_stack([of_system(values) for of_system, values in zip(features, outputs)])


def _features_of(system: System) -> Features:
    """Return features that are bounded or nearly so: long tails easily sway a discriminant."""
    if system.source.form == LABELS:
        return functools.partial(_indicators, len(system.source.classes))
    if system.source.form == CLASS_SCORES and are_probabilities(system.values):
        return _square_roots
    if system.source.form == CLASS_SCORES and are_log_probabilities(system.values):
        return _square_roots_of_exponentials
    columns = system.values.reshape(len(system), -1).T
    return functools.partial(_rank_logits, [np.sort(scores) for scores in columns])


def _indicators(width: int, labels: Cells) -> Floats:
    # A user's own family has labels for many settings; the first stands for them all.
    return np.eye(width)[labels.reshape(len(labels), -1)[:, 0]]


def _square_roots(probabilities: Cells) -> Floats:
    return np.asarray(np.sqrt(np.maximum(probabilities, 0)))


def _square_roots_of_exponentials(logs: Cells) -> Floats:
    return np.asarray(np.exp(np.minimum(logs, 1) / 2))


def _rank_logits(sorted_columns: list[Floats], values: Cells) -> Floats:
    """Return the logit of each score's rank among the training scores, with ties as half."""
    columns = []
    for known, scores in zip(sorted_columns, values.reshape(len(values), -1).T):
        twice_rank = twice_ranks(known, scores)
        columns.append(np.log((twice_rank + 1) / (2 * len(known) - twice_rank + 1)))
    return np.column_stack(columns)
