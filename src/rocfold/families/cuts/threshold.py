"""One cut on one score: positive if score ≥ t."""

import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, SCORE, Source, System
from rocfold.families.cuts.contrast import Contrast, LineFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective, may_be_best
from rocfold.goals.ties import improves, near_best
from rocfold.ordering.sweeps import Sweep, sweep
from rocfold.policies.base import SystemPolicy
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.move_sequences import MoveSequence
from rocfold.search.results import Points, SearchResult
from rocfold.storage.json_fields import Fields, write_cut

_POINTS_AT_ONCE = 1 << 15
_RUN = 256


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdPolicy(SystemPolicy):
    _contrast: Contrast
    _positive: int
    _cut: float

    kind = "threshold"
    _forms = (SCORE, CLASS_SCORES)

    @property
    def threshold(self) -> float:
        """Positive if score ≥ this, or ≤ it for scores that run the other way. NaN is never."""
        return float(self._contrast.shown(self._cut))

    def __str__(self) -> str:
        positive, negative = self.decisions[self._positive], self.decisions[1 - self._positive]
        condition = self._contrast.condition(self._cut)
        if condition in ("always", "never"):
            return f"always {positive if condition == 'always' else negative}"
        return f"{positive} if {condition}, otherwise {negative}"

    def _says(self, code: int) -> str:
        return self._contrast.condition(self._cut, code == self._positive)

    def _decide(self, values: Floats) -> Ints:
        passes = self._contrast.scores(values) >= self._cut
        return (passes if self._positive else ~passes).view(np.int8)

    def _parameters(self) -> dict[str, Any]:
        return {
            "positive": self.decisions[self._positive],
            "threshold": write_cut(self.threshold),
            **self._contrast.to_dict(),
        }

    @classmethod
    def _from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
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
    _policy_type = ThresholdPolicy

    @classmethod
    def _check(cls, events: Events, system: System) -> None:
        super()._check(events, system)
        if events.axes.extra:
            raise InputError(
                f"One threshold cannot also decide {events.axes.extra[0]!r}. Use `family=` "
                "cutpoints, which gives that a band between two cuts."
            )
        sides = events.axes.sides if system.source.form == SCORE else events.axes.sides_or_order
        sides(f"A threshold on {system.source.name!r}")

    @cached_property
    def _positive(self) -> int:
        return self.decisions.index(self._events.axes.sides_or_order("A threshold")[1])

    @cached_property
    def _sweep(self) -> Sweep:
        events = self._events
        return sweep(self._line.scores, events.is_of(self._positive), events.weights)

    def _at(self, cut: float) -> ThresholdPolicy:
        return ThresholdPolicy(
            self.decisions, self._source, self._contrast, self._positive, float(cut)
        )

    def _above(self, levels_below: int) -> ThresholdPolicy:
        return self._at(self._line.cuts([levels_below])[0])

    def _sweep_cuts(self, points: Ints | None) -> Floats:
        """None is every point."""
        levels = self._sweep.levels
        if points is None:
            return self._line.every_cut(levels)
        return self._line.cuts(len(levels) - points, levels[::-1])

    def _counts_at(self, false_alarms: Floats, hits: Floats, points: Ints) -> Floats:
        counts, positive = np.empty((len(points), 2, 2)), self._positive
        for truth, alarms in ((1 - positive, false_alarms), (positive, hits)):
            counts[:, truth, positive] = alarms[points]
            counts[:, truth, 1 - positive] = alarms[-1] - alarms[points]
        return counts

    def _size(self) -> int:
        return len(self._sweep.hits)

    def _enumerate(self) -> Points[ThresholdPolicy]:
        return self._points(np.arange(self._size()))

    def _sample(
        self, around: list[ThresholdPolicy], count: int, rng: np.random.Generator
    ) -> Points[ThresholdPolicy]:
        return self._points(rng.integers(self._size(), size=count))

    def _points(self, points: Ints) -> Points[ThresholdPolicy]:
        counts = self._counts_at(self._sweep.false_alarms, self._sweep.hits, points)
        return Points(counts, lambda index: self._at_point(points[index]))

    def _at_point(self, point: int) -> ThresholdPolicy:
        return self._at(self._sweep_cuts(np.array([point]))[0])

    def _untuned(self) -> ThresholdPolicy | None:
        if self._source.form == SCORE:
            return None
        # Plain argmax gives a tie to the first label.
        return self._at(np.nextafter(0, 1) if self._positive else 0.0)

    def _hopeful(self, objective: Objective, false_alarms: Floats, hits: Floats) -> Mask:
        """Which runs could win with their last point's hits and their first's false alarms."""
        at_ends = self._counts_at(false_alarms, hits, np.arange(len(hits)))
        hopes = at_ends[:-1].copy()
        hopes[:, self._positive] = at_ends[1:, self._positive]
        return may_be_best(objective.merits(hopes), objective.merits(at_ends).min())

    def _search(self, objective: Objective) -> SearchResult[ThresholdPolicy]:
        hopeful = functools.partial(self._hopeful, objective)
        events, prunes = self._events, objective.monotone and len(self._events) > _POINTS_AT_ONCE
        if prunes and events.weights is None and "_sweep" not in vars(self):
            found = sweep(self._line.scores, events.is_of(self._positive), None, hopeful)
        else:
            found = self._sweep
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
        (cut,) = self._line.cuts([last - tied[near_best(errors)[0]]], found.levels[::-1])
        return SearchResult(self._at(cut), float(merits.min()))

    def _minimise(
        self, losses: Losses, start: ThresholdPolicy | None = None
    ) -> SearchResult[ThresholdPolicy]:
        by_level = losses.summed_by(self._line.ranks, len(self._line.levels))
        totals = np.zeros(len(by_level) + 1)
        totals[1:] = np.cumsum(by_level[:, 1 - self._positive])
        totals[:-1] += np.cumsum(by_level[::-1, self._positive])[::-1]
        tied = near_best(totals)
        # In a fusion many cuts may tie, and the middle one is the safest on new events.
        return SearchResult(self._above(int(tied[len(tied) // 2])), float(totals.min()))

    def _climb(
        self, start: ThresholdPolicy, outcomes: Outcomes, objective: Objective
    ) -> ThresholdPolicy:
        order = self._line.order
        cells = outcomes.cells[outcomes.rows[order]]
        path = MoveSequence(
            cells[:, self._positive],
            cells[:, 1 - self._positive],
            outcomes.weights[order],
            self._line.edges,
            order[:0],
            outcomes.weights[:0],
        )
        levels_below, merit = path.best_stop(objective)
        before = objective.merit(outcomes.counts(self._decide(start), objective.axes.shape))
        return self._above(levels_below) if improves(merit, before) else start
