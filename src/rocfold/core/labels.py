"""Class labels: their order, and how a name that a user typed finds its class."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from rocfold.core.errors import InputError, listing

Label = str | int | float | bool

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?")
_NEGATIVE_THEN_POSITIVE = (("0", "1"), ("-1", "1"), ("false", "true"))


def plain_label(value: Any) -> Label:
    """A label as a built-in value that JSON can hold."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise InputError(f"A class label must be text, a finite number or a Boolean; got {value!r}.")


def match_key(name: object) -> str:
    """What is left of a name without letter case, spare spaces or the spelling of a number."""
    text = " ".join(unicodedata.normalize("NFC", str(name)).casefold().split())
    if _NUMBER.fullmatch(text) and len(text) < 25:
        return format(Decimal(text).normalize() + 0, "f")
    return text


def is_number(name: object) -> bool:
    return _NUMBER.fullmatch(str(name).strip().lower()) is not None


def sort_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Numbers by value, also when they are written as text; then text by code point."""
    return tuple(
        sorted(
            labels,
            key=lambda label: (not is_number(label), is_number(label) and float(label), str(label)),
        )
    )


def as_labels(values: Any, option: str) -> tuple[Label, ...]:
    """A user's list of distinct labels."""
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise InputError(f"{option} must be a list of classes; got {values!r}.")
    labels = tuple(plain_label(value) for value in values)
    if len(set(labels)) < len(labels) or len(set(map(str, labels))) < len(labels):
        raise InputError(f"{option} names a class twice: {listing(labels)}.")
    return labels


def refuse_lookalikes(labels: Iterable[Label], where: str) -> None:
    """Two spellings of one label must never pass as two classes."""
    seen: dict[str, Label] = {}
    for label in labels:
        twin = seen.setdefault(match_key(label), label)
        if twin != label:
            raise InputError(
                f"{where} holds both {twin!r} and {label!r}. If they are one class, spell it one "
                "way; if they are two, list every class in `labels=`."
            )


def conventional_positive(labels: Sequence[Label]) -> int | None:
    """The index of the positive class among 0/1, −1/1 or false/true; otherwise None."""
    keys = [match_key(label) for label in labels]
    for negative, positive in _NEGATIVE_THEN_POSITIVE:
        if sorted(keys) == [negative, positive]:
            return keys.index(positive)
    return None


class NameIndex:
    """Finds a name in a list: as written, or else by `match_key` where that leaves no doubt."""

    def __init__(self, names: Sequence[Label]) -> None:
        self.names = tuple(names)
        self._exact: dict[object, int] = {name: index for index, name in enumerate(self.names)}
        self._loose: dict[str, int | None] = {}
        for index, name in enumerate(self.names):
            key = match_key(name)
            self._loose[key] = None if key in self._loose else index

    def find(self, name: object) -> int | None:
        if isinstance(name, np.generic):
            name = name.item()
        if isinstance(name, Label) and name in self._exact:
            return self._exact[name]
        return self._loose.get(match_key(name))

    def require(self, name: object, option: str, among: str = "classes") -> int:
        index = self.find(name)
        if index is None:
            raise InputError(
                f"{option} names {name!r}, which is not among the {among}: {listing(self.names)}."
            )
        return index

    def arrange(self, names: Sequence[object], option: str, among: str = "classes") -> list[int]:
        """For each indexed name, its position in `names`, which must hold each exactly once."""
        found = [self.require(name, option, among) for name in names]
        position = {index: place for place, index in enumerate(found)}
        if len(position) < len(found):
            raise InputError(f"{option} names one of the {among} twice: {listing(names)}.")
        missing = [name for index, name in enumerate(self.names) if index not in position]
        if missing:
            raise InputError(
                f"{option} leaves out {listing(missing)}. "
                f"It must cover all the {among}: {listing(self.names)}."
            )
        return [position[index] for index in range(len(self.names))]
