"""Choosing, from truthed events, the encoding that suits a system's outputs."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.axes import Axes
from rocfold.core.systems import (
    LABELS,
    SCORE,
    System,
    are_log_probabilities,
    are_probabilities,
)
from rocfold.transforms.encodings import (
    LARGEST_SCORE,
    ROUNDING,
    CurveEncoding,
    Encoding,
    LabelEncoding,
    LogitEncoding,
    ProbabilityEncoding,
    places_of,
)

# One event can add no more to a log loss than if it had this probability.
_LEAST_LIKELIHOOD = 1e-3
# The sharpness of logits is sought among these multiples of 1 ÷ their usual range in a row.
_SHARPNESS_GRID = 2.0 ** np.arange(-1, 8)
_USUAL_SHARPNESS = 4.0
_MOST_SCORES_FOR_SHARPNESS = 200_000
# Scores closer than this are not told apart, so that no division by their distance overflows.
_LEAST_SPREAD = 1e-150

_KNOTS_PER_CLASS = 17
_MOST_KNOTS = 24
_RAMPS = 6
# A curve's heights are in units of their spread within a class, and span at most this many.
_MOST_HEIGHT = 40.0
_HEIGHT_DECIMALS = 6


def encoding_for(system: System, truth: Ints, axes: Axes) -> Encoding:
    """Return the system's encoding. `truth` has the class of each of its events."""
    source = system.source
    values = system.values[~system.missing]
    truth = truth[~system.missing]
    if source.form == LABELS:
        return LabelEncoding(source, axes.labels)
    if source.form == SCORE:
        if _is_a_probability(values, truth, axes):
            return ProbabilityEncoding(source, axes.labels, axes.sides_or_order("A probability"))
        return _curve(system, values, truth, axes)
    if len(values) and _are_nearly_probabilities(values):
        return ProbabilityEncoding(source, axes.labels, source.classes)
    return _logits(system, values, truth, axes)


def _are_nearly_probabilities(values: Floats) -> bool:
    """Allow for a last class that was computed as 1 less the others, and so fell below zero."""
    least = values.min()
    return bool(least >= -ROUNDING) and are_probabilities(values if least >= 0 else values.clip(0))


def _is_a_probability(scores: Floats, truth: Ints, axes: Axes) -> bool:
    """Return whether one score, taken as the positive class's probability, beats even odds."""
    if len(axes.labels) != 2 or not ((scores >= 0) & (scores <= 1)).all():
        return False
    _, positive = axes.sides_or_order("A probability")
    is_positive = truth == axes.labels.index(positive)
    if is_positive.all() or not is_positive.any():
        return False
    logs = np.log(np.where(is_positive, scores, 1 - scores) + _LEAST_LIKELIHOOD)
    # A score that keeps to the middle of the range is better served by a curve.
    uses_the_range = np.ptp(scores) > 0.9
    beats_even_odds = (logs[is_positive].mean() + logs[~is_positive].mean()) / 2 > np.log(0.5)
    return bool(uses_the_range and beats_even_odds)


def _logits(system: System, values: Floats, truth: Ints, axes: Axes) -> LogitEncoding:
    """Return the encoding of per-class scores, at the sharpness that best predicts the truth."""
    source = system.source
    encoding = LogitEncoding(
        source, axes.labels, of=source.classes, sharpness=1.0, centre=0.0, spread=1.0
    )
    if not np.isfinite(values).any():
        return encoding
    stride = 1 + values.size // _MOST_SCORES_FOR_SHARPNESS
    rows = np.random.default_rng(0).permutation(len(values))[::stride]
    values = values[np.sort(rows)]
    truth = truth[np.sort(rows)]
    scores = np.clip(values, -LARGEST_SCORE, LARGEST_SCORE)
    centre = float(np.median(scores))
    encoding = replace(encoding, centre=centre, spread=_typical(np.abs(scores - centre)))
    if are_log_probabilities(values):
        return encoding
    unit = 1 / _typical(scores.max(axis=1, keepdims=True) - scores)
    places = places_of(axes.labels, source.classes)
    if places is None:
        return replace(encoding, sharpness=_USUAL_SHARPNESS * unit)
    columns = np.array(places)[truth]
    known = np.flatnonzero(columns >= 0)

    def log_likelihood(candidate: LogitEncoding) -> float:
        likelihoods = candidate.probabilities(values)[columns[known], known]
        return float(np.log(likelihoods + _LEAST_LIKELIHOOD).sum())

    grid = [replace(encoding, sharpness=float(factor * unit)) for factor in _SHARPNESS_GRID]
    return max(grid, key=log_likelihood)


def _typical(distances: Floats) -> float:
    """Return the median of the distances that are neither zero nor infinite, or 1 without any."""
    usable = distances[(distances > _LEAST_SPREAD) & (distances < LARGEST_SCORE / 2)]
    return float(np.median(usable)) if len(usable) else 1.0


def _curve(system: System, scores: Floats, truth: Ints, axes: Axes) -> CurveEncoding:
    """Return a rising curve that follows the tails of every class.

    Its height is the mean, over the classes, of the logit of the score's rank in that class. Ranks
    among all the events would squeeze the few scores where the classes meet, which are the ones
    that decide a false match rate of 1 in 10,000.
    """
    finite = np.abs(scores) < LARGEST_SCORE
    by_class = [np.sort(scores[finite & (truth == code)]) for code in np.unique(truth[finite])]
    quantiles = [tail_quantiles(of_class, _KNOTS_PER_CLASS) for of_class in by_class]
    knots = np.unique(np.concatenate(quantiles)) if quantiles else np.zeros(1)
    heights = np.zeros(len(knots))
    for of_class in by_class:
        heights += rank_logits(of_class, knots)
    if len(knots) > _MOST_KNOTS:
        evenly = np.linspace(heights[0], heights[-1], _MOST_KNOTS)
        kept = np.unique(np.searchsorted(heights, evenly).clip(max=len(knots) - 1))
        knots = knots[kept]
        heights = heights[kept]
    if len(knots) > 1 and np.ptp(heights) > 0:
        heights = _standardised(knots, heights, by_class)
    # Scores beyond those seen still rank beyond them.
    reach = max(np.ptp(knots), np.abs(knots).max() * 1e-6) or 1.0
    knots = np.r_[knots[0] - reach, knots, knots[-1] + reach]
    heights = np.r_[heights[0] - 1, heights, heights[-1] + 1].round(_HEIGHT_DECIMALS)
    bends = np.linspace(heights[0], heights[-1], _RAMPS + 1).round(_HEIGHT_DECIMALS)
    return CurveEncoding(system.source, axes.labels, knots, heights, bends)


def tail_quantiles(ascending: Floats, count: int) -> Floats:
    """Return quantiles from the least score to the largest, evenly spaced in their logits."""
    size = len(ascending)
    logits = np.linspace(-1, 1, count) * np.log(size)
    places = (size + 1) / (1 + np.exp(-logits)) - 1
    return np.asarray(ascending[places.round().astype(np.int64).clip(0, size - 1)])


def rank_logits(ascending: Floats, scores: Floats) -> Floats:
    """Return the logit of each score's rank among the `ascending` ones, with ties as half."""
    below = np.searchsorted(ascending, scores)
    twice_rank = below + np.searchsorted(ascending, scores, side="right")
    return np.asarray(np.log((twice_rank + 1) / (2 * len(ascending) - twice_rank + 1)))


def _standardised(knots: Floats, heights: Floats, by_class: list[Floats]) -> Floats:
    """Return the heights from the middle of the classes, in units of their spread within one."""
    levels = [
        heights[np.searchsorted(knots, scores).clip(max=len(knots) - 1)] for scores in by_class
    ]
    centre = np.mean([level.mean() for level in levels])
    spread = np.sqrt(np.mean([level.var() for level in levels]))
    return np.asarray((heights - centre) / max(spread, np.ptp(heights) / _MOST_HEIGHT))
