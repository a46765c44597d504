"""Finding the columns that hold one score per class: a common prefix, and the class name last."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from rocfold.core.errors import InputError
from rocfold.core.labels import Label, is_number, match_key
from rocfold.core.systems import UNNAMED_SYSTEM

SEPARATORS = " ._-:/|=("


@dataclass(frozen=True)
class ClassColumns:
    """`columns` has a table column for each class, or None where the class has none."""

    prefix: str
    columns: tuple[str | None, ...]

    @property
    def name(self) -> str:
        return self.prefix.strip(SEPARATORS) or UNNAMED_SYSTEM

    @property
    def found(self) -> tuple[str, ...]:
        return tuple(column for column in self.columns if column is not None)

    @property
    def complete(self) -> bool:
        return None not in self.columns


def class_columns(names: Sequence[str], classes: Sequence[Label]) -> list[ClassColumns]:
    """Every prefix that some class name follows, in the order of the table."""
    exact = {str(label): code for code, label in enumerate(classes)}
    loose = {_loosely(label): code for code, label in enumerate(classes)}
    if len(loose) < len(classes):
        loose = {}
    prefixes: dict[str, str] = {}
    groups: dict[str, list[str | None]] = {}
    for name in dict.fromkeys(names):
        text = unicodedata.normalize("NFC", name).strip()
        for split in range(len(text)):
            prefix, ending = text[:split], text[split:]
            if ending[0] == " " or _inside_a_number(prefix, ending):
                continue
            code = exact.get(ending, loose.get(_loosely(ending)))
            if code is None and prefix.endswith("(") and ending.endswith(")"):
                code = exact.get(ending[:-1], loose.get(_loosely(ending[:-1])))
            if code is None:
                continue
            key = " ".join(prefix.casefold().split())
            prefixes.setdefault(key, prefix)
            group = groups.setdefault(key, [None] * len(classes))
            if group[code] is not None and group[code] != name:
                raise InputError(
                    f"Columns {group[code]!r} and {name!r} both look like the score for class "
                    f"{classes[code]!r}. Rename or remove one."
                )
            group[code] = name
    found = [ClassColumns(prefixes[key], tuple(group)) for key, group in groups.items()]
    # "p.damp_soil" also reads as prefix "p.damp_" and class "soil": the fuller reading stands.
    taken: set[str] = set()
    kept = []
    for candidate in sorted(found, key=lambda group: (-len(group.found), len(group.prefix))):
        if taken.isdisjoint(candidate.found):
            taken.update(candidate.found)
            kept.append(candidate)
    return sorted(kept, key=found.index)


def _loosely(name: object) -> str:
    """Tools write the spaces of a column's name as underscores or dots."""
    return re.sub(r"(?<=[^\W\d_])[_.](?=\w)", " ", match_key(name))


def _inside_a_number(prefix: str, ending: str) -> bool:
    return prefix[-1:].isdigit() and ending[0].isdigit() and is_number(ending)
