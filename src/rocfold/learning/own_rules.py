"""A rule of its own for each condition, under limits that must hold in each."""

from dataclasses import replace
from typing import cast

import numpy as np

from rocfold.conditional.family import ByConditionFamily
from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.families.fitted.pricing import MOST_PRICED_LIMITS
from rocfold.goals.by_condition import values_where_defined
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.dialling import boldest_shown
from rocfold.inference.guarantee_split import dialled_limit
from rocfold.inference.rates import events_for_none
from rocfold.inference.shares import ShareLimit
from rocfold.learning.score_fusion import FusedScores, with_margins
from rocfold.policies.base import BarePolicy
from rocfold.policies.transformed import TransformedPolicy
from rocfold.search.results import SearchResult

# A condition is too small to be bolder than the others if a limit allows it fewer errors than
# this, or, for a limit that is no share of events, if it has fewer events than this.
_FEWEST_ERRORS = 3
_FEWEST_EVENTS = 100


def with_own_rules(
    scores: FusedScores, goal: Goal, if_unseen: BarePolicy
) -> SearchResult[TransformedPolicy] | None:
    """Return the policy with a rule for each condition, or None if one rule must serve them all."""
    family = cast(ByConditionFamily, scores.family)
    guaranteed = None
    if goal.risk is None:
        rules = _priced_rules(scores, goal.with_limits_in_each(()))
    else:
        rules, guaranteed = _dialled_rules(scores, goal)
    if not rules:
        return None
    return SearchResult(family.with_rules(if_unseen, rules, if_unseen), guaranteed=guaranteed)


def _priced_rules(scores: FusedScores, pooled: Goal) -> dict[int, BarePolicy]:
    """Return each condition's rule: the goal's costs, and the least price on each of its limits."""
    own = scores.family
    unseen = scores.unseen_family
    objective = Objective(pooled, own.events)
    if objective.limit_forms is None or len(objective.limit_forms) > MOST_PRICED_LIMITS:
        return {}
    rules = unseen.least_cost_rules
    shared_costs = rules.implied_costs(Objective(with_margins(pooled, own.events), own.events))
    shared_counts = rules.counts(rules.rule_for(shared_costs))
    plain_costs = rules.as_costs(objective.without_limits().losses_near(shared_counts))
    by_condition = {}
    for code, rows, events in own.events.in_each_condition():
        costs = shared_costs if _is_small(events, pooled) else plain_costs
        exact = Objective(pooled, events)
        cautious = Objective(with_margins(pooled, events), events)
        # As for any fitted policy, the limits must in the end be met as the policy is applied.
        for tuning, aim in ((unseen, cautious), (own, cautious), (own, exact)):
            rule = own.simplified(tuning.least_cost_rules.rule_within(costs, aim, rows, events))
            decided = rule.decide({own.rules.source.name: own.rules.outputs[rows]})
            if _meets_limits(exact, events.count(decided)):
                break
        by_condition[code] = rule
    return by_condition


def _is_small(events: Events, goal: Goal) -> bool:
    for limit in goal.limits:
        share = ShareLimit.of(limit, events)
        if share is None and len(events) < _FEWEST_EVENTS:
            return True
        if share is not None and share.ceiling * share.size(events) < _FEWEST_ERRORS:
            return True
    return False


def _meets_limits(objective: Objective, counts: Floats) -> bool:
    """Return whether a confusion breaks none of the limits that can be judged on it."""
    for limit, measure in objective.limits:
        value = values_where_defined(measure, counts)
        if not np.isnan(value) and limit.excess(value) > 0:
            return False
    return True


def _dialled_rules(scores: FusedScores, goal: Goal) -> tuple[dict[int, BarePolicy], bool]:
    """Return each condition's boldest rule that is shown to meet the limit, and whether all are.

    Any of the rules may be the one that is wrongly passed, so they divide the risk among them.
    """
    family = scores.unseen_family
    events = family.events
    share = dialled_limit(goal, events)
    assert goal.risk is not None and events.conditions is not None
    if share is None:
        return {}, False
    risk = goal.risk / len(events.conditions.table)
    if share.size_for_a_guarantee(events.take(~scores.seen)) < events_for_none(share.ceiling, risk):
        return {}, False
    tuning = family.take(scores.seen)
    # A dial only makes a rule safer, so each starts from the best one without the limit.
    start = tuning.search(Objective(replace(goal, limits=(), risk=None), tuning.events)).policy.then
    dial = start.dial(share.as_mistake(events.axes), tuning.rules.values)
    if dial is None:
        return {}, False
    rules = {}
    are_shown = []
    in_one = replace(share, limit=replace(share.limit, in_each=False))
    for code, rows, _ in events.in_each_condition():
        part = family.rules.take(rows)
        rules[code], is_shown = boldest_shown(dial, part, in_one, ~scores.seen[rows], risk)
        are_shown.append(is_shown)
    return rules, all(are_shown)
