"""Families by kind, and the kind that suits a system."""

from typing import Any

from rocfold.core.document import Fields
from rocfold.core.errors import one_of
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, SCORE, System, are_probabilities
from rocfold.families.base import SystemFamily
from rocfold.families.cutpoints import CutpointsFamily
from rocfold.families.labels import LabelsFamily
from rocfold.families.multipliers import MultipliersFamily
from rocfold.families.offsets import OffsetsFamily
from rocfold.families.policy import SystemPolicy
from rocfold.families.settings import SettingPolicy
from rocfold.families.threshold import ThresholdFamily

FAMILIES: dict[str, type[SystemFamily[Any]]] = {
    family.kind: family
    for family in (ThresholdFamily, CutpointsFamily, OffsetsFamily, MultipliersFamily, LabelsFamily)
}
ONE_SCORE_KINDS = ("threshold", "cutpoints")


def read_kind(kind: object) -> str:
    return one_of("`family=`", kind, ("auto", *FAMILIES))


def load_system_policy(fields: Fields) -> SystemPolicy:
    types = [family._policy_type for family in FAMILIES.values()]
    types.append(SettingPolicy)
    return types[fields.code("kind", (*FAMILIES, SettingPolicy.kind))]._load(fields)


def build_family(kind: str, events: Events, system: System) -> SystemFamily[Any]:
    family = FAMILIES[_kind_by_form(events, system) if kind == "auto" else kind]
    family._check(events, system)
    return family(events, system)


def _kind_by_form(events: Events, system: System) -> str:
    form, library = system.source.form, events.axes.library
    if form == LABELS:
        return "labels"
    if len(library) == 2:
        return "threshold"
    if form == SCORE:
        return "cutpoints"
    return "multipliers" if are_probabilities(system.values) else "offsets"
