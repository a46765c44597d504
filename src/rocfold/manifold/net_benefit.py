"""Net benefit, and the decision curves of probabilities and of fixed decisions."""

import math

import numpy as np

from rocfold.core.arrays import Floats, Mask, frozen
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.priors import read_prevalence
from rocfold.manifold.bare_curve import BareCurve, read_fractions
from rocfold.manifold.curve_scores import probabilities_in
from rocfold.points.curves import DecisionCurve

_STEPS = 100
# The usual thresholds go up to the first power of ten that is so many times the prevalence.
_REACH = 20


def net_benefit(
    tpr: Floats | float, fpr: Floats | float, prevalence: float, threshold: Floats | float
) -> Floats:
    """Return the true positives per event, less the false ones times the threshold's odds."""
    return np.asarray(prevalence * tpr - (1 - prevalence) * fpr * threshold / (1 - threshold))


def usual_thresholds(prevalence: float) -> Floats:
    """Return 1% to 99%, or for a rare class a tenth of those, or a hundredth, and so on."""
    decades = max(0, math.floor(-math.log10(_REACH * prevalence)))
    return np.arange(1, _STEPS) / (_STEPS * 10.0**decades)


def curve_of_rates(
    tpr: Floats | float, fpr: Floats | float, prevalence: float, thresholds: Floats, axes: Axes
) -> DecisionCurve:
    """Return the curve of decisions that have these rates, at each threshold or at them all."""
    return DecisionCurve(
        thresholds=frozen(thresholds),
        net_benefit=frozen(net_benefit(tpr, fpr, prevalence, thresholds)),
        treat_all=frozen(net_benefit(1.0, 1.0, prevalence, thresholds)),
        prevalence=prevalence,
        _files=axes.input_files,
    )


def curve_of_probabilities(
    events: Events, is_positive: Mask, chances: Floats, prevalence: float, thresholds: Floats
) -> DecisionCurve:
    """Return the curve of treating every event whose probability is at least the threshold."""
    levels, places = np.unique(thresholds, return_inverse=True)
    levels_reached = np.searchsorted(levels, chances, side="right")
    rates = []
    for rows in (is_positive, ~is_positive):
        weights = None if events.weights is None else events.weights[rows]
        totals = np.bincount(levels_reached[rows], weights, len(levels) + 1)
        at_or_above = np.cumsum(totals[::-1])[::-1]
        rates.append((at_or_above[1:] / at_or_above[0])[places])
    tpr, fpr = rates
    return curve_of_rates(tpr, fpr, prevalence, thresholds, events.axes)


def decision_curve_of(curve: BareCurve, thresholds: object, prevalence: object) -> DecisionCurve:
    """Return the decision curve of a user's ROC curve, after checking the arguments."""
    needed_by = "A decision curve"
    curve.axes.sides(needed_by)
    share = read_prevalence(prevalence)
    if share is None:
        share = curve.prevalence
    risks = usual_thresholds(share)
    if thresholds is not None:
        risks = np.array(read_fractions(thresholds, "Each threshold"), ndmin=1)
    if risks.ndim > 1 or not len(risks) or risks.max() == 1:
        raise InputError(f"The thresholds must be a list of risks below 1; got {thresholds!r}.")
    return curve_of_probabilities(*probabilities_in(curve, needed_by), share, risks)
