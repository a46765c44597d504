"""Limits that hold on new events with a stated confidence, the choice of the policy included."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.errors import InfeasibleError, InputError
from rocfold.core.events import Events
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.folds import assign_folds
from rocfold.inference.rates import events_for_none
from rocfold.inference.shares import Share
from rocfold.search.event_family import AnyEventFamily
from rocfold.search.results import SearchResult

# The shares of the room under each limit that the candidates may use, safest first.
_STEPS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 1.0)


def _shares(goal: Goal, events: Events) -> list[Share]:
    shares = []
    for limit in goal.limits:
        if (share := Share.of(limit, events)) is None or share.ceiling <= 0:
            raise InputError(
                f"`guarantee=` cannot cover the limit on {limit.functional.name}. It covers shares "
                "of events that allow some errors: any rate of one class, and, without `priors=`, "
                "pooled rates and the likes of ppv."
            )
        shares.append(share)
    return shares


def _needs_no_split(family: AnyEventFamily, shares: list[Share]) -> bool:
    """One threshold's rates are order statistics, whichever threshold is then chosen."""
    one_class = all(own.whole_classes and own.among.any(axis=1).sum() == 1 for own in shares)
    return family.as_thresholds() is not None and one_class


def require_enough_events(family: AnyEventFamily, goal: Goal) -> None:
    events = family.events
    shares = _shares(goal, events)
    unsplit = _needs_no_split(family, shares)
    assert goal.risk is not None
    for share in shares:
        needed = events_for_none(share.ceiling, goal.risk / (len(shares) if unsplit else 1))
        needed *= 1 if unsplit else 2
        if share.size(events) < needed - 1e-9:
            classes = np.flatnonzero(share.among.any(axis=1))
            which = " or ".join(repr(events.axes.labels[code]) for code in classes[:5])
            raise InfeasibleError(
                f"To guarantee the limit on {share.limit.functional.name} takes at least "
                f"{needed:,.0f} independent events of class {which}; these are worth "
                f"{share.size(events):,.0f}. Add events, ease the limit, or lower `guarantee=`."
            )


def guaranteed_search(family: AnyEventFamily, goal: Goal) -> SearchResult[Any]:
    """A policy whose `guaranteed` says whether its limits are shown to hold."""
    events, risk = family.events, goal.risk
    shares = _shares(goal, events)
    assert risk is not None

    def search(on: AnyEventFamily, ceilings: Floats) -> Any:
        limits = tuple(
            own.at_most(max(ceiling, 0.0)) for own, ceiling in zip(shares, ceilings.tolist())
        )
        return on.search(Objective(replace(goal, limits=limits), on.events)).policy

    def is_shown(policy: Any, on: AnyEventFamily, risk: float) -> bool:
        decided = on.decide(policy)
        return all(own.is_shown(on.events, decided, risk) for own in shares)

    if _needs_no_split(family, shares):
        risk /= len(shares)
        policy = search(family, np.array([own.showable(events, risk) for own in shares]))
        return SearchResult(policy, guaranteed=is_shown(policy, family, risk))

    # Half of the events order the candidates, and the other half test them in that order. Stopping
    # at the first failure keeps the chance of any false pass within the risk.
    held = assign_folds(events, 2, goal.seed) == 1
    tuning, testing = family.take(~held), family.take(held)
    room, passed = np.array([own.showable(testing.events, risk) for own in shares]), None
    for step in _STEPS:
        policy = search(tuning, step * room)
        if not is_shown(policy, tuning, 0.5) and passed is None and step < 1:
            # Too tight for the family, as the tuning events alone can tell.
            continue
        if not is_shown(policy, testing, risk):
            break
        passed = policy
    return SearchResult(passed or policy, guaranteed=passed is not None)
