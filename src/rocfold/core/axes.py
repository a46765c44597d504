"""The named axes of a confusion."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, conventional_positive
from rocfold.runtime.caching import cached_property

REJECT = "reject"


@dataclass(frozen=True)
class Axes:
    """Truth classes down, decisions across.

    The decisions are the library (the classes that can be declared) in the order of `labels`,
    then any decisions that are no class. A class outside the library is a confuser, and its right
    decision is the first of those.
    """

    labels: tuple[Label, ...]
    decisions: tuple[Label, ...]
    positive: Label | None = None
    # The library from low score to high, where that is known.
    order: tuple[Label, ...] | None = None

    @staticmethod
    def build(
        labels: tuple[Label, ...],
        positive: object = None,
        extra: tuple[Label, ...] = (),
        confusers: tuple[Label, ...] = (),
        order: tuple[Label, ...] | None = None,
    ) -> "Axes":
        library = tuple(label for label in labels if label not in confusers)
        if order is not None:
            NameIndex(library).arrange(order, "`order=`")
            order = tuple(library[NameIndex(library).require(name, "`order=`")] for name in order)
            if positive is None and len(order) == 2:
                positive = order[1]
        if positive is None:
            index = conventional_positive(library)
        elif len(library) == 2:
            index = NameIndex(library).require(positive, "`positive=`")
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

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.labels), len(self.decisions)

    @cached_property
    def library(self) -> tuple[Label, ...]:
        known = set(self.labels)
        return tuple(decision for decision in self.decisions if decision in known)

    @property
    def extra(self) -> tuple[Label, ...]:
        """The decisions that declare no class."""
        return self.decisions[len(self.library) :]

    @cached_property
    def right(self) -> Ints:
        """Each class's right decision."""
        index = {label: code for code, label in enumerate(self.library)}
        return np.array([index.get(label, len(index)) for label in self.labels])

    @cached_property
    def in_library(self) -> Mask:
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
        """The negative and the positive class."""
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
        """The library from low score to high."""
        if len(self.library) == 2:
            return self.sides(needed_by)
        if self.order is None:
            raise InputError(
                f"{needed_by} needs the order of the {len(self.library)} classes. List "
                f"{listing(self.library)} in `order=`, from low score to high."
            )
        return self.order

    def sides_or_order(self, needed_by: str) -> tuple[Label, Label]:
        """`sides`, for uses where the answer is the same whichever class is positive."""
        if self.positive is None and len(self.library) == 2:
            return self.library[0], self.library[1]
        return self.sides(needed_by)
