"""The points that the page's cost explorer chooses among, and the costs that it starts from."""

from typing import Any

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import rates_of
from rocfold.goals.goal import Goal
from rocfold.manifold.building import affordable_manifold, cheapest_policies, cost_directions
from rocfold.manifold.manifold import Manifold
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.public import bare_policy
from rocfold.search.family import AnyFamily
from rocfold.search.results import Points

MOST_CLASSES = 12
_SEARCHES, _FUSED_SEARCHES, _NEARBY_POINTS = 120, 16, 400
_MOST_POINTS = 2000
_MOST_WORDS = 1500


def manifold_for_page(family: AnyFamily, chosen: OperatingPoint, seed: int) -> Manifold:
    """A sample always holds the chosen point."""
    thresholds = family.as_thresholds()
    if thresholds is not None:
        corners = kernels.curves.upper_hull(thresholds.sweep.false_alarms, thresholds.sweep.hits)
        return Manifold(family, thresholds.points(corners), exact=True)
    if (whole := affordable_manifold(family)) is not None:
        return whole
    rng = np.random.default_rng(seed)
    searches = _FUSED_SEARCHES if family.is_slow_to_search else _SEARCHES
    best = cheapest_policies(family, searches, rng, bare_policy(chosen.policy))
    points = Points(chosen.confusion.counts[None], [bare_policy(chosen.policy)].__getitem__)
    points = points.joined(family.applied(best)).joined(family.nearby(best, _NEARBY_POINTS, rng))
    return Manifold(family, points, exact=False)


def explorer_data(manifold: Manifold, chosen: OperatingPoint, goal: Goal) -> dict[str, Any]:
    axes, events = manifold._axes, manifold._family.events
    kept: Any = np.arange(len(manifold))
    complete = manifold.exact
    if axes.shape == (2, 2):
        kept = manifold._corners
    elif len(manifold) > _MOST_POINTS:
        costs = cost_directions(axes.wrong, _MOST_POINTS, np.random.default_rng(0))[:, axes.wrong]
        vectors = manifold._vectors
        best = [(part @ vectors.T).argmin(axis=1) for part in np.array_split(costs, 40)]
        kept, complete = np.unique(np.concatenate(best)), False
    counts = [chosen.confusion.counts, *manifold._points.counts[manifold._kept[kept]]]
    policies = [chosen.policy, *map(manifold.policy, kept)]
    costs_used = goal.cost_matrix(axes)
    return {
        "labels": list(map(str, axes.labels)),
        "decisions": list(map(str, axes.decisions)),
        "right": axes.right.tolist(),
        "costs": (axes.zero_one if costs_used is None else costs_used).tolist(),
        "priors": goal.shares(axes, events.totals).tolist(),
        "complete": complete,
        "rates": rates_of(np.array(counts)).round(12).tolist(),
        "policies": [_shortened(str(policy)) for policy in policies],
    }


def _shortened(words: str) -> str:
    return words if len(words) <= _MOST_WORDS else words[:_MOST_WORDS].rpartition("\n")[0] + "\n…"
