"""The truth and each detector's marks, with their images, classes and units made to agree."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError, warn
from rocfold.core.marks import Marks, Targets
from rocfold.marks.catalogue import Catalogue
from rocfold.marks.class_names import TRUTH, Classes, read_names, with_names
from rocfold.marks.image_names import are_joined_by_name
from rocfold.marks.mark_file import COCO, MarkFile
from rocfold.marks.reading import is_path, read_file, read_image_list
from rocfold.marks.units import seems_normalised, unit_warnings
from rocfold.runtime.threads import activity


@dataclass(frozen=True)
class Reading:
    """The options that say how the files are read. Each field is the option of its name."""

    images: object = None
    names: object = None
    encoding: str | None = None


@dataclass(frozen=True, eq=False)
class Detector:
    """One detector's file and its marks. `classes` are as that file numbers them.

    `images` has the index in the catalogue of each of the file's own images, and `scales` what each
    image's places were multiplied by, if they were.
    """

    file: MarkFile
    marks: Marks
    classes: Classes
    images: Ints
    scales: Floats | None


@dataclass(frozen=True, eq=False)
class Joined:
    """Targets, if there is a truth, and each detector's marks by its name."""

    catalogue: Catalogue
    classes: Classes
    targets: Targets | None
    detectors: dict[str, Detector]
    # Those that were issued while the files were read.
    warnings: tuple[str, ...]

    @property
    def marks(self) -> dict[str, Marks]:
        """Each detector's marks."""
        return {name: detector.marks for name, detector in self.detectors.items()}

    def has_numbers_for_images(self, name: str) -> bool:
        """Return whether nothing but numbers says which images a detector's file means."""
        return not are_joined_by_name(self.detectors[name].file.images, self.catalogue.images)


@activity("Reading")
def join(
    truth: object,
    marks: Mapping[str, object],
    reading: Reading,
    known: Mapping[str, Classes] | None = None,
    size: int | None = None,
) -> Joined:
    """Read the truth, which may be None, and each detector's marks.

    A saved policy gives the classes that are `known` for each detector and for the truth, and the
    `size` of a place. Otherwise the truth settles both.
    """
    names = read_names(reading.names, [TRUTH, *marks], reading.encoding)

    truth_file = None
    if truth is not None:
        truth_file = read_file(truth, TRUTH, size, reading.encoding, are_marks=False)
        size = truth_file.places.shape[1]
    files = {
        name: read_file(given, f"marks[{name!r}]", size, reading.encoding, are_marks=True)
        for name, given in marks.items()
    }
    files = with_names(files if truth_file is None else {TRUTH: truth_file, **files}, names)
    truth_file = files.pop(TRUTH, None)
    listed = None if reading.images is None else read_image_list(reading.images, reading.encoding)
    if truth_file is None and listed is None:
        catalogue = Catalogue.of_marks(list(files.values()))
    else:
        catalogue = Catalogue.of(truth_file, listed)
    if known is None:
        assert truth_file is not None
        further = [name for by_number in names.values() for name in by_number.values()]
        classes = Classes.of_truth(truth_file, further)
    else:
        classes = known[TRUTH] if truth_file is None else known[TRUTH].as_numbered_in(truth_file)
    every_file = [file for file in (truth_file, *files.values()) if file is not None]
    sizes = _sizes_if_needed(every_file, catalogue)
    targets = None
    if truth_file is not None:
        targets = _targets(truth_file, catalogue, classes, sizes)
    detectors = {}
    for name, file in files.items():
        own_classes = classes if known is None else _as_deployed(name, file, known, classes)
        detectors[name] = _detector(file, catalogue, own_classes, sizes)
    warnings = tuple(message for file in every_file for message in file.warnings)
    warnings += tuple(unit_warnings(every_file, catalogue))
    for message in warnings:
        warn(message)
    return Joined(catalogue, classes, targets, detectors, warnings)


def _as_deployed(
    name: str, file: MarkFile, known: Mapping[str, Classes], of_truth: Classes
) -> Classes:
    """Return what a saved policy takes the numbers in a detector's file for, beside a new truth."""
    recorded = known[name]
    if not recorded.are_joined_by_number(file):
        return recorded
    is_other_format = None not in (file.numbering, recorded.numbering)
    is_other_format &= file.numbering != recorded.numbering
    if is_other_format or not recorded.numbers:
        return recorded if of_truth is known[TRUTH] else of_truth
    # A YOLO model keeps its numbers. COCO's results may keep theirs too, or follow the new truth.
    followed_truth = file.numbering == COCO and recorded.numbers == known[TRUTH].numbers
    if followed_truth and of_truth.numbering == COCO:
        for number, label in of_truth.numbers.items():
            if recorded.numbers.get(number) != label:
                raise InputError(
                    f"The truth gives {label!r} the number {number}, unlike the truth that tuned "
                    f"the policy. Say what the numbers in {file.where} mean, in `names=`, as "
                    f"{name}={number}:{label},…"
                )
    return recorded


def paths_read(*arguments: object) -> list[Path]:
    """Return the files and folders among some arguments, and among the values of any dicts."""
    paths = []
    for given in arguments:
        values = given.values() if isinstance(given, Mapping) else [given]
        paths += [Path(value).absolute() for value in values if is_path(value)]
    # Text may also be a list of names. Unlike `Path.exists`, this never raises for a long one.
    return list(filter(os.path.exists, paths))


def _sizes_if_needed(files: list[MarkFile], catalogue: Catalogue) -> Floats | None:
    """Return the factors from shares of each image to pixels, if the files have both."""
    normalised = [file for file in files if file.is_normalised]
    others = [file for file in files if not file.is_normalised and not seems_normalised(file)]
    if not normalised or not any(len(file.places) for file in others):
        return None
    if not catalogue.has_sizes:
        raise InputError(
            f"{normalised[0].where} has shares of the image, and {others[0].where} pixels. Give "
            "each image's width and height in `images=`."
        )
    return np.tile(catalogue.sizes(), 2)


def _placed(file: MarkFile, images: Ints, sizes: Floats | None) -> Floats:
    places = (
        file.places * sizes[images] if sizes is not None and file.is_normalised else file.places
    )
    return np.ascontiguousarray(places)


def _targets(
    file: MarkFile, catalogue: Catalogue, classes: Classes, sizes: Floats | None
) -> Targets:
    assert file.is_ignored is not None
    images = catalogue.indices_of(file)[file.image_rows]
    radii = np.zeros(len(images)) if file.radii is None else file.radii
    places = _placed(file, images, sizes)
    targets = Targets(images, classes.codes_of(file), places, file.is_ignored, radii)
    return targets.take(np.argsort(images, kind="stable"))


def _detector(
    file: MarkFile, catalogue: Catalogue, classes: Classes, sizes: Floats | None
) -> Detector:
    assert file.scores is not None
    indices = catalogue.indices_of(file)
    images = indices[file.image_rows]
    marks = Marks(images, classes.codes_of(file), _placed(file, images, sizes), file.scores)
    scales = sizes if file.is_normalised else None
    return Detector(file, marks, classes.as_numbered_in(file), indices, scales)
