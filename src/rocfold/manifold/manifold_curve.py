"""The ROC curve of a two-class family that is not thresholds on one score."""

from dataclasses import dataclass, field

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.policies.base import BarePolicy
from rocfold.search.family import AnyFamily


def curve_of(manifold: BareManifold) -> BareCurve:
    """Return the curve through a two-class manifold's points, closed at (0, 0) and (1, 1)."""
    axes = manifold.axes
    positive = axes.labels.index(axes.sides_or_order("A ROC curve")[1])
    negative = 1 - positive
    order = np.argsort(manifold.errors[:, negative, positive])
    fpr = manifold.errors[order, negative, positive]
    tpr = 1 - manifold.errors[order, positive, negative]

    # For each corner that is added, by its point on the curve: the decision that is never made.
    never_decided = {}
    first = 0
    if fpr[0] + tpr[0] > 0:
        never_decided[0] = positive
        first = 1
        fpr = np.r_[0.0, fpr]
        tpr = np.r_[0.0, tpr]
    if fpr[-1] + tpr[-1] < 2:
        never_decided[len(fpr)] = negative
        fpr = np.r_[fpr, 1.0]
        tpr = np.r_[tpr, 1.0]

    totals: Floats = manifold.family.events.totals
    return BareCurve(
        axes=axes,
        false_alarms=fpr * totals[negative],
        hits=tpr * totals[positive],
        policy_at=_CurvePolicies(manifold, order, first, never_decided),
        closing_corners=tuple(never_decided),
        exact=manifold.exact,
    )


@dataclass(frozen=True, eq=False)
class _CurvePolicies:
    """A curve's `policy_at`. The manifold's points lie in this `order`, from the point `first`."""

    manifold: BareManifold
    order: Ints
    first: int
    never_decided: dict[int, int]
    # The closing corners that have been searched for.
    searched: dict[int, BarePolicy | None] = field(default_factory=dict)

    def __call__(self, point: int) -> BarePolicy | None:
        if point not in self.never_decided:
            return self.manifold.policy(int(self.order[point - self.first]))
        if point not in self.searched:
            self.searched[point] = _policy_without(self.manifold.family, self.never_decided[point])
        return self.searched[point]


def _policy_without(family: AnyFamily, decision: int) -> BarePolicy | None:
    """Return a policy that never makes this decision, or None if the family's search finds none."""
    prices = np.zeros((2, 2))
    prices[:, decision] = 1
    policy: BarePolicy = family.cheapest(prices).policy
    if family.counts(policy)[:, decision].any():
        return None
    return policy
