"""A stratified bootstrap of anything that can be computed from a family."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocfold.core.aliases import SeedLike
from rocfold.core.arguments import confidence_level, read_seed, whole_number
from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError, warn
from rocfold.core.events import Events
from rocfold.families.public import Family, best_value
from rocfold.functionals.public import Functional
from rocfold.inference.folds import group_strata
from rocfold.inference.paired import expanded_tail
from rocfold.inference.sizes import class_sizes, degrees_of_freedom
from rocfold.manifold.functionals import is_roc_functional, roc_functional
from rocfold.runtime.threads import checkpoint, run_each
from rocfold.search.event_family import AnyEventFamily, EventFamily
from rocfold.search.family import AnyFamily

_DRAWS_PER_TASK = 20
_MOST_RESAMPLES = 1_000_000
_FEWEST_TO_RESAMPLE = 50

# A float if the statistic gives one number, and an array if it gives several.
StatisticValue = Any
Statistic = Callable[[Family], object]


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A statistic of a family with its confidence interval, from `Family.bootstrap`.

    Attributes
    ----------
    value : float or numpy.ndarray
        The statistic on the events themselves. It is an array if the statistic gives several
        numbers.
    interval : tuple
        The low and the high end of the percentile interval, each shaped like `value`.
    draws : numpy.ndarray
        The statistic in each resample.
    """

    value: StatisticValue
    interval: tuple[StatisticValue, StatisticValue]
    draws: Floats = field(repr=False)


def read_resamples(resamples: object) -> int:
    """Return the user's `resamples=` as a checked count."""
    count = whole_number("`resamples=`", resamples, least=2)
    if count > _MOST_RESAMPLES:
        raise InputError(f"`resamples=` is limited to {_MOST_RESAMPLES:,}; got {count:,}.")
    return count


def bootstrap(
    family: AnyFamily, statistic: object, resamples: int, confidence: float, rng: SeedLike
) -> Bootstrap:
    """Return the statistic of the family, with its interval over resamples of the events.

    `statistic` is a functional, whose best value is taken, a ROC functional, or a function of a
    `Family`.
    """
    if not isinstance(family, EventFamily):
        raise InputError(
            "This family has no events to resample: it was built from confusions or curves. "
            "Build it from decisions or scores instead."
        )
    count = read_resamples(resamples)
    tail = (1 - confidence_level(confidence)) / 2
    value, draws = resampled(family, statistic, count, read_seed(rng))
    tail = expanded_tail(tail, degrees_of_freedom(family.events))
    # The ends are draws themselves, and are not interpolated, because a cut may be infinite.
    low = np.nanquantile(draws, tail, axis=0, method="lower")
    high = np.nanquantile(draws, 1 - tail, axis=0, method="higher")
    if (low == high).any():
        warn(
            "the resamples do not vary, as at a value of 0 or 1, so the interval says nothing of "
            "new events. rf.auc_interval and rf.error_intervals have bounds for that case."
        )
    elif class_sizes(family.events)[family.events.sizes > 0].min() < _FEWEST_TO_RESAMPLE:
        warn(
            f"a class has fewer than {_FEWEST_TO_RESAMPLE} independent events, so resamples may "
            "lack its hard cases, and the interval may be too narrow. rf.auc_interval, "
            "rf.error_intervals and the held-out intervals allow for that."
        )
    if value.ndim:
        return Bootstrap(value, (low, high), draws)
    return Bootstrap(float(value), (float(low), float(high)), draws)


def resampled(
    family: AnyEventFamily, statistic: object, count: int, seed: int
) -> tuple[Floats, Floats]:
    """Return the statistic of the family, and its value in each of `count` resamples."""
    compute = _read_statistic(statistic)
    draw_rows = _resampler(family.events)
    value = _value_on(family, compute)

    def batch_from(first: int) -> list[Floats]:
        # Each batch has its own generator, so the result does not depend on the threads.
        generator = np.random.default_rng([seed, first])
        batch = []
        for _ in range(min(_DRAWS_PER_TASK, count - first)):
            checkpoint()
            drawn = _value_on(family.take(draw_rows(generator)), compute)
            if drawn.shape != value.shape:
                raise InputError("The statistic must give as many numbers in every resample.")
            batch.append(drawn)
        return batch

    batches = run_each(batch_from, range(0, count, _DRAWS_PER_TASK), "Resampling")
    return value, np.concatenate(batches)


def _read_statistic(statistic: object) -> Statistic:
    """Return the user's statistic as a function of a family."""
    if is_roc_functional(statistic):
        return roc_functional(statistic)
    if statistic is None or isinstance(statistic, str | Functional):
        return lambda family: best_value(family, statistic)
    if not callable(statistic):
        raise InputError(
            f"The statistic must be a functional, or a function of a family; got {statistic!r}."
        )
    return statistic


def _value_on(family: AnyFamily, statistic: Statistic) -> Floats:
    """Return the statistic of the family as an array, or raise if it is not numeric."""
    answer = statistic(Family(family))
    # NumPy would take None for NaN.
    if answer is not None:
        with contextlib.suppress(TypeError, ValueError):
            return np.asarray(answer, dtype=np.float64)
    raise InputError(f"The statistic must be a number or numbers; got {answer!r}.")


def _resampler(events: Events) -> Callable[[np.random.Generator], Ints]:
    """Return a function that draws the rows of one resample.

    Whole groups are drawn, each within the stratum of its rarest class, so no class is lost.
    """
    groups = events.group_codes
    strata = group_strata(events)
    groups_by_stratum = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]

    def draw_rows(rng: np.random.Generator) -> Ints:
        drawn = np.concatenate([rng.choice(members, len(members)) for members in groups_by_stratum])
        times_drawn = np.bincount(drawn, minlength=len(strata))[groups]
        return np.repeat(np.arange(len(events)), times_drawn)

    return draw_rows
