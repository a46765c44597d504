"""The policies that cut one score: a threshold, and ordered cut-points."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, SCORE, Source
from rocfold.families.cuts.contrast import ALWAYS, NEVER, Contrast
from rocfold.families.cuts.dial import cuts_dial
from rocfold.policies import standalone
from rocfold.policies.base import BarePolicy, Publish, Values
from rocfold.policies.dial import Dial, Mistake
from rocfold.policies.system import SystemPolicy
from rocfold.storage.json_fields import Document, Fields, write_cut


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdPolicy(SystemPolicy):
    """An event gets the decision of index `positive` if its score is ≥ `cut`, and else the other.

    The cut is on the contrast's line, where high means positive. No score passes a cut of NaN.
    """

    contrast: Contrast
    positive: int
    cut: float

    kind = "threshold"
    forms = (SCORE, CLASS_SCORES)
    standalone_decide = standalone.decide_threshold
    is_brief = True

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"threshold": self._threshold}

    def cut_points(self) -> Floats:
        return np.array([self._threshold])

    @property
    def _threshold(self) -> float:
        """The cut as users see it: scores that run the other way pass it if they are ≤ it."""
        return float(self.contrast.shown(self.cut))

    def __str__(self) -> str:
        positive = self.decisions[self.positive]
        negative = self.decisions[1 - self.positive]
        condition = self.contrast.condition(self.cut)
        if condition == ALWAYS:
            return f"always {positive}"
        if condition == NEVER:
            return f"always {negative}"
        return f"{positive} if {condition}, otherwise {negative}"

    def condition(self, code: int) -> str:
        return self.contrast.condition(self.cut, passes=code == self.positive)

    def decide_from(self, values: Floats) -> Ints:
        passes = self.contrast.scores(values) >= self.cut
        gets_second_decision = passes if self.positive == 1 else ~passes
        return gets_second_decision.view(np.int8)

    def dial(self, mistake: Mistake, values: Values) -> Dial[BarePolicy] | None:
        order = np.array([1 - self.positive, self.positive])
        cuts = np.array([self.cut])
        return cuts_dial(self, self.contrast, order, cuts, mistake, values, self._with_cuts)

    def _with_cuts(self, cuts: Floats) -> BarePolicy:
        return replace(self, cut=float(cuts[0]))

    def parameters(self) -> Document:
        return {
            "positive": self.decisions[self.positive],
            "threshold": write_cut(self._threshold),
            **self.contrast.to_dict(),
        }

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        if len(decisions) != 2:
            raise fields.wrong("decisions", "two labels")
        contrast = Contrast.from_fields(fields, source)
        cut = contrast.shown(fields.cut("threshold"))
        positive = fields.code("positive", decisions)
        return cls(decisions, source, contrast=contrast, positive=positive, cut=cut)


@dataclass(frozen=True, eq=False, repr=False)
class CutpointsPolicy(SystemPolicy):
    """An event that passes k of the cuts gets the k-th decision of `order`, counting from 0.

    `order` holds indices into `decisions`. The cuts ascend on the contrast's line.
    """

    contrast: Contrast
    order: Ints
    cuts: Floats

    kind = "cutpoints"
    forms = (SCORE, CLASS_SCORES)
    standalone_decide = standalone.decide_cutpoints

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"order": self._ordered_decisions, "cuts": self._shown_cuts}

    def cut_points(self) -> Floats:
        return np.array(self._shown_cuts)

    @property
    def _ordered_decisions(self) -> tuple[Label, ...]:
        return tuple(self.decisions[code] for code in self.order)

    @property
    def _shown_cuts(self) -> tuple[float, ...]:
        """The cuts as users see them.

        A score passes a cut if it is ≥ it, or ≤ it if the scores run the other way.
        """
        return tuple(self.contrast.shown(self.cuts).tolist())

    def __str__(self) -> str:
        # From the top down, leaving out each decision that no score can get.
        lower_cuts = [*self.cuts[::-1].tolist(), -math.inf]
        clauses: list[str] = []
        upper_cut = math.nan
        for decision, lower_cut in zip(self._ordered_decisions[::-1], lower_cuts):
            condition = self.contrast.condition(lower_cut)
            if condition == ALWAYS:
                clauses.append(f"otherwise {decision}" if clauses else f"always {decision}")
                break
            if condition != NEVER and lower_cut != upper_cut:
                clauses.append(f"{decision} if {condition}")
            upper_cut = lower_cut
        return ", ".join(clauses)

    def decide_from(self, values: Floats) -> Ints:
        scores = self.contrast.scores(values)
        cuts_passed = np.zeros(len(scores), dtype=np.int16)
        for cut in self.cuts:
            cuts_passed += scores >= cut
        return self.order.take(cuts_passed)

    def dial(self, mistake: Mistake, values: Values) -> Dial[BarePolicy] | None:
        return cuts_dial(
            self, self.contrast, self.order, self.cuts, mistake, values, self._with_cuts
        )

    def _with_cuts(self, cuts: Floats) -> BarePolicy:
        return replace(self, cuts=cuts)

    def parameters(self) -> Document:
        cuts = [write_cut(cut) for cut in self._shown_cuts]
        return {"order": list(self._ordered_decisions), "cuts": cuts, **self.contrast.to_dict()}

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        order = fields.get("order", list)
        contrast = Contrast.from_fields(fields, source)
        if len(order) < 2 or any(label not in decisions for label in order):
            raise fields.wrong("order", "made of the decisions")
        cuts = contrast.shown(fields.cuts("cuts"))
        if len(cuts) != len(order) - 1 or not np.array_equal(np.sort(cuts), cuts, equal_nan=True):
            raise fields.wrong("cuts", f"{len(order) - 1} cuts in order")
        codes = np.array([decisions.index(label) for label in order])
        return cls(decisions, source, contrast=contrast, order=codes, cuts=cuts)
