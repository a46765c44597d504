"""A quick trial of whether `recommend` would beat the answer of `evaluate` or `fuse`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import breaks_a_limit, gain
from rocfold.inference.splits import Splits
from rocfold.learning.cross_validation import CrossValidation, cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.learning.score_fusion import MAX_SYSTEMS, ScoreFusionLearner
from rocfold.policies.base import BarePolicy
from rocfold.runtime.blas import single_threaded_blas
from rocfold.runtime.caching import cached_property

# The trial is on a sample of at most so many events, and so many scores of all the systems.
_MOST_EVENTS = 10_000
_MOST_SCORES = 100_000
_FEWEST_PER_CLASS = 10
# A middling ridge, which saves choosing one.
_RIDGE = 3.0
# The gain must be this share of the way to being shown, which is about 1.5 standard errors.
_EVIDENCE_NEEDED = 2 / 3


@dataclass(frozen=True, eq=False)
class SecondOpinion:
    """A sample of the events, and for each answer the policies that were tuned without each fold.

    Nothing is fitted until `gain` is asked for, so a program that never prints pays nothing.
    """

    sample: Dataset
    splits: Splits
    answers: list[list[BarePolicy]]
    goal: Goal

    @staticmethod
    def on(answers: Sequence[CrossValidation], data: Dataset, goal: Goal) -> "SecondOpinion | None":
        """Return the trial against the best of these answers, or None if none would be quick."""
        splits = answers[0].splits
        families = list(data.families.values())
        has_settings = any(family.is_listed for family in families)
        is_readable = len(families) <= MAX_SYSTEMS and not has_settings
        objective = Objective(goal, data.events)
        is_quick = objective.vectorised and goal.risk is None and not objective.measure.guides()
        if not (splits.count and is_readable and is_quick):
            return None
        size = min(_MOST_EVENTS, _MOST_SCORES // (len(families) * len(data.events.sizes)))
        rows = np.arange(min(size, len(data.events)))
        if size < len(data.events):
            rng = np.random.default_rng(goal.seed)
            rows = np.sort(rng.choice(len(data.events), size, replace=False))
        sample = data.take(rows)
        if not size or sample.events.sizes[data.events.sizes > 0].min() < _FEWEST_PER_CLASS:
            return None
        policies = [[fold.policy for fold in answer.folds] for answer in answers]
        return SecondOpinion(sample, Splits(splits.count, splits.fold_of[rows]), policies, goal)

    @cached_property
    def gain(self) -> float | None:
        """What a quick fusion of the scores gains held out, or None unless that is likely real."""
        events = self.sample.events
        goal = self.goal
        learner = ScoreFusionLearner(tuple(self.sample.families), _RIDGE)
        with single_threaded_blas():
            fused = cross_validate(learner, self.sample, goal, self.splits).decided
        objective = Objective(goal, events)
        if breaks_a_limit(events, fused, objective, goal.seed):
            return None
        gains = [
            gain(events, fused, self._decided(policies), objective.measure, goal.seed)
            for policies in self.answers
        ]
        least = min(gains, key=float)
        is_likely = least.value > _EVIDENCE_NEEDED * (least.value - least.interval[0])
        return least.value if is_likely else None

    def _decided(self, policies: list[BarePolicy]) -> Ints:
        return self.splits.pool(
            [
                self.sample.decided_by(policy)[self.splits.held(fold)]
                for fold, policy in enumerate(policies)
            ]
        )
