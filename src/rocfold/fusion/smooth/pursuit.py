"""From a goal to the costs for which a smooth fusion is fitted."""

import functools

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.fusion.chosen_table import table_over
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.smooth.search import SmoothSearch
from rocfold.fusion.table import TABLE
from rocfold.goals.by_condition import excesses_in_each
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.search.priced import priced_search

# A round takes time in proportion to the cube of the number of classes.
_MOST_CLASSES = 64
_SLOPE_STEPS = 3
# With so many events for each class, the best cuts on them are as good on new events as any.
_PLENTY_PER_CLASS = 2000


def smooth_fusion(ensemble: Ensemble, objective: Objective) -> FusedPolicy | None:
    """Return a fusion that aims at new events, or None where a search on these serves better."""
    if not _serves(ensemble, objective):
        return None
    search = SmoothSearch(ensemble)
    if objective.limits:
        return _within_limits(search, ensemble, objective)
    if objective.linear is not None:
        return search.cheapest(objective.linear)
    return _following_slopes(search, ensemble, objective)


def _within_limits(
    search: SmoothSearch, ensemble: Ensemble, objective: Objective
) -> FusedPolicy | None:
    """Return the fusion for the least prices that meet the limits, in each condition if asked."""
    counts_of = functools.partial(_counts, ensemble)

    def excesses_of(policy: FusedPolicy) -> Floats:
        return excesses_in_each(objective, ensemble.events, policy.decide(ensemble.values))

    if objective.goal.in_each_of:
        policy = priced_search(search.cheapest, counts_of, objective, excesses_of)
        if policy is not None:
            return policy
    return priced_search(search.cheapest, counts_of, objective)


def _counts(ensemble: Ensemble, policy: FusedPolicy) -> Floats:
    return ensemble.events.count(policy.decide(ensemble.values))


def _following_slopes(
    search: SmoothSearch, ensemble: Ensemble, objective: Objective
) -> FusedPolicy | None:
    """Return the best of the fusions met by taking the objective's slope as costs, in turn."""
    best = None
    least_merit = np.inf
    losses = objective.error_losses()[0]
    for step in range(_SLOPE_STEPS):
        policy = search.cheapest(losses)
        counts = _counts(ensemble, policy)
        merit = objective.merit(counts)
        if not objective.has_value(merit):
            break
        if improves(merit, least_merit):
            best = policy
            least_merit = merit
        slope = objective.losses_near(counts)
        # Averaged with those before it, because a steep slope overshoots.
        losses = slope if step == 0 else (slope + losses) / 2
    return best


def _serves(ensemble: Ensemble, objective: Objective) -> bool:
    """Return whether a smooth fusion is a better bet for new events than a search on these."""
    # Labels of a system's own have no costs to start from.
    if not all(ensemble.gives_decisions) or len(objective.axes.labels) > _MOST_CLASSES:
        return False
    if _needs_no_smoothing(ensemble):
        return False
    if objective.limits:
        # A price cannot set a cut or a few cells right at a limit.
        return objective.linear is not None and not ensemble.tunes_only_cuts
    if objective.linear is not None:
        return True
    # A slope misleads at a corner, or where rejecting can empty a ratio. Where there are only cuts
    # to tune, it errs by more than smoothing saves.
    is_smooth = objective.vectorised and not objective.measure.guides() and not objective.axes.extra
    return is_smooth and not ensemble.tunes_only_cuts


def _needs_no_smoothing(ensemble: Ensemble) -> bool:
    """Return whether the events fill the table, and leave the systems no noise worth fitting."""
    if table_over(ensemble).name != TABLE.name:
        return False
    # The free table of hard labels can be proven best.
    if ensemble.has_only_hard_labels:
        return True
    events = ensemble.events
    is_plenty = len(events) >= _PLENTY_PER_CLASS * len(events.axes.labels)
    return is_plenty and ensemble.tunes_only_cuts
