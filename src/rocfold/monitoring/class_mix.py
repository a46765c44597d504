"""The class mix of events without truth, estimated from the shares of their decisions.

If the rates within the classes are unchanged, the decisions' shares are the mix times the rates.
The estimate solves that for the mix.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.monitoring.baseline import Baseline, Reference
from rocfold.monitoring.tallies import Shares

# Rates whose smallest singular value is below this share of the largest cannot be solved.
_SINGULAR = 1e-6
# Each variance is taken with this many events added, so that an empty cell is not taken as exact.
_UNSEEN_EVENTS = 2.0
_WIDENING_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class MixEstimate:
    """Each class's share, and the ends of its interval, which are NaN if they are unknown."""

    shares: Floats
    low: Floats
    high: Floats


def estimate_mix(baseline: Baseline, decisions: Shares, confidence: float) -> MixEstimate | str:
    """Return the mix behind this row of the decisions' shares, or the reason why there is none."""
    from scipy.special import ndtri

    references = baseline.references
    obstacle = _obstacle(references)
    if obstacle is not None:
        return obstacle
    reach = float(ndtri((1 + confidence) / 2))
    estimates = [_estimate_from(reference, decisions, reach) for reference in references]
    # The deployed policy's rates may be nearer to either estimate of them.
    low = np.min([estimate.low for estimate in estimates], axis=0).clip(0, 1)
    high = np.max([estimate.high for estimate in estimates], axis=0).clip(0, 1)
    if (high - low == 1).all():
        return "the decisions tell the classes apart too weakly for so few events"
    shares = np.mean([estimate.shares for estimate in estimates], axis=0).clip(min=0)
    shares /= shares.sum()
    return MixEstimate(shares, np.minimum(low, shares), np.maximum(high, shares))


def _obstacle(references: Sequence[Reference]) -> str | None:
    if not references:
        return "the policy has no expected rates"
    for reference in references:
        classes, decisions = reference.rates.shape
        if np.isnan(reference.rates).any():
            return "some class has no expected rates"
        if classes > decisions:
            return "there are more classes than decisions"
        singular_values = np.linalg.svd(reference.rates, compute_uv=False)
        if singular_values[-1] <= _SINGULAR * singular_values[0]:
            return "different mixes would give the same shares of the decisions"
    return None


def _estimate_from(reference: Reference, decisions: Shares, reach: float) -> MixEstimate:
    """Return the solution under one estimate of the rates, with `reach` errors on each side."""
    # What an event with each decision (down) adds to the estimate for each class (across).
    votes = np.asarray(np.linalg.pinv(reference.rates), dtype=np.float64)
    shares = decisions.values[0] @ votes
    if not reference.sizes.all():
        unknown = np.full(len(shares), np.nan)
        return MixEstimate(shares, unknown, unknown)
    new_variance = _variances_of_mean(decisions.values, decisions.sizes.min(axis=1), votes)[0]
    by_true_class = _variances_of_mean(reference.rates, reference.shares.sizes[:, 0], votes)
    fitted = shares.clip(0, 1)
    # The error in a class's rates counts for as much as the class's share, which is not known. So
    # it is taken at the largest share that the interval allows, much as in Fieller's interval.
    largest = fitted
    for _ in range(_WIDENING_ROUNDS):
        old_variance = largest**2 @ by_true_class / reference.independence
        margin = reach * np.sqrt(new_variance + old_variance)
        margin += reference.luck * np.sqrt(old_variance)
        largest = np.minimum(fitted + margin, 1)
    return MixEstimate(shares, fitted - margin, fitted + margin)


def _variances_of_mean(rates: Floats, sizes: Floats, votes: Floats) -> Floats:
    """Return the variance of each class's mean vote (across), for each row of decisions' rates."""
    counts = rates * sizes[:, None] + _UNSEEN_EVENTS / rates.shape[1]
    smoothed = counts / counts.sum(axis=1, keepdims=True)
    spread = smoothed @ votes**2 - (smoothed @ votes) ** 2
    return np.asarray(np.maximum(spread, 0) / sizes[:, None])
