"""A statistical promise, and how often its event occurs."""

from dataclasses import dataclass
from functools import partial

import numpy as np


@dataclass(frozen=True)
class Promise:
    """The share of trials in which the event occurs must lie from `low` to `high`."""

    title: str
    trial: partial
    low: float
    high: float
    # The number of trials, unless another is asked for.
    trials: int = 1000


def share(promise, seeds):
    return float(np.mean([promise.trial(np.random.default_rng([7, seed])) for seed in seeds]))
