"""Finding the columns that hold one score per class: a common prefix, and the class name last."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocfold.core.errors import InputError
from rocfold.core.labels import Label, is_number, match_key
from rocfold.core.systems import UNNAMED_SYSTEM

# What may stand between a system's name and a class's name.
SEPARATORS = " ._-:/|=("


@dataclass(frozen=True)
class ClassColumns:
    """The columns of a table whose names are one `prefix` followed by a class.

    `columns` has a column's name for each class, or None where the class has none.
    """

    prefix: str
    columns: tuple[str | None, ...]

    @property
    def name(self) -> str:
        """The name of the system that these columns would be."""
        prefix = re.sub(r"\([^()]*=$", "", self.prefix)
        return prefix.strip(SEPARATORS) or UNNAMED_SYSTEM

    @property
    def found(self) -> tuple[str, ...]:
        """The columns that the table has, in the order of the classes."""
        return tuple(column for column in self.columns if column is not None)

    @property
    def complete(self) -> bool:
        """Whether every class has a column."""
        return None not in self.columns


def class_columns(names: Sequence[str], classes: Sequence[Label]) -> list[ClassColumns]:
    """Return a group of columns for every prefix that some class follows, in the table's order."""
    endings = _ClassEndings(classes)
    # Both are keyed by the prefix without letter case or spare spaces.
    prefixes: dict[str, str] = {}
    columns_by_key: dict[str, list[str | None]] = {}
    for name in dict.fromkeys(names):
        for prefix, code in endings.splits(name):
            key = " ".join(prefix.casefold().split())
            prefixes.setdefault(key, prefix)
            columns = columns_by_key.setdefault(key, [None] * len(classes))
            if columns[code] is not None and columns[code] != name:
                raise InputError(
                    f"Columns {columns[code]!r} and {name!r} both look like the score for class "
                    f"{classes[code]!r}. Rename or remove one."
                )
            columns[code] = name
    groups = [
        ClassColumns(prefixes[key], tuple(columns)) for key, columns in columns_by_key.items()
    ]
    return _without_overlaps(groups)


class _ClassEndings:
    """Recognises a class at the end of a column's name."""

    def __init__(self, classes: Sequence[Label]) -> None:
        self._exact = {str(label): code for code, label in enumerate(classes)}
        self._loose = {_loose_key(label): code for code, label in enumerate(classes)}
        if len(self._loose) < len(classes):
            # Two classes differ only in their spelling, so only exact names can be trusted.
            self._loose = {}

    def splits(self, name: str) -> Iterator[tuple[str, int]]:
        """Yield the prefix and the class's code for each way to read the name as the two."""
        text = unicodedata.normalize("NFC", name).strip()
        for split in range(len(text)):
            prefix = text[:split]
            ending = text[split:]
            if ending[0] == " " or _splits_a_number(prefix, ending):
                continue
            code = self._code(ending)
            if code is None and self._opens_brackets(prefix) and ending.endswith(")"):
                code = self._code(ending[:-1])
            if code is not None:
                yield prefix, code

    def _opens_brackets(self, prefix: str) -> bool:
        # Of two classes, each of P (class=a) and P (class=b) is a score by itself.
        names_the_column = "(" in prefix and prefix.endswith("=") and len(self._exact) > 2
        return prefix.endswith("(") or names_the_column

    def _code(self, ending: str) -> int | None:
        return self._exact.get(ending, self._loose.get(_loose_key(ending)))


def _without_overlaps(groups: list[ClassColumns]) -> list[ClassColumns]:
    """Return the groups in their order, without those that share a column with a better one.

    "p.damp_soil" also reads as the prefix "p.damp_" and the class "soil". The reading with more
    columns stands, and then the one with the shorter prefix.
    """
    taken: set[str] = set()
    kept = []
    for group in sorted(groups, key=lambda group: (-len(group.found), len(group.prefix))):
        if taken.isdisjoint(group.found):
            taken.update(group.found)
            kept.append(group)
    return sorted(kept, key=groups.index)


def _loose_key(name: object) -> str:
    """Return the name's `match_key`, with a space for each underscore or dot after a word.

    Tools write the spaces of a column's name in those ways.
    """
    return re.sub(r"(?<=[^\W\d_])[_.](?=\w)", " ", match_key(name))


def _splits_a_number(prefix: str, ending: str) -> bool:
    """Return whether the split lies between two digits, as in reading "p12" as "p1" and "2"."""
    return prefix[-1:].isdigit() and ending[0].isdigit() and is_number(ending)
