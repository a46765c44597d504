"""Limits that hold on new events with a stated confidence, the choice of the policy included.

A goal's `risk` is the chance, at most, of wrongly saying that the limits hold.
"""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.core.errors import InfeasibleError, InputError
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.folds import assign_folds
from rocfold.inference.rates import events_for_none
from rocfold.inference.shares import ShareLimit
from rocfold.search.event_family import AnyEventFamily, EventFamily
from rocfold.search.results import Member, SearchResult

# The fractions of the room under each limit that the candidates may use, safest first.
_ROOM_FRACTIONS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 1.0)
# A test at this risk asks only whether a limit is more likely to hold than not.
_EVEN_ODDS = 0.5
_ROUNDING_ERROR = 1e-9
_MOST_CLASSES_NAMED = 5


def require_enough_events(family: AnyEventFamily, goal: Goal) -> None:
    """Raise an error if even a policy that made no errors could not be shown to meet a limit."""
    events = family.events
    shares = _limits_as_shares(goal, events)
    is_unsplit = _needs_no_split(family, shares)
    assert goal.risk is not None
    for share in shares:
        if is_unsplit:
            needed = events_for_none(share.ceiling, goal.risk / len(shares))
        else:
            # Only half of the events are used for the test.
            needed = 2 * events_for_none(share.ceiling, goal.risk)
        available = share.size(events)
        if available < needed - _ROUNDING_ERROR:
            codes = np.flatnonzero(share.covered_classes)[:_MOST_CLASSES_NAMED]
            classes = " or ".join(repr(events.axes.labels[code]) for code in codes)
            raise InfeasibleError(
                f"To guarantee the limit on {share.limit.functional.name} takes at least "
                f"{needed:,.0f} independent events of class {classes}; these are worth "
                f"{available:,.0f}. Add events, ease the limit, or lower `guarantee=`."
            )


def guaranteed_search(
    family: EventFamily[Member], goal: Goal, *, is_fitted: bool = False
) -> SearchResult[Member]:
    """Return a policy, with `guaranteed` saying whether its limits are shown to hold.

    If the family's own scores were fitted to the truth, that must have been on the `tuning_half`
    alone. `is_fitted` says so, and those events then take no part in any test.
    """
    shares = _limits_as_shares(goal, family.events)
    assert goal.risk is not None
    if not _needs_no_split(family, shares):
        return _search_then_test(family, goal, shares, goal.risk)
    if is_fitted:
        family = family.take(~tuning_half(family.events, goal))
    # The limits must hold all at once, so they divide the risk among them.
    return _search_on_all_events(family, goal, shares, goal.risk / len(shares))


def tuning_half(events: Events, goal: Goal) -> Mask:
    """Return the events that may tune a policy whose guarantee the other events are to test."""
    return np.asarray(assign_folds(events, folds=2, seed=goal.seed) == 0)


def _limits_as_shares(goal: Goal, events: Events) -> list[ShareLimit]:
    """Return each of the goal's limits as a share of events, or raise if one is not."""
    shares = []
    for limit in goal.limits:
        share = ShareLimit.of(limit, events)
        if share is None or share.ceiling <= 0:
            raise InputError(
                f"`guarantee=` cannot cover the limit on {limit.functional.name}. It covers shares "
                "of events that allow some errors: any rate of one class, and, without `priors=`, "
                "pooled rates and the likes of ppv."
            )
        shares.append(share)
    return shares


def _needs_no_split(family: AnyEventFamily, shares: list[ShareLimit]) -> bool:
    """Return whether the same events can both choose the policy and test it.

    They can for one threshold, if each limit is a rate of one class. Those rates are order
    statistics, whichever threshold is then chosen.
    """
    are_class_rates = all(share.is_rate_of_one_class for share in shares)
    return family.as_thresholds() is not None and are_class_rates


def _search_on_all_events(
    family: EventFamily[Member], goal: Goal, shares: list[ShareLimit], risk_per_limit: float
) -> SearchResult[Member]:
    """Return the best policy under limits that are tightened to what the events can show."""
    ceilings = _showable_rates(shares, family.events, risk_per_limit)
    policy = _best_under(family, goal, shares, ceilings)
    return SearchResult(policy, guaranteed=_are_shown(shares, family, policy, risk_per_limit))


def _search_then_test(
    family: EventFamily[Member], goal: Goal, shares: list[ShareLimit], risk: float
) -> SearchResult[Member]:
    """Return the last candidate to pass its test, or else the last one tried, with no guarantee.

    Half of the events tune candidates under ever looser limits, and the other half test them in
    that order. Stopping at the first failure keeps the chance of any false pass within the risk.
    """
    may_tune = tuning_half(family.events, goal)
    tuning = family.take(may_tune)
    testing = family.take(~may_tune)
    room = _showable_rates(shares, testing.events, risk)
    last_passed = None
    for fraction in _ROOM_FRACTIONS:
        candidate = _best_under(tuning, goal, shares, fraction * room)
        is_promising = _are_shown(shares, tuning, candidate, _EVEN_ODDS)
        if not is_promising and last_passed is None and fraction < 1:
            # The limits are too tight for the family, as the tuning events alone can tell.
            continue
        if not _are_shown(shares, testing, candidate, risk):
            break
        last_passed = candidate
    if last_passed is None:
        return SearchResult(candidate, guaranteed=False)
    return SearchResult(last_passed, guaranteed=True)


def _showable_rates(shares: list[ShareLimit], events: Events, risk: float) -> Floats:
    return np.array([share.highest_showable_rate(events, risk) for share in shares])


def _best_under(
    family: EventFamily[Member], goal: Goal, shares: list[ShareLimit], ceilings: Floats
) -> Member:
    """Return the family's best policy, with these ceilings in place of the goal's own limits."""
    limits = tuple(
        share.at_most(max(ceiling, 0.0)) for share, ceiling in zip(shares, ceilings.tolist())
    )
    return family.search(Objective(replace(goal, limits=limits), family.events)).policy


def _are_shown(
    shares: list[ShareLimit], family: EventFamily[Member], policy: Member, risk: float
) -> bool:
    """Return whether the family's events show that the policy meets each limit, at this risk."""
    decided = family.decide(policy)
    return all(share.is_shown(family.events, decided, risk) for share in shares)
