"""Tables with a row for each box or point, whose columns are known by their usual names."""

import csv
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, is_number, match_key
from rocfold.core.marks import BOX
from rocfold.inputs.cells import as_cells
from rocfold.inputs.coding import Coded
from rocfold.inputs.files.file_table import FileTable
from rocfold.inputs.tables import Table, frame_names
from rocfold.marks import column_names as names
from rocfold.marks.column_names import Layout, find_column, layout_of
from rocfold.marks.mark_file import COCO, Format, ImageList, MarkFile, NewMarks
from rocfold.storage.spreadsheet_text import guarding

# Some annotation tools fill a column of confidence with ones, or with ones and zeros.
_MOST_FLAG_VALUES = 2
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True, eq=False)
class Rows(Format):
    """The `rows` of a table that are targets or marks. `data` is the frame or dict, if it was one.

    The other fields name its columns.
    """

    table: Table
    data: Any
    rows: Ints
    image: str
    label: str | None
    layout: Layout
    score: str | None
    # Columns to write in place of the table's own.
    replaced: Mapping[str, Sequence[object]] | None = None
    # A column with the names of the numbers in `label`.
    label_name: str | None = None

    suffix = ".csv"

    def at(self, row: int) -> str:
        cell = self.table[self.image].at(int(self.rows[row]))
        return cell.replace(f", column {self.image!r}", "", 1)

    def with_rows(self, rows: Ints) -> "Rows":
        return replace(self, rows=self.rows[rows])

    def with_marks(self, marks: NewMarks) -> "Rows":
        columns: dict[str, Sequence[object]] = {self.image: marks.images}
        if self.label is not None:
            columns[self.label] = marks.classes
        if self.label_name is not None:
            columns[self.label_name] = marks.class_names
        columns |= dict(zip(self.layout.columns, self.layout.written(marks.places).T.tolist()))
        columns[str(self.score)] = marks.scores.tolist()
        return replace(self, replaced=columns)

    def in_memory(self) -> object:
        if self.data is None or isinstance(self.data, Mapping):
            return self._columns()
        if self.replaced is not None:
            make = getattr(type(self.data), "from_pydict", type(self.data))
            return make(self.replaced)
        return self.data.take(self.rows) if hasattr(self.data, "take") else self.data[self.rows]

    def write(self, output: Path, open_text: Callable[[Path], TextIO], verbatim: bool) -> None:
        columns = self._columns()
        rows = itertools.chain([tuple(columns)], zip(*columns.values()))
        writer = csv.writer(open_text(output), lineterminator="\n")
        writer.writerows(rows if verbatim else guarding(rows))

    def _columns(self) -> dict[str, Sequence[object]]:
        if self.replaced is not None:
            return dict(self.replaced)
        if isinstance(self.table, FileTable):
            wanted = set(self.rows.tolist())
            kept = [cells for row, cells in enumerate(self.table.rows()) if row in wanted]
            return {name: [row[at] for row in kept] for at, name in enumerate(self.table.names)}
        keys = list(self.data) if isinstance(self.data, Mapping) else frame_names(self.data)
        return {str(key): as_cells(self.data[key], str(key))[self.rows].tolist() for key in keys}


def read_rows(table: Table, data: object, size: int | None, *, are_marks: bool) -> MarkFile:
    """Return the marks or the targets in a table. A row with no place only lists its image.

    `size` is the number of values in a place, if other files have settled that.
    """
    images, image_column = images_in(table)
    assert images.rows is not None
    layout = layout_of(table, size, are_marks)
    score = find_column(table, names.SCORE)
    if are_marks and score is None:
        raise InputError(
            f"{table.where} has no column of scores; its columns are {listing(table.names, 20)}. "
            "Call that column score."
        )
    if not are_marks and score is not None and len(table[score].coded.labels) > _MOST_FLAG_VALUES:
        raise InputError(
            f"{table.where} has scores, so it holds marks. Give the truth first. If this is the "
            f"truth, remove its column {score!r}."
        )
    label = find_column(table, names.CLASS)
    numbers = [_numbers(table, name, images.rows) for name in layout.columns]
    scores = _numbers(table, str(score), images.rows) if are_marks else None
    is_empty = np.logical_and.reduce(np.isnan(numbers if scores is None else [*numbers, scores]))
    rows = np.flatnonzero(~is_empty)
    classes = None if label is None else _classes(table, label, is_empty)
    class_names = _names_beside(table, classes, is_empty)
    label_name = None if class_names is None else find_column(table, names.NAME_OF_NUMBER)
    has_cocos_numbers = label is not None and find_column(table, [names.COCO_ID]) == label
    return MarkFile(
        where=table.where,
        content=Rows(table, data, rows, image_column, label, layout, score, label_name=label_name),
        images=images,
        image_rows=images.rows[rows],
        classes=classes,
        class_names=class_names,
        places=layout.places(np.column_stack(numbers)[rows]),
        scores=None if scores is None else scores[rows],
        is_ignored=None if are_marks else _ignored(table, len(is_empty))[rows],
        radii=None if are_marks or len(numbers) == BOX else _radii(table, images.rows)[rows],
        numbering=COCO if has_cocos_numbers else None,
        gives_sizes=layout.gives_sizes,
    )


def images_in(table: Table) -> tuple[ImageList, str]:
    """Return the images that a table's rows are about, and the column that says so."""
    column = find_column(table, names.IMAGE)
    if column is None:
        raise InputError(
            f"{table.where} has no column that names each row's image; its columns are "
            f"{listing(table.names, 20)}. Call that column image."
        )
    coded = table[column].coded
    table[column].refuse_missing(coded.codes < 0, "Name each row's image.")
    keys = coded.labels
    is_id = find_column(table, names.IMAGE_ID) == column
    is_name = find_column(table, names.IMAGE_NAME) == column
    images = ImageList(
        table.where,
        ids=None if is_name else keys,
        names=keys if is_name else None,
        either=not is_id and not is_name,
        fields=table,
        rows=coded.codes.astype(np.int64),
    )
    return images, column


def _numbers(table: Table, name: str, rows: Ints) -> Floats:
    parsed = table[name].parse()
    if parsed.first_text is not None:
        row, text = parsed.first_text
        raise InputError(f"{table[name].at(row)}: {text!r} is not a number. Correct the cell.")
    if parsed.values.shape != rows.shape:
        raise InputError(f"{table[name].where} must have one number for each of {len(rows)} rows.")
    return parsed.values.astype(np.float64)


def _classes(table: Table, name: str, is_empty: Mask) -> Coded:
    coded = table[name].coded
    if coded.codes.shape != is_empty.shape:
        raise InputError(f"{table[name].where} must have one class for each row.")
    table[name].refuse_missing((coded.codes < 0) & ~is_empty, "Name each row's class.")
    used, codes = np.unique(coded.codes[~is_empty], return_inverse=True)
    return Coded(tuple(coded.labels[code] for code in used.tolist()), codes)


def _names_beside(table: Table, classes: Coded | None, is_empty: Mask) -> dict[Label, Label] | None:
    """Return the name of each class's number, if a column has just one for each, as YOLO's do."""
    column = find_column(table, names.NAME_OF_NUMBER)
    if classes is None or column is None or not all(map(is_number, classes.labels)):
        return None
    beside = table[column].coded
    pairs = np.unique(np.column_stack([classes.codes, beside.codes[~is_empty]]), axis=0)
    if not len(pairs) == len(classes.labels) == len(set(pairs[:, 1].tolist()) - {-1}):
        return None
    return {classes.labels[number]: beside.labels[name] for number, name in pairs.tolist()}


def _ignored(table: Table, size: int) -> Mask:
    """Return which rows are flagged in any of the columns that can say so."""
    is_ignored = np.zeros(size, np.bool_)
    for name in filter(None, (find_column(table, [alias]) for alias in names.IGNORE)):
        coded = table[name].coded
        for label in coded.labels:
            if match_key(label) not in _FLAGS:
                raise InputError(f"{table[name].first_with(label)}: {label!r} must be 0 or 1.")
        flags = [_FLAGS[match_key(label)] for label in coded.labels]
        # An empty cell has the code −1.
        is_ignored |= np.array([*flags, False])[coded.codes]
    return is_ignored


def _radii(table: Table, rows: Ints) -> Floats:
    radius = find_column(table, names.RADIUS)
    if radius is not None:
        return _numbers(table, radius, rows)
    return _numbers(table, str(find_column(table, names.DIAMETER)), rows) / 2
