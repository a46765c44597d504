"""A record of the call that made a result, without its data, so that a report can repeat it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rocfold.core.aliases import PathLike

OUTPUTS = ("save", "manifold", "report", "summary")
_DATA = ("weights", "group", "test")
_MOST_ITEMS = 200
_DEFAULTS = {"family": "auto", "system_labels": {}}


@dataclass(frozen=True)
class Omitted:
    """Stands for data or an object, under the name of its argument."""

    name: str

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Recipe:
    """`arguments` hold only text, numbers, lists and dicts, or else `Omitted`."""

    caller: str
    arguments: dict[str, Any]
    files: tuple[PathLike, ...]

    @property
    def input_files(self) -> tuple[Path, ...]:
        return tuple(Path(path).absolute() for path in self.files)

    @staticmethod
    def of(
        caller: str,
        truth: Any,
        systems: Any,
        functional: Any,
        options: Mapping[str, Any],
        files: Sequence[PathLike],
    ) -> "Recipe":
        recipe = Recipe(
            caller, {name: Omitted(name) for name in ("truth", "systems")}, tuple(files)
        )
        if isinstance(truth, str):
            recipe = recipe.including(truth=truth, systems=systems if files else object())
        return recipe.including(functional=functional, **options)

    def including(self, **more: Any) -> "Recipe":
        arguments = dict(self.arguments)
        for name, given in more.items():
            try:
                value = _plain(given, numbers=name not in _DATA)
            except TypeError:
                value = Omitted(name)
            if value is not None and value is not False and value != _DEFAULTS.get(name):
                arguments[name] = value
        return replace(self, arguments=arguments)


def _plain(value: Any, numbers: bool) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.size <= _MOST_ITEMS:
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str) or (numbers and isinstance(value, int | float)):
        return value
    if isinstance(value, Mapping) and len(value) <= _MOST_ITEMS:
        return {_plain(key, True): _plain(own, numbers) for key, own in value.items()}
    if type(value) in (list, tuple) and len(value) <= _MOST_ITEMS:
        return type(value)(_plain(own, numbers) for own in value)
    raise TypeError
