"""The candidates that `recommend` chooses among."""

from collections.abc import Container
from dataclasses import dataclass, replace

from rocfold.fusion.registry import read_rules
from rocfold.goals.goal import Goal
from rocfold.learning.best_of import BestOf
from rocfold.learning.dataset import Dataset
from rocfold.learning.label_fusion import FusionLearner
from rocfold.learning.learner import Fit, Learner
from rocfold.learning.recommending import Candidate, Method
from rocfold.learning.score_fusion import ScoreFusionLearner
from rocfold.study.study import Study

MOST_SYSTEMS_FOR_LABELS = 32
MOST_CLASSES_FOR_LABELS = 100


def candidates_for(study: Study, data: Dataset) -> tuple[dict[str, Candidate], list[str]]:
    """Return the candidates by name, and sentences that say why any usual one is left out."""
    names = tuple(data.families)
    with_gaps = [name for name in names if data.families[name].system.missing.any()]
    candidates = {
        name: Candidate(Method.TUNED, (name,), _WithoutProofs(study.learner_alone(name, data)))
        for name in names
        if name not in with_gaps
    }

    def add(wanted: str, candidate: Candidate) -> None:
        candidates[_unused(wanted, {*names, *candidates})] = candidate

    for name in names:
        learner = ScoreFusionLearner((name,))
        add(f"{name} recalibrated", Candidate(Method.RECALIBRATED, (name,), learner))
    if len(names) == 1:
        return candidates, []
    notes = []
    if with_gaps:
        notes.append(
            "A system with gaps is a candidate only when recalibrated, and labels are not fused: "
            "the tuning of either needs every score."
        )
    elif len(names) > MOST_SYSTEMS_FOR_LABELS or len(data.events.sizes) > MOST_CLASSES_FOR_LABELS:
        notes.append(
            f"Labels are not fused for more than {MOST_SYSTEMS_FOR_LABELS} systems or "
            f"{MOST_CLASSES_FOR_LABELS} classes."
        )
    else:
        add("label fusion", Candidate(Method.LABEL_FUSION, names, _label_fusion(study, data)))
    add("score fusion", Candidate(Method.SCORE_FUSION, names, ScoreFusionLearner(names)))
    return candidates, notes


def _label_fusion(study: Study, data: Dataset) -> Learner:
    learners = {name: study.learner_alone(name, data) for name in data.families}
    specs = read_rules(None, [f.decisions for f in data.families.values()], data.events.axes)
    return _WithoutProofs(FusionLearner(BestOf(learners), specs))


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "+"
    return name


@dataclass(frozen=True)
class _WithoutProofs(Learner):
    """A learner that spends nothing on proofs unless asked to: they do nothing for new events."""

    learner: Learner

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        fit = self.learner.fit(data, replace(goal, effort=goal.effort or 0))
        return replace(fit, candidates={}, ranking=(), rival=None)
