"""Fitting a fusion of scores to truthed events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, System
from rocfold.transforms.choosing_encodings import encoding_for
from rocfold.transforms.design import Terms, Weights, feature_counts, joint_features
from rocfold.transforms.encodings import Encoding
from rocfold.transforms.ridge_path import RIDGES, Problem, fit_along_path, fit_at, rounded
from rocfold.transforms.score_fusion import ScoreFusion, probabilities_from

# The extra features are left out if the matrix would have more weights or columns than these.
MOST_WEIGHTS = 40_000
_MOST_COLUMNS = 1500
# The fit uses at most so many events, scores of the fusion, and features. Beyond any of these,
# the largest classes are thinned.
_MOST_EVENTS = 100_000
_MOST_SCORES = 2_000_000
_MOST_FEATURES = 16_000_000
_FEWEST_PER_CLASS = 2
# A system must be missing this often for the fit to learn what that means.
_FEWEST_USUAL_GAPS = 30
# The fallback is fitted to events that lack one system at random, and each other with this chance.
_CHANCE_OF_A_FURTHER_GAP = 0.2


@dataclass(frozen=True, eq=False)
class FittedFusion:
    """A fitted fusion.

    The events of `rows` were fitted on. `unseen` has their probabilities by fits without them, or
    is None if there were no folds.
    """

    transform: ScoreFusion
    rows: Ints
    unseen: Floats | None


def fit_score_fusion(
    systems: Sequence[System],
    events: Events,
    shares: Floats,
    folds_or_ridge: Ints | float,
    *,
    with_fallback: bool,
    with_extra: bool = True,
) -> FittedFusion:
    """Return the fusion whose probabilities hold where the classes have these `shares`.

    Given each event's fold, it chooses its own ridge by cross-validation. Given a ridge, it is one
    quick fit. The extra features are used if `with_extra`, and if they are not too many.
    """
    rng = np.random.default_rng(0)
    rows = thinned(events, affordable_events(systems, events), rng)
    systems = [system.take(rows) for system in systems]
    sample = events.take(rows)
    encodings = tuple(encoding_for(system, sample.codes, sample.axes) for system in systems)
    gap_counts = np.array([system.missing.sum() for system in systems])
    usual_gaps = tuple(np.flatnonzero(gap_counts >= _FEWEST_USUAL_GAPS).tolist())
    terms = _affordable_terms(encodings, has_gaps=bool(usual_gaps))
    terms = replace(terms, extra=terms.extra and with_extra)
    problem = _problem(encodings, systems, sample, terms)
    # A logistic model fitted to one mix of classes holds for another with only its biases moved.
    shift = np.log(shares / problem.class_sizes)
    shift -= shift.mean()
    unseen = None
    if isinstance(folds_or_ridge, float):
        ridge = folds_or_ridge
        weights = fit_at(problem, ridge)
    else:
        path = fit_along_path(problem, folds_or_ridge[rows])
        ridge = path.ridge
        weights = path.weights
        unseen = probabilities_from(path.unseen_logits + shift[:, None])
    del problem
    fallback = None
    if with_fallback:
        fallback = _shifted(_fallback(encodings, systems, sample, rng), shift)
    transform = ScoreFusion(encodings, _shifted(weights, shift), ridge, usual_gaps, fallback)
    return FittedFusion(transform, rows, unseen)


def affordable_events(systems: Sequence[System], events: Events) -> int:
    """Return the most events that a fit to these systems may use."""
    classes = len(events.axes.labels)
    # No system has many more features than this. They are not chosen yet, so cannot be counted.
    features = sum(6 * classes + 20 if system.source.classes else 20 for system in systems)
    most = min(_MOST_EVENTS, _MOST_SCORES // classes, _MOST_FEATURES // features)
    return max(most, _FEWEST_PER_CLASS * classes)


def thinned(events: Events, most: int, rng: np.random.Generator) -> Ints:
    """Return the rows of about `most` events. Small classes stay whole; the rest end equal."""
    if len(events) <= most:
        return np.arange(len(events))
    sizes = np.sort(events.sizes)
    # What each class may keep, if all the smaller ones are kept whole.
    allowances = (most - (np.cumsum(sizes) - sizes)) / np.arange(len(sizes), 0, -1)
    cap = allowances[np.argmax(sizes > allowances)]
    # Events are dealt evenly, so that no class is left out by chance.
    by_class = np.argsort(events.codes + rng.random(len(events)))
    first_of_class = np.cumsum(events.sizes) - events.sizes
    places = np.arange(len(events)) - first_of_class[events.codes[by_class]]
    return np.sort(by_class[places < cap])


def _affordable_terms(encodings: Sequence[Encoding], has_gaps: bool) -> Terms:
    _, columns = feature_counts(encodings, Terms(extra=True, gaps=has_gaps))
    weights = columns * len(encodings[0].classes)
    return Terms(extra=weights <= MOST_WEIGHTS and columns <= _MOST_COLUMNS, gaps=has_gaps)


def _problem(
    encodings: Sequence[Encoding], systems: Sequence[System], events: Events, terms: Terms
) -> Problem:
    features = joint_features(encodings, systems, terms)
    # Systems repeat each other, so together they are trusted a little less than one is alone.
    usual_pool = np.array([weight for part in encodings for weight in part.usual_weights()])
    usual_pool = usual_pool / (len(encodings) + 1)
    if terms.gaps:
        usual_pool = np.r_[usual_pool, usual_pool]
    has_other_scales = any(not encoding.usual_weights() for encoding in encodings)
    return Problem(
        features=features,
        terms=terms,
        truth=events.codes.astype(np.int64),
        weights=as_counts(events),
        usual_pool=usual_pool,
        needs_free_biases=has_other_scales or not events.axes.in_library.all(),
    )


def as_counts(events: Events) -> Floats:
    """Return weights that add up, in each class, to the number of events that it is worth."""
    if events.weights is None:
        return np.ones(len(events))
    shares = events.weights / events.totals[events.codes]
    return np.asarray(shares / np.bincount(events.codes, shares**2)[events.codes])


def _fallback(
    encodings: Sequence[Encoding],
    systems: Sequence[System],
    events: Events,
    rng: np.random.Generator,
) -> Weights:
    """Return weights for events with gaps, fitted to these events with gaps made at random."""
    # With gaps there are twice the features, so half the events take as much memory.
    rows = thinned(events, affordable_events(systems, events) // 2, rng)
    systems = [system.take(rows) for system in systems]
    events = events.take(rows)
    size = len(events)
    dropped = rng.random((len(systems), size)) < _CHANCE_OF_A_FURTHER_GAP
    dropped[rng.integers(len(systems), size=size), np.arange(size)] = True
    with_gaps = []
    for system, rows in zip(systems, dropped):
        values = system.values.copy()
        values[rows] = -1 if system.source.form == LABELS else np.nan
        with_gaps.append(System(system.source, values))
    terms = Terms(extra=False, gaps=True)
    return fit_at(_problem(encodings, with_gaps, events, terms), RIDGES[1])


def _shifted(weights: Weights, shift: Floats) -> Weights:
    return replace(weights, biases=rounded(weights.biases + shift))
