"""Regions of offsets t, each a matrix of strict upper bounds on the differences t[i] − t[j].

The bounds are kept closed under shortest paths: no chain of them implies a tighter one.
"""

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.ordering.lines import ROUNDING
from rocfold.runtime.threads import checkpoint


def whole_space(width: int) -> Floats:
    """Return the region that holds all offsets for this many decisions."""
    return np.where(np.eye(width, dtype=bool), 0.0, np.inf)


def all_regions(scores: Floats, rounding_floor: float) -> Floats:
    """Return every region within which no event changes its decision.

    Each distinct row of scores in turn splits the regions so far by the decision that it gets.
    """
    regions = whole_space(scores.shape[1])[None]
    for row in np.unique(scores, axis=0):
        checkpoint()
        magnitudes = np.where(np.isfinite(row), np.abs(row), 0.0)
        parts = []
        for winner in np.flatnonzero(np.isfinite(row)):
            # It wins, by more than rounding error, while t[j] − t[winner] < leads[j].
            rounding_error = ROUNDING * (magnitudes[winner] + magnitudes + rounding_floor)
            leads = row[winner] - row - rounding_error
            leads[winner] = np.inf
            parts.append(_where_it_wins(regions, int(winner), leads))
        regions = np.concatenate(parts)
    return regions


def _where_it_wins(regions: Floats, winner: int, leads: Floats) -> Floats:
    """Return the regions' non-empty parts in which every t[j] − t[winner] is under `leads[j]`."""
    possible = regions[(regions[:, winner] + leads > 0).all(axis=1)]
    # Every new bound ends at the winner, so any path that they shorten passes through it.
    to_winner = (possible + leads).min(axis=2)
    return np.asarray(np.minimum(possible, to_winner[:, :, None] + possible[:, None, winner]))


def interior(regions: Floats, scale: float) -> Floats:
    """Return offsets well inside each region. The bounds must be closed under shortest paths.

    The first offset is 0, and each next one goes to the middle of the range that those before it
    allow. An open end of a range is taken to lie at least `scale` away.
    """
    offsets = np.zeros((len(regions), regions.shape[1]))
    for column in range(1, offsets.shape[1]):
        placed = offsets[:, :column]
        lower = (placed - regions[:, :column, column]).max(axis=1)
        upper = (placed + regions[:, column, :column]).min(axis=1)
        finite_end = np.where(np.isfinite(lower), lower, np.where(np.isfinite(upper), upper, 0.0))
        step = np.maximum(scale, np.abs(finite_end))
        lower = np.where(np.isfinite(lower), lower, finite_end - step)
        upper = np.where(np.isfinite(upper), upper, finite_end + step)
        offsets[:, column] = lower / 2 + upper / 2
    return offsets
