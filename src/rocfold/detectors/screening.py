"""Signs, in where a detector's surest marks land, that its file does not agree with the truth."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError
from rocfold.core.labels import is_number
from rocfold.core.marks import Marks, Targets
from rocfold.detectors.matching import match
from rocfold.marks.joining import Joined

_MOST_MARKS = 3000
# Fewer marks, or fewer that land on targets, show nothing.
_FEWEST_MARKS = 20
# Another reading is taken to be the right one if it gives this many times the hits, and more.
_TIMES_BETTER = 2
_SHARE_OF_HOPELESS = 0.02
# A class is taken to be another if this share of its marks on targets are on that one's.
_SHARE_OF_ANOTHER = 0.7
_SHARE_UNMARKED = 1 / 3


def screen(joined: Joined, iou: float) -> list[str]:
    """Refuse files that number images or classes differently. Return warnings of hopeless ones."""
    warnings = []
    targets = joined.targets
    assert targets is not None
    counted = targets.take(~targets.is_ignored)
    with_targets = np.unique(counted.images)
    for name, detector in joined.detectors.items():
        marks = detector.marks
        if not len(marks) and len(joined.detectors) > 1:
            warnings.append(
                f"{detector.file.where} has no marks, so it adds nothing. Leave it out."
            )
        count = min(len(marks), len(counted), _MOST_MARKS)
        if count < _FEWEST_MARKS:
            continue
        surest = marks.take(np.argpartition(-marks.scores, count - 1)[:count])
        finders = match(counted.as_one_class(), surest.as_one_class(), iou).finders
        landed = int(np.count_nonzero(finders >= 0))
        if joined.has_numbers_for_images(name):
            _refuse_shifted_images(joined, name, counted, surest, iou, landed)
        pairs = (surest.classes[finders[finders >= 0]], counted.classes[finders >= 0])
        renamed = _renamed_class(np.column_stack(pairs))
        if renamed is not None:
            warnings.append(_about_other_classes(joined, name, renamed))
        unmarked = len(np.setdiff1d(with_targets, marks.images))
        if unmarked >= max(_FEWEST_MARKS, _SHARE_UNMARKED * len(with_targets)):
            warnings.append(
                f"{detector.file.where} has no mark at all on {unmarked:,} of the "
                f"{len(with_targets):,} images with targets, which count as missed. If it did not "
                "run on those, take them out of the truth."
            )
        if landed <= _SHARE_OF_HOPELESS * count:
            warnings.append(
                f"only {landed} of the {count:,} surest marks in {detector.file.where} are on any "
                "target. Check that it numbers images and measures places as the truth does."
            )
    return warnings


def _refuse_shifted_images(
    joined: Joined, name: str, targets: Targets, marks: Marks, iou: float, landed: int
) -> None:
    """Raise an error if the marks fit the images with the next number, up or down, far better."""
    known = joined.catalogue.images
    keys = known.ids or known.keys
    order = np.arange(len(keys))
    if all(map(is_number, keys)):
        order = np.argsort(list(map(float, keys)))
    for shift, word in ((-1, "after"), (1, "before")):
        neighbours = np.empty_like(order)
        neighbours[order] = np.roll(order, shift)
        moved = replace(marks.as_one_class(), images=neighbours[marks.images])
        hits = np.count_nonzero(match(targets.as_one_class(), moved, iou).finders >= 0)
        if hits >= _TIMES_BETTER * landed + _FEWEST_MARKS:
            raise InputError(
                f"{joined.detectors[name].file.where} seems to number its images differently from "
                f"{known.where}: {landed} of its surest marks are on targets, but {hits} would be "
                f"on the image {word}. Renumber them, or give each mark its file_name."
            )


def _renamed_class(pairs: Ints) -> Ints | None:
    """Return a class of marks that seems to be another of the targets, and that one.

    `pairs` has the class of each mark that is on a target, and that target's.
    """
    kinds, counts = np.unique(pairs, axis=0, return_counts=True)
    is_usual = counts >= _SHARE_OF_ANOTHER * np.bincount(pairs[:, 0])[kinds[:, 0]]
    # A van that is mostly marked on cars is only a poor class, so long as cars are marked rightly.
    rightly_marked = kinds[is_usual & (kinds[:, 0] == kinds[:, 1]), 0]
    renamed = counts * (is_usual & ~np.isin(kinds[:, 1], rightly_marked))
    # A class with a single mark is bound to agree with itself.
    agreeing = np.maximum(renamed - 1, 0).sum()
    are_most_renamed = agreeing >= max(_FEWEST_MARKS, (len(pairs) - len(set(pairs[:, 0]))) / 2)
    if are_most_renamed or renamed.max(initial=0) >= _FEWEST_MARKS:
        return np.asarray(kinds[renamed.argmax()])
    return None


def _about_other_classes(joined: Joined, name: str, renamed: Ints) -> str:
    """Raise an error if only numbers joined the classes. If names did, return a warning."""
    file = joined.detectors[name].file
    marked, true = (joined.classes.labels[code] for code in renamed)
    if not joined.classes.are_joined_by_number(file):
        return (
            f"the marks of {marked!r} in {file.where} mostly lie on {true!r}. Check the names of "
            "its classes, and their order."
        )
    raise InputError(
        f"{file.where} seems to number its classes differently from the truth: the marks that "
        f"would be {marked!r} lie on {true!r}. Give the names of its classes, from number 0, in "
        f"`names=`, as {name}=a,b,c."
    )
