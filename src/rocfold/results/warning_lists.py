"""The warnings of a finished result of `recommend`, `evaluate` or `fuse`, gathered and raised."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from rocfold.core.errors import warn
from rocfold.inference.splits import Splits
from rocfold.learning.dataset import Dataset
from rocfold.manifold.summaries import Summary
from rocfold.points.figures import HeldOut
from rocfold.results import warning_signs
from rocfold.results.answer_signs import about_answer
from rocfold.results.base import Result
from rocfold.results.deployment import advice_for, as_asked
from rocfold.results.evaluation import Evaluation
from rocfold.results.findings import Findings, main_area
from rocfold.results.leakage import leakage_notes, shortfall_of
from rocfold.results.recommendation import Recommendation
from rocfold.results.systems import SystemResult
from rocfold.study.study import Study

Finished = TypeVar("Finished", bound=Result)
Evaluated = TypeVar("Evaluated", bound=Evaluation)


def warned_evaluation(result: Evaluated, study: Study, findings: Findings) -> Evaluated:
    """Return a result of `evaluate` or `fuse` with its warnings, and raise them."""
    shortfalls = {
        name: shortfall_of(system.family.events, system.family.system, main_area(system.summaries))
        for name, system in findings.systems.items()
    }
    notes = [*study.doubts, *leakage_notes(shortfalls, findings.events, findings.size)]
    notes += warning_signs.about_goal(study.goal, findings.events)
    # Systems with gaps have different events, but one such warning says enough.
    notes += [splits.shortfall for splits in findings.splits if splits.shortfall][:1]
    families = {name: system.family for name, system in findings.systems.items()}
    notes += warning_signs.about_columns(families, findings.events.axes)
    notes += warning_signs.about_directions(
        (family.source, _directed_area(result.systems[name])) for name, family in families.items()
    )
    advice = advice_for(result)
    notes += about_answer(result, advice.name, advice.point, advice.single)
    return _announced(result, notes)


def warned_recommendation(
    result: Recommendation,
    study: Study,
    data: Dataset,
    *,
    areas: Mapping[str, Summary | None],
    splits: Splits,
    drift: float,
) -> Recommendation:
    """Return a result of `recommend` with its warnings, and raise them."""
    families = {name: data.only(name).families[name] for name in data.families}
    shortfalls = {
        name: shortfall_of(family.events, family.system, areas.get(name))
        for name, family in families.items()
    }
    notes = [*study.doubts, *leakage_notes(shortfalls, data.events, result.events)]
    notes += warning_signs.about_goal(study.goal, data.events)
    if splits.shortfall:
        notes.append(splits.shortfall)
    notes += warning_signs.about_gaps(
        [family.system for family in data.families.values()], data.events
    )
    notes += warning_signs.about_columns(families, data.events.axes)
    backwards = warning_signs.about_directions(
        (family.source, areas.get(name)) for name, family in families.items()
    )
    notes += [f"{note} Only a recalibration or a fusion of scores learns it." for note in backwards]
    best = result.best
    notes += about_answer(result, result.name, as_asked(result, best), best)
    if best.held_out is not None and _is_far(drift, best.held_out):
        notes.append(
            "the guaranteed policy varies widely with the events, and this one's value lies "
            f"{abs(drift):.2g} {'above' if drift > 0 else 'below'} those of the "
            "folds' policies. Go by the interval, which allows for that; more events would help."
        )
    return _announced(result, notes)


def _directed_area(system: SystemResult) -> Summary | None:
    return system.vus if system.auc is None else system.auc


def _is_far(drift: float, figures: HeldOut) -> bool:
    """Return whether the drift is over half the width that the interval had before it."""
    low, high = figures.interval
    return abs(drift) > (high - low) / 3


def _announced(result: Finished, notes: Iterable[str]) -> Finished:
    result = replace(result, warnings=tuple(dict.fromkeys(notes)))
    for message in result.warnings:
        warn(message)
    return result
