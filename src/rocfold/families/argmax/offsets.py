"""A score per class: the decision is argmax(score + offset)."""

import functools
import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, Source
from rocfold.families.argmax.proof import prove
from rocfold.families.argmax.regions import all_regions, interior
from rocfold.families.argmax.space import OffsetSpace
from rocfold.families.system import SystemFamily
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.ordering.cuts import cuts_between
from rocfold.policies import standalone
from rocfold.policies.base import Publish, show_number
from rocfold.policies.system import SystemPolicy
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each
from rocfold.search.results import Points, SearchResult, made_from
from rocfold.storage.json_fields import Fields

_MOST_EVENTS_TO_LIST = 5_000
_LISTING_WORK = 20_000_000
_SCORES_PER_CALL = 20_000_000
_FEW_COLUMNS = 5


def first_largest(scores: Floats, terms: Floats, combine: np.ufunc) -> Ints:
    """NumPy's own argmax is slow along short rows, so few columns are taken one at a time."""
    if len(terms) > _FEW_COLUMNS:
        return np.asarray(combine(scores, terms).argmax(axis=1))
    leader, best = np.zeros(len(scores), dtype=np.int8), combine(scores[:, 0], terms[0])
    for column in range(1, len(terms)):
        own = combine(scores[:, column], terms[column])
        np.maximum(leader, (own > best) * np.int8(column), out=leader)
        np.maximum(best, own, out=best)
    return leader.astype(np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class OffsetsPolicy(SystemPolicy):
    """Ties go to the first label."""

    terms: Floats

    kind = "offsets"
    forms = (CLASS_SCORES,)
    floor: ClassVar[float] = 0.0
    neutral: ClassVar[float] = 0.0

    standalone_decide = standalone.decide_offsets
    # Whether the terms multiply the scores, where they would otherwise be added.
    multiplies: ClassVar[bool] = False

    def attributes(self, publish: Publish) -> dict[str, object]:
        # What is added to each class's score; for multipliers, to its logarithm.
        return {"offsets": dict(zip(self.decisions, self.as_offsets().tolist()))}

    def __str__(self) -> str:
        name = ("−" if self.source.lower else "") + self.source.name
        pairs, library = list(zip(self.decisions, self.terms)), len(self.source.classes)
        terms = ", ".join(f"{decision} {self._show(term)}" for decision, term in pairs[:library])
        terms = "" if (self.terms[:library] == self.neutral).all() else f": {terms}"
        if len(pairs) > library:
            decision, bar = max(pairs[library:], key=lambda pair: pair[1])
            terms += f"; but {decision} if it is under {show_number(bar)}"
        return f"the largest of {name}{terms}"

    def _show(self, term: float) -> str:
        return f"{'−' if term < 0 else '+'} {show_number(abs(term))}"

    def decide_from(self, values: Floats) -> Ints:
        with np.errstate(over="ignore"):
            return first_largest(self.widened(values), self.terms, np.add)

    def widened(self, values: Floats) -> Floats:
        """A decision that is no class has a neutral score, so its term is the bar to clear."""
        extra = len(self.decisions) - values.shape[1]
        return (
            np.pad(values, ((0, 0), (0, extra)), constant_values=self.neutral) if extra else values
        )

    def parameters(self) -> dict[str, Any]:
        return {self.kind: dict(zip(map(str, self.decisions), self.terms.tolist()))}

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        if source.classes != decisions[: len(source.classes)]:
            raise fields.wrong("decisions", "the system's classes, and then any others")
        return cls(decisions, source, fields.by_label(cls.kind, decisions))

    def as_offsets(self) -> Floats:
        return self.terms

    @staticmethod
    def additive(values: Floats) -> Floats:
        """The scores on the scale where this kind's terms are offsets."""
        return values

    @staticmethod
    def short_terms(offsets: Floats, room: Floats) -> Floats:
        """Short decimals for the terms, each within `room` of its offset."""
        return cuts_between(offsets - room, offsets + room)


class OffsetsFamily(SystemFamily[OffsetsPolicy]):
    """Offsets are finite.

    Plain argmax is kept unless something beats it. Otherwise the first best region found is
    taken, and the offsets are short decimals near its middle.
    """

    kind = "offsets"
    policy_type: ClassVar[type[OffsetsPolicy]] = OffsetsPolicy
    samples_cheaply = True
    takes_effort = True

    @cached_property
    def space(self) -> OffsetSpace:
        return OffsetSpace(self.policy_type.additive(self._scores), self.policy_type.floor)

    @cached_property
    def _scores(self) -> Floats:
        """With a column for every decision."""
        return self.policy_type(self.decisions, self.source, np.empty(0)).widened(self.outputs)

    def untuned(self) -> OffsetsPolicy:
        offsets, room = np.zeros((2, len(self.decisions)))
        if extra := len(self.events.axes.extra):
            # Plain argmax rejects nothing.
            best = self.policy_type.additive(self.outputs).max(axis=1)
            lowest = best[np.isfinite(best)].min(initial=0.0)
            room[-extra:] = max(1.0, abs(lowest) / 1000)
            offsets[-extra:] = lowest - 2 * room[-1]
        terms = self.policy_type.short_terms(offsets, room)
        return self.policy_type(self.decisions, self.source, terms)

    def policy_at(self, offsets: Floats) -> OffsetsPolicy:
        offsets, room, top = self.space.centred(offsets)
        anchor = int(np.bincount(top, minlength=1)[: len(self.source.classes)].argmax())
        room[anchor] = 0
        # Half the room each, because the offsets are rounded all at once.
        terms = self.policy_type.short_terms(offsets - offsets[anchor], room / 2)
        return self.policy_type(self.decisions, self.source, terms)

    def minimise(
        self, losses: Losses, start: OffsetsPolicy | None = None
    ) -> SearchResult[OffsetsPolicy]:
        space = self.space
        if start is None:
            start, (offsets, total) = self.untuned(), space.search(losses)
        else:
            offsets, total = space.descend(losses, start.as_offsets(), [space.singles])
        before = losses.total(self.decide(start))
        if not improves(total, before):
            return SearchResult(start)
        policy = self.policy_at(offsets)
        return SearchResult(
            policy if improves(losses.total(self.decide(policy)), before) else start
        )

    def prove(
        self, losses: Losses, found: SearchResult[OffsetsPolicy], effort: int | None
    ) -> SearchResult[OffsetsPolicy]:
        loss = losses.total(self.decide(found.policy))
        offsets, bound = prove(self.space, losses, found.policy.as_offsets(), loss, effort)
        if (
            offsets is not None
            and losses.total(self.decide(better := self.policy_at(offsets))) < loss
        ):
            return SearchResult(better, bound)
        return SearchResult(found.policy, bound)

    def size(self) -> int | None:
        size, width = self._scores.shape
        if size > _MOST_EVENTS_TO_LIST:
            return None
        rows = len(np.unique(self.outputs, axis=0))
        regions = math.comb(rows + width - 1, width - 1)
        return regions if rows * regions * width**2 <= _LISTING_WORK else None

    def enumerate(self) -> Points[OffsetsPolicy]:
        space = self.space
        offsets = interior(all_regions(space.by_event, space.floor), space.scale)
        counts = self._tally(space.by_event, offsets, multiply=False)
        return Points(counts, made_from(self.policy_at, offsets))

    def sample(
        self, around: list[OffsetsPolicy], count: int, rng: np.random.Generator
    ) -> Points[OffsetsPolicy]:
        anchors, scale = np.array([policy.as_offsets() for policy in around]), self.space.scale
        first, second = anchors[rng.integers(len(anchors), size=(2, count))]
        offsets = first + rng.random((count, 1)) * (second - first)
        offsets += rng.normal(size=offsets.shape) * scale * 2 ** rng.uniform(-5, 1.5, (count, 1))
        room = np.full(offsets.size, scale / 1000)
        terms = self.policy_type.short_terms(offsets.ravel(), room).reshape(offsets.shape)
        counts = self._tally(self._scores, terms, multiply=self.policy_type.multiplies)
        return Points(
            counts,
            made_from(functools.partial(self.policy_type, self.decisions, self.source), terms),
        )

    def _tally(self, scores: Floats, terms: Floats, multiply: bool) -> Floats:
        counts, outcomes = np.zeros((len(terms), *self.events.axes.shape)), self.outcomes
        scores, at_once = np.ascontiguousarray(scores), max(1, _SCORES_PER_CALL // scores.size)

        def add(first: int) -> None:
            batch = slice(first, first + at_once)
            kernels.argmax.tally(
                scores, terms[batch], multiply, outcomes.rows, outcomes.weights, counts[batch]
            )

        run_each(add, range(0, len(terms), at_once), "Sampling policies")
        return counts

    def climb(
        self, start: OffsetsPolicy, outcomes: Outcomes, objective: Objective
    ) -> OffsetsPolicy:
        policy = self.policy_at(self.space.climb(start.as_offsets(), outcomes, objective))
        return self.first_best([start, policy], outcomes, objective)
