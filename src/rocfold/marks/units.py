"""Warnings about boxes that seem not to be what their format says."""

from collections.abc import Iterator

import numpy as np

from rocfold.core.marks import BOX
from rocfold.marks.catalogue import Catalogue
from rocfold.marks.mark_file import MarkFile

# So many boxes do not all look alike by chance.
_FEWEST_TO_JUDGE = 10
# Places that all lie below this are shares of the image, and any above that are not.
_MOST_AS_SHARE = 1.5
_LEAST_IN_PIXELS = 8.0
# If this share of the boxes is wider than its x and taller than its y, those are far corners.
_SHARE_LIKE_CORNERS = 0.98
_SHARE_BEYOND_THE_IMAGE = 0.1
_ROUNDING_UP = 1.02


def seems_normalised(file: MarkFile) -> bool:
    """Return whether all of a file's places could be shares of their images."""
    return bool(len(file.places)) and np.abs(file.places).max() <= _MOST_AS_SHARE


def unit_warnings(files: list[MarkFile], catalogue: Catalogue) -> Iterator[str]:
    """Yield warnings of shares in place of pixels, and of corners in place of sizes."""
    stated = [file for file in files if not file.is_normalised and len(file.places)]
    in_pixels = [file for file in stated if np.abs(file.places).max() > _LEAST_IN_PIXELS]
    for file in filter(seems_normalised, stated if in_pixels else ()):
        yield (
            f"the places in {file.where} all lie within the unit square, so they seem to be "
            f"normalised, while those in {in_pixels[0].where} are in pixels. Use one unit in both."
        )
    for file in files:
        if file.gives_sizes and file.places.shape[1] == BOX and _seems_corners(file, catalogue):
            yield (
                f"the boxes in {file.where} seem to be corners (x1, y1, x2, y2), as nearly all are "
                "wider than their x and taller than their y. They were read as a corner and a size."
            )


def _seems_corners(file: MarkFile, catalogue: Catalogue) -> bool:
    if len(file.places) < _FEWEST_TO_JUDGE:
        return False
    corners = file.places[:, :2]
    sizes = file.places[:, 2:]
    if file.is_normalised:
        corners = corners + sizes / 2
    if (sizes > corners).all(axis=1).mean() < _SHARE_LIKE_CORNERS:
        return False
    # Large objects in the middle of their pictures look the same, but stay within them.
    if file.is_normalised:
        limits = np.ones(2)
    elif catalogue.has_sizes:
        limits = catalogue.sizes()[catalogue.indices_of(file)[file.image_rows]]
    else:
        return True
    beyond = (file.places[:, :2] + sizes > _ROUNDING_UP * limits).any(axis=1)
    return bool(beyond.mean() > _SHARE_BEYOND_THE_IMAGE)
