"""One cut on one score: positive if score ≥ t."""

import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.moves import MoveSequence
from rocfold.core.systems import CLASS_SCORES, SCORE, Source, System
from rocfold.families.cuts.contrast import Contrast, LineFamily
from rocfold.families.cuts.cutpoints import CutpointsFamily
from rocfold.families.system import AnySystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective, may_be_best
from rocfold.goals.ties import improves, near_best
from rocfold.ordering.sweeps import Sweep, sweep
from rocfold.policies import standalone
from rocfold.policies.base import Publish
from rocfold.policies.system import SystemPolicy
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.abilities import Cuts, Thresholds
from rocfold.search.move_sequences import best_stop
from rocfold.search.results import Points, SearchResult, made_from
from rocfold.storage.json_fields import Fields, write_cut

_POINTS_AT_ONCE = 1 << 15
_RUN = 256


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdPolicy(SystemPolicy):
    contrast: Contrast
    positive: int
    cut: float

    kind = "threshold"
    forms = (SCORE, CLASS_SCORES)
    standalone_decide = standalone.decide_threshold
    is_brief = True

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"threshold": self.threshold}

    def cut_points(self) -> Floats:
        return np.array([self.threshold])

    @property
    def threshold(self) -> float:
        """Positive if score ≥ this, or ≤ it for scores that run the other way. NaN is never."""
        return float(self.contrast.shown(self.cut))

    def __str__(self) -> str:
        positive, negative = self.decisions[self.positive], self.decisions[1 - self.positive]
        condition = self.contrast.condition(self.cut)
        if condition in ("always", "never"):
            return f"always {positive if condition == 'always' else negative}"
        return f"{positive} if {condition}, otherwise {negative}"

    def condition(self, code: int) -> str:
        return self.contrast.condition(self.cut, code == self.positive)

    def decide_from(self, values: Floats) -> Ints:
        passes = self.contrast.scores(values) >= self.cut
        return (passes if self.positive else ~passes).view(np.int8)

    def parameters(self) -> dict[str, Any]:
        return {
            "positive": self.decisions[self.positive],
            "threshold": write_cut(self.threshold),
            **self.contrast.to_dict(),
        }

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        if len(decisions) != 2:
            raise fields.wrong("decisions", "two labels")
        contrast = Contrast.from_fields(fields, source)
        cut = contrast.shown(fields.cut("threshold"))
        return cls(decisions, source, contrast, fields.code("positive", decisions), cut)


class ThresholdFamily(LineFamily[ThresholdPolicy]):
    """Exact for every functional.

    Among equally good cuts it takes the one of least FPR + FNR, then the one with fewest alarms.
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
        sides = events.axes.sides if system.source.form == SCORE else events.axes.sides_or_order
        sides(f"A threshold on {system.source.name!r}")

    @cached_property
    def positive(self) -> int:
        return self.decisions.index(self.events.axes.sides_or_order("A threshold")[1])

    @cached_property
    def sweep(self) -> Sweep:
        events = self.events
        return sweep(self.line.scores, events.is_of(self.positive), events.weights)

    def policy_at(self, cut: float) -> ThresholdPolicy:
        return ThresholdPolicy(
            self.decisions, self.source, self.contrast, self.positive, float(cut)
        )

    def policy_above(self, levels_below: int) -> ThresholdPolicy:
        return self.policy_at(self.line.cuts([levels_below])[0])

    def sweep_cuts(self, points: Ints | None) -> Floats:
        """None is every point."""
        levels = self.sweep.levels
        if points is None:
            return self.line.every_cut(levels)
        return self.line.cuts(len(levels) - points, levels[::-1])

    def _counts_at(self, false_alarms: Floats, hits: Floats, points: Ints) -> Floats:
        counts, positive = np.empty((len(points), 2, 2)), self.positive
        for truth, alarms in ((1 - positive, false_alarms), (positive, hits)):
            counts[:, truth, positive] = alarms[points]
            counts[:, truth, 1 - positive] = alarms[-1] - alarms[points]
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
        return self.policy_above(int(rng.uniform(0.2, 0.8) * len(self.line.levels)))

    def size(self) -> int:
        return len(self.sweep.hits)

    def enumerate(self) -> Points[ThresholdPolicy]:
        return self.points(np.arange(self.size()))

    def sample(
        self, around: list[ThresholdPolicy], count: int, rng: np.random.Generator
    ) -> Points[ThresholdPolicy]:
        return self.points(rng.integers(self.size(), size=count))

    def points(self, points: Ints) -> Points[ThresholdPolicy]:
        counts = self._counts_at(self.sweep.false_alarms, self.sweep.hits, points)
        return Points(counts, made_from(self.policy_at_point, points))

    def policy_at_point(self, point: int) -> ThresholdPolicy:
        return self.policy_at(self.sweep_cuts(np.array([point]))[0])

    def untuned(self) -> ThresholdPolicy | None:
        if self.source.form == SCORE:
            return None
        # Plain argmax gives a tie to the first label.
        return self.policy_at(np.nextafter(0, 1) if self.positive else 0.0)

    def promising_runs(self, objective: Objective, false_alarms: Floats, hits: Floats) -> Mask:
        """Which runs could win with their last point's hits and their first's false alarms."""
        at_ends = self._counts_at(false_alarms, hits, np.arange(len(hits)))
        hopes = at_ends[:-1].copy()
        hopes[:, self.positive] = at_ends[1:, self.positive]
        return may_be_best(objective.merits(hopes), objective.merits(at_ends).min())

    def search(self, objective: Objective) -> SearchResult[ThresholdPolicy]:
        hopeful = functools.partial(self.promising_runs, objective)
        events, prunes = self.events, objective.monotone and len(self.events) > _POINTS_AT_ONCE
        if prunes and events.weights is None and "sweep" not in vars(self):
            found = sweep(self.line.scores, events.is_of(self.positive), None, hopeful)
        else:
            found = self.sweep
        false_alarms, hits, last = found.false_alarms, found.hits, len(found.levels)
        ends = np.append(np.arange(0, last, _RUN), last)
        firsts = ends[:-1][hopeful(false_alarms[ends], hits[ends])] if prunes else ends[:-1]
        points = np.minimum(firsts[:, None] + np.arange(_RUN + 1), last).ravel()
        points = points[np.diff(points, prepend=-1) > 0]
        merits = np.empty(len(points))
        for start in range(0, len(points), _POINTS_AT_ONCE):
            checkpoint()
            chunk = slice(start, start + _POINTS_AT_ONCE)
            merits[chunk] = objective.merits(self._counts_at(false_alarms, hits, points[chunk]))
        tied = points[near_best(merits)]
        errors = false_alarms[tied] * hits[-1] + (hits[-1] - hits[tied]) * false_alarms[-1]
        (cut,) = self.line.cuts([last - tied[near_best(errors)[0]]], found.levels[::-1])
        return SearchResult(self.policy_at(cut), float(merits.min()))

    def minimise(
        self, losses: Losses, start: ThresholdPolicy | None = None
    ) -> SearchResult[ThresholdPolicy]:
        by_level = losses.summed_by(self.line.ranks, len(self.line.levels))
        totals = np.zeros(len(by_level) + 1)
        totals[1:] = np.cumsum(by_level[:, 1 - self.positive])
        totals[:-1] += np.cumsum(by_level[::-1, self.positive])[::-1]
        tied = near_best(totals)
        # In a fusion many cuts may tie, and the middle one is the safest on new events.
        return SearchResult(self.policy_above(int(tied[len(tied) // 2])), float(totals.min()))

    def climb(
        self, start: ThresholdPolicy, outcomes: Outcomes, objective: Objective
    ) -> ThresholdPolicy:
        order = self.line.order
        cells = outcomes.cells[outcomes.rows[order]]
        moves = MoveSequence(
            cells[:, self.positive],
            cells[:, 1 - self.positive],
            outcomes.weights[order],
            self.line.edges,
            order[:0],
            outcomes.weights[:0],
        )
        levels_below, merit = best_stop(moves, objective)
        before = objective.merit(outcomes.counts(self.decide(start), objective.axes.shape))
        return self.policy_above(levels_below) if improves(merit, before) else start
