"""A bounded sample of the rows, so that the cost of a record does not grow with the events."""

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.events import Events

MOST_ROWS = 20_000
# A class that would get fewer rows of the sample is drawn apart from it.
_RARE_CLASS_ROWS = 200


def sampled_rows(events: Events, most: int = MOST_ROWS) -> Ints:
    """Return all the rows if they are few, and else at most 2 × `most` that are random by class."""
    size = len(events)
    if size <= most:
        return np.arange(size)
    rng = np.random.default_rng(0)
    rows = rng.choice(size, most, replace=False, shuffle=False)
    is_rare = (events.sizes > 0) & (events.sizes * (most / size) < _RARE_CLASS_ROWS)
    if not is_rare.any():
        return rows
    rare_rows = np.flatnonzero(is_rare[events.codes])
    if len(rare_rows) > most:
        rare_rows = rng.choice(rare_rows, most, replace=False, shuffle=False)
    return np.concatenate([rows[~is_rare[events.codes[rows]]], rare_rows])
