"""Whether a figure really differs between conditions, and which of them is likely the worst.

Each event has an *influence*: how far it moves the figure. If the conditions do not matter, the
sum of a condition's influences has the mean zero. Errors are often rare, so that sum is given the
shifted Poisson law of its variance and skew, and not a normal one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, divide
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.points.figures import Difference

_RISK = 0.05
_DRAWS = 3999
# With a larger mean than this, Poisson's law is as good as normal.
_LARGEST_MEAN = 1e6
_NEGLIGIBLE = 1e-12


def difference_between(
    events: Events, decided: Ints, measures: Sequence[Measure], values: Floats, seed: int
) -> Difference:
    """Return the verdict over all these figures.

    `values` has a row for each of them, and a column for each condition that has events.
    """
    assert events.conditions is not None
    present, codes = np.unique(events.conditions.codes, return_inverse=True)
    chances = {}
    worst = {}
    for measure, row in zip(measures, values):
        name = measure.functional.name
        if name in worst or np.isnan(row).all():
            continue
        sums = _Sums.of(events, decided, measure, codes)
        chance = sums.chance(np.random.default_rng([seed, 3]))
        if chance is not None:
            chances[name] = chance
        shrunk = sums.shrunk_differences()
        # Where nothing tells the conditions apart, the plain values do.
        badness = shrunk if shrunk.any() else measure.sign * row
        code = present[np.nanargmax(np.where(np.isnan(row), np.nan, badness))]
        worst[name] = events.conditions.table.named(int(code))
    adjusted = {name: min(chance * len(chances), 1.0) for name, chance in chances.items()}
    figures = tuple(name for name, chance in adjusted.items() if chance <= _RISK)
    return Difference(bool(figures), min(adjusted.values(), default=None), figures, worst)


def chance_of_differences(
    events: Events, decided: Ints, measures: Sequence[Measure], seed: int
) -> float | None:
    """Return just the p-value over all these figures, if any can be tested."""
    assert events.conditions is not None
    present = np.count_nonzero(events.conditions.sizes)
    return difference_between(events, decided, measures, np.zeros((len(measures), present)), seed).p


def _influences(events: Events, decided: Ints, measure: Measure) -> tuple[Floats, Ints]:
    """Return how much worse each event makes the figure, and the stratum that it is set against.

    A stratum is a class, unless the figure is a mean over the events of several classes.
    """
    functional = measure.functional
    cells = (events.codes, decided)
    shares = measure.share_cells()
    if shares is not None:
        is_counted, is_among = (mask[cells] for mask in shares)
        return np.where(is_counted & is_among, measure.sign, 0.0), is_among.astype(np.int64)
    coefficients = measure.coefficients(events.totals)
    if coefficients is not None:
        is_a_mean = functional.priors is None and not functional.on_rates
        return measure.sign * coefficients[cells], events.codes * (not is_a_mean)
    slope = measure.slope(events.count(decided))
    if slope is None or not np.isfinite(slope).all():
        slope = events.axes.zero_one
    return slope[cells], events.codes


@dataclass(frozen=True, eq=False)
class _Sums:
    """Each condition's sum of influences, and its law if the conditions do not matter.

    `exposures` say how much a sum grows for each unit by which the condition's figure is worse.
    `freedom` is that of the estimate of how alike a group's events are.
    """

    sums: Floats
    variances: Floats
    third_cumulants: Floats
    exposures: Floats
    freedom: float

    @staticmethod
    def of(events: Events, decided: Ints, measure: Measure, codes: Ints) -> "_Sums":
        raw, strata = _influences(events, decided, measure)
        raw = raw / (np.abs(raw).max() or 1.0)
        weights = events.weights_or_ones / events.weights_or_ones.mean()

        def mean_in_stratum(values: Floats, by: Floats) -> Floats:
            return divide(_sums_by(strata, values * by), _sums_by(strata, by))[strata]

        influences = raw - mean_in_stratum(raw, weights)
        influences[np.abs(influences) < _NEGLIGIBLE] = 0
        # The heavy events may be just those that err.
        spreads = np.maximum(*(mean_in_stratum(influences**2, by) for by in (weights, weights**2)))
        variances = _sums_by(codes, weights**2 * spreads)
        skews = _sums_by(codes, weights**3 * mean_in_stratum(influences**3, weights**3))
        factors: Floats | float = 1.0
        freedom = np.inf
        if events.groups is not None:
            scales = weights * np.sqrt(spreads)
            factors, freedom = _design_effects(events, codes, weights * influences, scales)
        return _Sums(
            sums=_sums_by(codes, weights * influences),
            variances=variances * factors,
            third_cumulants=skews * np.square(factors),
            exposures=_sums_by(codes, weights * spreads),
            freedom=freedom,
        )

    def chance(self, rng: np.random.Generator) -> float | None:
        """Return the chance of sums as uneven as these, or None if there is nothing to test.

        It looks both for many small differences and for one large one.
        """
        varies = self.variances > 0
        if not varies.any() and len(varies) > 1:
            return 1.0
        if varies.sum() < 2 or self.freedom < 1:
            return None
        variances = self.variances[varies]
        skews = self.third_cumulants[varies]
        means = np.fmin(divide(variances**3, skews**2), _LARGEST_MEAN)
        steps = np.copysign(np.sqrt(variances / means), skews)
        drawn = steps * (rng.poisson(means, (_DRAWS, len(means))) - means)
        # The real sums were taken about their own mean.
        drawn -= drawn.sum(axis=1, keepdims=True) * (self.exposures / self.exposures.sum())[varies]
        squares = drawn**2 / variances
        if np.isfinite(self.freedom):
            squares *= self.freedom / rng.chisquare(self.freedom, (_DRAWS, 1))
        seen = self.sums[varies] ** 2 / variances * (1 - 1e-9)
        as_large = [squares.sum(axis=1) >= seen.sum(), squares.max(axis=1) >= seen.max()]
        return min(2 * float(np.sum(as_large, axis=1).min() + 1) / (_DRAWS + 1), 1.0)

    def shrunk_differences(self) -> Floats:
        """Return how much worse each condition is likely to be, by empirical Bayes.

        The worst of many values is partly the unluckiest, and most often a small condition's.
        """
        varies = self.variances > 0
        shrunk = np.zeros(len(varies))
        if not varies.any():
            return shrunk
        variances = self.variances[varies]
        precisions = self.exposures[varies] ** 2 / variances
        beyond_chance = (self.sums[varies] ** 2 / variances).sum() - (len(variances) - 1)
        spread = max(beyond_chance, 1.0) / precisions.sum()
        differences = self.sums[varies] / self.exposures[varies]
        shrunk[varies] = differences * spread * precisions / (1 + spread * precisions)
        return shrunk


def _design_effects(
    events: Events, codes: Ints, influences: Floats, scales: Floats
) -> tuple[Floats, float]:
    """Return the factor on each condition's variance from its groups, and its degrees of freedom.

    A unit is the events of one group in one condition. They are taken to be equally alike in every
    unit, to the degree that the units of one condition differ by more than chance.
    """
    conditions = int(codes.max()) + 1
    keys, units = np.unique(events.group_codes * conditions + codes, return_inverse=True)
    condition_of = keys % conditions
    sizes = _sums_by(units, scales)
    # The variances of a unit's sum, if its events are independent and if they are all the same.
    apart = _sums_by(units, scales**2)
    together = sizes**2
    totals = _sums_by(condition_of, sizes)
    freedom = float(np.count_nonzero(sizes) - np.count_nonzero(totals))
    if freedom < 1:
        return np.ones(conditions), 0.0
    share = np.nan_to_num(divide(sizes, totals[condition_of]))
    sums = _sums_by(units, influences)
    residuals = sums - share * _sums_by(condition_of, sums)[condition_of]

    def expected_squares(variances: Floats) -> float:
        in_condition = _sums_by(condition_of, variances)[condition_of]
        return float((variances * (1 - 2 * share) + share**2 * in_condition).sum())

    least, most = expected_squares(apart), expected_squares(together)
    if most <= least * (1 + _NEGLIGIBLE):
        return np.ones(conditions), np.inf
    alike = max(float(residuals @ residuals - least) / (most - least), 0.0)
    ratios = divide(_sums_by(condition_of, together), _sums_by(condition_of, apart))
    # Uneven units are worth fewer.
    evenness = together.sum() ** 2 / (together**2).sum() / np.count_nonzero(sizes)
    return 1 + alike * (np.nan_to_num(ratios, nan=1.0) - 1), max(freedom * evenness, 1.0)


def _sums_by(codes: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(codes, values), dtype=np.float64)
