"""A system's outputs for some events, and the description by which a policy finds more of them."""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.looks import OF_LABELS, Combining
from rocfold.core.merging import ClassOf
from rocfold.runtime.caching import cached_property

# The forms of a system's output for one event: one score, a score for each class, or a label.
SCORE = "score"
CLASS_SCORES = "class-scores"
LABELS = "labels"

# How the scores of merged classes are pooled: as probabilities, or as their logarithms or logits.
SUM = "sum"
LOG_SUM = "log-sum"

# The name of a system that was passed without one.
UNNAMED_SYSTEM = "scores"

# How far a probability may exceed 1, or its logarithm 0, by floating-point error.
_OVERSHOOT = 1e-6
# How far a row's sum may be from 1: the rounding of two printed digits in each column, up to a cap.
_ROUNDING_PER_COLUMN = 0.0051
_MOST_ROUNDING = 0.1
# Below this, the exponential of a score is practically zero.
_NEGLIGIBLE_LOG = -30


@dataclass(frozen=True)
class Source:
    """What a system's output looks like, and where to find it."""

    name: str
    # SCORE, CLASS_SCORES or LABELS.
    form: str
    # The classes of the per-class scores, or the labels that the system may give.
    classes: tuple[Label, ...] = ()
    # The table's own names for the system's columns, if it came from a table.
    columns: tuple[str, ...] = ()
    # Whether lower scores are the stronger ones, so that they are negated on loading.
    lower: bool = False
    # The value that the user writes for a missing output.
    missing_value: Label | None = None
    # The classes of a bare array that still has confusers' columns, which are never read.
    all_classes: tuple[Label, ...] = ()
    # Whether, and as what, the rows are made to add up to 1 again without those columns.
    renormalise: str | None = None
    # If it speaks of labels that were merged into the classes, the class of each of those.
    merged: ClassOf = ()
    # For their per-class scores, SUM or LOG_SUM.
    pooling: str | None = None
    # If per-class scores are made from two columns, a label and the confidence in it, what that
    # confidence is out of: 1 or 100.
    confidence_of: float | None = None
    # How the outputs for an object's several rows become one, if rows are looks.
    looks: Combining | None = None

    @property
    def of_one_look(self) -> "Source":
        """The source of the output for one row, before any looks are combined."""
        gives_labels = self.looks is not None and self.looks.of == OF_LABELS
        return replace(self, form=LABELS if gives_labels else self.form, looks=None)

    @property
    def given_classes(self) -> tuple[Label, ...]:
        """The classes as the system's own outputs have them, before any merging."""
        return tuple(label for label, _ in self.merged) or self.classes

    @property
    def class_column_names(self) -> tuple[str, ...]:
        """The column of each class's score, if each has just one that has a name."""
        is_converted = self.confidence_of is not None or self.of_one_look.form != self.form
        return () if self.merged or is_converted else self.columns


@dataclass(frozen=True, eq=False)
class System:
    """A system's outputs, with a row for each event.

    `values` are scores (negated if `source.lower`, NaN if missing) or label codes (−1 if missing).
    """

    source: Source
    values: Cells

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Mask) -> "System":
        """Return the system's outputs for these rows."""
        return System(self.source, self.values[rows])

    @cached_property
    def missing(self) -> Mask:
        """Which events lack their output, or any one of their per-class scores."""
        absent = self.values < 0 if self.source.form == LABELS else np.isnan(self.values)
        return np.asarray(absent if absent.ndim == 1 else absent.any(axis=1))

    def read_as(self, source: Source) -> "System":
        """Return the outputs as a policy reads them that has this source for the system."""
        return self


@dataclass(frozen=True, eq=False)
class CombinedSystem(System):
    """A system's looks at each object, combined in one of several `ways`, all of which it keeps."""

    ways: tuple[System, ...]

    def take(self, rows: Ints | Mask) -> "CombinedSystem":
        ways = tuple(way.take(rows) for way in self.ways)
        (own,) = (way for way in ways if way.source == self.source)
        return CombinedSystem(own.source, own.values, ways)

    def in_way(self, index: int) -> "CombinedSystem":
        """Return the system with its looks combined in the way of this index."""
        return CombinedSystem(self.ways[index].source, self.ways[index].values, self.ways)

    def read_as(self, source: Source) -> System:
        return next(way for way in self.ways if way.source.looks == source.looks)


def are_probabilities(scores: Cells) -> bool:
    """Return whether each row is a distribution, allowing for two printed digits and zero rows."""
    if scores.ndim != 2 or not ((scores >= 0) & (scores <= 1 + _OVERSHOOT)).all():
        return False
    sums = scores.sum(axis=1)
    tolerance = min(_MOST_ROUNDING, _ROUNDING_PER_COLUMN * scores.shape[1])
    return bool(((np.abs(sums - 1) <= tolerance) | (sums == 0)).all())


def are_log_probabilities(scores: Cells) -> bool:
    """Return whether each row is the logarithm of a distribution."""
    with np.errstate(under="ignore"):
        return (
            bool((scores <= _OVERSHOOT).all())
            and are_probabilities(np.exp(scores))
            # Any very negative scores would otherwise pass, as rows of zeros.
            and bool((scores.max(axis=1) > _NEGLIGIBLE_LOG).any())
        )


def refuse_negative(values: Floats, source: Source) -> None:
    """Raise an error that names the first negative one of the per-class scores, if there is one."""
    # The least is quicker to find, but is NaN if any score is.
    if not values.min(initial=0.0) >= 0 and (values < 0).any():
        row, column = np.argwhere(values < 0)[0]
        column_names = source.class_column_names or source.classes
        raise InputError(
            f"System {source.name!r} has the negative score {values[row, column]:g} in column "
            f"{column_names[column]!r}, at event {row + 1}, but is read as probabilities or other "
            "scores that cannot be negative. For scores of any sign, tune with `family=` offsets."
        )
