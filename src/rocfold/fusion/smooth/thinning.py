"""A sample of the events that is enough for a fit with few parameters."""

from typing import NamedTuple

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events


class Sample(NamedTuple):
    """Some rows, and the factor by which each one's weight must rise to stand for those left."""

    rows: Ints
    factors: Floats


def thinned(events: Events, per_class: int) -> Sample:
    """Return at most so many events of each class, evenly spaced. A rare class keeps them all."""
    strides = np.maximum(1, -(-events.sizes // per_class))
    kept = [np.flatnonzero(events.is_of(code))[::stride] for code, stride in enumerate(strides)]
    factors = [
        np.full(len(rows), size / max(len(rows), 1)) for rows, size in zip(kept, events.sizes)
    ]
    return Sample(np.concatenate(kept), np.concatenate(factors))
