"""The policy that decides by argmax(score + offset)."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.labels import Label
from rocfold.core.outline import MOST_ROWS, Outline, RuleTable, remainder
from rocfold.core.systems import CLASS_SCORES, Source
from rocfold.families.argmax.dial import OffsetsDial
from rocfold.ordering.cuts import cuts_between
from rocfold.policies import standalone
from rocfold.policies.base import BarePolicy, Publish, Values, show_number
from rocfold.policies.dial import Dial, Mistake
from rocfold.policies.system import SystemPolicy
from rocfold.storage.json_fields import Document, Fields

_FEW_COLUMNS = 5
_SCORES_AT_ONCE = 1 << 16
# On a page, more terms than the first are a table, and more than the second a tall one.
_MOST_TERMS_IN_A_LINE = 4
_MOST_TERMS_IN_A_ROW = 12


def first_largest(scores: Floats, terms: Floats, combine: np.ufunc) -> Ints:
    """Return, for each row, the first column in which `combine(score, term)` is largest.

    NumPy's own argmax is slow along short rows, so few columns are taken one at a time.
    """
    if len(terms) > _FEW_COLUMNS:
        # In pieces, so that the combined scores stay in the cache.
        pieces = np.array_split(scores, 1 + scores.size // _SCORES_AT_ONCE)
        return np.concatenate([combine(piece, terms).argmax(axis=1) for piece in pieces])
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
        class_count = len(self.source.classes)
        words = f"the largest of {self._signed_name}"
        if not (self.terms[:class_count] == self.neutral).all():
            pairs = zip(self.decisions, self.terms[:class_count])
            terms = [f"{label} {self._show_term(term)}" for label, term in pairs]
            words += f": {', '.join(terms)}"
        return words + self._rejecting

    def outline(self) -> Outline:
        class_count = len(self.source.classes)
        if class_count <= _MOST_TERMS_IN_A_LINE or (self.terms[:class_count] == self.neutral).all():
            return [str(self)]
        labels = list(map(str, self.decisions[:class_count]))
        terms = list(map(self._show_term, self.terms[:class_count]))
        table = RuleTable(["class", *labels], [["term", *terms]])
        if class_count > _MOST_TERMS_IN_A_ROW:
            table = RuleTable(["class", "term"], list(zip(labels, terms))[:MOST_ROWS])
        heading = f"the largest of {self._signed_name}, after each class's term{self._rejecting}"
        return [heading, table, *remainder(class_count)]

    @property
    def _signed_name(self) -> str:
        return f"−{self.source.name}" if self.source.lower else self.source.name

    @property
    def _rejecting(self) -> str:
        """The words on the decisions that are no class, or nothing."""
        pairs = list(zip(self.decisions, self.terms))[len(self.source.classes) :]
        if not pairs:
            return ""
        # Of these, only the one with the highest bar can win.
        decision, bar = max(pairs, key=lambda pair: pair[1])
        return f"; but {decision} if it is under {show_number(bar)}"

    def _show_term(self, term: float) -> str:
        sign = "−" if term < 0 else "+"
        return f"{sign} {show_number(abs(term))}"

    def decide_from(self, values: Floats) -> Ints:
        with np.errstate(over="ignore"):
            return first_largest(self.widened(values, len(self.decisions)), self.terms, np.add)

    def dial(self, mistake: Mistake, values: Values) -> Dial[BarePolicy] | None:
        wrong = mistake.wrong
        dial = OffsetsDial(self, self._tuned_scores, wrong, np.ones(wrong.sum()), self._lowered)
        if not wrong[: len(self.source.classes)].all():
            return dial
        # Only rejecting is safe. Probabilities crowd under 1, so a whole class may lie just above
        # the bar, and would be lost at the first turn.
        return dial.geared_for(values)

    def _tuned_scores(self, values: Values) -> Floats:
        """Return each decision's score plus its offset."""
        outputs = self.widened(values[self.source.name], len(self.decisions))
        with np.errstate(over="ignore"):
            return self.additive(outputs) + self.as_offsets()

    def _lowered(self, which: Mask, least: Floats, most: Floats) -> BarePolicy:
        """Return the policy with each of these decisions' offsets lowered within its range."""
        offsets = self.as_offsets()[which] - (least + most) / 2
        terms = self.terms.copy()
        terms[which] = self.short_terms(offsets, (most - least) / 2)
        return replace(self, terms=terms)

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
