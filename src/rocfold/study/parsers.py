"""Readers of single options. Each takes a user's value, or None, and returns it with its type."""

import os
from collections.abc import Iterable, Mapping

import numpy as np

from rocfold.core.aliases import PathLike
from rocfold.core.arguments import confidence_level, one_of, whole_number
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, as_labels, plain_label
from rocfold.inputs.matrices import CostMatrix, read_matrix
from rocfold.inputs.renormalising import ALWAYS, AUTO, NEVER
from rocfold.manifold.functionals import RocFunctional, roc_functional

_DEFAULT_FOLDS = 5


def text(value: object) -> str | None:
    """Return a name, which may have been given as a number."""
    return None if value is None else str(value)


def items(value: object) -> list[object]:
    """Return one item, several, or the pairs of a dict as a list."""
    if value is None:
        return []
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    return list(value)


def names(value: object) -> tuple[str, ...]:
    """Return the names of one column or several."""
    return tuple(map(str, items(value)))


def column_names(value: object) -> dict[str, tuple[str, ...]]:
    """Return the names of each file's columns, from a list, a dict by file, or FILE=A,B,C."""
    if isinstance(value, Mapping):
        return {str(file): _comma_list(given) for file, given in value.items()}
    by_file: dict[str, tuple[str, ...]] = {}
    for item in names(value):
        file, _, given = item.rpartition("=")
        by_file[file] = by_file.get(file, ()) + _comma_list(given)
    return by_file


def _comma_list(value: object) -> tuple[str, ...]:
    return (
        tuple(name.strip() for name in value.split(",")) if isinstance(value, str) else names(value)
    )


def classes(value: object) -> dict[Label, tuple[Label, ...]]:
    """Return the labels that make up each named class, from a dict or from NAME=A,B."""
    if not isinstance(value, Mapping):
        pairs = [item.partition("=") for item in names(value)]
        value = {name.strip(): _comma_list(given) for name, _, given in pairs}
    by_name = {
        plain_label(name): as_labels(items(given), "`classes=`") for name, given in value.items()
    }
    if any(name == "" or not members or "" in members for name, members in by_name.items()):
        raise InputError("`classes=` must give each class a name and its labels, as NAME=a,b.")
    return by_name


def all_or_some(value: object) -> bool | list[object]:
    """Return True for all the systems, False for none, or the names of some."""
    return bool(value) if isinstance(value, bool | np.bool_) else items(value)


def label(value: object) -> Label | None:
    """Return one label."""
    return None if value is None else plain_label(value)


def labels(value: object) -> tuple[Label, ...] | None:
    """Return the classes of `labels=`."""
    return None if value is None else as_labels(value, "`labels=`")


def order(value: object) -> tuple[Label, ...] | None:
    """Return the classes of `order=`."""
    return None if value is None else as_labels(value, "`order=`")


def system_labels(value: object) -> dict[str, tuple[Label, ...]]:
    """Return each named system's own labels."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError("`system_labels=` must be a dict of each system's labels by its name.")
    by_name = {str(name): as_labels(given, "`system_labels=`") for name, given in value.items()}
    if any(len(of_system) < 2 for of_system in by_name.values()):
        raise InputError("`system_labels=` must give each system at least two labels, as NAME=a,b.")
    return by_name


def renormalise(value: object) -> str:
    """Return when the scores that are left without the confusers' are made to add up to 1."""
    return AUTO if value is None else one_of("`renormalise=`", value, (AUTO, ALWAYS, NEVER))


def costs(value: object) -> CostMatrix | PathLike | None:
    """Return a cost matrix, or the path of one: a file is read once the classes are known."""
    if value is None or isinstance(value, str | os.PathLike):
        return value
    return read_matrix(value, "`costs=`")


def guarantee(value: object) -> float | None:
    """Return the confidence of a guarantee."""
    if value is None:
        return None
    level = confidence_level(value, "`guarantee=`")
    if level < 0.5:
        raise InputError(f"`guarantee=` is a confidence, such as 0.95, not a risk; got {level:g}.")
    return level


def rank_by(value: object) -> RocFunctional | None:
    """Return the ROC functional to rank by."""
    return None if value is None else roc_functional(value)


def folds(value: object) -> int:
    """Return the number of folds, which is 0 for no held-out figures."""
    count = _DEFAULT_FOLDS if value is None else whole_number("`folds=`", value, 0)
    if count == 1:
        raise InputError("`folds=` must be 2 or more, or 0 for no held-out figures; got 1.")
    return count
