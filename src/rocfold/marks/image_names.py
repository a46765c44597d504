"""Finding one file's images among another's, by name wherever both have names."""

from collections.abc import Callable, Sequence

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex, match_key
from rocfold.marks.mark_file import ImageList

# Only these endings are taken off a name, since an id such as a scan's may have dots of its own.
PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".jp2", ".ppm", ".pgm"),
    *(".heic", ".dng", ".dcm", ".mhd", ".nii", ".ntf", ".nitf"),
)
_EXAMPLES = 3


def without_ending(name: Label) -> str:
    """Return an image's name with slashes between its folders, and without a picture's ending."""
    text = str(name).replace("\\", "/")
    return text.rpartition(".")[0] if text.lower().endswith(PICTURE_SUFFIXES) else text


def are_joined_by_name(images: ImageList, known: ImageList) -> bool:
    """Return whether both lists have names, so that no number decides which image is which."""
    return all(each.names is not None and not each.either for each in (images, known))


def indices_among(images: ImageList, known: ImageList) -> Ints:
    """Return the index of each of the `images` among the `known` ones, or −1 if it is not there."""
    if known.ids is None or known.either:
        by_name = _by_name(images.keys, known.keys)
        if images.ids is None or images.names is None or not known.either:
            return by_name
        return max(by_name, _by_id(images.ids, known.keys), key=_found)
    if known.names is None:
        return _by_id(images.ids or list(map(without_ending, images.keys)), known.ids)
    if are_joined_by_name(images, known):
        return _by_name(images.keys, known.names)
    by_id = _by_id(images.keys, known.ids)
    if not images.either and (by_id >= 0).all():
        return by_id
    # Some detectors write a picture's name, or the number in its name, in place of its id.
    by_name = _by_name(images.keys, known.names)
    if (by_id >= 0).all() and (by_name >= 0).all() and (by_id != by_name).any():
        example = images.keys[int((by_id != by_name).argmax())]
        raise InputError(
            f"{images.where} has the image {example!r}, which is the id of one image in "
            f"{known.where} and the name of another. Call its column image_id or file_name."
        )
    return max(by_id, by_name, key=_found)


def require_among(
    images: ImageList, known: ImageList, first_on: Callable[[int], str] | None, advice: str
) -> Ints:
    """Return the same indices. An unknown image is an error, placed by `first_on`."""
    first_on = first_on or (lambda _: images.where)
    indices = indices_among(images, known)
    unknown = np.flatnonzero(indices < 0)
    if len(unknown):
        others = f", nor are {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        examples = known.ids if images.names is None and known.ids else known.keys
        raise InputError(
            f"{first_on(int(unknown[0]))}: the image {images.keys[unknown[0]]!r} is not in "
            f"{known.where}{others}. That has {listing(examples, _EXAMPLES)}. {advice}"
        )
    order = np.argsort(indices, kind="stable")
    repeats = np.flatnonzero(np.diff(indices[order]) == 0)
    if len(repeats):
        first, second = order[repeats[0] : repeats[0] + 2].tolist()
        raise InputError(
            f"{first_on(second)}: both {images.keys[first]!r} and {images.keys[second]!r} would be "
            f"the image {known.keys[indices[first]]!r} of {known.where}. Name images alike in both."
        )
    return indices


def _found(indices: Ints) -> int:
    return int(np.count_nonzero(indices >= 0))


def _by_id(ids: Sequence[Label], known: Sequence[Label]) -> Ints:
    index_of = {key: index for index, key in enumerate(known)}
    indices: list[int | None] = [index_of.get(key) for key in ids]
    if None in indices:
        # A table's 7 is text, and JSON's a number.
        indices = list(map(NameIndex(known).find, ids))
    return np.array([-1 if index is None else index for index in indices], np.int64)


def _by_name(names: Sequence[Label], known: Sequence[Label]) -> Ints:
    """Find each name as it is written, or else as the only path that ends in the same way."""
    index_of = {name: index for index, name in enumerate(known)}
    if len(index_of) == len(known) and all(name in index_of for name in names):
        return np.array([index_of[name] for name in names], np.int64)
    has_twins = len(index_of) < len(known)
    paths = list(map(_parts_of, known))
    by_last_part: dict[str, list[int]] = {}
    by_path: dict[tuple[str, ...], list[int]] = {}
    for index, path in enumerate(paths):
        by_last_part.setdefault(path[-1], []).append(index)
        by_path.setdefault(path, []).append(index)

    def find(name: Label) -> int:
        if name in index_of and not has_twins:
            return index_of[name]
        path = _parts_of(name)
        alike = by_path.get(path) or [
            index
            for index in by_last_part.get(path[-1], ())
            if all(ours == theirs for ours, theirs in zip(path[::-1], paths[index][::-1]))
        ]
        if len(alike) > 1:
            raise InputError(
                f"The image {name!r} could be {known[alike[0]]!r} or {known[alike[1]]!r}. "
                "Give each image a name of its own, with its folder."
            )
        return alike[0] if alike else -1

    return np.array(list(map(find, names)), np.int64)


def _parts_of(name: Label) -> tuple[str, ...]:
    return tuple(map(match_key, without_ending(name).split("/")))
