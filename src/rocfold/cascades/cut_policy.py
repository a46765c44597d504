"""The cascade of two cuts on one score, and then a threshold on another."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from rocfold.cascades import standalone
from rocfold.core.arrays import Ints
from rocfold.families.cuts.policies import ThresholdPolicy
from rocfold.policies.base import BarePolicy, Exported, LoadPolicy, Publish
from rocfold.policies.staged import Answers, StagedPolicy
from rocfold.storage.json_fields import Document, Fields

_PARTS = ("low", "high", "between")


@dataclass(frozen=True, eq=False, repr=False)
class CutCascadePolicy(StagedPolicy):
    """An event that passes the threshold `high` is positive, and one that fails `low` is negative.

    Both are on the first system. Any other event asks the second, and is decided by `between`.
    """

    low: ThresholdPolicy
    high: ThresholdPolicy
    between: ThresholdPolicy

    kind = "cut-cascade"

    @property
    def children(self) -> tuple[BarePolicy, ...]:
        return self.low, self.high, self.between

    def run(self, answers: Answers) -> Ints:
        first = answers.about_all(self.low.source)
        codes = np.full(answers.size, -1)
        positive = self.high.positive
        by_high = self.high.decide_from(first.system.values)
        is_between = (by_high != positive) & (self.low.decide_from(first.system.values) == positive)
        codes[first.rows[~is_between]] = by_high[~is_between]
        if is_between.any():
            second = answers.about(self.between.source, first.rows[is_between])
            codes[second.rows] = self.between.decide_from(second.system.values)
        return codes

    def __str__(self) -> str:
        positive = self.high.positive
        negative = 1 - positive
        return (
            f"{self.decisions[positive]} if {self.high.condition(positive)}, and "
            f"{self.decisions[negative]} if {self.low.condition(negative)};\n"
            f"otherwise ask {self.between.source.name}: {self.between}"
        )

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {
            "stages": tuple((source.name,) for source in self.inputs),
            **dict(zip(_PARTS, map(publish, self.children))),
        }

    def parameters(self) -> Document:
        return {name: child.document() for name, child in zip(_PARTS, self.children)}

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        decisions = fields.labels("decisions")
        parts = []
        for name in _PARTS:
            fields.part(name).code("kind", (ThresholdPolicy.kind,))
            part = cast(ThresholdPolicy, load_child(fields.part(name)))
            if part.decisions != decisions:
                raise fields.wrong(name, "a threshold with the same decisions")
            parts.append(part)
        low, high, between = parts
        if low.source != high.source or low.positive != high.positive:
            raise fields.wrong("high", "a threshold on the same system as 'low'")
        if between.source.name == low.source.name:
            raise fields.wrong("between", "a threshold on another system")
        return cls(decisions, low, high, between)

    def exported(self) -> list[Exported]:
        return [Exported("DECIDERS", self.kind, standalone.decide_cut_cascade)]
