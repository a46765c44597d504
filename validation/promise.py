"""A statistical promise, and what its trials show."""

import pickle
from dataclasses import dataclass
from functools import lru_cache, partial, wraps
from typing import NamedTuple

import numpy as np


class Outcome(NamedTuple):
    """Whether a trial's event occurred, or None if rocfold gave no figure to judge.

    `size` shows what caution costs: the width of an interval, or the use that a policy is.
    """

    occurred: bool | None
    size: float = np.nan


@dataclass(frozen=True)
class Promise:
    """The share of trials in which the event occurs must lie from `low` to `high`.

    A trial returns an `Outcome`, or just whether the event occurred.
    """

    title: str
    trial: partial
    low: float
    high: float
    # The number of trials, unless another is asked for.
    trials: int = 1000
    # The name of the world, if the same promise is tried in several.
    world: str | None = None

    def __str__(self):
        return self.title if self.world is None else f"{self.title}: {self.world}"


def outcomes(promise, seeds):
    """Return the outcome of the trial with each seed."""
    found = [promise.trial(np.random.default_rng([7, seed])) for seed in seeds]
    return [one if isinstance(one, Outcome) else Outcome(bool(one)) for one in found]


def shared(step):
    """Let promises that begin with the same step and the same seeds run it once.

    The step's last argument is the generator, which is left as the step would leave it.
    """

    # Enough for the trials of the quick slice in the tests.
    @lru_cache(maxsize=200)
    def run(pickled):
        *arguments, rng = pickle.loads(pickled)
        return step(*arguments, rng), rng.bit_generator.state

    @wraps(step)
    def remembered(*arguments):
        result, state = run(pickle.dumps(arguments))
        arguments[-1].bit_generator.state = state
        return result

    return remembered


def covers(interval, value):
    """Return the outcome of a trial of an interval."""
    low, high = interval
    if np.isnan(low):
        return Outcome(None)
    return Outcome(bool(low <= value <= high), high - low)


@dataclass(frozen=True)
class Measurement:
    """The `share` in which a promise's event occurred, of the trials that could be `judged`."""

    promise: Promise
    trials: int
    judged: int
    share: float
    median_size: float

    @staticmethod
    def of(promise, found):
        occurred = [outcome.occurred for outcome in found if outcome.occurred is not None]
        sizes = [outcome.size for outcome in found if not np.isnan(outcome.size)]
        return Measurement(
            promise=promise,
            trials=len(found),
            judged=len(occurred),
            share=float(np.mean(occurred)) if occurred else np.nan,
            median_size=float(np.median(sizes)) if sizes else np.nan,
        )

    @property
    def is_missed(self):
        """Whether the share is off target. Mostly giving no figure does not keep a promise."""
        return (
            self.judged < self.trials / 2 or not self.promise.low <= self.share <= self.promise.high
        )
