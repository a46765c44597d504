"""Reading the fields of a JSON document without trusting it, and writing floats exactly."""

import math
from typing import Any, TypeVar

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, as_labels

Kind = TypeVar("Kind")
# A JSON object, as `json.loads` gives it and `json.dumps` takes it.
Document = dict[str, Any]

# Strict JSON has no infinities, and a cut that no score reaches is NaN in memory.
_SPELLED_CUTS = {"inf": math.inf, "-inf": -math.inf, "never": math.nan}


def write_cut(cut: float) -> float | str:
    return "never" if math.isnan(cut) else str(cut) if math.isinf(cut) else cut + 0.0


def finite_or_none(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


class Fields:
    """A JSON object whose getters raise a plain error for a missing or ill-typed field."""

    def __init__(self, document: object) -> None:
        if not isinstance(document, dict):
            raise InputError(f"an object was expected, not {str(document)[:40]!r}")
        self.document: dict[str, Any] = document

    def wrong(self, key: str, rule: str) -> InputError:
        if key not in self.document:
            return InputError(f"the field {key!r} is missing")
        return InputError(f"the field {key!r} must be {rule}")

    def get(self, key: str, kind: type[Kind]) -> Kind:
        value = self.document.get(key)
        if type(value) is not kind:
            raise self.wrong(key, f"of type {kind.__name__}")
        return value

    def optional(self, key: str, kind: type[Kind]) -> Kind | None:
        return None if self.document.get(key) is None else self.get(key, kind)

    def part(self, key: str) -> "Fields":
        return Fields(self.get(key, dict))

    def labels(self, key: str, least: int = 2) -> tuple[Label, ...]:
        labels = as_labels(self.get(key, list), f"the field {key!r}")
        if len(labels) < least:
            raise self.wrong(key, f"a list of at least {least} labels")
        return labels

    def code(self, key: str, labels: tuple[Label, ...]) -> int:
        if self.document.get(key) not in labels:
            raise self.wrong(key, f"one of {list(labels)}")
        return labels.index(self.document[key])

    def number(self, key: str) -> float:
        return self._number(key, self.document.get(key))

    def cut(self, key: str) -> float:
        return self._cut(key, self.document.get(key))

    def cuts(self, key: str) -> Floats:
        return np.array([self._cut(key, value) for value in self.get(key, list)])

    def by_label(self, key: str, labels: tuple[Label, ...]) -> Floats:
        numbers = self.get(key, dict)
        if set(numbers) != set(map(str, labels)):
            raise self.wrong(key, f"a number for each of {list(labels)}")
        return np.array([self._number(key, numbers[str(label)]) for label in labels])

    def array(self, key: str, shape: tuple[int, ...]) -> Floats:
        cells = np.array(self.get(key, list), dtype=object)
        if cells.shape != shape:
            raise self.wrong(key, f"an array of shape {shape}")
        return np.array([self._number(key, cell) for cell in cells.flat]).reshape(shape)

    def _cut(self, key: str, value: Any) -> float:
        if isinstance(value, str) and value in _SPELLED_CUTS:
            return _SPELLED_CUTS[value]
        return self._number(key, value)

    def _number(self, key: str, value: Any) -> float:
        if type(value) not in (int, float) or not abs(value) <= np.finfo(float).max.item():
            raise self.wrong(key, "made of finite numbers")
        return float(value)
