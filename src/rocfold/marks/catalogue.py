"""All the images that count, and the fields that describe them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.core.conditions import Conditions
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label
from rocfold.inputs.coding import Coded
from rocfold.inputs.columns import Column
from rocfold.inputs.conditions import column_named, crossed_conditions, read_conditions
from rocfold.inputs.tables import Table
from rocfold.marks.column_names import has_sizes_of_boxes
from rocfold.marks.image_names import indices_among, require_among
from rocfold.marks.mark_file import COCO, ImageList, MarkFile

_LISTING_ADVICE = "If it is an image without targets, list every image in `images=`."
_SIZE_FIELDS = ("width", "height")


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The images, and tables of their fields. Beside a table is the image of each of its rows."""

    images: ImageList
    tables: Sequence[tuple[Table, Ints]]
    # Whether the images that have no targets and no marks are known too.
    is_complete: bool

    @staticmethod
    def of(truth: MarkFile | None, listed: ImageList | None) -> "Catalogue":
        """Return the images of the truth, or of a user's list, of which one must be given.

        An annotation file knows all its images, so a list can then only add fields to them.
        """
        of_truth = None if truth is None else truth.images
        lists = [images for images in (listed, of_truth) if images is not None]
        is_settled = truth is not None and truth.lists_all_images and truth.numbering == COCO
        known = lists[-1] if is_settled else lists[0]
        if is_settled and listed is not None and len(listed) < len(known):
            raise InputError(
                f"{listed.where} lists {len(listed):,} images, but all {len(known):,} in "
                f"{known.where} count. List them all, or take the others out of the truth."
            )
        tables = []
        for images in lists:
            indices: Ints = np.arange(len(known))
            if images is not known:
                indices = require_among(images, known, None, "List it there too.")
            if images.fields is not None and images.rows is not None:
                tables.append((images.fields, indices[images.rows]))
        if not len(known):
            raise InputError(f"{known.where} has no images.")
        is_complete = truth is None or listed is not None or truth.lists_all_images
        return Catalogue(known, tables, is_complete)

    @staticmethod
    def of_marks(files: Sequence[MarkFile]) -> "Catalogue":
        """Return the images that some detectors' files speak of, when nothing else lists them."""
        if len(files) == 1:
            return Catalogue(files[0].images, [], files[0].lists_all_images)
        lists = [file.images for file in files if len(file.images)]
        have_names = {images.names is not None for images in lists if not images.either}
        units = {file.is_normalised for file in files if len(file.images)}
        if len(have_names) > 1 or len(units) > 1:
            raise InputError(
                "The detectors' files do not name or measure their images in the same way. Give "
                "a COCO file with each image's id, file_name, width and height in `images=`."
            )
        keys: list[Label] = []
        for images in lists:
            indices = indices_among(images, _keyed(keys, True in have_names))
            keys += [key for key, index in zip(images.keys, indices.tolist()) if index < 0]
        is_complete = any(file.lists_all_images for file in files)
        return Catalogue(_keyed(keys, True in have_names), [], is_complete)

    def indices_of(self, file: MarkFile) -> Ints:
        """Return the index of each of a file's own images."""
        if file.images is self.images:
            return np.arange(len(self.images))
        return require_among(file.images, self.images, file.first_on, _LISTING_ADVICE)

    def groups(self, name: str) -> Ints:
        """Return a number for each image, which is the same where this field is."""
        column, rows = self._field(name, "`group=`")
        return self._per_image(column.coded.codes, column.coded.codes < 0, column, rows)

    def areas(self, name: str) -> Floats:
        """Return each image's area, from this field."""
        areas = self._numbers(name, "`area=`")
        is_usable = np.isfinite(areas) & (areas > 0)
        if not is_usable.all():
            image = self.images.keys[int(is_usable.argmin())]
            raise InputError(f"The {name!r} of the image {image!r} must be a number above zero.")
        return areas

    def conditions(self, names: Sequence[str]) -> Conditions:
        """Return each image's condition: its values of these fields, crossed."""
        columns = []
        for wanted in map(column_named, names):
            column, rows = self._field(wanted.name, "`by=`")
            of_rows = read_conditions([(wanted, column)], None, None)
            codes = self._per_image(of_rows.codes, of_rows.codes < 0, column, rows)
            columns.append((wanted, Coded(tuple(value for (value,) in of_rows.table.rows), codes)))
        return crossed_conditions(columns)

    @property
    def has_sizes(self) -> bool:
        """Whether the images' widths and heights are known. A table of boxes has the boxes'."""
        return self._table_of_sizes() is not None

    def sizes(self) -> Floats:
        """Return each image's width and height, if it `has_sizes`."""
        table = self._table_of_sizes()
        assert table is not None
        only_that = Catalogue(self.images, [table], self.is_complete)
        sizes = np.column_stack([only_that.areas(name) for name in _SIZE_FIELDS])
        return np.asarray(sizes, np.float64)

    def _table_of_sizes(self) -> tuple[Table, Ints] | None:
        for table, rows in self.tables:
            if all(map(table.find, _SIZE_FIELDS)) and not has_sizes_of_boxes(table):
                return table, rows
        return None

    def _numbers(self, name: str, option: str) -> Floats:
        column, rows = self._field(name, option)
        numbers = column.numbers()
        return self._per_image(numbers, np.isnan(numbers), column, rows).astype(np.float64)

    def _field(self, name: object, option: str) -> tuple[Column, Ints]:
        for table, rows in self.tables:
            spelling = table.find(name)
            if spelling is not None:
                return table[spelling], rows
        fields = [field for table, _ in self.tables for field in table.names]
        known = f"theirs are {listing(fields, 20)}" if fields else "they have none"
        raise InputError(
            f"{option} names {name!r}, which is no field of the images; {known}. A table in "
            "`images=` can add it."
        )

    def _per_image(self, values: Cells, is_missing: Cells, column: Column, rows: Ints) -> Cells:
        """Return each image's value. Some row must give it, and no two rows may differ."""
        given = np.flatnonzero(~is_missing)
        source = np.full(len(self.images), -1)
        source[rows[given[::-1]]] = given[::-1]
        if (source < 0).any():
            image = self.images.keys[int(source.argmin())]
            raise InputError(f"{column.where} has no value for the image {image!r}. Add one.")
        differs = values[given] != values[source[rows[given]]]
        if differs.any():
            raise InputError(
                f"{column.at(int(given[differs.argmax()]))}: an earlier row gives this image "
                "another value. The field must describe the whole image."
            )
        return np.asarray(values[source])


def _keyed(keys: Sequence[Label], are_names: bool) -> ImageList:
    where = "the detectors' files"
    return ImageList(where, names=keys) if are_names else ImageList(where, ids=keys)
