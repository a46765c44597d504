"""Whether a smooth fusion owes its gain to fusing, or perhaps only to being fitted smoothly.

Its rival is tuned to the exact cost, and so fits noise. Even a fusion with a copy can beat that.
"""

from rocfold.core.arrays import Ints
from rocfold.core.events import Events
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import WIDENING, breaks_a_limit, gain
from rocfold.learning.cross_validation import CrossValidation, cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Learner
from rocfold.learning.smooth_fusion import SmoothAloneLearner
from rocfold.policies.public import public_policy
from rocfold.study.study import Study


def smoothing_may_explain(study: Study, data: Dataset, fused: CrossValidation) -> bool:
    """Return whether a smooth fusion is not shown to beat the best system under the same fit."""
    if study.test is not None:
        if not fused.whole.is_smooth:
            return False
        rival = _smoothed(fused.rival().whole.ranking[0], study, data).fit(data, study.goal)
        objective = Objective(study.goal, data.events)
        policies = [
            public_policy(fit.family.finished(fit.policy, objective))
            for fit in (fused.whole, rival)
        ]
        events, (together, alone) = study.test.decided_by(policies, study.seed)
        return not _beats(together, alone, events, study, widening=1.0)
    if not any(fold.is_smooth for fold in fused.folds):
        return False
    learners = [_smoothed(str(fold.chosen), study, data) for fold in fused.rival().folds]
    rivals = cross_validate(learners, data, study.goal, fused.splits, activity="Smoothing")
    return not _beats(fused.decided, rivals.decided, data.events, study, WIDENING)


def _smoothed(name: str, study: Study, data: Dataset) -> Learner:
    return SmoothAloneLearner(name, study.learner_alone(name, data).family_type)


def _beats(together: Ints, alone: Ints, events: Events, study: Study, widening: float) -> bool:
    objective = Objective(study.goal, events)
    least_gain = gain(events, together, alone, objective.measure, study.seed, widening).interval[0]
    return least_gain > 0 or breaks_a_limit(events, alone, objective, study.seed)
