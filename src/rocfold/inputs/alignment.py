"""Signs that data in memory, which is matched by position, was meant to be matched by name."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rocfold.core.errors import listing, warn
from rocfold.core.events import Events
from rocfold.core.labels import Label, NameIndex
from rocfold.core.systems import CLASS_SCORES, System

# A pandas index. It is known by its methods, as pandas may not be installed.
_Index = Any


def warn_of_reordered_rows(*arguments: object) -> None:
    """Warn if pandas objects among the arguments have one index in different orders."""
    indices = list(_indices(arguments))
    for index in indices[1:]:
        first = indices[0]
        if len(index) != len(first) or index.equals(first):
            continue
        if index.isin(first).all() and first.isin(index).all():
            warn(
                "two pandas objects have the same index in different orders, but rows are matched "
                "by position. To match them by index, use scores.loc[truth.index]; if the "
                "positions are right, use .to_numpy()."
            )
            return


def _indices(arguments: tuple[object, ...]) -> Iterator[_Index]:
    for argument in arguments:
        if isinstance(argument, Mapping):
            yield from _indices(tuple(argument.values()))
        elif hasattr(getattr(argument, "index", None), "isin"):
            yield argument.index  # type: ignore[attr-defined]


def other_order_note(truth: object, events: Events, system: System) -> str | None:
    """Warn if a bare array's columns fit better in another order that the truth suggests.

    Those are a Categorical's own order, and that of text such as "1", "10", "2", in which
    scikit-learn gives them.
    """
    source = system.source
    classes = events.axes.labels
    if source.form != CLASS_SCORES or source.columns or source.classes != classes or source.merged:
        return None
    orders = [order for order in _suggested_orders(truth, classes) if order != classes]
    usable = events.usable() & ~system.missing if orders else None
    for order in orders:
        codes = np.array([classes.index(label) for label in order])
        largest = system.values[usable].argmax(axis=1)
        if np.sum(codes[largest] == events.codes[usable]) > np.sum(largest == events.codes[usable]):
            return (
                f"{source.name}: the score columns were read as {listing(classes)}, but fit better "
                f"as {listing(order)}. If that is their order, give it in `labels=`."
            )
    return None


def _suggested_orders(truth: object, classes: tuple[Label, ...]) -> Iterator[tuple[Label, ...]]:
    if all(isinstance(label, str) for label in classes):
        yield tuple(sorted(classes, key=str))
    categories = getattr(getattr(truth, "dtype", None), "categories", None)
    if hasattr(categories, "__len__"):
        codes = map(NameIndex(classes).find, list(categories))  # type: ignore[arg-type]
        order = tuple(classes[code] for code in codes if code is not None)
        if len(order) == len(classes):
            yield order
