"""The summary that suits a system's scores, with its uncertainty."""

from typing import Any

import numpy as np

from rocfold.analysis.one_system import thresholds
from rocfold.core.arguments import confidence_level, one_of, read_seed
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import CLASS_SCORES, LABELS, System
from rocfold.families.cuts.contrast import Contrast, LineFamily
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.families.public import Family
from rocfold.families.system import AnySystemFamily
from rocfold.inference.areas import Area, hand_till_area, ordered_area, resampled_aucs, swept_area
from rocfold.inference.bootstrap import read_resamples
from rocfold.inference.spread import Spread
from rocfold.ordering.lines import Line


def measure_for(events: Events, system: System) -> str | None:
    if system.source.form == LABELS and system.values.ndim > 1:
        # A user's own family has decisions for many settings, and no one score.
        return None
    if len(events.axes.library) == 2:
        is_plain = system.source.classes in ((), events.axes.library)
        return "auc" if is_plain else None
    if system.source.form == CLASS_SCORES and system.source.classes != events.axes.library:
        return None
    return {LABELS: None, CLASS_SCORES: "hand-till"}.get(system.source.form, "vus")


def area_of(events: Events, system: System, line: Line | None = None) -> Area:
    """A caller that has the system's line already passes it, to save a second sort."""
    axes, measure = events.axes, measure_for(events, system)
    if measure == "hand-till":
        return hand_till_area(events, system.values)
    if system.source.form == LABELS:
        return ordered_area(events, Line(system.values.astype(np.float64)), axes.library)
    name = f"One score, {system.source.name!r},"
    order = axes.sides_or_order(name) if system.source.form == CLASS_SCORES else axes.ordered(name)
    return ordered_area(events, line or Contrast.of(system, axes).line(system.values), order)


def area_in(family: AnySystemFamily) -> Area:
    """From what the family has sorted already. It serves for an interval, not for a paired test."""
    events = family.events
    if isinstance(family, ThresholdFamily) and events.weights is None and events.groups is None:
        return swept_area(Spread.of(family.sweep))
    return area_of(events, family.system, family.line if isinstance(family, LineFamily) else None)


def auc_interval(
    truth: Any,
    scores: Any,
    *,
    method: str = "delong",
    confidence: float = 0.95,
    resamples: int | None = None,
    rng: Any = 0,
    labels: Any = None,
    positive: object = None,
    weights: Any = None,
    lower: bool = False,
    repeats: bool = False,
    group: Any = None,
) -> tuple[float, float]:
    """A confidence interval (low, high) for the AUC.

    "delong" is DeLong's variance on the logit scale. "delong-wald" is on the AUC's own scale, as
    in pROC, and covers too rarely near 1. "bootstrap" takes the percentiles of `resamples`
    stratified resamples (default 1,000). At an AUC of 0 or 1 each gives an exact binomial bound.
    """
    method, level = (
        one_of("`method=`", method, ("delong", "delong-wald", "bootstrap")),
        confidence_level(confidence),
    )
    if resamples is not None and method != "bootstrap":
        raise InputError(f"`resamples=` applies to the method 'bootstrap', not to {method!r}.")
    family = thresholds(truth, scores, labels, positive, weights, lower, repeats, group)
    events = family.events
    area = area_in(family)
    if method != "bootstrap" or not area.variance > 0:
        return area.interval(level, logit=method != "delong-wald")
    count = read_resamples(1000 if resamples is None else resamples)
    if events.groups is not None:
        low, high = (
            Family(family).bootstrap("auc", resamples=count, confidence=level, rng=rng).interval
        )
        return low, high
    draws = resampled_aucs(events, family.line, family.positive, count, read_seed(rng))
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return low, high
