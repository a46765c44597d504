"""COCO's JSON: an annotation file with its images and categories, or a list of results."""

import gc
import gzip
import itertools
import json
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, plain_label
from rocfold.core.marks import BOX
from rocfold.inputs.coding import Coded
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.files.loaded import reporting_read_errors
from rocfold.inputs.tables import Table
from rocfold.marks.mark_file import COCO, Format, ImageList, MarkFile, NewMarks, coded

Record = Mapping[str, Any]

_NUMBER_TYPES = (int, float, np.integer, np.floating)
_KEY_TYPES = (str, *_NUMBER_TYPES)


@dataclass(frozen=True, eq=False)
class Records(Format):
    """A list of JSON objects, each of which is a `noun`, and the whole `document` if it has one."""

    where: str
    noun: str
    records: Sequence[Record]
    document: Record | None = None

    suffix = ".json"

    def at(self, row: int) -> str:
        record = self.records[row]
        has_id = isinstance(record, Mapping) and "id" in record
        with_id = f", id {record['id']!r}" if has_id else ""
        return f"{self.where}, {self.noun} {row} (counting from 0{with_id})"

    def have(self, key: str) -> bool:
        """Return whether the records have this key, going by the first."""
        return (
            bool(self.records) and isinstance(self.records[0], Mapping) and key in self.records[0]
        )

    def values(self, key: str, types: tuple[type, ...], rule: str) -> list[Any]:
        """Return each record's value under a key. It must have one of the types, as `rule` says."""
        try:
            values = list(map(operator.itemgetter(key), self.records))
        except (KeyError, TypeError, IndexError):
            row = self._first(lambda record: not (isinstance(record, Mapping) and key in record))
            raise InputError(f"{self.at(row)}: {key!r} is missing. Add it.") from None
        if not _all_are(values, types):
            raise self._wrong(key, lambda value: _all_are([value], types), rule)
        return values

    def keys(self, key: str) -> Coded:
        """Return the id or the name that each record has under a key."""
        found = coded(self.values(key, _KEY_TYPES, "a number or a name"))
        if any(label != label for label in found.labels):
            raise self._wrong(key, lambda value: value == value, "a number or a name")
        return replace(found, labels=tuple(map(plain_label, found.labels)))

    def boxes(self) -> Floats:
        """Return each record's box."""
        rule = "four numbers: left, top, width and height"
        boxes = self.values("bbox", (list, tuple, np.ndarray), rule)
        numbers = list(itertools.chain.from_iterable(boxes))
        if set(map(len, boxes)) - {BOX} or not _all_are(numbers, _NUMBER_TYPES):
            raise self._wrong(
                "bbox", lambda box: len(box) == BOX and _all_are(box, _NUMBER_TYPES), rule
            )
        return self._as_floats(numbers, "bbox").reshape(-1, BOX)

    def scores(self) -> Floats:
        """Return each record's score."""
        return self._as_floats(self.values("score", _NUMBER_TYPES, "a number"), "score")

    def _as_floats(self, numbers: list[float], key: str) -> Floats:
        try:
            return np.fromiter(numbers, np.float64, len(numbers))
        except OverflowError:
            raise InputError(f"{self.where} has a {key!r} that is too large a number.") from None

    def _first(self, is_wrong: Callable[[Any], bool]) -> int:
        return next(row for row, record in enumerate(self.records) if is_wrong(record))

    def _wrong(self, key: str, is_right: Callable[[Any], bool], rule: str) -> InputError:
        row = self._first(lambda record: not is_right(record[key]))
        got = repr(self.records[row][key])[:60]
        return InputError(f"{self.at(row)}: {key!r} must be {rule}; got {got}.")

    def with_rows(self, rows: Ints) -> "Records":
        return replace(self, records=[self.records[row] for row in rows.tolist()])

    def with_marks(self, marks: NewMarks) -> "Records":
        columns = zip(marks.images, marks.classes, marks.places.tolist(), marks.scores.tolist())
        records = [
            {"image_id": image, "category_id": category, "bbox": box, "score": score}
            for image, category, box, score in columns
        ]
        for key, names in (("file_name", marks.image_names), ("category_name", marks.class_names)):
            for record, name in zip(records, names if self.have(key) else ()):
                record[key] = name
        if self.document is None:
            return replace(self, records=records)
        for number, record in enumerate(records, 1):
            *_, width, height = record["bbox"]
            record |= {"id": number, "area": width * height, "iscrowd": 0}
        return replace(self, records=records, document=_listing_images(self.document, marks))

    def in_memory(self) -> object:
        records = list(self.records)
        return records if self.document is None else {**self.document, "annotations": records}

    def write(self, output: Path, open_text: Callable[[Path], TextIO], verbatim: bool) -> None:
        open_text(output).write(json.dumps(self.in_memory(), ensure_ascii=False) + "\n")


def _listing_images(document: Record, marks: NewMarks) -> Record:
    """Return the document with any images added that only the other detectors had."""
    if "images" not in document:
        return document
    listed = {str(entry["id"]) for entry in document["images"]}
    has_names = any("file_name" in entry for entry in document["images"])
    further = [
        {"id": image, "file_name": str(name)} if has_names else {"id": image}
        for image, name in dict(zip(marks.images, marks.image_names)).items()
        if str(image) not in listed
    ]
    return {**document, "images": [*document["images"], *further]}


def _all_are(values: Sequence[object], types: tuple[type, ...]) -> bool:
    return all(issubclass(kind, types) and kind is not bool for kind in set(map(type, values)))


def load_json(path: Path, encoding: str | None) -> object:
    """Return the content of a JSON file, which may be packed with gzip."""
    with reporting_read_errors(str(path)):
        content = path.read_bytes()
        if path.suffix.lower() == ".gz":
            content = gzip.decompress(content)
    # The collector would walk the growing list of records again and again, and find nothing.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return json.loads(content if encoding is None else content.decode(encoding))
    except (ValueError, LookupError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as JSON: {error}.") from None
    finally:
        if was_collecting:
            gc.enable()


def is_coco(data: object) -> bool:
    """Return whether loaded JSON is a COCO file, and not a table or a dict of detectors."""
    if isinstance(data, Mapping):
        return any(isinstance(data.get(key), list) for key in ("annotations", "images"))
    return isinstance(data, list | tuple) and (not data or Records("", "", data).have("bbox"))


def read_coco(data: Any, where: str, *, are_marks: bool) -> MarkFile:
    """Return the marks or the targets in a COCO file."""
    if isinstance(data, Mapping):
        records = Records(where, "annotation", _list_in(data, "annotations", where), data)
    else:
        records = Records(where, "record", data)
    if not are_marks and records.document is None and records.have("score"):
        raise InputError(f"{where} has scores, so it holds marks. Give the truth first.")
    images, image_rows = _images_of(records)
    classes = records.keys("category_id")
    is_crowd = None
    if not are_marks:
        is_crowd = np.array([_is_crowd(records, row) for row in range(len(image_rows))], np.bool_)
    return MarkFile(
        where=where,
        content=records,
        images=images,
        image_rows=image_rows,
        classes=classes,
        places=records.boxes(),
        scores=records.scores() if are_marks else None,
        is_ignored=is_crowd,
        numbering=COCO,
        class_names=_class_names(records, classes),
        lists_all_images=records.document is not None and "images" in records.document,
        warnings=() if is_crowd is None else _unheeded_flags(records, is_crowd),
    )


def listed_images(document: Record, where: str) -> ImageList:
    """Return the images that an annotation file lists, with their fields."""
    entries = Records(where, "image", _list_in(document, "images", where))
    ids = _distinct_ids(entries)
    names = None
    if entries.have("file_name"):
        names = entries.values("file_name", (str,), "text")
    keys = list(dict.fromkeys(key for entry in entries.records for key in entry))
    columns = [
        ArrayColumn([entry.get(key) for entry in entries.records], f"{where}, images' {key!r}")
        for key in keys
    ]
    fields = Table(f"The list of images in {where}", list(map(str, keys)), columns)
    return ImageList(where, ids, names, fields=fields, rows=np.arange(len(ids)))


def _list_in(document: Record, key: str, where: str) -> list[Record]:
    entries = document.get(key)
    if not isinstance(entries, list):
        raise InputError(f"{where} has no list of {key!r}, which a COCO annotation file needs.")
    return entries


def _distinct_ids(entries: Records) -> tuple[Label, ...]:
    ids = entries.keys("id")
    repeats = np.flatnonzero(ids.codes != np.arange(len(ids.codes)))
    if len(repeats):
        raise InputError(f"{entries.at(int(repeats[0]))}: an earlier one has that id. Renumber it.")
    return ids.labels


def _images_of(records: Records) -> tuple[ImageList, Ints]:
    """Return the file's images, and each record's index among them."""
    ids = records.keys("image_id")
    if records.document is None or "images" not in records.document:
        names = _named_in_records(records, ids, "file_name")
        return ImageList(records.where, ids.labels, names), ids.codes
    images = listed_images(records.document, records.where)
    index_of = {str(key): index for index, key in enumerate(images.ids or ())}
    indices = np.array([index_of.get(str(key), -1) for key in ids.labels], np.int64)[ids.codes]
    if (indices < 0).any():
        row = int(indices.argmin())
        unknown = ids.labels[ids.codes[row]]
        raise InputError(f"{records.at(row)}: the file lists no image {unknown!r}. Add it.")
    return images, indices


def _class_names(records: Records, classes: Coded) -> dict[Label, Label] | None:
    if records.document is None or not records.document.get("categories"):
        names = _named_in_records(records, classes, "category_name")
        return None if names is None else dict(zip(classes.labels, names))
    listed = _list_in(records.document, "categories", records.where)
    entries = Records(records.where, "category", listed)
    ids = _distinct_ids(entries)
    if not entries.have("name"):
        return dict(zip(ids, ids))
    return dict(zip(ids, map(plain_label, entries.values("name", _KEY_TYPES, "text"))))


def _named_in_records(records: Records, ids: Coded, key: str) -> list[Label] | None:
    """Return the name of each id, if the records carry it themselves."""
    if not records.have(key):
        return None
    names = records.keys(key)
    name_of = np.zeros(len(ids.labels), np.int64)
    name_of[ids.codes] = names.codes
    differs = name_of[ids.codes] != names.codes
    if differs.any():
        place = records.at(int(differs.argmax()))
        raise InputError(f"{place}: another record has the same id with another {key!r}.")
    return [names.labels[code] for code in name_of.tolist()]


def _unheeded_flags(records: Records, is_crowd: Mask) -> tuple[str, ...]:
    rows = np.flatnonzero(~is_crowd).tolist()
    flagged = sum(records.records[row].get("ignore") == 1 for row in rows)
    message = (
        f"{flagged:,} of the targets in {records.where} have 'ignore', but count all the same, as "
        "they do in pycocotools. To ignore a target, set its 'iscrowd'."
    )
    return (message,) if flagged else ()


def _is_crowd(records: Records, row: int) -> bool:
    flag = records.records[row].get("iscrowd")
    if flag not in (0, 1, None):
        raise InputError(f"{records.at(row)}: 'iscrowd' must be 0 or 1; got {flag!r}.")
    return bool(flag)
