"""N − 1 ordered cuts on one score, for N ordered decisions."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.moves import MoveSequence
from rocfold.core.systems import CLASS_SCORES, SCORE, Source, System
from rocfold.families.cuts.boxes import best_within_limits
from rocfold.families.cuts.contrast import Contrast, LineFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.goals.ties import improves
from rocfold.policies import standalone
from rocfold.policies.base import Publish
from rocfold.policies.system import SystemPolicy
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.abilities import Cuts
from rocfold.search.move_sequences import best_stop
from rocfold.search.results import Points, SearchResult, made_from
from rocfold.storage.json_fields import Fields, write_cut

_CELLS_PER_CALL = 1 << 23
_MOST_SWEEPS = 30


@dataclass(frozen=True, eq=False, repr=False)
class CutpointsPolicy(SystemPolicy):
    """An event that passes k of the cuts gets the k-th decision of `order`, counting from 0."""

    contrast: Contrast
    order: Ints
    cuts: Floats

    kind = "cutpoints"
    forms = (SCORE, CLASS_SCORES)
    standalone_decide = standalone.decide_cutpoints

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"order": self.ordered_decisions, "cuts": self.shown_cuts}

    def cut_points(self) -> Floats:
        return np.array(self.shown_cuts)

    @property
    def ordered_decisions(self) -> tuple[Label, ...]:
        return tuple(self.decisions[code] for code in self.order)

    @property
    def shown_cuts(self) -> tuple[float, ...]:
        """A score passes a cut if it is ≥ it, or ≤ it if the scores run the other way."""
        return tuple(self.contrast.shown(self.cuts).tolist())

    def __str__(self) -> str:
        clauses: list[str] = []
        above = math.nan
        for decision, cut in zip(
            self.ordered_decisions[::-1], [*self.cuts[::-1].tolist(), -math.inf]
        ):
            condition = self.contrast.condition(cut)
            if condition == "always":
                clauses.append(f"{'otherwise' if clauses else 'always'} {decision}")
                break
            if condition != "never" and cut != above:
                clauses.append(f"{decision} if {condition}")
            above = cut
        return ", ".join(clauses)

    def decide_from(self, values: Floats) -> Ints:
        scores = self.contrast.scores(values)
        passed = np.zeros(len(scores), dtype=np.int16)
        for cut in self.cuts:
            passed += scores >= cut
        return self.order.take(passed)

    def parameters(self) -> dict[str, Any]:
        cuts = [write_cut(cut) for cut in self.shown_cuts]
        return {"order": list(self.ordered_decisions), "cuts": cuts, **self.contrast.to_dict()}

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        order, contrast = fields.get("order", list), Contrast.from_fields(fields, source)
        if len(order) < 2 or any(label not in decisions for label in order):
            raise fields.wrong("order", "made of the decisions")
        cuts = contrast.shown(fields.cuts("cuts"))
        if len(cuts) != len(order) - 1 or not np.array_equal(np.sort(cuts), cuts, equal_nan=True):
            raise fields.wrong("cuts", f"{len(order) - 1} cuts in order")
        codes = np.array([decisions.index(label) for label in order])
        return cls(decisions, source, contrast, codes, cuts)


class CutpointsFamily(LineFamily[CutpointsPolicy]):
    """Exact for Bayes cost, by a dynamic programme. A class may get no scores at all.

    Among equally good policies it takes the one with the highest cuts.
    """

    kind = "cutpoints"
    policy_type = CutpointsPolicy
    implies_order = True

    @classmethod
    def check(cls, events: Events, system: System) -> None:
        super().check(events, system)
        if system.source.form == SCORE:
            events.axes.ordered(f"One score, {system.source.name!r},")
        elif len(events.axes.library) > 2:
            raise InputError(
                f"The cutpoints family needs one score, but {system.source.name!r} has a score "
                "per class. Choose another `family=`, or leave it on auto."
            )

    @cached_property
    def order(self) -> Ints:
        axes = self.events.axes
        order = axes.sides_or_order("Cuts") if len(axes.library) == 2 else axes.ordered("Cuts")
        # Each decision that is no class gets a band between every two neighbouring classes.
        banded = [own for label in order for own in (*axes.extra, label)][len(axes.extra) :]
        return np.array([self.decisions.index(label) for label in banded])

    @cached_property
    def _cumulative(self) -> Floats:
        """Each class's weight under each possible cut: shape (levels + 1, classes)."""
        events, levels = self.events, len(self.line.levels)
        cells = self.line.ranks * len(self.labels) + events.codes
        by_level = np.bincount(cells, events.weights, levels * len(self.labels))
        cumulative = np.zeros((levels + 1, len(self.labels)))
        np.cumsum(by_level.reshape(levels, -1), axis=0, out=cumulative[1:])
        return cumulative

    def policy_above(self, levels_below: Ints) -> CutpointsPolicy:
        cuts = self.line.cuts(levels_below)
        return CutpointsPolicy(self.decisions, self.source, self.contrast, self.order, cuts)

    def minimise(
        self, losses: Losses, start: CutpointsPolicy | None = None
    ) -> SearchResult[CutpointsPolicy]:
        line, table = self.line, np.ascontiguousarray(losses.table[:, self.order])
        # Reading in the order of the scores jumps about, so it reads as few bytes as it can.
        rows = losses.rows.astype(np.min_scalar_type(len(table))).take(line.order).astype(np.int64)
        is_even = losses.weights.min() == losses.weights.max()
        weights = losses.weights if is_even else losses.weights.take(line.order)
        least = np.zeros(len(self.order))
        unused = np.empty((len(line.edges) - 1, len(least)), dtype=np.bool_)
        at_once = max(1, _CELLS_PER_CALL // len(least))
        for first in range(0, len(unused), at_once):
            checkpoint()
            edges = line.edges[first : first + at_once + 1]
            kernels.ordered.extend_cuts(edges, rows, weights, table, least, unused[first:])
        return SearchResult(self.policy_above(kernels.ordered.trace_cuts(unused)), float(least[-1]))

    def climb(
        self, start: CutpointsPolicy, outcomes: Outcomes, objective: Objective
    ) -> CutpointsPolicy:
        """Move each cut, and each run of cuts that coincide, to its best place."""
        line, shape = self.line, objective.axes.shape
        bounds = np.r_[0, np.searchsorted(line.levels, start.cuts), len(line.levels)]
        rows, weights = outcomes.rows[line.order], outcomes.weights[line.order]
        before = least = objective.merit(outcomes.counts(self.decide(start), shape))
        for _ in range(_MOST_SWEEPS):
            at_start = least
            for first, last in itertools.combinations_with_replacement(
                range(1, len(bounds) - 1), 2
            ):
                if bounds[first] != bounds[last]:
                    continue
                stops = line.edges[bounds[first - 1] : bounds[last + 1] + 1]
                moving, still = slice(stops[0], stops[-1]), np.r_[: stops[0], stops[-1] : len(rows)]
                said = np.repeat(self.order, np.diff(line.edges[bounds]))
                moves = MoveSequence(
                    outcomes.cells[rows[moving], self.order[last]],
                    outcomes.cells[rows[moving], self.order[first - 1]],
                    weights[moving],
                    stops - stops[0],
                    outcomes.cells[rows[still], said[still]],
                    weights[still],
                )
                stop, merit = best_stop(moves, objective)
                if improves(merit, least):
                    bounds[first : last + 1], least = bounds[first - 1] + stop, merit
            if least == at_start:
                break
        return self.policy_above(bounds[1:-1]) if least < before else start

    def search(self, objective: Objective) -> SearchResult[CutpointsPolicy]:
        """Where a band of rejections gains nothing, it is closed."""
        found = super().search(objective)
        policy, library = found.policy, len(self.events.axes.library)
        for band in np.flatnonzero(self.order >= library):
            for kept, moved in ((band, band - 1), (band - 1, band)):
                cuts = policy.cuts.copy()
                cuts[moved] = cuts[kept]
                options = [replace(policy, cuts=cuts), policy]
                policy = self.first_best(options, self.outcomes, objective)
        return replace(found, policy=policy)

    def search_large(self, objective: Objective) -> SearchResult[CutpointsPolicy]:
        exact = best_within_limits(
            self._cumulative, self.order, objective, lambda below: self._points(below).counts
        )
        if exact is None:
            return super().search_large(objective)
        policy, merit = self.policy_above(exact[0]), exact[1]
        if objective.has_value(merit):
            return SearchResult(policy, merit)
        # No policy meets the limits, which says nothing of how near this one comes.
        return SearchResult(self.climb(policy, self.outcomes, objective), min(merit, INFEASIBLE))

    def size(self) -> int:
        return math.comb(len(self.line.levels) + len(self.order) - 1, len(self.order) - 1)

    def enumerate(self) -> Points[CutpointsPolicy]:
        places, cuts = range(len(self.line.levels) + 1), len(self.order) - 1
        tuples = itertools.chain.from_iterable(
            itertools.combinations_with_replacement(places, cuts)
        )
        return self._points(np.fromiter(tuples, np.int64).reshape(-1, cuts))

    def sample(
        self, around: list[CutpointsPolicy], count: int, rng: np.random.Generator
    ) -> Points[CutpointsPolicy]:
        """Cuts at random quantiles of an even mixture of the classes."""
        totals = self._cumulative[-1]
        mixture = self._cumulative @ (1 / np.where(totals > 0, totals, np.inf))
        quantiles = rng.uniform(-0.02, 1.02, (count, len(self.order) - 1)) * mixture[-1]
        below = np.minimum(np.searchsorted(mixture, np.sort(quantiles)), len(mixture) - 1)
        return self._points(below)

    def _points(self, below: Ints) -> Points[CutpointsPolicy]:
        bounds = np.pad(below, ((0, 0), (1, 1)), constant_values=(0, len(self.line.levels)))
        counts = np.zeros((len(below), *self.events.axes.shape))
        between = np.diff(self._cumulative[bounds], axis=1)
        for place, decision in enumerate(self.order):
            counts[:, :, decision] += between[:, place]
        return Points(counts, made_from(self.policy_above, below))

    def as_cuts(self) -> Cuts:
        return self

    def can_meet(self, errors: Floats) -> Mask:
        """For each error matrix, whether some policy has no error above it.

        Raising a cut only relieves the decision above it, so each goes as high as it may.
        """
        axes, levels = self.events.axes, len(self.line.levels)
        by_class, cut = np.ascontiguousarray(self._cumulative.T), np.zeros(len(errors), dtype=int)
        for decision in self.order:
            reach = np.full(len(errors), levels)
            for truth in np.flatnonzero(axes.wrong[:, decision]):
                own = by_class[truth]
                allowed = own[cut] + errors[:, truth, decision] * own[-1]
                reach = np.minimum(reach, np.searchsorted(own, allowed, side="right") - 1)
            cut = reach
        return np.asarray(cut == levels)
