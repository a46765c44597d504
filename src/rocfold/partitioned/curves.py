"""A thinned ROC curve."""

import functools

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.roc import RocCurve
from rocfold.ordering.lines import Line
from rocfold.partitioned.grids import FoldedGrid, split_until
from rocfold.partitioned.plans import Plan
from rocfold.search.abilities import Thresholds
from rocfold.search.results import made_from


def thinned_curve(folded: FoldedGrid, family: Thresholds, tolerance: float) -> Plan[RocCurve]:
    """Return a curve of real operating points, with each one left out within `tolerance` of one."""
    folded = yield from split_until(
        folded, lambda refined: (refined.weights / refined.totals).max(axis=1) / tolerance
    )
    grid = folded.whole
    # There is a point above all the scores, and then one below each strip that has events.
    from_the_top = np.flatnonzero(grid.sizes)[::-1]
    alarms = np.vstack([np.zeros(2), np.cumsum(grid.weights[from_the_top], axis=0)])
    lows = grid.lows[0][from_the_top]
    highs = grid.highs[0][from_the_top]
    line = Line(np.unique(np.r_[lows, highs]))
    cuts = line.cuts(np.r_[len(line.levels), np.searchsorted(line.levels, lows)])
    curve = BareCurve(
        axes=family.events.axes,
        false_alarms=alarms[:, 1 - family.positive].copy(),
        hits=alarms[:, family.positive].copy(),
        policy_at=made_from(family.policy_at, cuts),
        thresholds_at=functools.partial(_shown_thresholds, family, cuts),
        exact=not grid.divisible().any(),
    )
    return RocCurve(curve)


def _shown_thresholds(family: Thresholds, cuts: Floats, points: Ints | None) -> Floats:
    return family.shown(cuts if points is None else cuts[points])
