"""Reading the fields of a JSON document without trusting it, and writing floats exactly."""

import math
import sys
from typing import Any, TypeVar

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, as_labels
from rocfold.core.merging import ClassOf

Kind = TypeVar("Kind")
# A JSON object, as `json.loads` gives it and `json.dumps` takes it.
Document = dict[str, Any]

# Strict JSON has no infinities, and a cut that no score reaches is NaN in memory.
_SPELLED_CUTS = {"inf": math.inf, "-inf": -math.inf, "never": math.nan}


def write_cut(cut: float) -> float | str:
    """Return a cut as strict JSON can hold it: a number, "inf", "-inf" or "never"."""
    if math.isnan(cut):
        return "never"
    if math.isinf(cut):
        return str(cut)
    # Adding zero turns -0.0 into 0.0.
    return cut + 0.0


def finite_or_none(value: float | None) -> float | None:
    """Return a finite value as a built-in float, and None in place of NaN or an infinity."""
    if value is None or not math.isfinite(value):
        return None
    return float(value)


class Fields:
    """A JSON object whose getters raise a plain error for a missing or ill-typed field."""

    def __init__(self, document: object) -> None:
        if not isinstance(document, dict):
            raise InputError(f"an object was expected, not {str(document)[:40]!r}")
        self.document: Document = document

    def wrong(self, key: str, rule: str) -> InputError:
        """Return the error to raise for a field that is missing, or is not what `rule` says."""
        if key not in self.document:
            return InputError(f"the field {key!r} is missing")
        return InputError(f"the field {key!r} must be {rule}")

    def get(self, key: str, kind: type[Kind]) -> Kind:
        """Return a field that has exactly this type, so that a Boolean is not taken for an int."""
        value = self.document.get(key)
        if type(value) is not kind:
            raise self.wrong(key, f"of type {kind.__name__}")
        return value

    def optional(self, key: str, kind: type[Kind]) -> Kind | None:
        """Return a field as `get` does, or None if it is missing or null."""
        return None if self.document.get(key) is None else self.get(key, kind)

    def part(self, key: str) -> "Fields":
        """Return a field that is itself an object."""
        return Fields(self.get(key, dict))

    def labels(self, key: str, least: int = 2) -> tuple[Label, ...]:
        """Return a field that lists `least` or more distinct labels."""
        labels = as_labels(self.get(key, list), f"the field {key!r}")
        if len(labels) < least:
            raise self.wrong(key, f"a list of at least {least} labels")
        return labels

    def class_of(self, key: str, classes: tuple[Label, ...]) -> ClassOf:
        """Return a field of pairs of a label and one of the classes, which may be left out."""
        pairs = self.optional(key, list) or []
        if not all(type(pair) is list and len(pair) == 2 and pair[1] in classes for pair in pairs):
            raise self.wrong(key, "pairs of a label and its class")
        labels = as_labels([label for label, _ in pairs], f"the field {key!r}")
        return tuple(zip(labels, (classes[classes.index(name)] for _, name in pairs)))

    def code(self, key: str, labels: tuple[Label, ...]) -> int:
        """Return the index in `labels` of the label that a field holds."""
        if self.document.get(key) not in labels:
            raise self.wrong(key, f"one of {list(labels)}")
        return labels.index(self.document[key])

    def number(self, key: str) -> float:
        """Return a field that is a finite number."""
        return self._as_number(key, self.document.get(key))

    def cut(self, key: str) -> float:
        """Return a field that `write_cut` wrote."""
        return self._as_cut(key, self.document.get(key))

    def cuts(self, key: str) -> Floats:
        """Return a field that is a list of cuts, each written by `write_cut`."""
        return np.array([self._as_cut(key, value) for value in self.get(key, list)])

    def by_label(self, key: str, labels: tuple[Label, ...]) -> Floats:
        """Return a field that has a finite number under each label, in the order of `labels`."""
        numbers = self.get(key, dict)
        if set(numbers) != set(map(str, labels)):
            raise self.wrong(key, f"a number for each of {list(labels)}")
        return np.array([self._as_number(key, numbers[str(label)]) for label in labels])

    def array(self, key: str, shape: tuple[int, ...]) -> Floats:
        """Return a field of nested lists of finite numbers, which must have this shape."""
        cells = np.array(self.get(key, list), dtype=object)
        if cells.shape != shape:
            raise self.wrong(key, f"an array of shape {shape}")
        return np.array([self._as_number(key, cell) for cell in cells.flat]).reshape(shape)

    def _as_cut(self, key: str, value: object) -> float:
        if isinstance(value, str) and value in _SPELLED_CUTS:
            return _SPELLED_CUTS[value]
        return self._as_number(key, value)

    def _as_number(self, key: str, value: object) -> float:
        # The comparison rules out NaN, the infinities, and integers too large for a float.
        if (type(value) is int or type(value) is float) and abs(value) <= sys.float_info.max:
            return float(value)
        raise self.wrong(key, "made of finite numbers")
