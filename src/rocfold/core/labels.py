"""Class labels: their order, and how a name that a user typed finds its class."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from rocfold.core.errors import InputError, listing

Label = str | int | float | bool

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?")
# A longer number is compared as text, since `Decimal` might round it.
_LONGEST_NUMBER = 24
_NEGATIVE_THEN_POSITIVE = (("0", "1"), ("-1", "1"), ("false", "true"))


def plain_label(value: object) -> Label:
    """Return a label as a built-in value that JSON can hold. Anything else is an error."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise InputError(f"A class label must be text, a finite number or a Boolean; got {value!r}.")


def composed(label: Label) -> Label:
    """Return a label with its accents composed, since Unicode has two ways to write them."""
    return unicodedata.normalize("NFC", label) if isinstance(label, str) else label


def match_key(name: object) -> str:
    """Return the text by which names are compared.

    It ignores letter case, spare spaces and the spelling of a number, so 1, "01" and 1.0 agree.
    """
    text = " ".join(unicodedata.normalize("NFC", str(name)).casefold().split())
    if _NUMBER.fullmatch(text) and len(text) <= _LONGEST_NUMBER:
        # Adding zero turns -0 into 0.
        return format(Decimal(text).normalize() + 0, "f")
    return text


def is_number(name: object) -> bool:
    """Return whether the name is a finite number, or is written as one."""
    return _NUMBER.fullmatch(str(name).strip().lower()) is not None


def sort_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Return the labels in order: numbers by value, even as text, and then text by code point."""
    return tuple(sorted(labels, key=_sort_key))


def _sort_key(label: Label) -> tuple[int, float, str]:
    if is_number(label):
        return 0, float(label), str(label)
    return 1, 0.0, str(label)


def as_labels(values: object, option: str) -> tuple[Label, ...]:
    """Return a user's list of distinct labels, checked. A set is refused, as it has no order."""
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise InputError(f"{option} must be a list of classes; got {values!r}.")
    labels = tuple(plain_label(value) for value in values)
    if len(set(labels)) < len(labels) or len(set(map(str, labels))) < len(labels):
        raise InputError(f"{option} names a class twice: {listing(labels)}.")
    return labels


def refuse_lookalikes(labels: Iterable[Label], where: str) -> None:
    """Raise an error if two labels share a `match_key`, and so may be spellings of one class."""
    first_spellings: dict[str, Label] = {}
    for label in labels:
        first_spelling = first_spellings.setdefault(match_key(label), label)
        if first_spelling != label:
            raise InputError(
                f"{where} holds both {first_spelling!r} and {label!r}. If they are one class, "
                "spell it one way; if they are two, list every class in `labels=`."
            )


def conventional_positive(labels: Sequence[Label]) -> int | None:
    """Return the index of the positive class among 0/1, −1/1 or false/true, and otherwise None."""
    keys = [match_key(label) for label in labels]
    for negative, positive in _NEGATIVE_THEN_POSITIVE:
        if sorted(keys) == [negative, positive]:
            return keys.index(positive)
    return None


class NameIndex:
    """Finds a name in a list: as written, or else by `match_key` where that leaves no doubt.

    In messages, `option` is the argument that gave the name, and `among` says what the list holds.
    """

    def __init__(self, names: Sequence[Label]) -> None:
        self.names = tuple(names)
        self._exact: dict[object, int] = {name: index for index, name in enumerate(self.names)}
        for index, name in enumerate(self.names):
            self._exact.setdefault(composed(name), index)
        # None marks a key that several names share.
        self._by_key: dict[str, int | None] = {}
        for index, name in enumerate(self.names):
            key = match_key(name)
            self._by_key[key] = None if key in self._by_key else index

    def find(self, name: object) -> int | None:
        """Return the name's index in the list, or None if it is absent or ambiguous."""
        if isinstance(name, np.generic):
            name = name.item()
        if isinstance(name, Label):
            for spelling in (name, composed(name)):
                if spelling in self._exact:
                    return self._exact[spelling]
        return self._by_key.get(match_key(name))

    def require(self, name: object, option: str, among: str = "classes") -> int:
        """Return the name's index in the list, or raise an error that lists the choices."""
        index = self.find(name)
        if index is None:
            raise InputError(
                f"{option} names {name!r}, which is not among the {among}: {listing(self.names)}."
            )
        return index

    def arrange(self, names: Sequence[object], option: str, among: str = "classes") -> list[int]:
        """Return each indexed name's position in `names`, which must hold each exactly once."""
        indices = [self.require(name, option, among) for name in names]
        position_of = {index: position for position, index in enumerate(indices)}
        if len(position_of) < len(indices):
            raise InputError(f"{option} names one of the {among} twice: {listing(names)}.")
        missing = [name for index, name in enumerate(self.names) if index not in position_of]
        if missing:
            raise InputError(
                f"{option} leaves out {listing(missing)}. "
                f"It must cover all the {among}: {listing(self.names)}."
            )
        return [position_of[index] for index in range(len(self.names))]
