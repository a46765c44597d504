"""Regions of offsets, each a matrix of strict upper bounds on the differences t[i] − t[j]."""

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.ordering.lines import ROUNDING
from rocfold.runtime.threads import checkpoint


def whole_space(width: int) -> Floats:
    return np.where(np.eye(width, dtype=bool), 0.0, np.inf)


def all_regions(scores: Floats, floor: float) -> Floats:
    """Every region within which no event changes its decision, found by adding event by event."""
    regions = whole_space(scores.shape[1])[None]
    for row in np.unique(scores, axis=0):
        checkpoint()
        sizes = np.where(np.isfinite(row), np.abs(row), 0.0)
        parts = []
        for k in np.flatnonzero(np.isfinite(row)):
            # Decision k wins, by more than rounding error, while t[j] − t[k] < leads[j].
            leads = row[k] - row - ROUNDING * (sizes[k] + sizes + floor)
            leads[k] = np.inf
            part = regions[(regions[:, k] + leads > 0).all(axis=1)]
            to_winner = (part + leads).min(axis=2)
            parts.append(np.minimum(part, to_winner[:, :, None] + part[:, None, k]))
        regions = np.concatenate(parts)
    return regions


def interior(regions: Floats, scale: float) -> Floats:
    """Offsets well inside each region. The bounds must be closed under shortest paths."""
    offsets = np.zeros((len(regions), regions.shape[1]))
    for k in range(1, offsets.shape[1]):
        lower = (offsets[:, :k] - regions[:, :k, k]).max(axis=1)
        upper = (offsets[:, :k] + regions[:, k, :k]).min(axis=1)
        finite = np.where(np.isfinite(lower), lower, np.where(np.isfinite(upper), upper, 0.0))
        step = np.maximum(scale, np.abs(finite))
        low = np.where(np.isfinite(lower), lower, finite - step)
        offsets[:, k] = low / 2 + np.where(np.isfinite(upper), upper, finite + step) / 2
    return offsets
