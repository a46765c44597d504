"""The policies that the explorer chooses among, each with its true confusion.

A page holds no event, so it cannot judge a policy that it was not given.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.families.bayes.family import BayesFamily, gives_probabilities
from rocfold.families.bayes.many_rules import ManyRules, rules_for
from rocfold.families.fitted.family import FittedFamily
from rocfold.families.system import SystemFamily
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rule_set import RuleSetFamily
from rocfold.fusion.smooth.other_costs import fusions_for
from rocfold.goals.goal import Goal
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.policies.base import BarePolicy
from rocfold.report.explorer.likely_costs import likely_prices, prices_for_constants
from rocfold.search.abilities import Thresholds
from rocfold.search.family import AnyFamily
from rocfold.search.results import Points

# Least-cost rules: the page has room for so many of their cells, and their judging takes about so
# many events × rules × decisions. Neither is allowed to leave fewer than the fewest.
_MOST_RULE_CELLS = 80_000
_MOST_RULE_WORK = 30_000_000
_FEWEST_RULES = 400
_MOST_RULES = 5000
# Thresholds on fitted probabilities are offered at these log odds.
_LOG_ODDS = np.linspace(-14, 14, 561)
_TABLES_TRIED = 800
_FIRST_TABLES = 50
_MOST_LISTED = 2000
# Of a larger manifold, the points are offered that are cheapest for any of so many costs.
_COSTS_TRIED = 6000
_COSTS_AT_ONCE = 100


@dataclass(frozen=True, eq=False)
class Offers:
    """Policies with their confusions, the most useful first.

    They are `complete` if they hold the cheapest of the family for any costs. `expected` has their
    rates if the probabilities were true, where there are any. If they differ only in a matrix,
    they are also given as `rules`. With a `fitted` family they are the rules after its transform.
    """

    points: Points[Any]
    complete: bool = False
    expected: Floats | None = None
    rules: ManyRules | None = None
    fitted: FittedFamily | None = None

    def deployable(self, index: int) -> BarePolicy:
        """Return one of the policies, with any transform that it follows."""
        rule: BarePolicy = self.points.policy_at(index)
        return rule if self.fitted is None else self.fitted.followed_by(rule)

    @property
    def say_of_counts(self) -> float:
        """How far the choice goes by the counted cost, and not by the expected one.

        The least counted cost among thousands of policies is largely luck, and does worse on new
        events. A fitted transform's probabilities are the guide. Those of a system alone,
        or of a table's cells, are rougher, and only temper the counts.
        """
        return 0.0 if self.fitted is not None else 0.7


def offers_for_new_events(
    family: AnyFamily, chosen: BarePolicy, goal: Goal, keeps_family: bool, share: float
) -> Offers | None:
    """Return policies that follow from the costs, if a new run would aim at new events too.

    `keeps_family` says that the user asked for this very kind of policy. `share` is how much of
    the page's room for least-cost rules is theirs.
    """
    if isinstance(family, RuleSetFamily) and not keeps_family:
        return _tables(family, cast(FusedPolicy, chosen), goal)
    if isinstance(family, FittedFamily):
        thresholds = family.rules.as_thresholds()
        if thresholds is not None:
            return _fitted_thresholds(family, thresholds)
        return _rules(family.least_cost_rules, goal, family, share)
    axes = family.events.axes
    if not isinstance(family, SystemFamily) or not gives_probabilities(family.system):
        return None
    if len(axes.library) == 2 or not axes.in_library.all():
        return None
    if keeps_family and family.policy_type is not BayesFamily.policy_type:
        return None
    return _rules(BayesFamily(family.events, family.system), goal, None, share)


def _rules(family: BayesFamily, goal: Goal, fitted: FittedFamily | None, share: float) -> Offers:
    events = family.events
    classes, decisions = events.axes.shape
    room = _MOST_RULE_CELLS // (classes * decisions)
    affordable = _MOST_RULE_WORK // (len(events) * decisions)
    count = int(share * max(min(room, affordable, _MOST_RULES), _FEWEST_RULES))
    rng = np.random.default_rng(goal.seed)
    likely = likely_prices(goal, events.axes, events.totals, count, rng)
    rules = rules_for(family, np.concatenate([likely, prices_for_constants(events.axes)]))
    points = Points(rules.counts, rules.rule_at)
    return Offers(points, expected=rules.expected, rules=rules, fitted=fitted)


def _tables(family: RuleSetFamily, chosen: FusedPolicy, goal: Goal) -> Offers | None:
    """Return pooled tables, unless the fusions are few enough for every one to be offered."""
    events = family.events
    if events.axes.shape == (2, 2) and family.frontier() is not None:
        return None
    rng = np.random.default_rng(goal.seed)
    likely = likely_prices(goal, events.axes, events.totals, _TABLES_TRIED, rng)
    # The searches are for the first of the prices, and the constants must not be cut off.
    constants = prices_for_constants(events.axes)
    prices = np.insert(likely, _FIRST_TABLES, constants, axis=0)
    fusions = fusions_for(family.members[-1].ensemble, chosen, prices)
    points = Points(np.array([each.counts for each in fusions]), lambda at: fusions[at].policy)
    return Offers(points, expected=np.array([each.expected for each in fusions]))


def _fitted_thresholds(family: FittedFamily, thresholds: Thresholds) -> Offers:
    """Return thresholds on the log odds, from no alarms to all."""
    from scipy.special import expit

    sweep = thresholds.sweep
    positive = thresholds.positive
    reached = np.searchsorted(-sweep.levels, -_LOG_ODDS, side="right")
    places = np.unique([0, *reached, len(sweep.levels)])
    _, factors = family.least_cost_rules.calibrated()
    log_odds = sweep.levels + np.log(factors[positive] / factors[1 - positive])
    weights = np.diff(sweep.false_alarms + sweep.hits)
    expected = np.empty((len(places), 2, 2))
    for truth, sign in ((positive, 1), (1 - positive, -1)):
        alarms = np.r_[0, np.cumsum(weights * expit(sign * log_odds))]
        expected[:, truth, positive] = alarms[places]
        expected[:, truth, 1 - positive] = alarms[-1] - alarms[places]
    return Offers(
        thresholds.points(places), expected=np.nan_to_num(rates_of(expected)), fitted=family
    )


def manifold_offers(manifold: BareManifold, goal: Goal) -> Offers:
    """Return the points of a manifold that can be the cheapest."""
    complete = manifold.exact
    if manifold.axes.shape == (2, 2):
        places = manifold.corners
    elif manifold.exact and len(manifold) <= _MOST_LISTED:
        places = np.arange(len(manifold))
    else:
        places = _often_cheapest(manifold, goal)[:_MOST_LISTED]
        complete = False
    points = Points(manifold.counts(places), lambda index: manifold.policy(places[index]))
    return Offers(points, complete)


def _often_cheapest(manifold: BareManifold, goal: Goal) -> Ints:
    """Return the indices of the points that are cheapest for some likely costs, commonest first."""
    axes = manifold.axes
    rng = np.random.default_rng(goal.seed)
    likely = likely_prices(goal, axes, manifold.family.events.totals, _COSTS_TRIED, rng)
    rates = manifold.rates().reshape(len(manifold), -1)

    def cheapest(prices: Floats) -> Ints:
        return np.asarray((prices.reshape(len(prices), -1) @ rates.T).argmin(axis=1))

    batches = np.array_split(likely, _COSTS_TRIED // _COSTS_AT_ONCE)
    wins = np.bincount(np.concatenate(list(map(cheapest, batches))), minlength=len(manifold))
    # The nearest to each constant decision comes first, so that it is never cut off.
    wins[cheapest(prices_for_constants(axes))] = _COSTS_TRIED
    return np.argsort(-wins, kind="stable")[: np.count_nonzero(wins)]
