"""Sensitivity, specificity, predictive values and likelihood ratios, with their intervals.

Each class is set against the rest. `docs/diagnostics.md` has the formulas and their sources.
"""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, divide, rates_of
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion, axes_of
from rocfold.core.events import Events, Worth
from rocfold.core.labels import Label
from rocfold.core.priors import Priors
from rocfold.inference.part_tallies import tallies_by_part
from rocfold.inference.rates import Tally
from rocfold.inference.sizes import heavy_weight
from rocfold.points.figures import CLASS_FIGURES, Accuracy, ClassFigures, Estimate

# The chance beyond each end of a 95% interval, and the normal deviate that leaves it.
_TAIL = 0.025
_DEVIATE = 1.959963984540054
# A class whose stated prior is 0 still has a sensitivity, so its events keep this much weight.
_LEAST_PRIOR = 1e-12


@dataclass(frozen=True, eq=False)
class _Figure:
    """One figure of every class, with the ends of its interval."""

    value: Floats
    low: Floats
    high: Floats

    def complement(self) -> "_Figure":
        return _Figure(1 - self.value, 1 - self.high, 1 - self.low)

    def estimate(self, code: int) -> Estimate:
        value = float(self.value[code])
        if np.isnan(value):
            return Estimate(value, (np.nan, np.nan))
        return Estimate(value, (float(self.low[code]), float(self.high[code])))


def class_figures(
    events: Events, decided: Ints, priors: Priors | None, widening: float = 1.0
) -> Accuracy:
    """Return each class's figures for these decisions, at the priors or else the sample's shares.

    The intervals are about `widening` times as wide as those of one fixed policy.
    """
    if events.weights is None and events.groups is None:
        return figures_of_counts(events.count(decided), events.axes, priors, widening)
    return _figures(events, decided, priors, widening)


def figures_of_counts(
    counts: Floats, axes: Axes, priors: Priors | None, widening: float = 1.0
) -> Accuracy:
    """Return the same for a confusion of equal, independent events."""
    return _figures(*_as_events(counts, axes, np.ones(len(counts))), priors, widening)


def _as_events(counts: Floats, axes: Axes, unit_weights: Floats) -> tuple[Events, Ints]:
    """Return a row for each cell of a confusion that has events, and the rows' decisions."""
    codes, decided = np.nonzero(counts > 0)
    weights = counts[codes, decided]
    worth = Worth(events=weights / unit_weights[codes], groups=np.ones(len(weights)))
    return Events(axes, codes, weights, worth=worth), decided


def for_final_policy(
    accuracy: Accuracy,
    held_out: Confusion,
    tuned: Confusion,
    tuned_in_folds: Floats,
    priors: Priors | None,
) -> dict[Label, ClassFigures]:
    """Return the folds' held-out figures, with intervals that also hold for the final policy.

    Its cut may lie well away from theirs along the ROC curve, which hardly changes the goal's value
    but trades one rate for another. How far shows in the rates on the events that tuned each, which
    flatter them alike. Each interval is stretched to hold that of the held-out rates moved so far.
    """
    shift = rates_of(tuned.counts) - rates_of(tuned_in_folds)
    rates = rates_of(np.maximum(rates_of(held_out.counts) + shift, 0))
    counts = rates * held_out.counts.sum(axis=1, keepdims=True)
    moved = _figures(*_as_events(counts, axes_of(held_out), accuracy.unit_weights), priors, 1.0)
    return {
        label: _holding(figures, moved.by_class[label])
        for label, figures in accuracy.by_class.items()
    }


def _holding(figures: ClassFigures, others: ClassFigures) -> ClassFigures:
    """Return the figures, with each defined interval stretched to hold that of the others."""
    stretched = {}
    for name in CLASS_FIGURES:
        estimate = getattr(figures, name)
        low, high = estimate.interval
        other_low, other_high = getattr(others, name).interval
        # Both functions return their first argument if either is NaN.
        stretched[name] = Estimate(estimate.value, (min(low, other_low), max(high, other_high)))
    return replace(figures, **stretched)  # type: ignore[arg-type]


def without_intervals(by_class: dict[Label, ClassFigures]) -> dict[Label, ClassFigures]:
    """Return the figures of a confusion whose events are not known well enough for intervals."""

    def bare(figures: ClassFigures) -> ClassFigures:
        for name in CLASS_FIGURES:
            estimate = Estimate(getattr(figures, name).value, (np.nan, np.nan))
            figures = replace(figures, **{name: estimate})  # type: ignore[arg-type]
        return figures

    return {label: bare(figures) for label, figures in by_class.items()}


def shares_in_use(events: Events, priors: Priors | None) -> Floats:
    """Return each class's share: the stated one, or else that of the events."""
    shares = events.totals if priors is None else priors.resolve(events.axes.labels)
    if priors is not None and priors.shares is None:
        # Equal priors are for the classes that have events, as they are in a goal.
        shares = shares * (events.totals > 0)
    return divide(shares, shares.sum())


def at_priors(events: Events, priors: Priors | None) -> Events:
    """Return the events, weighted so that the classes have any stated shares."""
    if priors is None:
        return events
    shares = np.maximum(shares_in_use(events, priors), _LEAST_PRIOR)
    factors = divide(shares, events.totals)
    return replace(events, weights=events.weights_or_ones * factors[events.codes])


def _figures(events: Events, decided: Ints, priors: Priors | None, widening: float) -> Accuracy:
    axes = events.axes
    # In these codes a class is its right decision, so all the confusers are one.
    truth = axes.right[events.codes]
    count = len(axes.decisions)
    counted = tallies_by_part(events, truth, decided, count)
    weighted = events
    hits, false_alarms = counted
    if priors is not None and len(axes.labels) > 2:
        # The rest is then a mix of classes, on which the specificity depends.
        weighted = at_priors(events, priors)
        hits, false_alarms = tallies_by_part(weighted, truth, decided, count)
    own_heavy, other_heavy = _heavy_weights(weighted)
    hits = replace(hits, heavy=own_heavy).widened(widening)
    false_alarms = replace(false_alarms, heavy=other_heavy).widened(widening)
    is_plain = events.groups is None and _are_equal(weighted)
    sensitivity, fpr, lr_positive = _shares_and_ratio(hits, false_alarms, is_plain)
    *_, lr_negative = _shares_and_ratio(hits.of_the_rest(), false_alarms.of_the_rest(), is_plain)
    prevalence = np.bincount(axes.right, shares_in_use(events, priors), count).astype(np.float64)
    if priors is None:
        declared, undeclared = tallies_by_part(events, decided, truth, count)
        ppv = _share_of_class(declared.widened(widening), own_heavy, other_heavy)
        missed = _share_of_class(undeclared.widened(widening), own_heavy, other_heavy)
    else:
        ppv = _posterior(lr_positive, prevalence)
        missed = _posterior(lr_negative, prevalence)
    specificity = fpr.complement()
    npv = missed.complement()
    of_class, of_rest = counted
    by_class = {
        axes.library[code]: ClassFigures(
            prevalence=float(prevalence[code]),
            sensitivity=sensitivity.estimate(code),
            specificity=specificity.estimate(code),
            ppv=ppv.estimate(code),
            npv=npv.estimate(code),
            lr_positive=lr_positive.estimate(code),
            lr_negative=lr_negative.estimate(code),
            true_positives=float(of_class.cases[code]),
            false_negatives=float(of_class.total[code] - of_class.cases[code]),
            false_positives=float(of_rest.cases[code]),
            true_negatives=float(of_rest.total[code] - of_rest.cases[code]),
        )
        for code in _classes_shown(axes)
    }
    unit_weights = divide(of_class.total_squares, of_class.total) * widening**2
    return Accuracy(by_class, unit_weights[axes.right])


def _classes_shown(axes: Axes) -> list[int]:
    """Return the decisions that get figures. Of just two, one class's tell the other's."""
    if axes.shape == (2, 2) and axes.positive is not None:
        return [axes.library.index(axes.positive)]
    return list(range(len(axes.library)))


def _are_equal(events: Events) -> bool:
    singles = events.single_weights
    return bool(np.ptp(singles) <= 1e-9 * singles.max())


def _heavy_weights(events: Events) -> tuple[Floats, Floats]:
    """Return, by right decision, the weight of a heavy event of that class and of any other."""
    axes = events.axes
    own = np.zeros(len(axes.decisions))
    is_equal = _are_equal(events)
    single = float(events.single_weights[0])
    for code in np.flatnonzero(events.totals).tolist():
        heavy = single if is_equal else heavy_weight(events, events.is_of(code))
        own[axes.right[code]] = max(own[axes.right[code]], heavy)
    second, most = np.sort(own)[-2:]
    return own, np.where(own == most, second, most)


def _share(tally: Tally) -> _Figure:
    """Return the share of cases, with Clopper and Pearson's interval or its weighted form."""
    value = divide(tally.cases, tally.total)
    low = np.minimum(tally.lower_bound(_TAIL), value)
    high = np.maximum(tally.upper_bound(_TAIL), value)
    return _Figure(value, low, high)


def _share_of_class(tally: Tally, own_heavy: Floats, other_heavy: Floats) -> _Figure:
    """Return a class's share of some decisions.

    An unseen event that would raise it is of the class, and one that would lower it is of the rest.
    """
    value = divide(tally.cases, tally.total)
    low = replace(tally, heavy=other_heavy).lower_bound(_TAIL)
    high = replace(tally, heavy=own_heavy).upper_bound(_TAIL)
    return _Figure(value, np.minimum(low, value), np.maximum(high, value))


def _shares_and_ratio(
    above: Tally, below: Tally, is_plain: bool
) -> tuple[_Figure, _Figure, _Figure]:
    """Return two shares, and their ratio with the log method's interval where that is sound.

    It is not at an empty cell, whose variance it takes for infinite or for none, nor for a few
    groups or heavy events. The interval is then put together from those of the two shares.
    """
    numerator = _share(above)
    denominator = _share(below)
    value = divide(numerator.value, denominator.value)
    low = _least_ratio(numerator, denominator)
    high = divide(1.0, _least_ratio(denominator, numerator))
    shares = np.array([numerator.value, denominator.value])
    suits_log_method = is_plain & ((shares > 0) & (shares < 1)).all(axis=0)
    variance = np.where(suits_log_method, _log_variance(above) + _log_variance(below), 0.0)
    factor = np.exp(_DEVIATE * np.sqrt(np.minimum(variance, 1e4)))
    ratio = _Figure(
        value,
        np.where(suits_log_method, value / factor, low),
        np.where(suits_log_method, value * factor, high),
    )
    return numerator, denominator, ratio


def _log_variance(tally: Tally) -> Floats:
    """Return the variance of the logarithm of a share: 1/x − 1/n, for x of n equal events."""
    event_weight = divide(tally.total_squares, tally.total)
    with np.errstate(invalid="ignore"):
        return event_weight * (divide(1.0, tally.cases) - divide(1.0, tally.total))


def _least_ratio(above: _Figure, below: _Figure) -> Floats:
    """Return the lower end of the interval of a ratio, from those of its two shares.

    It is the R at which the lower end for above − R × below is 0, when the two shares' distances
    to their own ends are added as squares. That is the lesser root of a quadratic.
    """
    constant = above.low * (2 * above.value - above.low)
    leading = below.high * (2 * below.value - below.high)
    product = above.value * below.value
    root = np.sqrt(np.maximum(product**2 - leading * constant, 0))
    return np.where(constant > 0, divide(constant, product + root), 0.0)


def _posterior(ratio: _Figure, prevalence: Floats) -> _Figure:
    """Return the class's probability after a result with this likelihood ratio, by Bayes' rule.

    With the log method's interval for the ratio, this is Mercaldo's logit interval.
    """

    def probability(ratios: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return divide(1.0, 1 + divide(1 - prevalence, prevalence * ratios))

    return _Figure(probability(ratio.value), probability(ratio.low), probability(ratio.high))
