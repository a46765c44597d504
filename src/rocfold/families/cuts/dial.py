"""The dial of a threshold or of cut-points: wrong bands draw back from the class's own band."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.families.cuts.contrast import Contrast
from rocfold.ordering.narrow_floats import NarrowFloat, cut_in_empty_range, narrowest_type
from rocfold.policies.base import BarePolicy, Values
from rocfold.policies.dial import Dial, Margins, Mistake


@dataclass(frozen=True)
class _Run:
    """The neighbouring bands from `first` to `last`, all of which give wrong decisions."""

    first: int
    last: int
    # Whether it lies above the class's own band.
    is_above: bool

    def is_fixed(self, edges: Floats) -> bool:
        """Return whether it holds finite scores, but has no finite near edge to move."""
        bottom = edges[self.first]
        top = edges[self.last + 1]
        if self.is_above:
            return bool(bottom == -np.inf and top != -np.inf)
        return bool(bottom < np.inf and not top < np.inf)


@dataclass(frozen=True, eq=False)
class _CutsDial(Dial[BarePolicy]):
    """Moves the near edge of each run by the setting, until it meets the far edge.

    Band k gives the decision `order[k]`, and runs from `edges[k]` to `edges[k + 1]`. No score
    passes an edge of NaN.
    """

    contrast: Contrast
    order: Ints
    edges: Floats
    runs: list[_Run]
    with_cuts: Callable[[Floats], BarePolicy]
    # The type that the scores may have come in, and that users may compare them in.
    narrow: NarrowFloat | None

    def margins(self, values: Values) -> Margins:
        scores = self.contrast.scores(values[self.contrast.source.name])
        settings = np.full(len(scores), -np.inf)
        safe_decisions = np.zeros(len(scores), dtype=np.int64)
        for run in self.runs:
            bottom = self.edges[run.first]
            top = self.edges[run.last + 1]
            is_inside = (scores >= bottom) & ~(scores >= top)
            with np.errstate(invalid="ignore", over="ignore"):
                depths = scores[is_inside] - bottom if run.is_above else top - scores[is_inside]
            # An edge that is no finite number cannot move.
            settings[is_inside] = np.where(np.isnan(depths), np.inf, depths)
            safe_decisions[is_inside] = self.order[run.first - 1 if run.is_above else run.last + 1]
        return Margins(settings, safe_decisions)

    def policy_between(self, low: float, high: float) -> BarePolicy:
        edges = self.edges.copy()
        for run in self.runs:
            bottom = self.edges[run.first]
            top = self.edges[run.last + 1]
            if run.is_above and math.isfinite(bottom):
                edge = np.fmin(cut_in_empty_range(bottom + low, bottom + high, self.narrow), top)
                moved = slice(run.first, run.last + 1)
                edges[moved] = np.maximum(edges[moved], edge)
            elif not run.is_above and math.isfinite(top):
                edge = np.maximum(cut_in_empty_range(top - high, top - low, self.narrow), bottom)
                moved = slice(run.first + 1, run.last + 2)
                edges[moved] = np.minimum(edges[moved], edge)
        return self.with_cuts(edges[1:-1])


def cuts_dial(
    start: BarePolicy,
    contrast: Contrast,
    order: Ints,
    cuts: Floats,
    mistake: Mistake,
    values: Values,
    with_cuts: Callable[[Floats], BarePolicy],
) -> Dial[BarePolicy] | None:
    """Return the dial of a policy with these cuts, or None if the class has no band to widen.

    `with_cuts` makes the same policy with other cuts.
    """
    if mistake.right not in order:
        return None
    own_band = order.tolist().index(mistake.right)
    runs = []
    for is_wrong, run in itertools.groupby(range(len(order)), mistake.wrong[order].item):
        bands = list(run)
        if is_wrong:
            runs.append(_Run(bands[0], bands[-1], is_above=bands[0] > own_band))
    edges = np.r_[-np.inf, cuts, np.nan]
    if any(run.is_fixed(edges) for run in runs):
        return None
    narrow = narrowest_type(contrast.scores(values[contrast.source.name]))
    return _CutsDial(start, contrast, order, edges, runs, with_cuts, narrow)
