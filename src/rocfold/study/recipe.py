"""A record of the call that made a result, without its data, so that a report can repeat it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.aliases import PathLike
from rocfold.inputs.files.file_options import STANDARD_INPUT
from rocfold.inputs.files.score_files import paths_in
from rocfold.study.named_columns import read_by
from rocfold.study.options import OPTIONS

_MOST_ITEMS = 200


@dataclass(frozen=True)
class Omitted:
    """Stands for data or an object, under the name of its argument."""

    name: str

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Recipe:
    """The function that was called, its arguments, and the files that it read.

    `arguments` hold only text, numbers, lists and dicts, or else `Omitted`.
    """

    caller: str
    arguments: dict[str, object]
    files: tuple[PathLike, ...]


def recipe_of(
    caller: str,
    truth: object,
    systems: object,
    arguments: Mapping[str, object],
    files: Sequence[PathLike],
) -> Recipe:
    """Return the record of a call. `arguments` are those besides the truth and the systems."""
    # Only with a table are the other arguments ever names of columns or files.
    is_table = isinstance(truth, str)
    recorded = {
        "truth": truth if is_table else Omitted("truth"),
        "systems": _recorded_data("systems", systems, is_table),
    }
    for name, value in arguments.items():
        if name in OPTIONS and OPTIONS[name].holds_data:
            recorded[name] = _recorded_data(name, value, is_table)
        elif value is not None:
            recorded[name] = as_recorded(name, value)
    return Recipe(caller, recorded, tuple(files))


def _recorded_data(name: str, value: object, is_table: bool) -> object:
    """Return an argument that may be the events themselves, if it only says where they are."""
    if isinstance(value, str):
        return value
    if name == "by" and all(named.cells is None for named in read_by(value)):
        return as_recorded(name, value)
    # A list of groups looks just like a list of paths, so the files must be there.
    paths = paths_in(value) if is_table else []
    if paths and all(path == STANDARD_INPUT or os.path.exists(path) for path in paths):  # noqa: PTH110
        return as_recorded(name, value)
    return Omitted(name)


def as_recorded(name: str, value: object) -> object:
    """Return an argument as a recipe holds it: plain, or else omitted."""
    try:
        return _plain(value)
    except TypeError:
        return Omitted(name)


def _plain(value: object) -> object:
    """Return a value as built-in text, numbers, lists and dicts, or raise a `TypeError`."""
    if isinstance(value, np.ndarray | np.generic) and value.size <= _MOST_ITEMS:
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping) and len(value) <= _MOST_ITEMS:
        return {_plain(key): _plain(item) for key, item in value.items()}
    if (type(value) is list or type(value) is tuple) and len(value) <= _MOST_ITEMS:
        return type(value)(map(_plain, value))
    raise TypeError
