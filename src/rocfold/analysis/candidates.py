"""The candidates that `recommend` chooses among."""

import functools
from collections.abc import Container
from dataclasses import dataclass, replace

from rocfold.families.quick import quick_search
from rocfold.families.system import SystemFamily
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.learning.by_condition import ByConditionLearner
from rocfold.learning.cascade import CascadeLearner
from rocfold.learning.cut_cascade import CutCascadeLearner
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner, judged, tune
from rocfold.learning.one_system import SystemLearner
from rocfold.learning.recommending import Candidate, Method
from rocfold.learning.score_fusion import ScoreFusionLearner
from rocfold.learning.smooth_fusion import SmoothFusionLearner
from rocfold.search.in_each import search_in_each
from rocfold.study.study import Study

MOST_SYSTEMS_FOR_LABELS = 32
MOST_CLASSES_FOR_LABELS = 100
MOST_SYSTEMS_FOR_CUTS = 6


def candidates_for(study: Study, data: Dataset) -> tuple[dict[str, Candidate], list[str]]:
    """Return the candidates by name, and sentences that say why any usual one is left out."""
    names = tuple(data.families)
    with_gaps = [name for name in names if data.families[name].system.missing.any()]
    candidates = {
        name: Candidate(Method.TUNED, (name,), _tuned_alone(study, name, data))
        for name in names
        if name not in with_gaps
    }

    def add(wanted: str, candidate: Candidate) -> None:
        candidates[unused_name(wanted, {*names, *candidates})] = candidate

    for name in names:
        learner = ScoreFusionLearner((name,))
        add(f"{name} recalibrated", Candidate(Method.RECALIBRATED, (name,), learner))
    notes: list[str] = []
    if len(names) > 1:
        several, notes = _of_several(study, data, has_gaps=bool(with_gaps))
        for wanted, candidate in several.items():
            add(wanted, candidate)
    if data.events.conditions is not None:
        for shared, candidate in list(candidates.items()):
            if candidate.method in (Method.RECALIBRATED, Method.SCORE_FUSION):
                systems = candidate.systems
                refined = Candidate(
                    Method.BY_CONDITION, systems, ByConditionLearner(systems), shared
                )
                add(f"{shared if len(systems) > 1 else systems[0]} by condition", refined)
    return candidates, notes


def _of_several(
    study: Study, data: Dataset, has_gaps: bool
) -> tuple[dict[str, Candidate], list[str]]:
    """Return the candidates that read several systems, and why any usual one is left out."""
    names = tuple(data.families)
    candidates = {}
    notes = []
    if has_gaps:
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
        family_types = {name: study.learner_alone(name, data).family_type for name in names}
        of_labels = _WithoutProofs(SmoothFusionLearner(family_types))
        candidates["label fusion"] = Candidate(Method.LABEL_FUSION, names, of_labels)
    candidates["score fusion"] = Candidate(Method.SCORE_FUSION, names, ScoreFusionLearner(names))
    prices = study.goal.prices
    if prices is not None and prices.of(names) > 0:
        candidates["cascade"] = Candidate(Method.CASCADE, names, CascadeLearner(names))
        with_cuts = _for_a_cut_cascade(data, study.goal)
        if with_cuts:
            learner = CutCascadeLearner(with_cuts)
            candidates["cut cascade"] = Candidate(Method.CUT_CASCADE, with_cuts, learner)
    return candidates, notes


def _for_a_cut_cascade(data: Dataset, goal: Goal) -> tuple[str, ...]:
    """Return the systems among which the best cascade of two can be proven, if any."""
    assert goal.prices is not None
    names = tuple(
        name
        for name, family in data.families.items()
        if data.gives_decisions(name) and family.as_thresholds() is not None
    )
    is_linear = not goal.limits and Objective(goal, data.events).linear is not None
    is_affordable = any(goal.prices.of([name]) <= goal.prices.most for name in names)
    return names if is_linear and is_affordable and 2 <= len(names) <= MOST_SYSTEMS_FOR_CUTS else ()


def _tuned_alone(study: Study, name: str, data: Dataset) -> Learner:
    learner = study.learner_alone(name, data)
    return learner if study.goal.effort is not None else _QuicklyTuned(learner)


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the name, lengthened if need be so that it is not taken."""
    while name in taken:
        name += "+"
    return name


@dataclass(frozen=True)
class _WithoutProofs(Learner):
    """A learner that spends nothing on proofs unless asked to: they do nothing for new events."""

    learner: Learner

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        return self.learner.fit(data, replace(goal, effort=goal.effort or 0))


@dataclass(frozen=True)
class _QuicklyTuned(Learner):
    """Tunes one system by `quick_search`."""

    learner: SystemLearner

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        family = self.learner.family_on(data)
        goal = replace(goal, effort=0)
        if goal.risk is not None or not isinstance(family, SystemFamily):
            return tune(family, goal)
        # The search leaves several copies of the scores in its family, which the fit must not keep.
        scratch = family.on(family.events, family.system)
        result = search_in_each(scratch, goal, functools.partial(quick_search, scratch))
        return judged(family, result, goal)
