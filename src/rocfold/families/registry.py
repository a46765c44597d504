"""Families by kind, and the kind that suits a system."""

from dataclasses import replace
from typing import Any

from rocfold.core.arguments import one_of
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, System, are_probabilities
from rocfold.families.argmax.multipliers import MultipliersFamily
from rocfold.families.argmax.offsets import OffsetsFamily
from rocfold.families.bayes.family import MOST_CLASSES_TO_TUNE, BayesFamily
from rocfold.families.cuts.cutpoints import CutpointsFamily
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.families.labels import LabelsFamily
from rocfold.families.settings import SettingPolicy
from rocfold.families.system import SystemFamily
from rocfold.functionals.costs import BayesCost
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.policies.base import SystemPolicy
from rocfold.storage.json_fields import Fields

FAMILIES: dict[str, type[SystemFamily[Any]]] = {
    family.kind: family
    for family in (
        ThresholdFamily,
        CutpointsFamily,
        OffsetsFamily,
        MultipliersFamily,
        BayesFamily,
        LabelsFamily,
    )
}
ONE_SCORE_KINDS = ("threshold", "cutpoints")


def read_kind(kind: object, option: str = "`family=`") -> str:
    return one_of(option, kind, ("auto", *FAMILIES))


def load_system_policy(fields: Fields) -> SystemPolicy:
    types = [family._policy_type for family in FAMILIES.values()]
    types.append(SettingPolicy)
    return types[fields.code("kind", (*FAMILIES, SettingPolicy.kind))]._load(fields)


def build_family(kind: str, events: Events, system: System) -> SystemFamily[Any]:
    family = FAMILIES[_kind_by_form(events, system) if kind == "auto" else kind]
    family._check(events, system)
    return family(events, system)


def with_extra(family: SystemFamily[Any], extra: tuple[Label, ...]) -> SystemFamily[Any]:
    events, system = family._events, family._system
    events = replace(events, axes=replace(events.axes, decisions=events.axes.decisions + extra))
    if system.source.form == LABELS:
        system = replace(system, source=replace(system.source, classes=events.axes.decisions))
    if family.kind == "threshold":
        return build_family("cutpoints", events, system)
    return family._on(events, system)


def bayes_serves(goal: Goal, events: Events, system: System) -> bool:
    """Whether the least-cost rule is the better bet for new events.

    With uneven costs it is. With even costs the two do alike, and multipliers can be proven best.
    """
    axes = events.axes
    if not isinstance(goal.functional, BayesCost) or goal.limits or goal.effort is not None:
        return False
    if not 2 < len(axes.library) <= MOST_CLASSES_TO_TUNE or not axes.in_library.all():
        return False
    losses = Objective(goal, events).linear
    assert losses is not None
    regrets = (losses - losses.min(axis=1, keepdims=True))[
        axes.wrong & (events.totals > 0)[:, None]
    ]
    # Wide enough that the same priors, stated or counted, get the same family.
    uneven = regrets.max() > 1.01 * regrets.min()
    return bool(uneven) and system.source.form == CLASS_SCORES and BayesFamily._reads(system)


def _kind_by_form(events: Events, system: System) -> str:
    form, library = system.source.form, events.axes.library
    if form == LABELS:
        return "labels"
    if len(library) == 2 and not events.axes.extra:
        return "threshold"
    if form == SCORE or (len(library) == 2 and are_probabilities(system.values)):
        return "cutpoints"
    return "multipliers" if are_probabilities(system.values) else "offsets"
