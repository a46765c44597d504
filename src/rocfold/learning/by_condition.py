"""The learner of a policy by condition, which leans on the shared one."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rocfold.conditional.family import ByConditionFamily
from rocfold.conditional.fitting import fit_corrections
from rocfold.conditional.policy import ByConditionPolicy
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.differences import chance_of_differences
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner
from rocfold.learning.own_rules import with_own_rules
from rocfold.learning.score_fusion import (
    FusedScores,
    ScoreFusionLearner,
    decided_from,
    fit_of,
    inner_folds,
)
from rocfold.policies.transformed import TransformedPolicy
from rocfold.transforms.fitting import affordable_events, thinned
from rocfold.transforms.score_fusion import ScoreFusion

# Limited figures clearly differ between the conditions if chance does as much this seldom.
_CLEAR_CHANCE = 0.02


@dataclass(frozen=True)
class ByConditionLearner(Learner):
    """Corrects the fusion of the systems `names` for each condition, as far as the events show.

    Under limits that must hold in each condition, each also gets a rule of its own.
    """

    names: tuple[str, ...]

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        shared = ScoreFusionLearner(self.names).fused(data, goal)
        scores, is_clear = _corrected(shared, goal.seed)
        if goal.in_each_of and goal.risk is None and not is_clear:
            is_clear = _limited_figures_differ(shared, goal)
        if_unseen = cast(TransformedPolicy, decided_from(shared, goal).policy).then
        result = with_own_rules(scores, goal, if_unseen) if goal.in_each_of else None
        fit = decided_from(scores, goal) if result is None else fit_of(scores, result, goal)
        policy = replace(cast(ByConditionPolicy, fit.policy), if_unseen=if_unseen)
        return replace(fit, result=replace(fit.result, policy=policy), has_evidence=is_clear)


def _limited_figures_differ(shared: FusedScores, goal: Goal) -> bool:
    """Return whether a rule that meets the pooled limits treats the conditions unevenly."""
    events = shared.family.events
    decided = decided_from(shared, goal.with_limits_in_each(())).unseen
    assert decided is not None
    measures = [measure for _, measure in Objective(goal, events).limits]
    p = chance_of_differences(events, decided, measures, goal.seed)
    return p is not None and p <= _CLEAR_CHANCE


def _corrected(shared: FusedScores, seed: int) -> tuple[FusedScores, bool]:
    """Return the scores corrected for each condition, and whether that is more than luck."""
    family = shared.family
    events = family.events
    assert shared.unseen is not None and events.conditions is not None
    rows = np.flatnonzero(shared.seen)
    fold_of = inner_folds(events.take(rows), seed)
    most = affordable_events(family.systems, events)
    kept = thinned(events.take(rows), most, np.random.default_rng(0))
    rows = rows[kept]
    fitted = fit_corrections(
        cast(ScoreFusion, family.transform),
        [system.take(rows) for system in family.systems],
        events.take(rows),
        unseen=shared.unseen[rows],
        shares=family.shares,
        fold_of=fold_of[kept],
    )
    outputs = [system.values for system in family.systems]
    own = fitted.transform.corrected(family.rules.outputs, outputs, events.conditions.codes)
    unseen = own.copy()
    unseen[rows] = fitted.unseen
    corrected = ByConditionFamily.of(events, family.systems, fitted.transform, family.shares, own)
    return FusedScores(corrected, unseen, shared.seen), fitted.is_clear
