"""The question that an analysis is asked, checked once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS, SCORE, System
from rocfold.families.registry import FAMILIES, better_type_for, build_family
from rocfold.families.system import AnySystemFamily
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.guarantee_split import can_share_risk, dialled_limit
from rocfold.inference.splits import Splits
from rocfold.inputs.looks import Looks
from rocfold.learning.choosing_ways import in_best_way
from rocfold.learning.dataset import Dataset, untruthed
from rocfold.learning.one_system import SystemLearner
from rocfold.manifold.functionals import RocFunctional
from rocfold.study.new_events import NewEvents
from rocfold.study.recipe import Recipe
from rocfold.study.settings import Settings
from rocfold.study.stated_priors import is_of_rates_alone


@dataclass(frozen=True, kw_only=True)
class Study:
    """Checked events, systems and a goal. `events` and `systems` hold every row, missing or not."""

    settings: Settings
    events: Events
    systems: list[System]
    # If rows are looks, the events are their objects, and the systems were combined from these.
    looks: Looks | None = None
    # Why each column that is no system was left.
    left: dict[str, str]
    # Warnings about how the columns were read.
    doubts: tuple[str, ...]
    goal: Goal
    # The families that were passed in place of scores, by name.
    prototypes: dict[str, AnySystemFamily]
    system_labels: dict[str, tuple[Label, ...]]
    test: NewEvents | None
    recipe: Recipe

    @property
    def seed(self) -> int:
        """The number from which every random choice follows."""
        return self.settings.held_out.rng

    @property
    def rank_by(self) -> RocFunctional | None:
        """The ROC functional that picks among systems and rules, if the goal does not."""
        return self.settings.goal.rank_by

    def choosing_before_testing(self) -> "Study":
        """Return the study whose rivals do not share a guarantee's risk, if it can be one.

        The choice is then made on the tuning events. What is chosen must be all but sure to pass
        its test, as a policy with a dial is, and all the rivals must be tested on the same events.
        """
        goal = self.goal
        if goal.risk is None or self.rank_by is not None or self.system_labels:
            return self
        have_dials = all(system.source.form != LABELS for system in self.systems)
        have_gaps = any(system.missing.any() for system in self.systems)
        if dialled_limit(goal, self.events) is None or have_gaps or not have_dials:
            return self
        return replace(self, goal=replace(goal, chooses_before_testing=True))

    def choosing_among(self, rivals: int, *, needs_split: bool) -> "Study":
        """Return the study for a choice among so many searches, which may be under a guarantee.

        Sharing the risk lets the choice see every event, so it is preferred where they suffice.
        """
        if self.goal.risk is None or rivals == 1:
            return self
        events, _ = self.shared_events([])
        if can_share_risk(self.goal, events, rivals, needs_split=needs_split):
            return self
        return self.choosing_before_testing()

    def splits(self, events: Events) -> Splits:
        """Return the folds of these events."""
        return Splits.of(events, self.settings.held_out.folds, self.seed)

    def shared_events(self, systems: Sequence[System]) -> tuple[Events, Ints | Mask]:
        """Return the events on which all these systems can be judged, and their rows."""
        return self.events.counted(self._complete_rows(systems), self.settings.events.repeats)

    def dataset(self, systems: Sequence[System], *, keeps_gaps: bool = False) -> Dataset:
        """Return these systems, each in the family that suits it.

        They are on the rows that they share, or if it `keeps_gaps` on all that have a truth.
        """
        events, rows = self.shared_events([] if keeps_gaps else systems)
        if events is not self.events:
            systems = [system.take(rows) for system in systems]
        names = " with ".join(repr(system.source.name) for system in systems)
        events.require_two_classes(f"In the rows that can be used for {names}, the truth")
        Objective(self.goal, events).checked()
        if self.goal.priors is not None and is_of_rates_alone(self.goal):
            # The objective ignores these priors, but predictive values need every class's rates.
            self.goal.priors.require_events(events.axes.labels, events.totals)
        has_gaps = keeps_gaps and any(system.missing.any() for system in systems)
        families = [self._family_of(in_best_way(system, events), events) for system in systems]
        return Dataset(events, families, has_gaps=has_gaps)

    def learner_alone(self, name: str, data: Dataset) -> SystemLearner:
        """Return the learner that tunes one of the dataset's systems by itself."""
        family = data.families[name]
        is_free = self.settings.systems.family is None and name not in self.prototypes
        if is_free and data.gives_decisions(name):
            return SystemLearner(name, better_type_for(self.goal, family))
        return SystemLearner(name)

    def require_effort_is_used(self, families: Iterable[AnySystemFamily], events: Events) -> None:
        """Raise an error if `effort=` was given and none of these families would spend it."""
        spenders = [
            family
            for family in families
            if family.takes_effort and family.decisions == events.axes.decisions
        ]
        if self.goal.effort is not None and not spenders:
            *others, last = [kind for kind, family in FAMILIES.items() if family.takes_effort]
            raise InputError(
                f"`effort=` applies to the families {', '.join(others)} and {last}, and none is "
                "used here."
            )

    def dropped(self, systems: Sequence[System]) -> dict[Label | None, int]:
        """Return how many rows of each class were lost to missing values; None is no truth."""
        lost = ~self._complete_rows(systems)
        if self.events.weights is not None:
            lost &= self.events.weights > 0
        labels = (None, *self.events.axes.labels)
        counts = np.bincount(self.events.codes[lost] + 1, minlength=len(labels)).tolist()
        return {label: count for label, count in zip(labels, counts) if count}

    def _complete_rows(self, systems: Sequence[System]) -> Mask:
        missing = np.any([system.missing for system in systems], axis=0)
        return np.asarray(self.events.usable() & ~missing)

    def _family_of(self, system: System, events: Events) -> AnySystemFamily:
        source = system.source
        if source.name in self.prototypes:
            return self.prototypes[source.name].adapted_to(events, system)
        labels = self.system_labels.get(source.name, source.classes)
        if not labels or labels in (events.axes.library, events.axes.decisions):
            return build_family(self.settings.systems.family, events, system)
        axes = Axes.build(labels, order=labels if source.form == SCORE else None)
        return build_family(None, untruthed(axes, len(events)), system)
