"""Things on images: the targets that are really there, and the marks that a detector made."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.conditions import Conditions
from rocfold.core.labels import Label
from rocfold.runtime.caching import cached_property

# A place with this many numbers is a box. One with two or three is a point.
BOX = 4


@dataclass(frozen=True, eq=False)
class OnImages:
    """Rows of things, each with the index of its image and of its class, and with its place.

    A place is a box's left, top, width and height, or a point's coordinates.
    """

    images: Ints
    classes: Ints
    places: Floats

    def __len__(self) -> int:
        return len(self.images)

    def take(self, rows: Ints | Mask) -> Self:
        """Return the things in these rows."""
        indices = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: cells.take(indices, 0) for name, cells in columns.items()})

    def on(self, chosen: Mask) -> Self:
        """Return the things on the `chosen` images."""
        return self.take(chosen[self.images])

    def as_one_class(self) -> Self:
        """Return the same things, with no regard to their classes."""
        return replace(self, classes=np.zeros_like(self.classes))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """Return the things of all the parts, in turn."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True, eq=False)
class Marks(OnImages):
    """What a detector reported. A higher score is a surer mark."""

    scores: Floats


@dataclass(frozen=True, eq=False)
class Targets(OnImages):
    """What is really there. An ignored target, such as a crowd, is neither found nor missed."""

    is_ignored: Mask
    # How near a mark must be to a point. Boxes have zeros.
    radii: Floats


@dataclass(frozen=True, eq=False)
class Scenes:
    """Truthed images: their targets, and what else is known of each image.

    Images keep their indices when some are left out, so only the `included` ones count.
    """

    labels: tuple[Label, ...]
    # In order of their images, and within an image as the file had them.
    targets: Targets
    # The least intersection over union at which a box is a hit.
    iou: float
    # What each image adds to the divisor of a false-alarm rate: 1, or its area.
    areas: Floats
    # Images with the same number here, as of one sequence, are not independent.
    groups: Ints
    included: Mask
    conditions: Conditions | None = None

    def only(self, chosen: Mask) -> "Scenes":
        """Return the `chosen` ones of the included images."""
        return replace(self, targets=self.targets.on(chosen), included=self.included & chosen)

    @property
    def image_count(self) -> int:
        """The number of images that are included."""
        return int(np.count_nonzero(self.included))

    @cached_property
    def area(self) -> float:
        """The divisor of a false-alarm rate: the number of images, or their total area."""
        return float(self.areas[self.included].sum())

    @cached_property
    def counted(self) -> Targets:
        """The targets that are not ignored."""
        return self.targets.take(~self.targets.is_ignored)

    @cached_property
    def class_sizes(self) -> Ints:
        """The number of counted targets in each class."""
        return np.bincount(self.counted.classes, minlength=len(self.labels))

    @cached_property
    def units(self) -> Ints:
        """Each included image's independent unit, numbered from 0 without gaps."""
        units = np.zeros(len(self.groups), np.int64)
        units[self.included] = np.unique(self.groups[self.included], return_inverse=True)[1]
        return units

    @cached_property
    def unit_areas(self) -> Floats:
        """The area of each unit."""
        return np.asarray(np.bincount(self.units[self.included], self.areas[self.included]), float)

    def by_unit(self, images: Ints, weights: Floats | Mask | None = None) -> Floats:
        """Return the number, or the total weight, of the things on these images in each unit."""
        return np.asarray(np.bincount(self.units[images], weights, len(self.unit_areas)), float)
