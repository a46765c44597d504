"""From what a user passes as the truth, a detector's marks or a list of images, to its reader."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.core.marks import BOX
from rocfold.inputs.cells import as_cells
from rocfold.inputs.files.file_options import FileOptions, stem_of
from rocfold.inputs.files.file_table import FileTable
from rocfold.inputs.files.formats import load_file
from rocfold.inputs.files.loaded import connect
from rocfold.inputs.files.unread_formats import refuse_address
from rocfold.inputs.tables import Table, as_table, frame_names, is_frame
from rocfold.marks import coco, yolo
from rocfold.marks.column_names import is_header
from rocfold.marks.mark_file import ImageList, MarkFile
from rocfold.marks.tables import images_in, read_rows

UNNAMED_DETECTOR = "detector"


def is_path(given: object) -> TypeGuard[PathLike]:
    """Return whether an argument names a file or a folder."""
    return isinstance(given, str | os.PathLike)


def by_detector(given: Any) -> dict[str, object]:
    """Return each detector's marks by its name, from a dict, a list of paths, or one detector's."""
    if (
        isinstance(given, Mapping)
        and not coco.is_coco(given)
        and not is_header(list(map(str, given)))
    ):
        pairs = [(str(name), marks) for name, marks in given.items()]
    elif is_path(given):
        pairs = [_named_path(given)]
    elif isinstance(given, list | tuple) and given and all(map(is_path, given)):
        pairs = list(map(_named_path, given))
    else:
        pairs = [(UNNAMED_DETECTOR, given)]
    named = dict(pairs)
    if not named:
        raise InputError("No detector was given. Give each one's marks by its name.")
    if len(named) < len(pairs):
        raise InputError("Two of the detectors have one name. Name each, as NAME=FILE.")
    return named


def _named_path(given: PathLike) -> tuple[str, object]:
    """Return the name and the path in NAME=PATH, unless a file has that very name."""
    name, equals, path = str(given).partition("=")
    # Unlike `Path.exists`, this never raises, even for a name that is too long.
    if equals and name.strip() and "://" not in name and not os.path.exists(given):  # noqa: PTH110
        return name.strip(), path
    file = Path(given)
    # Every YOLO run calls its folder `labels`.
    is_nameless = file.name == yolo.TEXTS_FOLDER
    return (file.resolve().parent.name if is_nameless else stem_of(file)), given


def read_file(
    given: Any, where: str, size: int | None, encoding: str | None, *, are_marks: bool
) -> MarkFile:
    """Return the marks or the targets in a file, a folder, loaded JSON or a frame.

    `where` names data that is in memory. `size` is that of a place, if it is settled already.
    """
    if is_path(given) and Path(given).is_dir():
        file = yolo.read_yolo(Path(given), encoding, are_marks=are_marks)
    else:
        data, where = _loaded(given, where, encoding)
        if coco.is_coco(data):
            file = coco.read_coco(data, where, are_marks=are_marks)
        else:
            in_memory = None if isinstance(data, Table) else data
            file = read_rows(_table_of(data, where), in_memory, size, are_marks=are_marks)
    if size not in (None, file.places.shape[1]):
        if len(file.places):
            raise InputError(f"{file.where} has boxes, but points are wanted here. Give a table.")
        assert size is not None and size != BOX
        return replace(file, places=file.places[:, :size])
    return file


def read_image_list(given: Any, encoding: str | None) -> ImageList:
    """Return the images in a table, a COCO file, a folder of pictures, or a list of their names."""
    where = "`images=`"
    if is_path(given) and Path(given).is_dir():
        return _distinct(yolo.pictures_in(Path(given)), str(given))
    if is_path(given) and Path(given).suffix.lower() in (".txt", ".csv"):
        lines = list(filter(None, yolo.read_lines(Path(given), encoding)))
        if _is_bare_list(lines, Path(given)):
            return _distinct(lines, str(given))
    if not is_path(given) and not isinstance(given, Mapping) and not is_frame(given):
        cells = as_cells(list(given) if isinstance(given, range) else given, where)
        if cells.ndim != 1:
            raise InputError("`images=` must be a file, a folder, a table or a list of names.")
        if not any(isinstance(cell, Mapping) for cell in cells[:1]):
            given = {"image": cells}
    data, where = _loaded(given, where, encoding)
    if isinstance(data, Mapping) and coco.is_coco(data):
        return coco.listed_images(data, where)
    return images_in(_table_of(data, where))[0]


def _is_bare_list(lines: list[str], path: Path) -> bool:
    """Return whether a file has a name on each line, and no header."""
    first = lines[0] if lines else ""
    if is_header(re.split(r"[,;\s]", first)[:1]):
        return False
    has_one_column = not any(re.search(r"[,;\t]", line) for line in lines)
    return path.suffix.lower() == ".txt" or (has_one_column and any(map(str.isdigit, first)))


def _distinct(names: list[str], where: str) -> ImageList:
    if not names:
        raise InputError(f"{where} has no images. Give the pictures' folder, or a list of them.")
    keys = list(dict.fromkeys(names))
    return ImageList(where, ids=keys, either=True)


def _loaded(given: Any, where: str, encoding: str | None) -> tuple[object, str]:
    """Return COCO's JSON or a table of some kind, and what a message calls it."""
    data = given
    if is_path(given):
        refuse_address(given)
        where = str(given)
        if not Path(given).name.lower().endswith((".json", ".json.gz")):
            database = connect()
            loaded = load_file(database, given, is_header, FileOptions(encoding=encoding))
            return FileTable(database, loaded), where
        data = coco.load_json(Path(given), encoding)
    if is_frame(data) and "bbox" in frame_names(data):
        # A frame that was made of COCO's records is read as those.
        names = frame_names(data)
        columns = [_as_list(data[name]) for name in names]
        return [dict(zip(names, cells)) for cells in zip(*columns)], where
    is_other_list = isinstance(data, list | tuple) and not coco.is_coco(data)
    if is_other_list and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        return {key: [row.get(key) for row in data] for key in keys}, where
    return data, where


def _as_list(column: Any) -> list[object]:
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column.to_list())


def _table_of(data: object, where: str) -> Table:
    table = as_table(data, where)
    if table is None:
        raise InputError(
            f"{where} must be COCO's JSON, a YOLO folder, or a table of boxes or points; got "
            f"{type(data).__name__}."
        )
    return table
