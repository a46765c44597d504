"""What each system adds to a fusion: the held-out loss from doing without it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rocfold.core.systems import LABELS, Source, System
from rocfold.families.labels import LabelsFamily
from rocfold.families.system import AnySystemFamily
from rocfold.fusion.chosen_table import table_over
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.policy import FusedPolicy
from rocfold.goals.goal import Goal
from rocfold.inference.held_out import gain
from rocfold.learning.cross_validation import CrossValidation, FoldFit, cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner, tune
from rocfold.points.figures import Estimate
from rocfold.policies.system import SystemPolicy
from rocfold.search.results import SearchResult


@dataclass(frozen=True)
class TablesLearner(Learner):
    """Fits a table over the labels of a fusion's tuned systems, and one without each system.

    Those are its candidates, by the name left out. `size` is the number of events by which each
    table is free or shrunk, so that every fold has the kind that all the events would.
    """

    fusion: FusedPolicy
    alone: Mapping[str, FoldFit]
    size: int

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        tuned = {part.source.name: part for part in self.fusion.parts}
        labels = {name: _labels_of(part, data.families[name]) for name, part in tuned.items()}

        def table_of(names: list[str]) -> Fit:
            ensemble = Ensemble(data.events, [labels[name] for name in names])
            fit = tune(table_over(ensemble, self.size), goal)
            # It was fitted to the labels, and is applied to the scores that give them.
            policy = replace(fit.result.policy, parts=tuple(tuned[name] for name in names))
            return replace(fit, result=SearchResult(policy))

        whole = table_of(list(tuned))
        without = {}
        for name in data.families:
            if name not in tuned:
                without[name] = whole
            elif len(tuned) > 1:
                without[name] = table_of([other for other in tuned if other != name])
            else:
                others = [fit for other, fit in self.alone.items() if other != name]
                best = min(others, key=lambda fit: fit.merit)
                without[name] = Fit(SearchResult(best.policy), best.merit, whole.family)
        return replace(whole, candidates=without)


def _labels_of(policy: SystemPolicy, family: AnySystemFamily) -> LabelsFamily:
    source = Source(family.source.name, LABELS, policy.decisions)
    return LabelsFamily(family.events, System(source, family.decide(policy).astype(np.int64)))


def contributions(fusion: CrossValidation, data: Dataset, goal: Goal) -> dict[str, Estimate]:
    """Return each system's held-out gain, given the cross-validation of a `FusionLearner`.

    Of two systems, the fusion is set against the other one alone. Of more, the others keep their
    tuned policies and a table over their labels is fitted anew; it is set against such a table
    over them all.
    """
    names = list(data.families)
    systems = fusion.rival()
    if len(names) == 2:
        together = fusion
        without = {name: systems.candidate(other) for name, other in zip(names, names[::-1])}
    else:
        learners = [
            TablesLearner(cast(FusedPolicy, fused.policy), alone.candidates, len(data.events))
            for fused, alone in zip(fusion.folds, systems.folds)
        ]
        together = cross_validate(
            learners, data, goal, fusion.splits, activity="Leaving out each system"
        )
        without = {name: together.candidate(name) for name in names}
    measure = goal.functional.bind(data.events.axes)
    decided = together.decided
    return {
        name: gain(data.events, decided, without[name].decided, measure, goal.seed)
        for name in names
    }
