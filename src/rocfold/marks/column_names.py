"""The names that the columns of a table of boxes or points go by, the likeliest first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.errors import InputError, listing
from rocfold.core.marks import BOX
from rocfold.inputs.tables import Table

IMAGE_ID = ("image_id",)
IMAGE_NAME = ("file_name", "image_name", "image_path", "file", "path")
IMAGE = ("image", *IMAGE_NAME, *IMAGE_ID, "seriesuid", "scan", "frame")
COCO_ID = "category_id"
CLASS = ("class_name", "category_name", "class", "category", "label", COCO_ID, "class_id", "cls")
NAME_OF_NUMBER = ("name",)
SCORE = ("score", "confidence", "conf", "probability")
RADIUS = ("radius",)
DIAMETER = ("diameter", "diameter_mm")
IGNORE = ("ignore", "iscrowd", "crowd")

# Beside w and h, a width and a height are the image's.
_SIZES = (("w", "width"), ("h", "height"))
_CORNERS = (
    ("x1", "xmin", "left", "box.x1"),
    ("y1", "ymin", "top", "box.y1"),
    ("x2", "xmax", "right", "box.x2"),
    ("y2", "ymax", "bottom", "box.y2"),
)
_CENTRED = (("cx", "xc", "x_center", "x_centre"), ("cy", "yc", "y_center", "y_centre"))
_FROM_CORNER = (("x", *_CORNERS[0]), ("y", *_CORNERS[1]))
_POINT = (("x", "coordx"), ("y", "coordy"))
_DEPTH = ("z", "coordz")


@dataclass(frozen=True)
class Layout:
    """The columns that give a place. A box is by its two corners, or by a size and one point."""

    columns: tuple[str, ...]
    has_corners: bool = False
    is_centred: bool = False

    @property
    def gives_sizes(self) -> bool:
        """Whether it claims to have widths and heights."""
        return len(self.columns) == BOX and not self.has_corners

    def places(self, numbers: Floats) -> Floats:
        """Return the places that rows of these columns stand for."""
        first, second = numbers[:, :2], numbers[:, 2:]
        with np.errstate(invalid="ignore", over="ignore"):
            if self.has_corners:
                return np.hstack([first, second - first])
            return np.hstack([first - second / 2, second]) if self.is_centred else numbers

    def written(self, places: Floats) -> Floats:
        """Return the rows of these columns that stand for the places."""
        first, second = places[:, :2], places[:, 2:]
        if self.has_corners:
            return np.hstack([first, first + second])
        return np.hstack([first + second / 2, second]) if self.is_centred else places


def find_column(table: Table, aliases: Sequence[str]) -> str | None:
    """Return the first of these that the table has, in any letter case and with any separator."""
    by_key = {_key(name): name for name in reversed(table.names)}
    return next((by_key[_key(alias)] for alias in aliases if _key(alias) in by_key), None)


def is_header(names: Sequence[str]) -> bool:
    """Return whether a row of a file names a column of images."""
    return not set(map(_key, IMAGE)).isdisjoint(map(_key, names))


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def layout_of(table: Table, size: int | None, are_marks: bool) -> Layout:
    """Return the columns of the table's places, which must have `size` values if that is given."""
    boxes = _box_layout(table)
    points = _point_layout(table)
    if size is None:
        # Beside x, y and a radius, a width and a height are the image's.
        has_radius = find_column(table, (*RADIUS, *DIAMETER)) is not None
        layout = points if has_radius and points else boxes or (points if are_marks else None)
    else:
        layout = boxes if size == BOX else points
    if layout is None and find_column(table, ["bbox"]) is not None:
        raise InputError(
            f"{table.where} has each box in one cell, which is read only from COCO's records. Save "
            "it as a JSON list, or give the box four columns: x, y, width and height."
        )
    if layout is None or size not in (None, len(layout.columns)):
        raise InputError(
            f"{table.where} has the columns {listing(table.names, 20)}. {_wanted(size, are_marks)}"
        )
    return layout


def has_sizes_of_boxes(table: Table) -> bool:
    """Return whether the table's width and height are those of boxes, and not of images."""
    layout = _box_layout(table)
    return layout is not None and find_column(table, ["width"]) in layout.columns


def _wanted(size: int | None, are_marks: bool) -> str:
    boxes = "x, y, width and height from the top left corner, or x1, y1, x2 and y2"
    if size is None:
        radius = "" if are_marks else ", and radius"
        return f"Boxes need {boxes}. Points need x, y, perhaps z{radius}."
    if size == BOX:
        return f"Boxes are wanted here, which need {boxes}."
    return f"Points are wanted here, with x, y and {'z' if size == 3 else 'no z'}."


def _columns(table: Table, wanted: Sequence[Sequence[str]]) -> tuple[str, ...] | None:
    found = tuple(filter(None, (find_column(table, aliases) for aliases in wanted)))
    return found if len(found) == len(wanted) else None


def _box_layout(table: Table) -> Layout | None:
    # Beside two corners, a width and a height are the image's.
    if columns := _columns(table, _CORNERS):
        return Layout(columns, has_corners=True)
    if columns := _columns(table, (*_CENTRED, *_SIZES)):
        return Layout(columns, is_centred=True)
    listed = [(f"bbox.{index}",) for index in range(BOX)]
    columns = _columns(table, (*_FROM_CORNER, *_SIZES)) or _columns(table, listed)
    return None if columns is None else Layout(columns)


def _point_layout(table: Table) -> Layout | None:
    columns = _columns(table, (*_POINT, _DEPTH)) or _columns(table, _POINT)
    return None if columns is None else Layout(columns)
