"""A fusion's log odds for two classes, from a table that is many times quicker than the fusion.

Without gaps, the log odds are a sum of one function of each system's score. Each is tabulated as
polynomials between the `joints` of its encoding. Wherever the last digits could matter, which is
near a cut, the fusion itself is asked.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.core.systems import System
from rocfold.families.cuts.contrast import Contrast
from rocfold.partitioned.blocks import Block, View
from rocfold.partitioned.buffers import reused_empty
from rocfold.partitioned.grids import as_kernel_input, strips_of
from rocfold.policies.base import Values
from rocfold.policies.transformed import TransformedPolicy
from rocfold.transforms.design import joint_features
from rocfold.transforms.score_fusion import LOGIT_DECIMALS, ScoreFusion

# Each polynomial is exact at these shares of its span. They are eighths, which floats hold exactly.
_SHARES = np.array([0, 1, 3, 5, 7, 8]) / 8
# A table that errs by more than this on the sample is not used.
_MOST_ERROR = 1e-8
# The fusion itself decides the events whose log odds are this near the cut.
_NEAR = 1e-6


@dataclass(frozen=True, eq=False)
class FusedView(View):
    """One score for each event: the log odds that the `fusion` gives, as the `contrast` reads them.

    For each system, `tables` has the joints and a row of coefficients for each span between them.
    """

    fusion: ScoreFusion
    contrast: Contrast
    tables: list[tuple[Floats, Floats]] | None

    @staticmethod
    def fitted(fusion: ScoreFusion, contrast: Contrast, sample: Sequence[System]) -> "FusedView":
        """Return the view, with tables if they agree with the fusion on this sample."""
        names = tuple(system.source.name for system in sample)
        tables = [_table(fusion, contrast, sample, index) for index in range(len(sample))]
        view = FusedView(names, fusion, contrast, tables)
        outputs = [system.values for system in sample]
        if np.abs(view.log_odds(outputs) - view.exact_log_odds(outputs)).max() <= _MOST_ERROR:
            return view
        return FusedView(names, fusion, contrast, None)

    def of(self, block: Block) -> tuple[Block, list[Cells]]:
        block, outputs = super().of(block)
        return block, [self.log_odds(outputs)]

    def exactly_at(self, block: Block, rows: Ints) -> list[Cells]:
        return [self.exact_log_odds(super().exactly_at(block, rows))]

    def exact_log_odds(self, outputs: Sequence[Cells]) -> Floats:
        """Return the log odds as a policy computes them."""
        return self.contrast.scores(self.fusion(outputs))

    def log_odds(self, outputs: Sequence[Cells]) -> Floats:
        """Return the log odds from the tables, rounded as the fusion's are, so that ties stay."""
        if self.tables is None:
            return self.exact_log_odds(outputs)
        total = reused_empty(len(outputs[0]), np.float64)
        total[:] = 0
        for (joints, coefficients), values in zip(self.tables, outputs):
            scores = as_kernel_input(values)
            spans = strips_of(joints[1:-1], scores)
            kernels.strips.add_polynomials(joints.copy(), coefficients.copy(), spans, scores, total)
        return total.round(LOGIT_DECIMALS, out=total)


def _table(
    fusion: ScoreFusion, contrast: Contrast, sample: Sequence[System], index: int
) -> tuple[Floats, Floats]:
    """Return one system's table. The first system's holds the constant too."""
    joints = fusion.encodings[index].joints()
    scores = joints[:-1, None] + np.diff(joints)[:, None] * _SHARES
    scores[:, -1] = joints[1:]
    # The others keep one event's outputs, and so does this system in the last row.
    systems = [system.take(np.zeros(scores.size + 1, np.int64)) for system in sample]
    systems[index] = System(sample[index].source, np.append(scores, sample[index].values[0]))
    logits = fusion.weights.logits(joint_features(fusion.encodings, systems, fusion.weights.terms))
    log_odds = logits[contrast.high] - logits[1 - contrast.high]
    values = log_odds[:-1].reshape(scores.shape) - (log_odds[-1] if index else 0)
    return joints, np.ascontiguousarray(np.linalg.solve(np.vander(_SHARES), values.T).T)


@dataclass(frozen=True, eq=False, repr=False)
class TabulatedPolicy(TransformedPolicy):
    """A `cut` on a fusion that decides by its `view`, for judging. It is never handed out."""

    view: FusedView
    cut: float

    def decide(self, values: Values) -> Ints:
        cut = self.cut
        log_odds = self.view.log_odds([values[name] for name in self.view.names])
        decided = np.asarray(log_odds >= cut, dtype=np.int8)
        if self.view.contrast.high == 0:
            decided = 1 - decided
        near = np.flatnonzero((log_odds > cut - _NEAR) & (log_odds < cut + _NEAR))
        if len(near):
            decided[near] = super().decide({name: values[name][near] for name in self.view.names})
        return decided
