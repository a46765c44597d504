"""A file of targets or marks as it was read, before it is joined to any other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TextIO

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.core.marks import BOX
from rocfold.inputs.coding import Coded
from rocfold.inputs.tables import Table

# The formats in which classes have numbers. The two seldom number them alike.
COCO = "COCO"
YOLO = "YOLO"
# Beyond this, the differences and products of scores or coordinates could overflow.
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class ImageList:
    """The distinct images that a file speaks of, each by its id, its name, or both.

    If a table does not say which of the two it holds, they are `either`. Each row of `fields` is
    about the image with the index in `rows`.
    """

    where: str
    ids: Sequence[Label] | None = None
    names: Sequence[Label] | None = None
    either: bool = False
    fields: Table | None = None
    rows: Ints | None = None

    @property
    def keys(self) -> Sequence[Label]:
        """What each image is called in a message."""
        return self.names or self.ids or ()

    def __len__(self) -> int:
        return len(self.keys)


@dataclass(frozen=True, eq=False)
class NewMarks:
    """Fused marks, with their images, classes and places as one file would write them."""

    images: list[Label]
    classes: list[Label]
    places: Floats
    scores: Floats
    # For a file that has names beside its numbers.
    image_names: list[Label]
    class_names: list[Label]


class Format(ABC):
    """The content of a file as it was written, from which the same format is written again."""

    is_folder: ClassVar[bool] = False
    # The ending of a file that is written in this format.
    suffix: ClassVar[str] = ""

    @abstractmethod
    def at(self, row: int) -> str:
        """Return the file and the record of a target or a mark, as a message names them."""

    @abstractmethod
    def with_rows(self, rows: Ints) -> "Format":
        """Return the content with only these marks, each as it was written."""

    @abstractmethod
    def with_marks(self, marks: NewMarks) -> "Format":
        """Return the content with other marks in place of its own."""

    @abstractmethod
    def in_memory(self) -> object:
        """Return the content as a Python user holds it."""

    @abstractmethod
    def write(self, output: Path, open_text: Callable[[Path], TextIO], verbatim: bool) -> None:
        """Write the content to a file, or into a folder, by way of `open_text`."""


@dataclass(frozen=True, eq=False)
class MarkFile:
    """Rows of targets or marks, whose images and classes are still the file's own.

    `image_rows` index its `images`. `classes` are None if it has none; if they are numbers, then
    `numbering` may say whose, and `class_names` what they stand for.
    """

    where: str
    content: Format
    images: ImageList
    image_rows: Ints
    classes: Coded | None
    places: Floats
    # Marks have scores. Targets have the other two, though boxes need no radii.
    scores: Floats | None = None
    is_ignored: Mask | None = None
    radii: Floats | None = None
    numbering: str | None = None
    class_names: Mapping[Label, Label] | None = None
    # Whether places are shares of the image's width and height.
    is_normalised: bool = False
    # Whether its boxes claim to be given by their widths and heights.
    gives_sizes: bool = True
    # Whether it lists every image, and not only those that have a row.
    lists_all_images: bool = False
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        is_usable = np.asarray((np.abs(self.places) <= _LARGEST).all(axis=1))
        self._refuse(~is_usable, "its place is missing or NaN")
        if self.places.shape[1] == BOX:
            self._refuse(self.places[:, 2:].min(axis=1) < 0, "the box has a negative size")
        if self.scores is not None:
            self._refuse(np.isnan(self.scores), "the score is missing or NaN")
            self._refuse(np.abs(self.scores) > _LARGEST, f"the score is beyond ±{_LARGEST:g}")
        if self.radii is not None:
            self._refuse(~(self.radii > 0), "the radius must be a number above zero")

    def _refuse(self, is_wrong: Mask, fault: str) -> None:
        if is_wrong.any():
            others = int(is_wrong.sum()) - 1
            more = f", as in {others:,} more" if others else ""
            place = self.content.at(int(is_wrong.argmax()))
            raise InputError(f"{place}: {fault}{more}. Correct it, or remove it.")

    def first_on(self, image: int) -> str:
        """Return the first record on one of its images, or else the file, for a message."""
        rows = np.flatnonzero(self.image_rows == image)
        return self.content.at(int(rows[0])) if len(rows) else self.where


def coded(values: Sequence[Label]) -> Coded:
    """Return values as their distinct labels, in the order in which they first come."""
    code_of = {value: code for code, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(code_of.__getitem__, values), np.int64, len(values))
    return Coded(tuple(code_of), codes)
