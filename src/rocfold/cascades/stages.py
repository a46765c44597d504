"""The transform of a cascade: each event's probabilities at the stage where it stops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.cascades.gates import Gate
from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.core.systems import Source, System
from rocfold.policies.staged import Answers, KnownAnswers
from rocfold.transforms.base import Transform
from rocfold.transforms.score_fusion import ScoreFusion


@dataclass(frozen=True, eq=False)
class Stage:
    """The systems that it `asks`, and the `fusion` of their answers with all the earlier ones.

    An event goes on to the next stage if the `gate` finds that worth it. The last stage has none.
    """

    asks: tuple[Source, ...]
    fusion: ScoreFusion
    gate: Gate | None


@dataclass(frozen=True, eq=False)
class Stages(Transform):
    """Stages in order. An event passes a gate if its worth there is at least the `bar`."""

    stages: tuple[Stage, ...]
    bar: float

    gives_probabilities = True

    @property
    def sources(self) -> tuple[Source, ...]:
        """The systems in the order of asking."""
        return tuple(source for stage in self.stages for source in stage.asks)

    def __str__(self) -> str:
        first, *later = (" and ".join(each.name for each in stage.asks) for stage in self.stages)
        if self.bar == math.inf:
            return f"ask only {first};\nfuse the answers into probabilities p"
        return (
            f"ask {first}; then ask {', and then '.join(later)}, while the expected gain is "
            "worth the price;\nfuse the answers into probabilities p"
        )

    def __call__(self, outputs: Sequence[Cells]) -> Floats:
        names = [source.name for source in self.sources]
        return self.probabilities(KnownAnswers(dict(zip(names, outputs))))

    def probabilities(self, answers: Answers, checks: bool = False) -> Floats:
        """Return each event's probabilities, which are NaN if a system gave it no answer.

        If it `checks`, each answer must be on the scale that was tuned on.
        """
        first = answers.about_all(self.stages[0].asks[0])
        probabilities = np.full((answers.size, len(self.stages[0].fusion.weights.biases)), np.nan)
        rows = first.rows
        known = {first.system.source.name: first.system}
        for stage in self.stages:
            for source in stage.asks:
                if len(rows) and source.name not in known:
                    probabilities[rows] = np.nan
                    rows, known = _with_answer(answers, source, rows, known)
            if not len(rows):
                break
            encodings = stage.fusion.encodings
            for encoding in encodings:
                if checks and encoding.source in stage.asks:
                    encoding.check(known[encoding.source.name].values)
            fused = stage.fusion([known[encoding.source.name].values for encoding in encodings])
            probabilities[rows] = fused
            if stage.gate is not None:
                goes_on = stage.gate.worths(fused) >= self.bar
                rows = rows[goes_on]
                known = {name: system.take(goes_on) for name, system in known.items()}
        return probabilities


def _with_answer(
    answers: Answers, source: Source, rows: Ints, known: dict[str, System]
) -> tuple[Ints, dict[str, System]]:
    """Return those of the rows that one more system answers for, and all their answers."""
    answer = answers.about(source, rows)
    if len(answer.rows) < len(rows):
        kept = np.searchsorted(rows, answer.rows)
        known = {name: system.take(kept) for name, system in known.items()}
    return answer.rows, known | {source.name: answer.system}
