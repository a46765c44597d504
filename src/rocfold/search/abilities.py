"""What some families can do besides searching. A family offers each through its `as_` method."""

from typing import Any, Protocol

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.events import Events
from rocfold.goals.objective import Objective
from rocfold.ordering.lines import Line
from rocfold.ordering.sweeps import Sweep
from rocfold.policies.system import SystemPolicy
from rocfold.search.results import Points


class Cuts(Protocol):
    """Ordered cuts on one line of scores."""

    @property
    def order(self) -> Ints:
        """The indices of the decisions, from low score to high."""

    def can_meet(self, errors: Floats) -> Mask:
        """Return, for each error matrix, whether some policy has no error above it."""


class Thresholds(Protocol):
    """Every threshold on one line of scores, for two classes.

    A cut is on the line, where high means positive. A point is an index into the sweep, from no
    alarms to all alarms.
    """

    @property
    def events(self) -> Events:
        """The events that the thresholds are judged on."""

    @property
    def line(self) -> Line:
        """The events' scores."""

    @property
    def positive(self) -> int:
        """The index of the positive class, which is also that of its decision."""

    @property
    def sweep(self) -> Sweep:
        """The false alarms and hits at every point."""

    def shown(self, cuts: Floats) -> Floats:
        """Return cuts in the direction of the user's own scores."""

    def sweep_cuts(self, points: Ints | None) -> Floats:
        """Return the cuts at these points, or at every point for None."""

    def policy_at(self, cut: float) -> SystemPolicy:
        """Return the policy with this cut."""

    def policy_above(self, levels_below: int) -> SystemPolicy:
        """Return the policy whose cut has this many distinct scores under it."""

    def policy_at_point(self, point: int) -> SystemPolicy:
        """Return the policy at one point."""

    def points(self, points: Ints) -> Points[Any]:
        """Return the policies at these points, with their confusions."""

    def promising_runs(self, objective: Objective, false_alarms: Floats, hits: Floats) -> Mask:
        """Return which runs between consecutive points could hold the best threshold."""
