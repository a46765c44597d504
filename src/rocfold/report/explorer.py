"""The points that the page's cost explorer chooses among, and the costs that it starts from."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Ints, rates_of
from rocfold.goals.goal import Goal
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.building import affordable_manifold, cheapest_policies, cost_directions
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.public import bare_policy
from rocfold.search.family import AnyFamily
from rocfold.search.results import Points
from rocfold.storage.json_fields import Document

MOST_CLASSES = 12
# A sampled manifold has the best policies for so many costs, and so many random ones near them.
_SEARCHES = 120
_SLOW_SEARCHES = 16
_NEARBY_POINTS = 400
_MOST_POINTS = 2000
# The points are priced for a batch of costs at a time, to save memory.
_COST_BATCHES = 40
_RATE_DECIMALS = 12
# In characters.
_LONGEST_DESCRIPTION = 1500


def manifold_for_page(family: AnyFamily, chosen: OperatingPoint, seed: int) -> BareManifold:
    """Return a manifold that is quick to build: for thresholds, only their hull.

    If it must be a sample, the chosen point is always among the points seen.
    """
    thresholds = family.as_thresholds()
    if thresholds is not None:
        corners = kernels.curves.upper_hull(thresholds.sweep.false_alarms, thresholds.sweep.hits)
        return BareManifold(family, thresholds.points(corners), exact=True)
    manifold = affordable_manifold(family)
    if manifold is not None:
        return manifold
    rng = np.random.default_rng(seed)
    searches = _SLOW_SEARCHES if family.is_slow_to_search else _SEARCHES
    policy = bare_policy(chosen.policy)
    best = cheapest_policies(family, searches, rng, start=policy)
    points = Points(chosen.confusion.counts[None], [policy].__getitem__)
    points = points.joined(family.applied(best))
    points = points.joined(family.nearby(best, _NEARBY_POINTS, rng))
    return BareManifold(family, points, exact=False)


def explorer_data(manifold: BareManifold, chosen: OperatingPoint, goal: Goal) -> Document:
    """Return what the page's script needs. The first of its points is the chosen one."""
    axes = manifold.axes
    offered, complete = _points_to_offer(manifold)
    counts = [chosen.confusion.counts, *manifold.counts(offered)]
    policies = [bare_policy(chosen.policy), *map(manifold.policy, offered)]
    costs = goal.cost_matrix(axes)
    return {
        "labels": list(map(str, axes.labels)),
        "decisions": list(map(str, axes.decisions)),
        "right": axes.right.tolist(),
        "costs": (axes.zero_one if costs is None else costs).tolist(),
        "priors": goal.shares(axes, manifold.family.events.totals).tolist(),
        "complete": complete,
        "rates": rates_of(np.array(counts)).round(_RATE_DECIMALS).tolist(),
        "policies": [_shortened(str(policy)) for policy in policies],
    }


def _points_to_offer(manifold: BareManifold) -> tuple[Ints, bool]:
    """Return indices into the manifold, and whether they hold the best policy for any costs."""
    if manifold.axes.shape == (2, 2):
        return manifold.corners, manifold.exact
    if len(manifold) <= _MOST_POINTS:
        return np.arange(len(manifold)), manifold.exact
    wrong = manifold.axes.wrong
    costs = cost_directions(wrong, _MOST_POINTS, np.random.default_rng(0))[:, wrong]
    vectors = manifold.vectors
    best = [(batch @ vectors.T).argmin(axis=1) for batch in np.array_split(costs, _COST_BATCHES)]
    return np.unique(np.concatenate(best)), False


def _shortened(description: str) -> str:
    """Return the description, cut after a whole line if it is too long."""
    if len(description) <= _LONGEST_DESCRIPTION:
        return description
    whole_lines, _, _ = description[:_LONGEST_DESCRIPTION].rpartition("\n")
    return whole_lines + "\n…"
