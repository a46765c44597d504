"""Binomial bounds on rates: one at a time, or for a whole confusion."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.events import Events
from rocfold.inference.sizes import heavy_weight

# A number of events that is this small is zero but for rounding.
_NO_EVENTS = 1e-9
# Stands in for a total that is zero, so that it can be divided by.
_TINY = 1e-300


def upper_bound(rate: Floats | float, size: Floats | float, risk: float) -> Floats:
    """Return Clopper and Pearson's upper bound on a rate that was seen among `size` events.

    The true rate is above it with a chance of at most `risk`.
    """
    from scipy.special import betaincinv

    successes = rate * size
    failures = (1 - rate) * size
    bound = betaincinv(successes + 1, np.maximum(failures, _NO_EVENTS), 1 - risk)
    return np.where(failures > _NO_EVENTS, bound, 1.0)


def events_for_none(limit: float, risk: float) -> float:
    """Return the fewest events that can show a rate to be within the limit, by having no case."""
    if limit <= 0:
        return math.inf
    if limit >= 1:
        return 1
    return math.ceil(math.log(risk) / math.log1p(-limit))


@dataclass(frozen=True, eq=False)
class Tally:
    """The weight of the `cases` within a `total` weight, for one rate or an array of them.

    The squares are the same sums with each weight times that of its independent unit, which is the
    event itself, or all of its group that is in the total. They tell how heavy the cases are.
    `heavy` is the weight of a heavy event.
    """

    cases: Floats
    case_squares: Floats
    total: Floats
    total_squares: Floats
    heavy: Floats | float

    @staticmethod
    def of(events: Events, among: Mask, is_case: Mask) -> "Tally":
        """Return the tally of the cases among some of the events."""
        weights = events.weights_or_ones[among]
        if events.groups is None:
            squares = weights * events.single_weights[among]
        else:
            squares = weights * _unit_weights(weights, events.groups[among])
            if events.worth is not None:
                squares /= events.worth.groups[among]
        is_case = is_case[among]
        return Tally(
            cases=weights[is_case].sum(),
            case_squares=squares[is_case].sum(),
            total=weights.sum(),
            total_squares=squares.sum(),
            heavy=heavy_weight(events, among),
        )

    @staticmethod
    def of_confusion(events: Events, decided: Ints) -> "Tally":
        """Return the tally of each decision within each class."""
        counts = events.count(decided)
        squares = counts
        if events.weights is not None or events.groups is not None:
            weights = events.weights_or_ones
            units = None
            if events.groups is not None:
                cells = events.group_codes * len(counts) + events.codes
                units = np.unique(cells, return_inverse=True)[1]
            squared = Events(events.axes, events.codes, weights * _unit_weights(weights, units))
            squares = squared.count(decided)
        heavy = [[heavy_weight(events, events.is_of(code))] for code in range(len(counts))]
        return Tally(
            cases=counts,
            case_squares=squares,
            total=counts.sum(axis=1, keepdims=True),
            total_squares=squares.sum(axis=1, keepdims=True),
            heavy=np.array(heavy),
        )

    def widened(self, factor: float) -> "Tally":
        """Return the tally of so many fewer events that its bounds are `factor` times as wide."""
        inflation = factor**2
        return replace(
            self,
            case_squares=self.case_squares * inflation,
            total_squares=self.total_squares * inflation,
        )

    def of_the_rest(self) -> "Tally":
        """Return the tally whose cases are the events that are no cases here."""
        cases = np.maximum(self.total - self.cases, 0)
        # Rounding may leave some squares where it leaves no cases.
        squares = np.maximum(self.total_squares - self.case_squares, 0) * (cases > 0)
        return replace(self, cases=cases, case_squares=squares)

    def lower_bound(self, risk: float) -> Floats:
        """Return a bound that the true rate is below with a chance of at most `risk`."""
        return 1 - self.of_the_rest().upper_bound(risk)

    def upper_bound(self, risk: float) -> Floats:
        """Return a bound that the true rate is above with a chance of at most `risk`.

        The weights of the cases and of the rest each get the gamma law with their mean and
        variance, as in Fay and Feuer's bound, and one further case is supposed. It weighs as much
        as a typical unit, a typical case or a heavy event, whichever is most. For equal,
        independent events this is exactly Clopper and Pearson's bound.
        """
        from scipy.special import betaincinv

        further = np.maximum(
            np.maximum(self.total_squares / np.maximum(self.total, _TINY), self.heavy),
            self.case_squares / np.maximum(self.cases, _TINY),
        )
        rest = self.total - self.cases
        has_rest = rest > _NO_EVENTS * further
        cases = np.where(has_rest, self.cases + further, 1.0)
        rest = np.where(has_rest, rest, 1.0)
        case_scale = np.where(has_rest, self.case_squares + further**2, 1.0) / cases
        rest_scale = np.maximum(self.total_squares - self.case_squares, _TINY) / rest
        rest_scale = np.where(has_rest, np.maximum(rest_scale, _NO_EVENTS * further), 1.0)
        share = betaincinv(cases / case_scale, rest / rest_scale, 1 - risk)
        bound = case_scale * share / (case_scale * share + rest_scale * (1 - share))
        return np.where(has_rest, bound, 1.0)


def _unit_weights(weights: Floats, units: Ints | None) -> Floats:
    """Return, for each event, the weight of all the events of its unit."""
    if units is None:
        return weights
    return np.asarray(np.bincount(units, weights)[units], dtype=np.float64)


def error_bounds(events: Events, decided: Ints, confidence: float) -> tuple[Floats, Floats]:
    """Return lower and upper bounds on every error rate, which hold all at once.

    By Bonferroni's inequality, the risk is shared among both sides of every measured error.
    """
    wrong = events.axes.wrong
    tally = Tally.of_confusion(events, decided)
    risk = (1 - confidence) / (2 * wrong[events.totals > 0].sum())
    return tally.lower_bound(risk) * wrong, tally.upper_bound(risk) * wrong
