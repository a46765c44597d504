"""Which events tune a policy, and which are kept to test its guarantee."""

import bisect

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.inference.folds import assign_folds, group_strata
from rocfold.inference.rates import events_for_none, upper_bound
from rocfold.inference.shares import ShareLimit, limits_as_shares

# Of a limited class, about this share is tested on, and at least so many events tune.
_TESTING_SHARE = 2 / 3
_FEWEST_TO_TUNE = 10
# The test is sized to spend this share of the risk, which leaves a little to spare.
_RISK_TO_SPEND = 0.85
_ROUNDING_ERROR = 1e-9


def dialled_limit(goal: Goal, events: Events) -> ShareLimit | None:
    """Return the goal's limit, if it has just one, on some of one class's wrong decisions."""
    if len(goal.limits) != 1:
        return None
    (share,) = limits_as_shares(goal, events)
    if not share.is_rate_of_one_class:
        return None
    mistake = share.as_mistake(events.axes)
    return share if mistake.wrong.any() and not mistake.wrong[mistake.right] else None


def events_needed(share: ShareLimit, goal: Goal, events: Events) -> float:
    """Return the fewest independent events with which a split can show one of the goal's limits."""
    assert goal.risk is not None
    to_test = events_for_none(share.ceiling, goal.risk)
    return 2 * to_test if dialled_limit(goal, events) is None else to_test + _FEWEST_TO_TUNE


def can_share_risk(goal: Goal, events: Events, rivals: int, *, needs_split: bool) -> bool:
    """Return whether the events can test so many rivals, each at its part of the risk."""
    assert goal.risk is not None
    for_testing = _TESTING_SHARE if needs_split else 1.0
    return all(
        for_testing * share.size_for_a_guarantee(events)
        >= events_for_none(share.ceiling, goal.risk / rivals)
        for share in limits_as_shares(goal, events)
    )


def tuning_events(events: Events, goal: Goal) -> Mask:
    """Return the events that may tune a policy whose guarantee the other events are to test.

    A limit on one class is tested on that class alone, so the other classes may tune, outside
    the groups that are tested. For any other limits it is half of the events.
    """
    share = dialled_limit(goal, events)
    if share is None:
        return np.asarray(assign_folds(events, folds=2, seed=goal.seed) == 0)
    assert goal.risk is not None
    parts = share.parts(events)
    # If each condition gets a rule of its own, they divide the risk.
    risk = goal.risk / len(parts)
    if len(parts) == 1 or events.groups is not None:
        return _not_for_testing(events, share, risk, goal.seed)
    may_tune = np.ones(len(events), dtype=np.bool_)
    for rows, part in parts:
        if len(part):
            may_tune[rows] = _not_for_testing(part, share, risk, goal.seed)
    return may_tune


def _not_for_testing(events: Events, share: ShareLimit, risk: float, seed: int) -> Mask:
    """Return the events that are left when enough are taken to test one limit on one class."""
    groups = events.group_codes
    is_covered = share.covered_classes[events.codes]
    available = share.size_for_a_guarantee(events)
    wanted = _testing_size(share.ceiling, _RISK_TO_SPEND * risk, available)
    # Whole groups are taken in a random order, until they are worth enough.
    order = _in_random_order(np.unique(groups[is_covered]), events, seed)
    places = np.full(groups.max() + 1, len(order))
    places[order] = np.arange(len(order))
    place_of = places[groups]

    def are_enough(count: int) -> bool:
        if events.weights is None and events.groups is None:
            return count >= wanted
        testing = events.take(is_covered & (place_of < count))
        return share.size_for_a_guarantee(testing) >= wanted - _ROUNDING_ERROR

    most = max(len(order) - _FEWEST_TO_TUNE, len(order) // 2)
    return np.asarray(place_of >= bisect.bisect_left(range(most), True, key=are_enough))


def _in_random_order(groups: Ints, events: Events, seed: int) -> Ints:
    """Return these groups shuffled, with those that hold a rare class spread evenly through them.

    Any part of the order then has its share of each kind, so the tuning misses no class needlessly.
    """
    rng = np.random.default_rng([seed, 2])
    order = rng.permutation(groups)
    if events.groups is None:
        return order
    strata = group_strata(events)[order]
    places = np.empty(len(order))
    for stratum in np.unique(strata):
        is_in = strata == stratum
        places[is_in] = (np.arange(is_in.sum()) + rng.random()) / is_in.sum()
    return order[np.argsort(places)]


def _testing_size(ceiling: float, risk: float, available: float) -> float:
    """Return how many events to test on: the fewest that allow some whole number of errors.

    Any more would allow no further error, and so only make the policy more cautious.
    """
    usual = _TESTING_SHARE * available
    most = int(available) - _FEWEST_TO_TUNE

    def passes(errors: int, size: float) -> bool:
        return bool(upper_bound(errors / size, size, risk) <= ceiling)

    def fewest_for(errors: int) -> int:
        sizes = range(errors + 1, max(most + 1, errors + 1))
        return errors + 1 + bisect.bisect_left(sizes, True, key=lambda size: passes(errors, size))

    if most < 1 or not passes(0, usual):
        return events_for_none(ceiling, risk)
    too_many = bisect.bisect_left(range(int(usual)), True, key=lambda k: not passes(k, usual))
    sizes = [fewest_for(errors) for errors in (max(too_many - 1, 0), too_many)]
    return min(sizes, key=lambda size: (size > most, abs(size - usual)))
