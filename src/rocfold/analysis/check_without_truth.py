"""What can be said of a policy on new events whose truth is not known."""

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.functionals.ratios import RISK
from rocfold.goals.goal import Goal
from rocfold.goals.limits import Limit
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import held_out
from rocfold.inference.prices import mean_price
from rocfold.inference.rates import upper_bound
from rocfold.inference.shares import ShareLimit
from rocfold.monitoring.baseline import Baseline
from rocfold.monitoring.class_mix import estimate_mix
from rocfold.monitoring.drift import Drift
from rocfold.monitoring.tallies import CategoryTally, Shares
from rocfold.points.figures import Estimate, LimitResult
from rocfold.results.check import CheckWithoutTruth

# That of every `Estimate`.
_CONFIDENCE = 0.95


def findings_without_truth(
    baseline: Baseline,
    goal: Goal,
    events: Events,
    decided: Ints,
    *,
    paid: Floats | None,
    drift: Drift,
    notes: list[str],
    seed: int,
) -> CheckWithoutTruth:
    """Return the result for these decisions. The `events` are all in the first class."""
    axes = events.axes
    tally = CategoryTally.ignoring_classes(events, decided, len(axes.decisions))
    decisions = tally.shares()
    review_rate = None
    if axes.extra:
        is_review = np.arange(len(axes.decisions)) >= len(axes.library)
        (review_rate,) = _estimates(tally.merged(is_review.astype(np.float64)).shares())
    class_mix, mix_note = _class_mix(baseline, decisions)
    judged = [limit for limit in goal.limits if _needs_no_truth(limit, events)]
    limits = _limit_results(judged, events, decided, seed)
    price = None
    if paid is not None:
        # Without a truth, the events cannot be weighted to any stated priors.
        price, budget = mean_price(events, paid, Goal(RISK, prices=goal.prices))
        limits += budget
    return CheckWithoutTruth(
        events=len(events),
        drift=drift,
        decisions=dict(zip(axes.decisions, _estimates(decisions))),
        expected_decisions=_expected_decisions(baseline, decisions.values[0]),
        review_rate=review_rate,
        limits=limits,
        price=price,
        limits_needing_truth=tuple(
            limit.functional.name for limit in goal.limits if not _needs_no_truth(limit, events)
        ),
        class_mix=class_mix,
        class_mix_note=mix_note,
        notes=tuple(notes),
        _axes=axes,
    )


def _estimates(shares: Shares) -> list[Estimate]:
    """Return a row of shares with Clopper and Pearson's intervals."""
    values, sizes = shares.values[0], shares.sizes[0]
    tail = (1 - _CONFIDENCE) / 2
    low = 1 - upper_bound(1 - values, sizes, tail)
    return _with_intervals(values, low, upper_bound(values, sizes, tail))


def _with_intervals(values: Floats, low: Floats, high: Floats) -> list[Estimate]:
    return list(map(Estimate, values.tolist(), zip(low.tolist(), high.tolist())))


def _expected_decisions(baseline: Baseline, now: Floats) -> dict[Label, float] | None:
    """Return the decisions' shares at the expected rates, under the nearest expected mix."""
    if not baseline.references:
        return None
    rates = baseline.references[0].rates
    mixes = [mix.shares.values[0] for mix in baseline.mixes] or [baseline.priors]
    candidates = [mix[mix > 0] @ rates[mix > 0] for mix in mixes if mix is not None]
    known = [shares for shares in candidates if not np.isnan(shares).any()]
    if not known:
        return None
    nearest = min(known, key=lambda shares: np.abs(shares - now).sum())
    return dict(zip(baseline.axes.decisions, nearest.tolist()))


def _class_mix(baseline: Baseline, decisions: Shares) -> tuple[dict[Label, Estimate] | None, str]:
    """Return the estimate of the class mix and its assumption, or None and the reason."""
    found = estimate_mix(baseline, decisions, _CONFIDENCE)
    if isinstance(found, str):
        return None, f"The class mix cannot be estimated: {found}."
    note = "The estimate of the class mix assumes that the rates within each class are unchanged."
    if np.isnan(found.low).any():
        note += " It has no intervals, since the error of those rates is unknown."
    estimates = _with_intervals(found.shares, found.low, found.high)
    return dict(zip(baseline.axes.labels, estimates)), note


def _needs_no_truth(limit: Limit, events: Events) -> bool:
    """Return whether the limit is on a share of events that treats every class alike."""
    share = ShareLimit.of(limit, events)
    if share is None:
        return False
    return bool((share.bad == share.bad[0]).all() and (share.among == share.among[0]).all())


def _limit_results(
    limits: list[Limit], events: Events, decided: Ints, seed: int
) -> tuple[LimitResult, ...]:
    if not limits:
        return ()
    # The goal's own functional may need the truth, so a limited one stands in for it.
    objective = Objective(Goal(limits[0].functional, tuple(limits)), events)
    return held_out(events, decided, objective, seed, widening=1.0).limits
