"""Families that a user passes in place of scores. Each brings its own system and its own kind."""

from dataclasses import replace

import numpy as np

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, Source, System
from rocfold.families.public import Family, bare_family
from rocfold.families.registry import FamilyType
from rocfold.families.system import AnySystemFamily, SystemFamily
from rocfold.study.data import Data


def prototypes_in(data: Data, family_type: FamilyType) -> dict[str, AnySystemFamily]:
    """Return the families of one system among the user's systems, by name."""
    prototypes = {}
    for name, given in data.by_name.items():
        family = as_prototype(given)
        if family is None:
            continue
        if family_type is not None and family_type.kind != family.kind:
            raise InputError(
                f"`family=` is {family_type.kind}, but {name!r} is already a {family.kind} family."
            )
        prototypes[name] = family
    return prototypes


def as_prototype(given: object) -> AnySystemFamily | None:
    """Return the family of one system that was given in place of scores, if one was."""
    family = bare_family(given) if isinstance(given, Family) else None
    return family if isinstance(family, SystemFamily) else None


def with_direction_of(family: AnySystemFamily, name: str, axes: Axes) -> Axes:
    """Return the axes with the positive class or order that a family of cuts was built with."""
    if not family.cuts_one_score:
        return axes
    built = family.events.axes
    for option, here, there in (
        ("positive", axes.positive, built.positive),
        ("order", axes.order, built.order),
    ):
        if here is not None and there is not None and here != there:
            raise InputError(f"The family {name!r} was built with another `{option}=`.")
    return replace(
        axes,
        positive=built.positive if axes.positive is None else axes.positive,
        order=built.order if axes.order is None else axes.order,
    )


def system_of(family: AnySystemFamily, source: Source, events: Events) -> System:
    """Return the family's own outputs as the system `source`, if it was built on these events."""
    built = family.events
    axes = events.axes
    if not np.array_equal(built.codes, events.codes) or family.labels != axes.labels:
        raise InputError(
            f"The family {source.name!r} was built on other events or labels. Build it on this "
            "truth, and give any weights here only."
        )
    if built.axes.library != axes.library or not set(built.axes.extra) <= set(axes.extra):
        raise InputError(
            f"The family {source.name!r} was built with other `reject=` or `confusers=`. Give the "
            "same ones in both places."
        )
    if built.weights is not None and not np.array_equal(built.weights, events.weights_or_ones):
        raise InputError(f"The family {source.name!r} has weights. Give the same `weights=` here.")
    if source.lower != family.source.lower:
        raise InputError(f"Give `lower=` for {source.name!r} where its family is built.")
    if family.decisions != axes.decisions and source.form == LABELS:
        source = replace(source, classes=axes.decisions)
    return System(source, family.outputs)
