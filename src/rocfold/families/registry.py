"""Families by kind, and the kind that suits a system when the user names none."""

from rocfold.core.arguments import one_of
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, SCORE, System, are_probabilities
from rocfold.families.argmax.multipliers import MultipliersFamily
from rocfold.families.argmax.offsets import OffsetsFamily
from rocfold.families.bayes.family import BayesFamily, least_cost_rule_serves
from rocfold.families.cuts.cutpoints import CutpointsFamily
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.families.labels import LabelsFamily
from rocfold.families.system import AnySystemFamily
from rocfold.goals.goal import Goal

AUTO = "auto"

FAMILIES: dict[str, type[AnySystemFamily]] = {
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

# The type of family that a user asked for, or None for the one that suits each system.
FamilyType = type[AnySystemFamily] | None


def read_family_type(kind: object, option: str = "`family=`") -> FamilyType:
    """Return the type of family that a user named, or None for "auto"."""
    return FAMILIES.get(one_of(option, kind, (AUTO, *FAMILIES)))


def build_family(family_type: FamilyType, events: Events, system: System) -> AnySystemFamily:
    """Return the system's family of this type, or of the type that its form suggests."""
    return (family_type or _type_by_form(events, system)).build(events, system)


def better_type_for(goal: Goal, family: AnySystemFamily) -> FamilyType:
    """Return a type that is a better bet for the goal than the family that the form suggests."""
    return BayesFamily if least_cost_rule_serves(goal, family.events, family.system) else None


def _type_by_form(events: Events, system: System) -> type[AnySystemFamily]:
    form = system.source.form
    two_classes = len(events.axes.library) == 2
    if form == LABELS:
        return LabelsFamily
    if two_classes and not events.axes.extra:
        return ThresholdFamily
    if form == SCORE or (two_classes and are_probabilities(system.values)):
        return CutpointsFamily
    return MultipliersFamily if are_probabilities(system.values) else OffsetsFamily
