"""How near one manifold is to another, and how near a measured one must be to the true one."""

import math

import numpy as np

from rocfold.core.annotated_float import AnnotatedFloat
from rocfold.core.arguments import confidence_level, float_or_none, whole_number
from rocfold.core.arrays import Floats, rates_of
from rocfold.core.errors import InputError, listing
from rocfold.manifold.bare_manifold import POINTS_PER_SEARCH, BareManifold
from rocfold.manifold.frontier import CornerTree
from rocfold.runtime.threads import checkpoint
from rocfold.search.blending import TOLERANCE, Blender
from rocfold.search.family import AnyFamily

_BISECTIONS = 40
_STARTS_IF_SAMPLED = 6
# The square of a much finer accuracy would round to zero.
_FINEST_ACCURACY = 1e-100


class Distance(AnnotatedFloat):
    """How far apart two manifolds are, as a float.

    Attributes
    ----------
    exact : bool
        Whether both manifolds are exact. Otherwise the value rests on their samples.
    """

    exact: bool


def distance(first: BareManifold, second: BareManifold) -> Distance:
    """Return the Hausdorff distance, in the maximum norm, between the dominated regions.

    The distance between the frontiers themselves would not obey `error_bound`.
    """
    _require_same_axes(first, second)
    value = max(_shortfalls(first, second).max(), _shortfalls(second, first).max())
    return Distance(value, exact=first.exact and second.exact)


def _shortfalls(targets: BareManifold, other: BareManifold) -> Floats:
    """Return, for each target point, the least ε within which `other` matches all its errors."""
    high = CornerTree(other.vectors).excess(targets.vectors)
    cuts = other.family.as_cuts()
    if other.exact or other.axes.extra or cuts is None:
        return high
    # Cuts can be asked directly, so that the gaps in their sample do not count.
    low = np.zeros_like(high)
    for _ in range(_BISECTIONS):
        checkpoint()
        middle = (low + high) / 2
        is_met = cuts.can_meet(targets.errors + middle[:, None, None])
        low = np.where(is_met, low, middle)
        high = np.where(is_met, middle, high)
    return high


def cost_gap(first: BareManifold, second: BareManifold) -> Distance:
    """Return the largest difference in best Bayes cost, over all prior × cost of sum 1.

    By the minimax theorem, the most by which one manifold's best cost is below the other's (its
    lead) is the largest ε by which the other's best mixture misses one of its points.
    """
    _require_same_axes(first, second)
    exact = first.exact and second.exact
    lead = _exact_lead if exact else _sampled_lead
    return Distance(max(lead(first, second), lead(second, first)), exact=exact)


def _exact_lead(leader: BareManifold, other: BareManifold) -> float:
    """Return the lead, trying each corner of the leader's hull that could still raise it."""
    wrong = leader.axes.wrong
    cells = leader.axes.error_cells
    targets = leader.hull().vectors
    # The best mixture misses a target by no more than any policy or mixture seen so far.
    upper_bounds = CornerTree(other.vectors).excess(targets)
    blender = _started_blender(other)
    lead = 0.0
    while upper_bounds.max() > lead + TOLERANCE:
        index = int(upper_bounds.argmax())
        blend = blender.least_excess(cells, targets[index])
        lead = max(lead, blend.value)
        upper_bounds = np.minimum(upper_bounds, (blend.rates[wrong] - targets).max(axis=1))
        upper_bounds[index] = 0
    return lead


def _sampled_lead(leader: BareManifold, other: BareManifold) -> float:
    """Return the largest lead that a local search finds from the most promising points."""
    upper_bounds = _shortfalls(leader, other)
    blender = _started_blender(other)
    # The samples start with the best policies for the sampled costs, which lie on the hull.
    searched = max(_STARTS_IF_SAMPLED, len(leader) // POINTS_PER_SEARCH)
    on_hull = np.argsort(leader.kept)[:searched]
    starts = on_hull[np.argsort(-upper_bounds[on_hull])[:_STARTS_IF_SAMPLED]]
    return max(_lead_from(leader, int(start), blender) for start in starts)


def _lead_from(leader: BareManifold, start: int, blender: Blender) -> float:
    """Return the lead that is reached from one point, by taking two steps in turn.

    One finds the costs at which the blender's mixtures are furthest behind the point. The other
    moves the point to the leader's best policy for those costs.
    """
    wrong = leader.axes.wrong
    cells = leader.axes.error_cells
    policy = leader.policy(start)
    lead = 0.0
    blend = blender.least_excess(cells, leader.errors[start][wrong])
    while blend.value > lead + TOLERANCE:
        lead = blend.value
        policy = leader.family.cheapest(blend.prices, policy).policy
        blend = blender.least_excess(cells, rates_of(leader.family.counts(policy))[wrong])
    return lead


def _started_blender(manifold: BareManifold) -> Blender:
    blender = manifold.blender()
    blender.add(manifold.policy(0))
    return blender


def _require_same_axes(first: BareManifold, second: BareManifold) -> None:
    if _axis_names(first) != _axis_names(second):
        raise InputError(
            "The manifolds have different classes or decisions: "
            f"{listing(first.axes.decisions)} and {listing(second.axes.decisions)}. "
            "Build both with the same `labels=`."
        )


def _axis_names(manifold: BareManifold) -> list[str]:
    return [str(name) for name in (*manifold.axes.labels, *manifold.axes.decisions)]


def error_bound(family: AnyFamily, confidence: float) -> float:
    """Return the distance within which the true manifold lies, with this confidence."""
    events = family.events
    if (
        family.as_cuts() is None
        or events.weights is not None
        or events.groups is not None
        or events.axes.extra
    ):
        raise InputError(
            "The distribution-free bound holds for thresholds and cut-points on ungrouped, "
            "unweighted events, without a decision to reject."
        )
    classes, decisions = events.axes.shape
    return math.sqrt(_dkw_constant(classes, decisions, confidence) / int(events.sizes.min()))


def events_needed(accuracy: float, *, classes: int = 2, confidence: float = 0.95) -> int:
    """Return how many events of each class put a measured manifold near the true one.

    The number holds for thresholds and cut-points, on every error rate at once, whatever the
    distributions of the scores. `docs/approximation.md` gives the bound behind it.

    Parameters
    ----------
    accuracy
        The most by which any error rate may be off, above 0 and at most 1.
    classes
        The number of classes.
    confidence
        The chance that the manifold is that near.

    Returns
    -------
    int
        The number of independent events that each class needs.

    Raises
    ------
    InputError
        If an argument is out of its range.

    Examples
    --------
    >>> import rocfold as rf
    >>> rf.events_needed(0.05)
    877
    >>> rf.events_needed(0.05, classes=3)
    3830
    """
    wanted = float_or_none(accuracy)
    if wanted is None or not _FINEST_ACCURACY < wanted <= 1:
        raise InputError(f"The accuracy must be above 0 and at most 1; got {accuracy!r}.")
    classes = whole_number("`classes=`", classes, least=2)
    return math.ceil(_dkw_constant(classes, classes, confidence) / wanted**2)


def _dkw_constant(classes: int, decisions: int, confidence: float) -> float:
    """Return n ε², where n events of each class put every rate within ε of the truth.

    This is the Dvoretzky–Kiefer–Wolfowitz inequality, with the risk shared among the classes.
    """
    level = confidence_level(confidence)
    # A middle decision lies between two cuts, so its rate can be off by twice as much.
    cuts_per_rate = 1 if decisions == 2 else 2
    return cuts_per_rate**2 * math.log(2 * classes / (1 - level)) / 2
