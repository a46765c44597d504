"""A stratified bootstrap of anything that can be computed from a family."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocfold.core.arguments import confidence_level, read_seed, whole_number
from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError, warn
from rocfold.core.events import Events
from rocfold.families.public import Family
from rocfold.functionals.public import Functional
from rocfold.inference.folds import group_strata
from rocfold.manifold.functionals import is_roc_functional, roc_functional
from rocfold.runtime.threads import checkpoint, run_each
from rocfold.search.event_family import EventFamily
from rocfold.search.family import AnyFamily

_DRAWS_PER_TASK = 20
_MOST_RESAMPLES = 1_000_000


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A statistic, its percentile interval (low, high), and its value in each resample."""

    value: Any
    interval: tuple[Any, Any]
    draws: Floats = field(repr=False)


def read_resamples(resamples: object) -> int:
    if (count := whole_number("`resamples=`", resamples, 2)) > _MOST_RESAMPLES:
        raise InputError(f"`resamples=` is limited to {_MOST_RESAMPLES:,}; got {count:,}.")
    return count


def bootstrap(
    family: AnyFamily, statistic: Any, resamples: int, confidence: float, rng: Any
) -> Bootstrap:
    if not isinstance(family, EventFamily):
        raise InputError(
            "This family has no events to resample: it was built from confusions or curves. "
            "Build it from decisions or scores instead."
        )
    count, tail = read_resamples(resamples), (1 - confidence_level(confidence)) / 2
    compute, seed, draw = _as_function(statistic), read_seed(rng), _resampler(family.events)

    def figure(of: AnyFamily) -> Floats:
        answer = compute(Family(of))
        with contextlib.suppress(TypeError, ValueError):
            if answer is not None:
                return np.asarray(answer, dtype=np.float64)
        raise InputError(f"The statistic must be a number or numbers; got {answer!r}.")

    def some(first: int) -> list[Floats]:
        generator, figures = np.random.default_rng([seed, first]), []
        for _ in range(min(_DRAWS_PER_TASK, count - first)):
            checkpoint()
            figures.append(figure(family.take(draw(generator))))
            if figures[-1].shape != value.shape:
                raise InputError("The statistic must give as many numbers in every resample.")
        return figures

    value = figure(family)
    draws = np.concatenate(run_each(some, range(0, count, _DRAWS_PER_TASK), "Resampling"))
    # Values of the draws themselves, because a cut may be infinite.
    low = np.nanquantile(draws, tail, axis=0, method="lower")
    high = np.nanquantile(draws, 1 - tail, axis=0, method="higher")
    if (low == high).any():
        warn(
            "the resamples do not vary, as at a value of 0 or 1, so the interval says nothing of "
            "new events. rf.auc_interval and rf.error_intervals have exact bounds for that case."
        )
    if value.ndim:
        return Bootstrap(value, (low, high), draws)
    return Bootstrap(float(value), (float(low), float(high)), draws)


def _as_function(statistic: Any) -> Callable[[Family], Any]:
    if is_roc_functional(statistic):
        return roc_functional(statistic)
    if statistic is None or isinstance(statistic, str | Functional):
        return lambda family: family.best(statistic).value
    if not callable(statistic):
        raise InputError(
            f"The statistic must be a functional, or a function of a family; got {statistic!r}."
        )
    compute: Callable[[Family], Any] = statistic
    return compute


def _resampler(events: Events) -> Callable[[np.random.Generator], Ints]:
    """Whole groups are drawn, each within the stratum of its rarest class, so no class is lost."""
    groups, strata = events.group_codes, group_strata(events)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]

    def draw(rng: np.random.Generator) -> Ints:
        drawn = np.concatenate([rng.choice(own, len(own)) for own in members])
        return np.repeat(np.arange(len(events)), np.bincount(drawn, minlength=len(strata))[groups])

    return draw
