"""The points that the page's cost explorer chooses among, and the costs that it starts from."""

from typing import Any

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.core.axes import Axes
from rocfold.families.fitted.family import FittedFamily
from rocfold.goals.goal import Goal
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.building import affordable_manifold, cheapest_policies, cost_directions
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.base import BarePolicy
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
# The factors by which a reader is likely to change a class's costs or prior, or a single cost.
_CLASS_FACTORS = (0.1, 0.3, 0.5, 2, 3, 5, 10, 30, 100)
_CELL_FACTORS = (3, 10, 30)
# The deviation of the logarithms of the factors, when every cost is changed at once.
_EDIT_SPREAD = 1.0
# The points are priced for a batch of costs at a time, to save memory.
_COST_BATCHES = 40
_RATE_DECIMALS = 12
# In characters.
_LONGEST_DESCRIPTION = 1500


def manifold_for_page(
    family: AnyFamily, chosen: OperatingPoint, seed: int, goal: Goal | None = None
) -> BareManifold:
    """Return a manifold that is quick to build: for thresholds, only their hull.

    If it must be a sample, the chosen point is always among the points seen. With the `goal`, a
    fitted family's sample has the least-cost rules for likely changes to that goal's costs.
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
    if goal is not None and isinstance(family, FittedFamily):
        # Here the rule for given costs takes no search, so it is as quick as a random one.
        nearby = _rules_for(family, _likely_edits(family, goal, rng), policy)
    else:
        nearby = family.nearby(best, _NEARBY_POINTS, rng)
    return BareManifold(family, points.joined(nearby), exact=False)


def _rules_for(family: AnyFamily, edits: list[Floats], start: BarePolicy) -> Points[Any]:
    return family.applied([family.cheapest(prices, start).policy for prices in edits])


def _likely_edits(family: AnyFamily, goal: Goal, rng: np.random.Generator) -> list[Floats]:
    """Return prices on the rates: the explorer's first, and then those that a reader may try."""
    axes = family.events.axes
    prices = _first_costs(goal, axes) * goal.shares(axes, family.events.totals)[:, None]
    changes: list[tuple[tuple[int, ...], float]] = []
    changes += [((truth,), factor) for truth in range(len(prices)) for factor in _CLASS_FACTORS]
    changes += [(tuple(cell), factor) for cell in np.argwhere(prices) for factor in _CELL_FACTORS]
    edits = [prices]
    for place, factor in changes:
        edited = prices.copy()
        edited[place] *= factor
        edits.append(edited)
    while len(edits) < _NEARBY_POINTS:
        edits.append(prices * rng.lognormal(sigma=_EDIT_SPREAD, size=prices.shape))
    return edits


def _first_costs(goal: Goal, axes: Axes) -> Floats:
    """Return the costs that the explorer starts from."""
    costs = goal.cost_matrix(axes)
    return axes.zero_one if costs is None else costs


def explorer_data(manifold: BareManifold, chosen: OperatingPoint, goal: Goal) -> Document:
    """Return what the page's script needs. The first of its points is the chosen one."""
    axes = manifold.axes
    offered, complete = _points_to_offer(manifold)
    counts = [chosen.confusion.counts, *manifold.counts(offered)]
    policies = [bare_policy(chosen.policy), *map(manifold.policy, offered)]
    return {
        "labels": list(map(str, axes.labels)),
        "decisions": list(map(str, axes.decisions)),
        "right": axes.right.tolist(),
        "costs": _first_costs(goal, axes).tolist(),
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
