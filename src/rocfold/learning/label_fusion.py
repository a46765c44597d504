"""The learners that fuse the systems' labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from rocfold.families.system import AnySystemFamily
from rocfold.fusion.ensemble import SinglePolicies
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.rule_set import RuleSetFamily
from rocfold.fusion.rule_spec import RuleSpec
from rocfold.goals.goal import Goal
from rocfold.learning.best_of import BestOf, least_merit
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner, tune
from rocfold.learning.smooth_fusion import SmoothFusionLearner
from rocfold.policies.system import SystemPolicy


@dataclass(frozen=True)
class RuleLearner(Learner):
    """Tunes all the systems together under one rule, or a few rules of one kind."""

    spec: RuleSpec

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        return tune(self.spec.build(data.ensemble), goal)


@dataclass(frozen=True)
class FusionLearner(Learner):
    """Tunes each system alone, and then starts from those policies under each rule.

    Its fit is the best rule's. The rules are its candidates, and the best system is its rival.
    """

    systems: BestOf
    specs: Sequence[RuleSpec]

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        alone = self.systems.fit(data, goal)
        starts = [_start(data.families[name], fit, goal) for name, fit in alone.candidates.items()]
        best = list(alone.candidates).index(least_merit(alone.candidates))
        started = data.starting_from(SinglePolicies(tuple(starts), best, goal))
        rank_by = self.systems.rank_by
        rules = {spec.name: _learner_under(spec, data, alone) for spec in self.specs}
        fused = BestOf(rules, rank_by, in_parallel=False).fit(started, goal)
        # Where a ROC functional picks the rule, the goal is pursued under that rule alone.
        searched = fused.ranking[:1] if rank_by is not None else rules
        members = [cast(FusedFamily, fused.candidates[name].family) for name in searched]
        return replace(fused, family=RuleSetFamily(members), rival=alone)


def _learner_under(spec: RuleSpec, data: Dataset, alone: Fit) -> Learner:
    """Return the learner for one rule, given the fit whose candidates are the systems alone."""
    if not spec.aims_at_new_events:
        return RuleLearner(spec)
    # A system is fused in the family that it had alone, so that the fusion can do as well as it.
    family_types = {
        name: type(cast(AnySystemFamily, fit.family))
        for name, fit in alone.candidates.items()
        if data.gives_decisions(name) and fit.family.kind != data.families[name].kind
    }
    return SmoothFusionLearner(family_types)


def _start(family: AnySystemFamily, alone: Fit, goal: Goal) -> SystemPolicy:
    """Return a system's own best policy, in the family that the fusion tunes."""
    # A system with labels of its own was tuned under a table, whose one child it is.
    policy = (
        alone.policy.children[0] if alone.family.decisions != family.decisions else alone.policy
    )
    if policy.kind != family.kind:
        policy = tune(family, replace(goal, effort=0, risk=None)).policy
    return cast(SystemPolicy, policy)
