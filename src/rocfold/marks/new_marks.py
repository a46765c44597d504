"""Fused marks, with their images, classes and places as one detector's file has them."""

import numpy as np

from rocfold.core.errors import InputError
from rocfold.core.labels import Label, match_key
from rocfold.core.marks import Marks
from rocfold.marks.joining import Detector, Joined
from rocfold.marks.mark_file import Format, ImageList, NewMarks


def in_format_of(joined: Joined, name: str, marks: Marks) -> Format:
    """Return new marks as this detector's file would have them."""
    detector = joined.detectors[name]
    file = detector.file
    places = marks.places
    if detector.scales is not None:
        places = places / detector.scales[marks.images]
    image_keys = _image_keys(detector, joined.catalogue.images)
    image_names = list(joined.catalogue.images.keys)
    for index, own_name in zip(detector.images.tolist(), file.images.names or ()):
        image_names[index] = own_name
    class_keys = _class_keys(detector, np.unique(marks.classes).tolist())
    written = NewMarks(
        images=[image_keys[image] for image in marks.images.tolist()],
        classes=[class_keys[code] for code in marks.classes.tolist()],
        places=places,
        scores=marks.scores,
        image_names=[image_names[image] for image in marks.images.tolist()],
        class_names=[joined.classes.labels[code] for code in marks.classes.tolist()],
    )
    return file.content.with_marks(written)


def _image_keys(detector: Detector, known: ImageList) -> list[Label]:
    """Return what the detector's file calls each image, or would if it had marks there."""
    own = detector.file.images
    pairs = list(zip(detector.images.tolist(), own.ids or own.keys))
    keys = list(known.keys)
    if known.ids is not None and own.ids is not None:
        has_same_ids = all(match_key(known.ids[at]) == match_key(key) for at, key in pairs)
        keys = list(known.ids) if has_same_ids else keys
    for index, key in pairs:
        keys[index] = key
    return keys


def _class_keys(detector: Detector, codes: list[int]) -> dict[int, Label]:
    """Return what the detector's file calls each of these classes."""
    file = detector.file
    labels = detector.classes.labels
    keys: dict[int, Label] = {}
    if (
        file.numbering is not None
        or file.class_names
        or detector.classes.are_joined_by_number(file)
    ):
        if file.numbering in (None, detector.classes.numbering) or not detector.classes.numbering:
            keys = {labels.index(label): key for key, label in detector.classes.numbers.items()}
    else:
        keys = dict(enumerate(labels))
    if file.classes is not None:
        used, rows = np.unique(detector.marks.classes, return_index=True)
        own = [file.classes.labels[code] for code in file.classes.codes[rows].tolist()]
        keys |= dict(zip(used.tolist(), own))
    for code in set(codes) - keys.keys():
        raise InputError(
            f"{file.where} has no number for the class {labels[code]!r}, so the fused marks cannot "
            "be written in its format. Give the names of its classes in `names=`."
        )
    return keys
