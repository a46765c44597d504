"""A guarantee by one order statistic: a policy's dial is turned until the testing events pass it.

The path is fixed before those events are looked at, and the rate only falls along it. So if the
policy that is reached breaks the limit, then so did the safest policy that does, and that one too
passed the test. The chance of that is within the risk.
"""

import bisect
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Mask
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.inference.shares import ShareLimit
from rocfold.policies.base import BarePolicy
from rocfold.policies.dial import Dial
from rocfold.search.event_family import AnyEventFamily

# A dial only makes a policy safer, so the policy starts this many standard errors beyond the limit.
_HEAD_START = 1.5
# Rounding may undo a gap between two events, so up to so many gaps are tried.
_GAPS_TO_TRY = 4


def goal_to_start_from(goal: Goal, share: ShareLimit, tuning: Events) -> Goal:
    """Return the goal, without its guarantee, for the policy that a dial starts from."""
    ceiling = share.ceiling
    size = max(share.size(tuning), 1)
    beyond = _HEAD_START * math.sqrt(ceiling * (1 - ceiling) / size) + 1 / size
    lenient = min(ceiling + beyond, (1 + ceiling) / 2)
    return replace(goal, limits=(share.at_most(lenient),), risk=None)


def boldest_shown(
    dial: Dial[BarePolicy], family: AnyEventFamily, share: ShareLimit, is_testing: Mask, risk: float
) -> tuple[BarePolicy, bool]:
    """Return the first policy on the dial that is shown to meet the limit, and whether one was.

    If none is, the policy is the first that makes as few mistakes as any.
    """
    events = family.events
    is_tested = share.covered_classes[events.codes] & is_testing

    def passes(is_bad: Mask) -> bool:
        # The limit must also be met on all the events, as any policy's is.
        is_met = all(
            _rate_of(is_bad[rows], share, part) <= share.ceiling
            for rows, part in share.parts(events)
        )
        return is_met and share.is_shown_by(events, is_tested, is_bad, risk)

    return _first_to_pass(passes, dial, family, share)


def turned_to_rate(
    dial: Dial[BarePolicy], family: AnyEventFamily, share: ShareLimit, rate: float
) -> BarePolicy:
    """Return the first policy on the dial that has at most this rate on the family's events."""

    def passes(is_bad: Mask) -> bool:
        return _rate_of(is_bad, share, family.events) <= rate

    return _first_to_pass(passes, dial, family, share)[0]


def _rate_of(is_bad: Mask, share: ShareLimit, events: Events) -> float:
    weights = events.weights_or_ones * share.covered_classes[events.codes]
    return float(weights[is_bad].sum() / (weights.sum() or 1))


def _first_to_pass(
    passes: Callable[[Mask], bool],
    dial: Dial[BarePolicy],
    family: AnyEventFamily,
    share: ShareLimit,
) -> tuple[BarePolicy, bool]:
    """Return the first policy whose mistakes pass, or else the safest, and whether it passed."""
    codes = family.events.codes
    settings = dial.margins(family.values).settings

    def passes_as_applied(policy: BarePolicy) -> bool:
        return passes(share.bad[codes, family.decide(policy)])

    if passes(settings >= 0):
        return dial.start, passes_as_applied(dial.start)
    can_change = (settings >= 0) & (settings < np.inf)
    stops = np.unique(settings[can_change & share.covered_classes[codes]])
    if not len(stops):
        return dial.start, False
    first_passed = bisect.bisect_left(stops, True, key=lambda stop: passes(settings > stop))
    is_reached = first_passed < len(stops)
    stop = stops[first_passed if is_reached else -1]
    # The policy lies in a gap between two events, so that rounding changes no decision.
    lows = np.unique(settings[can_change & (settings >= stop)])
    highs = np.append(lows[1:], 2 * lows[-1] or 1.0)
    for low, high in zip(lows[:_GAPS_TO_TRY].tolist(), highs[:_GAPS_TO_TRY].tolist()):
        policy = dial.policy_between(low, high)
        if not is_reached:
            break
        if passes_as_applied(policy):
            return policy, True
    return policy, False
