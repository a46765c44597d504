"""What a learner of thresholds learns from, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.core.marks import Marks, Scenes
from rocfold.detectors.fusion import DetectorFusion
from rocfold.detectors.goal import Stakes
from rocfold.detectors.matching import Matched, matched
from rocfold.detectors.policy import MarkPolicy
from rocfold.inference.folds import assign_folds
from rocfold.marks.class_names import Classes
from rocfold.runtime.threads import run_each


@dataclass(frozen=True, eq=False)
class Trial:
    """Truthed images, and each detector's hits and false alarms on them, by its name.

    `numbers` says how each detector's files number the classes, which a policy records.
    """

    scenes: Scenes
    matched: Mapping[str, Matched]
    numbers: Mapping[str, Classes]
    # Also those on any images that are left out.
    _all_marks: Mapping[str, Marks]

    @staticmethod
    def of(scenes: Scenes, marks: Mapping[str, Marks], numbers: Mapping[str, Classes]) -> "Trial":
        """Return the trial of these detectors."""
        by_detector = run_each(lambda each: matched(scenes, each), list(marks.values()))
        return Trial(scenes, dict(zip(marks, by_detector)), numbers, marks)

    def only(self, chosen: Mask) -> "Trial":
        """Return the trial on the `chosen` images."""
        by_detector = {name: each.on(chosen) for name, each in self.matched.items()}
        return replace(self, scenes=self.scenes.only(chosen), matched=by_detector)

    def marks_on(self, chosen: Mask) -> dict[str, Marks]:
        """Return each detector's marks on the `chosen` ones of its images."""
        chosen = chosen & self.scenes.included
        return {name: marks.on(chosen) for name, marks in self._all_marks.items()}

    def policy(
        self, names: list[str], thresholds: Floats, fusion: DetectorFusion | None = None
    ) -> MarkPolicy:
        """Return the policy with these thresholds for one detector, or for a fusion."""
        detectors = {name: self.numbers[name] for name in names}
        place_size = self.scenes.targets.places.shape[1]
        return MarkPolicy(self.scenes.labels, detectors, place_size, thresholds, fusion)


@dataclass(frozen=True, eq=False)
class MarkFit:
    """A policy, and what its learner knows of how it will do.

    `unseen` are the hits and false alarms that it keeps when it is fitted without their images. At
    its thresholds a further mark just breaks even, at the `stakes`.
    """

    policy: MarkPolicy
    unseen: Matched
    stakes: Stakes
    # Under a guarantee, whether the limit is shown to hold.
    guaranteed: bool | None = None


def deal(scenes: Scenes, folds: int, seed: int) -> Ints:
    """Return each included image's fold. Groups stay whole, and the empty images are spread."""
    images = np.flatnonzero(scenes.included)
    has_targets = np.bincount(scenes.counted.images, minlength=len(scenes.included)) > 0
    units = scenes.units[images]
    events = Events(
        Axes.build((False, True)),
        has_targets[images].astype(np.int8),
        groups=units if len(scenes.unit_areas) < len(images) else None,
    )
    fold_of = np.zeros(len(scenes.included), np.int64)
    fold_of[images] = assign_folds(events, folds, seed)
    return fold_of
