"""The family for a score per class in which the decision is argmax(score + offset)."""

import functools
import math
from typing import ClassVar

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats
from rocfold.families.argmax import climbing, descending, proof
from rocfold.families.argmax.policy import OffsetsPolicy
from rocfold.families.argmax.regions import all_regions, interior
from rocfold.families.argmax.space import OffsetSpace
from rocfold.families.system import SystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each
from rocfold.search.results import Points, SearchResult, made_from

# Its policies are listed only within both of these. The work is in bounds of regions visited.
_MOST_EVENTS_TO_LIST = 5_000
_LISTING_WORK = 20_000_000
_SCORES_PER_CALL = 20_000_000
# The noise in a random policy is a typical lead times a power of 2 in this range.
_NOISE_EXPONENTS = (-5, 1.5)
# Where no event says how far an offset may be rounded, it may move by one part in this many.
_ROUNDING_PARTS = 1000


class OffsetsFamily(SystemFamily[OffsetsPolicy]):
    """Every choice of a finite offset for each decision.

    Plain argmax is kept unless something beats it. Otherwise the first best region found is
    taken, and the offsets are short decimals near its middle.
    """

    kind = "offsets"
    policy_type: ClassVar[type[OffsetsPolicy]] = OffsetsPolicy
    samples_cheaply = True
    takes_effort = True

    @cached_property
    def space(self) -> OffsetSpace:
        """The scores as the searches see them, on the scale where the terms are added."""
        return OffsetSpace(self.policy_type.additive(self._scores), self.policy_type.rounding_floor)

    @cached_property
    def _scores(self) -> Floats:
        """The system's scores, with a column for every decision."""
        return self.policy_type.widened(self.outputs, len(self.decisions))

    def untuned(self) -> OffsetsPolicy:
        offsets = np.zeros(len(self.decisions))
        room = np.zeros(len(self.decisions))
        extra_count = len(self.events.axes.extra)
        if extra_count:
            # Plain argmax rejects nothing, so the bar goes well under every event's best score.
            best_scores = self.policy_type.additive(self.outputs).max(axis=1)
            lowest = best_scores[np.isfinite(best_scores)].min(initial=0.0)
            room[-extra_count:] = max(1.0, abs(lowest) / _ROUNDING_PARTS)
            offsets[-extra_count:] = lowest - 2 * room[-1]
        terms = self.policy_type.short_terms(offsets, room)
        return self.policy_type(self.decisions, self.source, terms)

    def policy_at(self, offsets: Floats) -> OffsetsPolicy:
        """Return a policy with short terms from the middle of the region around these offsets."""
        offsets, room, leaders = self.space.centred(offsets)
        # Only differences matter, so the class that is decided most often gets the neutral term.
        anchor = int(np.bincount(leaders, minlength=1)[: len(self.source.classes)].argmax())
        room[anchor] = 0
        # Half the room each, because the offsets are rounded all at once.
        terms = self.policy_type.short_terms(offsets - offsets[anchor], room / 2)
        return self.policy_type(self.decisions, self.source, terms)

    def minimise(
        self, losses: Losses, start: OffsetsPolicy | None = None
    ) -> SearchResult[OffsetsPolicy]:
        """Return the policy that a local search reaches. Only `prove` gives a bound."""
        space = self.space
        if start is None:
            start = self.untuned()
            offsets, loss = descending.search(space, losses)
        else:
            move_lists = [space.single_moves]
            offsets, loss = descending.descend(space, losses, start.as_offsets(), move_lists)
        start_loss = self._loss_of(start, losses)
        if not improves(loss, start_loss):
            return SearchResult(start)
        # The policy rounds the offsets and has its own arithmetic, so its gain is checked again.
        policy = self.policy_at(offsets)
        if not improves(self._loss_of(policy, losses), start_loss):
            return SearchResult(start)
        return SearchResult(policy)

    def prove(
        self, losses: Losses, result: SearchResult[OffsetsPolicy], effort: int | None
    ) -> SearchResult[OffsetsPolicy]:
        loss = self._loss_of(result.policy, losses)
        offsets, bound = proof.prove(
            self.space, losses, start=result.policy.as_offsets(), loss=loss, effort=effort
        )
        if offsets is not None:
            policy = self.policy_at(offsets)
            if self._loss_of(policy, losses) < loss:
                return SearchResult(policy, bound)
        return SearchResult(result.policy, bound)

    def _loss_of(self, policy: OffsetsPolicy, losses: Losses) -> float:
        return losses.total(self.decide(policy))

    def size(self) -> int | None:
        event_count, width = self._scores.shape
        if event_count > _MOST_EVENTS_TO_LIST:
            return None
        distinct_rows = len(np.unique(self.outputs, axis=0))
        most_regions = math.comb(distinct_rows + width - 1, width - 1)
        work = distinct_rows * most_regions * width**2
        return most_regions if work <= _LISTING_WORK else None

    def enumerate(self) -> Points[OffsetsPolicy]:
        space = self.space
        offsets = interior(all_regions(space.by_event, space.rounding_floor), space.scale)
        counts = self._tally(space.by_event, offsets, multiply=False)
        return Points(counts, made_from(self.policy_at, offsets))

    def sample(
        self, around: list[OffsetsPolicy], count: int, rng: np.random.Generator
    ) -> Points[OffsetsPolicy]:
        """Return policies that each lie between two of `around`, plus noise of a random size."""
        anchors = np.array([policy.as_offsets() for policy in around])
        scale = self.space.scale
        first, second = anchors[rng.integers(len(anchors), size=(2, count))]
        offsets = first + rng.random((count, 1)) * (second - first)
        noise = rng.normal(size=offsets.shape) * scale
        offsets += noise * 2 ** rng.uniform(*_NOISE_EXPONENTS, (count, 1))
        room = np.full(offsets.size, scale / _ROUNDING_PARTS)
        terms = self.policy_type.short_terms(offsets.ravel(), room).reshape(offsets.shape)
        counts = self._tally(self._scores, terms, multiply=self.policy_type.multiplies)
        with_terms = functools.partial(self.policy_type, self.decisions, self.source)
        return Points(counts, made_from(with_terms, terms))

    def _tally(self, scores: Floats, terms: Floats, multiply: bool) -> Floats:
        """Return the confusion for each row of `terms`, which multiply or add to the scores."""
        counts = np.zeros((len(terms), *self.events.axes.shape))
        outcomes = self.outcomes
        scores = np.ascontiguousarray(scores)
        policies_per_call = max(1, _SCORES_PER_CALL // scores.size)

        def tally_batch(first: int) -> None:
            batch = slice(first, first + policies_per_call)
            kernels.argmax.tally(
                scores, terms[batch], multiply, outcomes.rows, outcomes.weights, counts[batch]
            )

        run_each(tally_batch, range(0, len(terms), policies_per_call), "Sampling policies")
        return counts

    def climbs_far(self, objective: Objective) -> bool:
        # Such a goal has a term for each class, and two of many classes share few events.
        return self.space.has_many_decisions and objective.measure.margin_form() is not None

    def climb(
        self, start: OffsetsPolicy, outcomes: Outcomes, objective: Objective
    ) -> OffsetsPolicy:
        policy = self.policy_at(climbing.climb(self.space, start.as_offsets(), outcomes, objective))
        return self.first_best([start, policy], outcomes, objective)
