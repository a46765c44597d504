"""The policy that decides by argmax(score + offset)."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, Source
from rocfold.ordering.cuts import cuts_between
from rocfold.policies import standalone
from rocfold.policies.base import BarePolicy, Publish, Values, show_number
from rocfold.policies.dial import Dial, Margins, Mistake, best_among
from rocfold.policies.system import SystemPolicy
from rocfold.storage.json_fields import Document, Fields

_FEW_COLUMNS = 5


def first_largest(scores: Floats, terms: Floats, combine: np.ufunc) -> Ints:
    """Return, for each row, the first column in which `combine(score, term)` is largest.

    NumPy's own argmax is slow along short rows, so few columns are taken one at a time.
    """
    if len(terms) > _FEW_COLUMNS:
        return np.asarray(combine(scores, terms).argmax(axis=1))
    leaders = np.zeros(len(scores), dtype=np.int8)
    largest = combine(scores[:, 0], terms[0])
    for column in range(1, len(terms)):
        combined = combine(scores[:, column], terms[column])
        # The columns ascend, so this maximum moves the lead to the column wherever it wins.
        np.maximum(leaders, (combined > largest) * np.int8(column), out=leaders)
        np.maximum(largest, combined, out=largest)
    return leaders.astype(np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class OffsetsPolicy(SystemPolicy):
    """An event gets the decision whose score plus its term is largest. Ties go to the first label.

    `terms` has one entry for each decision. They are offsets here, and multipliers in a subclass.
    """

    terms: Floats

    kind = "offsets"
    forms = (CLASS_SCORES,)
    standalone_decide = standalone.decide_offsets

    # Whether the terms multiply the scores, where they would otherwise be added.
    multiplies: ClassVar[bool] = False
    # The term that leaves a score as it is.
    neutral: ClassVar[float] = 0.0
    # The `OffsetSpace.rounding_floor` of its `additive` scores.
    rounding_floor: ClassVar[float] = 0.0

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"offsets": dict(zip(self.decisions, self.as_offsets().tolist()))}

    def __str__(self) -> str:
        name = f"−{self.source.name}" if self.source.lower else self.source.name
        class_count = len(self.source.classes)
        pairs = list(zip(self.decisions, self.terms))
        words = f"the largest of {name}"
        if not (self.terms[:class_count] == self.neutral).all():
            terms = [f"{label} {self._show_term(term)}" for label, term in pairs[:class_count]]
            words += f": {', '.join(terms)}"
        if len(pairs) > class_count:
            # Of the decisions that are no class, only the one with the highest bar can win.
            decision, bar = max(pairs[class_count:], key=lambda pair: pair[1])
            words += f"; but {decision} if it is under {show_number(bar)}"
        return words

    def _show_term(self, term: float) -> str:
        sign = "−" if term < 0 else "+"
        return f"{sign} {show_number(abs(term))}"

    def decide_from(self, values: Floats) -> Ints:
        with np.errstate(over="ignore"):
            return first_largest(self.widened(values, len(self.decisions)), self.terms, np.add)

    def dial(self, mistake: Mistake, values: Values) -> Dial[BarePolicy] | None:
        return _OffsetsDial(self, mistake.wrong)

    def parameters(self) -> Document:
        return {self.kind: dict(zip(map(str, self.decisions), self.terms.tolist()))}

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        if source.classes != decisions[: len(source.classes)]:
            raise fields.wrong("decisions", "the system's classes, and then any others")
        return cls(decisions, source, fields.by_label(cls.kind, decisions))

    def as_offsets(self) -> Floats:
        """Return what is added to each decision's score, or for multipliers, to its logarithm."""
        return self.terms

    @classmethod
    def widened(cls, values: Floats, decision_count: int) -> Floats:
        """Return the scores with a column for every decision.

        A decision that is no class has a neutral score, so its term is the bar to clear.
        """
        extra_count = decision_count - values.shape[1]
        if extra_count == 0:
            return values
        return np.pad(values, ((0, 0), (0, extra_count)), constant_values=cls.neutral)

    @staticmethod
    def additive(values: Floats) -> Floats:
        """Return the scores on the scale where this kind's terms are offsets."""
        return values

    @staticmethod
    def short_terms(offsets: Floats, room: Floats) -> Floats:
        """Return short decimals for the terms, each within `room` of its offset."""
        return cuts_between(offsets - room, offsets + room)


@dataclass(frozen=True, eq=False)
class _OffsetsDial(Dial[BarePolicy]):
    """Takes the setting off the offsets of the `wrong` decisions."""

    start: OffsetsPolicy
    wrong: Mask

    def margins(self, values: Values) -> Margins:
        start = self.start
        outputs = start.widened(values[start.source.name], len(start.decisions))
        with np.errstate(over="ignore", invalid="ignore"):
            scores = start.additive(outputs) + start.as_offsets()
            best_wrong, _ = best_among(scores, self.wrong)
            best_safe, safe_decisions = best_among(scores, ~self.wrong)
            # No offset settles a tie of infinite scores, so it may stay wrong.
            leads = np.where(np.isnan(best_wrong - best_safe), np.inf, best_wrong - best_safe)
        return Margins(leads, safe_decisions)

    def policy_between(self, low: float, high: float) -> BarePolicy:
        start = self.start
        offsets = start.as_offsets()[self.wrong] - (low + high) / 2
        terms = start.terms.copy()
        terms[self.wrong] = start.short_terms(offsets, np.full(len(offsets), (high - low) / 2))
        return replace(start, terms=terms)
