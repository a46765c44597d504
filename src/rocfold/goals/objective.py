"""A functional turned into something that a search can minimise."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Mask, rates_of
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.goals.goal import Goal
from rocfold.runtime.caching import cached_property

# A value this close to its bound has reached it: both are long sums, taken in different orders.
PROOF = 1e-10
INFEASIBLE, _UNDEFINED = 1e200, 1e199


class Objective:
    """A goal on particular events. A confusion's merit is lower when it is better.

    One that breaks a limit is worse than any that does not, and the worse the further it misses.
    """

    def __init__(self, goal: Goal, events: Events, measure: Measure | None = None) -> None:
        self.goal, self._events = goal, events
        self.axes, self.totals = events.axes, events.totals
        self.measure = measure or goal.functional._bind(events.axes)
        self.limits = [(limit, limit.functional._bind(events.axes)) for limit in goal.limits]
        self.vectorised = all(functional._vectorised for functional in goal.functionals)

    def checked(self) -> "Objective":
        for measure in (self.measure, *(measure for _, measure in self.limits)):
            measure.check(self.totals)
        for limit, measure in self.limits:
            if np.isnan(measure.values(np.ones(self.axes.shape) * self.totals[:, None])):
                name = limit.functional.name
                raise InputError(f"The limit on {name} cannot be judged: its class has no events.")
        return self

    def without_limits(self, measure: Measure | None = None) -> "Objective":
        return Objective(replace(self.goal, limits=()), self._events, measure)

    @cached_property
    def linear(self) -> Floats | None:
        """The merit of one count in each cell, if the merit within the limits is their sum."""
        coefficients = self.measure.coefficients(self.totals)
        return None if coefficients is None else self.measure.sign * coefficients

    @cached_property
    def limit_forms(self) -> Floats | None:
        """Matrices F such that every Σ F × rates is ≤ 0 within the limits, if there are such."""
        each = [measure.excess_forms(limit.lenient, self.totals) for limit, measure in self.limits]
        forms = [own for own in each if own is not None]
        if len(forms) < len(each):
            return None
        return np.concatenate([np.empty((0, *self.axes.shape)), *forms])

    def merits(self, counts: Floats) -> Floats:
        """An undefined value never wins."""
        merits = self.measure.sign * self.measure.values(counts)
        if not self.limits:
            return np.where(np.isnan(merits), np.inf, merits)
        excess = sum(limit.excess(measure.values(counts)) for limit, measure in self.limits)
        merits = np.fmin(merits, _UNDEFINED)
        return np.where(np.greater(excess, 0), INFEASIBLE * (1 + np.minimum(excess, 1e100)), merits)

    def merit(self, counts: Floats) -> float:
        return float(self.merits(counts))

    @staticmethod
    def has_value(merit: float) -> bool:
        """Whether the merit is that of a defined value within the limits."""
        return merit < _UNDEFINED

    @cached_property
    def monotone(self) -> bool:
        """Whether turning an error into a right decision never makes a policy worse."""
        return self.measure.monotone and all(measure.monotone for _, measure in self.limits)

    def losses_near(self, counts: Floats) -> Floats:
        """A loss per count that would make a policy with this confusion a sensible choice."""
        losses = self.linear if self.linear is not None else self.measure.slope(counts)
        if self.limits and self.axes.shape == (2, 2):
            # At a limit the trade-off is the curve's own slope, here that of a smooth curve.
            rates = np.clip(rates_of(counts), 0.01, 0.99)
            losses = (
                self.axes.wrong
                * rates.prod(axis=1)[::-1, None]
                / np.maximum(self.totals, 1e-300)[:, None]
            )
        if losses is None or not np.isfinite(losses).all() or not np.ptp(losses, axis=1).any():
            return self.error_losses()[0]
        return losses

    def error_losses(self) -> list[Floats]:
        """Plain starting points for any search: fewest errors, and the best mean class rate."""
        per_class = 1 / np.where(self.totals > 0, self.totals, 1.0)
        return [
            self.axes.wrong * scale[:, None]
            for scale in (self.measure.mass_per_count(self.totals), per_class)
        ]


def may_be_best(hopes: Floats, best: float) -> Mask:
    """Which bounds on merits leave room to match the best. An undefined one bounds nothing."""
    undefined = (hopes == _UNDEFINED) | (hopes == np.inf)
    return np.asarray((hopes <= best + 1e-10 * abs(best) + 1e-15) | undefined)
