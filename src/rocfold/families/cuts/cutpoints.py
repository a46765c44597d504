"""The family of N − 1 ordered cuts on one score, for N ordered decisions.

A level is a distinct score. The searches place each cut by the number of levels below it.
"""

import itertools
import math
from dataclasses import replace

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.moves import MoveSequence
from rocfold.core.systems import SCORE, System
from rocfold.families.cuts.boxes import best_within_limits
from rocfold.families.cuts.contrast import LineFamily
from rocfold.families.cuts.policies import CutpointsPolicy
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.goals.ties import improves
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.abilities import Cuts
from rocfold.search.move_sequences import best_stop
from rocfold.search.results import Points, SearchResult, made_from

# Levels × decisions in one call of the kernel, which cannot be interrupted.
_CELLS_PER_CALL = 1 << 23
_MOST_SWEEPS = 30
# Random quantiles reach a little past both ends, so that an outer decision can get no scores.
_QUANTILE_RANGE = (-0.02, 1.02)


class CutpointsFamily(LineFamily[CutpointsPolicy]):
    """Every way to cut one score into ordered decisions. A class may get no scores at all.

    It is exact for Bayes cost, by a dynamic programme. Among equally good policies it takes the one
    with the highest cuts.
    """

    kind = "cutpoints"
    policy_type = CutpointsPolicy
    implies_order = True

    @classmethod
    def check(cls, events: Events, system: System) -> None:
        super().check(events, system)
        if system.source.form == SCORE:
            # This raises if the order of the classes is unknown.
            events.axes.ordered(f"One score, {system.source.name!r},")
        elif len(events.axes.library) > 2:
            raise InputError(
                f"The cutpoints family needs one score, but {system.source.name!r} has a score "
                "per class. Choose another `family=`, or leave it on auto."
            )

    @cached_property
    def order(self) -> Ints:
        """The indices of the decisions, from low score to high.

        Each decision that is no class gets a band between every two neighbouring classes.
        """
        axes = self.events.axes
        classes = axes.sides_or_order("Cuts") if len(axes.library) == 2 else axes.ordered("Cuts")
        bands = list(classes[:1])
        for label in classes[1:]:
            bands += [*axes.extra, label]
        return np.array([self.decisions.index(label) for label in bands])

    @property
    def _cut_count(self) -> int:
        return len(self.order) - 1

    @cached_property
    def _cumulative(self) -> Floats:
        """Each class's weight under each possible cut, with shape (levels + 1, classes)."""
        level_count = len(self.line.levels)
        class_count = len(self.labels)
        cells = self.line.ranks * class_count + self.events.codes
        by_level = np.bincount(cells, self.events.weights, level_count * class_count)
        cumulative = np.zeros((level_count + 1, class_count))
        np.cumsum(by_level.reshape(level_count, -1), axis=0, out=cumulative[1:])
        return cumulative

    def _policy_above(self, levels_below: Ints) -> CutpointsPolicy:
        """Return the policy whose cuts have these numbers of levels under them."""
        cuts = self.line.cuts(levels_below)
        return CutpointsPolicy(
            self.decisions, self.source, contrast=self.contrast, order=self.order, cuts=cuts
        )

    def _counts_at(self, levels_below: Ints) -> Floats:
        """Return a confusion for each row, which holds the number of levels under each cut."""
        bounds = np.pad(levels_below, ((0, 0), (1, 1)), constant_values=(0, len(self.line.levels)))
        counts = np.zeros((len(levels_below), *self.events.axes.shape))
        by_band = np.diff(self._cumulative[bounds], axis=1)
        for band, decision in enumerate(self.order):
            counts[:, :, decision] += by_band[:, band]
        return counts

    def _points(self, levels_below: Ints) -> Points[CutpointsPolicy]:
        return Points(self._counts_at(levels_below), made_from(self._policy_above, levels_below))

    def minimise(
        self, losses: Losses, start: CutpointsPolicy | None = None
    ) -> SearchResult[CutpointsPolicy]:
        """Return the cuts of least loss, by a dynamic programme from the lowest level up."""
        line = self.line
        table = np.ascontiguousarray(losses.table[:, self.order])
        # Reading in the order of the scores jumps about, so it reads as few bytes as it can.
        rows = losses.rows.astype(np.min_scalar_type(len(table))).take(line.order).astype(np.int64)
        weights_are_equal = losses.weights.min() == losses.weights.max()
        weights = losses.weights if weights_are_equal else losses.weights.take(line.order)

        # `least[k]` is the least loss so far with no band above the k-th, and `unused[level, k]`
        # records that this least loss puts the level in a lower band than the k-th.
        level_count = len(line.edges) - 1
        least = np.zeros(len(self.order))
        unused = np.empty((level_count, len(self.order)), dtype=np.bool_)
        levels_per_call = max(1, _CELLS_PER_CALL // len(self.order))
        for first in range(0, level_count, levels_per_call):
            checkpoint()
            edges = line.edges[first : first + levels_per_call + 1]
            kernels.ordered.extend_cuts(edges, rows, weights, table, least, unused[first:])
        levels_below = kernels.ordered.trace_cuts(unused)
        return SearchResult(self._policy_above(levels_below), float(least[-1]))

    def climb(
        self, start: CutpointsPolicy, outcomes: Outcomes, objective: Objective
    ) -> CutpointsPolicy:
        """Move each cut, and each run of cuts that coincide, to its best place until none gains."""
        line = self.line
        # Band k holds the levels from `bounds[k]` up to `bounds[k + 1]`. The inner bounds are cuts.
        bounds = np.r_[0, np.searchsorted(line.levels, start.cuts), len(line.levels)]
        inner = range(1, len(bounds) - 1)
        by_score = Outcomes(outcomes.rows[line.order], outcomes.cells, outcomes.weights[line.order])
        start_merit = objective.merit(outcomes.counts(self.decide(start), objective.axes.shape))
        best_merit = start_merit
        for _ in range(_MOST_SWEEPS):
            merit_before_sweep = best_merit
            for first, last in itertools.combinations_with_replacement(inner, 2):
                if bounds[first] != bounds[last]:
                    continue
                moves = self._moves_of_run(bounds, first, last, by_score)
                stop, merit = best_stop(moves, objective)
                if improves(merit, best_merit):
                    bounds[first : last + 1] = bounds[first - 1] + stop
                    best_merit = merit
            if best_merit == merit_before_sweep:
                break
        return self._policy_above(bounds[1:-1]) if best_merit < start_merit else start

    def _moves_of_run(
        self, bounds: Ints, first: int, last: int, by_score: Outcomes
    ) -> MoveSequence:
        """Return how events move as the bounds `first` to `last` rise between their neighbours.

        Each event that they pass leaves the band above them for the band below. `by_score` has
        the events in order of their scores.
        """
        edges = self.line.edges
        rows = by_score.rows
        stops = edges[bounds[first - 1] : bounds[last + 1] + 1]
        moving = slice(stops[0], stops[-1])
        still = np.r_[: stops[0], stops[-1] : len(rows)]
        decided = np.repeat(self.order, np.diff(edges[bounds]))
        return MoveSequence(
            leaving=by_score.cells[rows[moving], self.order[last]],
            entering=by_score.cells[rows[moving], self.order[first - 1]],
            weights=by_score.weights[moving],
            stops=stops - stops[0],
            still=by_score.cells[rows[still], decided[still]],
            still_weights=by_score.weights[still],
        )

    def search(self, objective: Objective) -> SearchResult[CutpointsPolicy]:
        """Return the best policy found, with any band of rejections that gains nothing closed."""
        result = super().search(objective)
        policy = result.policy
        declares_no_class = self.order >= len(self.events.axes.library)
        for band in np.flatnonzero(declares_no_class):
            # The band lies between the cuts `band - 1` and `band`. Either may move to the other.
            for kept, moved in ((band, band - 1), (band - 1, band)):
                cuts = policy.cuts.copy()
                cuts[moved] = cuts[kept]
                closed = replace(policy, cuts=cuts)
                policy = self.first_best([closed, policy], self.outcomes, objective)
        return replace(result, policy=policy)

    def search_large(self, objective: Objective) -> SearchResult[CutpointsPolicy]:
        """Return the cuts that halving boxes proves best, or else those of a local search."""
        proven = best_within_limits(self._cumulative, self.order, objective, self._counts_at)
        if proven is None:
            return super().search_large(objective)
        policy = self._policy_above(proven.levels_below)
        if objective.has_value(proven.merit):
            return SearchResult(policy, proven.merit)
        # No policy meets the limits, which says nothing of how near this one comes.
        nearest = self.climb(policy, self.outcomes, objective)
        return SearchResult(nearest, min(proven.merit, INFEASIBLE))

    def size(self) -> int:
        return math.comb(len(self.line.levels) + self._cut_count, self._cut_count)

    def enumerate(self) -> Points[CutpointsPolicy]:
        positions = range(len(self.line.levels) + 1)
        placings = itertools.combinations_with_replacement(positions, self._cut_count)
        flattened = np.fromiter(itertools.chain.from_iterable(placings), np.int64)
        return self._points(flattened.reshape(-1, self._cut_count))

    def sample(
        self, around: list[CutpointsPolicy], count: int, rng: np.random.Generator
    ) -> Points[CutpointsPolicy]:
        """Return policies with cuts at random quantiles of an even mixture of the classes."""
        totals = self._cumulative[-1]
        mixture = self._cumulative @ (1 / np.where(totals > 0, totals, np.inf))
        quantiles = rng.uniform(*_QUANTILE_RANGE, (count, self._cut_count)) * mixture[-1]
        levels_below = np.minimum(np.searchsorted(mixture, np.sort(quantiles)), len(mixture) - 1)
        return self._points(levels_below)

    def as_cuts(self) -> Cuts:
        return self

    def can_meet(self, errors: Floats) -> Mask:
        """Return, for each error matrix, whether some policy has no error above it.

        Raising a cut only relieves the decision above it, so each band in turn reaches as high as
        its errors allow. They can be met if the last band reaches the top.
        """
        wrong = self.events.axes.wrong
        level_count = len(self.line.levels)
        by_class = np.ascontiguousarray(self._cumulative.T)
        band_start = np.zeros(len(errors), dtype=int)
        for decision in self.order:
            band_end = np.full(len(errors), level_count)
            for truth in np.flatnonzero(wrong[:, decision]):
                weight_below = by_class[truth]
                allowed = weight_below[band_start] + errors[:, truth, decision] * weight_below[-1]
                highest = np.searchsorted(weight_below, allowed, side="right") - 1
                band_end = np.minimum(band_end, highest)
            band_start = band_end
        return np.asarray(band_start == level_count)
