"""The learner that fuses the systems' scores into probabilities, and decides from those."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.core.systems import System
from rocfold.families.fitted.family import FittedFamily
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.folds import assign_folds, fold_shortfall
from rocfold.inference.guarantee import guaranteed_search
from rocfold.inference.guarantee_split import tuning_events
from rocfold.inference.shares import ShareLimit
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner, judged, merit_of
from rocfold.policies.base import BarePolicy
from rocfold.policies.transformed import TransformedPolicy
from rocfold.runtime.caching import cached_property
from rocfold.search.in_each import search_in_each
from rocfold.search.results import SearchResult
from rocfold.transforms.fitting import FittedFusion, fit_score_fusion
from rocfold.transforms.score_fusion import ScoreFusion

MAX_SYSTEMS = 64
INNER_FOLDS = 5
# With fewer groups than this, folds of whole groups would say nothing, so they are ignored.
_FEWEST_GROUPS = 3
# A class that is never to be met still gets this prior, so that a limit on it can be priced.
LEAST_SHARE = 1e-12
# A policy tuned right up to a limit breaks it on new events as often as not. It aims this many
# standard errors inside, which costs little and keeps the limit about two times in three.
_MARGIN = 0.5


@dataclass(frozen=True, eq=False)
class FusedScores:
    """A fitted transform, as the `family` of the policies that follow it.

    It was fitted to the events that are `seen`. `unseen` has each event's probabilities by weights
    that were not fitted to it, or is None if the fit ran no folds.
    """

    family: FittedFamily
    unseen: Floats | None
    seen: Mask

    @cached_property
    def unseen_family(self) -> FittedFamily:
        """The family on the `unseen` probabilities, if there are any."""
        return self.family if self.unseen is None else self.family.with_probabilities(self.unseen)


@dataclass(frozen=True)
class ScoreFusionLearner(Learner):
    """Fuses the scores of the systems `names`. With one system, that is recalibration.

    It chooses its shrinkage by folds of its own, and tunes the decision on the probabilities from
    those folds. Given a `ridge` it does neither, which is many times quicker, and its policy is
    only for judging: it may lack a way to decide events with gaps.
    """

    names: tuple[str, ...]
    ridge: float | None = None
    with_matrix: bool = True

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        return decided_from(self.fused(data, goal), goal)

    def fused(self, data: Dataset, goal: Goal) -> FusedScores:
        """Return the fitted transform, before any decision follows it.

        With conditions or prices other learners build on it, so the dataset then keeps it.
        """
        if data.events.conditions is None and goal.prices is None:
            return self._fused(data, goal)
        return data.shared_work.get((self, goal.risk), lambda: self._fused(data, goal))

    def _fused(self, data: Dataset, goal: Goal) -> FusedScores:
        events = data.events
        systems = [data.families[name].system for name in self.names]
        shares = shares_for(goal, events.axes, events.totals)
        # A guarantee must be tested on events that the transform has not seen.
        seen = np.ones(len(events), dtype=np.bool_)
        if goal.risk is not None:
            seen = tuning_events(events, goal)
        fusion = self._fusion(systems, data, seen, shares, goal.seed)
        family = FittedFamily(events, systems, fusion.transform, shares)
        unseen = None if fusion.unseen is None else _unseen_probabilities(fusion, family, seen)
        return FusedScores(family, unseen, seen)

    def _fusion(
        self, systems: list[System], data: Dataset, seen: Mask, shares: Floats, seed: int
    ) -> FittedFusion:
        events = data.events
        if not seen.all():
            events = events.take(seen)
            systems = [system.take(seen) for system in systems]
        is_deployed_fusion = len(systems) > 1 and self.ridge is None
        return fit_score_fusion(
            systems,
            events,
            shares,
            inner_folds(events, seed) if self.ridge is None else self.ridge,
            with_fallback=is_deployed_fusion or data.has_gaps,
            with_extra=self.with_matrix,
        )


def shares_for(goal: Goal, axes: Axes, totals: Floats) -> Floats:
    """Return the classes' shares at which a fusion's probabilities are to hold."""
    return np.maximum(goal.shares(axes, totals), LEAST_SHARE)


def decided_from(scores: FusedScores, goal: Goal) -> Fit:
    """Return the policy for the goal that follows a fitted transform."""
    family = scores.family
    unseen = scores.unseen_family
    if goal.risk is None:
        result = _tuned(family, unseen, goal)
    else:
        tested = guaranteed_search(unseen.rules, goal, is_fitted=True)
        result = replace(tested, policy=family.followed_by(tested.policy))
    return fit_of(scores, result, goal)


def fit_of(scores: FusedScores, result: SearchResult[TransformedPolicy], goal: Goal) -> Fit:
    """Return the fit whose policy follows a fitted transform."""
    # The fit keeps a family that does not hold the probabilities, which may be large.
    return replace(
        judged(scores.family, result, goal),
        family=scores.family.with_probabilities(None),
        unseen=None if scores.unseen is None else scores.unseen_family.decide(result.policy),
    )


def inner_folds(events: Events, seed: int) -> Ints:
    """Return each event's fold for a learner's own choices, however few the events are."""
    if events.groups is not None:
        # A class in just one group would be judged by weights that had never seen that class.
        has_a_lone_group = fold_shortfall(events, folds=2) is not None
        if has_a_lone_group or events.group_codes.max() + 1 < _FEWEST_GROUPS:
            events = replace(events, groups=None)
    return assign_folds(events, INNER_FOLDS, seed)


def _unseen_probabilities(fusion: FittedFusion, family: FittedFamily, seen: Mask) -> Floats:
    """Return every event's probabilities by weights that were not fitted to it."""
    assert fusion.unseen is not None
    if len(fusion.rows) == len(seen):
        return fusion.unseen
    probabilities = family.rules.outputs.copy()
    probabilities[np.flatnonzero(seen)[fusion.rows]] = fusion.unseen
    return probabilities


def _tuned(
    family: FittedFamily, unseen: FittedFamily, goal: Goal
) -> SearchResult[TransformedPolicy]:
    """Return the policy tuned on the `unseen` probabilities, if it meets the limits as applied.

    Otherwise it is tuned on the transform's own, and failing that without the margin.
    """
    objective = Objective(goal, family.events)
    if not goal.limits:
        return unseen.search(objective)
    cautious = with_margins(goal, family.events)
    for tuning, aim in ((unseen, cautious), (family, cautious), (family, goal)):
        result = _searched(tuning, aim)
        if objective.has_value(merit_of(result.policy, family, objective)):
            break
    return result


def _searched(family: FittedFamily, goal: Goal) -> SearchResult[TransformedPolicy]:
    if not goal.in_each_of:
        return family.search(Objective(goal, family.events))
    return SearchResult(family.followed_by(search_in_each(family.rules, goal).policy))


def with_margins(goal: Goal, events: Events) -> Goal:
    """Return the goal with each limit on a share of events tightened by its margin."""
    limits = []
    for limit in goal.limits:
        share = ShareLimit.of(limit, events)
        if share is None or not 0 < share.ceiling < 1:
            limits.append(limit)
            continue
        sizes = np.array([share.size(part) for _, part in share.parts(events)])
        errors = np.sqrt(share.ceiling * (1 - share.ceiling) / np.maximum(sizes, 1))
        ceilings = np.maximum(share.ceiling - _MARGIN * errors, share.ceiling / 2)
        limits.append(share.at_most_in_parts(ceilings))
    return replace(goal, limits=tuple(limits))


def fusion_in(policy: BarePolicy) -> ScoreFusion:
    """Return the transform of a policy that a `ScoreFusionLearner` fitted."""
    return cast(ScoreFusion, cast(TransformedPolicy, policy).transform)


def size_note(policy: BarePolicy) -> str | None:
    """Return a sentence that says so, if such a policy was too large to have the full matrix."""
    if fusion_in(policy).weights.terms.extra:
        return None
    return (
        "A weight from every score to every class would be too many here, so the scores are only "
        "pooled: each system has a few weights, which all the classes share."
    )
