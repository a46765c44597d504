"""The named axes of a confusion."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, conventional_positive
from rocfold.core.merging import Merging
from rocfold.runtime.caching import cached_property

REJECT = "reject"


@dataclass(frozen=True)
class Axes:
    """The names on a confusion: true classes down, decisions across.

    The decisions are the library (the classes that can be declared) in the order of `labels`,
    then any decisions that are no class. A class outside the library is a confuser, and its right
    decision is the first of those.
    """

    labels: tuple[Label, ...]
    decisions: tuple[Label, ...]
    positive: Label | None = None
    # The library from low score to high, where that is known.
    order: tuple[Label, ...] | None = None

    # The files that the events were read from. Every result shares the axes, and so knows not to
    # be written over them.
    input_files: tuple[Path, ...] = field(default=(), compare=False)
    # How the classes were made from the labels in the data, if they are not just those.
    merging: Merging | None = field(default=None, compare=False)

    @staticmethod
    def build(
        labels: tuple[Label, ...],
        positive: object = None,
        extra: tuple[Label, ...] = (),
        confusers: tuple[Label, ...] = (),
        order: tuple[Label, ...] | None = None,
    ) -> "Axes":
        """Return the axes of these classes, after checking a user's `positive` and `order`."""
        library = tuple(label for label in labels if label not in confusers)
        names = NameIndex(library)
        if order is not None:
            names.arrange(order, "`order=`")
            order = tuple(library[names.require(name, "`order=`")] for name in order)
            if positive is None and len(order) == 2:
                positive = order[1]
        if positive is None:
            index = conventional_positive(library)
        elif len(library) == 2:
            index = names.require(positive, "`positive=`")
        else:
            raise InputError(
                f"`positive=` applies to two classes, but there are {len(library)}: "
                f"{listing(library)}. Leave it out."
            )
        if index is None:
            return Axes(labels, library + extra, None, order)
        if order is not None and order[1] != library[index]:
            raise InputError("`positive=` must be the class that `order=` puts last.")
        return Axes(labels, library + extra, library[index])

    def with_extra(self, extra: tuple[Label, ...]) -> "Axes":
        """Return the axes with further decisions that are no class."""
        return replace(self, decisions=self.decisions + extra)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a confusion."""
        return len(self.labels), len(self.decisions)

    @cached_property
    def library(self) -> tuple[Label, ...]:
        """The classes that can be declared."""
        known = set(self.labels)
        return tuple(decision for decision in self.decisions if decision in known)

    @property
    def extra(self) -> tuple[Label, ...]:
        """The decisions that declare no class."""
        return self.decisions[len(self.library) :]

    @cached_property
    def right(self) -> Ints:
        """The index of each class's right decision."""
        index = {label: code for code, label in enumerate(self.library)}
        return np.array([index.get(label, len(index)) for label in self.labels])

    @cached_property
    def in_library(self) -> Mask:
        """Which classes can be declared, and so are no confusers."""
        return self.right < len(self.library)

    @cached_property
    def wrong(self) -> Mask:
        """Which cells of a confusion are errors."""
        return np.asarray(self.right[:, None] != np.arange(len(self.decisions)))

    @cached_property
    def zero_one(self) -> Floats:
        """The cost matrix in which every error costs 1."""
        return self.wrong.astype(np.float64)

    @property
    def error_cells(self) -> Floats:
        """For each error, the matrix that picks out its cell."""
        return np.asarray(np.eye(self.wrong.size)[self.wrong.ravel()].reshape(-1, *self.shape))

    def sides(self, needed_by: str) -> tuple[Label, Label]:
        """Return the negative and the positive class. An error says what they are `needed_by`."""
        if len(self.library) != 2:
            raise InputError(
                f"{needed_by} needs two classes, but there are {len(self.library)}: "
                f"{listing(self.library)}."
            )
        first, second = self.library
        if self.positive is None:
            raise InputError(
                f"{needed_by} needs to know the positive class. "
                f"Name {first!r} or {second!r} in `positive=`."
            )
        return (second, first) if self.positive == first else (first, second)

    def ordered(self, needed_by: str) -> tuple[Label, ...]:
        """Return the library from low score to high. An error says what it is `needed_by`."""
        if len(self.library) == 2:
            return self.sides(needed_by)
        if self.order is None:
            raise InputError(
                f"{needed_by} needs the order of the {len(self.library)} classes. List "
                f"{listing(self.library)} in `order=`, from low score to high."
            )
        return self.order

    def sides_or_order(self, needed_by: str) -> tuple[Label, Label]:
        """Return the `sides`, or the two classes in order if neither is known to be positive."""
        if self.positive is None and len(self.library) == 2:
            return self.library[0], self.library[1]
        return self.sides(needed_by)
