"""A manifold that is quick enough to build for a page's pictures and its explorer."""

import numpy as np

from rocfold import kernels
from rocfold.families.bayes.many_rules import ManyRules
from rocfold.families.fitted.family import FittedFamily
from rocfold.goals.goal import Goal
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.building import affordable_manifold, cheapest_policies
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.public import bare_policy
from rocfold.report.explorer.likely_costs import likely_prices
from rocfold.runtime.threads import run_each
from rocfold.search.family import AnyFamily
from rocfold.search.results import Points

# A sampled manifold has the best policies for so many costs, and so many random ones near them.
_SEARCHES = 120
_SLOW_SEARCHES = 16
_NEARBY_POINTS = 400
_RULES_SIFTED = 1500


def manifold_for_page(
    family: AnyFamily, chosen: OperatingPoint, goal: Goal, is_explored: bool = False
) -> BareManifold:
    """Return the family's manifold; for thresholds, only their hull.

    If it must be a sample, the chosen point is always among the points seen. A sample that
    `is_explored` is also where the explorer finds its policies.
    """
    thresholds = family.as_thresholds()
    if thresholds is not None:
        corners = kernels.curves.upper_hull(thresholds.sweep.false_alarms, thresholds.sweep.hits)
        return BareManifold(family, thresholds.points(corners), exact=True)
    manifold = affordable_manifold(family)
    if manifold is not None:
        return manifold
    rng = np.random.default_rng(goal.seed)
    searches = _SLOW_SEARCHES if family.is_slow_to_search else _SEARCHES
    policy = bare_policy(chosen.policy)
    best = cheapest_policies(family, searches // 2, rng, start=policy)
    if is_explored:
        # As many searches again are for costs near the goal's own.
        likely = likely_prices(goal, family.events.axes, family.events.totals, len(best), rng)
        start = best[0]
        best += run_each(lambda prices: family.cheapest(prices, start).policy, list(likely))
    points = Points(chosen.confusion.counts[None], [policy].__getitem__)
    points = points.joined(family.applied(best))
    return BareManifold(
        family, points.joined(family.nearby(best, _NEARBY_POINTS, rng)), exact=False
    )


def manifold_of_rules(family: FittedFamily, rules: ManyRules) -> BareManifold:
    """Return the sample of a fitted family's manifold that some least-cost rules give."""
    points = Points(
        rules.counts[:_RULES_SIFTED], lambda index: family.followed_by(rules.rule_at(index))
    )
    return BareManifold(family, points, exact=False)
