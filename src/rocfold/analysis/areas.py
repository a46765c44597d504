"""The summary that suits a system's scores, with its uncertainty."""

import math

import numpy as np

from rocfold.analysis.one_system import threshold_family
from rocfold.core.aliases import ColumnLike, LabelsLike, ScoresLike, SeedLike
from rocfold.core.arguments import confidence_level, one_of, read_seed
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, System
from rocfold.families.cuts.contrast import Contrast
from rocfold.families.system import AnySystemFamily
from rocfold.inference.areas import Area, hand_till_area, ordered_area, resampled_aucs, swept_area
from rocfold.inference.bootstrap import read_resamples, resampled
from rocfold.inference.placements import PlacementSums
from rocfold.inputs.truth import read_events
from rocfold.manifold.summaries import PairAreas, Summary, auc_mu
from rocfold.ordering.lines import Line
from rocfold.results.findings import Summaries

AUC = "auc"
VUS = "vus"
HAND_TILL = "hand-till"
HELD_OUT = "held-out"

# AUC-μ sorts every pair of classes.
_MOST_CLASSES_FOR_AUC_MU = 50
_DEFAULT_RESAMPLES = 1000


def measure_for(events: Events, system: System) -> str | None:
    """Return the summary that suits the system: AUC, VUS, HAND_TILL, or None if none does."""
    source = system.source
    library = events.axes.library
    if source.form == LABELS and system.values.ndim > 1:
        # A user's own family has decisions for many settings, and no one score.
        return None
    if source.classes not in ((), library):
        return None
    if len(library) == 2:
        return AUC
    return {SCORE: VUS, CLASS_SCORES: HAND_TILL}.get(source.form)


def area_of(events: Events, system: System, line: Line | None = None) -> Area:
    """Return the summary that suits the system, with each event's part in its error.

    A caller that has the system's line already passes it, to save a second sort.
    """
    axes = events.axes
    if measure_for(events, system) == HAND_TILL:
        return hand_till_area(events, PairAreas(events, system.values))
    if system.source.form == LABELS:
        return ordered_area(events, Line(system.values.astype(np.float64)), axes.library)
    name = f"One score, {system.source.name!r},"
    order = axes.sides_or_order(name) if system.source.form == CLASS_SCORES else axes.ordered(name)
    return ordered_area(events, line or Contrast.of(system, axes).line(system.values), order)


def area_in(family: AnySystemFamily) -> Area:
    """Return the summary from what the family has sorted already.

    It serves for an interval, but not for a paired test.
    """
    events = family.events
    thresholds = family.as_thresholds()
    if thresholds is not None and events.weights is None and events.groups is None:
        return swept_area(PlacementSums.of(thresholds.sweep))
    return area_of(events, family.system, family.sorted_line())


def summaries_of(family: AnySystemFamily) -> Summaries:
    """Return every summary that a result shows for the family's system."""
    events = family.events
    measure = measure_for(events, family.system)
    if measure is None:
        return Summaries()
    if measure == HAND_TILL:
        areas = PairAreas(events, family.outputs)
        is_affordable = len(events.axes.library) <= _MOST_CLASSES_FOR_AUC_MU
        has_pairs = np.count_nonzero(events.totals[events.axes.in_library]) > 1
        return Summaries(
            hand_till=areas.hand_till(),
            hand_till_interval=hand_till_area(events, areas).interval() if has_pairs else None,
            auc_one_vs_rest=areas.one_vs_rest(),
            auc_mu=auc_mu(events, family.outputs) if is_affordable else None,
        )
    area = area_in(family)
    classes = int((events.totals[events.axes.in_library] > 0).sum())
    if classes < 2:
        return Summaries()
    summary = Summary(area.value, chance=1 / math.factorial(classes), parts={})
    if measure == AUC:
        return Summaries(auc=summary, auc_interval=area.interval())
    return Summaries(vus=summary, vus_interval=area.interval())


def auc_interval(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    method: str = "delong",
    confidence: float = 0.95,
    resamples: int | None = None,
    rng: SeedLike = 0,
    labels: LabelsLike | None = None,
    positive: object = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
    repeats: bool = False,
    group: ColumnLike | None = None,
) -> tuple[float, float]:
    """Return a confidence interval for the AUC.

    `docs/comparing.md` says more about intervals.

    Parameters
    ----------
    truth, scores, lower
        As in `roc`.
    method
        "delong" uses DeLong's variance on the logit scale, and "bootstrap" the percentiles of
        stratified resamples. Both are extended for the hard events that a small class may happen to
        lack. "delong-wald" uses DeLong's variance on the AUC's own scale, as pROC does. It holds
        the true AUC too rarely when that is near 1 or a class is small.
    confidence
        The chance that such an interval holds the true AUC.
    resamples
        For "bootstrap" only, the number of resamples. The default is 1,000.
    rng
        The seed of the resamples, or a NumPy generator.
    positive
        As in `rf.confusion`. It applies only if there are two classes.
    labels, weights, repeats, group
        As in `evaluate`.

    Returns
    -------
    tuple of float
        The low end and the high end. With "delong" and "bootstrap" they are NaN if a class has only
        one event or group.

    Raises
    ------
    InputError
        If the data cannot be read, or `resamples` is given with another method than "bootstrap".

    Examples
    --------
    >>> import rocfold as rf
    >>> truth, scores = rf.GaussianModel([0, 1.5]).draw(100)
    >>> low, high = rf.auc_interval(truth, scores)
    >>> print(f"{rf.auc(truth, scores):.3f} ({low:.3f} to {high:.3f})")
    0.886 (0.832 to 0.924)
    """
    method = one_of("`method=`", method, ("delong", "delong-wald", "bootstrap"))
    level = confidence_level(confidence)
    if resamples is not None and method != "bootstrap":
        raise InputError(f"`resamples=` applies to the method 'bootstrap', not to {method!r}.")
    events = read_events(
        truth, labels=labels, positive=positive, weights=weights, repeats=repeats, group=group
    )
    family = threshold_family(truth, events, scores, lower, repeats)
    area = area_in(family)
    if method == "delong-wald":
        return area.wald_interval(level)
    if method == "delong" or not area.variance > 0:
        return area.interval(level)
    count = read_resamples(_DEFAULT_RESAMPLES if resamples is None else resamples)
    if events.groups is None:
        draws = resampled_aucs(family.events, family.line, family.positive, count, read_seed(rng))
    else:
        _, draws = resampled(family, AUC, count, read_seed(rng))
    return area.resampled_interval(draws, level)
