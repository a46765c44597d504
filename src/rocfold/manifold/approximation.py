"""How near one manifold is to another, and how near a measured one must be to the true one."""

import math
from typing import TYPE_CHECKING

import numpy as np

from rocfold.core.annotated_float import AnnotatedFloat
from rocfold.core.arguments import confidence_level, float_or_none, whole_number
from rocfold.core.arrays import Floats, rates_of
from rocfold.core.errors import InputError, listing
from rocfold.manifold.frontier import CornerTree
from rocfold.policies.public import bare_policy
from rocfold.runtime.threads import checkpoint
from rocfold.search.blending import TOLERANCE, Blender
from rocfold.search.family import AnyFamily

if TYPE_CHECKING:
    from rocfold.manifold.manifold import Manifold

_BISECTIONS = 40
_STARTS_IF_SAMPLED = 6


class Distance(AnnotatedFloat):
    """A float. It is `exact` if both manifolds are; otherwise it rests on their samples."""

    exact: bool


def distance(first: "Manifold", second: "Manifold") -> Distance:
    """Between the dominated regions: between the bare frontiers, it would not obey the bound."""
    _require_same_axes(first, second)
    value = max(_shortfalls(first, second).max(), _shortfalls(second, first).max())
    return Distance(value, exact=first.exact and second.exact)


def _shortfalls(goals: "Manifold", other: "Manifold") -> Floats:
    """For each point of `goals`, the least ε within which `other` matches it on every error."""
    high = CornerTree(other._vectors).excess(goals._vectors)
    cuts = other._family.as_cuts()
    if other.exact or other._axes.extra or cuts is None:
        return high
    # Cuts can be asked directly, so that the gaps in their sample do not count.
    low = np.zeros_like(high)
    for _ in range(_BISECTIONS):
        checkpoint()
        middle = (low + high) / 2
        met = cuts.can_meet(goals.errors + middle[:, None, None])
        low, high = np.where(met, low, middle), np.where(met, middle, high)
    return high


def cost_gap(first: "Manifold", second: "Manifold") -> Distance:
    _require_same_axes(first, second)
    value = max(_lead(first, second), _lead(second, first))
    return Distance(value, exact=first.exact and second.exact)


def _lead(leader: "Manifold", other: "Manifold") -> float:
    """The most by which the best cost of `leader` is below that of `other`.

    By the minimax theorem this is the largest ε by which a mixture of `other` misses a point.
    """
    wrong = leader._axes.wrong
    cells = leader._axes.error_cells
    exact = leader.exact and other.exact
    goals = (leader.hull() if exact else leader)._vectors
    ceilings = CornerTree(other._vectors).excess(goals) if exact else _shortfalls(leader, other)
    blender, lead = other._blender(), 0.0
    blender.add(bare_policy(other.policy(0)))
    if not exact:
        return _sampled_lead(leader, other, blender, cells, goals, ceilings)
    while ceilings.max() > lead + TOLERANCE:
        goal = int(ceilings.argmax())
        blend = blender.least_excess(cells, goals[goal])
        lead = max(lead, blend.value)
        ceilings = np.minimum(ceilings, (blend.rates[wrong] - goals).max(axis=1))
        ceilings[goal] = 0
    return lead


def _sampled_lead(
    leader: "Manifold",
    other: "Manifold",
    blender: Blender,
    cells: Floats,
    goals: Floats,
    ceilings: Floats,
) -> float:
    """From the most promising points, take turns: the worst costs for one, its best answer."""
    lead, wrong = 0.0, leader._axes.wrong
    # The samples start with the best policies for the sampled costs, which lie on the hull.
    on_hull = np.argsort(leader._kept)[: max(_STARTS_IF_SAMPLED, len(leader) // 8)]
    for start in on_hull[np.argsort(-ceilings[on_hull])[:_STARTS_IF_SAMPLED]]:
        goal, policy, reached = goals[start], bare_policy(leader.policy(int(start))), 0.0
        while (blend := blender.least_excess(cells, goal)).value > reached + TOLERANCE:
            reached = blend.value
            policy = leader._family.cheapest(blend.prices, policy).policy
            goal = rates_of(leader._family.counts(policy))[wrong]
        lead = max(lead, reached)
    return lead


def _require_same_axes(first: "Manifold", second: "Manifold") -> None:
    if type(second) is not type(first):
        raise InputError(
            f"A manifold is compared with another; got {second!r}. Call .manifold() on it."
        )
    names = [tuple(map(str, (*each.labels, *each.decisions))) for each in (first, second)]
    if names[0] != names[1]:
        raise InputError(
            f"The manifolds have different classes or decisions: {listing(first.decisions)} and "
            f"{listing(second.decisions)}. Build both with the same `labels=`."
        )


def error_bound(family: AnyFamily, confidence: float) -> float:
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
    return math.sqrt(_spread(*events.axes.shape, confidence) / int(events.sizes.min()))


def events_needed(accuracy: float, *, classes: int = 2, confidence: float = 0.95) -> int:
    """The truthed events per class that put a measured manifold within `accuracy` of the true one.

    For thresholds and cut-points, on every error at once, whatever the laws of the scores.
    """
    wanted = float_or_none(accuracy)
    if wanted is None or not 1e-100 < wanted <= 1:
        raise InputError(f"The accuracy must be above 0 and at most 1; got {accuracy!r}.")
    classes = whole_number("`classes=`", classes, 2)
    return math.ceil(_spread(classes, classes, confidence) / wanted**2)


def _spread(classes: int, decisions: int, confidence: float) -> float:
    """n ε², by the Dvoretzky–Kiefer–Wolfowitz inequality with the risk shared among the classes.

    A middle decision lies between two cuts, so its rate can be off by twice as much.
    """
    level = confidence_level(confidence)
    return (1 if decisions == 2 else 4) * math.log(2 * classes / (1 - level)) / 2
