"""YOLO's folders: a text file for each image, with a line for each box.

A line has the class's number from 0, the centre's x and y, the width and the height, all as shares
of the image. A mark's score comes last.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.inputs.coding import Coded
from rocfold.inputs.files.loaded import reporting_read_errors
from rocfold.marks.image_names import PICTURE_SUFFIXES, without_ending
from rocfold.marks.mark_file import YOLO, Format, ImageList, MarkFile, NewMarks

NAMES_FILE = "classes.txt"
TEXTS_FOLDER = "labels"
# A box may reach a little beyond its image, but a number above this is in pixels.
_LARGEST_SHARE = 2.0
_LARGEST_CLASS = 2**31
_LAYOUT = "class, x and y of the centre, width, height"


@dataclass(frozen=True, eq=False)
class Lines(Format):
    """Text files by their names within a `folder`, and for each box its file, line and text."""

    folder: Path
    files: Sequence[str]
    file_of: Ints
    line_numbers: Ints
    texts: Sequence[str]
    class_names: Sequence[str] | None = None

    is_folder = True

    def at(self, row: int) -> str:
        return f"{self.folder / self.files[self.file_of[row]]}, line {self.line_numbers[row]}"

    def with_rows(self, rows: Ints) -> "Lines":
        texts = [self.texts[row] for row in rows.tolist()]
        return replace(self, file_of=self.file_of[rows], texts=texts)

    def with_marks(self, marks: NewMarks) -> "Lines":
        index_of = {_image_of(file): index for index, file in enumerate(self.files)}
        files = list(self.files)
        for image in dict.fromkeys(marks.images):
            if image not in index_of:
                index_of[str(image)] = len(files)
                files.append(f"{_as_file_name(image)}.txt")
        if len(set(files)) < len(files):
            raise InputError("Two of the images have one name. Give another detector first.")
        corners = marks.places[:, :2]
        sizes = marks.places[:, 2:]
        numbers = np.column_stack([corners + sizes / 2, sizes]).tolist()
        texts = [
            " ".join([str(number), *(f"{share:.7g}" for share in shares), repr(score)])
            for number, shares, score in zip(marks.classes, numbers, marks.scores.tolist())
        ]
        file_of = np.array([index_of[str(image)] for image in marks.images], np.int64)
        return replace(self, files=files, file_of=file_of, texts=texts)

    def in_memory(self) -> dict[str, list[str]]:
        lines: dict[str, list[str]] = {file: [] for file in self.files}
        for index, text in zip(self.file_of.tolist(), self.texts):
            lines[self.files[index]].append(text)
        return lines

    def write(self, output: Path, open_text: Callable[[Path], TextIO], verbatim: bool) -> None:
        by_file = self.in_memory()
        if self.class_names is not None:
            by_file[NAMES_FILE] = list(self.class_names)
        for file, lines in by_file.items():
            (output / file).parent.mkdir(parents=True, exist_ok=True)
            with open_text(output / file) as stream:
                stream.writelines(f"{line}\n" for line in lines)


def _image_of(file: str) -> str:
    return file[: -len(".txt")]


def _as_file_name(image: Label) -> str:
    """Return the name without its folders, so that no image's name leads out of the output."""
    return without_ending(image).rpartition("/")[2]


def read_yolo(folder: Path, encoding: str | None, *, are_marks: bool) -> MarkFile:
    """Return the marks or the targets in a folder, or in the folder `labels` within it."""
    if (folder / TEXTS_FOLDER).is_dir():
        folder = folder / TEXTS_FOLDER
    lines = _lines_in(folder, encoding, are_marks)
    numbers = _numbers_in(lines, are_marks)
    classes, codes = np.unique(numbers[:, 0].astype(np.int64), return_inverse=True)
    sizes = numbers[:, 3:5]
    names = [_image_of(file) for file in lines.files]
    unlabelled = None if are_marks else _pictures_without_labels(folder, names)
    return MarkFile(
        where=str(folder),
        content=lines,
        images=ImageList(str(folder), names=[*names, *(unlabelled or ())]),
        image_rows=lines.file_of,
        classes=Coded(tuple(classes.tolist()), codes),
        places=np.column_stack([numbers[:, 1:3] - sizes / 2, sizes]),
        scores=numbers[:, 5].copy() if are_marks else None,
        is_ignored=None if are_marks else np.zeros(len(numbers), np.bool_),
        numbering=YOLO,
        class_names=None if lines.class_names is None else numbered(lines.class_names),
        is_normalised=True,
        lists_all_images=unlabelled is not None,
    )


def read_lines(path: Path, encoding: str | None) -> list[str]:
    """Return the lines of a text file, without their outer spaces."""
    with reporting_read_errors(str(path)):
        content = path.read_bytes()
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Name its encoding in `encoding=`."
        ) from None
    return [line.strip() for line in text.splitlines()]


def numbered(names: Sequence[Label]) -> dict[Label, Label]:
    """Return the names of the classes 0, 1, 2, … An empty name skips its number."""
    return {number: name for number, name in enumerate(names) if name != ""}


def pictures_in(folder: Path) -> list[str]:
    """Return the names of the pictures in a folder and below it."""
    return _files_in(folder, PICTURE_SUFFIXES)


def _files_in(folder: Path, suffixes: Sequence[str]) -> list[str]:
    with reporting_read_errors(str(folder)):
        paths = [path for path in folder.rglob("*") if path.suffix.lower() in suffixes]
    names = (path.relative_to(folder).as_posix() for path in paths)
    # Editors and archivers leave hidden copies.
    return sorted(name for name in names if "/." not in f"/{name}")


def _lines_in(folder: Path, encoding: str | None, are_marks: bool) -> Lines:
    files = [file for file in _files_in(folder, (".txt",)) if Path(file).name != NAMES_FILE]
    # A detector that finds nothing leaves its folder empty.
    if not files and (not are_marks or any(folder.iterdir())):
        raise InputError(f"{folder} has no .txt files, as a YOLO folder has one for each image.")
    file_of: list[int] = []
    line_numbers = []
    texts = []
    for index, file in enumerate(files):
        lines = read_lines(folder / file, encoding)
        line_numbers += [number for number, line in enumerate(lines, 1) if line]
        texts += [line for line in lines if line]
        file_of += [index] * (len(texts) - len(file_of))
    # Labelling tools write the names among the labels, or beside their folder.
    places = [folder / NAMES_FILE]
    if folder.name == TEXTS_FOLDER:
        places.append(folder.parent / NAMES_FILE)
    names = next((read_lines(path, encoding) for path in places if path.is_file()), None)
    return Lines(folder, files, np.array(file_of, np.int64), np.array(line_numbers), texts, names)


def _numbers_in(lines: Lines, are_marks: bool) -> Floats:
    width = 6 if are_marks else 5

    def cells_of(row: int, text: str) -> list[str]:
        cells = text.split()
        if len(cells) != width:
            raise _wrong_length(lines.at(row), len(cells), are_marks)
        return cells

    cells = itertools.chain.from_iterable(itertools.starmap(cells_of, enumerate(lines.texts)))
    try:
        numbers = np.fromiter(map(float, cells), np.float64).reshape(-1, width)
    except InputError:
        raise
    except ValueError:
        row, cell = next(
            (row, cell)
            for row, text in enumerate(lines.texts)
            for cell in text.split()
            if float_or_none(cell) is None
        )
        raise InputError(f"{lines.at(row)}: {cell!r} is not a number. Correct it.") from None
    classes = numbers[:, 0]
    is_class = (classes >= 0) & (classes < _LARGEST_CLASS) & (classes == np.floor(classes))
    if not is_class.all():
        place = lines.at(int(is_class.argmin()))
        raise InputError(f"{place}: a line must start with its class, a whole number from 0.")
    in_pixels = (numbers[:, 1:5] > _LARGEST_SHARE).any(axis=1)
    if in_pixels.any():
        raise InputError(
            f"{lines.at(int(in_pixels.argmax()))}: the box seems to be in pixels. YOLO's numbers "
            "are shares of the image, from 0 to 1. For pixels, give a table."
        )
    return numbers


def _wrong_length(place: str, length: int, are_marks: bool) -> InputError:
    if are_marks and length == 5:
        return InputError(
            f"{place}: the score is missing. Have the detector write it last on each line, as "
            "Ultralytics does with save_conf."
        )
    layout = f"{_LAYOUT}, score" if are_marks else _LAYOUT
    advice = " If the last is a score, give the truth first." if length == 6 else ""
    return InputError(f"{place} has {length} values, but a line must have: {layout}.{advice}")


def _pictures_without_labels(folder: Path, labelled: Sequence[str]) -> list[str] | None:
    """Return the images that have no text file, if YOLO's layout shows where the pictures are.

    They are beside the text files, or in the same place with `images` for `labels`.
    """
    places = [folder]
    parts = list(folder.resolve().parts)
    if TEXTS_FOLDER in parts[-2:]:
        parts[-1 if parts[-1] == TEXTS_FOLDER else -2] = "images"
        places.append(Path(*parts))
    known = set(labelled)
    for place in places:
        pictures = dict.fromkeys(map(without_ending, pictures_in(place)))
        if known & pictures.keys():
            return [name for name in pictures if name not in known]
    return None
