"""Finding one file's classes among another's: by name, or by number where both number alike."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import (
    Label,
    NameIndex,
    is_number,
    match_key,
    plain_label,
    sort_labels,
)
from rocfold.inputs.truth import MAX_CLASSES
from rocfold.marks.mark_file import COCO, MarkFile
from rocfold.marks.reading import is_path
from rocfold.marks.yolo import numbered, read_lines

# The one class of files that name none.
TARGET = "target"
# Among the names that a user gives, the key of those that are for any file, and the truth's key.
ANY_FILE = ""
TRUTH = "truth"

_STRUCTURED_SUFFIXES = (".yaml", ".yml", ".json", ".csv", ".xml", ".pbtxt")

Names = Mapping[Label, Label]

_NAMING = "Give the names of its classes, from number 0, in `names=`"


@dataclass(frozen=True)
class Classes:
    """The known classes, and the class that each number stands for in files of one `numbering`."""

    labels: tuple[Label, ...]
    numbers: Names
    numbering: str | None

    @staticmethod
    def of_truth(file: MarkFile, further: Sequence[Label]) -> "Classes":
        """Return the classes that the truth lists, or else those that it has and any `further`."""
        if file.classes is None:
            return Classes((TARGET,), {}, None)
        numbers = file.class_names
        if numbers is None:
            spellings = {match_key(label): label for label in (*further, *file.classes.labels)}
            labels = sort_labels(spellings.values()) or (TARGET,)
            numbers = {label: label for label in labels if is_number(label)}
        else:
            labels = tuple(numbers.values())
            _refuse_twins(labels, file.where)
        if len(labels) > MAX_CLASSES:
            raise InputError(
                f"{file.where} has {len(labels):,} classes; the limit is {MAX_CLASSES:,}."
            )
        return Classes(labels, numbers, file.numbering)

    def as_numbered_in(self, file: MarkFile) -> "Classes":
        """Return the same classes with the file's own numbers, if it says what those mean."""
        if file.class_names is None or self._lacks_names_for(file):
            return self
        index = NameIndex(self.labels)
        found = {number: index.find(name) for number, name in file.class_names.items()}
        numbers = {number: self.labels[at] for number, at in found.items() if at is not None}
        return Classes(self.labels, numbers, file.numbering)

    def are_joined_by_number(self, file: MarkFile) -> bool:
        """Return whether nothing but its numbers says which classes the file means."""
        if file.classes is None or not all(map(is_number, file.classes.labels)):
            return False
        return file.class_names is None or self._lacks_names_for(file)

    def _lacks_names_for(self, file: MarkFile) -> bool:
        has_only_numbers = tuple(self.numbers) == self.labels
        return has_only_numbers and self.numbering in (None, file.numbering)

    def codes_of(self, file: MarkFile) -> Ints:
        """Return the index among the labels of each row's class. An unknown one is an error."""
        if file.classes is None:
            if len(self.labels) > 1 and len(file.places):
                raise InputError(
                    f"{file.where} has no column of classes, but there are {len(self.labels)}: "
                    f"{listing(self.labels)}. Add a column class."
                )
            return np.zeros(len(file.places), np.int64)
        index = NameIndex(self.labels)
        names = self._names_in(file)
        codes = [index.find(name) for name in names]
        for place, code in enumerate(codes):
            if code is None:
                row = int(np.argmax(file.classes.codes == place))
                raise self._unknown(file, row, file.classes.labels[place], names[place])
        return np.array(codes, np.int64)[file.classes.codes]

    def _names_in(self, file: MarkFile) -> list[Label | None]:
        """Return the name that each of the file's own classes stands for, if that is known."""
        assert file.classes is not None
        own = file.classes.labels
        if self.labels == (TARGET,) and not self.numbers:
            if len(own) > 1:
                raise InputError(
                    f"{file.where} has the classes {listing(own)}, but the truth has none. Give "
                    "the truth a column class, or take that column out of the marks."
                )
            return [TARGET] * len(own)
        if not self.are_joined_by_number(file):
            return list(own) if file.class_names is None else _looked_up(own, file.class_names)
        if (
            own
            and None not in (file.numbering, self.numbering)
            and file.numbering != self.numbering
        ):
            if len(self.labels) == 1 and list(map(match_key, own)) == [_first_number(file)]:
                return list(self.labels)
            raise InputError(
                f"{file.where} numbers its classes as {file.numbering} does, but those that are "
                f"known are {self.numbering}'s, and the two seldom agree. {_NAMING}."
            )
        return _looked_up(own, self.numbers)

    def _unknown(self, file: MarkFile, row: int, own: Label, name: Label | None) -> InputError:
        what = repr(own) if name in (None, own) else f"{own!r}, {name!r},"
        if name is not None:
            known = listing(self.labels)
            advice = "Correct it, or remove it. A class without targets can be listed in `names=`"
        else:
            numbers = self.numbers if self.are_joined_by_number(file) else file.class_names
            known = listing(numbers or self.labels)
            advice = f"If the file numbers them in its own way: {_NAMING[0].lower()}{_NAMING[1:]}"
            if tuple(self.numbers) == self.labels:
                advice = f"If the truth has no target of that class, list them all. {_NAMING}"
        return InputError(
            f"{file.content.at(row)}: the class {what} is not among {known}. {advice}."
        )


def _first_number(file: MarkFile) -> str:
    return "1" if file.numbering == COCO else "0"


def _looked_up(numbers: Sequence[Label], names: Names) -> list[Label | None]:
    by_key = {match_key(number): name for number, name in names.items()}
    return [by_key.get(match_key(number)) for number in numbers]


def _refuse_twins(labels: Sequence[Label], where: str) -> None:
    seen = set()
    for label in labels:
        if str(label) in seen:
            raise InputError(f"{where} has two classes named {label!r}. Rename one.")
        seen.add(str(label))


def with_names(files: Mapping[str, MarkFile], names: Mapping[str, Names]) -> dict[str, MarkFile]:
    """Return the files with the names that a user gave to their numbers, by key or for any file.

    Names for any file are for COCO's results only if no other file takes them, since an annotation
    file explains those.
    """
    numbered_files = {
        key: file
        for key, file in files.items()
        if file.classes is not None and all(map(is_number, file.classes.labels))
    }
    unnamed = {key: file for key, file in numbered_files.items() if key not in names}
    takers = [key for key, file in unnamed.items() if file.numbering != COCO]
    takers = takers or [key for key, file in unnamed.items() if file.class_names is None]
    given = {key: names[key] for key in numbered_files if key in names}
    if ANY_FILE in names:
        given |= dict.fromkeys(takers, names[ANY_FILE])
    return dict(files) | {key: replace(files[key], class_names=given[key]) for key in given}


def read_names(given: Any, keys: Sequence[str], encoding: str | None) -> dict[str, Names]:
    """Return the names of class numbers, for any file or for those with some of these keys."""
    if given is None:
        return {}
    is_by_file = isinstance(given, Mapping) and not all(map(is_number, given))
    by_file = {str(key): names for key, names in given.items()} if is_by_file else {ANY_FILE: given}
    for key in by_file.keys() - {ANY_FILE, *keys}:
        raise InputError(f"`names=` is given for {key!r}, which is not among {listing(keys)}.")
    return {key: _names_by_number(names, encoding) for key, names in by_file.items()}


def _names_by_number(given: Any, encoding: str | None) -> Names:
    if isinstance(given, Mapping):
        return {plain_label(number): plain_label(name) for number, name in given.items()}
    suffix = Path(given).suffix.lower() if is_path(given) else None
    if suffix in _STRUCTURED_SUFFIXES:
        raise InputError(
            f"`names=` cannot read {given}. Give its names in order, as a,b,c, or in a .txt file "
            "with one on each line."
        )
    if is_path(given) and (suffix in (".txt", ".names") or os.path.isfile(given)):  # noqa: PTH113
        given = read_lines(Path(given), encoding)
    elif isinstance(given, str):
        given = [name.strip() for name in given.split(",")]
    elif not isinstance(given, Sequence | np.ndarray):
        raise InputError(f"`names=` must be a list, a dict or a file of names; got {given!r}.")
    pairs = [re.fullmatch(r"(\d+)\s*:\s*(.+)", str(name)) for name in given if name != ""]
    if pairs and all(pairs):
        return {int(pair[1]): pair[2] for pair in pairs if pair}
    return numbered(list(map(plain_label, given)))
