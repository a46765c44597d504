"""A goal on particular events, as something that a search can minimise."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Mask, rates_of
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.goals.goal import Goal
from rocfold.runtime.caching import cached_property

# The merit of a policy that breaks a limit is at least this, and grows with its miss.
INFEASIBLE = 1e200
# Under limits, the merit of a policy that meets them but has no value.
_UNDEFINED = 1e199


class Objective:
    """A goal on particular events. It gives each confusion a merit, which is lower when better.

    A confusion that breaks a limit is worse than any that does not, and the worse the further it
    misses. `measure` may replace the goal's functional by a stand-in.
    """

    def __init__(self, goal: Goal, events: Events, measure: Measure | None = None) -> None:
        self.goal = goal
        self._events = events
        self.axes = events.axes
        self.totals = events.totals
        self.measure = measure or goal.functional.bind(events.axes)
        self.limits = [(limit, limit.functional.bind(events.axes)) for limit in goal.limits]
        # Whether many confusions can be judged at once, with no call of a user's function.
        self.vectorised = not any(functional.is_custom for functional in goal.functionals)

    def checked(self) -> "Objective":
        """Return the objective, or raise an error if it needs a class that has no events."""
        self.measure.check(self.totals)
        for _, measure in self.limits:
            measure.check(self.totals)
        every_cell = np.ones(self.axes.shape) * self.totals[:, None]
        for limit, measure in self.limits:
            if np.isnan(measure.values(every_cell)):
                name = limit.functional.name
                raise InputError(f"The limit on {name} cannot be judged: its class has no events.")
        return self

    def without_limits(self, measure: Measure | None = None) -> "Objective":
        """Return the objective without its limits, and with any stand-in for its functional."""
        return Objective(replace(self.goal, limits=()), self._events, measure)

    @cached_property
    def linear(self) -> Floats | None:
        """The merit of one count in each cell, if the merit within the limits is their sum."""
        coefficients = self.measure.coefficients(self.totals)
        return None if coefficients is None else self.measure.sign * coefficients

    @cached_property
    def limit_forms(self) -> Floats | None:
        """Matrices F such that every Σ F × rates is ≤ 0 within the limits, if there are such."""
        forms = [np.empty((0, *self.axes.shape))]
        for limit, measure in self.limits:
            of_limit = measure.excess_forms(limit.lenient, self.totals)
            if of_limit is None:
                return None
            forms.append(of_limit)
        return np.concatenate(forms)

    @cached_property
    def monotone(self) -> bool:
        """Whether turning an error into a right decision never makes a policy worse."""
        return self.measure.monotone and all(measure.monotone for _, measure in self.limits)

    def merits(self, counts: Floats) -> Floats:
        """Return the merit of each confusion in an array. An undefined value never wins."""
        merits = self.measure.sign * self.measure.values(counts)
        if not self.limits:
            return np.where(np.isnan(merits), np.inf, merits)
        excess = sum(limit.excess(measure.values(counts)) for limit, measure in self.limits)
        merits = np.fmin(merits, _UNDEFINED)
        return np.where(np.greater(excess, 0), INFEASIBLE * (1 + np.minimum(excess, 1e100)), merits)

    def merit(self, counts: Floats) -> float:
        """Return the merit of one confusion."""
        return float(self.merits(counts))

    @staticmethod
    def has_value(merit: float) -> bool:
        """Return whether the merit is that of a defined value within the limits."""
        return merit < _UNDEFINED

    def losses_near(self, counts: Floats) -> Floats:
        """Return a loss per count that makes a policy with this confusion a sensible choice."""
        losses = self.linear if self.linear is not None else self.measure.slope(counts)
        if self.limits and self.axes.shape == (2, 2):
            # At a limit the trade-off is the curve's own slope, here that of a smooth curve.
            rates = np.clip(rates_of(counts), 0.01, 0.99)
            per_rate = self.axes.wrong * rates.prod(axis=1)[::-1, None]
            losses = per_rate / np.maximum(self.totals, 1e-300)[:, None]
        if losses is None or not np.isfinite(losses).all() or not np.ptp(losses, axis=1).any():
            return self.error_losses()[0]
        return losses

    def error_losses(self) -> list[Floats]:
        """Return the losses of two plain starts: the fewest errors, and the best mean recall."""
        per_event = self.measure.mass_per_count(self.totals)
        per_class = 1 / np.where(self.totals > 0, self.totals, 1.0)
        return [self.axes.wrong * scale[:, None] for scale in (per_event, per_class)]


def may_be_best(lower_bounds: Floats, best: float) -> Mask:
    """Return which bounds on merits leave room to match the best. An undefined one always does."""
    undefined = (lower_bounds == _UNDEFINED) | (lower_bounds == np.inf)
    return np.asarray((lower_bounds <= best + 1e-10 * abs(best) + 1e-15) | undefined)
