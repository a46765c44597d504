"""Limits that hold on new events with a stated confidence, the choice of the policy included.

A goal's `risk` is the chance, at most, of wrongly saying that the limits hold.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.core.conditions import in_words
from rocfold.core.errors import InfeasibleError
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.goals.objective import INFEASIBLE, Objective
from rocfold.inference.dialling import boldest_shown, goal_to_start_from, turned_to_rate
from rocfold.inference.guarantee_split import dialled_limit, events_needed, tuning_events
from rocfold.inference.rates import events_for_none
from rocfold.inference.shares import ShareLimit, limits_as_shares
from rocfold.search.event_family import AnyEventFamily, EventFamily
from rocfold.search.in_each import search_in_each
from rocfold.search.results import Member, SearchResult

# The fractions of the room under each limit that the candidates may use, safest first.
_ROOM_FRACTIONS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 1.0)
# A test at this risk asks only whether a limit is more likely to hold than not.
_EVEN_ODDS = 0.5
_ROUNDING_ERROR = 1e-9
_MOST_CLASSES_NAMED = 5
# With weights or groups, a ceiling that fails its test is lowered by this factor, up to so often.
_TIGHTENING = 0.9
_MOST_TIGHTENINGS = 40


def require_enough_events(family: AnyEventFamily, goal: Goal) -> None:
    """Raise an error if even a policy that made no errors could not be shown to meet a limit."""
    events = family.events
    shares = limits_as_shares(goal, events)
    is_unsplit = _needs_no_split(family, shares) and not goal.chooses_before_testing
    assert goal.risk is not None
    for share in shares:
        if is_unsplit:
            needed = events_for_none(share.ceiling, goal.risk / len(shares))
        else:
            needed = events_needed(share, goal, events)
        available = share.size_for_a_guarantee(events)
        if available < needed - _ROUNDING_ERROR:
            codes = np.flatnonzero(share.covered_classes)[:_MOST_CLASSES_NAMED]
            classes = " or ".join(repr(events.axes.labels[code]) for code in codes)
            raise InfeasibleError(
                f"To guarantee the limit on {share.limit.functional.name} takes at least "
                f"{needed:,.0f} independent events of class {classes}{_where(share, events)} worth "
                f"{available:,.0f}. Add events, ease the limit, or lower `guarantee=`."
            )
    if not is_unsplit:
        _require_each_class_to_tune(events, goal)


def _where(share: ShareLimit, events: Events) -> str:
    """Return the words that lead to the size of the smallest part in which a limit must hold."""
    if not share.limit.in_each or events.conditions is None:
        return "; these are"
    sizes = [share.size_for_a_guarantee(part) for _, part in share.parts(events)]
    smallest = events.conditions.table.named(int(np.argmin(sizes)))
    return f" in each condition; those of {in_words(smallest)} are"


def _require_each_class_to_tune(events: Events, goal: Goal) -> None:
    """Raise an error if all of some class is in the groups that test the guarantee."""
    if events.groups is None:
        return
    is_absent = (events.sizes > 0) & (events.take(tuning_events(events, goal)).sizes == 0)
    if is_absent.any():
        label = events.axes.labels[int(is_absent.argmax())]
        raise InfeasibleError(
            f"Class {label!r} is in too few groups: the guarantee must be tested on groups that "
            "did not tune the policy, and none with that class is left for tuning. Add groups, "
            "ease the limit, or lower `guarantee=`."
        )


def guaranteed_search(
    family: EventFamily[Member],
    goal: Goal,
    *,
    is_fitted: bool = False,
    propose: Callable[[Mask, Goal], Member | None] | None = None,
) -> SearchResult[Member]:
    """Return a policy, with `guaranteed` saying whether its limits are shown to hold.

    If the family's own scores were fitted to the truth, that must have been on the `tuning_events`
    alone. `is_fitted` says so, and those events then take no part in any test. `propose` may fit a
    policy for some rows and a goal, in place of the family's search.
    """
    events = family.events
    shares = limits_as_shares(goal, events)
    assert goal.risk is not None
    needs_no_split = _needs_no_split(family, shares)
    # The limits must hold all at once, so they divide the risk among them.
    risk_per_limit = goal.risk / len(shares)
    if needs_no_split and not is_fitted and not goal.chooses_before_testing:
        return _search_on_all_events(family, goal, shares, risk_per_limit)
    may_tune = tuning_events(events, goal)
    if dialled_limit(goal, events) is not None:
        return _tune_then_dial(family, goal, may_tune, propose)
    if needs_no_split:
        return _search_on_all_events(family.take(~may_tune), goal, shares, risk_per_limit)
    return _search_then_test(family, goal, may_tune)


def _needs_no_split(family: AnyEventFamily, shares: list[ShareLimit]) -> bool:
    """Return whether the same events can both choose the policy and test it.

    They can for one threshold, if each limit is a rate of one class. Those rates are order
    statistics, whichever threshold is then chosen. And they can if there is nothing to choose.
    """
    if family.as_thresholds() is not None:
        return all(share.is_rate_of_one_class for share in shares)
    return family.size() == 1


def _search_on_all_events(
    family: EventFamily[Member], goal: Goal, shares: list[ShareLimit], risk_per_limit: float
) -> SearchResult[Member]:
    """Return the best policy under limits that are tightened to what the events can show."""
    events = family.events
    ceilings = _showable_rates(shares, events, risk_per_limit)
    # For equal, independent events, the first ceilings are exact.
    is_exact = events.weights is None and events.groups is None
    for _ in range(1 if is_exact else _MOST_TIGHTENINGS):
        policy = _best_under(family, goal, shares, ceilings)
        decided = family.decide(policy)
        are_shown = np.array([share.is_shown(events, decided, risk_per_limit) for share in shares])
        if are_shown.all():
            return SearchResult(policy, guaranteed=True)
        ceilings = np.where(are_shown[:, None], ceilings, _TIGHTENING * ceilings)
    return SearchResult(policy, guaranteed=False)


def _tune_then_dial(
    family: EventFamily[Member],
    goal: Goal,
    may_tune: Mask,
    propose: Callable[[Mask, Goal], Member | None] | None,
) -> SearchResult[Member]:
    """Return a policy that is tuned on some events, and made safer until the others pass it."""
    events = family.events
    (share,) = limits_as_shares(goal, events)
    assert goal.risk is not None
    tuning = family.take(may_tune)
    lenient = goal_to_start_from(_at_shares_of(events, goal), share, tuning.events)
    showable = max(share.highest_showable_rate(events.take(~may_tune), goal.risk), 0.0)

    def tuned_for(aim: Goal) -> Member:
        proposed = None if propose is None else propose(may_tune, aim)
        return tuning.search(Objective(aim, tuning.events)).policy if proposed is None else proposed

    # If the first policy has no dial, one that is tuned to be safer still may.
    safer = [replace(lenient, limits=(share.at_most(rate),)) for rate in (showable, 0.0)]
    for start in map(tuned_for, (lenient, *safer)):
        dial = start.dial(share.as_mistake(events.axes), tuning.values)
        if dial is not None:
            break
    if dial is None:
        # It is not sure to pass its test, so any rival that has a dial comes first.
        merit = INFEASIBLE if goal.chooses_before_testing else None
        return replace(_search_then_test(family, goal, may_tune), merit_before_testing=merit)
    policy, is_shown = boldest_shown(dial, family, share, ~may_tune, goal.risk)
    result = SearchResult(cast(Member, policy), guaranteed=is_shown)
    if not goal.chooses_before_testing:
        return result
    # The dial is likely to end near the rate that the test allows, which few events show poorly.
    likely = [start, cast(Member, turned_to_rate(dial, tuning, share, showable))]
    objective = Objective(lenient, tuning.events)
    merits = [objective.merit(tuning.counts(policy)) for policy in likely]
    return replace(result, merit_before_testing=float(np.mean(merits)))


def _at_shares_of(events: Events, goal: Goal) -> Goal:
    """Return the goal at these events' class shares, which the tuning events need not have."""
    if not goal.functional.takes_priors:
        return goal
    shares = events.totals / events.totals.sum()
    priors = dict(zip(events.axes.labels, shares.tolist()))
    return replace(goal, functional=goal.functional.with_priors(priors))


def _search_then_test(
    family: EventFamily[Member], goal: Goal, may_tune: Mask
) -> SearchResult[Member]:
    """Return the last candidate to pass its test, or else the last one tried, with no guarantee.

    Some events tune candidates under ever looser limits, and the others test them in that order.
    Stopping at the first failure keeps the chance of any false pass within the risk.
    """
    shares = limits_as_shares(goal, family.events)
    assert goal.risk is not None
    tuning = family.take(may_tune)
    testing = family.take(~may_tune)
    room = _showable_rates(shares, testing.events, goal.risk)
    goal_of_tuning = _at_shares_of(family.events, goal)
    last_passed = None
    for fraction in _ROOM_FRACTIONS:
        candidate = _best_under(tuning, goal_of_tuning, shares, fraction * room)
        is_promising = _are_shown(shares, tuning, candidate, _EVEN_ODDS)
        if not is_promising and last_passed is None and fraction < 1:
            # The limits are too tight for the family, as the tuning events alone can tell.
            continue
        if not _are_shown(shares, testing, candidate, goal.risk):
            break
        last_passed = candidate
    if last_passed is None:
        return SearchResult(candidate, guaranteed=False)
    return SearchResult(last_passed, guaranteed=True)


def _showable_rates(shares: list[ShareLimit], events: Events, risk: float) -> Floats:
    """Return a row for each limit, with a rate for each of the parts in which it must hold."""
    return np.array(
        [
            [share.highest_showable_rate(part, risk) for _, part in share.parts(events)]
            for share in shares
        ]
    )


def _best_under(
    family: EventFamily[Member], goal: Goal, shares: list[ShareLimit], ceilings: Floats
) -> Member:
    """Return the family's best policy, with these ceilings in place of the goal's own limits."""
    limits = tuple(map(ShareLimit.at_most_in_parts, shares, np.maximum(ceilings, 0.0)))
    aim = replace(goal, limits=limits)
    if family.as_thresholds() is None:
        # The callers try ever tighter ceilings themselves, and test each condition.
        return family.search(Objective(aim, family.events)).policy
    return search_in_each(family, aim).policy


def _are_shown(
    shares: list[ShareLimit], family: EventFamily[Member], policy: Member, risk: float
) -> bool:
    """Return whether the family's events show that the policy meets each limit, at this risk."""
    decided = family.decide(policy)
    return all(share.is_shown(family.events, decided, risk) for share in shares)
