"""Every pair of thresholds on two scores, under one Boolean rule."""

import functools
from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.fusion.cut_sweep import CutPair, best_pair
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.halving import CUTS, FALSE_ALARMS, HITS, Halving
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rank_plane import RankPlane
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.goals.losses import Losses
from rocfold.goals.objective import Objective, may_be_best
from rocfold.runtime.caching import cached_property
from rocfold.search.abilities import Thresholds
from rocfold.search.results import CutRun, Points, made_from


class ThresholdPairs:
    """The fusions of an ensemble of two scores, whose thresholds are `first` and `second`.

    A threshold is named by how many of its score's levels, or distinct values, are under it.
    """

    def __init__(
        self, ensemble: Ensemble, first: Thresholds, second: Thresholds, rule: BooleanRule
    ) -> None:
        self._ensemble = ensemble
        self._first = first
        self._second = second
        self._rule = rule
        # The codes of the negative and the positive, which are the same for classes and decisions.
        self._sides = [1 - rule.positive, rule.positive]

    @property
    def _plane(self) -> RankPlane:
        # A Boolean rule needs systems whose labels are the classes, and two such scores have one.
        assert self._ensemble.plane is not None
        return self._ensemble.plane

    @property
    def shape(self) -> tuple[int, int]:
        """How many thresholds each score has."""
        return len(self._first.line.edges), len(self._second.line.edges)

    def policy_at(self, below_first: int, below_second: int) -> FusedPolicy:
        """Return the policy whose thresholds have this many levels under them."""
        parts = (self._first.policy_above(below_first), self._second.policy_above(below_second))
        return FusedPolicy(self._ensemble.events.axes.decisions, parts, self._rule)

    def cheapest_by_sweep(self, losses: Losses) -> CutPair:
        """Return the pair of least loss, in a time that does not depend on the losses."""
        event_losses = losses.table.T[self._sides].take(losses.rows, axis=1) * losses.weights
        return best_pair(self._first.line, self._second.line, event_losses, self._rule.alarms)

    def cheapest_by_halving(self, losses: Losses, allowance: float) -> CutPair | None:
        """Return the pair of least loss, or None if `allowance` visits to events do not find it.

        It is also None unless errors, and only errors, have a loss.
        """
        table = losses.table[np.ix_(self._sides, self._sides)]
        if not table.any() or table.diagonal().any():
            return None
        plane = self._plane
        false_alarm_cost, miss_cost = plane.units * [table[0, 1], table[1, 0]]

        def loss_at(points: Ints) -> Floats:
            misses = plane.totals[1] - points[:, HITS]
            return np.asarray(false_alarm_cost * points[:, FALSE_ALARMS] + miss_cost * misses)

        def could_be_cheaper(best_cases: Ints, curve: Ints) -> Mask:
            return np.asarray(loss_at(best_cases) < loss_at(curve).min())

        halving = Halving(plane, self._rule.alarms, sieve=could_be_cheaper)
        if not halving.run(allowance):
            return None
        curve = halving.curve
        curve_losses = loss_at(curve)
        below_first, below_second = curve[curve_losses.argmin(), CUTS]
        return CutPair(int(below_first), int(below_second), float(curve_losses.min()))

    def enumerate(self) -> Points[FusedPolicy]:
        """Return every pair, with the second threshold varying fastest."""
        events = self._ensemble.events
        rows, columns = self.shape
        # The weight of each class at each pair of levels.
        weights = np.zeros((rows - 1, columns - 1, 2))
        places = (self._first.line.ranks, self._second.line.ranks, events.codes)
        np.add.at(weights, places, events.weights_or_ones)

        counts = np.zeros((rows, columns, 2, 2))
        for passes_first, passes_second in np.ndindex(2, 2):
            decision = self._sides[self._rule.alarms[passes_first, passes_second]]
            by_first_cut = _weight_on_side(weights, axis=0, passes=bool(passes_first))
            counts[..., decision] += _weight_on_side(
                by_first_cut, axis=1, passes=bool(passes_second)
            )
        return Points(counts.reshape(-1, 2, 2), functools.partial(self._policy_in_list, columns))

    def _policy_in_list(self, columns: int, index: int) -> FusedPolicy:
        return self.policy_at(*divmod(int(index), columns))

    @cached_property
    def curve(self) -> Points[FusedPolicy]:
        """The pairs on the exact ROC curve."""
        return self.curve_among(rivals=())

    def curve_among(self, rivals: Sequence[BooleanRule]) -> Points[FusedPolicy]:
        """Return the pairs on the exact ROC curve, but for most that a rival rule can match."""
        rival_alarms = [rival.alarms for rival in rivals]
        return self._traced(Halving(self._plane, self._rule.alarms, rivals=rival_alarms))

    def curve_for(self, objective: Objective) -> Points[FusedPolicy]:
        """Return pairs that include the best of the exact curve for a monotone objective."""

        def could_be_best(best_cases: Ints, curve: Ints) -> Mask:
            least_merit = objective.merits(self._counts_at(curve)).min()
            return may_be_best(objective.merits(self._counts_at(best_cases)), least_merit)

        return self._traced(Halving(self._plane, self._rule.alarms, sieve=could_be_best))

    def _traced(self, halving: Halving) -> Points[FusedPolicy]:
        halving.run()
        points = halving.curve
        policy_at = made_from(self._policy_on_curve, points)
        run = CutRun(len(points), functools.partial(self._cuts_among, points), self._policy_with)
        return Points(self._counts_at(points), policy_at, whole=False, runs=(run,))

    def _cuts_among(self, points: Ints, places: Ints) -> Floats:
        sides = zip((self._first, self._second), points[places, CUTS].T)
        return np.column_stack([side.shown(side.line.cuts(below)) for side, below in sides])

    def _policy_with(self, shown_cuts: Sequence[float]) -> FusedPolicy:
        sides = zip((self._first, self._second), np.array(shown_cuts))
        parts = tuple(side.policy_at(float(side.shown(cut))) for side, cut in sides)
        return FusedPolicy(self._ensemble.events.axes.decisions, parts, self._rule)

    def _counts_at(self, points: Ints) -> Floats:
        """Return the confusion at each of the plane's points."""
        plane = self._plane
        negative, positive = self._sides
        counts = np.empty((len(points), 2, 2))
        for side, truth in enumerate(self._sides):
            alarmed = points[:, side]
            counts[:, truth, positive] = alarmed * plane.units[side]
            counts[:, truth, negative] = (plane.totals[side] - alarmed) * plane.units[side]
        return counts

    def _policy_on_curve(self, point: Ints) -> FusedPolicy:
        below_first, below_second = point[CUTS]
        return self.policy_at(int(below_first), int(below_second))


def _weight_on_side(weights: Floats, axis: int, passes: bool) -> Floats:
    """Return, for each cut along an axis, the weight that passes it, or else that is under it."""
    ordered = np.flip(weights, axis) if passes else weights
    sums = np.insert(np.cumsum(ordered, axis=axis), 0, 0, axis=axis)
    return np.flip(sums, axis) if passes else sums
