"""A fusion of scores whose probabilities are corrected for each condition.

The floor here is part of the policy format: `standalone` repeats it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.core.conditions import ConditionTable
from rocfold.core.systems import System
from rocfold.transforms.base import Transform
from rocfold.transforms.design import Terms, feature_counts, joint_features
from rocfold.transforms.score_fusion import ScoreFusion, probabilities_from

_FLOOR = 1e-6
_PLAIN_TERMS = Terms(extra=False, gaps=False)
# Events are corrected in batches of about this many features, which bounds the memory.
_FEATURES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class CorrectionFeatures:
    """What a correction weighs, with the events along the last axis.

    `pooled` is indexed by feature and class: first the logarithm of the shared probability, whose
    weight says how far to trust it, and then the systems' own. `columns` have a weight for each
    class: first a bias, and then the systems' basic features.
    """

    pooled: Floats
    columns: Floats

    @staticmethod
    def of(
        shared: ScoreFusion, systems: Sequence[System], probabilities: Floats
    ) -> "CorrectionFeatures":
        """Return the features of events to which the shared fusion gave these probabilities."""
        plain = joint_features(shared.encodings, systems, _PLAIN_TERMS)
        return CorrectionFeatures(
            np.concatenate([np.log(probabilities.T + _FLOOR)[None], plain.pooled]),
            np.vstack([np.ones(len(probabilities)), plain.basic]),
        )

    @staticmethod
    def shapes(shared: ScoreFusion) -> tuple[tuple[int], tuple[int, int]]:
        """Return the shapes of one condition's pool and matrix."""
        pooled, basic = feature_counts(shared.encodings, _PLAIN_TERMS)
        return (1 + pooled,), (len(shared.weights.biases), 1 + basic)


@dataclass(frozen=True, eq=False)
class CorrectedFusion(Transform):
    """The `shared` fusion, with a correction to its logits in each condition of the `table`.

    `pools` and `matrices` have each condition's weights. Its last input is each event's index in
    the table, or the table's length for a condition that is not in it, which is not corrected.
    """

    shared: ScoreFusion
    table: ConditionTable
    pools: Floats
    matrices: Floats

    gives_probabilities = True

    @property
    def takes_gaps(self) -> bool:
        return self.shared.takes_gaps

    @property
    def is_corrected(self) -> Cells:
        """Which conditions have any correction."""
        return np.asarray(self.pools.any(axis=1) | self.matrices.any(axis=(1, 2)))

    def __str__(self) -> str:
        if not self.is_corrected.any():
            return str(self.shared)
        names = " and ".join(column.name for column in self.table.columns)
        return f"{self.shared}, corrected for {names}"

    def check(self, outputs: Sequence[Cells]) -> None:
        self.shared.check(outputs[:-1])

    def __call__(self, outputs: Sequence[Cells]) -> Floats:
        return self.corrected(self.shared(outputs[:-1]), outputs[:-1], outputs[-1])

    def corrected(self, probabilities: Floats, outputs: Sequence[Cells], codes: Ints) -> Floats:
        """Return the shared fusion's probabilities for these outputs, corrected."""
        to_correct = np.flatnonzero(np.append(self.is_corrected, False)[codes])
        per_event = self.pools.shape[1] * probabilities.shape[1] + self.matrices[0].size
        batch = max(1, _FEATURES_AT_ONCE // per_event)
        corrected = probabilities.copy()
        for start in range(0, len(to_correct), batch):
            rows = to_correct[start : start + batch]
            systems = [
                System(encoding.source, values[rows])
                for encoding, values in zip(self.shared.encodings, outputs)
            ]
            features = CorrectionFeatures.of(self.shared, systems, probabilities[rows])
            logits = np.log(probabilities[rows].T)
            logits += np.einsum("ef,fce->ce", self.pools[codes[rows]], features.pooled)
            logits += np.einsum("ecf,fe->ce", self.matrices[codes[rows]], features.columns)
            corrected[rows] = probabilities_from(logits)
        return corrected
