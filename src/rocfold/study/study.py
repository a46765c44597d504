"""The question that `evaluate` and `fuse` are asked, checked once."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import SCORE, System
from rocfold.families.registry import FamilyType, build_family, family_for_goal
from rocfold.families.system import AnySystemFamily, SystemFamily
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.table import TableFamily
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.manifold.functionals import RocFunctional
from rocfold.search.event_family import AnyEventFamily
from rocfold.study.new_events import NewEvents
from rocfold.study.recipe import Recipe


@dataclass(frozen=True)
class Study:
    """`events` and `systems` still hold every row, missing or not."""

    events: Events
    systems: list[System]
    left: dict[str, str]
    goal: Goal
    rank_by: RocFunctional | None
    family_type: FamilyType
    # The families that were passed in place of scores, by name.
    prototypes: dict[str, AnySystemFamily]
    own_labels: dict[str, tuple[Label, ...]]
    folds: int
    seed: int
    repeats: bool
    test: NewEvents | None
    recipe: Recipe

    def rows_for(self, systems: list[System]) -> Mask:
        """The rows on which all these systems can be judged."""
        return np.asarray(self.events.usable() & ~np.any([own.missing for own in systems], axis=0))

    def team(self, systems: list[System]) -> Ensemble:
        """These systems on the rows that they share, each in the family that its form suggests."""
        events, rows = self.events.counted(self.rows_for(systems), self.repeats)
        if events is not self.events:
            systems = [own.take(rows) for own in systems]
        names = " with ".join(repr(own.source.name) for own in systems)
        events.require_two_classes(f"In the rows that can be used for {names}, the truth")
        Objective(self.goal, events).checked()
        return Ensemble(events, [self._part(events, own) for own in systems])

    def _part(self, events: Events, system: System) -> AnySystemFamily:
        source, axes = system.source, events.axes
        if source.name in self.prototypes:
            return self.prototypes[source.name].adapted_to(events, system)
        labels = self.own_labels.get(source.name, source.classes)
        if not labels or labels in (axes.library, axes.decisions):
            return build_family(self.family_type, events, system)
        # No event is truthed in a system's own labels; only a rule gives them a meaning.
        own = Axes.build(labels, order=labels if source.form == SCORE else None)
        return build_family(None, Events(own, np.zeros(len(events), np.int8)), system)

    def singles(self, systems: list[System], team: Ensemble) -> list[AnyEventFamily]:
        """The family in which each of the team's systems is judged alone."""
        singles: list[AnyEventFamily] = []
        for index, (system, part) in enumerate(zip(systems, team.parts)):
            free = self.family_type is None and system.source.name not in self.prototypes
            if not team.direct[index]:
                singles.append(TableFamily(team.only([index], None), "table"))
            elif free:
                singles.append(family_for_goal(part, self.goal))
            else:
                singles.append(part)
        return singles

    def check_effort(self, families: list[AnyEventFamily]) -> None:
        if self.goal.effort is not None and not any(
            isinstance(own, SystemFamily) and own.takes_effort for own in families
        ):
            raise InputError(
                "`effort=` applies to the families offsets and multipliers, and none is used here."
            )

    def dropped(self, systems: list[System]) -> dict[Label | None, int]:
        """How many rows of each class were lost to missing values; None is a missing truth."""
        lost = ~self.rows_for(systems)
        if self.events.weights is not None:
            lost &= self.events.weights > 0
        labels = (None, *self.events.axes.labels)
        counts = np.bincount(self.events.codes[lost] + 1, minlength=len(labels)).tolist()
        return {label: count for label, count in zip(labels, counts) if count}


def part_of(single: AnyEventFamily) -> AnySystemFamily:
    """A system with labels of its own is judged alone through a table over them."""
    part = single.parts[0] if isinstance(single, TableFamily) else single
    assert isinstance(part, SystemFamily)
    return part
