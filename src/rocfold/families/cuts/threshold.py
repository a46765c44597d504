"""The family of one cut on one score: positive if score ≥ t.

A level is a distinct score. A point is an index into the sweep, from no alarms to all alarms, so
the cut at point p has p levels above it.
"""

import functools
from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.moves import MoveSequence
from rocfold.core.systems import SCORE, System
from rocfold.families.cuts.contrast import LineFamily
from rocfold.families.cuts.cutpoints import CutpointsFamily
from rocfold.families.cuts.policies import ThresholdPolicy
from rocfold.families.system import AnySystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective, may_be_best
from rocfold.goals.ties import improves, near_best
from rocfold.ordering.sweeps import Sweep, sweep
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.abilities import Cuts, Thresholds
from rocfold.search.move_sequences import best_stop
from rocfold.search.results import CutRun, Points, SearchResult, made_from

_POINTS_AT_ONCE = 1 << 15
# A search with many events rules points out in runs of this many.
_POINTS_PER_RUN = 256
# A random cut has between these shares of the levels under it.
_RANDOM_SHARES = (0.2, 0.8)


class ThresholdFamily(LineFamily[ThresholdPolicy]):
    """Every threshold on one score. Its search is exact for every functional.

    Among equally good cuts it takes the one of least FPR + FNR, then the one with fewest alarms.
    The `Thresholds` protocol describes what it offers besides the methods of every family.
    """

    kind = "threshold"
    policy_type = ThresholdPolicy

    @classmethod
    def check(cls, events: Events, system: System) -> None:
        super().check(events, system)
        if events.axes.extra:
            raise InputError(
                f"One threshold cannot also decide {events.axes.extra[0]!r}. Use `family=` "
                "cutpoints, which gives that a band between two cuts."
            )
        # Both calls raise unless there are two classes. One score must also know the positive one.
        needed_by = f"A threshold on {system.source.name!r}"
        if system.source.form == SCORE:
            events.axes.sides(needed_by)
        else:
            events.axes.sides_or_order(needed_by)

    @cached_property
    def positive(self) -> int:
        _, positive = self.events.axes.sides_or_order("A threshold")
        return self.decisions.index(positive)

    @cached_property
    def sweep(self) -> Sweep:
        events = self.events
        return sweep(self.line.scores, events.is_of(self.positive), events.weights)

    def policy_at(self, cut: float) -> ThresholdPolicy:
        return ThresholdPolicy(
            self.decisions,
            self.source,
            contrast=self.contrast,
            positive=self.positive,
            cut=float(cut),
        )

    def policy_above(self, levels_below: int) -> ThresholdPolicy:
        return self.policy_at(self.line.cuts([levels_below])[0])

    def policy_at_point(self, point: int) -> ThresholdPolicy:
        return self.policy_at(self.sweep_cuts(np.array([point]))[0])

    def sweep_cuts(self, points: Ints | None) -> Floats:
        """Return the cuts at these points, or at every point for None."""
        descending = self.sweep.levels
        if points is None:
            return self.line.every_cut(descending)
        return self.line.cuts(len(descending) - points, descending[::-1])

    def points(self, points: Ints) -> Points[ThresholdPolicy]:
        counts = self._counts_at(self.sweep.false_alarms, self.sweep.hits, points)
        run = CutRun(len(points), functools.partial(self._cuts_among, points), self._policy_with)
        return Points(counts, made_from(self.policy_at_point, points), runs=(run,))

    def _cuts_among(self, points: Ints, places: Ints) -> Floats:
        return self.shown(self.sweep_cuts(points[places]))[:, None]

    def _policy_with(self, shown_cuts: Sequence[float]) -> ThresholdPolicy:
        return self.policy_at(self.contrast.shown(shown_cuts[0]))

    def _counts_at(self, false_alarms: Floats, hits: Floats, points: Ints) -> Floats:
        """Return the confusion at each of these points of a sweep's false alarms and hits."""
        positive = self.positive
        negative = 1 - positive
        counts = np.empty((len(points), 2, 2))
        for truth, alarms in ((negative, false_alarms), (positive, hits)):
            counts[:, truth, positive] = alarms[points]
            counts[:, truth, negative] = alarms[-1] - alarms[points]
        return counts

    def as_thresholds(self) -> Thresholds:
        return self

    def as_cuts(self) -> Cuts:
        return CutpointsFamily(self.events, self.system)

    def shown(self, cuts: Floats) -> Floats:
        return np.asarray(self.contrast.shown(cuts))

    def adapted_to(self, events: Events, system: System) -> AnySystemFamily:
        # A decision that is no class needs a band between two cuts.
        if events.axes.extra:
            return CutpointsFamily.build(events, system)
        return self.on(events, system)

    def random_policy(
        self, near: ThresholdPolicy | None, rng: np.random.Generator
    ) -> ThresholdPolicy:
        return self.policy_above(int(rng.uniform(*_RANDOM_SHARES) * len(self.line.levels)))

    def size(self) -> int:
        return len(self.sweep.hits)

    def enumerate(self) -> Points[ThresholdPolicy]:
        return self.points(np.arange(self.size()))

    def sample(
        self, around: list[ThresholdPolicy], count: int, rng: np.random.Generator
    ) -> Points[ThresholdPolicy]:
        return self.points(rng.integers(self.size(), size=count))

    def untuned(self) -> ThresholdPolicy | None:
        if self.source.form == SCORE:
            return None
        # Plain argmax gives a tie to the first label, so the second needs a contrast above zero.
        return self.policy_at(np.nextafter(0, 1) if self.positive == 1 else 0.0)

    def promising_runs(self, objective: Objective, false_alarms: Floats, hits: Floats) -> Mask:
        """Return which runs could hold the best threshold, from the counts at their ends.

        For a monotone objective, no point in a run does better than the run's last point's hits
        together with its first point's false alarms.
        """
        at_ends = self._counts_at(false_alarms, hits, np.arange(len(hits)))
        best_cases = at_ends[:-1].copy()
        best_cases[:, self.positive] = at_ends[1:, self.positive]
        return may_be_best(objective.merits(best_cases), objective.merits(at_ends).min())

    def search(self, objective: Objective) -> SearchResult[ThresholdPolicy]:
        prunes = objective.monotone and len(self.events) > _POINTS_AT_ONCE
        swept = self._sweep_to_search(objective, prunes)
        points = self._points_to_judge(swept, objective, prunes)
        merits = self._merits_at(swept, points, objective)
        best_point = _break_tie(swept, points[near_best(merits)])
        (cut,) = self.line.cuts([len(swept.levels) - best_point], swept.levels[::-1])
        return SearchResult(self.policy_at(cut), float(merits.min()))

    def _sweep_to_search(self, objective: Objective, prunes: bool) -> Sweep:
        """Return the whole sweep, or a cheaper one that lacks only levels that cannot be best."""
        # `cached_property` keeps its value in the instance's dict. Looking there tells whether the
        # whole sweep is already cached, and so free, where reading `self.sweep` would compute it.
        is_cached = "sweep" in vars(self)
        if is_cached or not prunes or self.events.weights is not None:
            return self.sweep
        # This sweep serves one objective alone, so it is never cached.
        promising = functools.partial(self.promising_runs, objective)
        return sweep(self.line.scores, self.events.is_of(self.positive), None, promising)

    def _points_to_judge(self, swept: Sweep, objective: Objective, prunes: bool) -> Ints:
        """Return every point in ascending order, or if it `prunes`, those of promising runs."""
        last_point = len(swept.levels)
        ends = np.append(np.arange(0, last_point, _POINTS_PER_RUN), last_point)
        starts = ends[:-1]
        if prunes:
            promising = self.promising_runs(objective, swept.false_alarms[ends], swept.hits[ends])
            starts = starts[promising]
        points = np.minimum(starts[:, None] + np.arange(_POINTS_PER_RUN + 1), last_point).ravel()
        # Neighbouring runs share an end, and a short last run repeats its own.
        return np.asarray(points[np.diff(points, prepend=-1) > 0])

    def _merits_at(self, swept: Sweep, points: Ints, objective: Objective) -> Floats:
        """Return the merit at each point, without holding all of their confusions at once."""
        merits = np.empty(len(points))
        for start in range(0, len(points), _POINTS_AT_ONCE):
            checkpoint()
            chunk = slice(start, start + _POINTS_AT_ONCE)
            merits[chunk] = objective.merits(
                self._counts_at(swept.false_alarms, swept.hits, points[chunk])
            )
        return merits

    def minimise(
        self, losses: Losses, start: ThresholdPolicy | None = None
    ) -> SearchResult[ThresholdPolicy]:
        by_level = losses.summed_by(self.line.ranks, len(self.line.levels))
        # `totals[k]` is the loss if the lowest k levels are negative and the rest are positive.
        totals = np.zeros(len(by_level) + 1)
        totals[1:] = np.cumsum(by_level[:, 1 - self.positive])
        totals[:-1] += np.cumsum(by_level[::-1, self.positive])[::-1]
        tied = near_best(totals)
        # In a fusion many cuts may tie, and the middle one is the safest on new events.
        levels_below = int(tied[len(tied) // 2])
        return SearchResult(self.policy_above(levels_below), float(totals.min()))

    def climb(
        self, start: ThresholdPolicy, outcomes: Outcomes, objective: Objective
    ) -> ThresholdPolicy:
        """Return the best cut met as it rises through every event, if that beats `start`."""
        order = self.line.order
        cells = outcomes.cells[outcomes.rows[order]]
        moves = MoveSequence(
            leaving=cells[:, self.positive],
            entering=cells[:, 1 - self.positive],
            weights=outcomes.weights[order],
            stops=self.line.edges,
            still=order[:0],
            still_weights=outcomes.weights[:0],
        )
        levels_below, merit = best_stop(moves, objective)
        start_merit = objective.merit(outcomes.counts(self.decide(start), objective.axes.shape))
        return self.policy_above(levels_below) if improves(merit, start_merit) else start


def _break_tie(swept: Sweep, tied: Ints) -> int:
    """Return the point of least FPR + FNR among these, and of those the one with fewest alarms."""
    negatives = swept.false_alarms[-1]
    positives = swept.hits[-1]
    # This is FPR + FNR times both totals, which needs no division by a class that may be empty.
    errors = swept.false_alarms[tied] * positives + (positives - swept.hits[tied]) * negatives
    return int(tied[near_best(errors)[0]])
